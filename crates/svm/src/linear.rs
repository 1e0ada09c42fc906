//! Linear models for large data, above all sparse data such as text.
//!
//! Each model minimizes a penalty on its weights, plus C times the sum of the rows' losses. The
//! intercept is the weight of a constant *bias column*, and is penalized like the others. More than
//! two classes are learned one against the rest, or by Crammer and Singer's joint loss.
//!
//! [`train`] turns data into such problems, and [`solve`] gives each to [`dual`] coordinate descent
//! or to [`newton`]'s method.

mod classification;
mod classifier;
mod coefficients;
mod columns;
mod dual;
mod matrix;
mod newton;
mod problem;
mod regression;
mod report;
mod row;
mod settings;
mod shuffle;
mod solve;
mod train;

pub use self::classification::{LinearSvc, LogisticRegression, SvcLoss};
pub use self::classifier::LinearClassifier;
pub use self::coefficients::Coefficients;
pub(crate) use self::coefficients::{MAX_WEIGHTS, class_probabilities};
pub(crate) use self::matrix::Matrix;
pub(crate) use self::problem::{Context, Loss, Stopping};
pub use self::regression::{LinearRegressor, LinearSvr};
pub use self::report::{LinearReport, LinearSummary};
#[cfg(feature = "libsvm")]
pub(crate) use self::train::Fit;
pub(crate) use self::train::{Classes, Targets, Trainer};

/// The penalty on the weights of a linear model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Penalty {
    /// The sum of their magnitudes. It sets many weights to zero, and so selects features.
    L1,
    /// Half the sum of their squares.
    #[default]
    L2,
}
