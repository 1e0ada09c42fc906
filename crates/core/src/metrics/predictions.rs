//! The input of every metric, and the checks and averages that the metrics share.

use ndarray::{Array2, ArrayView2};

use crate::{DataError, Table, check_finite, check_weights};

/// A cell type that metrics can convert to a number. `false` is 0 and `true` is 1.
pub trait Number: Copy {
    /// The value as an `f64`.
    fn to_f64(self) -> f64;
}

impl Number for bool {
    fn to_f64(self) -> f64 {
        self.into()
    }
}

macro_rules! impl_number {
    ($($primitive:ty),*) => {$(
        impl Number for $primitive {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
impl_number!(f32, f64, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// Predictions paired with the true values, for a metric to score.
#[derive(Clone, Copy, Debug)]
pub struct Predictions<'a, P, A> {
    /// The predicted values, one row per sample.
    pub predicted: ArrayView2<'a, P>,
    /// The true values, one row per sample.
    pub actual: ArrayView2<'a, A>,
    /// The weight of each sample, or `None` for equal weights.
    pub weights: Option<&'a [f64]>,
}

impl<'a, P, A> Predictions<'a, P, A> {
    /// Pairs predictions with true values, giving all samples the same weight.
    pub fn new(
        predicted: &'a (impl Table<Cell = P> + ?Sized),
        actual: &'a (impl Table<Cell = A> + ?Sized),
    ) -> Self {
        Self { predicted: predicted.table(), actual: actual.table(), weights: None }
    }

    /// Gives each sample a weight.
    #[must_use]
    pub fn weighted(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Checks that all parts have the same number of rows, and returns the weight of each sample.
    pub(crate) fn checked_weights(&self) -> Result<Vec<f64>, DataError> {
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

    pub(super) fn check_same_columns(&self) -> Result<(), DataError> {
        DataError::same_columns("predictions", self.actual.ncols(), self.predicted.ncols())
    }
}

/// Converts `table` to `f64`, and checks that all its cells are finite.
pub(super) fn to_finite_f64<N: Number>(
    what: &'static str,
    table: ArrayView2<'_, N>,
) -> Result<Array2<f64>, DataError> {
    let table = table.mapv(N::to_f64);
    check_finite(what, table.view())?;
    Ok(table)
}

/// Returns the weighted mean. Values with zero weight are skipped, so they may be NaN.
pub(super) fn weighted_mean(values: impl IntoIterator<Item = f64>, weights: &[f64]) -> f64 {
    let counted = values.into_iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    counted.map(|(value, weight)| value * weight).sum::<f64>() / weights.iter().sum::<f64>()
}
