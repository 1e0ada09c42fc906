//! The backpropagation network (BPN), which is one of the baselines for GL2-DNN.

use faultwise_core::{Learner, Monitor, Seed, Silent};

use super::backprop::Backprop;
use super::merged::MergedSpectrum;
use crate::{Localization, LocateError, NetworkSettings, Spectrum};

/// Ranks by a backpropagation network with one hidden layer. It is trained as
/// [`Gl2Dnn`](crate::Gl2Dnn)'s is, but with fixed settings and without a penalty.
#[derive(Clone, Debug, PartialEq)]
pub struct Bpn {
    settings: NetworkSettings,
    seed: Seed,
}

impl Bpn {
    /// 16 hidden units, trained for 100 epochs at a rate of 0.05.
    pub fn new() -> Self {
        let settings =
            NetworkSettings { widths: vec![16], learning_rate: 0.05, epochs: 100, l2: 0.0 };
        Self { settings, seed: Seed::default() }
    }

    /// The number of hidden units.
    #[must_use]
    pub fn width(mut self, width: usize) -> Self {
        self.settings.widths = vec![width];
        self
    }

    /// The learning rate of gradient descent.
    #[must_use]
    pub fn learning_rate(mut self, learning_rate: f64) -> Self {
        self.settings.learning_rate = learning_rate;
        self
    }

    /// The number of gradient steps, each of which uses all tests.
    #[must_use]
    pub fn epochs(mut self, epochs: usize) -> Self {
        self.settings.epochs = epochs;
        self
    }

    /// The seed of the initial weights.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }
}

impl Default for Bpn {
    fn default() -> Self {
        Self::new()
    }
}

impl Learner<Spectrum> for Bpn {
    type Model = Localization;
    type Error = LocateError;

    fn fit(&self, spectrum: &Spectrum) -> Result<Localization, LocateError> {
        self.fit_with(spectrum, &Silent)
    }

    /// Reports the epochs. Being cancelled is an error.
    fn fit_with(
        &self,
        spectrum: &Spectrum,
        monitor: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        let merged = MergedSpectrum::new(spectrum)?;
        let learner = Backprop {
            settings: self.settings.clone(),
            test_count: merged.test_count(),
            seed: self.seed,
        };
        learner.rank(&merged, monitor).map(Localization::from)
    }
}
