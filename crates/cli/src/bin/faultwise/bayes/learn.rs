//! `faultwise bayes learn`: learns a network's arcs and probability tables from a table of data.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::bayes::{Learned, learn};
use faultwise_core::Seed;
use faultwise_report::{Page, printable};
use serde::Serialize;

use super::arcs::Arcs;
use super::estimation::EstimationOptions;
use super::input::{SequenceOptions, TableOptions, with_advice};
use super::method::{Method, SearchOptions};
use crate::console::{Answer, Console, STRONG};

/// Learn a network's arcs and tables from a table of observations
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// CSV with a column for each variable. An empty cell was not observed
    data: PathBuf,
    /// Write the network: .bif, .xmlbif, .dot or .json
    #[arg(long, short, value_name = "NET", value_parser = crate::output::network())]
    output: Option<PathBuf>,
    /// Also write a page that draws the network
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
    /// Cut each column of measurements into this many bins with equally many rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=4096))]
    bins: Option<u16>,
    /// Use a column's values as states, however many there are
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    #[command(flatten)]
    sequences: SequenceOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    estimation: EstimationOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes learn trials.csv -o trials.bif --html trials.html
  faultwise bayes learn trials.csv --method mmhc --tier generator,mutator --tier outcome
  faultwise bayes learn runs.csv --sequence run --step step -o dynamic.bif";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    if let Some(path) = &arguments.output {
        crate::output::check_not_an_input(path, &[&arguments.data])?;
    }
    let learner = arguments.search.learner(seed)?.estimator(arguments.estimation.estimator());
    let mut reader = arguments.table.reader();
    for column in &arguments.keep {
        reader = reader.keep(column);
    }
    if let Some(bins) = arguments.bins {
        reader = reader.bins(usize::from(bins));
    }
    let table = arguments.sequences.table(&arguments.data, reader);
    let learned = learn(&table, &learner, arguments.search.score(), &console.reporter())
        .map_err(with_advice)?;
    let arcs = Arcs::of_learned(&learned);
    let output = LearnOutput { learned: &learned, method: arguments.search.method, details: &arcs };
    console.answer(&output)?;
    if let Some(path) = &arguments.output {
        console.save_network(path, &learned.network)?;
    }
    if let Some(path) = &arguments.html {
        let page = Page::new("A learned network")
            .paragraph(output.headline())
            .paragraph(output.explanation());
        console.save_page(path, &arcs.add_with_priors(page))?;
    }
    Ok(())
}

/// The result of `learn`. Its serialized fields are the JSON output.
#[derive(Serialize)]
struct LearnOutput<'a> {
    #[serde(flatten)]
    learned: &'a Learned,
    method: Method,
    #[serde(skip)]
    details: &'a Arcs<'a>,
}

impl LearnOutput<'_> {
    fn headline(&self) -> String {
        format!("{}, from {}.", self.details.summary(), self.learned.data_summary)
    }

    fn explanation(&self) -> String {
        let method = match self.method {
            Method::Order => "order search",
            Method::Mmhc => "MMHC",
            Method::Hc => "hill climbing",
            Method::Tabu => "tabu search",
            Method::Pc => "PC-stable",
        };
        match self.learned.score {
            Some(score) => {
                format!("Found by {method}. Its {} score is {score:.1}.", self.learned.score_name)
            }
            None => format!("Found by {method}."),
        }
    }
}

impl Answer for LearnOutput<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}", printable(&self.headline()), self.explanation())?;
        self.details.text(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.details.csv(out)
    }
}
