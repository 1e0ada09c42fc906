//! The Mann-Kendall test and Sen's slope: exact, on uneven times, in O(n log n) time and O(n) memory.
//!
//! ```
//! use faultwise_aging::Series;
//! use faultwise_aging::trend::{MannKendall, Sen};
//!
//! let series = Series::new([(0.0, 5.0), (1.0, 7.0), (2.0, 90.0), (6.0, 17.0), (9.0, 23.0)])?;
//! assert_eq!(Sen::new().line(&series)?.slope, 2.0);
//! assert_eq!(MannKendall::new().test(&series)?.s, 6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Both describe a series; neither tells whether it leaks. Memory samples depend so strongly on
//! their neighbours that warm-up alone is a significant trend.

mod inversions;
mod kendall;
mod sen;
mod slopes;

use faultwise_core::InvalidSetting;
pub use kendall::{MannKendall, Trend};
pub use sen::{Line, Sen};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::{Sample, Series};

/// Why a series has no trend statistic.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TrendError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("a trend needs two samples from different times (and the same season, if seasonal)")]
    NoPairs,
}

/// A cycle cut into equal seasons, which count from the first sample.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Seasons {
    period: f64,
    count: usize,
}

/// The sets of samples within which pairs are compared, each in order of time.
///
/// Samples of one season in one cycle share a time, so that the cycle's own rise is no trend.
fn groups(series: &Series, seasons: Option<Seasons>) -> Result<Vec<Vec<Sample>>, TrendError> {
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

/// Sums over the sets of equal values, of which each has t members.
#[derive(Clone, Copy, Debug, Default)]
struct Ties {
    /// Of t(t-1).
    pairs: f64,
    /// Of t(t-1)(t-2).
    triples: f64,
}

impl Ties {
    fn of_size(size: usize) -> Self {
        let t = size as f64;
        Self { pairs: t * (t - 1.0), triples: t * (t - 1.0) * (t - 2.0) }
    }

    fn among(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_unstable_by(f64::total_cmp);
        values.chunk_by(|a, b| a == b).map(|run| Self::of_size(run.len())).fold(
            Self::default(),
            |sum, run| Self { pairs: sum.pairs + run.pairs, triples: sum.triples + run.triples },
        )
    }

    /// The sum of t(t-1)(2t+5)/18, which is the variance of S for t distinct values.
    fn variance(self) -> f64 {
        (2.0 * self.triples + 9.0 * self.pairs) / 18.0
    }

    /// The ties of a group's size, its times and its values.
    fn of_group(group: &[Sample]) -> [Self; 3] {
        let times = Self::among(group.iter().map(|sample| sample.seconds));
        [Self::of_size(group.len()), times, Self::among(group.iter().map(|sample| sample.bytes))]
    }
}

/// The z such that a standard normal value lies within ±z with this probability.
fn two_sided_z(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + probability / 2.0)
}
