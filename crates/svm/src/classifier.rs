//! A fitted classifier.

use faultwise_core::model_file::Stored;
use faultwise_core::{Predictor, argmax};
use faultwise_math::Inputs;
use ndarray::{Array1, Array2};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::SvmError;
use crate::machine::Machine;
use crate::probability::{Coupling, Sigmoid};
use crate::source::Source;

/// What an [`Svc`](crate::Svc) learned. It predicts the class that wins most pairs, or, if it was
/// trained for probabilities, the most probable one. The earlier class wins a tie.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<L>")]
pub struct Classifier<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) machine: Machine,
    pub(crate) sigmoids: Option<Vec<Sigmoid>>,
}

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
        let fits = classes.len() >= 2
            && classes.len() == machine.class_sizes.len()
            && sigmoids.as_ref().is_none_or(|sigmoids| sigmoids.len() == machine.rho.len());
        fits.then_some(Self { classes, machine, sigmoids })
            .ok_or("its classes do not fit its vectors")
    }
}

impl<L: Serialize + DeserializeOwned> Stored for Classifier<L> {
    const KIND: &'static str = "svm/classifier";
    const VERSION: u32 = 1;
}

impl<L: Clone> Classifier<L> {
    /// The classes, in the order that decision values and probabilities follow.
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
    /// The inputs are empty, not finite, or not as wide as those of training.
    pub fn decision_values(&self, inputs: impl Inputs) -> Result<Array2<f64>, SvmError> {
        self.machine.decisions(&inputs.input_view())
    }

    /// For each row, the probability of each class.
    ///
    /// # Errors
    /// The model was not trained for probabilities, or as for
    /// [`decision_values`](Self::decision_values).
    pub fn probabilities(&self, inputs: impl Inputs) -> Result<Array2<f64>, SvmError> {
        chances(&self.machine, self.sigmoids.as_deref(), &inputs.input_view())
    }

    /// For each row, the class that wins most pairs, whether or not there are probabilities.
    ///
    /// # Errors
    /// As for [`decision_values`](Self::decision_values).
    pub fn vote(&self, inputs: impl Inputs) -> Result<Array1<L>, SvmError> {
        let winners = winners(&self.machine, &inputs.input_view())?;
        Ok(winners.iter().map(|&winner| self.classes[winner as usize].clone()).collect())
    }

    pub(crate) fn most_probable(&self, chances: &Array2<f64>) -> Array1<L> {
        chances.rows().into_iter().map(|row| self.classes[argmax(row)].clone()).collect()
    }
}

impl<L: Clone, X: Inputs> Predictor<X> for Classifier<L> {
    type Output = Array1<L>;
    type Error = SvmError;

    fn predict(&self, inputs: X) -> Result<Array1<L>, SvmError> {
        match self.sigmoids {
            Some(_) => Ok(self.most_probable(&self.probabilities(inputs)?)),
            None => self.vote(inputs),
        }
    }
}

fn chances(
    machine: &Machine,
    sigmoids: Option<&[Sigmoid]>,
    inputs: &dyn Source,
) -> Result<Array2<f64>, SvmError> {
    let (sigmoids, count) = (sigmoids.ok_or(SvmError::NoProbabilities)?, machine.class_sizes.len());
    machine.evaluate(inputs, count, &|decisions, chances| {
        Coupling::new(sigmoids, count).run(decisions, chances)
    })
}

fn winners(machine: &Machine, inputs: &dyn Source) -> Result<Array2<f64>, SvmError> {
    let count = machine.class_sizes.len();
    machine.evaluate(inputs, 1, &|mut decisions, winner| {
        if let &[decision] = decisions {
            return winner[0] = f64::from(decision <= 0.0);
        }
        let mut votes = vec![0_u32; count];
        for first in 0..count {
            let (own, rivals) = votes[first..].split_first_mut().expect("the class exists");
            for (votes, &decision) in rivals.iter_mut().zip(decisions) {
                *own += u32::from(decision > 0.0);
                *votes += u32::from(decision <= 0.0);
            }
            decisions = &decisions[rivals.len()..];
        }
        winner[0] = argmax(votes) as f64;
    })
}
