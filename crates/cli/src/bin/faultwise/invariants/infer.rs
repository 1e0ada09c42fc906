//! `faultwise invariants infer`: lists the invariants that held in every sample of a trace.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use faultwise::invariants::{Inferred, infer};
use faultwise_invariants::{Detector, Invariants};
use faultwise_report::{Cell, Table, counted, printable};

use super::{DetectorOptions, Files, print_notes};
use crate::Status;
use crate::console::{Answer, Console, STRONG};

/// List the invariants that held in every sample
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Also save the invariants, for `check`
    #[arg(long, short, value_name = "INVARIANTS", value_parser = crate::output::model::<Invariants>())]
    output: Option<PathBuf>,
    #[command(flatten)]
    detector: DetectorOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise invariants infer program.decls run.dtrace.gz
  faultwise invariants infer orders.csv --least-samples 20 -o invariants.json";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let detector = arguments.detector.apply(Detector::new());
    let inferred = infer(&arguments.files.traces(), &detector, &console.progress())?;
    if let Some(path) = &arguments.output {
        let Some(model) = &inferred.model else {
            bail!("there were no samples, so {} was not written", path.display());
        };
        console.save_model(path, model)?;
    }
    print_notes(&inferred.notes, console);
    console.answer(&inferred)?;
    Ok(Status::Done)
}

impl Answer for Inferred {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.model.is_none() {
            return writeln!(out, "{STRONG}No invariants:{STRONG:#} there were no samples.");
        }
        let points = self.invariants.chunk_by(|a, b| a.point == b.point);
        let invariant_count = counted(self.invariants.len(), "invariant");
        let point_count = counted(points.clone().count(), "point");
        writeln!(out, "{STRONG}{invariant_count} at {point_count}{STRONG:#}")?;
        for entries in points {
            writeln!(out, "{:=<75}\n{STRONG}{}{STRONG:#}", "", printable(&entries[0].point))?;
            for entry in entries {
                writeln!(out, "{}", printable(&entry.text))?;
            }
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["point", "text", "samples"]);
        for entry in &self.invariants {
            table.push([
                entry.point.as_str().into(),
                entry.text.as_str().into(),
                Cell::Count(entry.samples),
            ]);
        }
        table.write_csv(out)
    }
}
