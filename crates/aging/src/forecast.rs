//! Forecasts of a series' own values, teeth and all, a short way ahead.
//!
//! Each forecaster is a [`Learner`](crate::Learner) of a [`Task`], and gives a [`Forecaster`] that
//! predicts from the latest values. [`Method`] does all of it for a series with timestamps.
//!
//! ```
//! use faultwise_aging::forecast::{Backtest, Task};
//! use faultwise_aging::{Learner, Predictor};
//!
//! let heap: Vec<f64> = (0..1000).map(|step| f64::from(500 + step + 40 * (step % 25))).collect();
//! let model = Backtest::new().fit(&Task::new(&heap[..900], 100))?;
//! assert!((model.predict(&heap[..900])? - heap[999]).abs() < 1.0);
//! # Ok::<(), faultwise_aging::forecast::ForecastError>(())
//! ```

mod autoregression;
mod backtest;
mod method;
mod model;
#[cfg(feature = "networks")]
mod network;
mod steps;

pub use autoregression::{Autoregression, Persistence};
pub use backtest::Backtest;
use faultwise_core::{BoxError, DataError, InvalidSetting, Table, check_finite};
pub use method::{Forecast, Method, Point};
pub use model::Forecaster;
#[cfg(feature = "networks")]
pub use network::Network;

/// Why there is no forecast.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ForecastError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("this forecast needs {needed} values, but has only {found}")]
    TooShort { found: usize, needed: usize },
    #[error(
        "a forecast {horizon} s ahead needs a record four times as long, but this one spans {span} s"
    )]
    TooFar { horizon: f64, span: f64 },
    #[error("the later half of the record, on which forecasts are tested, is nearly all gaps")]
    Gaps,
    #[error("the forecast was cancelled")]
    Cancelled,
    #[error("the forecaster could not be fitted: {0}")]
    Fitting(BoxError),
}

/// Evenly spaced values, oldest first, and how many steps ahead to forecast them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task<'a> {
    /// The values to learn from.
    pub values: &'a [f64],
    /// The steps from the last value seen to the one forecast: 1 or more.
    pub horizon: usize,
}

impl<'a> Task<'a> {
    /// The task of forecasting `values` by `horizon` steps.
    pub fn new(values: &'a [f64], horizon: usize) -> Self {
        Self { values, horizon }
    }

    /// The number of windows of this length that have a value to forecast, if at least `least`.
    fn examples(&self, window: usize, least: usize) -> Result<usize, ForecastError> {
        InvalidSetting::at_least("horizon", self.horizon, 1)?;
        check_finite("values", self.values.table())?;
        let (found, needed) = (self.values.len(), self.horizon.saturating_add(window + least - 1));
        found
            .checked_sub(needed)
            .map(|spare| least + spare)
            .ok_or(ForecastError::TooShort { found, needed })
    }
}
