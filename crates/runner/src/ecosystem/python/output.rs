//! Reads the output of `pytest`, at any verbosity and under xdist.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use faultwise_suite::{Outcome, TestId};

use super::progress::ProgressLine;
use crate::suite::output::count_before;
use crate::suite::{OutputReader, Phase, Results};

const SECTIONS: [&str; 6] = [
    "test session starts",
    "ERRORS",
    "FAILURES",
    "PASSES",
    "warnings summary",
    "short test summary info",
];

#[derive(Default)]
pub(super) struct PytestOutput {
    has_output: bool,
    /// Whether the output has a section of pytest.
    has_started: bool,
    /// Whether the reports that follow the tests have begun.
    is_reporting: bool,
    is_in_short_summary: bool,
    has_stopped_early: bool,
    has_collection_error: bool,
    has_missed_coverage: bool,
    /// Whether the progress has pytest's usual form, which a plugin may replace.
    has_usual_progress: bool,
    /// The number of tests to run. pytest does not say it under `-q`.
    selected: Option<usize>,
    /// The number of results in the lines before the current one.
    ended: usize,
    /// The number of failures and errors in the last line, once that has come.
    total_failures: Option<usize>,
    /// The number of them that the short summary names.
    named_failures: usize,
    /// The tests that it names.
    failed: HashSet<TestId>,
}

/// Returns the node id at the start of `text`, which may go on with ` - MESSAGE`.
fn leading_node_id(text: &str) -> &str {
    let Some(dash) = text.find(" - ") else { return text };
    let has_open_bracket =
        text[..dash].split_once("::").is_some_and(|(_, test)| test.contains('['));
    if !has_open_bracket {
        return &text[..dash];
    }
    text.find("] - ").map_or(text, |end| &text[..=end])
}

/// Whether `line` is the last one, such as `== 2 failed, 7 passed in 0.12s ==`.
fn is_final_line(line: &str) -> bool {
    let text = line.trim_matches(['=', ' ']);
    let Some((counts, time)) = text.rsplit_once(" in ") else { return false };
    let seconds = time.split(' ').next().and_then(|seconds| seconds.strip_suffix('s'));
    let is_count =
        |part: &str| part.split_once(' ').is_some_and(|(count, _)| count.parse::<u64>().is_ok());
    seconds.is_some_and(|seconds| seconds.parse::<f64>().is_ok())
        && (counts.split(", ").all(is_count) || counts == "no tests ran")
}

/// If `line` starts one of pytest's own sections, returns its title.
fn section_title(line: &str) -> Option<&str> {
    let title = line.strip_prefix('=')?.trim_matches(['=', ' ']);
    SECTIONS.contains(&title).then_some(title)
}

impl PytestOutput {
    fn read_short_summary(&mut self, line: &str, results: &mut Results) {
        let Some((status, rest)) = line.split_once(' ') else { return };
        let text = match status {
            "FAILED" | "ERROR" => rest,
            // A description of the subtest comes first, in brackets or parentheses.
            _ if status.starts_with("SUBFAIL") => {
                let Some(separator) = line.find("::") else { return };
                &line[line[..separator].rfind(' ').map_or(0, |space| space + 1)..]
            }
            _ => return,
        };
        let node_id = leading_node_id(text);
        let test = TestId::from_node_id(node_id);
        self.named_failures += 1;
        if status == "ERROR" && !node_id.contains("::") {
            self.has_collection_error = true;
        } else if self.failed.insert(test.clone()) {
            results.add(test, Outcome::Failed);
        }
    }

    /// Reads a line from while the tests run, or the start of one. Returns the number of its results.
    fn read_progress(&mut self, text: &str, results: &mut Results) -> usize {
        let line = ProgressLine::parse(text);
        // Under `-q`, a row of marks is the first sign of the tests.
        if line.is_only_results {
            results.phase = Phase::Testing;
        }
        if results.phase != Phase::Testing {
            return 0;
        }
        self.has_usual_progress |= line.results > 0 || line.starts_with_test;
        // What a test prints or logs is no progress, or a test that hangs in a loop would never time out.
        if line.results > 0 || line.is_last.is_some() || !self.has_usual_progress {
            results.progress += 1;
        }
        results.any_failed |= line.has_failure;
        let has_all_results = self.selected.is_some_and(|count| self.ended + line.results >= count);
        if line.is_last.unwrap_or(has_all_results) {
            results.phase = Phase::Loading;
        }
        line.results
    }
}

impl OutputReader for PytestOutput {
    fn first_phase(&self) -> Phase {
        Phase::LoadingOrTesting
    }

    fn read_line(&mut self, line: &str, results: &mut Results) {
        if line.is_empty() {
            return;
        }
        self.has_output = true;
        self.has_missed_coverage |= line.starts_with("FAIL Required test coverage ");
        if is_final_line(line) {
            let failures =
                ["failed", "error", "errors"].map(|word| count_before(line, word)).iter().sum();
            self.total_failures = Some(failures);
            results.any_failed |= count_before(line, "failed") > 0;
            results.passed = Some(count_before(line, "passed"));
            results.is_complete = failures == self.named_failures && !self.has_stopped_early;
            results.phase = Phase::Loading;
        } else if let Some(title) = section_title(line) {
            self.has_started = true;
            if title == "short test summary info" {
                // A failing test's output may have held the summary of a pytest that it ran.
                self.named_failures = 0;
                self.has_stopped_early = false;
                self.failed.clear();
                results.tests.clear();
            }
            self.is_in_short_summary = title == "short test summary info";
            self.is_reporting |= title != "test session starts";
            results.phase = Phase::Loading;
        } else if line.starts_with('!') && line.ends_with('!') {
            self.has_stopped_early = true;
            self.has_collection_error |= line.contains(" during collection ");
        } else if self.is_in_short_summary {
            self.read_short_summary(line, results);
        } else if self.is_reporting {
            self.has_collection_error |=
                line.starts_with('_') && line.contains(" ERROR collecting ");
        } else if line.contains("collected ")
            || line.contains(" workers [")
            || line.contains(" worker [")
        {
            results.phase = Phase::Testing;
            // xdist prints `2 workers [9 items]`.
            let words = line.replace(['[', ']'], " ");
            let counts = ["selected", "items", "item"].map(|word| count_before(&words, word));
            if let Some(count) = counts.into_iter().find(|&count| count > 0) {
                self.selected = Some(count);
                self.ended = 0;
            }
        } else {
            self.ended += self.read_progress(line, results);
        }
    }

    fn read_partial_line(&mut self, text: &str, results: &mut Results) {
        if !self.is_reporting {
            self.read_progress(text, results);
            // Under `-s`, the mark of a test follows whatever it has printed without a line break.
            results.progress += u64::from(text.ends_with('.'));
        }
    }

    fn explain_failure(&self, status: ExitStatus, results: &Results) -> Result<(), &'static str> {
        // The statuses are those of `pytest.ExitCode`.
        match status.code() {
            _ if !self.failed.is_empty() => Ok(()),
            _ if self.has_collection_error && !results.any_failed => {
                Err("loading the tests failed")
            }
            Some(4) => Err("loading the tests failed, or pytest refused the command"),
            Some(5) => Err("it ran no test; check its folder and its filters"),
            Some(2 | 3) if self.total_failures == Some(0) => Err("the run was interrupted"),
            _ if self.has_missed_coverage && !results.any_failed => {
                Err("the coverage is below its threshold")
            }
            _ if self.total_failures == Some(0) => {
                Err("a plugin failed the run, or a step after pytest did")
            }
            _ if results.any_failed || self.total_failures.is_some() => Ok(()),
            // A plugin has replaced or removed the usual report.
            Some(1) if self.has_started || !self.has_output => Ok(()),
            // A test ended the whole process.
            _ if results.phase == Phase::Testing || status.signal().is_some() => Ok(()),
            _ => Err("pytest did not start the tests"),
        }
    }
}
