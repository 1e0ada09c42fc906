//! The methods of training.

use faultwise_core::InvalidSetting;

/// How the weights are found.
///
/// The first two take a step for each batch. The others take all rows in each step, need no learning
/// rate, and reach a far lower loss on a small net with smooth units, best in `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Trainer {
    /// Backpropagation with momentum.
    Sgd(Sgd),
    /// Adam.
    Adam(Adam),
    /// BFGS, for up to a few hundred weights. It takes at most 10,000.
    Bfgs,
    /// L-BFGS, for any number of weights.
    Lbfgs,
    /// Levenberg-Marquardt, for squared error and up to a few hundred weights. It takes at most 10,000.
    #[cfg(feature = "factor")]
    LevenbergMarquardt,
}

/// Backpropagation with momentum: `velocity = momentum * velocity + gradient`, then
/// `weights -= learning_rate * velocity`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sgd {
    pub(super) learning_rate: f64,
    pub(super) momentum: f64,
}

impl Sgd {
    /// This learning rate, with a momentum of 0.9.
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate, momentum: 0.9 }
    }

    /// The share of the velocity that is kept from step to step, from 0 to below 1.
    #[must_use]
    pub fn momentum(self, momentum: f64) -> Self {
        Self { momentum, ..self }
    }
}

/// The method of Kingma and Ba, with the L2 penalty part of the gradient. The default learning rate
/// is 0.001.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adam {
    pub(super) learning_rate: f64,
    pub(super) betas: (f64, f64),
    pub(super) epsilon: f64,
}

impl Adam {
    /// This learning rate, with betas of 0.9 and 0.999 and an epsilon of 1e-8.
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate, betas: (0.9, 0.999), epsilon: 1e-8 }
    }

    /// The shares kept from step to step of the mean gradient and of its mean square, from 0 to below 1.
    #[must_use]
    pub fn betas(self, first: f64, second: f64) -> Self {
        Self { betas: (first, second), ..self }
    }

    /// What is added to the gradient's root mean square before dividing by it.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }
}

impl Default for Adam {
    fn default() -> Self {
        Self::new(1e-3)
    }
}

impl From<Sgd> for Trainer {
    fn from(sgd: Sgd) -> Self {
        Self::Sgd(sgd)
    }
}

impl From<Adam> for Trainer {
    fn from(adam: Adam) -> Self {
        Self::Adam(adam)
    }
}

impl Trainer {
    pub(crate) fn check(self) -> Result<(), InvalidSetting> {
        let share = |name, share: f64| {
            InvalidSetting::require(name, share, (0.0..1.0).contains(&share), "from 0 to below 1")
        };
        match self {
            Self::Sgd(sgd) => {
                InvalidSetting::positive("learning_rate", sgd.learning_rate)?;
                share("momentum", sgd.momentum)
            }
            Self::Adam(adam) => {
                InvalidSetting::positive("learning_rate", adam.learning_rate)?;
                share("the first of the betas", adam.betas.0)?;
                share("the second of the betas", adam.betas.1)?;
                InvalidSetting::positive("epsilon", adam.epsilon)
            }
            _ => Ok(()),
        }
    }
}
