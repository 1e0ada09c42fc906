//! `faultwise invariants check`: tests a new run against saved invariants.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::invariants::{Broken, Checked, Entry, check};
use faultwise_invariants::{Invariants, Verdict};
use faultwise_report::{Cell, Table, counted, printable, shortened};

use super::{Files, print_notes};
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

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let saved = Invariants::open(&arguments.invariants)?;
    let checked = check(&saved, &arguments.files.traces(), &console.progress())?;
    print_notes(&checked.notes, console);
    console.answer(&checked)?;
    Ok(match checked.verdict {
        Verdict::Held => Status::Done,
        Verdict::Broken => Status::Failed,
        Verdict::Undecided => Status::Undecided,
    })
}

fn format_values(broken: &Broken, max_characters: usize) -> String {
    let values = broken
        .values
        .iter()
        .map(|(name, value)| format!("{name} = {}", shortened(value, max_characters)));
    values.collect::<Vec<_>>().join(", ")
}

impl Answer for Checked {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let tested = counted(self.tested, "tested invariant");
        let (answer, reason) = match (self.verdict, self.tested) {
            (Verdict::Held, _) => ("Held", format!("{tested}, and none is broken")),
            (Verdict::Broken, _) => ("Broken", format!("{} of {tested}", self.invariants.len())),
            (_, 0) => ("Undecided", "the run tested no invariant".to_owned()),
            _ => match &self.unexamined {
                Some(note) => ("Undecided", format!("{tested} held, but {}", printable(note))),
                None => ("Undecided", format!("{tested} held, but the others were not tested")),
            },
        };
        writeln!(out, "{STRONG}{answer}:{STRONG:#} {reason}.")?;
        for at_point in self.invariants.chunk_by(|a, b| a.entry.point == b.entry.point) {
            writeln!(out, "\n{STRONG}{}{STRONG:#}", printable(&at_point[0].entry.point))?;
            for broken @ Broken { entry: Entry { text, samples, .. }, breaks, .. } in at_point {
                let values = format_values(broken, MAX_CHARACTERS);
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
            for point in &self.unreached {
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
            writeln!(out, "  {}  {}", printable(&entry.point), printable(&entry.text))?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["point", "text", "samples", "breaks", "values"]);
        for broken @ Broken { entry, breaks, .. } in &self.invariants {
            let samples = Cell::Count(entry.samples);
            let values = format_values(broken, usize::MAX);
            table.push([
                entry.point.as_str().into(),
                entry.text.as_str().into(),
                samples,
                Cell::Count(*breaks),
                values.into(),
            ]);
        }
        table.write_csv(out)
    }
}
