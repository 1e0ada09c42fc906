//! `faultwise select`: orders and selects tests from a history of builds.
//!
//! A *build* is one run of the test suite, and its *change* is the set of files that were edited
//! for it. A *goal* says how many tests to run, as a budget of time or as a share of failing builds
//! to catch. A *plan* is the order of the tests, and which of them run.

mod change;
mod database;
mod goal;
mod import;
mod order;
mod record;
mod replay;

use anyhow::Result;
use faultwise_core::Seed;

use crate::Status;
use crate::console::Console;

/// Run the tests that are likely to fail first, and skip those that are not
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select record target/nextest/ci/junit.xml --base origin/main
  faultwise select order --base origin/main --budget 20%
  faultwise select replay --html savings.html";

#[derive(Debug, clap::Subcommand)]
enum Command {
    Record(record::Arguments),
    Order(order::Arguments),
    Import(import::ImportArguments),
    Merge(import::MergeArguments),
    Replay(replay::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Record(arguments) => record::run(arguments, console)?,
        Command::Order(arguments) => order::run(arguments, console)?,
        Command::Import(arguments) => import::import(arguments, console)?,
        Command::Merge(arguments) => import::merge(arguments, console)?,
        Command::Replay(arguments) => replay::run(arguments, seed, console)?,
    }
    Ok(Status::Done)
}
