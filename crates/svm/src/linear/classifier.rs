//! A fitted linear classifier.

use faultwise_core::model_file::Stored;
use faultwise_core::{ClassPredictor, Classes, Predictor};
use faultwise_math::Inputs;
use ndarray::{Array1, Array2, Axis, concatenate};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Coefficients, class_probabilities};
use crate::SvmError;

/// A fitted [`LinearSvc`](crate::LinearSvc) or [`LogisticRegression`](crate::LogisticRegression)
/// model. It predicts the class with the highest score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<L>")]
pub struct LinearClassifier<L> {
    pub(super) classes: Vec<L>,
    pub(super) coefficients: Coefficients,
    pub(super) is_logistic: bool,
}

/// A classifier as it is read from a file, before its parts are checked against each other.
#[derive(Deserialize)]
struct Unchecked<L> {
    classes: Vec<L>,
    coefficients: Coefficients,
    is_logistic: bool,
}

impl<L> TryFrom<Unchecked<L>> for LinearClassifier<L> {
    type Error = &'static str;

    fn try_from(
        Unchecked { classes, coefficients, is_logistic }: Unchecked<L>,
    ) -> Result<Self, Self::Error> {
        let is_one_for_each = classes.len() >= 2 && coefficients.has_outputs(classes.len());
        if is_one_for_each || (classes.len() == 2 && coefficients.has_outputs(1)) {
            Ok(Self { classes, coefficients, is_logistic })
        } else {
            Err("its classes do not match its weights")
        }
    }
}

impl<L: Serialize + DeserializeOwned> Stored for LinearClassifier<L> {
    const KIND: &'static str = "svm/linear-classifier";
    const VERSION: u32 = 1;
}

impl<L> LinearClassifier<L> {
    /// The classes, in ascending order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The weights, and how training went. A single output is positive for the second class.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }
}

impl<L: Clone, X: Inputs> Predictor<X> for LinearClassifier<L> {
    type Output = Array1<L>;
    type Error = SvmError;

    fn predict(&self, inputs: X) -> Result<Array1<L>, SvmError> {
        self.labels(inputs)
    }
}

impl<L: Clone> Classes<L> for LinearClassifier<L> {
    fn classes(&self) -> Vec<L> {
        self.classes.clone()
    }
}

impl<L: Clone, X: Inputs> ClassPredictor<X> for LinearClassifier<L> {
    /// The scores are the outputs. If there is only one, the first class gets its negative.
    fn scores(&self, inputs: X) -> Result<Array2<f64>, SvmError> {
        let outputs = self.coefficients.checked_scores(inputs.input_view())?;
        Ok(if outputs.ncols() == 1 { concatenate![Axis(1), -&outputs, outputs] } else { outputs })
    }

    fn probabilities(&self, inputs: X) -> Result<Array2<f64>, SvmError> {
        if !self.is_logistic {
            return Err(SvmError::NoProbabilities);
        }
        Ok(class_probabilities(self.scores(inputs)?))
    }

    fn has_probabilities(&self) -> bool {
        self.is_logistic
    }
}
