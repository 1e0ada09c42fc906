//! `faultwise bayes`: learns Bayesian networks and answers questions with them.
//!
//! A *static* network describes independent rows. A *dynamic* one describes runs that proceed in
//! steps, and has two nodes for each variable `X`: `X_0` for the previous step and `X_t` for the
//! current one.

mod arcs;
mod convert;
mod estimation;
mod fit;
mod input;
mod learn;
mod method;
mod query;
mod sample;
mod show;
mod text;
mod track;

use anyhow::Result;
use faultwise_core::Seed;

pub(crate) use self::arcs::{Arcs, NetworkKind};
use crate::Status;
use crate::console::Console;

/// Learn a Bayesian network, and ask it questions
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes learn trials.csv -o trials.bif --html trials.html
  faultwise bayes query trials.bif --given outcome=crash";

#[derive(Debug, clap::Subcommand)]
enum Command {
    Learn(Box<learn::Arguments>),
    Query(query::Arguments),
    Track(track::Arguments),
    Fit(fit::Arguments),
    Sample(sample::Arguments),
    Convert(convert::Arguments),
    Show(show::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Learn(arguments) => learn::run(arguments, seed, console)?,
        Command::Query(arguments) => query::run(arguments, seed, console)?,
        Command::Track(arguments) => track::run(arguments, seed, console)?,
        Command::Fit(arguments) => fit::run(arguments, console)?,
        Command::Sample(arguments) => sample::run(arguments, seed, console)?,
        Command::Convert(arguments) => convert::run(arguments, console)?,
        Command::Show(arguments) => show::run(arguments, seed, console)?,
    }
    Ok(Status::Done)
}
