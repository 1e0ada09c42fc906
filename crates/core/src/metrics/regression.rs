//! Metrics for regression.

use ndarray::Axis;

use super::predictions::{Number, Predictions, to_finite_f64, weighted_mean};
use crate::{DataError, Scorer};

/// The negated mean squared error, over all rows and columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegMeanSquaredError;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegMeanSquaredError {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        Ok(-mean_loss(samples, |error| error * error)?)
    }
}

/// The negated mean absolute error, over all rows and columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct NegMeanAbsoluteError;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for NegMeanAbsoluteError {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        Ok(-mean_loss(samples, f64::abs)?)
    }
}

/// The coefficient of determination: the fraction of the targets' variance that the predictions
/// explain. 1 is perfect, and 0 is no better than predicting each column's mean. Several columns
/// are weighted by their variances.
#[derive(Clone, Copy, Debug, Default)]
pub struct R2;

impl<P: Number, A: Number> Scorer<Predictions<'_, P, A>> for R2 {
    type Error = DataError;

    fn score(&self, samples: &Predictions<'_, P, A>) -> Result<f64, DataError> {
        let error = NegMeanSquaredError.score(samples)?;
        let weights = samples.checked_weights()?;
        // Subtracting a row with positive weight makes a constant column exactly zero, so rounding
        // cannot give it a variance.
        let reference_row = weights.iter().position(|&weight| weight > 0.0).unwrap_or(0);
        let actual = to_finite_f64("targets", samples.actual)?;
        let actual = &actual - &actual.row(reference_row);
        let means = actual.map_axis(Axis(0), |column| weighted_mean(column.to_vec(), &weights));
        let squares = (actual - means).pow2().sum_axis(Axis(1));
        let variance = weighted_mean(squares, &weights) / samples.actual.ncols() as f64;
        if variance > 0.0 {
            Ok(1.0 + error / variance)
        } else {
            Err(DataError::OneTarget { needs: "R2" })
        }
    }
}

fn mean_loss<P: Number, A: Number>(
    samples: &Predictions<'_, P, A>,
    loss: impl Fn(f64) -> f64,
) -> Result<f64, DataError> {
    let weights = samples.checked_weights()?;
    samples.check_same_columns()?;
    let errors = to_finite_f64("predictions", samples.predicted)?
        - to_finite_f64("targets", samples.actual)?;
    let columns = errors.ncols() as f64;
    Ok(weighted_mean(errors.mapv_into(loss).sum_axis(Axis(1)), &weights) / columns)
}
