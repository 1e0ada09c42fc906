//! Isotonic regression by the pool-adjacent-violators algorithm.
//!
//! The rows are sorted by score. Neighbours are pooled as long as the lower one has the higher mean
//! target. Each remaining pool gives one knot, at its mean score and mean target.

use serde::{Deserialize, Serialize};

use super::{Sample, smoothed_samples};
use crate::DataError;
use crate::metrics::Predictions;

/// A piecewise linear map from scores to probabilities that never falls. It assumes less than a
/// [`Sigmoid`](crate::Sigmoid), and so needs more rows: about a thousand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Knot>", into = "Vec<Knot>")]
pub struct Isotonic(Vec<Knot>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Knot {
    score: f64,
    probability: f64,
}

impl Isotonic {
    /// Fits the map to the scores of rows that the model was not trained on, and to whether each is
    /// positive.
    ///
    /// # Errors
    /// Fails if there are no rows, the lengths differ, or a score or weight is invalid.
    pub fn fit(rows: &Predictions<'_, f64, bool>) -> Result<Self, DataError> {
        let mut samples = smoothed_samples(rows)?;
        samples.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut pools: Vec<Sample> = Vec::new();
        for tie in samples.chunk_by(|a, b| a.score == b.score) {
            let mut pool = tie[1..].iter().copied().fold(tie[0], merge);
            while let Some(lower) = pools.pop_if(|lower| lower.target >= pool.target) {
                pool = merge(lower, pool);
            }
            pools.push(pool);
        }
        let knots = pools.iter().map(|pool| Knot { score: pool.score, probability: pool.target });
        Ok(Self(knots.collect()))
    }

    /// The probability that a row with this score is positive. It is constant beyond the outer
    /// knots.
    pub fn probability(&self, score: f64) -> f64 {
        let next = self.0.partition_point(|knot| knot.score <= score);
        let below = self.0[next.saturating_sub(1)];
        let above = self.0[next.min(self.0.len() - 1)];
        if below.score == above.score {
            return below.probability;
        }
        let fraction = (score - below.score) / (above.score - below.score);
        below.probability + fraction * (above.probability - below.probability)
    }
}

/// Pools two samples into their weighted mean.
fn merge(a: Sample, b: Sample) -> Sample {
    let weight = a.weight + b.weight;
    let mean = |from: f64, to: f64| from + (to - from) * (b.weight / weight);
    Sample { score: mean(a.score, b.score), target: mean(a.target, b.target), weight }
}

impl From<Isotonic> for Vec<Knot> {
    fn from(isotonic: Isotonic) -> Self {
        isotonic.0
    }
}

impl TryFrom<Vec<Knot>> for Isotonic {
    type Error = &'static str;

    fn try_from(knots: Vec<Knot>) -> Result<Self, Self::Error> {
        let is_valid = !knots.is_empty()
            && knots.is_sorted_by(|a, b| a.score <= b.score)
            && knots.iter().all(|knot| (0.0..=1.0).contains(&knot.probability));
        if is_valid { Ok(Self(knots)) } else { Err("its knots are not an isotonic calibration") }
    }
}
