//! Preprocessing of dense inputs, and pipelines that chain it with a learner.
//!
//! A [`Transformer`] holds settings, as a learner does. Fitting it to inputs gives a [`Transform`],
//! which applies the same change to any later inputs. A [`Pipeline`] fits both its steps on the
//! training rows alone, so cross-validation leaks nothing from the test rows.

mod impute;
mod one_hot;
mod pipeline;
mod scale;
mod statistics;

use ndarray::{Array2, ArrayView2};
use num_traits::Float;

pub use self::impute::{Impute, Imputer};
pub use self::one_hot::{OneHot, OneHotEncoder};
pub use self::pipeline::{FittedPipeline, Pipeline};
pub use self::scale::{MinMax, Scaler, Scaling, Standardize};
pub use self::statistics::ColumnStatistics;
use crate::{BoxError, DataError, InvalidSetting, check_weights};

/// Why a preprocessing step or a pipeline failed. Columns are numbered from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum PipelineError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("column {column} has only missing values: remove it, or use `Impute::constant`")]
    NoValues { column: usize },
    #[error("column {column} is to be one-hot encoded, but the inputs have {columns} columns")]
    NoSuchColumn { column: usize, columns: usize },
    #[error("column {column} has more than {max} distinct values, too many to one-hot encode")]
    TooManyCategories { column: usize, max: usize },
    /// The learner, its model or a transformer of your own failed.
    #[error(transparent)]
    Step(BoxError),
}

/// The settings of a preprocessing step.
pub trait Transformer {
    /// The fitted step.
    type Fitted: Transform;

    /// Learns the step from training inputs, whose rows may have weights.
    ///
    /// # Errors
    /// Fails if a setting is out of range, or the inputs or weights are invalid.
    fn fit_inputs<F: Float>(
        &self,
        inputs: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Self::Fitted, PipelineError>;

    /// Passes this step's output to `next`, which is a learner or another transformer.
    fn then<Next>(self, next: Next) -> Pipeline<Self, Next>
    where
        Self: Sized,
    {
        Pipeline { first: self, next }
    }
}

/// A fitted preprocessing step.
pub trait Transform {
    /// Applies the step to each row of `inputs`.
    ///
    /// # Errors
    /// Fails if the inputs are empty, invalid, or not as wide as the training inputs.
    fn transform<F: Float>(&self, inputs: ArrayView2<'_, F>) -> Result<Array2<F>, PipelineError>;
}

/// Checks inputs in which NaN marks a missing value.
fn check_with_missing<F: Float>(
    inputs: ArrayView2<'_, F>,
    weights: Option<&[f64]>,
) -> Result<(), DataError> {
    match inputs.dim() {
        (0, _) => return Err(DataError::NoRows),
        (_, 0) => return Err(DataError::NoColumns { what: "inputs" }),
        _ => {}
    }
    DataError::all_cells("inputs", inputs, "finite, or NaN if missing", |cell| {
        !cell.is_infinite()
    })?;
    weights.map_or(Ok(()), |weights| check_weights(weights, inputs.nrows()))
}

fn weight_of(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}

#[inline(always)]
fn to_f64<F: Float>(value: F) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

#[inline(always)]
fn from_f64<F: Float>(value: f64) -> F {
    F::from(value).unwrap_or_else(F::nan)
}
