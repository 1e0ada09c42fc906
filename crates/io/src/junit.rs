//! JUnit XML reports, in the dialects of Surefire, Gradle, pytest, nextest, ctest, Jest and others.
//!
//! ```
//! use faultwise_io::Input;
//! use faultwise_io::junit::{Report, Status};
//!
//! let xml = r#"<testsuite><testcase classname="Cart" name="adds" time="0,25">
//!     <failure message="2 &lt; 3"/></testcase></testsuite>"#;
//! let report = Report::read(Input::new("cart.xml", xml.as_bytes())?)?;
//! let case = &report.cases[0];
//! assert_eq!((case.status, case.seconds, &*case.message), (Status::Failed, 0.25, "2 < 3"));
//! # Ok::<(), faultwise_io::ReadError>(())
//! ```
//!
//! Every `testcase` counts once, at any depth, and the totals in suites' attributes are ignored.
//! XML's five escapes and character references are decoded. Any other entity is an error: none is
//! ever resolved.

mod parse;

use std::path::Path;

use crate::{Input, ReadError};

/// How a case ended. A case with several results has the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// It passed.
    #[default]
    Passed,
    /// It passed when the runner tried it again.
    Flaky,
    /// It was skipped or disabled, or did not run.
    Skipped,
    /// An assertion failed.
    Failed,
    /// It crashed, or could not be set up or torn down.
    Error,
}

/// One `testcase`. Text that the report lacks is empty. A class and name may come several times,
/// for parameters or retries.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// The name of the innermost suite that has one.
    pub suite: String,
    /// The `classname`: a class, a module or a test binary.
    pub class: String,
    /// The test's name within its class.
    pub name: String,
    /// The test's source file, as the case or a suite around it gives it.
    pub file: String,
    /// How it ended.
    pub status: Status,
    /// How long it took; 0 if that is absent or negative.
    pub seconds: f64,
    /// The messages of its failures and errors, one to a line.
    pub message: String,
    /// The text of its failures and errors: usually a stack trace.
    pub details: String,
}

/// The cases of one report, in its order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The cases.
    pub cases: Vec<Case>,
    /// When the run began, as the first suite that tells spells it, or else empty.
    pub timestamp: String,
}

impl Report {
    /// Reads the report at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a report of up to 1 GiB and 2 million cases, nested up to 100 elements deep. Its names,
    /// messages and traces may take 512 MiB.
    ///
    /// # Errors
    /// It cannot be read, is cut off, is not XML or not JUnit, or has a time that is no number.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let mut walk = parse::Walk::default();
        crate::xml::walk(input, &mut walk)?;
        Ok(walk.finish())
    }
}

/// Counts of cases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// All cases.
    pub tests: usize,
    /// Those that are [`Status::Failed`].
    pub failures: usize,
    /// Those that are [`Status::Error`].
    pub errors: usize,
    /// Those that are [`Status::Skipped`].
    pub skips: usize,
    /// Those that are [`Status::Flaky`].
    pub flaky: usize,
    /// The sum of their times.
    pub seconds: f64,
}

impl<'a> FromIterator<&'a Case> for Totals {
    fn from_iter<I: IntoIterator<Item = &'a Case>>(cases: I) -> Self {
        let mut totals = Self::default();
        for case in cases {
            totals.tests += 1;
            totals.seconds += case.seconds;
            match case.status {
                Status::Passed => {}
                Status::Flaky => totals.flaky += 1,
                Status::Skipped => totals.skips += 1,
                Status::Failed => totals.failures += 1,
                Status::Error => totals.errors += 1,
            }
        }
        totals
    }
}
