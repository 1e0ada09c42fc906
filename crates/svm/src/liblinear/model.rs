//! A LIBLINEAR model, and prediction as its `predict` does it.

use faultwise_core::argmax;
use faultwise_math::InputView;
use ndarray::{ArrayView1, Axis, concatenate};

use super::{Examples, ExamplesError, Predictions, ReadError, SolverType};
use crate::SvmError;
use crate::linear::{Coefficients, class_probabilities};

/// The content of a LIBLINEAR model file.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) solver_type: SolverType,
    pub(super) labels: Vec<i32>,
    pub(super) has_bias: bool,
    pub(super) coefficients: Coefficients,
}

impl Model {
    /// The value of `-s` that it was trained with.
    pub fn solver_type(&self) -> SolverType {
        self.solver_type
    }

    /// The classes, in the order of the outputs. A single output is positive for the first class. A
    /// regressor has none.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// Whether it was trained with a bias column (`-B`).
    pub fn has_bias(&self) -> bool {
        self.has_bias
    }

    /// The weights, and how training went. Index `i` of a data file is feature `i - 1`.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }

    /// Predicts as LIBLINEAR's `predict` does, with `-b 1` if `probabilities` is true. Features that
    /// training never saw have a weight of 0.
    ///
    /// # Errors
    /// The model has no probabilities, a row has index 0, or its values are far too large.
    pub fn predict(
        &self,
        examples: &Examples,
        probabilities: bool,
    ) -> Result<Predictions, ExamplesError> {
        if probabilities && !self.solver_type.is_logistic() {
            return Err(ExamplesError::new(examples, SvmError::NoProbabilities));
        }
        check_indices(examples)?;
        let scores = self.coefficients.scores(InputView::Sparse(examples.inputs()));
        let scores = scores.map_err(|cause| ExamplesError::new(examples, cause))?;
        if self.solver_type.is_regression() {
            return Ok(Predictions::without_probabilities(scores));
        }
        // LIBLINEAR also writes models of one class, which always predict it.
        let last_class = self.labels.len() - 1;
        let label = |scores| f64::from(self.labels[winner(scores).min(last_class)]);
        let labels: Vec<f64> = scores.rows().into_iter().map(label).collect();
        if !probabilities {
            return Ok(Predictions::without_probabilities(labels));
        }
        let table = match last_class {
            0 => scores.mapv(|_| 1.0),
            1 => class_probabilities(concatenate![Axis(1), scores, -&scores]),
            _ => class_probabilities(scores),
        };
        Ok(Predictions::with_probabilities(labels, &self.labels, table))
    }
}

/// Returns the class with the highest score. A single score is for class 0 and against class 1.
pub(super) fn winner(scores: ArrayView1<'_, f64>) -> usize {
    if scores.len() == 1 { usize::from(scores[0] <= 0.0) } else { argmax(scores) }
}

/// Refuses index 0, for which a model file has no place.
pub(super) fn check_indices(examples: &Examples) -> Result<(), ReadError> {
    let Some(row) = examples.first_row_with_index_zero() else { return Ok(()) };
    let cause = "it has index 0, but a linear model numbers its features from 1; add 1 to each index \
                 (in scikit-learn, pass zero_based=False)";
    Err(examples.error_at(row, cause))
}
