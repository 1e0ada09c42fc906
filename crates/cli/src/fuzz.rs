//! `faultwise fuzz`

mod explain;
mod page;
mod plan;
mod words;

use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_core::Seed;
use faultwise_fuzzplan::{FuzzError, Goal, Log, LogReader};

use crate::Status;
use crate::console::Console;

/// Learn what makes a fuzzing campaign succeed, and plan its next trials
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise fuzz explain fuzzed.csv --choices generator,mutator --goal severity=high
  faultwise fuzz plan fuzzed.csv --choices generator,mutator --goal severity=high";

#[derive(Debug, clap::Subcommand)]
enum Command {
    Explain(explain::Arguments),
    Plan(plan::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Explain(arguments) => explain::run(arguments, seed, console),
        Command::Plan(arguments) => plan::run(arguments, seed, console),
    }?;
    Ok(Status::Done)
}

/// A log, and what is wanted of it.
#[derive(Debug, clap::Args)]
struct Campaign {
    /// CSV with a row for each trial
    log: PathBuf,
    /// The columns that the fuzzer chose. All others are results
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', required = true)]
    choices: Vec<String>,
    /// What counts as a hit: severity=high, outcome=crash,timeout, outcome!=ok or millis>500
    #[arg(long, value_name = "RESULT=VALUE", required_unless_present = "distinct")]
    goal: Option<Goal>,
    /// The result that tells findings apart, such as a crash's signature. Without --goal, each new
    /// value of it is a hit
    #[arg(long, value_name = "COLUMN")]
    distinct: Option<String>,
    /// The column that tells runs apart [default: the one called sequence or run, if any]
    #[arg(long, value_name = "COLUMN")]
    sequence: Option<String>,
    /// The column that numbers the trials [default: the one called step or trial, if any]
    #[arg(long, value_name = "COLUMN")]
    step: Option<String>,
    /// Leave out a column. May be given several times
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,
    /// Also write a page with the network and charts
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

impl Campaign {
    fn open(&self, console: &Console) -> Result<Log> {
        let reader =
            LogReader::new(self.choices.iter().map(|choice| choice.trim())).goal(self.goal());
        let reader = self.sequence.iter().fold(reader, LogReader::sequence);
        let reader = self.step.iter().fold(reader, LogReader::step);
        let log = self.drop.iter().fold(reader, LogReader::drop).read(console.open(&self.log)?)?;
        for value in self.goal.iter().flat_map(|goal| goal.absent_values(&log)) {
            console.warning(format_args!("the goal names {value:?}, which the log never shows"));
        }
        crate::similar_values::remark(log.choices(), console);
        Ok(log)
    }

    fn goal(&self) -> Goal {
        match (self.goal.clone(), &self.distinct) {
            (Some(goal), distinct) => distinct.iter().fold(goal, Goal::distinct_by),
            (None, distinct) => Goal::new_in(distinct.clone().unwrap_or_default()),
        }
    }

    /// Names the log in an error.
    fn named<T>(&self, result: Result<T, FuzzError>) -> Result<T> {
        result.with_context(|| self.log.display().to_string())
    }
}
