//! Logistic regression by Newton's method.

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
/// The rows that are added to the Hessian at a time, so that they stay in the cache.
const BLOCK: usize = 256;
/// The share of the loss that a step must promise to remove.
const TOLERANCE: f64 = 1e-10;

/// Weighted logistic regression with an L2 penalty, for up to 2,000 columns.
///
/// It minimises the weighted sum of the rows' cross-entropies plus the penalty. The intercept is
/// not penalised, and the inputs are not scaled. Each step costs rows × columns².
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
    #[error("the loss has no single minimum: scale the inputs down, or raise the penalty")]
    Degenerate,
}

impl Default for Logistic {
    fn default() -> Self {
        Self(Penalty::L2(1.0))
    }
}

impl Logistic {
    /// A fit with an L2 penalty of 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the penalty `l2` / 2 times the sum of the squared weights. scikit-learn's C is 1 / `l2`.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self(Penalty::L2(l2))
    }

    /// Makes the penalty that of a Gaussian belief about the weights, in place of [`l2`](Self::l2).
    /// `precision` is the inverse of its covariance.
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

/// A point is the weights, then the intercept.
struct Problem {
    /// A row for each column of the inputs, then one of ones.
    design: Array2<f64>,
    targets: Vec<bool>,
    weights: Vec<f64>,
    mean: Vec<f64>,
    precision: Array2<f64>,
}

/// The loss at a point, and what its derivatives are made of.
struct Evaluation {
    loss: f64,
    chances: Vec<f64>,
    /// The penalty's gradient.
    pull: Vec<f64>,
}

impl Problem {
    fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.design.as_slice().unwrap_or_default().chunks_exact(self.targets.len())
    }

    fn logits(&self, point: &[f64]) -> Vec<f64> {
        let mut logits = vec![0.0; self.targets.len()];
        self.columns().zip(point).for_each(|(column, &by)| add_scaled(&mut logits, by, column));
        logits
    }

    /// The prior's mean, with an intercept that is about right for it.
    fn start(&self) -> Result<Vec<f64>, DataError> {
        let logits = self.logits(&self.mean);
        let rows = || (0..logits.len()).filter(|&row| self.weights[row] > 0.0);
        let of = |class| rows().filter(move |&row| self.targets[row] == class);
        let top = of(false).map(|row| logits[row]).fold(f64::NEG_INFINITY, f64::max);
        let odds: f64 = of(false).map(|row| self.weights[row] * (logits[row] - top).exp()).sum();
        let hits: f64 = of(true).map(|row| self.weights[row]).sum();
        if odds == 0.0 || hits == 0.0 {
            return Err(DataError::OneTarget { needs: "a logistic fit" });
        }
        Ok([&self.mean[..], &[hits.ln() - odds.ln() - top]].concat())
    }

    fn evaluate(&self, point: &[f64]) -> Evaluation {
        let away: Vec<f64> = point.iter().zip(&self.mean).map(|(at, mean)| at - mean).collect();
        let rows = self.precision.as_slice().unwrap_or_default().chunks_exact(away.len());
        let pull: Vec<f64> = rows.map(|row| dot(row, &away)).collect();
        let mut loss = dot(&pull, &away) / 2.0;
        let mut chances = self.logits(point);
        for ((logit, &hit), weight) in chances.iter_mut().zip(&self.targets).zip(&self.weights) {
            let (small, wrong_by) = ((-logit.abs()).exp(), if hit { -*logit } else { *logit });
            loss += weight * (wrong_by.max(0.0) + small.ln_1p());
            *logit = if *logit > 0.0 { 1.0 } else { small } / (1.0 + small);
        }
        Evaluation { loss, chances, pull }
    }

    fn derivatives(&self, at: &Evaluation) -> (Vec<f64>, Array2<f64>) {
        let rows = at.chances.iter().zip(&self.targets).zip(&self.weights);
        let (errors, roots): (Vec<f64>, Vec<f64>) = rows
            .map(|((p, &hit), w)| (w * (p - f64::from(hit)), (w * p * (1.0 - p)).sqrt()))
            .unzip();
        let mut gradient: Vec<f64> = self.columns().map(|column| dot(column, &errors)).collect();
        let size = self.mean.len();
        add_scaled(&mut gradient[..size], 1.0, &at.pull);

        let (mut gram, mut block) = (Matrix::zeros(size + 1, size + 1), Matrix::zeros(0, 0));
        for (index, roots) in roots.chunks(BLOCK).enumerate() {
            if block.grid().columns() != roots.len() {
                block = Matrix::zeros(size + 1, roots.len());
            }
            let mut scaled = block.grid_mut();
            for (i, column) in self.columns().enumerate() {
                let cells = scaled.row(i).iter_mut().zip(&column[index * BLOCK..]).zip(roots);
                cells.for_each(|((out, x), root)| *out = x * root);
            }
            add_lower_gram(block.grid(), gram.grid_mut());
        }
        let hessian = Array2::from_shape_fn((size + 1, size + 1), |(i, j)| {
            let (i, j) = (i.max(j), i.min(j));
            gram.grid().row(i)[j] + self.precision.get([i, j]).unwrap_or(&0.0)
        });
        (gradient, hessian)
    }

    fn minimize(&self) -> Result<LogisticModel, LogisticError> {
        let mut point = self.start()?;
        let mut here = self.evaluate(&point);
        let mut steps = 0;
        let (stop, hessian) = loop {
            let (gradient, hessian) = self.derivatives(&here);
            let mut step = gradient.clone();
            Cholesky::new(hessian.view()).or(Err(LogisticError::Degenerate))?.solve(&mut step);
            let promised = dot(&gradient, &step);
            if promised <= TOLERANCE * here.loss {
                add_scaled(&mut point, -1.0, &step);
                break (Stop::Converged, hessian);
            } else if steps == MAX_STEPS {
                break (Stop::Iterations, hessian);
            }
            let better = (0..60).map(|halvings| 0.5_f64.powi(halvings)).find_map(|length| {
                let mut next = point.clone();
                add_scaled(&mut next, -length, &step);
                let there = self.evaluate(&next);
                (there.loss <= here.loss - 1e-4 * length * promised).then_some((next, there))
            });
            let Some(better) = better else { break (Stop::Stalled, hessian) };
            (point, here) = better;
            steps += 1;
        };
        let size = self.mean.len();
        // The Schur complement: what is known of the weights whatever the intercept is.
        let (shared, own) = (hessian.row(size), hessian[[size, size]]);
        let precision = Array2::from_shape_fn((size, size), |(i, j)| {
            hessian[[i, j]] - shared[i] * shared[j] / own
        });
        let intercept = point[size];
        point.truncate(size);
        Ok(LogisticModel { weights: point, intercept, precision, stop })
    }
}

/// A fitted [`Logistic`]. It predicts each row's chance of being `true`.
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
