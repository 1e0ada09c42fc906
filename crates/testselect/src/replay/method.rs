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
    /// The [`Ranker`].
    #[default]
    Learned,
    /// By a moving failure rate per second.
    FailureRate,
    /// By the runs since the last failure.
    Recent,
    /// Quickest first.
    Shortest,
    /// At random.
    Random,
    /// By [`ChangeRisk`](crate::ChangeRisk) per second, with folders as its methods.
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

    /// The name that it is parsed from.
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

    /// The risks of a method that only needs the tests' records.
    pub(super) fn simple_risks(
        self,
        ranker: &Ranker,
        assessed: &Assessment,
        seed: Seed,
    ) -> Option<Vec<f32>> {
        let risk = |(&test, &seconds): (&u32, &f32)| {
            let record = ranker.memory.record(test);
            // A risk times the seconds makes an order that ignores time.
            Some(match self {
                Self::FailureRate => record.rates[1] + 0.001,
                Self::Recent if record.failures == 0 => seconds * 1e-9,
                Self::Recent => seconds / (record.passes_in_a_row as f32 + 1.0),
                Self::Shortest => 1.0,
                Self::Random => {
                    seconds * ((seed.derive(ranker.names.hash(test)).0 >> 40) + 1) as f32
                }
                _ => return None,
            })
        };
        assessed.tests.iter().zip(&assessed.described.seconds).map(risk).collect()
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
