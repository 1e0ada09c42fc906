//! `faultwise select replay`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::Seed;
use faultwise_report::{Cell, LineChart, Page, Series, Table, counted, write_csv};
use faultwise_testselect::{Goal, History, Method, Replay, Replayed, Saving, Scores, Store};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::Database;
use super::goal::Wanted;
use crate::console::{Answer, Console, STRONG};

/// Show what ordering and selecting would have saved and missed in past builds
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A folder with changes.csv and results.csv, in place of --db
    #[arg(conflicts_with = "db")]
    history: Option<PathBuf>,
    #[command(flatten)]
    database: Database,
    /// How to order the tests
    #[arg(long, value_name = "NAME", default_value_t, ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    #[command(flatten)]
    wanted: Wanted,
    /// Learn only from the tests that the budget or confidence selects, as where no full run follows
    #[arg(long, requires = "goal")]
    selected_only: bool,
    /// Also write every build's order, as `build,test` rows
    #[arg(long, value_name = "FILE", value_parser = crate::output::file_of(ORDER_FILE))]
    order_out: Option<PathBuf>,
    /// Also write a page with the curve of failures caught against time spent
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select replay --html savings.html
  faultwise select replay exported/ --confidence 95% --selected-only";

const ORDER_FILE: crate::output::FileKind<'static> = crate::output::FileKind::Table("build,test");

const USUAL_GOALS: [Goal; 6] = [
    Goal::Share(0.1),
    Goal::Share(0.2),
    Goal::Share(0.5),
    Goal::Confidence(0.9),
    Goal::Confidence(0.95),
    Goal::Confidence(0.99),
];

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let history = match &arguments.history {
        Some(folder) => History::open_with(folder, &console.progress())?,
        None => super::read_store(&arguments.database.db, Store::history)?,
    };
    let goals = arguments.wanted.goal().map_or(USUAL_GOALS.into(), |goal| vec![goal]);
    let replay =
        Replay::new().method(arguments.method).goals(goals).selected_only(arguments.selected_only);
    let replayed = replay.seed(seed).run_with(&history, &console.progress())?;
    let findings = Findings { history: &history, method: arguments.method, replayed };
    console.answer(&findings)?;
    if let Some(path) = &arguments.order_out {
        let rows = findings
            .replayed
            .orders()
            .flat_map(|(build, tests)| tests.map(move |test| [build.into(), test.into()]));
        console.save(path, ORDER_FILE, |out| write_csv(out, ["build", "test"], rows))?;
    }
    arguments.html.as_ref().map_or(Ok(()), |path| console.save_page(path, &findings.page()?))
}

#[derive(Debug)]
struct Findings<'a> {
    history: &'a History,
    method: Method,
    replayed: Replayed<'a>,
}

impl Findings<'_> {
    fn headline(&self) -> String {
        let failures = &self.replayed.failures;
        match failures.caught_within(0.2) {
            Some(caught) => format!(
                "In this order, the first fifth of the test time catches {:.1}% of {}",
                100.0 * caught,
                counted(failures.builds(), "failing build")
            ),
            None => {
                "No build can be scored: after the warm-up, none has 5 tests, a failure and a pass"
                    .into()
            }
        }
    }

    fn details(&self) -> String {
        let Replayed { warm_up, failures, new_failures, .. } = &self.replayed;
        let (builds, tests) = (self.history.builds().len(), self.history.test_count());
        let (builds, tests) = (counted(builds, "build"), counted(tests, "test"));
        let apfdc =
            |scores: &Scores| scores.apfdc().map_or("unknown".into(), |it| format!("{it:.3}"));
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
        let percent = |share: Option<f64>| Cell::from(share.map(|it| Cell::Rounded(100.0 * it, 1)));
        for it in &self.replayed.savings {
            table.push([
                it.goal.to_string().into(),
                percent(it.time_share()),
                Cell::Rounded((it.all_seconds - it.seconds) / 3600.0, 1),
                percent(it.builds.share()),
                (it.builds.of - it.builds.caught).into(),
                percent(it.new_builds.share()),
                percent(it.failures.share()),
            ]);
        }
        table
    }

    fn rules(&self) -> String {
        let full = self.replayed.savings.iter().map(|it| it.full_builds).min().unwrap_or(0);
        format!(
            "A goal may take more than its budget: it includes the tests that must run, and {} in \
             which everything runs.",
            counted(full, "build")
        )
    }

    fn page(&self) -> Result<Page<'static>> {
        let curve = |scores: &Scores| -> Vec<(f64, f64)> {
            let point = |step: u32| {
                let share = f64::from(step) / 400.0;
                Some((100.0 * share, 100.0 * scores.caught_within(share)?))
            };
            (0..=400).filter_map(point).collect()
        };
        let goal = |it: &Saving| Some((100.0 * it.time_share()?, 100.0 * it.builds.share()?));
        let chart =
            LineChart::new("Failing builds caught", "Test time spent (%)", "Builds caught (%)")
                .series(Series::line("Any failure", curve(&self.replayed.failures)))
                .series(Series::dashed("A new failure", curve(&self.replayed.new_failures)))
                .series(Series::points(
                    "The goals below",
                    self.replayed.savings.iter().filter_map(goal),
                ))
                .x_range(0.0..100.0)
                .y_range(0.0..102.0);
        Ok(Page::new("What test selection would have saved")
            .paragraph(self.headline() + ".")
            .chart(chart.svg()?)
            .paragraph(self.details().replace('\n', " "))
            .heading("By goal")
            .table(self.table())
            .paragraph(self.rules()))
    }
}

type Figure = fn(&Saving) -> serde_json::Value;

/// What JSON and CSV say of each goal.
const FIGURES: [(&str, Figure); 9] = [
    ("goal", |it| json!(it.goal.to_string())),
    ("time_share", |it| json!(it.time_share())),
    ("seconds", |it| json!(it.seconds)),
    ("all_seconds", |it| json!(it.all_seconds)),
    ("full_builds", |it| json!(it.full_builds)),
    ("caught", |it| json!(it.builds.share())),
    ("missed", |it| json!(it.builds.of - it.builds.caught)),
    ("new_caught", |it| json!(it.new_builds.share())),
    ("failures_caught", |it| json!(it.failures.share())),
];

impl Serialize for Findings<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let scores = |it: &Scores| json!({"builds": it.builds(), "apfdc": it.apfdc(), "caught20": it.caught_within(0.2)});
        let saving = |it: &Saving| {
            let figures = FIGURES.iter().map(|(name, figure)| ((*name).to_owned(), figure(it)));
            serde_json::Value::Object(figures.collect())
        };
        let Replayed { warm_up, failures, new_failures, savings, .. } = &self.replayed;
        let document = json!({
            "method": self.method.name(), "builds": self.history.builds().len(),
            "tests": self.history.test_count(), "warm_up": warm_up,
            "failures": scores(failures), "new_failures": scores(new_failures),
            "goals": savings.iter().map(saving).collect::<Vec<_>>(),
        });
        document.serialize(serializer)
    }
}

impl Answer for Findings<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}", self.headline(), self.details())?;
        writeln!(out, "\n{}\n\n{}", self.table(), self.rules())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let cell = |value| match value {
            serde_json::Value::String(text) => text.into(),
            number => Cell::from(number.as_f64()),
        };
        let rows =
            self.replayed.savings.iter().map(|it| FIGURES.map(|(_, figure)| cell(figure(it))));
        write_csv(out, FIGURES.map(|(name, _)| name), rows)
    }
}
