//! Local optimizers for smooth functions.

mod bfgs;
mod descent;
mod lbfgs;
#[cfg(feature = "factor")]
mod levenberg;
mod line_search;
#[cfg(feature = "factor")]
mod linearized;
mod run;
#[cfg(feature = "factor")]
mod squares;
mod survey;

use faultwise_core::InvalidSetting;

pub use self::bfgs::Bfgs;
pub use self::lbfgs::Lbfgs;
#[cfg(feature = "factor")]
pub use self::levenberg::LevenbergMarquardt;
#[cfg(feature = "factor")]
pub use self::squares::{NormalEquations, ResidualFn, SumOfSquares};

/// The most variables for a method that holds a square matrix of them: 800 MB.
const MAX_DENSE_VARIABLES: usize = 10_000;

/// Why a search could not begin. Once it has, it always returns its best point.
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
    #[error("{variables} variables are more than the {most} that this method can hold; use L-BFGS")]
    TooManyVariables { variables: usize, most: usize },
}

fn check_dense(variables: usize) -> Result<(), MinimizeError> {
    match variables {
        ..=MAX_DENSE_VARIABLES => Ok(()),
        _ => Err(MinimizeError::TooManyVariables { variables, most: MAX_DENSE_VARIABLES }),
    }
}
