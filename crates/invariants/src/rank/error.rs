//! The error of training and ranking.

use faultwise_core::{DataError, FoldsError, InvalidSetting, PipelineError, ValidationError};
use faultwise_io::ReadError;
use faultwise_math::LogisticError;
use faultwise_svm::SvmError;

use crate::error::TraceError;

/// Why a ranker could not be trained or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum RankError {
    #[error(transparent)]
    Trace(#[from] TraceError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Svm(SvmError),
    #[error(transparent)]
    Logistic(LogisticError),
    #[error(transparent)]
    Scaling(#[from] PipelineError),
    #[error("the programs cannot be split into folds")]
    Folds(#[from] FoldsError),
    #[error(transparent)]
    Validation(#[from] ValidationError),
    #[error("training was cancelled")]
    Cancelled,
    #[error(
        "{revealing} of the {invariants} invariants reveal a fault, and training needs some that do and some that do not"
    )]
    OneSided { revealing: usize, invariants: usize },
}

impl From<SvmError> for RankError {
    fn from(error: SvmError) -> Self {
        match error {
            SvmError::Cancelled => Self::Cancelled,
            error => Self::Svm(error),
        }
    }
}

impl From<LogisticError> for RankError {
    fn from(error: LogisticError) -> Self {
        match error {
            LogisticError::Cancelled => Self::Cancelled,
            error => Self::Logistic(error),
        }
    }
}
