//! Why a suite could not be run or measured.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

/// Why a suite could not be run or measured.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SuiteError {
    #[error(
        "`{command}` is not a known test runner. If it starts one, name that with --runner. Otherwise, \
         record coverage for each test, and pass it with --junit and --coverage"
    )]
    UnknownRunner { command: String },
    #[error("cannot start {program}: {cause}; is it installed, and on the PATH?")]
    Start { program: String, cause: io::Error },
    #[error("`{command}` failed ({status}), but no test did: {reason}")]
    NoFailingTest { command: String, status: ExitStatus, reason: &'static str, output: String },
    #[error("{step} failed")]
    Step { step: &'static str, output: String },
    #[error("{step} took far more time or memory than the plain run")]
    StepStopped { step: &'static str },
    #[error("the runner listed no test")]
    NoTests,
    #[error("they leave no coverage; {advice}")]
    NoCoverage { advice: &'static str },
    #[error("{} was changed after it was compiled; build the tests again", path.display())]
    StaleBuild { path: PathBuf },
    #[error("cannot read {what}: {cause}")]
    Unreadable { what: String, cause: String },
    #[error("cannot use a working file: {0}")]
    Io(#[from] io::Error),
    #[error("the run was cancelled")]
    Cancelled,
}

impl SuiteError {
    /// The end of what the failed command printed, which explains the error. It may be empty.
    pub fn output(&self) -> &str {
        match self {
            Self::NoFailingTest { output, .. } | Self::Step { output, .. } => output,
            _ => "",
        }
    }

    /// The error for a file or a tool's output that cannot be read.
    pub fn unreadable(what: impl ToString, cause: impl ToString) -> Self {
        Self::Unreadable { what: what.to_string(), cause: cause.to_string() }
    }
}
