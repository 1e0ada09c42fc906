//! Adds JUnit reports to a history.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use faultwise_runner::Head;
use faultwise_testselect::junit::{Report, Totals};
use faultwise_testselect::{Recorded, Submission, TestResult};
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Checkout;
use super::history::create_store;
use crate::Reporter;

/// The result of [`record`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RecordTotals {
    /// The number of test cases in the reports.
    pub tests: usize,
    /// The number of failures.
    pub failures: usize,
    /// The number of errors.
    pub errors: usize,
    /// The number of skipped cases.
    pub skips: usize,
    /// The number of cases that passed when they were retried.
    pub flaky: usize,
    /// The sum of the cases' times.
    pub seconds: f64,
    /// The id of the build.
    pub build: String,
    /// Whether the history lacked any of these results.
    pub added: bool,
}

/// Adds the JUnit reports at `paths` to the history in `database`, which is created if need be.
///
/// Shards and retries with the same `build` id are one build. By default the id is the commit, with any
/// uncommitted edits.
///
/// # Errors
/// A report or the change cannot be read, or the history cannot be written. Nothing is added then.
pub fn record(
    paths: &[PathBuf],
    database: &Path,
    build: Option<&str>,
    checkout: &Checkout,
    reporter: &dyn Reporter,
) -> Result<RecordTotals> {
    let inputs = paths.iter().chain(checkout.list());
    let piped_count = inputs.filter(|path| path.as_os_str() == "-").count();
    ensure!(piped_count < 2, "only one file can be read from standard input");
    // All input is read before the history is opened, so that a broken report changes nothing.
    let (reports, state) =
        rayon::join(|| paths.par_iter().map(Report::open).collect::<Vec<_>>(), || checkout.read());
    let reports = reports.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (head, change) = state?;
    if let Some(line) = change.ambiguous_line() {
        reporter.warning(&format!(
            "{line:?} is recorded as a single path; list one changed file per line"
        ));
    }

    let mut submissions = Vec::new();
    let results = TestResult::from_junit_reports(&reports);
    for ((path, report), results) in paths.iter().zip(&reports).zip(results) {
        for status in &report.unknown_statuses {
            reporter.warning(&format!(
                "{}: the status {status:?} is unknown, so its tests count as not run",
                path.display()
            ));
        }
        let mut submission = Submission::new(results);
        // A report that is left over from an earlier run must not count for this commit too.
        if build.is_none() {
            submission = submission.ran_at(&time_of_run(report, path));
        }
        submissions.push(submission);
    }
    let own_files = paths.iter().chain(checkout.list()).map(PathBuf::as_path).chain([database]);
    let build = match build.map(String::from).or_else(|| id_of_checkout(&head, own_files)) {
        Some(build) => build,
        None => {
            reporter.remark(
                "Git has no commit here, so these reports form a build of their own; see --build",
            );
            id_of_reports(&reports, &submissions)
        }
    };
    let recorded = create_store(database)?.record(&build, &change, &submissions)?;

    let totals: Totals = reports.iter().flat_map(|report| &report.cases).collect();
    Ok(RecordTotals {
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
/// edit breaks would both pass and fail in one build, and look flaky. The job's `own_files` are no edits.
fn id_of_checkout<'a>(head: &Head, own_files: impl Iterator<Item = &'a Path>) -> Option<String> {
    let commit = head.commit.clone()?;
    if head.edited.is_empty() {
        return Some(commit);
    }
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
