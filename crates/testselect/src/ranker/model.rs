//! The weights of the features, and their Bayesian update after a failing build.
//!
//! The model is a conditional logit: given that a build fails, a test's share of the risk is the
//! softmax of its score. The weights are uncertain, and the *belief* about them is a Gaussian
//! distribution.
//!
//! A conditional logit can be fitted as a logistic regression with an intercept for each build, in
//! which each failure is a positive example and every test is also a heavily weighted negative one.
//! So an update is one logistic fit, with the current belief as its prior. The new belief is the
//! Gaussian (Laplace) approximation of that fit's posterior.
//!
//! Each *row* is the features of one test in the build.

use faultwise_math::ndarray::Array2;
use faultwise_math::vector::dot;
use faultwise_math::{Dataset, Learner, Logistic};
use serde::{Deserialize, Serialize};

use crate::sample::evenly_spaced;

pub(crate) const FEATURE_COUNT: usize = 25;
pub(crate) type FeatureRow = [f32; FEATURE_COUNT];

/// The inverse variance of each starting weight, which gives it a standard deviation of 0.5.
const PRIOR_PRECISION: f64 = 4.0;
/// At each update, the precision moves back towards [`PRIOR_PRECISION`] by this fraction. Old
/// builds are thus slowly forgotten, because projects change.
const FORGETTING_RATE: f64 = 0.002;
/// The weight of each test as a negative example. The larger it is, the closer the fit is to the
/// softmax.
const NEGATIVE_WEIGHT: f64 = 1e3;
/// The approximate number of negative examples that are sampled from a build.
const NEGATIVE_SAMPLES: f64 = 150.0;
/// The maximum number of failures that are sampled from a build.
const MAX_POSITIVE_SAMPLES: usize = 100;
/// A score counts as at most this far below the highest, which keeps every risk above 0.
const MIN_RELATIVE_SCORE: f32 = -40.0;

/// A Gaussian belief about the weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Model {
    pub weights: Vec<f64>,
    /// The inverse of the weights' covariance matrix.
    precision: Array2<f64>,
}

/// One weighted training example for the logistic fit.
struct Example {
    row: usize,
    failed: bool,
    weight: f64,
}

impl Model {
    pub(super) fn new(weights: Vec<f64>) -> Self {
        Self { weights, precision: Array2::eye(FEATURE_COUNT) * PRIOR_PRECISION }
    }

    /// Whether a deserialized model has the right size and plausible weights.
    pub(super) fn is_valid(&self) -> bool {
        self.weights.len() == FEATURE_COUNT
            && self.precision.dim() == (FEATURE_COUNT, FEATURE_COUNT)
            && self.weights.iter().all(|weight| weight.abs() < 1e6)
    }

    /// Returns each row's share of the risk. The shares sum to 1.
    pub(super) fn risks(&self, rows: &[FeatureRow]) -> Vec<f32> {
        let weights: FeatureRow = std::array::from_fn(|feature| self.weights[feature] as f32);
        let mut scores: Vec<f32> = rows.iter().map(|row| dot(row, &weights)).collect();
        let max_score = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        for score in &mut scores {
            *score = (*score - max_score).max(MIN_RELATIVE_SCORE).exp();
        }
        normalize(&mut scores);
        scores
    }

    /// Learns from one build. `failures` holds the index and the weight of each row that failed.
    pub(super) fn update(&mut self, rows: &[FeatureRow], failures: &[(usize, f64)]) {
        let examples = self.sample_examples(rows, failures);
        let inputs = Array2::from_shape_fn((examples.len(), FEATURE_COUNT), |(index, feature)| {
            f64::from(rows[examples[index].row][feature])
        });
        let targets: Vec<bool> = examples.iter().map(|example| example.failed).collect();
        let weights: Vec<f64> = examples.iter().map(|example| example.weight).collect();

        let mut precision = &self.precision * (1.0 - FORGETTING_RATE);
        precision.diag_mut().mapv_inplace(|value| value + FORGETTING_RATE * PRIOR_PRECISION);
        let learner = Logistic::new().prior(&self.weights, precision.view());
        // The fit fails if the failures have no weight, and then there is nothing to learn.
        if let Ok(fit) = learner.fit(&Dataset::new(inputs, targets).weighted(weights)) {
            *self = Self { weights: fit.weights().to_vec(), precision: fit.precision().to_owned() };
        }
    }

    /// Draws a small, importance-weighted sample, so that the cost of a fit does not depend on the
    /// number of tests.
    fn sample_examples(&self, rows: &[FeatureRow], failures: &[(usize, f64)]) -> Vec<Example> {
        // Half of the negatives are drawn by risk, and half uniformly.
        let uniform = 1.0 / rows.len() as f64;
        let mut probabilities: Vec<f64> = self
            .risks(rows)
            .iter()
            .map(|&risk| (NEGATIVE_SAMPLES * (f64::from(risk) + uniform) / 2.0).min(1.0))
            .collect();

        let mut examples = Vec::new();
        let positives = evenly_spaced(failures, MAX_POSITIVE_SAMPLES);
        let scale = failures.len() as f64 / positives.clone().count() as f64;
        for (_, &(row, weight)) in positives {
            examples.push(Example { row, failed: true, weight: weight * scale });
            probabilities[row] = 1.0;
        }
        // Systematic sampling draws a row whenever the running sum passes a whole number.
        let mut sum = 0.5;
        for (row, probability) in probabilities.into_iter().enumerate() {
            sum += probability;
            if sum >= 1.0 {
                sum -= 1.0;
                examples.push(Example {
                    row,
                    failed: false,
                    weight: NEGATIVE_WEIGHT / probability,
                });
            }
        }
        examples
    }
}

/// Scales `values` so that they sum to 1.
pub(super) fn normalize(values: &mut [f32]) {
    let total: f64 = values.iter().copied().map(f64::from).sum();
    for value in values {
        *value /= total as f32;
    }
}
