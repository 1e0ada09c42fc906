//! The training methods and their settings.

use faultwise_core::InvalidSetting;

/// The training method.
///
/// SGD and Adam take one step per batch. The others use all rows in each step and need no learning
/// rate. On a small network with smooth activations they reach a far lower loss, especially in
/// `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Trainer {
    /// Stochastic gradient descent with momentum.
    Sgd(Sgd),
    /// Adam.
    Adam(Adam),
    /// BFGS, for up to a few hundred weights. It takes at most 10,000.
    Bfgs,
    /// L-BFGS, for any number of weights.
    Lbfgs,
    /// Levenberg-Marquardt, for squared error and up to a few hundred weights. It takes at most
    /// 10,000.
    #[cfg(feature = "factor")]
    LevenbergMarquardt,
}

/// Stochastic gradient descent with momentum: `velocity = momentum * velocity + gradient`, then
/// `weights -= learning_rate * velocity`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sgd {
    pub(super) learning_rate: f64,
    pub(super) momentum: f64,
}

impl Sgd {
    /// Creates the trainer with this learning rate and a momentum of 0.9.
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate, momentum: 0.9 }
    }

    /// Sets the fraction of the velocity that is kept between steps, from 0 to below 1.
    #[must_use]
    pub fn momentum(self, momentum: f64) -> Self {
        Self { momentum, ..self }
    }
}

/// The Adam optimizer of Kingma and Ba. The L2 penalty is added to the gradient, not decoupled as
/// in AdamW. The default learning rate is 0.001.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adam {
    pub(super) learning_rate: f64,
    pub(super) betas: (f64, f64),
    pub(super) epsilon: f64,
}

impl Adam {
    /// Creates the trainer with this learning rate, betas of 0.9 and 0.999, and an epsilon of 1e-8.
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate, betas: (0.9, 0.999), epsilon: 1e-8 }
    }

    /// Sets the decay rates of the moving averages of the gradient and of its square, each from 0
    /// to below 1.
    #[must_use]
    pub fn betas(self, first: f64, second: f64) -> Self {
        Self { betas: (first, second), ..self }
    }

    /// Sets the constant that is added to the gradient's root mean square before dividing by it.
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
        let check_decay = |name, decay: f64| {
            InvalidSetting::require(name, decay, (0.0..1.0).contains(&decay), "from 0 to below 1")
        };
        match self {
            Self::Sgd(sgd) => {
                InvalidSetting::positive("learning_rate", sgd.learning_rate)?;
                check_decay("momentum", sgd.momentum)
            }
            Self::Adam(adam) => {
                InvalidSetting::positive("learning_rate", adam.learning_rate)?;
                check_decay("the first of the betas", adam.betas.0)?;
                check_decay("the second of the betas", adam.betas.1)?;
                InvalidSetting::positive("epsilon", adam.epsilon)
            }
            _ => Ok(()),
        }
    }
}
