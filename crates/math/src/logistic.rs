//! Logistic regression.
//!
//! [`Logistic`] holds the penalty, which is always a Gaussian prior on the coefficients: an L2
//! penalty is the prior with mean zero. For two classes, the fitted [`LogisticModel`] keeps the
//! Hessian as the precision of its coefficients, so it can serve as the prior for the next batch of
//! data.

mod binary;
mod model;
mod multinomial;

use faultwise_core::{
    DataError, Dataset, InvalidSetting, Learner, Monitor, Silent, Table, check_finite,
    check_weights, encode_labels,
};
use ndarray::{Array2, ArrayView2, s};

use self::binary::BinaryProblem;
use self::model::Coefficients;
pub use self::model::LogisticModel;
use crate::Float;

const MAX_COLUMNS: usize = 2_000;
const MAX_CLASSES: usize = 2_000;

/// Weighted logistic regression with an L2 penalty, for up to 2,000 columns and 2,000 classes. The
/// labels may have any ordered type, and more than two classes get a multinomial model.
///
/// It minimizes the weighted sum of the rows' cross-entropies plus the penalty. The intercept is
/// not penalized, and the inputs are not scaled. With two classes, each step costs rows × columns².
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
    #[error("`predict` is for two classes, not {classes}: use `probabilities` or `labels`")]
    NotBinary { classes: usize },
    #[error("a prior is for two classes, but the targets have {classes}")]
    PriorForManyClasses { classes: usize },
    #[error("the fit was cancelled")]
    Cancelled,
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
        targets: &[usize],
        classes: usize,
        weights: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Coefficients, LogisticError> {
        let (rows, columns) = inputs.dim();
        check_finite("inputs", inputs)?;
        InvalidSetting::at_most("columns", columns, MAX_COLUMNS)?;
        DataError::same_rows("targets", rows, targets.len())?;
        if classes > MAX_CLASSES {
            return Err(DataError::TooManyClasses { found: classes, max: MAX_CLASSES }.into());
        }
        let weights = weights.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        check_weights(&weights, rows)?;
        let (mean, precision) = match &self.0 {
            Penalty::L2(l2) => {
                InvalidSetting::positive("l2", *l2)?;
                if classes > 2 {
                    return multinomial::fit(inputs, targets, classes, &weights, *l2, monitor);
                }
                (vec![0.0; columns], Array2::eye(columns) * *l2)
            }
            Penalty::Prior { .. } if classes > 2 => {
                return Err(LogisticError::PriorForManyClasses { classes });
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
        let targets = targets.iter().map(|&class| class == 1).collect();
        BinaryProblem { design, targets, weights, mean, precision }.minimize(monitor)
    }
}

impl<X: Table<Cell: Float>, Y: Table<Cell: Ord + Clone>> Learner<Dataset<X, Y>> for Logistic {
    type Model = LogisticModel<Y::Cell>;
    type Error = LogisticError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, LogisticError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, LogisticError> {
        let labels = data.targets.table();
        DataError::same_columns("targets", 1, labels.ncols())?;
        let (classes, targets) = encode_labels(labels);
        let inputs = data.inputs.table().mapv(Float::widen);
        let weights = data.weights.as_deref();
        let coefficients = self.solve(inputs.view(), &targets, classes.len(), weights, monitor)?;
        Ok(LogisticModel { classes, coefficients })
    }
}
