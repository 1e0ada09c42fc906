//! Logistic regression of two classes, by Newton's method with a backtracking line search.

use faultwise_core::{DataError, Monitor, Progress, Stop};
use ndarray::Array2;

use super::LogisticError;
use super::model::Coefficients;
use crate::Matrix;
use crate::factor::Cholesky;
use crate::product::add_lower_gram;
use crate::vector::{add_scaled, dot};

const MAX_STEPS: usize = 100;
/// The number of rows added to the Hessian at a time, chosen so that they stay in the cache.
const BLOCK_ROWS: usize = 256;
/// The fit has converged when a step is predicted to reduce the loss by less than this fraction.
const TOLERANCE: f64 = 1e-10;

/// The validated data and prior. A point consists of the coefficients followed by the intercept.
pub(super) struct BinaryProblem {
    /// The transposed inputs, followed by a row of ones for the intercept.
    pub(super) design: Array2<f64>,
    pub(super) targets: Vec<bool>,
    /// The weight of each sample.
    pub(super) weights: Vec<f64>,
    /// The mean of the prior.
    pub(super) mean: Vec<f64>,
    /// The precision of the prior.
    pub(super) precision: Array2<f64>,
}

/// The loss at a point, with the intermediate values that its derivatives need.
struct Evaluation {
    loss: f64,
    probabilities: Vec<f64>,
    penalty_gradient: Vec<f64>,
}

impl BinaryProblem {
    fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.design.as_slice().unwrap_or_default().chunks_exact(self.targets.len())
    }

    fn logits(&self, point: &[f64]) -> Vec<f64> {
        let mut logits = vec![0.0; self.targets.len()];
        for (column, &coefficient) in self.columns().zip(point) {
            add_scaled(&mut logits, coefficient, column);
        }
        logits
    }

    /// Returns the prior's mean, followed by an intercept that roughly matches the class
    /// frequencies.
    fn initial_point(&self) -> Result<Vec<f64>, DataError> {
        let logits = self.logits(&self.mean);
        let rows = || (0..logits.len()).filter(|&row| self.weights[row] > 0.0);
        let rows_of = |class| rows().filter(move |&row| self.targets[row] == class);
        let max_logit = rows_of(false).map(|row| logits[row]).fold(f64::NEG_INFINITY, f64::max);
        let odds: f64 =
            rows_of(false).map(|row| self.weights[row] * (logits[row] - max_logit).exp()).sum();
        let positive_weight: f64 = rows_of(true).map(|row| self.weights[row]).sum();
        if odds == 0.0 || positive_weight == 0.0 {
            return Err(DataError::OneTarget { needs: "a logistic fit" });
        }
        Ok([&self.mean[..], &[positive_weight.ln() - odds.ln() - max_logit]].concat())
    }

    fn evaluate(&self, point: &[f64]) -> Evaluation {
        let offset: Vec<f64> =
            point.iter().zip(&self.mean).map(|(value, mean)| value - mean).collect();
        let rows = self.precision.as_slice().unwrap_or_default().chunks_exact(offset.len());
        let penalty_gradient: Vec<f64> = rows.map(|row| dot(row, &offset)).collect();
        let mut loss = dot(&penalty_gradient, &offset) / 2.0;
        let mut probabilities = self.logits(point);
        for ((logit, &target), weight) in
            probabilities.iter_mut().zip(&self.targets).zip(&self.weights)
        {
            let exp_neg_abs = (-logit.abs()).exp();
            let negated_margin = if target { -*logit } else { *logit };
            loss += weight * (negated_margin.max(0.0) + exp_neg_abs.ln_1p());
            *logit = if *logit > 0.0 { 1.0 } else { exp_neg_abs } / (1.0 + exp_neg_abs);
        }
        Evaluation { loss, probabilities, penalty_gradient }
    }

    /// Returns the gradient and the Hessian of the loss.
    fn derivatives(&self, evaluation: &Evaluation) -> (Vec<f64>, Array2<f64>) {
        let rows = evaluation.probabilities.iter().zip(&self.targets).zip(&self.weights);
        let (errors, sqrt_weights): (Vec<f64>, Vec<f64>) = rows
            .map(|((p, &target), w)| (w * (p - f64::from(target)), (w * p * (1.0 - p)).sqrt()))
            .unzip();
        let mut gradient: Vec<f64> = self.columns().map(|column| dot(column, &errors)).collect();
        let size = self.mean.len();
        add_scaled(&mut gradient[..size], 1.0, &evaluation.penalty_gradient);

        let mut gram = Matrix::zeros(size + 1, size + 1);
        let mut block = Matrix::zeros(0, 0);
        for (index, sqrt_weights) in sqrt_weights.chunks(BLOCK_ROWS).enumerate() {
            if block.view().columns() != sqrt_weights.len() {
                block = Matrix::zeros(size + 1, sqrt_weights.len());
            }
            let mut scaled = block.view_mut();
            for (i, column) in self.columns().enumerate() {
                let cells =
                    scaled.row(i).iter_mut().zip(&column[index * BLOCK_ROWS..]).zip(sqrt_weights);
                for ((out, x), root) in cells {
                    *out = x * root;
                }
            }
            add_lower_gram(block.view(), gram.view_mut());
        }
        let hessian = Array2::from_shape_fn((size + 1, size + 1), |(i, j)| {
            // Only the lower triangle of the Gram matrix is filled.
            let lower = [i.max(j), i.min(j)];
            gram.view().row(lower[0])[lower[1]] + self.precision.get(lower).unwrap_or(&0.0)
        });
        (gradient, hessian)
    }

    /// Halves `step` until it gives a sufficient decrease (the Armijo condition). Returns the
    /// new point with its evaluation.
    fn line_search(
        &self,
        point: &[f64],
        step: &[f64],
        loss: f64,
        predicted_decrease: f64,
    ) -> Option<(Vec<f64>, Evaluation)> {
        for halvings in 0..60 {
            let length = 0.5_f64.powi(halvings);
            let mut next = point.to_vec();
            add_scaled(&mut next, -length, step);
            let evaluation = self.evaluate(&next);
            if evaluation.loss <= loss - 1e-4 * length * predicted_decrease {
                return Some((next, evaluation));
            }
        }
        None
    }

    pub(super) fn minimize(&self, monitor: &dyn Monitor) -> Result<Coefficients, LogisticError> {
        let mut point = self.initial_point()?;
        let mut current = self.evaluate(&point);
        let mut steps = 0;
        let (stop, hessian) = loop {
            Progress::new("iterations", steps as u64, None)
                .value(current.loss)
                .report_or(monitor, LogisticError::Cancelled)?;
            let (gradient, hessian) = self.derivatives(&current);
            let mut step = gradient.clone();
            Cholesky::new(hessian.view()).or(Err(LogisticError::Degenerate))?.solve(&mut step);
            let predicted_decrease = dot(&gradient, &step);
            if predicted_decrease <= TOLERANCE * current.loss {
                add_scaled(&mut point, -1.0, &step);
                break (Stop::Converged, hessian);
            } else if steps == MAX_STEPS {
                break (Stop::Iterations, hessian);
            }
            let Some(next) = self.line_search(&point, &step, current.loss, predicted_decrease)
            else {
                break (Stop::Stalled, hessian);
            };
            (point, current) = next;
            steps += 1;
        };
        let size = self.mean.len();
        // The Schur complement gives the precision of the weights with the intercept marginalized
        // out.
        let cross_terms = hessian.row(size);
        let intercept_term = hessian[[size, size]];
        let precision = Array2::from_shape_fn((size, size), |(i, j)| {
            hessian[[i, j]] - cross_terms[i] * cross_terms[j] / intercept_term
        });
        let intercept = point[size];
        point.truncate(size);
        Ok(Coefficients { weights: point, intercepts: vec![intercept], precision, stop })
    }
}
