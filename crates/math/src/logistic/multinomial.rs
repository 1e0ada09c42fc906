//! Logistic regression of more than two classes (softmax regression), by L-BFGS.
//!
//! The search runs on centred and rescaled columns, so that their units do not slow it down. The
//! penalty is converted to match, which leaves the minimum where it is.

use faultwise_core::{ColumnStatistics, FromStart, Monitor, Optimizer, Stop};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, s};

use super::LogisticError;
use super::model::Coefficients;
use crate::Lbfgs;

const MAX_ITERATIONS: u64 = 10_000;
const TOLERANCE: f64 = 1e-7;

/// Fits one row of weights and an intercept for each class. `targets` holds class indices.
pub(super) fn fit(
    inputs: ArrayView2<'_, f64>,
    targets: &[usize],
    classes: usize,
    row_weights: &[f64],
    l2: f64,
    monitor: &dyn Monitor,
) -> Result<Coefficients, LogisticError> {
    let columns = inputs.ncols();
    let total_weight: f64 = row_weights.iter().sum();
    let statistics = ColumnStatistics::from_table(inputs, Some(row_weights))?;
    let means: Array1<f64> = statistics.iter().map(|column| column.mean).collect();
    // The curvature along a weight comes from the column's spread and from the penalty.
    let penalty_spread = (l2 / total_weight).sqrt();
    let scales: Array1<f64> =
        statistics.iter().map(|column| column.deviation.hypot(4.0 * penalty_spread)).collect();
    let mut design = Array2::ones((inputs.nrows(), columns + 1));
    design.slice_mut(s![.., ..columns]).assign(&((&inputs - &means) / &scales));
    let mut penalties = Array1::zeros(columns + 1);
    penalties.slice_mut(s![..columns]).assign(&(penalty_spread / &scales).pow2());

    let shape = (classes, columns + 1);
    let mean_loss = |point: &[f64], gradient: &mut [f64]| {
        let point = ArrayView2::from_shape(shape, point).expect("the point has this shape");
        let mut errors = design.dot(&point.t());
        let mut loss = 0.0;
        for ((mut row, &class), weight) in errors.outer_iter_mut().zip(targets).zip(row_weights) {
            let logit = row[class];
            loss += weight / total_weight * (softmax(row.view_mut()) - logit);
            row[class] -= 1.0;
            row *= weight / total_weight;
        }
        let penalty_gradient = &point * &penalties;
        ArrayViewMut2::from_shape(shape, gradient)
            .expect("the gradient has this shape")
            .assign(&(errors.t().dot(&design) + &penalty_gradient));
        loss + (penalty_gradient * point).sum() / 2.0
    };
    let problem = FromStart::new(vec![0.0; classes * (columns + 1)], mean_loss);
    let search = Lbfgs::new().iterations(MAX_ITERATIONS).tolerance(TOLERANCE);
    let minimum = search.minimize_with(&problem, monitor).or(Err(LogisticError::Degenerate))?;
    if minimum.stop == Stop::Cancelled {
        return Err(LogisticError::Cancelled);
    }

    let point = Array2::from_shape_vec(shape, minimum.point).expect("the point has this shape");
    let weights = &point.slice(s![.., ..columns]) / &scales;
    let intercepts = &point.index_axis(Axis(1), columns) - weights.dot(&means);
    Ok(Coefficients {
        weights: weights.iter().copied().collect(),
        intercepts: intercepts.to_vec(),
        precision: Array2::zeros((0, 0)),
        stop: minimum.stop,
    })
}

/// Turns logits into probabilities, and returns the logarithm of the sum of their exponentials.
pub(super) fn softmax(mut logits: ArrayViewMut1<'_, f64>) -> f64 {
    let max = logits.fold(f64::NEG_INFINITY, |max, &logit| logit.max(max));
    logits.mapv_inplace(|logit| (logit - max).exp());
    let sum = logits.sum();
    logits /= sum;
    max + sum.ln()
}
