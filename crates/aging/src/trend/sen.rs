//! Sen's slope and its confidence interval.

use faultwise_core::InvalidSetting;
use serde::Serialize;

use super::error::TrendError;
use super::seasons::{Seasons, groups};
use super::slopes::Slopes;
use super::ties::{Ties, two_sided_z};
use crate::Series;
use crate::series::median;

/// The Theil-Sen estimator: the median of the slopes between all pairs of samples (Sen 1968).
///
/// Pairs from one time have no slope and are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sen {
    seasons: Option<Seasons>,
}

/// A straight line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Line {
    /// The slope, in bytes per second.
    pub slope: f64,
    /// The value at time 0.
    pub intercept: f64,
}

faultwise_core::approximately!(Line: slope, intercept);

impl Sen {
    /// The estimator over all pairs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cuts each cycle of `period` seconds into `seasons`, and pairs samples of the same season only.
    pub fn seasonal(period: f64, seasons: usize) -> Self {
        Self { seasons: Some(Seasons { period, count: seasons }) }
    }

    /// The line with the median slope, through the median time and the median value.
    ///
    /// # Errors
    /// A setting is out of range, or no pair has a slope.
    pub fn line(&self, series: &Series) -> Result<Line, TrendError> {
        let slopes = Slopes::within(&groups(series, self.seasons)?);
        let last = slopes.count().checked_sub(1).ok_or(TrendError::NoPairs)?;
        let [lower, upper] = slopes.select([last / 2, last.div_ceil(2)]);
        let slope = lower.midpoint(upper);
        let time = median(series.samples().iter().map(|sample| sample.seconds));
        Ok(Line { slope, intercept: median(series.values()) - slope * time })
    }

    /// The lowest and highest slope at a `confidence` such as 0.95.
    ///
    /// It assumes independent errors, and is far too narrow for autocorrelated samples.
    ///
    /// # Errors
    /// As for [`line`](Self::line).
    pub fn interval(&self, series: &Series, confidence: f64) -> Result<[f64; 2], TrendError> {
        InvalidSetting::proper_share("confidence", confidence)?;
        let groups = groups(series, self.seasons)?;
        let slopes = Slopes::within(&groups);
        let last = slopes.count().checked_sub(1).ok_or(TrendError::NoPairs)?;
        let variance: f64 = groups
            .iter()
            .map(|group| Ties::of_group(group).map(Ties::variance))
            .map(|[all, times, values]| all - times - values)
            .sum();
        let half_width = two_sided_z(confidence) * variance.max(0.0).sqrt();
        let rank = |offset: f64| ((slopes.count() as f64 + offset) / 2.0).round_ties_even() as u64;
        Ok(slopes.select([rank(-half_width).saturating_sub(1), rank(half_width).min(last)]))
    }
}
