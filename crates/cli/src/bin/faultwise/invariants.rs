//! `faultwise invariants`: the subcommands, and the options that they share.
//!
//! An *invariant* is a statement about variables that held in every sample, such as `x < size`. It
//! belongs to a *point*: a place in the program, such as a function's exit, or a whole table.

mod check;
mod infer;
mod rank;
mod train;

use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::Seed;
use faultwise_invariants::{Detector, Traces};

use crate::Status;
use crate::console::Console;

/// Infer likely invariants from traces or tables, check runs against them, and rank them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise invariants infer run.dtrace -o invariants.json
  faultwise invariants check invariants.json new.dtrace
  faultwise invariants rank failing.dtrace --top 5";

#[derive(Debug, clap::Subcommand)]
enum Command {
    Infer(infer::Arguments),
    Check(check::Arguments),
    Train(train::Arguments),
    Rank(rank::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Infer(arguments) => infer::run(arguments, console),
        Command::Check(arguments) => check::run(arguments, console),
        Command::Train(arguments) => train::run(arguments, seed, console),
        Command::Rank(arguments) => rank::run(arguments, console),
    }
}

#[derive(Debug, clap::Args)]
struct Files {
    /// Daikon's .decls and .dtrace files, or a CSV with a column for each variable
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Skip damaged records, and exits without an entry, instead of stopping with an error
    #[arg(long)]
    skip_bad_records: bool,
}

impl Files {
    fn traces(&self) -> Traces {
        let mut traces = Traces::new();
        for file in &self.files {
            traces = traces.file(file);
        }
        traces.skip_bad_records(self.skip_bad_records)
    }
}

/// The detector's options, which `infer` and `rank` share.
#[derive(Debug, clap::Args)]
struct DetectorOptions {
    /// The minimum number of samples for an invariant
    #[arg(long = "least-samples", value_name = "N", default_value_t = 1)]
    min_samples: u64,
    /// The maximum number of values in "x one of {...}" [default: 3, and 8 for the default ranker]
    #[arg(long = "largest-set", value_name = "N", value_parser = clap::value_parser!(u8).range(1..=8))]
    max_set_size: Option<u8>,
    /// Report the minimum and maximum of every number, even if they occurred only once
    #[arg(long)]
    all_ranges: bool,
    /// Also relate the first element of each list to the other variables
    #[arg(long)]
    first_elements: bool,
}

impl DetectorOptions {
    fn apply(&self, mut detector: Detector) -> Detector {
        if let Some(size) = self.max_set_size {
            detector = detector.max_set_size(size.into());
        }
        detector
            .min_samples(self.min_samples)
            .all_ranges(self.all_ranges)
            .first_elements(self.first_elements)
    }
}

/// Prints the first few notes.
fn print_notes(notes: &[String], console: &Console) {
    const MAX_NOTES: usize = 10;
    for note in notes.iter().take(MAX_NOTES) {
        console.remark(format_args!("note: {note}"));
    }
    if notes.len() > MAX_NOTES {
        console
            .remark(format_args!("note: {} more; --format json has all", notes.len() - MAX_NOTES));
    }
}
