//! `faultwise svm linear`

mod options;
mod predict;
mod search;
mod train;

use anyhow::Result;
use faultwise_core::Seed;

use crate::console::Console;

/// Train and use linear models for large data, with LIBLINEAR's files and options
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Train(train::Arguments),
    Predict(predict::Arguments),
}

const EXAMPLES: &str = "\
Examples:
  faultwise svm linear train -s 0 -B 1 train.scaled linear.model
  faultwise svm linear predict -b 1 test.scaled linear.model predictions.txt

A data file has a line for each row: `label index:value index:value ...`.";

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    match &arguments.command {
        Command::Train(arguments) => train::run(arguments, seed, console),
        Command::Predict(arguments) => predict::run(arguments, console),
    }
}
