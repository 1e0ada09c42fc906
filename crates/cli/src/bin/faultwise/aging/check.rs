//! `faultwise aging check`: judges memory use that was recorded in files.

use std::path::PathBuf;

use anyhow::Result;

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
    let Arguments { files, columns, options } = arguments;
    let findings =
        faultwise::aging::check(files, &columns.reader(), options.limits(), &console.reporter())?;
    options.report(&findings, console)
}
