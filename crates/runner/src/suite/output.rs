//! Reads the results of a plain run from what it prints.
//!
//! The user's settings decide how much a runner prints, so a reader finds what it can. Whether the
//! command passed never depends on it.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use faultwise_suite::{Outcome, TestId};

/// Only the start of a longer line is read.
const MAX_LINE_BYTES: usize = 16 << 10;

/// Reads the output of one runner. The text has no colours or other terminal codes.
pub trait OutputReader {
    /// What the runner does before it prints anything.
    fn first_phase(&self) -> Phase;

    /// Reads a whole line.
    fn read_line(&mut self, line: &str, results: &mut Results);

    /// Reads the part of the current line that has come so far, such as a row of dots.
    fn read_partial_line(&mut self, _text: &str, _results: &mut Results) {}

    /// Says what a process of the command does, given the file name of its parent's program, and its
    /// own command line. The parent may be a script or a test, as well as the runner.
    fn role_of_child(&self, _parent: &str, _words: &[String]) -> ChildRole {
        ChildRole::Other
    }

    /// Decides whether a command that failed with `status` did so because of a test.
    ///
    /// # Errors
    /// No test failed. The error says what else went wrong.
    fn explain_failure(&self, status: ExitStatus, results: &Results) -> Result<(), &'static str>;
}

/// What a runner is doing. This decides which time limits apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// It compiles. No limit applies.
    #[default]
    Building,
    /// It loads the tests, or writes its reports.
    Loading,
    /// It loads the tests or runs the first one, and its output does not tell which.
    LoadingOrTesting,
    /// It runs tests.
    Testing,
}

/// What a child process of a runner does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChildRole {
    /// It runs one test.
    OneTest,
    /// It runs any number of tests.
    ManyTests,
    /// It runs no test.
    Other,
}

/// What the output of a run has shown so far.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Results {
    /// What the runner is doing.
    pub phase: Phase,
    /// A count that goes up whenever a test ends.
    pub progress: u64,
    /// Whether a test has failed, even if its name is not known.
    pub any_failed: bool,
    /// The number of tests that passed, once the runner has said it.
    pub passed: Option<usize>,
    /// The tests that the output names. If one occurs twice, the later result holds.
    pub tests: Vec<(TestId, Outcome)>,
    /// The tests that the runner stopped at its own time limit, with how long they ran.
    pub timeouts: Vec<(TestId, Duration)>,
    /// Failed tests of a kind that cannot be measured, such as Rust's doc tests.
    pub unmeasurable_failures: Vec<TestId>,
    /// Whether all tests ran, and each failure is named. Any other test has then passed.
    pub is_complete: bool,
    /// The folder that the runner says that it works in.
    pub folder: Option<PathBuf>,
}

impl Results {
    /// Records the end of a named test.
    pub fn add(&mut self, test: TestId, outcome: Outcome) {
        self.progress += 1;
        self.any_failed |= outcome.fails_build();
        self.tests.push((test, outcome));
    }

    /// The named tests that failed.
    pub(super) fn failures(&self) -> impl Iterator<Item = &TestId> {
        let failed = self.tests.iter().filter(|(_, outcome)| outcome.fails_build());
        failed.map(|(test, _)| test).chain(&self.unmeasurable_failures)
    }

    pub(super) fn has_only_unmeasurable_failures(&self) -> bool {
        let unmeasurable = self.unmeasurable_failures.len();
        unmeasurable > 0 && self.failures().count() == unmeasurable
    }
}

/// The reader for a command of no known runner. Any output counts as progress, and any failure as that
/// of a test.
pub(super) struct UnknownOutput;

impl OutputReader for UnknownOutput {
    fn first_phase(&self) -> Phase {
        Phase::Testing
    }

    fn read_line(&mut self, _: &str, results: &mut Results) {
        results.progress += 1;
    }

    fn read_partial_line(&mut self, _: &str, results: &mut Results) {
        results.progress += 1;
    }

    fn explain_failure(&self, _: ExitStatus, _: &Results) -> Result<(), &'static str> {
        Ok(())
    }
}

/// Splits chunks of a program's output into lines without terminal codes.
#[derive(Debug, Default)]
pub struct LineSplitter {
    line: Vec<u8>,
}

impl LineSplitter {
    /// Calls `on_line` with each line that `chunk` completes.
    pub fn push(&mut self, chunk: &[u8], mut on_line: impl FnMut(&str)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            self.append(&chunk[start..end]);
            self.with_current_line(&mut on_line);
            self.line.clear();
            start = end + 1;
        }
        self.append(&chunk[start..]);
    }

    /// Calls `read` with the line that is not complete yet.
    pub fn with_current_line(&self, mut read: impl FnMut(&str)) {
        let text = String::from_utf8_lossy(&self.line);
        if text.contains('\x1B') {
            read(anstream::adapter::strip_str(&text).to_string().trim_end());
        } else {
            read(text.trim_end());
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES - self.line.len();
        self.line.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

/// Returns the number before `word` in a summary such as `2 failed, 7 passed in 1s`, or 0.
pub(crate) fn count_before(summary: &str, word: &str) -> usize {
    let words: Vec<&str> = summary.split([' ', ',', ';']).filter(|word| !word.is_empty()).collect();
    words
        .windows(2)
        .filter(|pair| pair[1] == word)
        .find_map(|pair| pair[0].parse().ok())
        .unwrap_or(0)
}
