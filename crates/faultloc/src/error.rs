//! The errors of ranking and of evaluating a ranking.

use faultwise_core::{BoxError, InvalidSetting};

/// Why a spectrum could not be ranked, or a ranking evaluated. Elements are numbered from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum LocateError {
    #[error("no test failed, so there is nothing to rank")]
    NoFailingTest,
    #[error("the spectrum has no elements")]
    NoElements,
    #[error(
        "the spectrum is too large for a network: with {rows} different tests, the limit is \
         {max_columns} elements that differ in coverage; use a formula"
    )]
    TooLarge { rows: usize, max_columns: usize },
    #[error("the model could not be trained")]
    Training {
        #[source]
        cause: BoxError,
    },
    #[error("the score of element {element} is NaN")]
    NotANumber { element: usize },
    #[error("scoring element {element} failed")]
    Score {
        element: usize,
        #[source]
        cause: BoxError,
    },
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("the project was opened for another spectrum")]
    ProjectMismatch,
    #[error("the work was cancelled")]
    Cancelled,
    #[error("no version has both a failing test and a known fault")]
    NoUsableVersion,
    #[error("there are {found} scores for {expected} elements")]
    ScoreCount { expected: usize, found: usize },
    #[error("{method} failed on {version}")]
    Run {
        method: String,
        version: String,
        #[source]
        cause: Box<Self>,
    },
}
