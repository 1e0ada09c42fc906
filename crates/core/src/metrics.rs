//! Metrics that compare predictions with true values. Higher is always better, so error measures
//! are negated.
//!
//! ```
//! use faultwise_core::Scorer;
//! use faultwise_core::metrics::{Predictions, RocAuc};
//!
//! let predicted = vec![0.1, 0.4, 0.35, 0.8];
//! let actual = vec![false, false, true, true];
//! assert_eq!(RocAuc.score(&Predictions::new(&predicted, &actual))?, 0.75);
//! # Ok::<(), faultwise_core::DataError>(())
//! ```
//!
//! [`by`] applies a metric to a model, and gives it what it needs:
//!
//! | Metrics | Need |
//! |---|---|
//! | [`Accuracy`], [`Precision`], [`Recall`], [`F1`], [`MacroF1`], [`BalancedAccuracy`] | a classifier's labels |
//! | [`RocAuc`] | its scores |
//! | [`NegLogLoss`], [`NegBalancedLogLoss`] | its probabilities |
//! | [`R2`], [`NegMeanSquaredError`], [`NegMeanAbsoluteError`], [`NegLabelLogLoss`] | predicted numbers |
//!
//! Of two classes, the one with the greater label is the positive class: `true`, `+1` or `"yes"`.
//!
//! Called directly, [`Accuracy`] and [`ConfusionMatrix`] take labels. The other metrics of classes
//! take either one column with the probability of class 1 (for two classes), or one column per
//! class. The true values are a column of class indices, or a matrix shaped like the predictions.
//! A class index beyond the last column counts as a class to which the model gave probability 0.

mod classification;
mod confusion;
mod evaluation;
mod predictions;
mod regression;

pub use self::classification::{
    Accuracy, BalancedAccuracy, F1, MacroF1, MostProbableAccuracy, NegBalancedLogLoss,
    NegLabelLogLoss, NegLogLoss, Precision, Recall, RocAuc,
};
pub use self::confusion::ConfusionMatrix;
pub use self::evaluation::{ClassMetric, Metric, by, by_prediction, route};
pub use self::predictions::{Number, Predictions};
pub use self::regression::{NegMeanAbsoluteError, NegMeanSquaredError, R2};
