//! The reasons for running every test.

use std::fmt;

/// With fewer builds than this in the history, no test is left out.
pub(crate) const MIN_BUILDS: u32 = 5;

/// The reason why every test runs although the goal asked for fewer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caution {
    /// The change has no files, so nothing shows which tests were edited.
    UnknownChange,
    /// This line of the list of changed files may not be a single path.
    AmbiguousChange(String),
    /// This build, lock or settings file changed. A file of an unknown type counts as one.
    BuildFile(String),
    /// This test file, helper or fixture changed, and it is unknown which tests depend on it.
    UntracedTestFile(String),
    /// This suite has just failed as a whole, and it is unknown which tests belong to it.
    SuiteFailed(String),
    /// The history has only this many builds.
    FewBuilds(usize),
    /// Only this many full runs have failed, which is too few to calibrate the confidence.
    FewFailures(usize),
    /// The recent failing builds all left tests out, so nothing shows that the confidence still holds.
    Unchecked,
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownChange => f.write_str("the change is unknown or empty"),
            Self::AmbiguousChange(line) => {
                write!(f, "{line:?} may not be a single path; list one changed file per line")
            }
            Self::BuildFile(path) => write!(f, "{path} changed, which can affect any test"),
            Self::UntracedTestFile(path) => {
                write!(f, "{path} changed, and the reports do not show which tests depend on it")
            }
            Self::SuiteFailed(suite) => {
                write!(f, "the suite {suite:?} has just failed, and its tests are unknown")
            }
            Self::FewBuilds(builds) => write!(
                f,
                "the history is too short: it has {builds} of the {MIN_BUILDS} builds needed"
            ),
            Self::FewFailures(builds) => write!(
                f,
                "the history is too short for this confidence: only {builds} of its full runs failed"
            ),
            Self::Unchecked => f.write_str(
                "the confidence is measured on failing builds that ran every test, and none is recent",
            ),
        }
    }
}
