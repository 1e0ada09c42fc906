//! The errors of a history file.

use std::path::PathBuf;

use faultwise_core::BoxError;
use rusqlite::ErrorCode;

/// A history could not be read or written. The file is unchanged.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the history {}", path.display())]
#[non_exhaustive]
pub struct StoreError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    #[source]
    pub problem: StoreProblem,
}

/// The cause of a [`StoreError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum StoreProblem {
    #[error("there is no such file")]
    Missing,
    #[error("it is not a history of tests")]
    NotAHistory,
    #[error(
        "it is version {found} of a history, and this release knows only up to version {supported}"
    )]
    Newer { found: i32, supported: i32 },
    #[error("{what} is damaged")]
    Damaged { what: String },
    #[error("it already has a build {build}, with {difference}")]
    DifferentBuild { build: String, difference: &'static str },
    #[error("the work was cancelled")]
    Cancelled,
    #[error(transparent)]
    Database(BoxError),
}

impl From<rusqlite::Error> for StoreProblem {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::NotAHistory,
            // SQLite's errors repeat their text in their source, so only the text is kept.
            _ => Self::Database(error.to_string().into()),
        }
    }
}

impl From<std::io::Error> for StoreProblem {
    fn from(error: std::io::Error) -> Self {
        Self::Database(error.into())
    }
}
