//! The error of training and ranking.

use faultwise_core::{DataError, InvalidSetting};
use faultwise_io::ReadError;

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
    Svm(#[from] faultwise_svm::SvmError),
    #[error(transparent)]
    Logistic(#[from] faultwise_math::LogisticError),
    #[error(
        "{revealing} of the {invariants} invariants reveal a fault, and training needs some that do and some that do not"
    )]
    OneSided { revealing: usize, invariants: usize },
}
