//! The default ranker, a logistic regression. Only the order within a program matters, so each feature is
//! centred on its mean over that program's invariants.
//!
//! It is trained on *pairs*: buggy programs whose invariants are labelled by their fixes.

use faultwise_core::ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use faultwise_core::{
    ColumnStatistics, CrossValidation, Gene, GridSearch, Learner, Monitor, Scaler, Seed, Silent,
    Space, Stop, Transform, TuneError, ValidationError, tune,
};
use faultwise_math::Logistic;
use serde::{Deserialize, Serialize};

use super::error::RankError;
use super::labelled::{Labelled, program_folds, to_dataset};

/// The L2 penalties that cross-validation chooses from.
const PENALTIES: [f64; 5] = [3.0, 10.0, 30.0, 100.0, 300.0];
/// The penalty to use if there are too few programs for cross-validation.
const DEFAULT_PENALTY: f64 = 30.0;
const FOLDS: usize = 4;
/// This is added to each feature's standard deviation, so that scaling does not inflate a rare flag.
const DEVIATION_OFFSET: f64 = 0.3;
/// A feature that adds less than this to the log-odds is not given as a reason for a score.
const MIN_CONTRIBUTION: f64 = 0.01;
/// The rows of a program with this many invariants have weight 1.
const TYPICAL_INVARIANTS: f64 = 25.0;
/// A program with fewer invariants is weighted as if it had this many, so that no row dominates.
const MIN_INVARIANTS: f64 = 3.0;

/// A fitted logistic regression, with one weight for each feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LogisticModel {
    pub(super) weights: Vec<f64>,
    intercept: f64,
}

/// Subtracts each column's mean.
fn centred(inputs: ArrayView2<'_, f64>) -> Array2<f64> {
    match inputs.mean_axis(Axis(0)) {
        Some(means) => &inputs - &means,
        None => inputs.to_owned(),
    }
}

/// The weight of each row of a program. It makes a program count by the square root of its number
/// of invariants.
fn row_weight(invariants: f64) -> f64 {
    (TYPICAL_INVARIANTS / invariants.max(MIN_INVARIANTS)).sqrt()
}

impl LogisticModel {
    /// For each invariant of one program, the probability that it reveals the fault.
    pub(super) fn scores(&self, inputs: ArrayView2<'_, f64>) -> Vec<f64> {
        let logits = centred(inputs).dot(&ArrayView1::from(&self.weights)) + self.intercept;
        logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect()
    }

    /// For each row, the two above-average features that raise its score most.
    pub(super) fn top_features(&self, inputs: ArrayView2<'_, f64>) -> Vec<Vec<usize>> {
        let find_top = |row: ArrayView1<'_, f64>| {
            let contribution = |feature: usize| row[feature].max(0.0) * self.weights[feature];
            let mut features: Vec<usize> = (0..row.len())
                .filter(|&feature| contribution(feature) > MIN_CONTRIBUTION)
                .collect();
            features.sort_by(|&a, &b| contribution(b).total_cmp(&contribution(a)));
            features.truncate(2);
            features
        };
        centred(inputs).rows().into_iter().map(find_top).collect()
    }

    /// The weighted log-likelihood of the labels of `pairs`.
    fn log_likelihood(&self, pairs: &[Labelled]) -> f64 {
        let mut total = 0.0;
        for pair in pairs {
            let weight = row_weight(pair.labels.len() as f64);
            for (&label, score) in pair.labels.iter().zip(self.scores(pair.inputs.view())) {
                let probability = if label { score } else { 1.0 - score };
                total += weight * probability.ln();
            }
        }
        total
    }
}

/// Chooses the L2 penalty by cross-validation over the programs, and fits all pairs with it.
pub(super) fn fit(pairs: &[Labelled], monitor: &dyn Monitor) -> Result<LogisticModel, RankError> {
    let learner = tuned(pairs, monitor)?.unwrap_or(Penalized { l2: DEFAULT_PENALTY });
    learner.fit_with(&pairs.to_vec(), monitor)
}

/// The learner that best predicts held-out programs. There is none if there are too few programs,
/// or a fold has only one class.
fn tuned(pairs: &[Labelled], monitor: &dyn Monitor) -> Result<Option<Penalized>, RankError> {
    let Ok(folds) = program_folds(pairs, FOLDS, Seed::default()) else { return Ok(None) };
    let evaluate = |model: &LogisticModel, test: &Vec<Labelled>| {
        Ok::<_, RankError>(model.log_likelihood(test))
    };
    let validation = CrossValidation::new(pairs, &folds, evaluate).monitor(monitor);
    let space = Space::new([Gene::Categorical(PENALTIES.len())]).expect("there are penalties");
    let grid = GridSearch::new().steps(PENALTIES.len()).refinements(0);
    let build = |point: &[f64]| Penalized { l2: PENALTIES[point[0] as usize] };
    match tune(&grid, &space, build, &validation) {
        Ok(best) if best.search.stop == Stop::Cancelled => Err(RankError::Cancelled),
        Ok(best) => Ok(Some(best.learner)),
        Err(TuneError::AllFailed { cause, .. })
            if matches!(cause.downcast_ref(), Some(ValidationError::Cancelled)) =>
        {
            Err(RankError::Cancelled)
        }
        Err(_) => Ok(None),
    }
}

/// The logistic regression with a fixed penalty.
struct Penalized {
    l2: f64,
}

impl Learner<Vec<Labelled>> for Penalized {
    type Model = LogisticModel;
    type Error = RankError;

    fn fit(&self, pairs: &Vec<Labelled>) -> Result<LogisticModel, RankError> {
        self.fit_with(pairs, &Silent)
    }

    fn fit_with(
        &self,
        pairs: &Vec<Labelled>,
        monitor: &dyn Monitor,
    ) -> Result<LogisticModel, RankError> {
        let mut data = to_dataset(pairs, centred, row_weight)?;
        let columns = ColumnStatistics::from_table(data.inputs.view(), None)?;
        let factors =
            columns.iter().map(|column| (column.deviation + DEVIATION_OFFSET).recip()).collect();
        let scaler = Scaler::new(vec![0.0; columns.len()], factors)?;
        data.inputs = scaler.transform(data.inputs.view())?;
        let model = Logistic::new().l2(self.l2).fit_with(&data, monitor)?;
        let weights = model.weights().iter().zip(scaler.factors());
        let weights = weights.map(|(weight, factor)| weight * factor).collect();
        Ok(LogisticModel { weights, intercept: model.intercept() })
    }
}
