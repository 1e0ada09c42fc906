//! The result of running a fault localization method.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Ranking;

/// The result of running a fault localization method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Localization {
    /// The elements, most suspicious first.
    pub ranking: Ranking,
    /// The hyperparameters that the method chose, if it tunes itself.
    pub tuning: Option<Tuning>,
}

impl From<Ranking> for Localization {
    fn from(ranking: Ranking) -> Self {
        Self { ranking, tuning: None }
    }
}

/// The result of a search for a network's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The best settings.
    pub settings: NetworkSettings,
    /// Their class-balanced cross-entropy. Random guessing gives ln 2, or 0.69.
    pub loss: f64,
    /// Whether that loss is on held-out tests. If fewer than two fail, it is on the training tests.
    pub held_out: bool,
    /// How many settings were tried.
    pub evaluations: u64,
}

/// The hyperparameters of a multilayer perceptron.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// The number of units in each hidden layer.
    pub widths: Vec<usize>,
    /// The learning rate of gradient descent.
    pub learning_rate: f64,
    /// The number of gradient steps, each of which uses all tests.
    pub epochs: usize,
    /// With `n` tests, `l2 / 2n` times the sum of the squared weights is added to the mean loss.
    pub l2: f64,
}

impl fmt::Display for NetworkSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { widths, learning_rate, epochs, l2 } = self;
        write!(f, "widths {widths:?}, rate {learning_rate:.5}, epochs {epochs}, L2 {l2:.4}")
    }
}
