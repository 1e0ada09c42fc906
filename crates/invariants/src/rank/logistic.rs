//! The default ranker. Only the order within a program matters, so it sees each feature less its mean
//! over that program's invariants.

use faultwise_core::ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use faultwise_core::{Learner, Seed};
use faultwise_math::Logistic;
use serde::{Deserialize, Serialize};

use super::method::{held_out, program_names, stacked};
use super::{Labelled, RankError};

/// The middle one serves where there are too few programs to choose.
const PENALTIES: [f64; 5] = [3.0, 10.0, 30.0, 100.0, 300.0];
const FOLDS: usize = 4;
/// Added to each feature's deviation, so that a rare flag is not blown up by scaling.
const MIN_SCALE: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Weights {
    pub(super) weights: Vec<f64>,
    intercept: f64,
}

fn centred(inputs: ArrayView2<'_, f64>) -> Array2<f64> {
    inputs.mean_axis(Axis(0)).map_or_else(|| inputs.to_owned(), |mean| &inputs - &mean)
}

/// Large programs have more to teach, but not in proportion.
fn weight(invariants: f64) -> f64 {
    (25.0 / invariants.max(3.0)).sqrt()
}

impl Weights {
    pub(super) fn scores(&self, inputs: ArrayView2<'_, f64>) -> Vec<f64> {
        let odds = centred(inputs).dot(&ArrayView1::from(&self.weights)) + self.intercept;
        odds.iter().map(|odds| 1.0 / (1.0 + (-odds).exp())).collect()
    }

    /// For each row, the two features that raise its score most by being high.
    pub(super) fn strongest(&self, inputs: ArrayView2<'_, f64>) -> Vec<Vec<usize>> {
        let of_row = |row: ArrayView1<'_, f64>| {
            let part = |feature: usize| row[feature].max(0.0) * self.weights[feature];
            let mut features: Vec<usize> = (0..row.len()).filter(|&at| part(at) > 0.01).collect();
            features.sort_by(|&one, &other| part(other).total_cmp(&part(one)));
            features.into_iter().take(2).collect()
        };
        centred(inputs).rows().into_iter().map(of_row).collect()
    }
}

/// Chooses the penalty by the loss on programs that are held out of `pairs`.
pub(super) fn fit(pairs: &[Labelled]) -> Result<Weights, RankError> {
    let loss = |penalty: f64| {
        let scores = held_out(pairs, FOLDS, Seed::default(), |train| {
            let weights = fit_with(train, penalty)?;
            Ok(move |pair: &Labelled| Ok(weights.scores(pair.inputs.view())))
        });
        let of_pair = |(pair, scores): (&Labelled, Vec<f64>)| {
            let chance = |(&label, score): (&bool, f64)| if label { score } else { 1.0 - score };
            let sum: f64 = pair.labels.iter().zip(scores).map(chance).map(f64::ln).sum();
            -sum * weight(pair.labels.len() as f64)
        };
        Some((penalty, pairs.iter().zip(scores.ok()?).map(of_pair).sum::<f64>()))
    };
    let tried =
        PENALTIES.into_iter().filter(|_| program_names(pairs).len() >= FOLDS).filter_map(loss);
    let best = tried.min_by(|one, other| one.1.total_cmp(&other.1));
    fit_with(pairs, best.map_or(PENALTIES[2], |(penalty, _)| penalty))
}

fn fit_with(pairs: &[Labelled], penalty: f64) -> Result<Weights, RankError> {
    let mut data = stacked(pairs, centred, weight)?;
    // Each column's mean is zero, so this is its deviation.
    let squares = data.inputs.pow2().sum_axis(Axis(0)) / data.inputs.nrows() as f64;
    let scales: Array1<f64> = squares.sqrt() + MIN_SCALE;
    data.inputs /= &scales;
    let model = Logistic::new().l2(penalty).fit(&data)?;
    let weights =
        model.weights().iter().zip(scales).map(|(weight, scale)| weight / scale).collect();
    Ok(Weights { weights, intercept: model.intercept() })
}
