//! `faultwise select record`: adds JUnit reports to the history.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::select::{RecordTotals, record};
use faultwise_report::{Table, counted, printable};

use super::change::ChangeOptions;
use super::database::{DatabaseOption, check_is_history};
use crate::console::{Answer, Console, STRONG};
use crate::units;

/// Add JUnit reports to the history
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// JUnit XML reports; - for standard input
    #[arg(required = true, value_name = "JUNIT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    database: DatabaseOption,
    /// The build's id. Shards and retries with the same id are one build [default: the commit, with
    /// any uncommitted edits]
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    build: Option<String>,
    #[command(flatten)]
    change: ChangeOptions,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select record junit.xml --base origin/main
  faultwise select record target/surefire-reports/TEST-*.xml --build 1042 --changed changed.txt";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { reports, database, build, change } = arguments;
    check_is_history(&database.db)?;
    let totals =
        record(reports, &database.db, build.as_deref(), &change.checkout(), &console.reporter())?;
    console.answer(&totals)
}

impl Answer for RecordTotals {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let tests = counted(self.tests, "test");
        if self.added {
            write!(out, "{STRONG}Recorded {tests}{STRONG:#} in build {}", printable(&self.build))?;
        } else {
            write!(out, "{STRONG}Nothing new to record{STRONG:#} in {tests}")?;
        }
        let Self { failures, skips, flaky, .. } = self;
        let errors = counted(self.errors, "error");
        let time = units::time(self.seconds);
        writeln!(out, ": {failures} failed, {errors}, {skips} skipped, {flaky} flaky, {time}")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["tests", "failures", "errors", "skips", "flaky", "seconds"]);
        let counts = [self.tests, self.failures, self.errors, self.skips, self.flaky];
        table.push(counts.into_iter().map(Into::into).chain([self.seconds.into()]));
        table.write_csv(out)
    }
}
