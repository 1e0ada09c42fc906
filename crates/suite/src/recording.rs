//! Which lines each test of a suite ran.

use std::fmt;

use crate::{LineNumbers, LineSet, Outcome, TestId};

/// The coverage of a suite, test by test.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The file and line that each number in [`TestRun::covered`] stands for.
    pub lines: LineNumbers,
    /// The tests that passed or failed, and have coverage.
    pub tests: Vec<TestRun>,
    /// Each other test, with the reason why it is left out.
    pub left_out: Vec<(TestId, Omission)>,
    /// Sentences about evidence that is missing or doubtful. A program should show them to its user.
    pub notes: Vec<String>,
}

/// One run of a test, with its coverage.
#[derive(Clone, Debug, PartialEq)]
pub struct TestRun {
    /// The test.
    pub id: TestId,
    /// How it ended.
    pub outcome: Outcome,
    /// Its failure message and stack trace, which may show where it failed.
    pub details: String,
    /// The lines that it ran, by their numbers in [`Recording::lines`].
    pub covered: LineSet,
}

/// Why a test is left out of a [`Recording`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Omission {
    /// It failed, and passed when it was run again.
    Flaky,
    /// It failed in the plain run, but passed when it was measured.
    PassedWhenMeasured,
    /// It failed, but left no coverage, or could not even be loaded.
    FailedWithoutCoverage,
    /// It passed in the plain run, but failed when it was measured.
    FailedWhenMeasured,
    /// It passed, but left no coverage.
    NoCoverage,
    /// It passed, but its coverage includes that of a failing case of the same test function.
    SharedCoverage,
    /// It has coverage, but is in no JUnit report, so its outcome is unknown.
    NoOutcome,
    /// It was stopped, because it took far more time or memory than the whole plain run.
    Stopped,
    /// The time budget was used up before it could finish.
    OverBudget,
    /// The measured run ended before it.
    NotRun,
    /// It was skipped or ignored, or was expected to fail.
    Skipped,
}

impl Omission {
    /// Whether the test is known to have failed without being measured.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Flaky | Self::PassedWhenMeasured | Self::FailedWithoutCoverage)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flaky => "flaky, passed when run again",
            Self::PassedWhenMeasured => "flaky or changed by measuring, passed when measured",
            Self::FailedWithoutCoverage => "failed without coverage",
            Self::FailedWhenMeasured => "changed by measuring, failed only when measured",
            Self::NoCoverage => "passed without coverage",
            Self::SharedCoverage => "passed, but shares its coverage with a failing case",
            Self::NoOutcome => "in no JUnit report",
            Self::Stopped => "stopped, took far more time or memory than the plain run",
            Self::OverBudget => "beyond the budget",
            Self::NotRun => "not run, since measuring ended early",
            Self::Skipped => "skipped",
        })
    }
}
