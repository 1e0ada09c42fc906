//! Resampling a series at equal steps of time.

use crate::Sample;
use crate::series::{median, span};

/// A longer series is resampled at wider steps.
const MAX_STEPS: usize = 20_000;
/// A time between samples that is this many times the usual one is a gap.
const GAP_FACTOR: f64 = 10.0;

/// The values of a series at equal steps of time.
pub(super) struct Resampled {
    /// Each value is that of the nearest sample, since interpolation would invent values across the
    /// drop at a garbage collection.
    pub values: Vec<f64>,
    pub step_seconds: f64,
    /// Whether each value is near a real sample, and not in a gap.
    measured: Vec<bool>,
}

impl Resampled {
    /// Resamples `samples`, which must not all have the same time.
    pub(super) fn new(samples: &[Sample]) -> Self {
        let count = (samples.len() - 1).min(MAX_STEPS);
        let step_seconds = span(samples) / count as f64;
        let median_interval = median(samples.windows(2).map(span).filter(|&time| time > 0.0));
        let max_distance = (GAP_FACTOR * median_interval).max(step_seconds) / 2.0;
        let nearest = |index: usize| {
            let time = samples[0].seconds + index as f64 * step_seconds;
            let next = samples.partition_point(|sample| sample.seconds <= time);
            let before = samples[next - 1];
            let after = samples[next.min(samples.len() - 1)];
            let near = if time - before.seconds <= after.seconds - time { before } else { after };
            (near.bytes, (near.seconds - time).abs() <= max_distance)
        };
        let (values, measured) = (0..=count).map(nearest).unzip();
        Self { values, step_seconds, measured }
    }

    /// Drops the errors of forecasts that start or end in a gap. A filled gap is flat, and would
    /// make any forecaster look good.
    ///
    /// There is one error for each of the last `errors.len()` values, which was forecast `horizon`
    /// steps earlier.
    pub(super) fn outside_gaps(&self, errors: Vec<f64>, horizon: usize) -> Vec<f64> {
        let first_target = self.values.len() - errors.len();
        let mut kept = Vec::new();
        for (target, error) in (first_target..).zip(errors) {
            if self.measured[target] && self.measured[target - horizon] {
                kept.push(error);
            }
        }
        kept
    }
}
