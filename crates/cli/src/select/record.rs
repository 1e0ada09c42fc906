//! `faultwise select record`: adds JUnit reports to the history.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use faultwise_report::{Table, counted, printable};
use faultwise_runner::Head;
use faultwise_testselect::junit::{Report, Totals};
use faultwise_testselect::{Recorded, Submission, TestResult};
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::change::ChangeOptions;
use super::database::{DatabaseOption, create_store};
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
    let inputs = arguments.reports.iter().chain(&arguments.change.changed);
    let piped_count = inputs.filter(|path| path.as_os_str() == "-").count();
    ensure!(piped_count < 2, "only one file can be read from standard input");
    // All input is read before the history is opened, so that a broken report changes nothing.
    let (reports, checkout) = rayon::join(
        || arguments.reports.par_iter().map(Report::open).collect::<Vec<_>>(),
        || arguments.change.read(),
    );
    let reports = reports.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (head, change) = checkout?;
    if let Some(line) = change.ambiguous_line() {
        console.warning(format_args!(
            "{line:?} is recorded as a single path; list one changed file per line"
        ));
    }

    let mut submissions = Vec::new();
    let results = TestResult::from_junit_reports(&reports);
    for ((path, report), results) in arguments.reports.iter().zip(&reports).zip(results) {
        for status in &report.unknown_statuses {
            console.warning(format_args!(
                "{}: the status {status:?} is unknown, so its tests count as not run",
                path.display()
            ));
        }
        let mut submission = Submission::new(results);
        // A report that is left over from an earlier run must not count for this commit too.
        if arguments.build.is_none() {
            submission = submission.ran_at(&time_of_run(report, path));
        }
        submissions.push(submission);
    }
    let build = match arguments.build.clone().or_else(|| id_of_checkout(arguments, &head)) {
        Some(build) => build,
        None => {
            console.remark(
                "Git has no commit here, so these reports form a build of their own; see --build",
            );
            id_of_reports(&reports, &submissions)
        }
    };
    let recorded = create_store(&arguments.database.db)?.record(&build, &change, &submissions)?;

    let totals: Totals = reports.iter().flat_map(|report| &report.cases).collect();
    console.answer(&Summary {
        tests: totals.tests,
        failures: totals.failures,
        errors: totals.errors,
        skips: totals.skips,
        flaky: totals.flaky,
        // Rounding hides the error of summing many floats.
        seconds: (totals.seconds * 1e9).round() / 1e9,
        build,
        added: recorded == Recorded::Added,
    })
}

/// Returns the report's timestamp. If it has none, as under Surefire 2, the time of the file stands
/// in for it. The result is empty if neither is known.
fn time_of_run(report: &Report, path: &Path) -> String {
    if !report.timestamp.is_empty() {
        return report.timestamp.clone();
    }
    match path.metadata().and_then(|file| file.modified()) {
        Ok(time) => {
            time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos().to_string()
        }
        Err(_) => String::new(),
    }
}

/// Returns the commit, followed by a hash of any uncommitted edits. Without that hash, a test that an
/// edit breaks would both pass and fail in one build, and look flaky.
fn id_of_checkout(arguments: &Arguments, head: &Head) -> Option<String> {
    let commit = head.commit.clone()?;
    if head.edited.is_empty() {
        return Some(commit);
    }
    let own_files =
        arguments.reports.iter().chain(&arguments.change.changed).chain([&arguments.database.db]);
    let own_files: HashSet<PathBuf> =
        own_files.filter_map(|path| path.canonicalize().ok()).collect();
    let mut hashes = Vec::new();
    for path in head.edited.iter().filter(|&path| !own_files.contains(path)) {
        let name_hash = xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes());
        let hash = match fs::read(path) {
            Ok(content) => xxh3_64_with_seed(&content, name_hash),
            // The file was deleted.
            Err(_) => !name_hash,
        };
        hashes.extend(hash.to_le_bytes());
    }
    Some(if hashes.is_empty() { commit } else { format!("{commit}+{:016x}", xxh3_64(&hashes)) })
}

/// Returns a hash of the reports that does not depend on their order.
fn id_of_reports(reports: &[Report], submissions: &[Submission]) -> String {
    let mut hash = 0_u64;
    for (report, submission) in reports.iter().zip(submissions) {
        hash = hash.wrapping_add(submission.digest(&report.timestamp));
    }
    format!("{hash:016x}")
}

/// The totals of the reports. Its serialized fields are the JSON output.
#[derive(Debug, Serialize)]
struct Summary {
    tests: usize,
    failures: usize,
    errors: usize,
    skips: usize,
    flaky: usize,
    seconds: f64,
    build: String,
    /// Whether the history lacked any of these results.
    added: bool,
}

impl Answer for Summary {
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
