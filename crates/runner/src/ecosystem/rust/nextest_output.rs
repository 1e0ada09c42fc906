//! Reads the output of `cargo nextest run`.

use std::process::ExitStatus;
use std::time::Duration;

use faultwise_suite::{Outcome, TestId};
use nextest_metadata::NextestExitCode;

use crate::suite::output::count_before;
use crate::suite::{ChildRole, OutputReader, Phase, Results};

/// nextest aligns the status of a test to the right of a column of this width.
const STATUS_WIDTH: usize = 12;

/// A line such as `  TRY 2 FAIL [   0.153s] (3/6) shop::checkout payments::declines`.
pub(super) struct StatusLine<'a> {
    status: &'a str,
    time: Duration,
    /// Whether the line counts the test as done. An attempt that will be retried is not.
    is_counted: bool,
    text: &'a str,
}

impl<'a> StatusLine<'a> {
    /// Returns `None` for any other line, and for one about a test that still runs.
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (status, rest) = line.split_at_checked(STATUS_WIDTH)?;
        let (time, rest) = rest.strip_prefix(" [")?.split_once("] ")?;
        let seconds = time.trim().strip_suffix('s')?.parse().ok()?;
        let (counter, text) =
            rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).unwrap_or(("", rest));
        let time = Duration::try_from_secs_f64(seconds).ok()?;
        Some(Self { status: status.trim(), time, is_counted: counter.contains('/'), text })
    }

    pub(super) fn result(&self) -> Option<(TestId, Outcome)> {
        let (program, name) = self.text.split_once(' ')?;
        let words: Vec<&str> = self.status.split(' ').collect();
        let outcome = match words[..] {
            ["Summary" | "SETUP" | "SLOW" | "DELAY" | "RETRY", ..] => return None,
            ["SKIP"] => Outcome::Skipped,
            ["FLAKY", _] | ["TRY", _, "PASS" | "LEAK" | "TMPASS"] => Outcome::Flaky,
            ["PASS" | "LEAK" | "TIMEOUT-PASS" | "SLOW+TMPASS"] => Outcome::Passed,
            _ => Outcome::Failed,
        };
        Some((TestId::new(program, name), outcome))
    }
}

#[derive(Default)]
pub(super) struct NextestOutput {
    /// The number of failures in the summary, and whether all tests ran, once the summary has come.
    summary: Option<(usize, bool)>,
    /// The number of failures that are listed below the summary.
    final_failures: usize,
}

impl OutputReader for NextestOutput {
    fn first_phase(&self) -> Phase {
        Phase::Building
    }

    fn read_line(&mut self, line: &str, results: &mut Results) {
        if line.starts_with("    Starting ") {
            results.phase = Phase::Testing;
        }
        let Some(line) = StatusLine::parse(line) else { return };
        if line.status == "Summary" {
            // It starts with `2/6 tests run` if some did not.
            let has_run_all = !line.text.split(' ').next().is_some_and(|count| count.contains('/'));
            let failures =
                ["failed", "timed", "exec"].map(|word| count_before(line.text, word)).iter().sum();
            self.summary = Some((failures, has_run_all));
            self.final_failures = 0;
            results.passed = Some(count_before(line.text, "passed"));
            results.phase = Phase::Loading;
        }
        let Some((test, outcome)) = line.result() else { return };
        let will_be_retried =
            line.status.starts_with("TRY") && !line.is_counted && self.summary.is_none();
        if outcome.fails_build() && will_be_retried {
            results.progress += 1;
            return;
        }
        if let Some((failures, has_run_all)) = self.summary {
            self.final_failures += usize::from(outcome.fails_build());
            results.is_complete = has_run_all && self.final_failures == failures;
        }
        let is_timeout = line.status.ends_with("TIMEOUT") || line.status.ends_with("TMT");
        if is_timeout && !results.timeouts.iter().any(|(known, _)| *known == test) {
            results.timeouts.push((test.clone(), line.time));
        }
        results.add(test, outcome);
    }

    fn role_of_child(&self, parent: &str, words: &[String]) -> ChildRole {
        if parent == "cargo-nextest" && words.iter().any(|word| word == "--exact") {
            ChildRole::OneTest
        } else {
            ChildRole::Other
        }
    }

    fn explain_failure(&self, status: ExitStatus, results: &Results) -> Result<(), &'static str> {
        match status.code() {
            Some(NextestExitCode::TEST_RUN_FAILED) => Ok(()),
            _ if results.any_failed => Ok(()),
            Some(NextestExitCode::BUILD_FAILED) => Err("the build failed"),
            Some(NextestExitCode::NO_TESTS_RUN) => {
                Err("it ran no test; check its folder and its filters")
            }
            Some(NextestExitCode::SETUP_SCRIPT_FAILED) => Err("a setup script failed"),
            _ => Err("nextest could not run the tests"),
        }
    }
}
