//! The result of one test in one build.

use faultwise_suite::Outcome;

/// The minimum cost of a test. Many reports give a duration of 0, which cannot be divided by.
pub(crate) const MIN_SECONDS: f32 = 0.001;
const MAX_SECONDS: f64 = 1e9;

/// The result of one test.
#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    /// The test's name, which for a JUnit case is `CLASS#NAME`. A failure named just `CLASS`, or
    /// `CLASS#<suite>`, counts as a failure of each test of that class. If the history has no such
    /// test, the second form makes all tests run in the next build.
    pub name: String,
    /// The test's source file, or empty if that is unknown.
    pub file: String,
    /// How the test ended. [`Outcome::Mixed`] counts as flakiness, but the test always runs in the next
    /// build.
    pub outcome: Outcome,
    /// The duration. Anything but a positive number counts as 0.
    pub seconds: f64,
}

impl TestResult {
    /// Creates a result without a file.
    pub fn new(name: impl Into<String>, outcome: Outcome, seconds: f64) -> Self {
        Self { name: name.into(), file: String::new(), outcome, seconds }
    }
}

/// The compact form of a [`TestResult`], with the test's id in place of its name and file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Run {
    pub test: u32,
    pub outcome: Outcome,
    pub seconds: f32,
}

impl Run {
    pub(crate) fn new(test: u32, outcome: Outcome, seconds: f64) -> Self {
        let seconds = if seconds > 0.0 { seconds.min(MAX_SECONDS) as f32 } else { 0.0 };
        Self { test, outcome, seconds }
    }

    /// Returns the duration, but at least [`MIN_SECONDS`].
    pub(crate) fn cost(self) -> f32 {
        self.seconds.max(MIN_SECONDS)
    }
}

/// Sorts `runs` by test, and merges the runs of each test into one.
pub(crate) fn sort_and_merge(runs: &mut Vec<Run>) {
    runs.sort_by_key(|run| run.test);
    runs.dedup_by(|later, kept| {
        let is_same_test = later.test == kept.test;
        if is_same_test {
            kept.outcome = kept.outcome.merge(later.outcome);
            kept.seconds = kept.seconds.max(later.seconds);
        }
        is_same_test
    });
}
