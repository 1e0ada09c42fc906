//! Applying a metric to a model, so that the metric gets the output that it needs.

use num_traits::Float;

use super::{
    Accuracy, BalancedAccuracy, F1, MacroF1, MostProbableAccuracy, NegBalancedLogLoss,
    NegLabelLogLoss, NegLogLoss, NegMeanAbsoluteError, NegMeanSquaredError, Precision, Predictions,
    R2, Recall, RocAuc,
};
use crate::classifier::{checked_classes, position};
use crate::{
    BoxError, ClassOutput, ClassPredictor, Classes, DataError, Dataset, Predictor, Scorer, Table,
    encode_labels,
};

/// Adapts a metric to the scoring closure that
/// [`CrossValidation::new`](crate::CrossValidation::new) expects. The closure scores a model on a
/// data set, using its weights.
///
/// A metric of classes gets a classifier's labels, scores or probabilities, whichever it needs.
/// Any other metric gets the model's predictions.
pub fn by<Model, X, Y, Route>(
    metric: impl Metric<Model, X, Y, Route>,
) -> impl Fn(&Model, &Dataset<X, Y>) -> Result<f64, BoxError> {
    move |model, data| metric.evaluate(model, data)
}

/// Like [`by`], but the metric always gets the output of [`Predictor::predict`]. You must make sure
/// that this is what it needs.
pub fn by_prediction<Model, X, Y, Output, PredictError, M>(
    metric: M,
) -> impl Fn(&Model, &Dataset<X, Y>) -> Result<f64, BoxError>
where
    Model: for<'a> Predictor<&'a X, Output = Output, Error = PredictError>,
    Y: Table,
    Output: Table,
    PredictError: Into<BoxError>,
    M: for<'a> Scorer<Predictions<'a, Output::Cell, Y::Cell>, Error: Into<BoxError>>,
{
    move |model, data| score(&metric, &model.predict(&data.inputs).map_err(Into::into)?, data)
}

fn score<X, Y: Table, Output: Table, M>(
    metric: &M,
    predicted: &Output,
    data: &Dataset<X, Y>,
) -> Result<f64, BoxError>
where
    M: for<'a> Scorer<Predictions<'a, Output::Cell, Y::Cell>, Error: Into<BoxError>>,
{
    let weights = data.weights.as_deref();
    let samples = Predictions { weights, ..Predictions::new(predicted, &data.targets) };
    metric.score(&samples).map_err(Into::into)
}

/// A metric that judges one output of a classifier. It gets a column for each class in ascending
/// order, and the index of each row's true class.
pub trait ClassMetric: for<'a> Scorer<Predictions<'a, f64, usize>, Error = DataError> {
    /// The output that it needs.
    const NEEDS: ClassOutput;
}

macro_rules! class_metrics {
    ($output:ident: $($metric:ty),*) => {$(
        impl ClassMetric for $metric {
            const NEEDS: ClassOutput = ClassOutput::$output;
        }
    )*};
}
class_metrics!(Labels: MostProbableAccuracy, Precision, Recall, F1, MacroF1, BalancedAccuracy);
class_metrics!(Scores: RocAuc);
class_metrics!(Probabilities: NegLogLoss, NegBalancedLogLoss);

/// A metric that [`by`] can apply to `Model`, on inputs `X` and targets `Y`.
///
/// The compiler infers `Route`, which is one of the types in [`route`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot score the model `{Model}` on the targets `{Y}`",
    note = "a metric of classes needs a model that implements `Classes` and `ClassPredictor`",
    note = "to score the output of `predict` as it is, use `metrics::by_prediction`"
)]
pub trait Metric<Model, X, Y, Route> {
    /// Scores `model` on `data`.
    ///
    /// # Errors
    /// Fails if the model cannot give what the metric needs, or the score is undefined.
    fn evaluate(&self, model: &Model, data: &Dataset<X, Y>) -> Result<f64, BoxError>;
}

/// The ways in which a [`Metric`] gets a model's output. At most one applies in each case, because
/// no float is `Ord`. Rust does not rely on that, so these types keep the implementations apart.
pub mod route {
    /// The targets are floats, and the metric gets the predictions.
    #[derive(Debug)]
    pub enum FloatTargets {}

    /// The targets are not floats, and the metric compares them with the predictions.
    #[derive(Debug)]
    pub enum Prediction {}

    /// The targets are labels, and the metric gets a classifier's output.
    #[derive(Debug)]
    pub enum Classifier {}
}

/// Implements [`Metric`] by scoring the predictions, for targets whose cells have these bounds.
macro_rules! score_predictions {
    ($metric:ty $(, generic $generic:ident)?; $route:ident; $($cell_bounds:tt)*) => {
        impl<Model, X, Y, Output, E, $($generic)?> Metric<Model, X, Y, route::$route> for $metric
        where
            Model: for<'a> Predictor<&'a X, Output = Output, Error = E>,
            Y: Table<Cell: $($cell_bounds)*>,
            Output: Table,
            E: Into<BoxError>,
            Self: for<'a> Scorer<Predictions<'a, Output::Cell, Y::Cell>, Error: Into<BoxError>>,
        {
            fn evaluate(&self, model: &Model, data: &Dataset<X, Y>) -> Result<f64, BoxError> {
                score(self, &model.predict(&data.inputs).map_err(Into::into)?, data)
            }
        }
    };
}
score_predictions!(M, generic M; FloatTargets; Float);
score_predictions!(Accuracy; Prediction; Eq);
score_predictions!(R2; Prediction; Ord);
score_predictions!(NegMeanSquaredError; Prediction; Ord);
score_predictions!(NegMeanAbsoluteError; Prediction; Ord);
score_predictions!(NegLabelLogLoss; Prediction; Ord);

impl<Model, X, Y, M> Metric<Model, X, Y, route::Classifier> for M
where
    M: ClassMetric,
    Model: Classes<Y::Cell> + for<'a> ClassPredictor<&'a X, Error: Into<BoxError>>,
    Y: Table<Cell: Ord + Clone>,
{
    fn evaluate(&self, model: &Model, data: &Dataset<X, Y>) -> Result<f64, BoxError> {
        let labels = data.targets.table();
        let mut all_labels = checked_classes(model)?;
        DataError::same_columns("targets", 1, labels.ncols())?;
        // These rows may lack a class that the model knows, or have one that it has never seen.
        all_labels.extend(labels.iter().cloned());
        let (classes, _) = encode_labels(&all_labels);
        if classes.len() < 2 {
            return Err(DataError::OneTarget { needs: "a metric of classes" }.into());
        }
        let predicted = M::NEEDS.compute(model, &data.inputs, &classes)?;
        let actual = labels.map(|label| position(&classes, label));
        let weights = data.weights.as_deref();
        Ok(self.score(&Predictions { weights, ..Predictions::new(&predicted, &actual) })?)
    }
}

/// This is the accuracy of a classifier whose `predict` gives probabilities instead of labels.
impl<Model, X, Y, Output> Metric<Model, X, Y, route::Classifier> for Accuracy
where
    Model: for<'a> Predictor<&'a X, Output = Output>,
    Output: Table<Cell: Float>,
    MostProbableAccuracy: Metric<Model, X, Y, route::Classifier>,
{
    fn evaluate(&self, model: &Model, data: &Dataset<X, Y>) -> Result<f64, BoxError> {
        MostProbableAccuracy.evaluate(model, data)
    }
}
