//! The errors of training on a data file, and of predicting for one.

use faultwise_io::ReadError;

use super::{Examples, OptionError};
use crate::SvmError;

/// Why a data file could not be trained on or predicted for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExamplesError {
    /// One line of the file is the cause.
    #[error(transparent)]
    Line(#[from] ReadError),
    /// The data as a whole is the cause.
    #[error("cannot use {file}")]
    Whole {
        /// The name of the data file.
        file: String,
        /// What is wrong with its data.
        #[source]
        cause: SvmError,
    },
    /// An option is out of its range.
    #[error(transparent)]
    Option(#[from] OptionError),
}

impl ExamplesError {
    /// Attributes `cause` to the file of `examples`, and to a line of it where that is possible.
    pub(crate) fn new(examples: &Examples, cause: SvmError) -> Self {
        if let SvmError::OutputOverflow { row } = cause {
            let message = "its values are so large that the result is not finite";
            return examples.error_at(row, message).into();
        }
        Self::Whole { file: examples.file.clone(), cause }
    }
}
