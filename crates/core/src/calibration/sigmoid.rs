//! Platt scaling, fitted by Newton's method as Lin, Lin and Weng (2007) recommend.

use serde::{Deserialize, Serialize};

use super::{Sample, smoothed_samples};
use crate::DataError;
use crate::metrics::Predictions;

const MAX_STEPS: usize = 100;
/// The fit ends when a step is predicted to lower the mean loss by less than this.
const TOLERANCE: f64 = 1e-14;
/// This is added to the Hessian's diagonal, which keeps it invertible if all scores are equal.
const RIDGE: f64 = 1e-12;

/// Platt scaling: the score `s` gets the probability `1 / (1 + exp(slope s + offset))`.
///
/// ```
/// use faultwise_core::Sigmoid;
/// use faultwise_core::metrics::Predictions;
///
/// let scores = vec![-2.0, -1.0, 1.0, 2.0];
/// let labels = vec![false, false, true, true];
/// let sigmoid = Sigmoid::fit(&Predictions::new(&scores, &labels))?;
/// assert!((sigmoid.probability(0.0) - 0.5).abs() < 1e-9 && sigmoid.probability(2.0) > 0.75);
/// # Ok::<(), faultwise_core::DataError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sigmoid {
    /// The factor of the score. It is negative if a higher score means a higher probability.
    pub slope: f64,
    /// The constant term.
    pub offset: f64,
}

impl Sigmoid {
    /// Fits the sigmoid by maximum likelihood, to the scores of rows that the model was not trained
    /// on and to whether each is positive.
    ///
    /// # Errors
    /// Fails if there are no rows, the lengths differ, or a score or weight is invalid.
    pub fn fit(rows: &Predictions<'_, f64, bool>) -> Result<Self, DataError> {
        let mut samples = smoothed_samples(rows)?;
        let total: f64 = samples.iter().map(|sample| sample.weight).sum();
        let mean_of = |value: &dyn Fn(&Sample) -> f64| -> f64 {
            samples.iter().map(|sample| sample.weight / total * value(sample)).sum()
        };
        let mean = mean_of(&|sample| sample.score);
        let variance = mean_of(&|sample| (sample.score - mean).powi(2));
        let base_rate = mean_of(&|sample| sample.target);

        // The fit is made to standardized scores, which conditions it well at any scale.
        let deviation = variance.sqrt().max(1e-9 * mean.abs()).max(1e-100);
        for sample in &mut samples {
            sample.score = (sample.score - mean) / deviation;
            sample.weight /= total;
        }
        let mut sigmoid = Self { slope: 0.0, offset: (1.0 / base_rate - 1.0).ln() };
        for _ in 0..MAX_STEPS {
            match sigmoid.newton_step(&samples) {
                Some(better) => sigmoid = better,
                None => break,
            }
        }
        let slope = sigmoid.slope / deviation;
        Ok(Self { slope, offset: sigmoid.offset - slope * mean })
    }

    /// The probability that a row with this score is positive.
    pub fn probability(&self, score: f64) -> f64 {
        1.0 / (1.0 + (self.slope * score + self.offset).exp())
    }

    fn cross_entropy(self, samples: &[Sample]) -> f64 {
        let loss = |sample: &Sample| {
            let exponent = self.slope * sample.score + self.offset;
            // Only a non-positive number is exponentiated, so that nothing overflows.
            exponent.max(0.0) + (-exponent.abs()).exp().ln_1p() - (1.0 - sample.target) * exponent
        };
        samples.iter().map(|sample| sample.weight * loss(sample)).sum()
    }

    /// Returns a sigmoid with a lower loss, or `None` if this one is the best.
    fn newton_step(self, samples: &[Sample]) -> Option<Self> {
        let mut slope_gradient = 0.0;
        let mut offset_gradient = 0.0;
        let mut slope_curvature = RIDGE;
        let mut offset_curvature = RIDGE;
        let mut mixed_curvature = 0.0;
        for &Sample { score, target, weight } in samples {
            let probability = self.probability(score);
            let error = weight * (target - probability);
            let curvature = weight * probability * (1.0 - probability);
            slope_gradient += error * score;
            offset_gradient += error;
            slope_curvature += curvature * score * score;
            offset_curvature += curvature;
            mixed_curvature += curvature * score;
        }
        let determinant = slope_curvature * offset_curvature - mixed_curvature * mixed_curvature;
        let slope_step =
            (offset_curvature * slope_gradient - mixed_curvature * offset_gradient) / determinant;
        let offset_step =
            (slope_curvature * offset_gradient - mixed_curvature * slope_gradient) / determinant;
        if slope_step * slope_gradient + offset_step * offset_gradient < TOLERANCE {
            return None;
        }

        let loss = self.cross_entropy(samples);
        for halvings in 0..30 {
            let length = 0.5_f64.powi(halvings);
            let candidate = Self {
                slope: self.slope - length * slope_step,
                offset: self.offset - length * offset_step,
            };
            if candidate.cross_entropy(samples) < loss {
                return Some(candidate);
            }
        }
        None
    }
}
