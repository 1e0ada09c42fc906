//! How well predictions match the truth. Higher is always better, so errors are negated.
//!
//! ```
//! use faultwise_core::Scorer;
//! use faultwise_core::metrics::{Predictions, RocAuc};
//!
//! let (predicted, actual) = (vec![0.1, 0.4, 0.35, 0.8], vec![false, false, true, true]);
//! assert_eq!(RocAuc.score(&Predictions::new(&predicted, &actual))?, 0.75);
//! # Ok::<(), faultwise_core::DataError>(())
//! ```
//!
//! Metrics of class probabilities take one column for two classes (the chance of class 1) or a
//! column for each class. The truth is then a column of class numbers, or a table like the
//! predictions. A class beyond the last column is one that the model gave no chance.

mod classes;
mod numbers;

use ndarray::{Array2, ArrayView2};

pub use self::classes::{
    Accuracy, F1, MostProbableAccuracy, NegBalancedLogLoss, NegLabelLogLoss, NegLogLoss, RocAuc,
};
pub use self::numbers::{NegMeanAbsoluteError, NegMeanSquaredError, R2};
use crate::{BoxError, DataError, Dataset, Predictor, Scorer, Table, check_finite, check_weights};

/// A cell that a metric can calculate with. `false` is 0 and `true` is 1.
pub trait Number: Copy {
    /// The value as an `f64`.
    fn to_f64(self) -> f64;
}

impl Number for bool {
    fn to_f64(self) -> f64 {
        self.into()
    }
}

macro_rules! numbers {
    ($($primitive:ty),*) => {$(
        impl Number for $primitive {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
numbers!(f32, f64, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// Predictions beside the truth: what a metric scores.
#[derive(Clone, Copy, Debug)]
pub struct Predictions<'a, P, A> {
    /// A row for each case.
    pub predicted: ArrayView2<'a, P>,
    /// A row for each case.
    pub actual: ArrayView2<'a, A>,
    /// How much each case counts.
    pub weights: Option<&'a [f64]>,
}

impl<'a, P, A> Predictions<'a, P, A> {
    /// Cases that all count the same.
    pub fn new(
        predicted: &'a (impl Table<Cell = P> + ?Sized),
        actual: &'a (impl Table<Cell = A> + ?Sized),
    ) -> Self {
        Self { predicted: predicted.table(), actual: actual.table(), weights: None }
    }

    /// Gives each case a weight.
    #[must_use]
    pub fn weighted(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// The weight of each case, after checking that all parts have the same rows.
    fn checked_weights(&self) -> Result<Vec<f64>, DataError> {
        let rows = self.actual.nrows();
        match self.actual.dim() {
            (0, _) => return Err(DataError::NoRows),
            (_, 0) => return Err(DataError::NoColumns { what: "targets" }),
            _ => DataError::same_rows("predictions", rows, self.predicted.nrows())?,
        }
        match self.weights {
            Some(weights) => check_weights(weights, rows).map(|()| weights.to_vec()),
            None => Ok(vec![1.0; rows]),
        }
    }

    fn check_same_columns(&self) -> Result<(), DataError> {
        DataError::same_columns("predictions", self.actual.ncols(), self.predicted.ncols())
    }
}

/// Makes of a metric the judge that [`CrossValidation`](crate::CrossValidation) takes: it predicts
/// for a data set's inputs, and scores that against its targets, with its weights.
pub fn by<Model, X, Y, Output, Failure, Metric>(
    metric: Metric,
) -> impl Fn(&Model, &Dataset<X, Y>) -> Result<f64, BoxError>
where
    Model: for<'a> Predictor<&'a X, Output = Output, Error = Failure>,
    Y: Table,
    Output: Table,
    Failure: Into<BoxError>,
    Metric: for<'a> Scorer<Predictions<'a, Output::Cell, Y::Cell>, Error: Into<BoxError>>,
{
    move |model, data| {
        let predicted = model.predict(&data.inputs).map_err(Into::into)?;
        let weights = data.weights.as_deref();
        let cases = Predictions { weights, ..Predictions::new(&predicted, &data.targets) };
        metric.score(&cases).map_err(Into::into)
    }
}

fn finite<N: Number>(
    what: &'static str,
    table: ArrayView2<'_, N>,
) -> Result<Array2<f64>, DataError> {
    let table = table.mapv(N::to_f64);
    check_finite(what, table.view())?;
    Ok(table)
}

fn weighted_mean(values: impl IntoIterator<Item = f64>, weights: &[f64]) -> f64 {
    let counted = values.into_iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    counted.map(|(value, weight)| value * weight).sum::<f64>() / weights.iter().sum::<f64>()
}
