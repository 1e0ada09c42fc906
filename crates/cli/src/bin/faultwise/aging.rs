//! `faultwise aging`: the subcommands, and the options that they share.
//!
//! A *series* is one sequence of memory samples, such as a column of a file. Its *floor* is the
//! memory that stays in use beneath the rises and falls of garbage collection. With `--gate`, the
//! verdict decides the exit status.

mod chart;
mod check;
mod findings;
mod forecast;
mod watch;

use std::path::PathBuf;

use anyhow::Result;
use faultwise::aging::{Findings, Gate, Limits};
use faultwise_aging::read::Reader;
use faultwise_core::Seed;

use crate::console::Console;
use crate::{Status, units};

/// Tell whether memory leaks, and when it will run out
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise aging check gc.log
  faultwise aging watch --for 30m --gate -- ./server";

#[derive(Debug, clap::Subcommand)]
enum Command {
    Check(check::Arguments),
    Forecast(forecast::Arguments),
    Watch(watch::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Check(arguments) => check::run(arguments, console),
        Command::Forecast(arguments) => forecast::run(arguments, seed, console),
        Command::Watch(arguments) => watch::run(arguments, console),
    }
}

/// Which columns of a table to read.
#[derive(Debug, clap::Args)]
struct ColumnOptions {
    /// A table's column of memory use, if it is not recognized by its name. May be repeated
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,
    /// A table's column of times, if it is not recognized by its name
    #[arg(long, value_name = "NAME")]
    time_column: Option<String>,
}

impl ColumnOptions {
    fn reader(&self) -> Reader {
        let mut reader = Reader::new();
        for name in &self.column {
            reader = reader.column(name);
        }
        if let Some(name) = &self.time_column {
            reader = reader.time_column(name);
        }
        reader
    }
}

/// The options that `check` and `watch` share.
#[derive(Debug, clap::Args)]
struct VerdictOptions {
    /// The maximum memory use, measured in the same way as the samples, such as 512MiB
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    limit: Option<f64>,
    /// Also advise a restart if memory may run out within this time, such as 1h
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    notice: Option<std::time::Duration>,
    /// Exit with 1 on a leak or a crash, and otherwise with 3 if unsure
    #[arg(long)]
    gate: bool,
    /// Also write a page that plots each series, its floor, its forecast and its limit
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

impl VerdictOptions {
    fn limits(&self) -> Limits {
        Limits { bytes: self.limit, notice: self.notice.unwrap_or_default() }
    }

    /// Prints the findings, writes the page if asked, and returns the exit status.
    fn report(&self, findings: &Findings, console: &Console) -> Result<Status> {
        console.answer(findings)?;
        if let Some(path) = &self.html {
            console.save_page(path, &findings::page(findings)?)?;
        }
        if !self.gate {
            return Ok(Status::Done);
        }
        Ok(match findings.gate() {
            Gate::Passed => Status::Done,
            Gate::Failed => Status::Failed,
            Gate::Unsure => Status::Undecided,
            Gate::IncompleteInput => {
                console.warning(
                    "the gate is undecided, since a size has no time, or over a tenth of a file's rows \
                     have no size above zero",
                );
                Status::Undecided
            }
        })
    }
}
