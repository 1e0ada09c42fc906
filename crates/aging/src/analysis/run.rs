//! One run of a process between restarts, with measures of its floor.
//!
//! The *floor* is the level that memory falls back to after a major collection. A *position* in a
//! run goes from 0 at its first sample to 1 at the last point of its floor. A *slope* is per unit
//! of position, so it is the rise over the whole run at that speed.

use super::floor;
use super::statistics::{LineFit, MIN_SAMPLES, byte_range};
use crate::series::{Sample, span};

/// The floor is resampled in this many equal steps, so that periods with many collections weigh no more.
const STEPS: usize = 60;
/// The share of a run that counts as warm-up.
pub(super) const WARM_UP: f64 = 0.15;

/// The samples of one run, and those of them that lie on its floor.
pub(super) struct Run<'a> {
    pub samples: &'a [Sample],
    pub floor: Vec<Sample>,
    /// The floor at each of the equal steps, interpolated linearly.
    resampled: [f64; STEPS + 1],
}

impl<'a> Run<'a> {
    /// Returns `None` if the run is too short to be judged.
    pub(super) fn new(samples: &'a [Sample]) -> Option<Self> {
        (samples.len() >= MIN_SAMPLES && span(samples) > 0.0)
            .then(|| Self::without_length_check(samples))
    }

    /// Creates a run from one sample or more.
    pub(super) fn without_length_check(samples: &'a [Sample]) -> Self {
        let floor = floor::find(samples);
        let start = samples[0].seconds;
        let end = floor[floor.len() - 1].seconds;
        let resampled = std::array::from_fn(|step| {
            let seconds = start + (end - start) * (step as f64 / STEPS as f64);
            let next = floor.partition_point(|point| point.seconds <= seconds);
            let before = floor[next.saturating_sub(1)];
            let after = floor[next.min(floor.len() - 1)];
            let share = if after.seconds > before.seconds {
                (seconds - before.seconds) / (after.seconds - before.seconds)
            } else {
                0.0
            };
            before.bytes + share * (after.bytes - before.bytes)
        });
        Self { samples, floor, resampled }
    }

    /// The time from the first sample to the floor's last point. Any later growth may be just garbage.
    pub(super) fn duration(&self) -> f64 {
        self.floor[self.floor.len() - 1].seconds - self.samples[0].seconds
    }

    /// The size at the floor's last point.
    pub(super) fn level(&self) -> f64 {
        self.resampled[STEPS]
    }

    /// The position and the size of the floor at each step between two positions.
    pub(super) fn between(&self, from: f64, to: f64) -> impl Iterator<Item = (f64, f64)> + Clone {
        (step(from)..=step(to)).map(|step| (step as f64 / STEPS as f64, self.resampled[step]))
    }

    /// The slope of the straight line between the floor's sizes at two positions.
    pub(super) fn mean_slope(&self, from: f64, to: f64) -> f64 {
        (self.resampled[step(to)] - self.resampled[step(from)]) / (to - from)
    }

    /// The least-squares line through the floor between two positions.
    pub(super) fn fit(&self, from: f64, to: f64) -> LineFit {
        LineFit::through(self.between(from, to))
    }

    /// Converts a slope to growth per unit of time.
    pub(super) fn per_second(&self, slope: f64) -> f64 {
        if self.duration() > 0.0 { slope / self.duration() } else { 0.0 }
    }

    /// The floor's points from a position on.
    pub(super) fn points_from(&self, position: f64) -> &[Sample] {
        let seconds = self.samples[0].seconds + position * self.duration();
        &self.floor[self.floor.partition_point(|point| point.seconds < seconds)..]
    }

    /// The largest rise of the floor within a twelfth of the run, from a position on.
    pub(super) fn largest_step(&self, from: f64) -> f64 {
        let windows = self.resampled[step(from)..].windows(STEPS / 12 + 1);
        windows.map(|window| window[STEPS / 12] - window[0]).fold(0.0, f64::max)
    }

    /// The size of each fall from one sample to the next.
    pub(super) fn falls(&self) -> impl Iterator<Item = f64> {
        self.samples.windows(2).map(|pair| pair[0].bytes - pair[1].bytes).filter(|&fall| fall > 0.0)
    }

    /// Whether memory climbs steadily, with noise but without any collections.
    pub(super) fn is_ramp(&self) -> bool {
        let range = byte_range(self.samples);
        let rises = self.samples.len() - self.falls().count();
        let has_teeth =
            self.falls().any(|fall| fall > range / 20.0) && rises > 2 * self.falls().count();
        let has_deep_fall = self.falls().any(|fall| fall > range / 4.0);
        self.mean_slope(0.0, 1.0) > range / 2.0 && !has_teeth && !has_deep_fall
    }
}

/// The runs that are at least half as long as the longest. A shorter one shows little but warm-up.
pub(super) fn long_runs<'a, 'b>(runs: &'a [Run<'b>]) -> Vec<&'a Run<'b>> {
    let longest = runs.iter().map(|run| span(run.samples)).fold(0.0, f64::max);
    runs.iter().filter(|run| span(run.samples) >= longest / 2.0).collect()
}

/// The index of the resampled step that is nearest to a position.
fn step(position: f64) -> usize {
    (position * STEPS as f64).round() as usize
}
