//! The result of one test in one build.

/// The minimum cost of a test. Many reports give a duration of 0, which cannot be divided by.
pub(crate) const MIN_SECONDS: f32 = 0.001;
const MAX_SECONDS: f64 = 1e9;

/// How a test ended in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// The test exists, but did not run.
    Skipped,
    /// The test passed.
    Passed,
    /// The test passed when the runner retried it.
    Flaky,
    /// The test failed.
    Failed,
    /// The test both failed and passed, as in a job that was rerun, or on two platforms. This counts
    /// as flakiness, but the test always runs in the next build.
    Mixed,
}

impl Outcome {
    /// Combines two outcomes of one test in one build. Their order does not matter.
    fn merge(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Passed | Self::Flaky, Self::Failed) => Self::Mixed,
            (_, worse) => worse,
        }
    }

    /// Returns whether this outcome made the build fail.
    pub(crate) fn fails_build(self) -> bool {
        self >= Self::Failed
    }
}

/// The result of one test.
#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    /// The test's name, which for a JUnit case is `CLASS#NAME`. A failure named just `CLASS`, or
    /// `CLASS#<suite>`, counts as a failure of each test of that class. If the history has no such
    /// test, the second form makes all tests run in the next build.
    pub name: String,
    /// The test's source file, or empty if that is unknown.
    pub file: String,
    /// How the test ended.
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
