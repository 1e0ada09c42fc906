//! Forecasts the next values of recorded memory use.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use faultwise_aging::Series;
use faultwise_aging::forecast::{Forecast, Method};
use faultwise_aging::read::{Measured, Reader};
use faultwise_core::{Monitor, Seed, Silent};
use serde::Serialize;

use super::map_series;
use crate::Reporter;

/// The result of [`forecast`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecasts {
    /// The forecast for each series of the file.
    pub series: Vec<SeriesForecast>,
}

/// The forecast for one series.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SeriesForecast {
    /// The name of the series.
    pub name: String,
    /// What was measured.
    pub metric: String,
    /// The number of samples.
    pub samples: usize,
    /// The next values, with their intervals.
    #[serde(flatten)]
    pub forecast: Forecast,
    /// The samples themselves.
    #[serde(skip)]
    pub recorded: Series,
}

/// Forecasts each series in `file` up to `horizon` after its last sample.
///
/// # Errors
/// The file cannot be read, or a series is too short for the horizon.
pub fn forecast(
    file: &Path,
    reader: &Reader,
    horizon: Duration,
    method: Method,
    seed: Seed,
    reporter: &dyn Reporter,
) -> Result<Forecasts> {
    let in_file = reader.read(crate::reporter::open(file, reporter)?)?;
    let step_monitor: &dyn Monitor = if in_file.len() == 1 { reporter } else { &Silent };
    let series = map_series(in_file, reporter, |Measured { name, metric, series, .. }| {
        let forecast = method
            .forecast(&series, horizon.as_secs_f64(), seed, step_monitor)
            .with_context(|| format!("{}, {name}", file.display()))?;
        Ok(SeriesForecast {
            name,
            metric,
            samples: series.samples().len(),
            forecast,
            recorded: series,
        })
    })?;
    Ok(Forecasts { series })
}
