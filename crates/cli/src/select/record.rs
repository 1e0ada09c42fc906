//! `faultwise select record`

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_report::{Table, counted, printable};
use faultwise_runner::Head;
use faultwise_testselect::junit::{Report, Totals};
use faultwise_testselect::{Recorded, Submission, TestResult};
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Changed, Database, create_store};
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
    database: Database,
    /// The build. Shards and retries that share it are one build [default: the commit, with any
    /// uncommitted edits]
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    build: Option<String>,
    #[command(flatten)]
    changed: Changed,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select record junit.xml --base origin/main
  faultwise select record target/surefire-reports/TEST-*.xml --build 1042 --changed changed.txt";

impl Arguments {
    /// The commit, and a hash of any edits to it. Without those, a test that an edit breaks would
    /// both pass and fail in one build, and be taken for flaky.
    fn code_under_test(&self, head: &Head) -> Option<String> {
        let commit = head.commit.clone()?;
        if head.edited.is_empty() {
            return Some(commit);
        }
        let ours = self.reports.iter().chain(&self.changed.changed).chain([&self.database.db]);
        let ours: HashSet<_> = ours.filter_map(|path| path.canonicalize().ok()).collect();
        // A file that was deleted cannot be read, and that is its edit.
        let hash = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            fs::read(path)
                .map_or(!xxh3_64(name), |content| xxh3_64_with_seed(&content, xxh3_64(name)))
        };
        let edits = head.edited.iter().filter(|&it| !ours.contains(it)).map(hash);
        let edits: Vec<u8> = edits.flat_map(u64::to_le_bytes).collect();
        Some(if edits.is_empty() { commit } else { format!("{commit}+{:016x}", xxh3_64(&edits)) })
    }
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let inputs = arguments.reports.iter().chain(&arguments.changed.changed);
    let piped = inputs.filter(|path| path.as_os_str() == "-").count();
    ensure!(piped < 2, "only one file can be read from standard input");
    // All input is read before the history is touched.
    let open = || arguments.reports.par_iter().map(Report::open).collect::<Vec<_>>();
    let (reports, changed) = rayon::join(open, || arguments.changed.read());
    let reports = reports.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (head, change) = changed?;
    let submit = |report: &Report| {
        let submission = Submission::new(TestResult::from_junit(report));
        // A report that was lying about must not count for the next commit too.
        if arguments.build.is_some() { submission } else { submission.ran_at(&report.timestamp) }
    };
    let submissions: Vec<Submission> = reports.iter().map(submit).collect();
    let build = arguments.build.clone().unwrap_or_else(|| {
        arguments.code_under_test(&head).unwrap_or_else(|| {
            console.remark(
                "Git names no commit here, so these reports are a build of their own; see --build",
            );
            let digests =
                submissions.iter().zip(&reports).map(|(it, report)| it.digest(&report.timestamp));
            format!("{:016x}", digests.fold(0, u64::wrapping_add))
        })
    });
    let recorded = create_store(&arguments.database.db)?.record(&build, &change, &submissions)?;

    let Totals { tests, failures, errors, skips, flaky, seconds, .. } =
        reports.iter().flat_map(|report| &report.cases).collect();
    let (seconds, added) = ((seconds * 1e9).round() / 1e9, recorded == Recorded::Added);
    console.answer(&Summary { tests, failures, errors, skips, flaky, seconds, build, added })
}

#[derive(Debug, Serialize)]
struct Summary {
    tests: usize,
    failures: usize,
    errors: usize,
    skips: usize,
    flaky: usize,
    seconds: f64,
    build: String,
    added: bool,
}

impl Answer for Summary {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { failures, skips, flaky, .. } = self;
        let (tests, build) = (counted(self.tests, "test"), printable(&self.build));
        if self.added {
            write!(out, "{STRONG}Recorded {tests}{STRONG:#} in build {build}")?;
        } else {
            write!(out, "{STRONG}Nothing new to record{STRONG:#} in {tests}")?;
        }
        let (errors, time) = (counted(self.errors, "error"), units::time(self.seconds));
        writeln!(out, ": {failures} failed, {errors}, {skips} skipped, {flaky} flaky, {time}")
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["tests", "failures", "errors", "skips", "flaky", "seconds"]);
        let counts = [self.tests, self.failures, self.errors, self.skips, self.flaky];
        table.push(counts.into_iter().map(Into::into).chain([self.seconds.into()]));
        table.write_csv(out)
    }
}
