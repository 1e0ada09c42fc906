//! `faultwise bayes show`: describes a network, and compares it with another.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::{Distance, DynamicNetwork, Network};
use faultwise_core::Seed;
use faultwise_report::{Page, counted, printable};
use serde::Serialize;

use super::arcs::{Arcs, NetworkKind};
use crate::console::{Answer, Console, STRONG};

/// Describe a network, or compare it with another
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A network in BIF, XMLBIF, Hugin NET or XDSL
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// Also give the structural Hamming distance (SHD) from this true network, up to equivalence
    #[arg(long, value_name = "NET")]
    against: Option<PathBuf>,
    /// Also list the Markov blanket of this variable: the variables that suffice to predict it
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
    let dag = network.dag();
    let file = || arguments.network.display().to_string();
    let distance = match &arguments.against {
        Some(path) => Some(dag.cpdag().distance(&Network::open(path)?.dag().cpdag())),
        None => None,
    };
    let blanket = match &arguments.blanket {
        Some(name) => Some(dag.markov_blanket(name).with_context(file)?),
        None => None,
    };
    let dynamic = DynamicNetwork::new(network.clone()).is_ok();
    let kind = if dynamic { NetworkKind::Dynamic } else { NetworkKind::Static };
    let description = Description {
        nodes: network.variables().len(),
        free_parameters: network.free_parameters(),
        dynamic,
        states: network
            .variables()
            .iter()
            .map(|variable| (variable.name(), variable.states()))
            .collect(),
        arcs: dag.arcs(),
        details: Arcs::by_sampling(&network, kind, seed)?,
        shd: distance.map(|distance| distance.shd()),
        distance,
        blanket,
    };
    console.answer(&description)?;
    if let Some(path) = &arguments.html {
        let title = arguments.network.file_name().unwrap_or_default().to_string_lossy();
        let mut page = Page::new(title);
        for line in description.lines() {
            page = page.paragraph(line);
        }
        console.save_page(path, &description.details.add_with_priors(page))?;
    }
    Ok(())
}

/// The result of `show`. Its serialized fields are the JSON output.
#[derive(Serialize)]
struct Description<'a> {
    nodes: usize,
    free_parameters: usize,
    dynamic: bool,
    states: BTreeMap<&'a str, &'a [String]>,
    arcs: Vec<(&'a str, &'a str)>,
    #[serde(flatten)]
    details: Arcs<'a>,
    /// The structural Hamming distance from the network of `--against`: the number of arcs that are
    /// missing, extra or misoriented.
    #[serde(skip_serializing_if = "Option::is_none")]
    shd: Option<usize>,
    #[serde(flatten)]
    distance: Option<Distance>,
    /// The Markov blanket of the variable of `--blanket`.
    #[serde(skip_serializing_if = "Option::is_none")]
    blanket: Option<Vec<&'a str>>,
}

impl Description<'_> {
    fn lines(&self) -> Vec<String> {
        let parameters = counted(self.free_parameters, "free parameter");
        let mut lines = vec![format!("{}, with {parameters}.", self.details.summary())];
        if let Some(distance) = self.distance {
            let Distance { missing, extra, misoriented, .. } = distance;
            lines.push(format!(
                "SHD {}: {missing} missing, {extra} extra and {misoriented} misoriented.",
                distance.shd()
            ));
        }
        if let Some(names) = &self.blanket {
            lines.push(format!("Markov blanket: {}", names.join(", ")));
        }
        lines
    }
}

impl Answer for Description<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        for line in self.lines() {
            writeln!(out, "{STRONG}{}{STRONG:#}", printable(&line))?;
        }
        self.details.text(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.details.csv(out)
    }
}
