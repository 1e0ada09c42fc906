//! The error type of the local optimizers.

use faultwise_core::InvalidSetting;

/// At this many variables, a dense square matrix takes 800 MB.
const MAX_DENSE_VARIABLES: usize = 10_000;

/// Why a search could not start. Once started, a search always returns its best point.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum MinimizeError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("the starting point has no coordinates")]
    EmptyStart,
    #[error("coordinate {index} of the starting point is {value}, but must be finite")]
    StartNotFinite { index: usize, value: f64 },
    #[error("the function or its derivatives are not finite at the starting point")]
    NoValueAtStart,
    #[error("this method takes at most {max} variables, not {variables}: use L-BFGS")]
    TooManyVariables { variables: usize, max: usize },
}

/// Rejects a problem that is too large for a method that stores a dense square matrix.
pub(super) fn check_dense(variables: usize) -> Result<(), MinimizeError> {
    if variables > MAX_DENSE_VARIABLES {
        return Err(MinimizeError::TooManyVariables { variables, max: MAX_DENSE_VARIABLES });
    }
    Ok(())
}
