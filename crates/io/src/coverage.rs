//! Which lines each test ran, read from other tools' files or recorded by a runner.
//!
//! ```
//! use faultwise_io::coverage::{Ending, Joiner};
//! use faultwise_io::{Input, junit::Report};
//!
//! let junit = r#"<testsuite><testcase name="tests::adds"><failure/></testcase></testsuite>"#;
//! let lcov = "TN:adds\nSF:src/cart.rs\nDA:7,2\nDA:8,0\nend_of_record\n";
//! let mut joiner = Joiner::new([Report::read(Input::new("junit.xml", junit.as_bytes())?)?]);
//! joiner.read(Input::new("lcov.info", lcov.as_bytes())?)?;
//!
//! let recording = joiner.finish()?;
//! assert_eq!((recording.tests[0].ending, recording.tests[0].covered.len()), (Ending::Failed, 1));
//! assert_eq!(recording.lines.get(0), ("src/cart.rs".as_ref(), 7));
//! # Ok::<(), faultwise_io::ReadError>(())
//! ```

mod gcov;
mod join;
mod lcov;
mod names;
mod numbers;
mod python;
mod xml;

use std::fmt;

pub use roaring::RoaringBitmap as LineSet;

pub use self::gcov::read_gcov;
pub use self::join::Joiner;
pub use self::numbers::LineNumbers;

/// The outcome of a test that is included in a [`Recording`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It passed.
    Passed,
    /// It failed or crashed.
    Failed,
    /// It was stopped at its time limit.
    TimedOut,
}

/// A test that has both a usable outcome and coverage.
#[derive(Clone, Debug, PartialEq)]
pub struct TestRun {
    /// Its name, as its runner spells it.
    pub name: String,
    /// How it ended.
    pub ending: Ending,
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
    /// It failed, but left no coverage, or could not even be loaded.
    FailedUnseen,
    /// It passed, but left no coverage.
    NoCoverage,
    /// It has coverage, but is in no JUnit report, so its outcome is unknown.
    NoOutcome,
    /// Other tests had already timed out, so this one was stopped early for being slow, or was not
    /// started.
    Slow,
    /// The suite's time budget was used up before it could finish.
    OverBudget,
    /// It was skipped or ignored, or was expected to fail.
    Skipped,
    /// The entry stands for a crate's doc tests, which stable Rust cannot measure.
    DocTests,
}

impl Omission {
    /// Whether the test failed, so that its suite did too.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Flaky | Self::FailedUnseen)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flaky => "flaky, passed when run again alone",
            Self::FailedUnseen => "failed without coverage",
            Self::NoCoverage => "passed without coverage",
            Self::NoOutcome => "in no JUnit report",
            Self::Slow => "stopped early or not run, after others hung",
            Self::OverBudget => "beyond the budget",
            Self::Skipped => "skipped",
            Self::DocTests => "doc tests, which cannot be measured",
        })
    }
}

/// The coverage of a suite, test by test.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The file and line that each number in [`TestRun::covered`] stands for.
    pub lines: LineNumbers,
    /// The tests that have both a usable outcome and coverage.
    pub tests: Vec<TestRun>,
    /// The name of each other test, with the reason why it is left out.
    pub left_out: Vec<(String, Omission)>,
}

/// The callback that a format's reader calls for each test. It receives the names that the test may
/// have, the most likely first, and the lines that the test ran.
type Found<'a> = dyn FnMut(&[&str], LineSet) -> Result<(), String> + 'a;
