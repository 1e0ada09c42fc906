//! `faultwise fuzz`: explains the log of a fuzzing campaign, and plans its next trials.
//!
//! A *trial* is one execution of the program under test. Its *choices* are the settings that the
//! fuzzer picked, such as the mutator, and an *option* is one value of a choice. A *hit* is a trial
//! that meets the goal. A *finding* is a distinct result, such as a crash with a new signature.

mod campaign;
mod explain;
mod page;
mod plan;
mod sentences;
mod tables;

use anyhow::Result;
use faultwise_core::Seed;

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
        Command::Explain(arguments) => explain::run(arguments, seed, console)?,
        Command::Plan(arguments) => plan::run(arguments, seed, console)?,
    }
    Ok(Status::Done)
}
