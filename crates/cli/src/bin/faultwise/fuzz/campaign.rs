//! The options that `fuzz explain` and `fuzz plan` share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_fuzzplan::{Goal, Log, LogReader};

use crate::console::Console;

/// The log of a campaign, and its goal.
#[derive(Debug, clap::Args)]
pub(super) struct Campaign {
    /// CSV with a row for each trial
    pub log: PathBuf,
    /// The columns that the fuzzer chose. All others are results
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', required = true)]
    choices: Vec<String>,
    /// What counts as a hit: severity=high, outcome=crash,timeout, outcome!=ok or millis>500
    #[arg(long, value_name = "RESULT=VALUE", required_unless_present = "distinct")]
    pub goal: Option<Goal>,
    /// The result that tells findings apart, such as a crash's signature. Without --goal, each new
    /// value of it is a hit
    #[arg(long, value_name = "COLUMN")]
    pub distinct: Option<String>,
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
    pub html: Option<PathBuf>,
}

impl Campaign {
    /// Reads the log as the options say.
    pub(super) fn read_log(&self, console: &Console) -> Result<Log> {
        let mut reader = LogReader::new(self.choices.iter().map(|choice| choice.trim()));
        if let Some(column) = &self.sequence {
            reader = reader.sequence(column);
        }
        if let Some(column) = &self.step {
            reader = reader.step(column);
        }
        for column in &self.drop {
            reader = reader.drop(column);
        }
        faultwise::fuzz::read_log(&self.log, reader, &self.goal(), &console.reporter())
    }

    /// Combines `--goal` and `--distinct`, of which at least one is given.
    pub(super) fn goal(&self) -> Goal {
        match (self.goal.clone(), &self.distinct) {
            (Some(goal), Some(column)) => goal.distinct_by(column),
            (Some(goal), None) => goal,
            (None, column) => Goal::new_in(column.clone().unwrap_or_default()),
        }
    }

    /// Adds the log's path to an error.
    pub(super) fn with_log_path<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| self.log.display().to_string())
    }
}
