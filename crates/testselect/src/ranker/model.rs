//! The weights of the features, and how a failing build refines them.
//!
//! The model is a conditional logit: given that a build fails, a test's share of the risk is the
//! softmax of its score. That is the limit of a logistic regression with an intercept for each build,
//! in which every test is also a heavily weighted negative.

use faultwise_math::ndarray::Array2;
use faultwise_math::vector::dot;
use faultwise_math::{Dataset, Learner, Logistic};
use serde::{Deserialize, Serialize};

use super::features::{COUNT, Row};
use crate::names::spread;

/// The starting weights are taken to be right within about a half.
const FIRST_PRECISION: f64 = 4.0;
/// The share of its certainty that the model gives up at each failing build, as projects change.
const FORGETTING: f64 = 0.002;
const NEGATIVE_WEIGHT: f64 = 1e3;
/// About how many tests stand in for all those of a build.
const SAMPLED: f64 = 150.0;
const MAX_FAILURES: usize = 100;

/// A Gaussian belief about the weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Model {
    pub weights: Vec<f64>,
    precision: Array2<f64>,
}

impl Model {
    pub(super) fn new(weights: Vec<f64>) -> Self {
        Self { weights, precision: Array2::eye(COUNT) * FIRST_PRECISION }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.weights.len() == COUNT
            && self.precision.dim() == (COUNT, COUNT)
            && self.weights.iter().all(|weight| weight.abs() < 1e6)
    }

    /// Each row's share of the risk. They sum to 1.
    pub(super) fn shares(&self, rows: &[Row]) -> Vec<f32> {
        let weights: Row = std::array::from_fn(|feature| self.weights[feature] as f32);
        let mut shares: Vec<f32> = rows.iter().map(|row| dot(row, &weights)).collect();
        let top = shares.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        shares.iter_mut().for_each(|score| *score = (*score - top).max(-40.0).exp());
        normalize(&mut shares);
        shares
    }

    /// Learns that the rows in `failures` failed, each with a weight.
    pub(super) fn update(&mut self, rows: &[Row], failures: &[(usize, f64)]) {
        let shares = self.shares(rows);
        let mut chances: Vec<f64> = shares
            .iter()
            .map(|&share| SAMPLED * (f64::from(share) + 1.0 / rows.len() as f64) / 2.0)
            .collect();
        let mut sample = Vec::new();
        let kept = spread(failures, MAX_FAILURES);
        let scale = failures.len() as f64 / kept.clone().count() as f64;
        for (_, &(row, weight)) in kept {
            sample.push((row, true, weight * scale));
            chances[row] = 1.0;
        }
        // Systematic sampling: a row is drawn whenever the sum of the chances passes a whole number.
        let mut sum = 0.5;
        for (row, chance) in chances.into_iter().map(|chance| chance.min(1.0)).enumerate() {
            sum += chance;
            if sum >= 1.0 {
                sum -= 1.0;
                sample.push((row, false, NEGATIVE_WEIGHT / chance));
            }
        }
        let inputs = Array2::from_shape_fn((sample.len(), COUNT), |(at, feature)| {
            f64::from(rows[sample[at].0][feature])
        });
        let (targets, weights): (Vec<bool>, Vec<f64>) =
            sample.iter().map(|it| (it.1, it.2)).unzip();
        let mut precision = &self.precision * (1.0 - FORGETTING);
        precision.diag_mut().mapv_inplace(|kept| kept + FORGETTING * FIRST_PRECISION);
        let learner = Logistic::new().prior(&self.weights, precision.view());
        // A build that cannot be fitted, as when its failures have no weight, teaches nothing.
        if let Ok(fit) = learner.fit(&Dataset::new(inputs, targets).weighted(weights)) {
            *self = Self { weights: fit.weights().to_vec(), precision: fit.precision().to_owned() };
        }
    }
}

pub(super) fn normalize(shares: &mut [f32]) {
    let total: f64 = shares.iter().copied().map(f64::from).sum();
    shares.iter_mut().for_each(|share| *share /= total as f32);
}
