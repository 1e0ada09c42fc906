//! A fitted logistic regression.

use faultwise_core::model_file::Stored;
use faultwise_core::{ClassPredictor, Classes, DataError, Predictor, Stop, Table, check_finite};
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::LogisticError;
use super::multinomial::softmax;
use crate::Float;

/// The result of a fit. Two classes share one row of weights and one intercept, which favour the
/// second class. More classes have a row and an intercept each.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Coefficients {
    pub(super) weights: Vec<f64>,
    pub(super) intercepts: Vec<f64>,
    pub(super) precision: Array2<f64>,
    pub(super) stop: Stop,
}

/// A model fitted by [`Logistic`](crate::Logistic), for labels `L`.
///
/// With two classes, `predict` gives the probability of the greater label, such as `true`. For
/// labels, and for more classes, use [`ClassPredictor`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredModel<L>", into = "StoredModel<L>")]
#[serde(bound(serialize = "L: Serialize + Clone", deserialize = "L: DeserializeOwned"))]
pub struct LogisticModel<L = bool> {
    pub(super) classes: Vec<L>,
    pub(super) coefficients: Coefficients,
}

impl<L> LogisticModel<L> {
    /// The weight of each column. With more than two classes, one class's weights follow another's.
    pub fn weights(&self) -> &[f64] {
        &self.coefficients.weights
    }

    /// The first of the [`intercepts`](Self::intercepts). With two classes, that is the log odds of
    /// a row of zeros.
    pub fn intercept(&self) -> f64 {
        self.coefficients.intercepts[0]
    }

    /// One intercept for two classes, and otherwise one for each class.
    pub fn intercepts(&self) -> &[f64] {
        &self.coefficients.intercepts
    }

    /// The inverse of the weights' covariance, by Laplace's approximation. It is empty for more
    /// than two classes.
    pub fn precision(&self) -> ArrayView2<'_, f64> {
        self.coefficients.precision.view()
    }

    /// Why the fit ended.
    pub fn stop(&self) -> Stop {
        self.coefficients.stop
    }

    /// For each row of `inputs`, one logit for each intercept.
    fn logits<F: Float>(&self, inputs: ArrayView2<'_, F>) -> Result<Array2<f64>, LogisticError> {
        let Coefficients { weights, intercepts, .. } = &self.coefficients;
        let columns = weights.len() / intercepts.len();
        check_finite("inputs", inputs)?;
        DataError::same_columns("inputs", columns, inputs.ncols())?;
        let logits = Array2::from_shape_fn((inputs.nrows(), intercepts.len()), |(row, class)| {
            let terms = inputs.row(row).into_iter().zip(&weights[class * columns..]);
            terms.fold(intercepts[class], |sum, (input, weight)| sum + input.widen() * weight)
        });
        check_finite("logits", logits.view())?;
        Ok(logits)
    }
}

faultwise_core::approximately!(
    /// Compares the weights and the intercept.
    LogisticModel,
    |a, b, epsilon, relative| {
        a.weights().relative_eq(b.weights(), epsilon, relative)
            && a.intercepts().relative_eq(b.intercepts(), epsilon, relative)
    }
);

impl<L, X: Table<Cell: Float>> Predictor<X> for LogisticModel<L> {
    type Output = Array1<f64>;
    type Error = LogisticError;

    fn predict(&self, inputs: X) -> Result<Array1<f64>, LogisticError> {
        if self.classes.len() > 2 {
            return Err(LogisticError::NotBinary { classes: self.classes.len() });
        }
        let logits = self.logits(inputs.table())?;
        Ok(logits.column(0).mapv(|logit| 1.0 / (1.0 + (-logit).exp())))
    }
}

impl<L: Clone> Classes<L> for LogisticModel<L> {
    fn classes(&self) -> Vec<L> {
        self.classes.clone()
    }
}

impl<L, X: Table<Cell: Float>> ClassPredictor<X> for LogisticModel<L> {
    /// The scores are the logarithms of the probabilities, or for two classes their log odds.
    fn scores(&self, inputs: X) -> Result<Array2<f64>, LogisticError> {
        let mut logits = self.logits(inputs.table())?;
        if logits.ncols() == 1 {
            return Ok(concatenate![Axis(1), -&logits, logits]);
        }
        for mut row in logits.rows_mut() {
            let log_sum = softmax(row.to_owned().view_mut());
            row -= log_sum;
        }
        Ok(logits)
    }

    fn probabilities(&self, inputs: X) -> Result<Array2<f64>, LogisticError> {
        let scores = self.scores(inputs)?;
        if self.classes.len() == 2 {
            Ok(scores.mapv_into(|log_odds| 1.0 / (1.0 + (-log_odds).exp())))
        } else {
            Ok(scores.mapv_into(f64::exp))
        }
    }
}

impl<L: Clone + Serialize + DeserializeOwned> Stored for LogisticModel<L> {
    const KIND: &'static str = "math/logistic";
    const VERSION: u32 = 1;
}

/// The serialized form. A model of `bool`s from 0.1.0 has neither classes nor further intercepts.
#[derive(Serialize, Deserialize)]
struct StoredModel<L> {
    weights: Vec<f64>,
    intercept: f64,
    precision: Array2<f64>,
    stop: Stop,
    #[serde(default)]
    further_intercepts: Vec<f64>,
    classes: Option<Vec<L>>,
}

impl<L> From<LogisticModel<L>> for StoredModel<L> {
    fn from(model: LogisticModel<L>) -> Self {
        let Coefficients { weights, intercepts, precision, stop } = model.coefficients;
        Self {
            weights,
            intercept: intercepts[0],
            precision,
            stop,
            further_intercepts: intercepts[1..].to_vec(),
            classes: Some(model.classes),
        }
    }
}

impl<L: DeserializeOwned> TryFrom<StoredModel<L>> for LogisticModel<L> {
    type Error = serde::de::value::Error;

    fn try_from(stored: StoredModel<L>) -> Result<Self, Self::Error> {
        use serde::de::{Error, IntoDeserializer};

        let StoredModel { weights, intercept, precision, stop, further_intercepts, classes } =
            stored;
        let classes = match classes {
            Some(classes) => classes,
            None => Vec::deserialize(vec![false, true].into_deserializer())?,
        };
        let intercepts = [vec![intercept], further_intercepts].concat();
        let expected_intercepts = if classes.len() == 2 { 1 } else { classes.len() };
        if classes.len() < 2
            || intercepts.len() != expected_intercepts
            || weights.len() % intercepts.len() != 0
        {
            return Err(Error::custom("its numbers of classes, weights and intercepts disagree"));
        }
        Ok(Self { classes, coefficients: Coefficients { weights, intercepts, precision, stop } })
    }
}
