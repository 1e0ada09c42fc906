//! `faultwise select order`: makes a plan for a change, and prints it for a person or a test runner.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use faultwise_report::{Cell, Table, counted, printable, write_csv};
use faultwise_testselect::{
    Caution, EmitError, Goal, Plan, PlannedTest, Predictor, Ranker, Reason, Request, Store, Syntax,
    open_test_list,
};
use serde::{Serialize, Serializer};

use super::change::ChangeOptions;
use super::database::{DatabaseOption, read_store};
use super::goal::GoalOptions;
use crate::console::{Answer, Console, STRONG};
use crate::units;

/// A test is labelled as flaky if more than this share of its recent failures were flakes.
const FLAKY_LABEL_THRESHOLD: f64 = 0.4;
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
    let (_, change) = arguments.change.read()?;
    let mut request = Request::new(change).goal(goal);
    if let Some(file) = &arguments.tests {
        request = request.tests(open_test_list(file)?);
    }
    let ranker = load_ranker(&arguments.database.db, console)?;
    let plan = ranker.predict(&request)?;

    if plan.caution == Some(Caution::UnknownChange) && !arguments.change.is_given() {
        console.remark("To leave tests out, give the change with --base or --changed");
    }
    if let Some(file) = &arguments.tests
        && ranker.build_count() > 0
        && plan.tests.iter().all(|test| test.reason == Reason::New)
    {
        console.warning(format_args!("the history has none of the tests in {}", file.display()));
    }
    let summary = Summary::new(&plan, goal, ranker.build_count(), arguments.top.get());
    match arguments.emit {
        Some(runner) => emit(&summary, runner, console),
        None => console.answer(&summary),
    }
}

/// Loads what was learned from the history. A missing history is not an error, because the first
/// run in CI has none yet.
fn load_ranker(database: &Path, console: &Console) -> Result<Ranker> {
    if database == Path::new("-") || database.try_exists().unwrap_or(true) {
        return read_store(database, Store::ranker);
    }
    console.remark(format_args!("There is no history at {} yet", database.display()));
    Ok(Ranker::new())
}

/// Prints the plan for a runner, and the summary on standard error.
fn emit(summary: &Summary<'_>, runner: Runner, console: &Console) -> Result<()> {
    let emitted = match summary.plan.emit(runner.into()) {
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
    if emitted.left_out < summary.left_out {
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

/// A plan with its totals. The serialized fields are the JSON output.
#[derive(Debug, Serialize)]
struct Summary<'a> {
    builds: usize,
    tests: usize,
    selected: usize,
    left_out: usize,
    /// The expected time of the selected tests.
    seconds: f64,
    /// The expected time of all tests.
    all_seconds: f64,
    budget_seconds: Option<f64>,
    /// The reason why every test runs although the goal asked for fewer.
    caution: Option<String>,
    #[serde(rename = "order", serialize_with = "serialize_tests")]
    plan: &'a Plan,
    #[serde(skip)]
    max_rows: usize,
}

fn serialize_tests<S: Serializer>(plan: &Plan, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Entry<'a> {
        test: &'a str,
        run: bool,
        always: bool,
        risk: f32,
        seconds: f32,
        flakiness: f32,
        reason: String,
    }
    serializer.collect_seq(plan.tests.iter().map(|test| Entry {
        test: test.listed_name(),
        run: test.runs,
        always: test.reason.always_runs(),
        risk: test.risk as f32,
        seconds: test.seconds as f32,
        flakiness: test.flakiness as f32,
        reason: test.reason.to_string(),
    }))
}

impl<'a> Summary<'a> {
    fn new(plan: &'a Plan, goal: Goal, builds: usize, max_rows: usize) -> Self {
        // `sum` would give -0 for an empty plan.
        let all_seconds = plan.tests.iter().fold(0.0, |sum, test| sum + test.seconds);
        Self {
            builds,
            tests: plan.tests.len(),
            selected: plan.selected().count(),
            left_out: plan.left_out().count(),
            seconds: plan.selected().fold(0.0, |sum, test| sum + test.seconds),
            all_seconds,
            budget_seconds: goal.budget(all_seconds),
            caution: plan.caution.as_ref().map(ToString::to_string),
            plan,
            max_rows,
        }
    }

    /// Counts the tests that run whatever the goal.
    fn required_count(&self) -> usize {
        self.plan.selected().filter(|test| test.reason.always_runs()).count()
    }

    /// Says why the plan takes longer than its budget, unless the headline already does.
    fn over_budget_note(&self) -> Option<String> {
        let budget = self.budget_seconds?;
        if self.seconds <= BUDGET_TOLERANCE * budget || self.caution.is_some() {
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
        let Self { selected, left_out, .. } = *self;
        let tests = counted(self.tests, if self.plan.is_complete { "test" } else { "known test" });
        let time = units::time(self.seconds);
        if let Some(caution) = &self.caution {
            format!("Run everything, leaving 0 out, because {caution}")
        } else if left_out == 0 {
            format!("Run all {tests} in about {time}, leaving 0 out")
        } else {
            let all_time = units::time(self.all_seconds);
            format!(
                "Run {selected} of {tests} in about {time} of {all_time}, leaving {left_out} out"
            )
        }
    }
}

fn reason_text(test: &PlannedTest) -> String {
    let label = if test.flakiness > FLAKY_LABEL_THRESHOLD { "; flaky" } else { "" };
    format!("{}{label}", test.reason)
}

impl Answer for Summary<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", printable(&self.headline()))?;
        let over_budget_note = self.over_budget_note();
        if let Some(note) = &over_budget_note {
            writeln!(out, "{note}.")?;
        }
        if self.selected == 0 {
            return Ok(());
        }
        let mut table = Table::new(["test", "risk %", "seconds", "why"]);
        for test in self.plan.selected().take(self.max_rows) {
            table.push([
                test.listed_name().into(),
                Cell::Rounded(100.0 * test.risk, 1),
                Cell::Rounded(test.seconds, 3),
                reason_text(test).into(),
            ]);
        }
        writeln!(out, "\n{table}")?;
        if self.selected > self.max_rows {
            writeln!(
                out,
                "and {} more; --format csv lists them all",
                self.selected - self.max_rows
            )?;
        }
        write!(out, "\nLearned from {}.", counted(self.builds, "build"))?;
        let required = self.required_count();
        if self.left_out > 0 && required > 0 && over_budget_note.is_none() {
            write!(
                out,
                " Whatever the goal, {required} had to run: new, edited, overdue or just failed."
            )?;
        }
        if !self.plan.is_complete {
            write!(out, "\nTests that are new or overdue must run too; --tests would show them.")?;
        }
        writeln!(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.plan.tests.iter().map(|test| {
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
