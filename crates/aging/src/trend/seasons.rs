//! Grouping samples by season, for the seasonal variants of the statistics.

use faultwise_core::InvalidSetting;

use super::error::TrendError;
use crate::series::{Sample, Series};

/// A cycle cut into equal seasons, which count from the first sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Seasons {
    pub(super) period: f64,
    pub(super) count: usize,
}

/// The sets of samples within which pairs are compared, each in order of time.
///
/// Samples of one season in one cycle get the same time, so that a rise within a cycle is not a trend.
pub(super) fn groups(
    series: &Series,
    seasons: Option<Seasons>,
) -> Result<Vec<Vec<Sample>>, TrendError> {
    let samples = series.samples();
    let Some(Seasons { period, count }) = seasons else { return Ok(vec![samples.to_vec()]) };
    InvalidSetting::positive("period", period)?;
    InvalidSetting::at_least("seasons", count, 1)?;
    let mut groups = std::collections::BTreeMap::<u64, Vec<Sample>>::new();
    for sample in samples {
        // A sample due at the start of a season must not be rounded into the one before.
        let slot = ((sample.seconds - samples[0].seconds) * count as f64 / period + 1e-9) as u64;
        let seconds = (slot / count as u64) as f64 * period;
        groups.entry(slot % count as u64).or_default().push(Sample { seconds, ..*sample });
    }
    Ok(groups.into_values().collect())
}
