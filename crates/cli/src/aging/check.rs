//! `faultwise aging check`

use std::path::PathBuf;

use anyhow::Result;
use faultwise_aging::read::Measured;
use faultwise_core::{Monitor, Progress};

use super::findings::{Finding, Findings};
use super::{Columns, Judging};
use crate::Status;
use crate::console::Console;

/// Judge recorded memory use: leak, healthy or unsure
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// CSV, a JVM GC log, a reply of Prometheus, an export of Grafana, or the output of jstat -gc,
    /// pidstat -r, sar -r or sadf; - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    judging: Judging,
}

const EXAMPLES: &str = "\
Examples:
  faultwise aging check gc.log --html report.html
  faultwise aging check soak.csv --limit 512MiB --gate";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let (reader, judging) = (arguments.columns.reader(), &arguments.judging);
    let (mut series, bar) = (Vec::new(), console.progress());
    let mut has_many_gaps = false;
    for (done, file) in (0..).zip(&arguments.files) {
        if arguments.files.len() > 1 {
            _ = bar.report(&Progress::new("files", done, Some(arguments.files.len() as u64)));
        }
        let judge = |measured: Measured| {
            let limit = judging.limit_or(measured.limit);
            let samples = measured.series.samples().iter().map(|sample| sample.bytes);
            let least = samples.filter(|&bytes| bytes > 0.0).fold(f64::INFINITY, f64::min);
            if let Some(given) =
                judging.limit.filter(|&given| least.is_finite() && 100.0 * given < least)
            {
                let given = super::units::size(given);
                console.warning(format_args!(
                    "--limit {given} is far below every sample; does it lack its unit?"
                ));
            }
            let mut tracker = judging.check(limit.as_ref()).tracker()?;
            for sample in measured.series.samples() {
                tracker.push(sample.seconds, sample.bytes)?;
            }
            let file = Some(file.display().to_string());
            Ok(Finding::of(&tracker, file, measured.name, measured.metric, limit))
        };
        let all = reader.read(console.open(file)?)?;
        has_many_gaps |= all.iter().any(Measured::has_many_gaps);
        series.extend(super::each_series(all, &bar, judge)?);
    }
    drop(bar);
    let status = judging.conclude(&Findings { series, process: None }, console)?;
    if judging.gate && status == Status::Done && has_many_gaps {
        console
            .warning("the gate is undecided, since over a tenth of a file's rows have no sample");
        return Ok(Status::Undecided);
    }
    Ok(status)
}
