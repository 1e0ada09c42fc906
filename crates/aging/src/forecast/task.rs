//! The training data of a forecaster.

use faultwise_core::{InvalidSetting, Table, check_finite};

use super::error::ForecastError;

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

    /// Counts the training examples: windows of this length with a value to forecast after them.
    pub(super) fn count_examples(
        &self,
        window: usize,
        min_count: usize,
    ) -> Result<usize, ForecastError> {
        InvalidSetting::at_least("horizon", self.horizon, 1)?;
        check_finite("values", self.values.table())?;
        let found = self.values.len();
        let needed = self.horizon.saturating_add(window + min_count - 1);
        if found < needed {
            return Err(ForecastError::TooShort { found, needed });
        }
        Ok(min_count + found - needed)
    }
}
