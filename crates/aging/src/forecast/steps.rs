//! Reading a series at even steps.

use crate::Sample;
use crate::series::{median, span};

/// A longer series is read at wider steps.
const MAX_STEPS: usize = 20_000;
/// A time between samples that is this many times the usual one is a gap.
const GAP: f64 = 10.0;

pub(super) struct Steps {
    /// Each is the nearest sample's: interpolating would invent values halfway down a tooth.
    pub values: Vec<f64>,
    /// The length of a step.
    pub seconds: f64,
    /// False for a value that only fills a gap.
    measured: Vec<bool>,
}

impl Steps {
    /// `samples` span some time.
    pub(super) fn of(samples: &[Sample]) -> Self {
        let count = (samples.len() - 1).min(MAX_STEPS);
        let seconds = span(samples) / count as f64;
        let usual = median(samples.windows(2).map(span).filter(|&time| time > 0.0));
        let reach = (GAP * usual).max(seconds) / 2.0;
        let nearest = |index: usize| {
            let time = samples[0].seconds + index as f64 * seconds;
            let next = samples.partition_point(|sample| sample.seconds <= time);
            let (before, after) = (samples[next - 1], samples[next.min(samples.len() - 1)]);
            let near = if time - before.seconds <= after.seconds - time { before } else { after };
            (near.bytes, (near.seconds - time).abs() <= reach)
        };
        let (values, measured) = (0..=count).map(nearest).unzip();
        Self { values, seconds, measured }
    }

    /// Of the `errors` in forecasting the last values, those from one measured value to another. A
    /// filled gap is flat, and would flatter any forecaster.
    pub(super) fn outside_gaps(&self, errors: Vec<f64>, horizon: usize) -> Vec<f64> {
        let targets = self.values.len() - errors.len()..;
        let real = |target: usize| self.measured[target] && self.measured[target - horizon];
        targets.zip(errors).filter(|&(target, _)| real(target)).map(|(_, error)| error).collect()
    }
}
