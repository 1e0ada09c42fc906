//! `faultwise invariants check`: tests a new run against saved invariants.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_invariants::{Invariants, Note, Outcome, Verdict};
use faultwise_report::{Cell, Table, counted, printable, shortened};
use serde::Serialize;

use super::{Files, InvariantJson, print_notes};
use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// Test a new run against saved invariants
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The file that `infer -o` saved
    #[arg(value_name = "INVARIANTS")]
    invariants: PathBuf,
    #[command(flatten)]
    files: Files,
}

const EXAMPLES: &str = "\
Example:
  faultwise invariants check invariants.json new.dtrace

Exit status: 1 if an invariant is broken; otherwise 3 if an invariant was not tested, or some of
the input was not examined.";

/// In text output, a value is shortened to this length.
const MAX_CHARACTERS: usize = 200;

/// The result of `check`. Its serialized fields are the JSON output.
#[derive(Serialize)]
struct Report<'a> {
    verdict: &'static str,
    tested: usize,
    /// The invariants that are broken.
    invariants: Vec<Broken<'a>>,
    /// The program points that the run never reached.
    unreached: &'a [&'a str],
    /// The invariants that were not tested, although their point was reached.
    untested: Vec<InvariantJson<'a>>,
    notes: Vec<String>,
    /// The first note about input that was skipped, which leaves the verdict undecided.
    #[serde(skip)]
    unexamined: Option<String>,
}

/// An invariant that was false in some samples.
#[derive(Serialize)]
struct Broken<'a> {
    #[serde(flatten)]
    entry: InvariantJson<'a>,
    /// The number of samples in which it was false.
    breaks: u64,
    /// The name and value of each of its variables in the first such sample.
    #[serde(serialize_with = "as_map")]
    values: &'a [(String, String)],
}

fn as_map<S: serde::Serializer>(
    values: &[(String, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|(name, value)| (name, value)))
}

/// Returns an invariant with the number of samples that tested it in this run.
fn entry<'a>(outcome: &Outcome<'a>) -> InvariantJson<'a> {
    InvariantJson { samples: outcome.samples, ..outcome.invariant.into() }
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let saved = Invariants::open(&arguments.invariants)?;
    let checked = saved.check_with(&arguments.files.traces(), &console.progress())?;
    let (verdict, status) = match checked.verdict() {
        Verdict::Held => ("held", Status::Done),
        Verdict::Broken => ("broken", Status::Failed),
        Verdict::Undecided => ("undecided", Status::Undecided),
    };
    let unreached: std::collections::HashSet<_> = checked.unreached.iter().copied().collect();
    let (tested, untested): (Vec<_>, Vec<_>) =
        checked.outcomes.iter().map(entry).partition(|entry| entry.samples > 0);
    let broken = checked.broken().map(|outcome| Broken {
        entry: entry(outcome),
        breaks: outcome.breaks,
        values: &outcome.values,
    });
    console.answer(&Report {
        verdict,
        tested: tested.len(),
        invariants: broken.collect(),
        unreached: &checked.unreached,
        untested: untested.into_iter().filter(|entry| !unreached.contains(entry.point)).collect(),
        notes: print_notes(&checked.notes, console),
        unexamined: checked
            .notes
            .iter()
            .find(|note| note.is_unexamined_input())
            .map(Note::to_string),
    })?;
    Ok(status)
}

impl Broken<'_> {
    fn values(&self, max_characters: usize) -> String {
        let shown = |(name, value): &(String, String)| {
            format!("{name} = {}", shortened(value, max_characters))
        };
        self.values.iter().map(shown).collect::<Vec<_>>().join(", ")
    }
}

impl Answer for Report<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let tested = counted(self.tested, "tested invariant");
        let (answer, reason) = match (self.verdict, self.tested) {
            ("held", _) => ("Held", format!("{tested}, and none is broken")),
            ("broken", _) => ("Broken", format!("{} of {tested}", self.invariants.len())),
            (_, 0) => ("Undecided", "the run tested no invariant".to_owned()),
            _ => match &self.unexamined {
                Some(note) => ("Undecided", format!("{tested} held, but {}", printable(note))),
                None => ("Undecided", format!("{tested} held, but the others were not tested")),
            },
        };
        writeln!(out, "{STRONG}{answer}:{STRONG:#} {reason}.")?;
        for at_point in self.invariants.chunk_by(|a, b| a.entry.point == b.entry.point) {
            writeln!(out, "\n{STRONG}{}{STRONG:#}", printable(at_point[0].entry.point))?;
            for broken @ Broken { entry: InvariantJson { text, samples, .. }, breaks, .. } in
                at_point
            {
                let values = broken.values(MAX_CHARACTERS);
                writeln!(out, "  {}", printable(text))?;
                writeln!(
                    out,
                    "    false in {breaks} of {samples}, first with {}",
                    printable(&values)
                )?;
            }
        }
        if !self.unreached.is_empty() {
            writeln!(out, "\nThe run did not reach {}:", counted(self.unreached.len(), "point"))?;
            for point in self.unreached {
                writeln!(out, "  {}", printable(point))?;
            }
        }
        if !self.untested.is_empty() {
            writeln!(
                out,
                "\nNot tested, since a variable is missing, has another type or unit, or had no value:"
            )?;
        }
        for entry in &self.untested {
            writeln!(out, "  {}  {}", printable(entry.point), printable(entry.text))?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["point", "text", "samples", "breaks", "values"]);
        for broken @ Broken { entry, breaks, .. } in &self.invariants {
            let samples = Cell::Count(entry.samples);
            let values = broken.values(usize::MAX);
            table.push([
                entry.point.into(),
                entry.text.into(),
                samples,
                Cell::Count(*breaks),
                values.into(),
            ]);
        }
        table.write_csv(out)
    }
}
