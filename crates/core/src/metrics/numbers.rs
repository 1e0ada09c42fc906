//! Metrics for predicted numbers.

use ndarray::Axis;

use super::{Number, Predictions, finite, weighted_mean};
use crate::{DataError, Scorer};

/// Minus the mean squared error, over all rows and columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegMeanSquaredError;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegMeanSquaredError {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        Ok(-mean_cost(cases, |error| error * error)?)
    }
}

/// Minus the mean absolute error, over all rows and columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegMeanAbsoluteError;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegMeanAbsoluteError {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        Ok(-mean_cost(cases, f64::abs)?)
    }
}

/// The share of the targets' variance that the predictions explain: 1 is perfect, and 0 is no better
/// than each column's mean. Several columns are pooled, so each counts by its variance.
#[derive(Clone, Copy, Debug, Default)]
pub struct R2;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for R2 {
    type Error = DataError;

    fn score(&self, cases: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let error = NegMeanSquaredError.score(cases)?;
        let weights = cases.checked_weights()?;
        // Measured from a row that counts, a constant column is exactly zero, whatever the rounding.
        let counted = weights.iter().position(|&weight| weight > 0.0).unwrap_or(0);
        let actual = finite("targets", cases.actual)?;
        let actual = &actual - &actual.row(counted);
        let means = actual.map_axis(Axis(0), |column| weighted_mean(column.to_vec(), &weights));
        let squares = (actual - means).pow2().sum_axis(Axis(1));
        let variance = weighted_mean(squares, &weights) / cases.actual.ncols() as f64;
        if variance > 0.0 {
            Ok(1.0 + error / variance)
        } else {
            Err(DataError::OneTarget { needs: "R2" })
        }
    }
}

fn mean_cost<P: Number, A: Number>(
    cases: &Predictions<'_, P, A>,
    cost: impl Fn(f64) -> f64,
) -> Result<f64, DataError> {
    let weights = cases.checked_weights()?;
    cases.check_same_columns()?;
    let errors = finite("predictions", cases.predicted)? - finite("targets", cases.actual)?;
    let columns = errors.ncols() as f64;
    Ok(weighted_mean(errors.mapv_into(cost).sum_axis(Axis(1)), &weights) / columns)
}
