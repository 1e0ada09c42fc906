//! `faultwise bayes show`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::{Distance, DynamicNetwork, Network};
use faultwise_core::Seed;
use faultwise_report::{Page, counted, printable};
use serde::Serialize;

use super::picture::Arcs;
use crate::console::{Answer, Console, STRONG};

/// Describe a network, or compare it with another
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A network in BIF, XMLBIF, Hugin NET or XDSL
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// Also count the edges in which it differs from this true network, up to equivalence (SHD)
    #[arg(long, value_name = "NET")]
    against: Option<PathBuf>,
    /// Also list the Markov blanket of this variable: all that matters for predicting it
    #[arg(long, value_name = "X")]
    blanket: Option<String>,
    /// Also write a page that draws the network
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes show trials.bif --html trials.html
  faultwise bayes show learned.bif --against true.bif --blanket outcome";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let network = Network::open(&arguments.network)?;
    let (dag, file) = (network.dag(), || arguments.network.display().to_string());
    let truth = arguments.against.as_ref().map(Network::open).transpose()?;
    let distance = truth.map(|truth| dag.cpdag().distance(&truth.dag().cpdag()));
    let dynamic = DynamicNetwork::new(network.clone()).is_ok();
    let shown = Shown {
        nodes: network.variables().len(),
        free_parameters: network.free_parameters(),
        dynamic,
        states: network.variables().iter().map(|v| (v.name(), v.states())).collect(),
        arcs: dag.arcs(),
        details: Arcs::by_sampling(&network, dynamic, seed)?,
        shd: distance.map(|distance| distance.shd()),
        distance,
        blanket: arguments
            .blanket
            .as_ref()
            .map(|name| dag.markov_blanket(name))
            .transpose()
            .with_context(file)?,
    };
    console.answer(&shown)?;
    if let Some(path) = &arguments.html {
        let title = arguments.network.file_name().unwrap_or_default().to_string_lossy();
        let page = shown.lines().into_iter().fold(Page::new(title), Page::paragraph);
        console.save_page(path, &shown.details.add_with_priors(page))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Shown<'a> {
    nodes: usize,
    free_parameters: usize,
    dynamic: bool,
    states: BTreeMap<&'a str, &'a [String]>,
    arcs: Vec<(&'a str, &'a str)>,
    #[serde(flatten)]
    details: Arcs<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shd: Option<usize>,
    #[serde(flatten)]
    distance: Option<Distance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blanket: Option<Vec<&'a str>>,
}

impl Shown<'_> {
    fn lines(&self) -> Vec<String> {
        let size = format!(
            "{}, with {}.",
            self.details.summary(),
            counted(self.free_parameters, "free parameter")
        );
        let distance =
            self.distance.map(|distance @ Distance { missing, extra, misoriented, .. }| {
                format!(
                    "SHD {}: {missing} missing, {extra} extra and {misoriented} misoriented.",
                    distance.shd()
                )
            });
        let blanket =
            self.blanket.as_ref().map(|names| format!("Markov blanket: {}", names.join(", ")));
        [size].into_iter().chain(distance).chain(blanket).collect()
    }
}

impl Answer for Shown<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.lines()
            .iter()
            .try_for_each(|line| writeln!(out, "{STRONG}{}{STRONG:#}", printable(line)))?;
        self.details.text(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.details.csv(out)
    }
}
