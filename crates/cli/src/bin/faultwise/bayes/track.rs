//! `faultwise bayes track`: estimates the unobserved variables of a dynamic network in each step of
//! one run. A step is one row of the observations. There are three kinds of estimate:
//!
//! - *Filtering* uses the observations up to and including the step.
//! - *Smoothing* uses all observations, including later ones.
//! - *Prediction* is for the steps after the last observation.
//!
//! The network has two nodes for each variable `X`: `X_0` for the previous step, and `X_t` for the
//! current one.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::bayes::{Tracked, track};
use faultwise_bayesnet::{DynamicNetwork, Evidence, Marginals, Track};
use faultwise_core::Seed;
use faultwise_report::{Cell, LineChart, Page, Series, Table, counted, write_csv};
use serde::Serialize;

use super::arcs::{Arcs, NetworkKind, distribution};
use super::input::{TableOptions, open_dynamic, with_advice};
use super::text::{MAX_TEXT_ROWS, format_distribution};
use crate::console::{Answer, Console, STRONG};

/// Follow a run through a dynamic network: filtering, smoothing and prediction
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A network whose nodes are called X_0 and X_t
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// CSV with a row for each step, a column for each observed variable, and optionally a step
    /// column
    observations: PathBuf,
    /// Also predict this many steps
    #[arg(long, value_name = "K", default_value_t = 0)]
    ahead: usize,
    /// Also give the most probable path of all variables together
    #[arg(long)]
    path: bool,
    /// The memory limit for the answers
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = crate::units::parse_size)]
    memory: f64,
    /// Also write a page that draws the network, and plots each variable over time
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes track campaign.bif run.csv --ahead 5 --html run.html
  faultwise bayes track campaign.bif run.csv --path --format json";

/// The page plots at most this many variables over time.
const MAX_CHARTS: usize = 24;
/// Each plot shows at most this many states.
const MAX_STATES_PER_CHART: usize = 8;

/// Whether any variable was observed in this step.
fn has_observation(step: &Evidence) -> bool {
    step.iter().len() > 0
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let dynamic = open_dynamic(&arguments.network)?;
    let Arguments { observations, ahead, path, memory, table, .. } = arguments;
    let tracked = track(
        &dynamic,
        observations,
        table.reader(),
        *ahead,
        *path,
        *memory as u64,
        &console.reporter(),
    );
    let output = TrackOutput(tracked.map_err(with_advice)?);
    console.answer(&output)?;
    if let Some(path) = &arguments.html {
        console.save_page(path, &output.page(&dynamic, seed)?)?;
    }
    Ok(())
}

#[derive(Serialize)]
struct TrackOutput<'a>(Tracked<'a>);

/// Lists each variable's distribution in one step, or its state if it was observed.
fn step_table<'a>(heading: String, marginals: &Marginals<'a>, observed: &Evidence) -> Table<'a> {
    let mut table = Table::new(["variable".to_owned(), heading]);
    for (variable, probabilities) in marginals.iter().take(MAX_TEXT_ROWS) {
        let text = match observed.state(variable.name()) {
            Some(state) => format!("{state} (observed)"),
            None => format_distribution(variable, probabilities),
        };
        table.push([variable.name().into(), text.into()]);
    }
    table
}

/// Gives a CSV row for each state of each variable in one step. `kind` names the kind of estimate.
fn step_rows<'a>(
    kind: &'a str,
    step: usize,
    marginals: &'a Marginals<'_>,
) -> impl Iterator<Item = [Cell<'a>; 5]> {
    marginals.iter().flat_map(move |(variable, probabilities)| {
        let name = variable.name();
        variable.states().iter().zip(probabilities).map(move |(state, &probability)| {
            [kind.into(), step.into(), name.into(), state.as_str().into(), probability.into()]
        })
    })
}

impl<'a> TrackOutput<'a> {
    /// Says how many steps there are, and how well the network explains them.
    fn headline(&self) -> String {
        let mut steps = counted(self.0.observations.len(), "step");
        let unobserved = self.0.observations.iter().filter(|step| !has_observation(step)).count();
        if unobserved > 0 {
            steps += &format!(" ({unobserved} with nothing observed)");
        }
        format!("{steps}, with a log-likelihood of {:.2}", self.0.track.ln_likelihood)
    }

    /// Returns the distributions in the last step, and what was observed in it.
    fn last_step(&self) -> (&Marginals<'a>, &Evidence) {
        self.0
            .track
            .filtering
            .last()
            .zip(self.0.observations.last())
            .expect("the reader refuses a file without steps")
    }

    /// Returns a table for the last step, and those that `--ahead` and `--path` ask for.
    fn tables(&self) -> Vec<Table<'a>> {
        let (marginals, observed) = self.last_step();
        let mut tables = vec![step_table("at the last step".into(), marginals, observed)];
        if let Some(predicted) = self.0.prediction.last() {
            let heading = format!("{} ahead", counted(self.0.prediction.len(), "step"));
            tables.push(step_table(heading, predicted, &Evidence::new()));
        }
        if let Some(path) = &self.0.most_probable_path {
            let mut header = vec!["likeliest path"];
            header.extend(marginals.iter().map(|(variable, _)| variable.name()));
            let mut table = Table::new(header);
            let first_shown = path.steps.len().saturating_sub(MAX_TEXT_ROWS);
            for (step, states) in path.steps.iter().enumerate().skip(first_shown) {
                let mut row = vec![Cell::from(step)];
                row.extend(states.iter().map(|(_, state)| Cell::from(state.to_owned())));
                table.push(row);
            }
            tables.push(table);
        }
        tables
    }

    /// Builds the HTML page: the network at the last step, a chart of each variable over time, and
    /// the tables.
    fn page(&self, dynamic: &'a DynamicNetwork, seed: Seed) -> Result<Page<'a>> {
        let (marginals, observed) = self.last_step();
        let evidence =
            observed.iter().map(|(name, state)| (format!("{name}_t"), state.into())).collect();
        let arcs = Arcs::by_sampling(dynamic.network(), NetworkKind::Dynamic, seed)?;
        let page = Page::new("A run, step by step")
            .paragraph(self.headline() + ".")
            .heading("At the last step");
        let mut page = arcs.add_graph(
            page,
            |node| distribution(marginals, node.strip_suffix("_t")?),
            &evidence,
        );
        page = page.heading("Over time").paragraph(format!(
            "Each step is shown given all observations, and after step {} as predicted. Variables that were always observed are left out.",
            self.0.observations.len() - 1
        ));
        let sometimes_hidden = dynamic.variables().iter().filter(|variable| {
            self.0.observations.iter().any(|step| step.state(variable.name()).is_none())
        });
        for variable in sometimes_hidden.take(MAX_CHARTS) {
            let mut distributions = Vec::new();
            for step in self.0.track.smoothing.iter().chain(&self.0.prediction) {
                distributions.push(step.distribution(variable.name())?);
            }
            // The margins keep lines at 0 and 1 clear of the chart's border.
            let mut chart =
                LineChart::new(variable.name(), "Step", "Probability").y_range(-0.02..1.02);
            for (state, name) in variable.states().iter().enumerate().take(MAX_STATES_PER_CHART) {
                let points = (0..)
                    .zip(&distributions)
                    .map(|(step, probabilities)| (f64::from(step), probabilities[state]));
                chart = chart.series(Series::line(name, points));
            }
            page = page.chart(chart.svg()?);
        }
        for table in self.tables() {
            page = page.table(table);
        }
        Ok(arcs.add_table(page))
    }
}

impl Answer for TrackOutput<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", self.headline())?;
        for table in self.tables() {
            writeln!(out, "\n{table}")?;
        }
        writeln!(out, "\n--format csv lists every step, filtered and smoothed.")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let Track { filtering, smoothing, .. } = &self.0.track;
        let kinds = [
            ("filtering", 0, filtering),
            ("smoothing", 0, smoothing),
            ("prediction", filtering.len(), &self.0.prediction),
        ];
        let rows = kinds.into_iter().flat_map(|(kind, first_step, steps)| {
            (first_step..)
                .zip(steps)
                .flat_map(move |(step, marginals)| step_rows(kind, step, marginals))
        });
        let path = self.0.most_probable_path.iter().flat_map(|path| path.steps.iter().enumerate());
        let path = path.flat_map(|(step, states)| {
            states.iter().map(move |(name, state)| {
                ["path".into(), step.into(), name.into(), state.into(), Cell::Empty]
            })
        });
        write_csv(out, ["kind", "step", "variable", "state", "probability"], rows.chain(path))
    }
}
