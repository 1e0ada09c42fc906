//! `faultwise invariants infer`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_invariants::{Detector, Invariants, Learner, Note};
use faultwise_report::{Cell, Table, counted, printable};
use serde::Serialize;

use super::{Detecting, Entry, Files, remark};
use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// List what held in every sample
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Also save the invariants, for `check`
    #[arg(long, short, value_name = "INVARIANTS", value_parser = crate::output::model::<Invariants>())]
    output: Option<PathBuf>,
    #[command(flatten)]
    detecting: Detecting,
}

const EXAMPLES: &str = "\
Examples:
  faultwise invariants infer program.decls run.dtrace.gz
  faultwise invariants infer orders.csv --least-samples 20 -o invariants.json";

#[derive(Serialize)]
struct Inferred<'a> {
    invariants: Vec<Entry<'a>>,
    notes: Vec<String>,
    #[serde(skip)]
    has_samples: bool,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let detector = arguments.detecting.adjust(Detector::new());
    let found = detector.fit_with(&arguments.files.traces(), &console.progress())?;
    let has_samples = !found.notes().contains(&Note::NoSamples);
    if let Some(path) = &arguments.output {
        ensure!(has_samples, "there were no samples, so {} was not written", path.display());
        console.save_model(path, &found)?;
    }
    let invariants = found.all().iter().map(Entry::from).collect();
    console.answer(&Inferred { invariants, notes: remark(found.notes(), console), has_samples })?;
    Ok(Status::Done)
}

impl Answer for Inferred<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.has_samples {
            return writeln!(out, "{STRONG}No invariants:{STRONG:#} there were no samples.");
        }
        let points = self.invariants.chunk_by(|one, next| one.point == next.point);
        let counts =
            (counted(self.invariants.len(), "invariant"), counted(points.clone().count(), "point"));
        writeln!(out, "{STRONG}{} at {}{STRONG:#}", counts.0, counts.1)?;
        for entries in points {
            writeln!(out, "{:=<75}\n{STRONG}{}{STRONG:#}", "", printable(entries[0].point))?;
            entries.iter().try_for_each(|entry| writeln!(out, "{}", printable(entry.text)))?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["point", "text", "samples"]);
        for entry in &self.invariants {
            table.push([entry.point.into(), entry.text.into(), Cell::Count(entry.samples)]);
        }
        table.write_csv(out)
    }
}
