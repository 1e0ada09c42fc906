//! The result of a test case, and the words that reports use for it.

use faultwise_suite::Outcome;

/// The result of a case, as the JUnit format spells it. It converts to an [`Outcome`]. The variants are
/// ordered by severity, and a case with several results gets the most severe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// The test passed.
    #[default]
    Passed,
    /// The test passed when the runner retried it.
    Flaky,
    /// The test was skipped or disabled, or did not run.
    Skipped,
    /// An assertion failed.
    Failed,
    /// The test crashed, or could not be started, set up or torn down.
    Error,
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::Passed,
            Status::Flaky => Self::Flaky,
            Status::Skipped => Self::Skipped,
            Status::Failed | Status::Error => Self::Failed,
        }
    }
}

/// The prefixes of known status words, in lower case and without punctuation.
#[rustfmt::skip]
const PREFIXES: [(Status, &[&str]); 5] = [
    (Status::Error, &[
        "err", "runtimeerr", "broken", "crash", "time", "abort", "panic", "interrupt", "cancel",
        "kill", "fatal", "exception", "hookerror", "cleanuperror",
    ]),
    (Status::Failed, &["fail", "notok", "notpassed", "unexpected"]),
    (Status::Skipped, &[
        "skip", "disable", "notrun", "notexecuted", "ignore", "pending", "untested", "suppress",
        "todo", "exclude", "inconclusive", "xfail",
    ]),
    (Status::Flaky, &["flak"]),
    (Status::Passed, &["pass", "succe", "complete"]),
];

impl Status {
    /// Parses the value of a `status` or `result` attribute. Returns `None` for an unknown word.
    pub(super) fn from_attribute(value: &str) -> Option<Self> {
        let mut word = value.to_ascii_lowercase();
        word.retain(char::is_alphanumeric);
        if matches!(word.as_str(), "" | "run" | "ok" | "done" | "executed") {
            return Some(Self::Passed);
        }
        let matches = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
        PREFIXES.iter().find(|(_, prefixes)| matches(prefixes)).map(|&(status, _)| status)
    }

    /// Returns the result that a child element of a case stands for, if any.
    pub(super) fn from_element(tag: &str) -> Option<Self> {
        match tag {
            "error" => Some(Self::Error),
            // Surefire and nextest write the rerun elements only if every attempt failed.
            "failure" | "rerunFailure" | "rerunError" => Some(Self::Failed),
            "skipped" => Some(Self::Skipped),
            "flakyFailure" | "flakyError" => Some(Self::Flaky),
            _ => None,
        }
    }
}
