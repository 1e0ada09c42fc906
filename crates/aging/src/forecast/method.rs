//! The forecasters by name, for series with timestamps.

use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::{
    InvalidSetting, Monitor, Predictor, Progress, Seed, UnknownMethod, all_or_first_error,
    method_named,
};
use rayon::prelude::*;
use serde::Serialize;

#[cfg(feature = "networks")]
use super::Network;
use super::autoregression::{Autoregression, Persistence};
use super::backtest::Backtest;
use super::backtest::{errors, root_mean_square};
use super::error::ForecastError;
use super::resample::Resampled;
use super::task::Task;
use crate::analysis::clean::after_long_gap;
use crate::series::span;
use crate::{Sample, Series};

/// A series with fewer samples is refused.
const MIN_SAMPLES: usize = 20;

/// A forecast is made for the horizon, and for evenly spaced times before it.
const MAX_POINTS: usize = 4;

/// A forecasting method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Whichever a [`Backtest`] chooses.
    #[default]
    Auto,
    /// [`Persistence`].
    Persistence,
    /// [`Autoregression`], with the lags chosen by backtest.
    Autoregression,
    /// [`Network::on_differences`].
    #[cfg(feature = "networks")]
    Differences,
    /// [`Network::ga_bp`].
    #[cfg(feature = "networks")]
    GaBp,
    /// [`Network::aga_bp`].
    #[cfg(feature = "networks")]
    AgaBp,
    /// [`Network::ngsa_bp`].
    #[cfg(feature = "networks")]
    NgsaBp,
    /// [`Network::nagsa_bp`].
    #[cfg(feature = "networks")]
    NagsaBp,
}

/// Forecasts for a series, with the method's error on its past.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The forecaster that was used.
    pub method: String,
    /// Its root mean squared error at the horizon, on the later half of the series.
    pub error_bytes: f64,
    /// The error that [`Persistence`] has on the same values, as a baseline.
    pub persistence_error_bytes: f64,
    /// From one to four forecasts, of which the last is at the horizon.
    #[serde(rename = "forecast")]
    pub points: Vec<Point>,
}

/// One forecast, with the range that held 90% of the errors in the backtest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// The time after the last sample.
    pub seconds: f64,
    /// The forecast.
    pub bytes: f64,
    /// The low end of the range.
    pub low: f64,
    /// The high end of the range.
    pub high: f64,
}

faultwise_core::approximately!(Point: seconds, bytes, low, high);

impl Method {
    /// All methods.
    pub const ALL: &[Self] = &[
        Self::Auto,
        Self::Persistence,
        Self::Autoregression,
        #[cfg(feature = "networks")]
        Self::Differences,
        #[cfg(feature = "networks")]
        Self::GaBp,
        #[cfg(feature = "networks")]
        Self::AgaBp,
        #[cfg(feature = "networks")]
        Self::NgsaBp,
        #[cfg(feature = "networks")]
        Self::NagsaBp,
    ];

    /// The name for command lines and files.
    pub fn name(self) -> &'static str {
        self.name_and_backtest(Seed::default()).0
    }

    fn name_and_backtest(self, seed: Seed) -> (&'static str, Backtest) {
        #[cfg(feature = "networks")]
        let net = |network: Network| Backtest::only(network.seed(seed));
        match self {
            Self::Auto => ("auto", Backtest::seeded(seed)),
            Self::Persistence => ("persistence", Backtest::only(Persistence)),
            Self::Autoregression => {
                ("ar", Backtest::only(Autoregression::new(1)).or_autoregression())
            }
            #[cfg(feature = "networks")]
            Self::Differences => ("differences", net(Network::on_differences())),
            #[cfg(feature = "networks")]
            Self::GaBp => ("ga-bp", net(Network::ga_bp())),
            #[cfg(feature = "networks")]
            Self::AgaBp => ("aga-bp", net(Network::aga_bp())),
            #[cfg(feature = "networks")]
            Self::NgsaBp => ("ngsa-bp", net(Network::ngsa_bp())),
            #[cfg(feature = "networks")]
            Self::NagsaBp => ("nagsa-bp", net(Network::nagsa_bp())),
        }
    }

    /// Forecasts `series` up to `horizon` seconds after its last sample, rounded to whole steps.
    ///
    /// The series is read at even steps, as many as it has samples but at most 20,000. Sizes of
    /// zero are failed readings, and are ignored. So is what precedes a gap of more than half the
    /// record. Other gaps are filled in, and left out of the errors.
    ///
    /// # Errors
    /// It has fewer than 20 samples or spans less than four horizons, its later half is nearly all
    /// gaps, or `monitor` stops the work.
    pub fn forecast(
        self,
        series: &Series,
        horizon: f64,
        seed: impl Into<Seed>,
        monitor: &dyn Monitor,
    ) -> Result<Forecast, ForecastError> {
        InvalidSetting::positive("horizon", horizon)?;
        let samples: Vec<Sample> =
            series.samples().iter().copied().filter(|sample| sample.bytes != 0.0).collect();
        let samples = after_long_gap(&samples);
        let found = samples.len();
        let span = span(samples);
        if found < MIN_SAMPLES {
            return Err(ForecastError::TooShort { found, needed: MIN_SAMPLES });
        } else if 4.0 * horizon > span {
            return Err(ForecastError::TooFar { horizon, span });
        }
        let resampled = Resampled::new(samples);
        let values = &resampled.values[..];
        let step = resampled.step_seconds;
        let outside_gaps = |errors, horizon| {
            let errors = resampled.outside_gaps(errors, horizon);
            if errors.len() < MIN_SAMPLES / 2 { Err(ForecastError::Gaps) } else { Ok(errors) }
        };
        let task = Task::new(values, ((horizon / step).round() as usize).max(1));
        let backtest = self.name_and_backtest(seed.into()).1;
        let (learner, horizon_errors) = backtest.choose(&task, monitor)?;

        let mut horizons: Vec<usize> =
            (1..=MAX_POINTS).map(|point| (task.horizon * point).div_ceil(MAX_POINTS)).collect();
        horizons.dedup();
        let done = AtomicU64::new(0);
        let total = Some(horizons.len() as u64);
        let point = |&steps: &usize| -> Result<_, ForecastError> {
            // The learner's own reports become reports of finished horizons.
            let monitor = |_: &Progress<'_>| {
                monitor.report(&Progress::new("horizons", done.load(Ordering::Relaxed), total))
            };
            let nearer = Task::new(values, steps);
            let errors = if steps == task.horizon {
                horizon_errors.clone()
            } else {
                errors(learner, &nearer, &monitor)?
            };
            // Leaving out the gaps may only widen the range.
            let ranges = [outside_gaps(errors.clone(), steps)?, errors].map(central_90_percent);
            let model = learner.fit_with(&nearer, &monitor)?;
            done.fetch_add(1, Ordering::Relaxed);
            let bytes = model.predict(values)?;
            let low = bytes + ranges[0].0.min(ranges[1].0).min(0.0);
            let high = bytes + ranges[0].1.max(ranges[1].1).max(0.0);
            Ok((Point { seconds: steps as f64 * step, bytes, low, high }, model.name().to_owned()))
        };
        let (points, mut names): (Vec<_>, Vec<_>) =
            all_or_first_error(horizons.par_iter().map(point))?.into_iter().unzip();
        let method = names.pop().unwrap_or_default();
        let persistence = Backtest::only(Persistence).choose(&task, monitor)?.1;
        let error_bytes = root_mean_square(&outside_gaps(horizon_errors, task.horizon)?);
        let persistence_error_bytes = root_mean_square(&outside_gaps(persistence, task.horizon)?);
        Ok(Forecast { method, error_bytes, persistence_error_bytes, points })
    }
}

/// The 5th and 95th percentiles of `errors`.
fn central_90_percent(mut errors: Vec<f64>) -> (f64, f64) {
    errors.sort_unstable_by(f64::total_cmp);
    let tail = errors.len() / 20;
    (errors[tail], errors[errors.len() - 1 - tail])
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        method_named(name, Self::ALL, Self::name)
    }
}
