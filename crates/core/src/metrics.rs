//! Metrics that compare predictions with true values. Higher is always better, so error measures
//! are negated.
//!
//! ```
//! use faultwise_core::Scorer;
//! use faultwise_core::metrics::{Predictions, RocAuc};
//!
//! let (predicted, actual) = (vec![0.1, 0.4, 0.35, 0.8], vec![false, false, true, true]);
//! assert_eq!(RocAuc.score(&Predictions::new(&predicted, &actual))?, 0.75);
//! # Ok::<(), faultwise_core::DataError>(())
//! ```
//!
//! Metrics of class probabilities take either one column with the probability of class 1 (for two
//! classes), or one column per class. The true values are a column of class indices, or a matrix
//! shaped like the predictions. A class index beyond the last column counts as a class to which the
//! model gave probability 0.

mod classification;
mod predictions;
mod regression;

pub use self::classification::{
    Accuracy, F1, MostProbableAccuracy, NegBalancedLogLoss, NegLabelLogLoss, NegLogLoss, RocAuc,
};
pub use self::predictions::{Number, Predictions};
pub use self::regression::{NegMeanAbsoluteError, NegMeanSquaredError, R2};
use crate::{BoxError, Dataset, Predictor, Scorer, Table};

/// Adapts a metric to the scoring closure that
/// [`CrossValidation::new`](crate::CrossValidation::new) expects. The closure predicts for a data
/// set's inputs, and scores the predictions against its targets, using its weights.
pub fn by<Model, X, Y, Output, PredictError, Metric>(
    metric: Metric,
) -> impl Fn(&Model, &Dataset<X, Y>) -> Result<f64, BoxError>
where
    Model: for<'a> Predictor<&'a X, Output = Output, Error = PredictError>,
    Y: Table,
    Output: Table,
    PredictError: Into<BoxError>,
    Metric: for<'a> Scorer<Predictions<'a, Output::Cell, Y::Cell>, Error: Into<BoxError>>,
{
    move |model, data| {
        let predicted = model.predict(&data.inputs).map_err(Into::into)?;
        let weights = data.weights.as_deref();
        let cases = Predictions { weights, ..Predictions::new(&predicted, &data.targets) };
        metric.score(&cases).map_err(Into::into)
    }
}
