//! `faultwise select replay`: shows what selecting tests would have saved and missed in past builds.
//!
//! APFDc (average percentage of faults detected, weighted by cost) scores an order from 0 to 1 by
//! how early in the test time the failures come.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::Seed;
use faultwise_report::{Cell, LineChart, Page, Series, Table, counted, write_csv};
use faultwise_testselect::{Goal, History, Method, Replay, ReplayResult, Saving, Scores, Store};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::database::{DatabaseOption, read_csv_history, read_store};
use super::goal::GoalOptions;
use crate::console::{Answer, Console, STRONG};
use crate::output::{self, FileKind};

/// Show what ordering and selecting tests would have saved and missed in past builds
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A folder with changes.csv and results.csv, in place of --db
    #[arg(conflicts_with = "db")]
    history: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseOption,
    /// How to order the tests
    #[arg(long, value_name = "NAME", default_value_t, ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    #[command(flatten)]
    goal_options: GoalOptions,
    /// Learn only from the tests that the budget or confidence selects, as in a project without full runs
    #[arg(long, requires = "goal")]
    selected_only: bool,
    /// Also write every build's order, as `build,test` rows
    #[arg(long, value_name = "FILE", value_parser = output::file_of(ORDER_FILE))]
    order_out: Option<PathBuf>,
    /// Also write a page with the curve of failures caught against time spent
    #[arg(long, value_name = "FILE", value_parser = output::page())]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select replay --html savings.html
  faultwise select replay exported/ --confidence 95% --selected-only";

const ORDER_FILE: FileKind<'static> = FileKind::Table("build,test");

const DEFAULT_GOALS: [Goal; 6] = [
    Goal::Share(0.1),
    Goal::Share(0.2),
    Goal::Share(0.5),
    Goal::Confidence(0.9),
    Goal::Confidence(0.95),
    Goal::Confidence(0.99),
];
/// The number of line segments in a curve of the chart.
const CURVE_STEPS: u32 = 400;
/// The share of the test time that the headline and the JSON field `caught20` are about.
const HEADLINE_TIME_SHARE: f64 = 0.2;

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let history = match &arguments.history {
        Some(folder) => read_csv_history(folder, console)?,
        None => read_store(&arguments.database.db, Store::history)?,
    };
    let goals = match arguments.goal_options.goal() {
        Some(goal) => vec![goal],
        None => DEFAULT_GOALS.into(),
    };
    let result = Replay::new()
        .method(arguments.method)
        .goals(goals)
        .selected_only(arguments.selected_only)
        .seed(seed)
        .run_with(&history, &console.progress())?;
    let unknown_changes = history.changes().filter(|change| change.paths().is_empty()).count();
    if unknown_changes > 0 {
        console.remark(format_args!(
            "The change is unknown in {}; the figures assume that it touched no test or build file",
            counted(unknown_changes, "build")
        ));
    }

    let summary = Summary { history: &history, method: arguments.method, result };
    console.answer(&summary)?;
    if let Some(path) = &arguments.order_out {
        let orders = summary.result.orders();
        let rows =
            orders.flat_map(|(build, tests)| tests.map(move |test| [build.into(), test.into()]));
        console.save(path, ORDER_FILE, |out| write_csv(out, ["build", "test"], rows))?;
    }
    if let Some(path) = &arguments.html {
        console.save_page(path, &summary.page()?)?;
    }
    Ok(())
}

/// The result of `replay`, with the history and the method that gave it.
#[derive(Debug)]
struct Summary<'a> {
    history: &'a History,
    method: Method,
    result: ReplayResult<'a>,
}

impl Summary<'_> {
    fn headline(&self) -> String {
        let failures = &self.result.failures;
        let Some(caught) = failures.caught_within(HEADLINE_TIME_SHARE) else {
            return "No build can be scored: after the warm-up, none has 5 tests, a failure and a pass".into();
        };
        format!(
            "In this order, the first fifth of the test time catches {:.1}% of {}",
            100.0 * caught,
            counted(failures.builds(), "failing build")
        )
    }

    fn details(&self) -> String {
        let ReplayResult { warm_up, failures, new_failures, .. } = &self.result;
        let builds = counted(self.history.builds().len(), "build");
        let tests = counted(self.history.test_count(), "test");
        let apfdc = |scores: &Scores| {
            scores.apfdc().map_or("unknown".into(), |value| format!("{value:.3}"))
        };
        format!(
            "Replayed {builds} of {tests} by the method {}; the first {warm_up} were a warm-up.\n\
             APFDc is {}, and {} in the {} with a new failure. A random order has 0.5.",
            self.method,
            apfdc(failures),
            apfdc(new_failures),
            counted(new_failures.builds(), "build"),
        )
    }

    fn table(&self) -> Table<'static> {
        let mut table = Table::new([
            "goal",
            "time %",
            "hours saved",
            "builds caught %",
            "missed",
            "new caught %",
            "failures %",
        ]);
        let percent =
            |share: Option<f64>| Cell::from(share.map(|share| Cell::Rounded(100.0 * share, 1)));
        for saving in &self.result.savings {
            table.push([
                saving.goal.to_string().into(),
                percent(saving.time_share()),
                Cell::Rounded((saving.all_seconds - saving.seconds) / 3600.0, 1),
                percent(saving.builds.share()),
                saving.builds.missed().into(),
                percent(saving.new_builds.share()),
                percent(saving.failures.share()),
            ]);
        }
        table
    }

    fn footnote(&self) -> String {
        let full_builds = self.result.savings.iter().map(|saving| saving.full_builds).min();
        format!(
            "A goal may take more than its budget: it includes the tests that must run, and {} in \
             which everything runs.",
            counted(full_builds.unwrap_or(0), "build")
        )
    }

    fn page(&self) -> Result<Page<'static>> {
        let goal_point =
            |saving: &Saving| Some((100.0 * saving.time_share()?, 100.0 * saving.builds.share()?));
        let goal_points = self.result.savings.iter().filter_map(goal_point);
        let chart =
            LineChart::new("Failing builds caught", "Test time spent (%)", "Builds caught (%)")
                .series(Series::line("Any failure", curve(&self.result.failures)))
                .series(Series::dashed("A new failure", curve(&self.result.new_failures)))
                .series(Series::points("The goals below", goal_points))
                .x_range(0.0..100.0)
                .y_range(0.0..102.0);
        Ok(Page::new("What test selection would have saved")
            .paragraph(self.headline() + ".")
            .chart(chart.svg()?)
            .paragraph(self.details().replace('\n', " "))
            .heading("By goal")
            .table(self.table())
            .paragraph(self.footnote()))
    }
}

/// Returns the percentage of builds caught against the percentage of time spent.
fn curve(scores: &Scores) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    for step in 0..=CURVE_STEPS {
        let time_share = f64::from(step) / f64::from(CURVE_STEPS);
        if let Some(caught) = scores.caught_within(time_share) {
            points.push((100.0 * time_share, 100.0 * caught));
        }
    }
    points
}

/// A function that extracts one field of [`GOAL_FIELDS`].
type GetField = fn(&Saving) -> serde_json::Value;

/// The fields of each goal in the JSON and CSV output.
const GOAL_FIELDS: [(&str, GetField); 9] = [
    ("goal", |saving| json!(saving.goal.to_string())),
    ("time_share", |saving| json!(saving.time_share())),
    ("seconds", |saving| json!(saving.seconds)),
    ("all_seconds", |saving| json!(saving.all_seconds)),
    ("full_builds", |saving| json!(saving.full_builds)),
    ("caught", |saving| json!(saving.builds.share())),
    ("missed", |saving| json!(saving.builds.missed())),
    ("new_caught", |saving| json!(saving.new_builds.share())),
    ("failures_caught", |saving| json!(saving.failures.share())),
];

impl Serialize for Summary<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let scores_json = |scores: &Scores| json!({"builds": scores.builds(), "apfdc": scores.apfdc(), "caught20": scores.caught_within(HEADLINE_TIME_SHARE)});
        let goal_json = |saving: &Saving| {
            let fields = GOAL_FIELDS.iter().map(|&(name, get)| (name.to_owned(), get(saving)));
            serde_json::Value::Object(fields.collect())
        };
        let document = json!({
            "method": self.method.name(),
            "builds": self.history.builds().len(),
            "tests": self.history.test_count(),
            "warm_up": self.result.warm_up,
            "failures": scores_json(&self.result.failures),
            "new_failures": scores_json(&self.result.new_failures),
            "goals": self.result.savings.iter().map(goal_json).collect::<Vec<_>>(),
        });
        document.serialize(serializer)
    }
}

impl Answer for Summary<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}", self.headline(), self.details())?;
        writeln!(out, "\n{}\n\n{}", self.table(), self.footnote())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let to_cell = |value| match value {
            serde_json::Value::String(text) => text.into(),
            number => Cell::from(number.as_f64()),
        };
        let savings = self.result.savings.iter();
        let rows = savings.map(|saving| GOAL_FIELDS.map(|(_, get)| to_cell(get(saving))));
        write_csv(out, GOAL_FIELDS.map(|(name, _)| name), rows)
    }
}
