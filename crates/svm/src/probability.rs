//! Turning decision values into probabilities, by the methods that LIBSVM's model files assume.
//!
//! - A classifier fits a [`Sigmoid`] to each pair of classes, and [`couple`] combines the pairs.
//! - A regressor fits a Laplace distribution to its errors ([`laplace_scale`]).
//! - A one-class SVM bins its decision values ([`DensityMarks`]).

use faultwise_core::Sigmoid;
use serde::{Deserialize, Serialize};

use crate::SvmError;
use crate::machine::class_pairs;

/// Pairwise probabilities stay this far from 0 and 1, which keeps their coupling well-posed.
const MIN_PAIRWISE_PROBABILITY: f64 = 1e-7;

/// A training row with the decision value that a machine gave it.
pub(crate) struct CalibrationSample {
    pub(crate) target: f64,
    pub(crate) weight: f64,
    pub(crate) decision: f64,
}

/// The probability of the first class of a pair, at this decision value.
fn pairwise_probability(sigmoid: &Sigmoid, decision: f64) -> f64 {
    sigmoid.probability(decision).clamp(MIN_PAIRWISE_PROBABILITY, 1.0 - MIN_PAIRWISE_PROBABILITY)
}

/// Computes the probability of each class from the decision value of each pair of classes.
///
/// This is the second method of Wu, Lin and Weng (2004), which minimizes `pᵀQp` over the
/// probabilities `p` by coordinate descent. It stops as early as LIBSVM does, so that both give the
/// same result.
pub(crate) fn couple(sigmoids: &[Sigmoid], decisions: &[f64], probabilities: &mut [f64]) {
    if let [first, second] = probabilities {
        *first = pairwise_probability(&sigmoids[0], decisions[0]);
        *second = 1.0 - *first;
        return;
    }
    let classes = probabilities.len();
    let mut q = vec![0.0; classes * classes];
    for (((first, second), sigmoid), &decision) in class_pairs(classes).zip(sigmoids).zip(decisions)
    {
        let first_wins = pairwise_probability(sigmoid, decision);
        q[first * classes + first] += (1.0 - first_wins) * (1.0 - first_wins);
        q[second * classes + second] += first_wins * first_wins;
        q[first * classes + second] = -first_wins * (1.0 - first_wins);
        q[second * classes + first] = -first_wins * (1.0 - first_wins);
    }

    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut q_times_p = vec![0.0; classes];
    probabilities.fill(1.0 / classes as f64);
    for _ in 0..classes.max(100) {
        for (product, row) in q_times_p.iter_mut().zip(q.chunks_exact(classes)) {
            *product = dot(row, probabilities);
        }
        let mut objective = dot(probabilities, &q_times_p);
        if q_times_p.iter().all(|product| (product - objective).abs() < 0.005 / classes as f64) {
            return;
        }
        for (class, row) in q.chunks_exact(classes).enumerate() {
            let step = (objective - q_times_p[class]) / row[class];
            // After the step, this factor makes the probabilities sum to 1 again.
            let rescale = 1.0 / (1.0 + step);
            objective = (objective + step * (step * row[class] + 2.0 * q_times_p[class]))
                * rescale
                * rescale;
            probabilities[class] += step;
            for probability in probabilities.iter_mut() {
                *probability *= rescale;
            }
            for (product, entry) in q_times_p.iter_mut().zip(row) {
                *product = (*product + step * entry) * rescale;
            }
        }
    }
}

/// Returns the scale of a Laplace distribution of the errors, which is their mean absolute value.
/// Errors beyond five standard deviations are left out as outliers.
pub(crate) fn laplace_scale(samples: &[CalibrationSample]) -> f64 {
    let mean_error_up_to = |limit: f64| {
        let errors = samples
            .iter()
            .map(|sample| ((sample.target - sample.decision).abs(), sample.weight))
            .filter(|&(error, _)| error <= limit);
        let total_weight: f64 = errors.clone().map(|(_, weight)| weight).sum();
        errors.map(|(error, weight)| error * weight).sum::<f64>() / total_weight
    };
    mean_error_up_to(5.0 * std::f64::consts::SQRT_2 * mean_error_up_to(f64::INFINITY))
}

/// Ten thresholds on the decision value of a one-class SVM, five on each side of zero. Each one
/// that a row passes adds a tenth to its probability of being normal (Que and Lin, 2022).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DensityMarks(pub(crate) [f64; 10]);

impl DensityMarks {
    pub(crate) fn fit(samples: &[CalibrationSample]) -> Result<Self, SvmError> {
        const MARKS_PER_SIDE: usize = 5;
        let mut decisions: Vec<f64> = samples.iter().map(|sample| sample.decision).collect();
        decisions.sort_unstable_by(f64::total_cmp);
        let outside = decisions.partition_point(|&decision| decision < 0.0);
        let inside = decisions.len() - outside;
        let found = outside.min(inside);
        if found < MARKS_PER_SIDE {
            return Err(SvmError::TooFewForProbabilities { min: MARKS_PER_SIDE, found });
        }
        let quantile = |index: usize| match index.checked_sub(MARKS_PER_SIDE) {
            None => decisions[index * outside / MARKS_PER_SIDE],
            Some(0) => 0.0,
            Some(index) => decisions[outside - 1 + index * inside / MARKS_PER_SIDE],
        };
        Ok(Self(std::array::from_fn(|index| quantile(index).midpoint(quantile(index + 1)))))
    }

    pub(crate) fn probability(&self, decision: f64) -> f64 {
        let passed = self.0.iter().filter(|&&mark| mark <= decision).count();
        (passed as f64 / 10.0).clamp(0.001, 0.999)
    }
}
