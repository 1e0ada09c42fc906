//! The crate's error type.

use faultwise_core::{DataError, InvalidSetting, SpaceError};
use faultwise_math::MinimizeError;

/// Why a network could not be built, trained or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum NnError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Minimize(#[from] MinimizeError),
    #[error(transparent)]
    Space(#[from] SpaceError),
    #[error("{what} needs {needs}")]
    Unsuited { what: &'static str, needs: &'static str },
    #[error("{found} {what} were given, where the network has {expected}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error(
        "the targets are whole numbers, and so classes, but {classes} classes are too many for \
         {rows} rows: for regression, convert them to floats; if they are classes, convert them \
         to strings"
    )]
    ImplausibleClasses { classes: usize, rows: usize },
    #[error("weight {index} is {value}, but must be finite")]
    WeightNotFinite { index: usize, value: f64 },
    #[error(
        "training diverged by epoch {epoch}, with a loss of {loss:.3e}: lower the learning rate, \
         or scale the data"
    )]
    Diverged { epoch: usize, loss: f64 },
    #[error("the output for row {row} overflowed: its inputs lie far outside those of training")]
    Overflow { row: usize },
    #[error("the fit was cancelled")]
    Cancelled,
}

impl NnError {
    pub(crate) fn same_count(
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }

    /// Fails with the message that `what` needs `needs`, unless `condition` is true.
    pub(crate) fn require(
        condition: bool,
        what: &'static str,
        needs: &'static str,
    ) -> Result<(), Self> {
        if condition { Ok(()) } else { Err(Self::Unsuited { what, needs }) }
    }
}
