//! A fitted classifier.

use faultwise_core::model_file::Stored;
use faultwise_core::{ClassPredictor, Classes, Predictor, Sigmoid, argmax};
use faultwise_math::Inputs;
use ndarray::{Array1, Array2};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::SvmError;
use crate::machine::{Machine, class_pairs};
use crate::probability::couple;
use crate::rows::RowSource;

/// A fitted [`Svc`](crate::Svc) model. It predicts the class that wins most pairs, or, if it was
/// trained for probabilities, the most probable one. The earlier class wins a tie.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<L>")]
pub struct Classifier<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) machine: Machine,
    pub(crate) sigmoids: Option<Vec<Sigmoid>>,
}

/// A classifier as it is read from a file, before its parts are checked against each other.
#[derive(Deserialize)]
struct Unchecked<L> {
    classes: Vec<L>,
    machine: Machine,
    sigmoids: Option<Vec<Sigmoid>>,
}

impl<L> TryFrom<Unchecked<L>> for Classifier<L> {
    type Error = &'static str;

    fn try_from(
        Unchecked { classes, machine, sigmoids }: Unchecked<L>,
    ) -> Result<Self, Self::Error> {
        let is_consistent = classes.len() >= 2
            && classes.len() == machine.class_sizes.len()
            && sigmoids.as_ref().is_none_or(|sigmoids| sigmoids.len() == machine.rho.len());
        if !is_consistent {
            return Err("its classes do not match its support vectors");
        }
        Ok(Self { classes, machine, sigmoids })
    }
}

impl<L: Serialize + DeserializeOwned> Stored for Classifier<L> {
    const KIND: &'static str = "svm/classifier";
    const VERSION: u32 = 2;
}

impl<L: Clone> Classifier<L> {
    /// The classes, in the order that decision values, scores and probabilities follow. They are
    /// sorted, unless [`Svc::first_class`](crate::Svc::first_class) or a file gave another order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The support vectors, their coefficients, and how training went.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// For each row, a value for each pair of classes (0, 1), (0, 2), ..., (1, 2), ..., which is
    /// positive where the first of the two wins.
    ///
    /// # Errors
    /// The inputs are empty, not finite, or of another width than the training inputs.
    pub fn decision_values(&self, inputs: impl Inputs) -> Result<Array2<f64>, SvmError> {
        self.machine.decision_values(&inputs.input_view())
    }

    /// For each row, the probability of each class.
    ///
    /// # Errors
    /// The model was not trained for probabilities, or as for
    /// [`decision_values`](Self::decision_values).
    pub fn probabilities(&self, inputs: impl Inputs) -> Result<Array2<f64>, SvmError> {
        let sigmoids = self.sigmoids.as_deref().ok_or(SvmError::NoProbabilities)?;
        class_probabilities(&self.machine, sigmoids, &inputs.input_view())
    }

    /// For each row, the class that wins most pairs, whether or not there are probabilities.
    ///
    /// # Errors
    /// As for [`decision_values`](Self::decision_values).
    pub fn vote(&self, inputs: impl Inputs) -> Result<Array1<L>, SvmError> {
        let winners = winning_classes(&self.machine, &inputs.input_view())?;
        Ok(winners.iter().map(|&winner| self.classes[winner as usize].clone()).collect())
    }
}

impl<L: Clone, X: Inputs> Predictor<X> for Classifier<L> {
    type Output = Array1<L>;
    type Error = SvmError;

    fn predict(&self, inputs: X) -> Result<Array1<L>, SvmError> {
        self.labels(inputs)
    }
}

impl<L: Clone> Classes<L> for Classifier<L> {
    fn classes(&self) -> Vec<L> {
        self.classes.clone()
    }
}

impl<L: Clone, X: Inputs> ClassPredictor<X> for Classifier<L> {
    /// The scores are the probabilities, if the model has them. Otherwise a class's score is a
    /// soft minimum of its decision values against the other classes.
    fn scores(&self, inputs: X) -> Result<Array2<f64>, SvmError> {
        match self.sigmoids {
            Some(_) => self.probabilities(inputs),
            None => lowest_margins(&self.machine, &inputs.input_view()),
        }
    }

    fn probabilities(&self, inputs: X) -> Result<Array2<f64>, SvmError> {
        Self::probabilities(self, inputs)
    }

    fn has_probabilities(&self) -> bool {
        self.sigmoids.is_some()
    }

    fn class_indices(&self, inputs: X) -> Result<Array1<usize>, SvmError> {
        if self.sigmoids.is_some() {
            return Ok(self.probabilities(inputs)?.rows().into_iter().map(argmax).collect());
        }
        let winners = winning_classes(&self.machine, &inputs.input_view())?;
        Ok(winners.iter().map(|&winner| winner as usize).collect())
    }
}

// These functions are not generic, so they are compiled once for all label and input types.

fn class_probabilities(
    machine: &Machine,
    sigmoids: &[Sigmoid],
    inputs: &dyn RowSource,
) -> Result<Array2<f64>, SvmError> {
    machine.evaluate(inputs, machine.class_sizes.len(), &|decisions, probabilities| {
        couple(sigmoids, decisions, probabilities);
    })
}

/// For each class, the soft minimum of its decision values against the others. This is the log odds
/// of the coupling of Price et al. (1995), with one fixed sigmoid for all pairs.
fn lowest_margins(machine: &Machine, inputs: &dyn RowSource) -> Result<Array2<f64>, SvmError> {
    /// A typical slope of a fitted sigmoid.
    const SLOPE: f64 = 2.0;
    let soft_min = |a: f64, b: f64| a.min(b) - (-SLOPE * (a - b).abs()).exp().ln_1p() / SLOPE;
    let classes = machine.class_sizes.len();
    machine.evaluate(inputs, classes, &|decisions, margins| {
        margins.fill(f64::INFINITY);
        for ((first, second), &decision) in class_pairs(classes).zip(decisions) {
            margins[first] = soft_min(margins[first], decision);
            margins[second] = soft_min(margins[second], -decision);
        }
    })
}

/// Returns a single column, with the index of the class that wins most pairs.
fn winning_classes(machine: &Machine, inputs: &dyn RowSource) -> Result<Array2<f64>, SvmError> {
    let classes = machine.class_sizes.len();
    machine.evaluate(inputs, 1, &|mut decisions, winner| {
        if let &[decision] = decisions {
            winner[0] = f64::from(decision <= 0.0);
            return;
        }
        let mut votes = vec![0_u32; classes];
        for first in 0..classes {
            let (first_votes, later) = votes[first..].split_first_mut().expect("the class exists");
            for (second_votes, &decision) in later.iter_mut().zip(decisions) {
                *first_votes += u32::from(decision > 0.0);
                *second_votes += u32::from(decision <= 0.0);
            }
            decisions = &decisions[later.len()..];
        }
        winner[0] = argmax(votes) as f64;
    })
}
