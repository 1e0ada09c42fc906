//! `faultwise bayes track`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::{DynamicNetwork, Evidence, Marginals, Path, Track};
use faultwise_core::Seed;
use faultwise_report::{Cell, LineChart, Page, Series, Table, counted, write_csv};
use serde::Serialize;

use super::picture::{Arcs, distribution};
use super::query::spelt;
use super::{Cells, SCREENFUL};
use crate::console::{Answer, Console, STRONG};

/// Follow a run through a dynamic network: filtering, smoothing and prediction
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A network whose nodes are called X_0 and X_t
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// CSV with a row for each step, a column for each observed variable, and perhaps one called step
    observations: PathBuf,
    /// Also predict this many steps
    #[arg(long, value_name = "K", default_value_t = 0)]
    ahead: usize,
    /// Also give the most probable path of all variables together
    #[arg(long)]
    path: bool,
    /// The most memory that the answers may take
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = crate::units::parse_size)]
    memory: f64,
    /// Also write a page that draws the network, and plots each variable over time
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
    #[command(flatten)]
    cells: Cells,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes track campaign.bif run.csv --ahead 5 --html run.html
  faultwise bayes track campaign.bif run.csv --path --format json";

const MAX_CHARTS: usize = 24;
const MAX_LINES: usize = 8;

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let dynamic = super::open_dynamic(&arguments.network)?;
    let reader = arguments.cells.reader().variables(dynamic.variables());
    let observations =
        reader.read_observations(console.open(&arguments.observations)?).map_err(super::advised)?;
    let seen = |step: &Evidence| step.iter().len() > 0;
    if observations.len() > 2 && !observations.windows(2).any(|pair| pair.iter().all(seen)) {
        console.remark(
            "No two steps in a row were observed. If steps count in tens or the like, add --drop step.",
        );
    }
    let idle = observations.iter().rev().take_while(|step| !seen(step)).count();
    if idle > 0 {
        let rows = counted(idle, "row");
        console.remark(format_args!(
            "The file ends in {rows} of empty cells, each of which is a step."
        ));
    }
    let mut filter = dynamic.filter().memory(arguments.memory as u64);
    let file = || arguments.observations.display().to_string();
    let track = filter.track(&observations, &console.progress()).with_context(file)?;
    let prediction = filter.predict(arguments.ahead).context("cannot predict")?;
    let most_probable_path = arguments
        .path
        .then(|| filter.most_probable_path(&observations))
        .transpose()
        .with_context(file)?;
    let tracked = Tracked { track, prediction, most_probable_path, observations: &observations };
    console.answer(&tracked)?;
    arguments
        .html
        .iter()
        .try_for_each(|path| console.save_page(path, &tracked.page(&dynamic, seed)?))
}

#[derive(Serialize)]
struct Tracked<'a> {
    #[serde(flatten)]
    track: Track<'a>,
    prediction: Vec<Marginals<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    most_probable_path: Option<Path>,
    #[serde(skip)]
    observations: &'a [Evidence],
}

fn table<'a>(heading: String, marginals: &Marginals<'a>, observed: &Evidence) -> Table<'a> {
    let mut table = Table::new(["variable".to_owned(), heading]);
    for (variable, probabilities) in marginals.iter().take(SCREENFUL) {
        let seen = observed.state(variable.name()).map(|state| format!("{state} (observed)"));
        table.push([
            variable.name().into(),
            seen.unwrap_or_else(|| spelt(variable, probabilities)).into(),
        ]);
    }
    table
}

impl<'a> Tracked<'a> {
    fn headline(&self) -> String {
        let steps = counted(self.observations.len(), "step");
        let blind = self.observations.iter().filter(|step| step.iter().len() == 0).count();
        let blind =
            if blind > 0 { format!(" ({blind} with nothing observed)") } else { String::new() };
        format!("{steps}{blind}, with a log-likelihood of {:.2}", self.track.ln_likelihood)
    }

    /// The distributions in the last step, and what was observed in it.
    fn now(&self) -> (&Marginals<'a>, &Evidence) {
        self.track.filtering.last().zip(self.observations.last()).expect("a table has a row")
    }

    fn tables(&self) -> Vec<Table<'a>> {
        let now = table("at the last step".into(), self.now().0, self.now().1);
        let heading = format!("{} ahead", counted(self.prediction.len(), "step"));
        let ahead = self.prediction.last().map(|last| table(heading, last, &Evidence::new()));
        let path = self.most_probable_path.as_ref().map(|path| {
            let names = self.now().0.iter().map(|pair| pair.0.name());
            let mut table = Table::new(["likeliest path"].into_iter().chain(names));
            for (step, states) in
                path.steps.iter().enumerate().skip(path.steps.len().saturating_sub(SCREENFUL))
            {
                table.push(
                    [step.into()]
                        .into_iter()
                        .chain(states.iter().map(|pair| pair.1.to_owned().into())),
                );
            }
            table
        });
        [now].into_iter().chain(ahead).chain(path).collect()
    }

    fn page(&self, dynamic: &'a DynamicNetwork, seed: Seed) -> Result<Page<'a>> {
        let (now, observed) = self.now();
        let evidence =
            observed.iter().map(|(name, state)| (format!("{name}_t"), state.into())).collect();
        let arcs = Arcs::by_sampling(dynamic.network(), true, seed)?;
        let page = Page::new("A run, step by step")
            .paragraph(self.headline() + ".")
            .heading("At the last step");
        let mut page =
            arcs.add_graph(page, |node| distribution(now, node.strip_suffix("_t")?), &evidence);
        page = page.heading("Over time").paragraph(format!(
            "Each step is shown given all observations, and after step {} as predicted. Variables that were always observed are left out.",
            self.observations.len() - 1
        ));
        let hidden = |name: &&str| self.observations.iter().any(|step| step.state(name).is_none());
        for variable in dynamic.variables().iter().filter(|v| hidden(&v.name())).take(MAX_CHARTS) {
            let steps = self
                .track
                .smoothing
                .iter()
                .chain(&self.prediction)
                .map(|step| step.of(variable.name()));
            let steps: Vec<&[f64]> = steps.collect::<Result<_, _>>()?;
            let mut chart =
                LineChart::new(variable.name(), "Step", "Probability").y_range(-0.02..1.02);
            for (state, name) in variable.states().iter().enumerate().take(MAX_LINES) {
                chart = chart.series(Series::line(
                    name,
                    (0..).zip(&steps).map(|(x, p)| (f64::from(x), p[state])),
                ));
            }
            page = page.chart(chart.svg()?);
        }
        Ok(arcs.add_table(self.tables().into_iter().fold(page, Page::table)))
    }
}

impl Answer for Tracked<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", self.headline())?;
        self.tables().iter().try_for_each(|table| writeln!(out, "\n{table}"))?;
        writeln!(out, "\n--format csv lists every step, filtered and smoothed.")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let Track { filtering, smoothing, .. } = &self.track;
        let kinds = [
            ("filtering", 0, filtering),
            ("smoothing", 0, smoothing),
            ("prediction", filtering.len(), &self.prediction),
        ];
        let steps = kinds.into_iter().flat_map(|(kind, first, steps)| {
            (first..).zip(steps).map(move |(step, all)| (kind, step, all))
        });
        let rows = steps.flat_map(|(kind, step, all)| {
            all.iter().flat_map(move |(variable, probabilities)| {
                variable.states().iter().zip(probabilities).map(move |(state, &probability)| {
                    [
                        kind.into(),
                        step.into(),
                        variable.name().into(),
                        state.as_str().into(),
                        probability.into(),
                    ]
                })
            })
        });
        let path = self.most_probable_path.iter().flat_map(|path| path.steps.iter().enumerate());
        let path = path.flat_map(|(step, states)| {
            states.iter().map(move |(name, state)| {
                ["path".into(), step.into(), name.into(), state.into(), Cell::Empty]
            })
        });
        write_csv(out, ["kind", "step", "variable", "state", "probability"], rows.chain(path))
    }
}
