//! `faultwise bayes learn`: learns a network's arcs and probability tables from a table of data.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::{Data, Learn, Learner, Network};
use faultwise_core::Seed;
use faultwise_report::{Page, counted, printable};
use serde::Serialize;

use super::arcs::{Arcs, NetworkKind};
use super::estimation::{EstimationOptions, warn_if_not_converged};
use super::input::{Rows, SequenceOptions, TableOptions};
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

/// A learned network, with what is needed to describe it.
struct LearnedModel {
    network: Network,
    /// The rows on which the arcs' strengths are measured. For runs, these are the transitions.
    data: Data,
    /// The size of the data in words, such as "500 rows".
    data_summary: String,
    /// How well the arcs fit the data. There is no score for runs with empty cells.
    score: Option<f64>,
    score_name: String,
}

/// Learns a static or a dynamic network, depending on the kind of `rows`, and scores it.
fn learn(
    rows: Rows,
    learner: &Learn,
    search: &SearchOptions,
    console: &Console,
) -> Result<LearnedModel> {
    let (score, mut score_name) = search.score();
    match rows {
        Rows::Independent(data) => {
            let fitted = learner.fitted(&data, &console.progress())?;
            warn_if_not_converged(&fitted, console);
            let mut data_summary = counted(data.rows(), "row");
            let empty_cells = data.missing_cells();
            let score = if empty_cells == 0 {
                score.for_graph(fitted.network.dag(), &data)?
            } else {
                // The usual scores need complete rows, whereas BIC can use the likelihood from EM.
                data_summary += &format!(" with {}", counted(empty_cells, "empty cell"));
                score_name = "BIC".into();
                fitted.bic()
            };
            Ok(LearnedModel {
                network: fitted.network,
                data,
                data_summary,
                score: Some(score),
                score_name,
            })
        }
        Rows::Runs(runs) => {
            let dynamic = learner.fit_with(&runs, &console.progress())?;
            let is_complete = runs.data().missing_cells() == 0;
            let score =
                if is_complete { Some(score.for_dynamic_network(&dynamic, &runs)?) } else { None };
            let data = runs.transitions();
            let data_summary = format!(
                "{} in {}",
                counted(data.rows(), "transition"),
                counted(runs.first_steps().rows(), "run")
            );
            Ok(LearnedModel { network: dynamic.into(), data, data_summary, score, score_name })
        }
    }
}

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
    let rows = arguments.sequences.read(&reader, &arguments.data, console)?;
    let model = learn(rows, &learner, &arguments.search, console)
        .with_context(|| arguments.data.display().to_string())?;
    let variables = model.data.variables().iter();
    crate::similar_values::remark(
        variables.map(|variable| (variable.name(), variable.states().iter().map(String::as_str))),
        console,
    );
    let kind =
        if arguments.sequences.is_dynamic() { NetworkKind::Dynamic } else { NetworkKind::Static };
    let arcs = Arcs::new(&model.network, &model.data, kind)?;
    let output = LearnOutput {
        arcs: model.network.dag().arcs(),
        score: model.score,
        score_name: &model.score_name,
        method: arguments.search.method,
        details: &arcs,
        data_summary: &model.data_summary,
    };
    console.answer(&output)?;
    if let Some(path) = &arguments.output {
        console.save_network(path, &model.network)?;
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
    arcs: Vec<(&'a str, &'a str)>,
    score: Option<f64>,
    score_name: &'a str,
    method: Method,
    #[serde(flatten)]
    details: &'a Arcs<'a>,
    #[serde(skip)]
    data_summary: &'a str,
}

impl LearnOutput<'_> {
    fn headline(&self) -> String {
        format!("{}, from {}.", self.details.summary(), self.data_summary)
    }

    fn explanation(&self) -> String {
        let method = match self.method {
            Method::Order => "order search",
            Method::Mmhc => "MMHC",
            Method::Hc => "hill climbing",
            Method::Tabu => "tabu search",
            Method::Pc => "PC-stable",
        };
        match self.score {
            Some(score) => {
                format!("Found by {method}. Its {} score is {score:.1}.", self.score_name)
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
