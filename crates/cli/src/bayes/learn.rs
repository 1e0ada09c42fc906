//! `faultwise bayes learn`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::{CsvReader, Data, Learn, Learner, Network};
use faultwise_core::Seed;
use faultwise_report::{Page, counted, printable};
use serde::Serialize;

use super::method::{Method, Search};
use super::picture::Arcs;
use super::{Cells, Estimating, Rows, Time};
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
    cells: Cells,
    /// Cut each column of measurements into this many bins of equal size
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=4096))]
    bins: Option<u16>,
    /// Take a column's values as states, however many they are
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    #[command(flatten)]
    time: Time,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    estimating: Estimating,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes learn trials.csv -o trials.bif --html trials.html
  faultwise bayes learn trials.csv --method mmhc --tier generator,mutator --tier outcome
  faultwise bayes learn runs.csv --sequence run --step step -o dynamic.bif";

/// A network, the rows that its arcs are measured on, and its score.
struct Found {
    network: Network,
    basis: Data,
    source: String,
    score: Option<f64>,
    score_name: String,
}

fn find(rows: Rows, learner: &Learn, search: &Search, console: &Console) -> Result<Found> {
    let (score, mut score_name) = search.score();
    match rows {
        Rows::Independent(data) => {
            let fitted = learner.fitted(&data, &console.progress())?;
            super::remark_on(&fitted, console);
            let mut source = counted(data.rows(), "row");
            let score = match data.missing_cells() {
                0 => score.of(fitted.network.dag(), &data)?,
                empty => {
                    source += &format!(" with {}", counted(empty, "empty cell"));
                    score_name = "BIC".into();
                    fitted.bic()
                }
            };
            Ok(Found {
                network: fitted.network,
                basis: data,
                source,
                score: Some(score),
                score_name,
            })
        }
        Rows::Runs(runs) => {
            let dynamic = learner.fit_with(&runs, &console.progress())?;
            let complete = runs.data().missing_cells() == 0;
            let score = complete.then(|| score.of_dynamic(&dynamic, &runs)).transpose()?;
            let basis = runs.transitions();
            let source = format!(
                "{} in {}",
                counted(basis.rows(), "transition"),
                counted(runs.first_steps().rows(), "run")
            );
            Ok(Found { network: dynamic.into(), basis, source, score, score_name })
        }
    }
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    arguments
        .output
        .iter()
        .try_for_each(|path| crate::output::check_not_an_input(path, &[&arguments.data]))?;
    let learner = arguments.search.learner(seed)?.estimator(arguments.estimating.estimator());
    let reader = arguments.keep.iter().fold(arguments.cells.reader(), CsvReader::keep);
    let reader = arguments.bins.into_iter().map(usize::from).fold(reader, CsvReader::bins);
    let rows = arguments.time.open(&reader, &arguments.data, console)?;
    let found = find(rows, &learner, &arguments.search, console)
        .with_context(|| arguments.data.display().to_string())?;
    let variables = found.basis.variables().iter();
    crate::similar_values::remark(
        variables.map(|it| (it.name(), it.states().iter().map(String::as_str))),
        console,
    );
    let arcs = Arcs::new(&found.network, &found.basis, arguments.time.is_set())?;
    let learned = Learned {
        arcs: found.network.dag().arcs(),
        score: found.score,
        score_name: &found.score_name,
        method: arguments.search.method,
        details: &arcs,
        source: &found.source,
    };
    console.answer(&learned)?;
    arguments.output.iter().try_for_each(|path| console.save_network(path, &found.network))?;
    if let Some(path) = &arguments.html {
        let page = Page::new("A learned network")
            .paragraph(learned.headline())
            .paragraph(learned.explanation());
        console.save_page(path, &arcs.add_with_priors(page))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Learned<'a> {
    arcs: Vec<(&'a str, &'a str)>,
    score: Option<f64>,
    score_name: &'a str,
    method: Method,
    #[serde(flatten)]
    details: &'a Arcs<'a>,
    #[serde(skip)]
    source: &'a str,
}

impl Learned<'_> {
    fn headline(&self) -> String {
        format!("{}, from {}.", self.details.summary(), self.source)
    }

    fn explanation(&self) -> String {
        let method = match self.method {
            Method::Order => "order search",
            Method::Mmhc => "MMHC",
            Method::Hc => "hill climbing",
            Method::Tabu => "tabu search",
            Method::Pc => "PC-stable",
        };
        let score =
            self.score.map(|score| format!(" Its {} score is {score:.1}.", self.score_name));
        format!("Found by {method}.{}", score.unwrap_or_default())
    }
}

impl Answer for Learned<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}", printable(&self.headline()), self.explanation())?;
        self.details.text(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.details.csv(out)
    }
}
