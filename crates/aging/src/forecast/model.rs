//! A fitted forecaster.

use faultwise_core::model_file::Stored;
use faultwise_core::{Predictor, Table, check_finite};
use serde::{Deserialize, Serialize};

use super::error::ForecastError;

/// Predicts the value of a series a fixed number of steps ahead, from its latest values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecaster {
    name: String,
    horizon: std::num::NonZeroUsize,
    rule: FittedModel,
}

/// The fitted parameters of a [`Forecaster`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FittedModel {
    /// The last value, plus a drift, plus a weighted sum of the last differences, oldest first.
    Linear { drift: f64, weights: Vec<f64> },
    /// A neural net. If `differences` is true, it predicts the change from the last differences,
    /// and otherwise the value from the last values.
    #[cfg(feature = "networks")]
    Network { perceptron: Box<faultwise_nn::Perceptron<f64>>, differences: bool },
}

impl Forecaster {
    /// Creates a forecaster. The caller has checked that `horizon` is not zero.
    pub(super) fn new(name: impl Into<String>, horizon: usize, rule: FittedModel) -> Self {
        Self {
            name: name.into(),
            horizon: horizon.try_into().unwrap_or(std::num::NonZeroUsize::MIN),
            rule,
        }
    }

    /// The method that fitted it, such as `AR(128)`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of latest values that it uses.
    fn window(&self) -> usize {
        match &self.rule {
            FittedModel::Linear { weights, .. } => weights.len() + 1,
            #[cfg(feature = "networks")]
            FittedModel::Network { perceptron, differences } => {
                perceptron.architecture().widths[0] + usize::from(*differences)
            }
        }
    }

    /// Forecasts each of `values` from the index `first` on, from the values a horizon before it.
    ///
    /// # Errors
    /// Too few values lie before `first`, or one is not finite.
    pub fn replay(&self, values: &[f64], first: usize) -> Result<Vec<f64>, ForecastError> {
        let seen = |target: usize| &values[..(target + 1).saturating_sub(self.horizon.get())];
        (first..values.len()).map(|target| self.predict(seen(target))).collect()
    }
}

impl Predictor<&[f64]> for Forecaster {
    type Output = f64;
    type Error = ForecastError;

    /// Forecasts from `past`, which ends with the latest value.
    fn predict(&self, past: &[f64]) -> Result<f64, ForecastError> {
        let found = past.len();
        let needed = self.window();
        let window =
            &past[found.checked_sub(needed).ok_or(ForecastError::TooShort { found, needed })?..];
        check_finite("latest values", window.table())?;
        let last = window[needed - 1];
        let differences = differences(window);
        match &self.rule {
            FittedModel::Linear { drift, weights } => Ok(last
                + drift
                + differences.zip(weights).map(|(step, weight)| step * weight).sum::<f64>()),
            #[cfg(feature = "networks")]
            FittedModel::Network { perceptron, differences: on_differences } => {
                let (base, inputs) = if *on_differences {
                    (last, differences.collect())
                } else {
                    (0.0, window.to_vec())
                };
                let mut rows = perceptron.row_predictor();
                Ok(base
                    + rows
                        .predict(&inputs)
                        .map_err(|cause| ForecastError::Fitting(cause.into()))?[0])
            }
        }
    }
}

impl Stored for Forecaster {
    const KIND: &'static str = "aging/forecaster";
    const VERSION: u32 = 1;
}

/// The change from each value to the next.
pub(super) fn differences(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(2).map(|pair| pair[1] - pair[0])
}
