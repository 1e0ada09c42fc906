//! The default ranker, a logistic regression. Only the order within a program matters, so each feature is
//! centred on its mean over that program's invariants.
//!
//! It is trained on *pairs*: buggy programs whose invariants are labelled by their fixes.

use faultwise_core::ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use faultwise_core::{Learner, Seed};
use faultwise_math::Logistic;
use serde::{Deserialize, Serialize};

use super::error::RankError;
use super::labelled::{Labelled, out_of_fold_scores, to_dataset};

/// The L2 penalties that cross-validation chooses from.
const PENALTIES: [f64; 5] = [3.0, 10.0, 30.0, 100.0, 300.0];
/// The penalty to use if there are too few programs for cross-validation.
const DEFAULT_PENALTY: f64 = 30.0;
const FOLDS: usize = 4;
/// This is added to each feature's standard deviation, so that scaling does not inflate a rare flag.
const MIN_SCALE: f64 = 0.3;

/// A fitted logistic regression, with one weight for each feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Weights {
    pub(super) weights: Vec<f64>,
    intercept: f64,
}

/// Subtracts each column's mean.
fn centred(inputs: ArrayView2<'_, f64>) -> Array2<f64> {
    inputs.mean_axis(Axis(0)).map_or_else(|| inputs.to_owned(), |mean| &inputs - &mean)
}

/// Weights each row so that a program counts by the square root of its number of invariants. A row
/// has weight 1 in a program with 25 invariants, and programs with fewer than 3 are weighted as if
/// they had 3.
fn row_weight(invariants: f64) -> f64 {
    (25.0 / invariants.max(3.0)).sqrt()
}

impl Weights {
    /// For each invariant of one program, the probability that it reveals the fault.
    pub(super) fn scores(&self, inputs: ArrayView2<'_, f64>) -> Vec<f64> {
        let logits = centred(inputs).dot(&ArrayView1::from(&self.weights)) + self.intercept;
        logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect()
    }

    /// For each row, the two above-average features that raise its score most.
    pub(super) fn top_features(&self, inputs: ArrayView2<'_, f64>) -> Vec<Vec<usize>> {
        let of_row = |row: ArrayView1<'_, f64>| {
            let contribution = |feature: usize| row[feature].max(0.0) * self.weights[feature];
            let mut features: Vec<usize> =
                (0..row.len()).filter(|&feature| contribution(feature) > 0.01).collect();
            features.sort_by(|&a, &b| contribution(b).total_cmp(&contribution(a)));
            features.truncate(2);
            features
        };
        centred(inputs).rows().into_iter().map(of_row).collect()
    }
}

/// Chooses the L2 penalty by cross-validation over the programs, and fits all pairs with it.
pub(super) fn fit(pairs: &[Labelled]) -> Result<Weights, RankError> {
    // The loss cannot be computed if there are too few programs, or a fold has only one class.
    let losses = PENALTIES
        .into_iter()
        .filter_map(|penalty| Some((penalty, cross_validated_loss(pairs, penalty).ok()?)));
    let best = losses.min_by(|a, b| a.1.total_cmp(&b.1));
    fit_with_penalty(pairs, best.map_or(DEFAULT_PENALTY, |(penalty, _)| penalty))
}

/// The weighted log loss on held-out programs.
fn cross_validated_loss(pairs: &[Labelled], penalty: f64) -> Result<f64, RankError> {
    let scores = out_of_fold_scores(pairs, FOLDS, Seed::default(), |train| {
        let weights = fit_with_penalty(train, penalty)?;
        Ok(move |pair: &Labelled| Ok(weights.scores(pair.inputs.view())))
    })?;
    let mut loss = 0.0;
    for (pair, scores) in pairs.iter().zip(scores) {
        let probability = |(&label, score): (&bool, f64)| if label { score } else { 1.0 - score };
        let log_likelihood: f64 =
            pair.labels.iter().zip(scores).map(probability).map(f64::ln).sum();
        loss -= log_likelihood * row_weight(pair.labels.len() as f64);
    }
    Ok(loss)
}

fn fit_with_penalty(pairs: &[Labelled], penalty: f64) -> Result<Weights, RankError> {
    let mut data = to_dataset(pairs, centred, row_weight)?;
    // Each column's mean is zero, so its mean square is its variance.
    let squares = data.inputs.pow2().sum_axis(Axis(0)) / data.inputs.nrows() as f64;
    let scales: Array1<f64> = squares.sqrt() + MIN_SCALE;
    data.inputs /= &scales;
    let model = Logistic::new().l2(penalty).fit(&data)?;
    let weights =
        model.weights().iter().zip(scales).map(|(weight, scale)| weight / scale).collect();
    Ok(Weights { weights, intercept: model.intercept() })
}
