//! The weights of a linear model, and the scores that they give.

use faultwise_core::argmax;
use faultwise_math::{Float, InputView};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::LinearReport;
use crate::SvmError;

/// The most weights that a model may have, which take 2 GiB.
pub(crate) const MAX_WEIGHTS: usize = 1 << 28;

/// The weights and intercepts of a linear model. Each *output* is a score: a regressor has one, and
/// so has a classifier of two classes. Other classifiers have one for each class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coefficients {
    pub(crate) weights: Array2<f64>,
    /// The weight of the bias column in each output.
    pub(crate) bias_weights: Array1<f64>,
    /// The value in the bias column.
    pub(crate) bias: f64,
    pub(crate) report: Option<LinearReport>,
}

impl Coefficients {
    /// The weights, with a row for each feature and a column for each output.
    pub fn weights(&self) -> ArrayView2<'_, f64> {
        self.weights.view()
    }

    /// The intercept of each output.
    pub fn intercepts(&self) -> Array1<f64> {
        &self.bias_weights * self.bias
    }

    /// How training went. A model read from LIBLINEAR's file has no report.
    pub fn report(&self) -> Option<&LinearReport> {
        self.report.as_ref()
    }

    /// Returns the outputs for each row. Columns that have no weight are ignored.
    pub(crate) fn scores<F: Float>(
        &self,
        inputs: InputView<'_, F>,
    ) -> Result<Array2<f64>, SvmError> {
        let rows = match inputs {
            InputView::Dense(table) => table.nrows(),
            InputView::Sparse(table) => table.rows(),
        };
        let (features, outputs) = self.weights.dim();
        let weights = self.weights.as_standard_layout();
        let weights = weights.as_slice().expect("the layout is standard");
        let intercepts = self.intercepts();
        let mut scores = vec![0.0; rows * outputs];
        scores.par_chunks_mut(outputs).enumerate().with_min_len(256).for_each(|(row, scores)| {
            let add = |(column, value): (usize, F)| {
                if column < features {
                    for (score, weight) in scores.iter_mut().zip(&weights[column * outputs..]) {
                        *score += weight * value.widen();
                    }
                }
            };
            match inputs {
                InputView::Dense(table) => table.row(row).iter().copied().enumerate().for_each(add),
                InputView::Sparse(table) => table.row(row).iter().for_each(add),
            }
            for (score, intercept) in scores.iter_mut().zip(&intercepts) {
                *score += intercept;
            }
        });
        if let Some(position) = scores.iter().position(|score| !score.is_finite()) {
            return Err(SvmError::OutputOverflow { row: position / outputs });
        }
        Ok(Array2::from_shape_vec((rows, outputs), scores).expect("each row has all outputs"))
    }
}

/// Returns the class with the highest score. A single score is for class 0 and against class 1.
pub(crate) fn winner(scores: ArrayView1<'_, f64>) -> usize {
    if scores.len() == 1 { usize::from(scores[0] <= 0.0) } else { argmax(scores) }
}

/// Turns the scores of logistic regression into a probability for each class. Each score gives one
/// against the rest, and those are scaled to add up to 1.
pub(crate) fn class_probabilities(mut scores: Array2<f64>) -> Array2<f64> {
    if scores.ncols() == 1 {
        scores = ndarray::concatenate![Axis(1), scores, -&scores];
    }
    for mut row in scores.rows_mut() {
        // The shift keeps the sum from vanishing when all scores are far below zero.
        let shift = row.fold(f64::MIN, |largest, &score| largest.max(score)).min(0.0);
        row.mapv_inplace(|score| 1.0 / (shift.exp() + (shift - score).exp()));
        row /= row.sum();
    }
    scores
}
