//! The results of inference.

use serde::{Serialize, Serializer};

use crate::variable::{Names, row_states};
use crate::{BayesError, Evidence, Variable};

/// The marginal distributions of some variables. It serializes as
/// `{"X": {"state": 0.2, ...}, ...}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Marginals<'a>(pub(crate) Vec<(&'a Variable, Vec<f64>)>);

impl<'a> Marginals<'a> {
    /// Iterates over the variables, each with the probabilities of its states.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a Variable, &[f64])> {
        self.0.iter().map(|(variable, probabilities)| (*variable, &probabilities[..]))
    }

    /// The probability of each state of `variable`.
    ///
    /// # Errors
    /// Fails if `variable` is not among these variables.
    pub fn distribution(&self, variable: &str) -> Result<&[f64], BayesError> {
        let (_, probabilities) = self.find(variable)?;
        Ok(probabilities)
    }

    /// The probability that `variable` is in `state`.
    ///
    /// # Errors
    /// Fails if `variable` is not among these variables, or has no such state.
    pub fn probability(&self, variable: &str, state: &str) -> Result<f64, BayesError> {
        let (variable, probabilities) = self.find(variable)?;
        Ok(probabilities[variable.state(state)?])
    }

    fn find(&self, name: &str) -> Result<&(&'a Variable, Vec<f64>), BayesError> {
        if let Some(exact) = self.0.iter().find(|(variable, _)| variable.name == name) {
            return Ok(exact);
        }
        // `Names` accepts another letter case, and lists the choices in its error.
        let names = Names::new(self.iter().map(|(variable, _)| variable.name.clone()).collect())?;
        Ok(&self.0[names.find(name)?])
    }
}

impl Serialize for Marginals<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct ByState<'a>(&'a [String], &'a [f64]);
        impl Serialize for ByState<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_map(
            self.iter()
                .map(|(variable, values)| (&variable.name, ByState(&variable.states, values))),
        )
    }
}

/// The distributions of single variables, given some evidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Posteriors<'a> {
    /// The natural logarithm of the probability of the evidence.
    pub ln_p_evidence: f64,
    /// The distributions.
    #[serde(rename = "posteriors")]
    pub marginals: Marginals<'a>,
}

/// The joint distribution of several variables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint<'a> {
    /// The variables.
    pub variables: Vec<&'a Variable>,
    /// The probability of each combination of their states, the first variable changing slowest.
    pub probabilities: Vec<f64>,
}

impl<'a> Joint<'a> {
    /// Iterates over the combinations of states, each with its probability.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Vec<&'a str>, f64)> {
        let row = |(index, &probability)| (row_states(&self.variables, index), probability);
        self.probabilities.iter().enumerate().map(row)
    }
}

/// The most probable explanation (MPE): the most probable joint assignment of all variables.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The state of each variable, including the observed ones.
    pub assignment: Evidence,
    /// The natural logarithm of its probability.
    pub ln_joint: f64,
}
