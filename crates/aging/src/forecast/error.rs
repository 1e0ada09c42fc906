//! The error of forecasting.

use faultwise_core::{BoxError, DataError, InvalidSetting};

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
    #[error("the forecaster could not be fitted")]
    Fitting(#[source] BoxError),
}
