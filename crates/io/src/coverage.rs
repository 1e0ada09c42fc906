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

/// How a test that counts ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It passed.
    Passed,
    /// It failed or crashed.
    Failed,
    /// It was stopped at its time limit.
    TimedOut,
}

/// One test that counts.
#[derive(Clone, Debug, PartialEq)]
pub struct TestRun {
    /// Its name, as its runner spells it.
    pub name: String,
    /// How it ended.
    pub ending: Ending,
    /// What it said as it failed, which may tell where.
    pub details: String,
    /// The numbers of the lines that it ran.
    pub covered: LineSet,
}

/// Why a test does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Omission {
    /// It failed, and passed when it was run again.
    Flaky,
    /// It failed, but left no coverage, or could not even be loaded.
    FailedUnseen,
    /// It passed, but left no coverage.
    NoCoverage,
    /// It has coverage, but no report has it.
    NoOutcome,
    /// After others had hung, it was slow and was stopped early, or was not started.
    Slow,
    /// The budget was used up before it could finish.
    OverBudget,
    /// It was skipped or ignored, or was expected to fail.
    Skipped,
    /// They are a crate's doc tests, which stable Rust cannot measure.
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
    /// What the tests' line numbers stand for.
    pub lines: LineNumbers,
    /// The tests that count.
    pub tests: Vec<TestRun>,
    /// The names of those that do not.
    pub left_out: Vec<(String, Omission)>,
}

/// What a reader does with the lines of each test, which goes by any of several names.
type Found<'a> = dyn FnMut(&[&str], LineSet) -> Result<(), String> + 'a;
