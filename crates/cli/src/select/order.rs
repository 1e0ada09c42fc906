//! `faultwise select order`

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use faultwise_report::{Cell, Table, counted, printable, write_csv};
use faultwise_testselect::{
    EmitError, Goal, Plan, Planned, Predictor, Ranker, Request, Store, Syntax, open_test_list,
};
use serde::{Serialize, Serializer};

use super::goal::Wanted;
use super::{Changed, Database};
use crate::console::{Answer, Console, STRONG};
use crate::units;

/// Order the tests for a change, and leave some out if asked to
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    changed: Changed,
    /// The tests that exist now, one to a line, as nextest or pytest lists them [default: those that
    /// ran lately]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    #[command(flatten)]
    wanted: Wanted,
    /// Print the plan for a test runner
    #[arg(long, value_enum, value_name = "RUNNER", ignore_case = true)]
    emit: Option<Runner>,
    /// How many tests to show a person
    #[arg(long, value_name = "N", default_value = "15")]
    top: NonZeroUsize,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select order --base origin/main
  cargo nextest run -E \"$(faultwise select order --base origin/main --budget 20% --emit nextest)\"
  faultwise select order --confidence 95% --emit pytest-plugin > faultwise_plan.py
  mvn test $(faultwise select order --base origin/main --budget 10m --emit maven)";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Runner {
    /// The tests to run, in order, one to a line; needs --tests
    Names,
    /// A filterset for `cargo nextest run -E`
    Nextest,
    /// A file for nextest's --tool-config-file, which imposes the order; needs --tests to leave any out
    NextestConfig,
    /// Node ids in order, for `pytest @FILE`; needs --tests
    Pytest,
    /// A module for `python -m pytest -p MODULE`, which also imposes the order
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
        "--emit and --format exclude each other"
    );
    let piped = |file: &Option<PathBuf>| file.as_deref() == Some(Path::new("-"));
    ensure!(
        !(piped(&arguments.tests) && piped(&arguments.changed.changed)),
        "--tests and --changed cannot both read standard input"
    );
    let goal = arguments.wanted.goal().unwrap_or_default();
    let change = arguments.changed.read()?.1;
    if arguments.changed.is_known() && change.paths().is_empty() {
        console.remark("The change has no files");
    }
    let mut request = Request::new(change).goal(goal);
    if let Some(file) = &arguments.tests {
        request = request.tests(open_test_list(file)?);
    }
    let database = &arguments.database.db;
    // The first run in CI has none yet.
    let ranker = if database.try_exists().unwrap_or(true) {
        super::read_store(database, Store::ranker)?
    } else {
        console.remark(format_args!("There is no history at {} yet", database.display()));
        Ranker::new()
    };
    let plan = ranker.predict(&request)?;
    if goal != Goal::Everything && !arguments.changed.is_known() {
        console.remark("Without --base or --changed, edited tests and build files cannot be seen");
    }
    let ordered = Ordered::new(&plan, goal, ranker.build_count(), arguments.top.get());
    let Some(runner) = arguments.emit else { return console.answer(&ordered) };

    let emitted = plan.emit(runner.into()).map_err(|error| match (&error, runner) {
        (EmitError::Incomplete, Runner::Pytest) => {
            anyhow!("{error}; give --tests, or use --emit pytest-plugin")
        }
        (EmitError::Incomplete, _) => anyhow!("{error}; give --tests"),
        _ => error.into(),
    })?;
    console.remark(ordered.headline());
    ordered.overrun().into_iter().for_each(|why| console.remark(why));
    if emitted.left_out < ordered.left_out {
        let left_out = emitted.left_out;
        console.remark(format_args!(
            "Only {left_out} of those can be named to this runner, so the others run"
        ));
    }
    console.print(|out| match io::stdout().is_terminal() {
        true => emitted.text.lines().try_for_each(|line| writeln!(out, "{}", printable(line))),
        false => out.write_all(emitted.text.as_bytes()),
    })
}

#[derive(Debug, Serialize)]
struct Ordered<'a> {
    builds: usize,
    tests: usize,
    selected: usize,
    left_out: usize,
    seconds: f64,
    all_seconds: f64,
    budget_seconds: Option<f64>,
    /// Why everything runs although less was asked for.
    caution: Option<String>,
    #[serde(rename = "order", serialize_with = "entries")]
    plan: &'a Plan,
    #[serde(skip)]
    top: usize,
}

fn entries<S: Serializer>(plan: &Plan, serializer: S) -> Result<S::Ok, S::Error> {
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

impl<'a> Ordered<'a> {
    fn new(plan: &'a Plan, goal: Goal, builds: usize, top: usize) -> Self {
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
            top,
        }
    }

    fn always(&self) -> usize {
        self.plan.selected().filter(|test| test.reason.always_runs()).count()
    }

    /// Why the plan takes longer than its budget, if it does and the headline does not say.
    fn overrun(&self) -> Option<String> {
        let budget =
            self.budget_seconds.filter(|it| self.seconds > 1.001 * it && self.caution.is_none())?;
        let why = match self.always() {
            0 => "no test is that quick".into(),
            always => {
                format!("{} must run: new, edited, overdue or just failed", counted(always, "test"))
            }
        };
        Some(format!("That is over the budget of {}, because {why}", units::time(budget)))
    }

    fn headline(&self) -> String {
        let tests = counted(self.tests, if self.plan.is_complete { "test" } else { "known test" });
        let (time, all_time) = (units::time(self.seconds), units::time(self.all_seconds));
        match (&self.caution, self.left_out) {
            (Some(why), _) => format!("Run everything, leaving 0 out, because {why}"),
            (None, 0) => format!("Run all {tests} in about {time}, leaving 0 out"),
            (None, left_out) => {
                format!(
                    "Run {} of {tests} in about {time} of {all_time}, leaving {left_out} out",
                    self.selected
                )
            }
        }
    }
}

fn why(test: &Planned) -> String {
    format!("{}{}", test.reason, if test.flakiness > 0.4 { "; flaky" } else { "" })
}

impl Answer for Ordered<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", printable(&self.headline()))?;
        let overrun = self.overrun();
        overrun.iter().try_for_each(|why| writeln!(out, "{why}."))?;
        if self.selected == 0 {
            return Ok(());
        }
        let mut table = Table::new(["test", "risk %", "seconds", "why"]);
        for test in self.plan.selected().take(self.top) {
            let (risk, seconds) =
                (Cell::Rounded(100.0 * test.risk, 1), Cell::Rounded(test.seconds, 3));
            table.push([test.listed_name().into(), risk, seconds, why(test).into()]);
        }
        writeln!(out, "\n{table}")?;
        if self.selected > self.top {
            writeln!(out, "and {} more; --format csv lists them all", self.selected - self.top)?;
        }
        let always = self.always();
        write!(out, "\nLearned from {}.", counted(self.builds, "build"))?;
        if self.left_out > 0 && always > 0 && overrun.is_none() {
            write!(
                out,
                " Whatever the goal, {always} had to run: new, edited, overdue or just failed."
            )?;
        }
        if !self.plan.is_complete {
            write!(out, "\nTests that are new or overdue must run too; --tests would show them.")?;
        }
        writeln!(out)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.plan.tests.iter().map(|test| {
            let run = if test.runs { "true" } else { "false" };
            let (risk, seconds) = (Cell::Rounded(test.risk, 9), Cell::Rounded(test.seconds, 3));
            [test.listed_name().into(), run.into(), risk, seconds, why(test).into()]
        });
        write_csv(out, ["test", "run", "risk", "seconds", "reason"], rows)
    }
}
