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
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use faultwise_aging::Check;
use faultwise_aging::read::{Limit, Measured, Reader};
use faultwise_core::{Monitor, Progress, Seed};
use rayon::prelude::*;

use self::findings::Findings;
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

/// Runs `work` on each series in parallel. Returns the results in order, or the first error.
fn map_series<T: Send>(
    all: Vec<Measured>,
    monitor: &dyn Monitor,
    work: impl Fn(Measured) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let total = all.len() as u64;
    let done = AtomicU64::new(0);
    if total == 1 {
        return all.into_iter().map(work).collect();
    }
    let work_with_progress = |measured| {
        _ = monitor.report(&Progress::new(
            "series",
            done.fetch_add(1, Ordering::Relaxed),
            Some(total),
        ));
        work(measured)
    };
    faultwise_core::all_or_first_error(all.into_par_iter().map(work_with_progress))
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
    /// Returns the limit of `--limit`, or else the one that was `found` in the file or the process.
    fn limit_or(&self, found: Option<Limit>) -> Option<Limit> {
        self.limit.map(|bytes| Limit { bytes, source: "--limit".into() }).or(found)
    }

    /// Returns the settings of the leak check.
    fn check(&self, limit: Option<&Limit>) -> Check {
        let notice = self.notice.unwrap_or_default().as_secs_f64();
        Check::new().limit(limit.map(|limit| limit.bytes)).notice(notice)
    }

    /// Prints the findings, writes the page if asked, and returns the exit status.
    fn report(&self, findings: &Findings, console: &Console) -> Result<Status> {
        console.answer(findings)?;
        if let Some(path) = &self.html {
            console.save_page(path, &findings.page()?)?;
        }
        Ok(if self.gate { findings.gate() } else { Status::Done })
    }
}
