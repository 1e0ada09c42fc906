//! Estimating when memory runs out, and whether to restart now.
//!
//! [`Growth`] is the floor's rate of growth with its uncertainty. A [`Projection`] extrapolates the
//! current floor at that rate to the part of the limit that the process can really use.
//!
//! The *floor* is the level that memory falls back to after a major collection. A *run* is the life
//! of the process between two restarts.

use super::run::{Run, WARM_UP, long_runs};
use super::statistics::{LineFit, max_bytes, min_bytes};
use crate::assessment::Exhaustion;
use crate::series::{Sample, median};

/// The share of its limit that a generational collector typically fills before it fails.
const USABLE_SHARE: f64 = 0.84;
/// The smallest share that any collector was seen to fill.
const MIN_USABLE_SHARE: f64 = 0.8;
/// The interval allows the rate to be wrong by this factor.
const RATE_MARGIN: f64 = 1.3;
/// The interval allows the floor to be wrong by this many times its noise. A burst can only bring the
/// end nearer, so the early side allows twice as much.
const NOISE_MARGIN: f64 = 2.5;
/// A leaking process is restarted once it holds this share of its usable memory, and the time left is
/// less than [`RESTART_TIME_SHARE`] of its age.
const RESTART_MEMORY_SHARE: f64 = 0.7;
const RESTART_TIME_SHARE: f64 = 0.25;
/// Any growing process is restarted once it holds this share of its usable memory.
const CRITICAL_MEMORY_SHARE: f64 = 0.95;

/// How fast the floor grows, and how uncertain that is.
pub(super) struct Growth {
    pub rate: f64,
    /// The range of the rates over different parts of the record.
    min_rate: f64,
    max_rate: f64,
    /// The root mean squared distance of the floor from a line.
    noise: f64,
}

impl Growth {
    /// The median growth over the long runs.
    pub(super) fn from_runs(runs: &[Run]) -> Self {
        let growths: Vec<Self> = long_runs(runs).into_iter().map(Self::from_run).collect();
        let median_of = |field: fn(&Self) -> f64| {
            if growths.is_empty() { 0.0 } else { median(growths.iter().map(field)) }
        };
        Self {
            rate: median_of(|growth| growth.rate),
            min_rate: median_of(|growth| growth.min_rate),
            max_rate: median_of(|growth| growth.max_rate),
            noise: median_of(|growth| growth.noise),
        }
    }

    /// Estimates the growth of one run, leaving out its warm-up.
    fn from_run(run: &Run) -> Self {
        // This fits a floor that is level until the leak's onset, and then rises in a line.
        let fit_with_onset = |onset: f64| {
            LineFit::through(
                run.between(WARM_UP, 1.0)
                    .map(move |(position, bytes)| (position.max(onset), bytes)),
            )
        };
        let straight = fit_with_onset(WARM_UP);
        let fits =
            run.between(WARM_UP, 1.0 - WARM_UP).map(|(onset, _)| (onset, fit_with_onset(onset)));
        let (onset, overall) = match fits.min_by(|a, b| a.1.rms_error.total_cmp(&b.1.rms_error)) {
            Some((onset, fit)) if fit.rms_error < 0.4 * straight.rms_error => (onset, fit),
            // A leak accumulates like a random walk, whose drift is best estimated from its two ends.
            _ => (WARM_UP, LineFit { slope: run.mean_slope(WARM_UP, 1.0), ..straight }),
        };
        let slope_in_last = |share: f64| run.fit(1.0 - share * (1.0 - onset), 1.0).slope;
        // A leak that has sped up tends to stay fast, whereas one that has paused tends to resume.
        let slope = overall.slope.midpoint(slope_in_last(0.5).max(overall.slope));
        let slopes = [slope, slope_in_last(1.0), slope_in_last(0.5), slope_in_last(0.4)];
        Self {
            rate: run.per_second(slope),
            min_rate: run.per_second(slopes.into_iter().fold(f64::INFINITY, f64::min)),
            max_rate: run.per_second(slopes.into_iter().fold(0.0, f64::max)),
            noise: overall.rms_error,
        }
    }
}

/// When the current run will exhaust its memory, and how far it has come.
pub(super) struct Projection {
    pub exhaustion: Exhaustion,
    /// The time since the process started.
    age: f64,
    /// The share of the usable memory that has not been freed recently.
    retained_share: f64,
}

impl Projection {
    /// Projects the `current` run from the time `now`. Returns `None` if the floor does not grow.
    pub(super) fn new(current: &[Sample], now: f64, growth: &Growth, limit: f64) -> Option<Self> {
        if growth.rate <= 0.0 {
            return None;
        }
        let run = Run::without_length_check(current);
        let age = now - current[0].seconds;
        let min_in_last =
            |percent: usize| min_bytes(&current[current.len() * (100 - percent) / 100..]);
        let extrapolated = run.level() + growth.rate * (age - run.duration());
        let floor = extrapolated.min(min_in_last(5).max(run.level()));
        let room = (limit - floor).max(0.0);

        let falls: Vec<f64> = run.falls().collect();
        let deepest = falls.iter().copied().fold(0.0, f64::max);
        let has_collector = falls.len() > 4 && deepest > 0.03 * limit;
        // Small, frequent falls between the large ones show a generational collector, which keeps a reserve to copy into.
        let is_generational =
            has_collector && (0.005 * limit..deepest / 4.0).contains(&median(falls));
        let usable_share = if is_generational { USABLE_SHARE } else { 1.0 };
        // A process that has already passed the usual share can evidently go a little further.
        let usable_room =
            |share: f64| ((share * limit).max(max_bytes(current)) - floor).clamp(room / 3.0, room);

        let margin = NOISE_MARGIN * growth.noise;
        let min_room =
            usable_room(if has_collector { MIN_USABLE_SHARE } else { 1.0 }) - 2.0 * margin;
        let exhaustion = Exhaustion {
            seconds: usable_room(usable_share) / growth.rate,
            low: min_room.max(0.0) / (RATE_MARGIN * growth.max_rate),
            high: if growth.min_rate <= 0.0 {
                f64::INFINITY
            } else {
                RATE_MARGIN * (room + margin) / growth.min_rate
            },
            floor_bytes: floor,
            usable_bytes: (floor + usable_room(usable_share)).min(limit),
        };
        let retained = min_in_last(15).max(min_in_last(5) - deepest).min(floor);
        Some(Self { exhaustion, age, retained_share: retained / (usable_share * limit) })
    }

    /// Whether to restart now. `is_leak` is false if the verdict is unsure.
    pub(super) fn is_urgent(&self, is_leak: bool, notice: f64) -> bool {
        let Exhaustion { seconds, low, .. } = self.exhaustion;
        (is_leak
            && self.retained_share >= RESTART_MEMORY_SHARE
            && seconds <= RESTART_TIME_SHARE * self.age)
            || self.retained_share >= CRITICAL_MEMORY_SHARE
            || low < notice
    }
}
