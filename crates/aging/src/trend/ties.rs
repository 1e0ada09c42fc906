//! The variance of Kendall's S in the presence of ties, and the normal quantile that goes with it.
//! S is the number of rising pairs of samples minus the number of falling ones.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::series::Sample;

/// Sums over the groups of tied values, where t is the size of a group.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ties {
    /// The sum of t(t-1).
    pub(super) pairs: f64,
    /// The sum of t(t-1)(t-2).
    pub(super) triples: f64,
}

impl Ties {
    /// The sums for a single group of `size` tied values.
    pub(super) fn of_size(size: usize) -> Self {
        let t = size as f64;
        Self { pairs: t * (t - 1.0), triples: t * (t - 1.0) * (t - 2.0) }
    }

    /// The sums over all groups of equal `values`.
    pub(super) fn among(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_unstable_by(f64::total_cmp);
        values.chunk_by(|a, b| a == b).map(|run| Self::of_size(run.len())).fold(
            Self::default(),
            |sum, run| Self { pairs: sum.pairs + run.pairs, triples: sum.triples + run.triples },
        )
    }

    /// The sum of t(t-1)(2t+5)/18, which is the variance of S for t distinct values.
    pub(super) fn variance(self) -> f64 {
        (2.0 * self.triples + 9.0 * self.pairs) / 18.0
    }

    /// The sums for the whole group as one tie, for its tied times, and for its tied values.
    pub(super) fn of_group(group: &[Sample]) -> [Self; 3] {
        let times = Self::among(group.iter().map(|sample| sample.seconds));
        [Self::of_size(group.len()), times, Self::among(group.iter().map(|sample| sample.bytes))]
    }
}

/// The z such that a standard normal value lies within ±z with this probability.
pub(super) fn two_sided_z(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + probability / 2.0)
}
