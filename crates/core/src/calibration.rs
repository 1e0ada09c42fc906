//! Turning scores into probabilities.
//!
//! [`Sigmoid`] and [`Isotonic`] map any score to a probability. [`Calibrated`] wraps a classifier,
//! and fits such a map to its out-of-fold scores.

mod classifier;
mod isotonic;
mod sigmoid;

pub use self::classifier::{Calibrated, CalibratedModel, CalibrationError};
pub use self::isotonic::Isotonic;
pub use self::sigmoid::Sigmoid;
use crate::metrics::Predictions;
use crate::{DataError, check_finite};

/// A row that a calibration is fitted to.
#[derive(Clone, Copy)]
struct Sample {
    score: f64,
    /// The probability that the row should get.
    target: f64,
    weight: f64,
}

/// Checks the rows, and returns those with a positive weight. Their targets are Platt's smoothed
/// ones in place of 0 and 1, so that few rows never give certainty.
fn smoothed_samples(rows: &Predictions<'_, f64, bool>) -> Result<Vec<Sample>, DataError> {
    let weights = rows.checked_weights()?;
    check_finite("scores", rows.predicted)?;
    DataError::same_columns("scores", 1, rows.predicted.ncols())?;
    DataError::same_columns("targets", 1, rows.actual.ncols())?;
    let class_weight = |class: bool| -> f64 {
        let members = rows.actual.iter().zip(&weights).filter(|(label, _)| **label == class);
        members.map(|(_, weight)| weight).sum()
    };
    let positive_target = 1.0 - 1.0 / (class_weight(true) + 2.0);
    let negative_target = 1.0 / (class_weight(false) + 2.0);

    let mut samples = Vec::new();
    for ((&score, &is_positive), weight) in rows.predicted.iter().zip(&rows.actual).zip(weights) {
        if weight > 0.0 {
            let target = if is_positive { positive_target } else { negative_target };
            samples.push(Sample { score, target, weight });
        }
    }
    Ok(samples)
}
