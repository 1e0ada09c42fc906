//! The weights of a linear model, and the scores that they give.

use faultwise_core::DataError;
use faultwise_math::{Float, InputView};
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::LinearReport;
use crate::SvmError;
use crate::rows::RowSource;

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

    pub(super) fn has_outputs(&self, count: usize) -> bool {
        self.weights.ncols() == count && self.bias_weights.len() == count
    }

    pub(super) fn set_intercepts(&mut self, intercepts: Array1<f64>) {
        self.bias_weights = intercepts;
        self.bias = 1.0;
    }

    /// Multiplies each output by `factor`, and adds `offset`.
    pub(super) fn rescale(&mut self, factor: f64, offset: f64) {
        // Adding zero turns a negative zero into a plain one.
        self.weights.mapv_inplace(|weight| weight * factor + 0.0);
        self.set_intercepts(self.intercepts() * factor + offset);
    }

    /// Checks the inputs, and returns their [`scores`](Self::scores). Sparse ones may have any width.
    pub(super) fn checked_scores<F: Float>(
        &self,
        inputs: InputView<'_, F>,
    ) -> Result<Array2<f64>, SvmError> {
        inputs.check()?;
        if let InputView::Dense(table) = inputs {
            DataError::same_columns("inputs", self.weights.nrows(), table.ncols())?;
        }
        self.scores(inputs)
    }

    /// Returns the outputs for each row. Columns that have no weight are ignored.
    pub(crate) fn scores<F: Float>(
        &self,
        inputs: InputView<'_, F>,
    ) -> Result<Array2<f64>, SvmError> {
        let rows = inputs.rows();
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

/// Turns each class's logistic score into its probability. Each score gives one
/// against the rest, and those are scaled to add up to 1.
pub(crate) fn class_probabilities(mut scores: Array2<f64>) -> Array2<f64> {
    for mut row in scores.rows_mut() {
        // The shift keeps the sum from vanishing when all scores are far below zero.
        let shift = row.fold(f64::MIN, |largest, &score| largest.max(score)).min(0.0);
        row.mapv_inplace(|score| 1.0 / (shift.exp() + (shift - score).exp()));
        row /= row.sum();
    }
    scores
}
