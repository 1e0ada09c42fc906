//! `faultwise select order`: makes a plan for a change, and prints it for a person or a test runner.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use faultwise::select::{Ordered, order};
use faultwise_report::{Cell, Table, counted, printable, write_csv};
use faultwise_testselect::{Caution, EmitError, PlannedTest, Syntax};
use serde::Serialize;

use super::change::ChangeOptions;
use super::database::DatabaseOption;
use super::goal::GoalOptions;
use crate::console::{Answer, Console, STRONG};
use crate::units;

/// A plan is over its budget only beyond this factor, which allows for rounding errors.
const BUDGET_TOLERANCE: f64 = 1.001;

/// Order the tests for a change and, with a budget or a confidence, leave some out
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    database: DatabaseOption,
    #[command(flatten)]
    change: ChangeOptions,
    /// The tests that exist now, one per line, as nextest or pytest lists them [default: those that
    /// ran recently]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    #[command(flatten)]
    goal_options: GoalOptions,
    /// Print the plan for a test runner
    #[arg(long, value_enum, value_name = "RUNNER", ignore_case = true)]
    emit: Option<Runner>,
    /// The maximum number of tests in the text output
    #[arg(long, value_name = "N", default_value = "15")]
    top: NonZeroUsize,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select order --base origin/main
  cargo nextest run -E \"$(faultwise select order --base origin/main --budget 20% --emit nextest)\"
  faultwise select order --base main --confidence 95% --emit pytest-plugin > faultwise_plan.py
  mvn test $(faultwise select order --base origin/main --budget 10m --emit maven)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Runner {
    /// The tests to run, in order, one per line; needs --tests
    Names,
    /// A filterset for `cargo nextest run -E`
    Nextest,
    /// A file for nextest's --tool-config-file, which sets the order; needs --tests to leave any out
    NextestConfig,
    /// Node ids in order, for `pytest @FILE`; needs --tests
    Pytest,
    /// A module for `python -m pytest -p MODULE`, which also sets the order
    PytestPlugin,
    /// Arguments for `mvn test`
    Maven,
}

impl From<Runner> for Syntax {
    fn from(runner: Runner) -> Self {
        match runner {
            Runner::Names => Self::Names,
            Runner::Nextest => Self::Nextest,
            Runner::NextestConfig => Self::NextestConfig,
            Runner::Pytest => Self::Pytest,
            Runner::PytestPlugin => Self::PytestPlugin,
            Runner::Maven => Self::Maven,
        }
    }
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    ensure!(
        arguments.emit.is_none() || console.is_for_a_person(),
        "--emit and --format cannot be used together"
    );
    let is_piped = |file: &Option<PathBuf>| file.as_deref() == Some(Path::new("-"));
    ensure!(
        !(is_piped(&arguments.tests) && is_piped(&arguments.change.changed)),
        "--tests and --changed cannot both read standard input"
    );
    let goal = arguments.goal_options.goal().unwrap_or_default();
    let checkout = arguments.change.checkout();
    let ordered = order(
        &arguments.database.db,
        &checkout,
        arguments.tests.as_deref(),
        goal,
        &console.reporter(),
    )?;
    if ordered.plan.caution == Some(Caution::UnknownChange) && !arguments.change.is_given() {
        console.remark("To leave tests out, give the change with --base or --changed");
    }
    let summary = Summary { ordered, max_rows: arguments.top.get() };
    match arguments.emit {
        Some(runner) => emit(&summary, runner, console),
        None => console.answer(&summary),
    }
}

/// Prints the plan for a runner, and the summary on standard error.
fn emit(summary: &Summary, runner: Runner, console: &Console) -> Result<()> {
    let emitted = match summary.ordered.plan.emit(runner.into()) {
        Err(error @ EmitError::Incomplete) if runner == Runner::Pytest => {
            bail!("{error}; give --tests, or use --emit pytest-plugin")
        }
        Err(error @ EmitError::Incomplete) => bail!("{error}; give --tests"),
        result => result?,
    };
    console.remark(summary.headline());
    if let Some(note) = summary.over_budget_note() {
        console.remark(note);
    }
    if emitted.left_out < summary.ordered.left_out {
        console.remark(format_args!(
            "This runner can exclude only {} of those, so the others run",
            emitted.left_out
        ));
    }
    console.print(|out| {
        if !io::stdout().is_terminal() {
            return out.write_all(emitted.text.as_bytes());
        }
        for line in emitted.text.lines() {
            writeln!(out, "{}", printable(line))?;
        }
        Ok(())
    })
}

/// A plan, and how many of its tests the text shows.
#[derive(Serialize)]
#[serde(transparent)]
struct Summary {
    ordered: Ordered,
    #[serde(skip)]
    max_rows: usize,
}

impl Summary {
    /// Counts the tests that run whatever the goal.
    fn required_count(&self) -> usize {
        self.ordered.plan.selected().filter(|test| test.reason.always_runs()).count()
    }

    /// Says why the plan takes longer than its budget, unless the headline already does.
    fn over_budget_note(&self) -> Option<String> {
        let budget = self.ordered.budget_seconds?;
        if self.ordered.seconds <= BUDGET_TOLERANCE * budget || self.ordered.caution.is_some() {
            return None;
        }
        let cause = match self.required_count() {
            0 => "no test is that quick".into(),
            count => {
                format!("{} must run: new, edited, overdue or just failed", counted(count, "test"))
            }
        };
        Some(format!("That is over the budget of {}, because {cause}", units::time(budget)))
    }

    fn headline(&self) -> String {
        let Ordered { selected, left_out, .. } = self.ordered;
        let tests = counted(
            self.ordered.tests,
            if self.ordered.plan.is_complete { "test" } else { "known test" },
        );
        let time = units::time(self.ordered.seconds);
        if let Some(caution) = &self.ordered.caution {
            format!("Run everything, leaving 0 out, because {caution}")
        } else if left_out == 0 {
            format!("Run all {tests} in about {time}, leaving 0 out")
        } else {
            let all_time = units::time(self.ordered.all_seconds);
            format!(
                "Run {selected} of {tests} in about {time} of {all_time}, leaving {left_out} out"
            )
        }
    }
}

fn reason_text(test: &PlannedTest) -> String {
    let label = if test.is_flaky() { "; flaky" } else { "" };
    format!("{}{label}", test.reason)
}

impl Answer for Summary {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", printable(&self.headline()))?;
        let over_budget_note = self.over_budget_note();
        if let Some(note) = &over_budget_note {
            writeln!(out, "{note}.")?;
        }
        if self.ordered.selected == 0 {
            return Ok(());
        }
        let mut table = Table::new(["test", "risk %", "seconds", "why"]);
        for test in self.ordered.plan.selected().take(self.max_rows) {
            table.push([
                test.listed_name().into(),
                Cell::Rounded(100.0 * test.risk, 1),
                Cell::Rounded(test.seconds, 3),
                reason_text(test).into(),
            ]);
        }
        writeln!(out, "\n{table}")?;
        if self.ordered.selected > self.max_rows {
            writeln!(
                out,
                "and {} more; --format csv lists them all",
                self.ordered.selected - self.max_rows
            )?;
        }
        write!(out, "\nLearned from {}.", counted(self.ordered.builds, "build"))?;
        let required = self.required_count();
        if self.ordered.left_out > 0 && required > 0 && over_budget_note.is_none() {
            write!(
                out,
                " Whatever the goal, {required} had to run: new, edited, overdue or just failed."
            )?;
        }
        if !self.ordered.plan.is_complete {
            write!(out, "\nTests that are new or overdue must run too; --tests would show them.")?;
        }
        writeln!(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.ordered.plan.tests.iter().map(|test| {
            [
                test.listed_name().into(),
                test.runs.to_string().into(),
                Cell::Rounded(test.risk, 9),
                Cell::Rounded(test.seconds, 3),
                reason_text(test).into(),
            ]
        });
        write_csv(out, ["test", "run", "risk", "seconds", "reason"], rows)
    }
}
