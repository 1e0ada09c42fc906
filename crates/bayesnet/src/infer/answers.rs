//! What inference gives.

use serde::{Serialize, Serializer};

use crate::{BayesError, Evidence, Variable};

/// A distribution for each of some variables. It serializes as `{"X": {"state": 0.2, ...}, ...}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Marginals<'a>(pub(crate) Vec<(&'a Variable, Vec<f64>)>);

impl<'a> Marginals<'a> {
    /// Each variable, and the probability of each of its states.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a Variable, &[f64])> {
        self.0.iter().map(|(variable, probabilities)| (*variable, &probabilities[..]))
    }

    /// The probability of each state of `variable`.
    ///
    /// # Errors
    /// It is not among these variables.
    pub fn of(&self, variable: &str) -> Result<&[f64], BayesError> {
        Ok(&self.0[position(self.0.iter().map(|pair| pair.0), variable)?].1)
    }

    /// The probability that `variable` is in `state`.
    ///
    /// # Errors
    /// It is not among these variables, or has no such state.
    pub fn probability(&self, variable: &str, state: &str) -> Result<f64, BayesError> {
        let (variable, probabilities) =
            &self.0[position(self.0.iter().map(|pair| pair.0), variable)?];
        Ok(probabilities[variable.state(state)?])
    }
}

fn position<'a>(
    variables: impl Iterator<Item = &'a Variable> + Clone,
    name: &str,
) -> Result<usize, BayesError> {
    match variables.clone().position(|variable| variable.name == name) {
        Some(at) => Ok(at),
        None => {
            crate::variable::Names::new(variables.map(|v| v.name.clone()).collect())?.find(name)
        }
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
        serializer.collect_map(self.iter().map(|(v, values)| (&v.name, ByState(&v.states, values))))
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

/// The distribution of several variables together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint<'a> {
    /// The variables.
    pub variables: Vec<&'a Variable>,
    /// The probability of each combination of their states, the first variable changing slowest.
    pub probabilities: Vec<f64>,
}

impl<'a> Joint<'a> {
    /// Each combination of states, and its probability.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Vec<&'a str>, f64)> {
        let row =
            |(at, &probability)| (crate::variable::row_states(&self.variables, at), probability);
        self.probabilities.iter().enumerate().map(row)
    }
}

/// The most probable state of all variables together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The state of each variable, those of the evidence too.
    pub assignment: Evidence,
    /// The natural logarithm of its probability.
    pub ln_joint: f64,
}
