//! The ways of ordering tests that a replay can compare.

use std::fmt;
use std::str::FromStr;

use faultwise_core::{Seed, UnknownMethod, method_named};

use crate::Ranker;
use crate::ranker::assessment::Assessment;

/// A way to order tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// By the risk per second that the [`Ranker`] predicts.
    #[default]
    Learned,
    /// By a moving average of the failure rate, per second.
    FailureRate,
    /// The most recently failed first.
    Recent,
    /// The fastest first.
    Shortest,
    /// In random order.
    Random,
    /// By [`ChangeRisk`](crate::ChangeRisk) per second, with the changed folders as its inputs.
    #[cfg(feature = "perceptron")]
    Perceptron,
}

impl Method {
    /// Every method, with the default first.
    pub const ALL: &[Self] = &[
        Self::Learned,
        Self::FailureRate,
        Self::Recent,
        Self::Shortest,
        Self::Random,
        #[cfg(feature = "perceptron")]
        Self::Perceptron,
    ];

    /// Returns the method's name, which `FromStr` accepts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Learned => "learned",
            Self::FailureRate => "failure-rate",
            Self::Recent => "recent",
            Self::Shortest => "shortest",
            Self::Random => "random",
            #[cfg(feature = "perceptron")]
            Self::Perceptron => "perceptron",
        }
    }

    /// Returns the risks for a baseline method, which needs no model. Returns `None` for the others.
    pub(super) fn baseline_risks(
        self,
        ranker: &Ranker,
        assessment: &Assessment,
        seed: Seed,
    ) -> Option<Vec<f32>> {
        let mut risks = Vec::new();
        for (&test, &seconds) in assessment.tests.iter().zip(&assessment.features.seconds) {
            let stats = ranker.state.stats(test);
            // Tests are ordered by risk per second, so multiplying by the seconds ignores time.
            risks.push(match self {
                Self::FailureRate => stats.slow_failure_rate + 0.001,
                Self::Recent if stats.failures == 0 => seconds * 1e-9,
                Self::Recent => seconds / (stats.consecutive_passes as f32 + 1.0),
                Self::Shortest => 1.0,
                Self::Random => {
                    // An `f32` holds 24 bits exactly.
                    let random_bits = seed.derive(ranker.names.hash(test)).0 >> 40;
                    seconds * (random_bits + 1) as f32
                }
                _ => return None,
            });
        }
        Some(risks)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        method_named(name, Self::ALL, Self::name)
    }
}
