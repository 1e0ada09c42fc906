//! Reads JUnit XML reports, in the dialects of Surefire, Gradle, pytest, nextest, ctest, Jest and
//! others.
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
//! Every `testcase` element becomes one [`Case`], at any depth. A suite that failed as a whole
//! becomes one too. XML's five predefined entities and character references are decoded. Any other
//! entity is an error, so a report can never make the reader open another file.

mod parse;
mod status;
mod time;

use std::path::Path;

use faultwise_suite::TestId;

pub use self::status::Status;
use crate::{Input, ReadError};

/// The text between the names of nested suites in [`Case::suite_path`].
pub const SUITE_SEPARATOR: &str = " > ";

/// One `testcase` element, or the failure of a whole suite.
///
/// Text that the report lacks is empty. The same class and name may occur several times, for
/// parameters or retries.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// The name of the innermost enclosing suite that has a name.
    pub suite: String,
    /// The names of all enclosing `testsuite` elements, joined by [`SUITE_SEPARATOR`].
    pub suite_path: String,
    /// The `classname` or `class` attribute: a class, a module or a test binary. Node's runner
    /// writes `test` for every case, so its cases get their [`suite_path`](Self::suite_path).
    pub class: String,
    /// The test's name within its class.
    pub name: String,
    /// The test's source file, as the case or its suite gives it.
    pub file: String,
    /// What the result meant to the test runner.
    pub status: Status,
    /// The result as the XML marks it, which is what [`Totals`] counts. It differs from
    /// [`status`](Self::status) for a test that ctest could not start (marked as skipped, but it
    /// fails the run) and for a failing `todo` test (marked as failed, but it does not).
    pub marked_status: Status,
    /// Whether this is the failure of a whole suite. Its class and name are then the suite's name.
    pub is_suite: bool,
    /// Whether the case seems to come from Node's runner, which writes each test exactly once.
    pub is_from_node: bool,
    /// The duration, or 0 if it is unknown.
    pub seconds: f64,
    /// The messages of its failures and errors, one per line.
    pub message: String,
    /// The text of its failures and errors, which is usually a stack trace.
    pub details: String,
}

impl Case {
    /// The name of the case's test.
    pub fn id(&self) -> TestId {
        TestId::new(&self.class, &self.name)
    }
}

/// The contents of one report.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The cases, in the order of the file.
    pub cases: Vec<Case>,
    /// The first `timestamp` attribute of a suite, unparsed. It is empty if there is none.
    pub timestamp: String,
    /// The first few status words that the reader does not know. Their cases count as skipped, so
    /// that they are never taken for passes. A program should show these words to its user.
    pub unknown_statuses: Vec<String>,
}

impl Report {
    /// Reads the report at `path`, or standard input if `path` is `-`.
    ///
    /// # Errors
    /// See [`read`](Self::read).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(Input::open(path)?)
    }

    /// Reads a report of up to 1 GiB and 2 million cases, nested up to 100 elements deep. Its names,
    /// messages and traces may take up to 512 MiB.
    ///
    /// # Errors
    /// The input cannot be read, is truncated, is not JUnit XML, or has a malformed time.
    pub fn read(input: Input<'_>) -> Result<Self, ReadError> {
        let mut parser = parse::Parser::default();
        crate::xml::walk(input, &mut parser)?;
        Ok(parser.finish())
    }
}

/// Counts of cases by their [`marked_status`](Case::marked_status).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The number of `testcase` elements.
    pub tests: usize,
    /// The number of cases and suites marked [`Status::Failed`].
    pub failures: usize,
    /// The number of cases and suites marked [`Status::Error`].
    pub errors: usize,
    /// The number of cases marked [`Status::Skipped`].
    pub skips: usize,
    /// The number of cases marked [`Status::Flaky`].
    pub flaky: usize,
    /// The sum of the cases' durations.
    pub seconds: f64,
}

impl<'a> FromIterator<&'a Case> for Totals {
    fn from_iter<I: IntoIterator<Item = &'a Case>>(cases: I) -> Self {
        let mut totals = Self::default();
        for case in cases {
            if !case.is_suite {
                totals.tests += 1;
            }
            totals.seconds += case.seconds;
            match case.marked_status {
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
