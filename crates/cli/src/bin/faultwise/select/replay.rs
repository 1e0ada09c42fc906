//! `faultwise select replay`: shows what selecting tests would have saved and missed in past builds.
//!
//! APFDc (average percentage of faults detected, weighted by cost) scores an order from 0 to 1 by
//! how early in the test time the failures come.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::select::{
    DEFAULT_GOALS, HEADLINE_TIME_SHARE, Replayed, SavingRow, read_csv_history, read_history, replay,
};
use faultwise_core::Seed;
use faultwise_report::{Cell, LineChart, Page, Series, Table, counted, write_csv};
use faultwise_testselect::{Method, ReplayResult, Saving, Scores};
use serde::Serialize;

use super::database::DatabaseOption;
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

/// The number of line segments in a curve of the chart.
const CURVE_STEPS: u32 = 400;

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let history = match &arguments.history {
        Some(folder) => read_csv_history(folder, &console.reporter())?,
        None => read_history(&arguments.database.db)?,
    };
    let goals = match arguments.goal_options.goal() {
        Some(goal) => vec![goal],
        None => DEFAULT_GOALS.into(),
    };
    let summary = Summary(replay(
        &history,
        arguments.method,
        &goals,
        arguments.selected_only,
        seed,
        &console.reporter(),
    )?);
    console.answer(&summary)?;
    if let Some(path) = &arguments.order_out {
        let orders = summary.0.result.orders();
        let rows =
            orders.flat_map(|(build, tests)| tests.map(move |test| [build.into(), test.into()]));
        console.save(path, ORDER_FILE, |out| write_csv(out, ["build", "test"], rows))?;
    }
    if let Some(path) = &arguments.html {
        console.save_page(path, &summary.page()?)?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Summary<'a>(Replayed<'a>);

impl Summary<'_> {
    fn headline(&self) -> String {
        let failures = &self.0.result.failures;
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
        let ReplayResult { warm_up, failures, new_failures, .. } = &self.0.result;
        let builds = counted(self.0.history.builds().len(), "build");
        let tests = counted(self.0.history.test_count(), "test");
        let apfdc = |scores: &Scores| {
            scores.apfdc().map_or("unknown".into(), |value| format!("{value:.3}"))
        };
        format!(
            "Replayed {builds} of {tests} by the method {}; the first {warm_up} were a warm-up.\n\
             APFDc is {}, and {} in the {} with a new failure. A random order has 0.5.",
            self.0.method,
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
        for saving in &self.0.result.savings {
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
        let full_builds = self.0.result.savings.iter().map(|saving| saving.full_builds).min();
        format!(
            "A goal may take more than its budget: it includes the tests that must run, and {} in \
             which everything runs.",
            counted(full_builds.unwrap_or(0), "build")
        )
    }

    fn page(&self) -> Result<Page<'static>> {
        let goal_point =
            |saving: &Saving| Some((100.0 * saving.time_share()?, 100.0 * saving.builds.share()?));
        let goal_points = self.0.result.savings.iter().filter_map(goal_point);
        let chart =
            LineChart::new("Failing builds caught", "Test time spent (%)", "Builds caught (%)")
                .series(Series::line("Any failure", curve(&self.0.result.failures)))
                .series(Series::dashed("A new failure", curve(&self.0.result.new_failures)))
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

impl Answer for Summary<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}", self.headline(), self.details())?;
        writeln!(out, "\n{}\n\n{}", self.table(), self.footnote())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = "goal time_share seconds all_seconds full_builds caught missed new_caught failures_caught";
        let rows = self.0.result.savings.iter().map(SavingRow::from).map(|row| {
            [
                row.goal.into(),
                row.time_share.into(),
                row.seconds.into(),
                row.all_seconds.into(),
                row.full_builds.into(),
                row.caught.into(),
                row.missed.into(),
                row.new_caught.into(),
                row.failures_caught.into(),
            ]
        });
        write_csv(out, header.split(' '), rows)
    }
}
