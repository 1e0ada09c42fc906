//! `faultwise invariants`

mod check;
mod infer;
mod rank;
mod train;

use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::Seed;
use faultwise_invariants::{Detector, Invariant, Note, Traces};
use serde::Serialize;

use crate::Status;
use crate::console::Console;

/// Find what always holds in traces, and which of it looks like a bug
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
    /// Pass over a damaged record, or an exit without an entry, and do not stop at it
    #[arg(long)]
    skip_bad_records: bool,
}

impl Files {
    fn traces(&self) -> Traces {
        self.files.iter().fold(Traces::new(), Traces::file).skip_bad_records(self.skip_bad_records)
    }
}

/// What `infer` and `rank` both take.
#[derive(Debug, clap::Args)]
struct Detecting {
    /// Report nothing that rests on fewer samples
    #[arg(long, value_name = "N", default_value_t = 1)]
    least_samples: u64,
    /// The most values in "x one of {...}" [default: 3, and 8 for the default ranker]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=8))]
    largest_set: Option<u8>,
    /// Report the least and greatest value of every number, even if it occurred only once
    #[arg(long)]
    all_ranges: bool,
    /// Also relate the first element of each list to the other variables
    #[arg(long)]
    first_elements: bool,
}

impl Detecting {
    fn adjust(&self, detector: Detector) -> Detector {
        let detector =
            self.largest_set.iter().map(|&size| size.into()).fold(detector, Detector::largest_set);
        detector
            .least_samples(self.least_samples)
            .all_ranges(self.all_ranges)
            .first_elements(self.first_elements)
    }
}

#[derive(Serialize)]
struct Entry<'a> {
    point: &'a str,
    text: &'a str,
    samples: u64,
}

impl<'a> From<&'a Invariant> for Entry<'a> {
    fn from(invariant: &'a Invariant) -> Self {
        Self { point: invariant.point(), text: invariant.text(), samples: invariant.samples() }
    }
}

/// Remarks on the first few notes, and returns all of them for JSON.
fn remark(notes: &[Note], console: &Console) -> Vec<String> {
    const MAX_NOTES: usize = 10;
    notes.iter().take(MAX_NOTES).for_each(|note| console.remark(format_args!("note: {note}")));
    if notes.len() > MAX_NOTES {
        console
            .remark(format_args!("note: {} more; --format json has all", notes.len() - MAX_NOTES));
    }
    notes.iter().map(Note::to_string).collect()
}
