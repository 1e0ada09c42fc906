//! Why a suite gave no recording.

use std::io;

/// Why a suite could not be recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SuiteError {
    #[error(
        "`{command}` is not cargo test, cargo nextest run, pytest or ctest; for another runner, record \
         coverage for each test and read that"
    )]
    UnknownRunner { command: String },
    #[error("cannot start {program}: {cause}; is it installed, and on the PATH?")]
    Start { program: String, cause: io::Error },
    #[error("{step} failed; mend that first, so that `{command}` runs its tests")]
    Build { step: &'static str, command: String, output: String },
    #[error("`{command}` ran no test; check its folder and its filters{hint}")]
    NoTests { command: String, hint: &'static str },
    #[error("the tests left no coverage: {advice}")]
    NoCoverage { advice: &'static str },
    #[error("{option} cannot be used here: {advice}")]
    Unsupported { option: String, advice: &'static str },
    #[error("cannot read {what}: {cause}")]
    Unreadable { what: String, cause: String },
    #[error("cannot use a working file: {0}")]
    Io(#[from] io::Error),
    #[error("the run was cancelled")]
    Cancelled,
}

impl SuiteError {
    /// The end of what the failed step printed, which explains the error.
    pub fn output(&self) -> &str {
        if let Self::Build { output, .. } = self { output } else { "" }
    }

    pub(super) fn unreadable(what: impl ToString, cause: impl ToString) -> Self {
        Self::Unreadable { what: what.to_string(), cause: cause.to_string() }
    }
}
