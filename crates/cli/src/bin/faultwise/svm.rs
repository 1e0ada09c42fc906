//! `faultwise svm`

mod linear;
mod metrics;
mod options;
mod output;
mod predict;
mod scale;
mod train;
mod tune;

use anyhow::Result;
use faultwise_core::Seed;

pub(crate) use self::options::split_class_weights;
use crate::Status;
use crate::console::Console;

/// Train and use support vector machines, with LIBSVM's files and options
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Train(train::Arguments),
    Predict(predict::Arguments),
    Scale(scale::Arguments),
    Tune(tune::Arguments),
    Linear(linear::Arguments),
}

const EXAMPLES: &str = "\
Examples:
  faultwise svm scale -s ranges train.txt > train.scaled
  faultwise svm scale -r ranges test.txt > test.scaled
  faultwise svm tune train.scaled
  faultwise svm train -c 8 -g 0.125 train.scaled my.model
  faultwise svm predict test.scaled my.model predictions.txt

A data file has a line for each row: `label index:value index:value ...`.";

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Train(arguments) => train::run(arguments, seed, console)?,
        Command::Predict(arguments) => predict::run(arguments, console)?,
        Command::Scale(arguments) => scale::run(arguments, console)?,
        Command::Tune(arguments) => tune::run(arguments, seed, console)?,
        Command::Linear(arguments) => linear::run(arguments, seed, console)?,
    }
    Ok(Status::Done)
}
