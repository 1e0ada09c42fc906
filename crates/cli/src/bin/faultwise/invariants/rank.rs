//! `faultwise invariants rank`: orders invariants by how likely they are to reveal a bug.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use faultwise::invariants::{Ranking, Scored, rank};
use faultwise_invariants::rank::Ranker;
use faultwise_report::{Cell, Table, counted, printable};

use super::{DetectorOptions, Files, print_notes};
use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// Rank invariants by how likely they are to reveal a bug
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// The ranker that `train` saved [default: one trained on small C and Python exercises]
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Show the first N [default: 10 as text, otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    detector: DetectorOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise invariants rank run.dtrace
  faultwise invariants rank run.dtrace --model ours.json --top 3";

/// The text output shows this many invariants, unless `--top` says otherwise.
const DEFAULT_TEXT_ROWS: usize = 10;

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let ranker = match &arguments.model {
        Some(path) => Ranker::open(path)?,
        None => Ranker::pretrained(),
    };
    let detector = arguments.detector.apply(ranker.method().detector());
    let top = match arguments.top {
        Some(top) => top.get(),
        None if console.is_for_a_person() => DEFAULT_TEXT_ROWS,
        None => usize::MAX,
    };
    let ranking = rank(&arguments.files.traces(), &ranker, &detector, top, &console.progress())?;
    print_notes(&ranking.notes, console);
    console.answer(&ranking)?;
    Ok(Status::Done)
}

impl Answer for Ranking {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.found == 0 {
            return writeln!(out, "{STRONG}No invariants to rank.{STRONG:#}");
        }
        let shown = self.invariants.len();
        let found = counted(self.found, "invariant");
        writeln!(
            out,
            "{STRONG}The {shown} most suspicious of {found}.{STRONG:#} One that is not intended may reveal a bug.\n"
        )?;
        for Scored { entry, score, reasons, .. } in &self.invariants {
            let samples = counted(entry.samples as usize, "sample");
            let reasons: String = reasons.iter().flat_map(|reason| [", ", reason]).collect();
            writeln!(out, "{score:5.2}  {STRONG}{}{STRONG:#}", printable(&entry.text))?;
            writeln!(out, "       at {}: {samples}{reasons}", printable(&entry.point))?;
        }
        writeln!(out, "\nThe ranker was trained on {}.", printable(&self.trained_on))?;
        writeln!(
            out,
            "On other code its order is a guess; `invariants train` learns from your own fixes."
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["point", "text", "samples", "score"]);
        for Scored { entry, score, .. } in &self.invariants {
            table.push([
                entry.point.as_str().into(),
                entry.text.as_str().into(),
                Cell::Count(entry.samples),
                Cell::Number(*score),
            ]);
        }
        table.write_csv(out)
    }
}
