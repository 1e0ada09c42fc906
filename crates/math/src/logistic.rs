//! Logistic regression by Newton's method with a backtracking line search.
//!
//! [`Logistic`] holds the penalty, which is always a Gaussian prior on the coefficients: an L2
//! penalty is the prior with mean zero. The fitted [`LogisticModel`] keeps the Hessian as the
//! precision of its coefficients, so it can serve as the prior for the next batch of data.

use faultwise_core::{
    DataError, Dataset, InvalidSetting, Learner, Predictor, Stop, Table, check_finite,
    check_weights,
};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::Matrix;
use crate::factor::Cholesky;
use crate::product::add_lower_gram;
use crate::vector::{add_scaled, dot};

const MAX_COLUMNS: usize = 2_000;
const MAX_STEPS: usize = 100;
/// The number of rows added to the Hessian at a time, chosen so that they stay in the cache.
const BLOCK_ROWS: usize = 256;
/// The fit has converged when a step is predicted to reduce the loss by less than this fraction.
const TOLERANCE: f64 = 1e-10;

/// Weighted logistic regression with an L2 penalty, for up to 2,000 columns.
///
/// It minimizes the weighted sum of the rows' cross-entropies plus the penalty. The intercept is
/// not penalized, and the inputs are not scaled. Each step costs rows × columns².
///
/// ```
/// use faultwise_math::ndarray::array;
/// use faultwise_math::{Dataset, Learner, Logistic, Predictor};
///
/// let hours = array![[0.0], [1.0], [2.0], [3.0]];
/// let data = Dataset::new(&hours, vec![false, false, true, true]).weighted([1.0, 2.0, 2.0, 1.0]);
/// let model = Logistic::new().l2(0.1).fit(&data)?;
/// assert!((model.predict(array![[1.5]])?[0] - 0.5).abs() < 1e-6);
///
/// // Later rows refine the fit without the earlier ones.
/// let later = Dataset::new(array![[1.0], [2.0]], vec![true, false]);
/// let refined = Logistic::new().prior(model.weights(), model.precision()).fit(&later)?;
/// assert!(refined.weights()[0] < model.weights()[0]);
/// # Ok::<(), faultwise_math::LogisticError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Logistic(Penalty);

#[derive(Clone, Debug, PartialEq)]
enum Penalty {
    L2(f64),
    Prior { mean: Vec<f64>, precision: Array2<f64> },
}

/// Why a logistic model could not be fitted or used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum LogisticError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("the loss has no unique minimum: scale the inputs down, or raise the penalty")]
    Degenerate,
}

impl Default for Logistic {
    fn default() -> Self {
        Self(Penalty::L2(1.0))
    }
}

impl Logistic {
    /// Creates the learner with an L2 penalty of 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the penalty to `l2 / 2` times the sum of the squared weights. scikit-learn's `C` is
    /// `1 / l2`.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self(Penalty::L2(l2))
    }

    /// Replaces the [`l2`](Self::l2) penalty with a Gaussian prior on the weights. `precision` is
    /// the inverse of the prior's covariance.
    #[must_use]
    pub fn prior(self, mean: &[f64], precision: ArrayView2<'_, f64>) -> Self {
        let precision = precision.as_standard_layout().into_owned();
        Self(Penalty::Prior { mean: mean.to_vec(), precision })
    }

    fn solve(
        &self,
        inputs: ArrayView2<'_, f64>,
        targets: ArrayView2<'_, bool>,
        weights: Option<&[f64]>,
    ) -> Result<LogisticModel, LogisticError> {
        let (rows, columns) = inputs.dim();
        check_finite("inputs", inputs)?;
        InvalidSetting::at_most("columns", columns, MAX_COLUMNS)?;
        DataError::same_rows("targets", rows, targets.nrows())?;
        DataError::same_columns("targets", 1, targets.ncols())?;
        let weights = weights.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        check_weights(&weights, rows)?;
        let (mean, precision) = match &self.0 {
            Penalty::L2(l2) => {
                InvalidSetting::positive("l2", *l2)?;
                (vec![0.0; columns], Array2::eye(columns) * *l2)
            }
            Penalty::Prior { mean, precision } => {
                DataError::same_rows("prior's means", columns, mean.len())?;
                DataError::same_rows("prior's precisions", columns, precision.nrows())?;
                DataError::same_columns("prior's precisions", columns, precision.ncols())?;
                check_finite("prior's means", mean.table())?;
                check_finite("prior's precisions", precision.view())?;
                (mean.clone(), precision.clone())
            }
        };
        let mut design = Array2::ones((columns + 1, rows));
        design.slice_mut(s![..columns, ..]).assign(&inputs.t());
        let targets = targets.iter().copied().collect();
        Problem { design, targets, weights, mean, precision }.minimize()
    }
}

impl<X: Table<Cell = f64>, Y: Table<Cell = bool>> Learner<Dataset<X, Y>> for Logistic {
    type Model = LogisticModel;
    type Error = LogisticError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<LogisticModel, LogisticError> {
        self.solve(data.inputs.table(), data.targets.table(), data.weights.as_deref())
    }
}

/// The validated data and prior. A point consists of the coefficients followed by the intercept.
struct Problem {
    /// The transposed inputs, followed by a row of ones for the intercept.
    design: Array2<f64>,
    targets: Vec<bool>,
    /// The weight of each sample.
    weights: Vec<f64>,
    mean: Vec<f64>,
    precision: Array2<f64>,
}

/// The loss at a point, with the intermediate values that its derivatives need.
struct Evaluation {
    loss: f64,
    probabilities: Vec<f64>,
    penalty_gradient: Vec<f64>,
}

impl Problem {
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
            let (i, j) = (i.max(j), i.min(j));
            gram.view().row(i)[j] + self.precision.get([i, j]).unwrap_or(&0.0)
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

    fn minimize(&self) -> Result<LogisticModel, LogisticError> {
        let mut point = self.initial_point()?;
        let mut current = self.evaluate(&point);
        let mut steps = 0;
        let (stop, hessian) = loop {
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
        Ok(LogisticModel { weights: point, intercept, precision, stop })
    }
}

/// A model fitted by [`Logistic`]. It predicts the probability that each row's target is `true`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogisticModel {
    weights: Vec<f64>,
    intercept: f64,
    precision: Array2<f64>,
    stop: Stop,
}

impl LogisticModel {
    /// The weight of each column.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The log odds of a row of zeros.
    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// The inverse of the weights' covariance, by Laplace's approximation.
    pub fn precision(&self) -> ArrayView2<'_, f64> {
        self.precision.view()
    }

    /// Why the fit ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }
}

faultwise_core::approximately!(
    /// Compares the weights and the intercept.
    LogisticModel,
    |a, b, epsilon, relative| {
        a.weights[..].relative_eq(&b.weights, epsilon, relative)
            && a.intercept.relative_eq(&b.intercept, epsilon, relative)
    }
);

impl<X: Table<Cell = f64>> Predictor<X> for LogisticModel {
    type Output = Array1<f64>;
    type Error = LogisticError;

    fn predict(&self, inputs: X) -> Result<Array1<f64>, LogisticError> {
        let inputs = inputs.table();
        check_finite("inputs", inputs)?;
        DataError::same_columns("inputs", self.weights.len(), inputs.ncols())?;
        Ok(inputs.map_axis(Axis(1), |row| {
            let logit =
                row.iter().zip(&self.weights).fold(self.intercept, |sum, (x, w)| sum + x * w);
            1.0 / (1.0 + (-logit).exp())
        }))
    }
}
