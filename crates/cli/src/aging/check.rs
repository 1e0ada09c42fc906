//! `faultwise aging check`: judges memory use that was recorded in files.

use std::path::PathBuf;

use anyhow::Result;
use faultwise_aging::read::Measured;
use faultwise_core::{Monitor, Progress};

use super::findings::{Finding, Findings};
use super::{ColumnOptions, VerdictOptions};
use crate::Status;
use crate::console::Console;

/// Classify recorded memory use as leak, healthy or unsure
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// CSV, a JVM GC log, a Prometheus response, a Grafana export, or the output of jstat -gc,
    /// pidstat -r, sar -r or sadf; - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    options: VerdictOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise aging check gc.log --html report.html
  faultwise aging check soak.csv --limit 512MiB --gate";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    let reader = arguments.columns.reader();
    let options = &arguments.options;
    let mut series = Vec::new();
    let bar = console.progress();
    let mut is_incomplete = false;
    for (done, file) in (0..).zip(&arguments.files) {
        if arguments.files.len() > 1 {
            _ = bar.report(&Progress::new("files", done, Some(arguments.files.len() as u64)));
        }
        let judge = |measured: Measured| {
            if let Some(given) = options.limit {
                warn_if_unit_seems_missing(given, &measured, console);
            }
            let limit = options.limit_or(measured.limit);
            let mut tracker = options.check(limit.as_ref()).tracker()?;
            for sample in measured.series.samples() {
                tracker.push(sample.seconds, sample.bytes)?;
            }
            let file = Some(file.display().to_string());
            Ok(Finding::new(&tracker, file, measured.name, measured.metric, limit))
        };
        let in_file = reader.read(console.open(file)?)?;
        is_incomplete |= in_file.iter().any(Measured::is_incomplete);
        series.extend(super::map_series(in_file, &bar, judge)?);
    }
    drop(bar);
    let status = options.report(&Findings { series, process: None }, console)?;
    if options.gate && status == Status::Done && is_incomplete {
        console
            .warning("the gate is undecided, since a size has no time, or over a tenth of a file's rows have no size above zero");
        return Ok(Status::Undecided);
    }
    Ok(status)
}

/// Warns about a limit under a hundredth of every sample, which is most likely `512` typed for
/// `512MiB`.
fn warn_if_unit_seems_missing(limit: f64, measured: &Measured, console: &Console) {
    let samples = measured.series.samples().iter().map(|sample| sample.bytes);
    let smallest = samples.filter(|&bytes| bytes > 0.0).fold(f64::INFINITY, f64::min);
    if smallest.is_finite() && 100.0 * limit < smallest {
        let limit = super::units::size(limit);
        console.warning(format_args!(
            "--limit {limit} is far below every sample; does it lack its unit?"
        ));
    }
}
