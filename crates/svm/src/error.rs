//! The errors of training and prediction.

use faultwise_core::{DataError, FoldsError, InvalidSetting};

/// Why a machine could not be trained or run. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SvmError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Folds(#[from] FoldsError),
    #[error(
        "all rows with a non-zero weight are of one class, but a classifier needs two; a one-class SVM needs only one"
    )]
    OneClass,
    #[error("there are more than {max} classes; if the targets are quantities, use regression")]
    TooManyClasses { max: usize },
    #[error("class weight {index}, counted from 0, is for a class that no row has")]
    UnknownClass { index: usize },
    #[error("nu is {nu}, but classes of such unequal size allow at most {max:.6}")]
    InfeasibleNu { nu: f64, max: f64 },
    #[error("with nu at {nu}, two classes overlap too much to leave a margin: raise nu, or use C")]
    NoMargin { nu: f64 },
    #[error("a precomputed kernel needs a column for each of the {rows} rows, but has {columns}")]
    NotSquare { rows: usize, columns: usize },
    #[error("probabilities need {min} rows on each side of the boundary, but one has {found}")]
    TooFewForProbabilities { min: usize, found: usize },
    #[error("the model was not trained for probabilities")]
    NoProbabilities,
    #[error("the kernel's values are not finite: scale the features, or change its settings")]
    Overflow,
    #[error("the output for row {row} is not finite: its inputs lie far outside those of training")]
    OutputOverflow { row: usize },
    #[error("the values are too large for training to stay finite: scale them, or lower C")]
    TooLarge,
    #[error("{features} features for each of {outputs} outputs exceed the limit of {max} weights")]
    TooManyWeights { features: usize, outputs: usize, max: usize },
    #[error("the L1 penalty needs a squared or logistic loss")]
    L1NeedsSmoothLoss,
    #[error("there is no memory for a dense copy of {rows} rows and {columns} columns")]
    NoMemoryToScale { rows: usize, columns: usize },
    #[error("the fit was cancelled")]
    Cancelled,
}
