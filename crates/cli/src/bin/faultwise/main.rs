//! The `faultwise` command: arguments and printing. Each subcommand is a module with an `Arguments`
//! and a `run`, which calls the library and prints through the [`Console`].

mod aging;
mod bayes;
mod completions;
mod console;
mod fuzz;
mod invariants;
mod locate;
mod method;
mod out_of_memory;
mod output;
mod progress;
mod reporter;
mod select;
mod signals;
mod svm;
mod units;

use std::borrow::Cow;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use faultwise_core::Seed;
use faultwise_report::printable;

use crate::console::{Console, Format};

/// Fault localization, test selection, leak detection, invariants, fuzzing analysis, SVMs and
/// Bayesian networks
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

const EXAMPLE: &str = "\
Example:
  faultwise locate -- cargo test

Exit status: 0 done; 1 a gate or check failed; 2 bad usage or input; 3 a gate could not decide.";

#[derive(Debug, Subcommand)]
enum Command {
    Locate(locate::Arguments),
    Select(select::Arguments),
    Aging(aging::Arguments),
    Svm(svm::Arguments),
    Bayes(bayes::Arguments),
    Invariants(invariants::Arguments),
    Fuzz(fuzz::Arguments),
    Completions(completions::Arguments),
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The seed of all randomness
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print no progress bars or remarks
    #[arg(long, short, global = true)]
    quiet: bool,
}

/// The exit status of a command. Any error gives `BadInput`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Undecided = 3,
    /// The status that shells report after Ctrl-C.
    Interrupted = 130,
}

fn main() -> ExitCode {
    let is_plain = |word: OsString| matches!(printable(&word.to_string_lossy()), Cow::Borrowed(_));
    let cli = match Cli::try_parse_from(svm::split_class_weights(std::env::args_os())) {
        Ok(cli) => cli,
        // clap echoes a bad argument unescaped, so control characters would reach the terminal.
        Err(error) if error.use_stderr() && !std::env::args_os().all(is_plain) => {
            Console::new(Format::Text, true).relay(&error.to_string());
            return ExitCode::from(Status::BadInput as u8);
        }
        Err(error) => error.exit(),
    };
    let console = Console::new(cli.common.format, cli.common.quiet);
    let status = run(&cli, &console).unwrap_or_else(|error| {
        console.error(&error);
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

fn run(cli: &Cli, console: &Console) -> Result<Status> {
    out_of_memory::exit_instead_of_aborting()?;
    if let Some(threads) = cli.common.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    let seed = Seed(cli.common.seed);
    match &cli.command {
        Command::Locate(arguments) => locate::run(arguments, seed, console),
        Command::Select(arguments) => select::run(arguments, seed, console),
        Command::Aging(arguments) => aging::run(arguments, seed, console),
        Command::Svm(arguments) => svm::run(arguments, seed, console),
        Command::Bayes(arguments) => bayes::run(arguments, seed, console),
        Command::Invariants(arguments) => invariants::run(arguments, seed, console),
        Command::Fuzz(arguments) => fuzz::run(arguments, seed, console),
        Command::Completions(arguments) => completions::run(arguments, console),
    }
}
