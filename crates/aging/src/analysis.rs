//! The analysis that turns samples into an [`Assessment`].
//!
//! 1. `clean` removes glitches and the fall at shutdown.
//! 2. `restarts` splits the samples into runs of the process.
//! 3. `floor` finds the *floor* of each run: the level that memory falls back to after a major
//!    collection. A [`Run`] holds a run's samples and its floor.
//! 4. `rules` decides from the floors whether memory leaks.
//! 5. `exhaustion` extrapolates the last floor to the limit.
//!
//! These steps see times and sizes that are scaled to at most 1, so no threshold has a unit.

pub(crate) mod clean;
mod exhaustion;
mod floor;
mod restarts;
mod rules;
mod run;
mod statistics;

use self::exhaustion::{Growth, Projection};
use self::run::Run;
use self::statistics::MIN_SAMPLES;
use crate::assessment::{Assessment, Exhaustion};
use crate::series::{Sample, Series, median, span};
use crate::trend::Sen;
use crate::verdict::{Reason, Verdict};

/// A floor above this share of the limit has no room left to grow.
const FULL_SHARE: f64 = 0.97;

/// Runs the five steps. `now` is the time of the last sample, which downsampling may have left out
/// of `samples`. A restart is advised if memory may run out within `notice` seconds.
pub(crate) fn assess(samples: &[Sample], now: f64, limit: Option<f64>, notice: f64) -> Assessment {
    let samples = clean::usable(samples);
    if samples.len() < MIN_SAMPLES || span(&samples) == 0.0 {
        return undecided(&samples, limit);
    }
    let scaling = Scaling::new(&samples);
    let samples: Vec<Sample> = samples.iter().map(|&sample| scaling.apply(sample)).collect();
    let limit = limit.map(|limit| rounded(limit / scaling.bytes));

    let (segments, doubtful_reason) = restarts::split(&samples);
    let runs: Vec<Run> = segments.iter().filter_map(|segment| Run::new(segment)).collect();
    let mut reason = doubtful_reason.unwrap_or_else(|| rules::classify(&runs));
    let mut growth = Growth::from_runs(&runs);
    // A floor that has reached the limit looks level, so the samples before that are judged instead.
    if let ([run], Some(limit)) = (&runs[..], limit)
        && run.level() >= FULL_SHARE * limit
        && reason.verdict() != Verdict::Leak
    {
        let last_below =
            samples.iter().rposition(|sample| sample.bytes < FULL_SHARE * limit).unwrap_or(0);
        let before = Vec::from_iter(Run::new(&samples[..=last_below]));
        if rules::classify(&before).verdict() == Verdict::Leak {
            reason = Reason::RoseToLimit;
            growth = Growth::from_runs(&before);
        } else {
            reason = Reason::AtLimit;
        }
    }
    // A leak may pause, between bursts or while freed memory is reused. So close to the limit, a level
    // floor is not enough to call the process healthy.
    if let (Verdict::Healthy, Some(run), Some(limit)) = (reason.verdict(), runs.last(), limit)
        && run.level() + growth.rate * span(run.samples) > limit
        && growth.rate > 0.0
    {
        reason = Reason::LittleRoom;
    }

    let verdict = reason.verdict();
    let is_healthy = verdict == Verdict::Healthy;
    let rate = if is_healthy {
        median(runs.iter().map(|run| run.per_second(run.fit(2.0 / 3.0, 1.0).slope)))
    } else {
        growth.rate
    };
    let projection = match (limit, segments.last()) {
        (Some(limit), Some(current)) if !is_healthy => Projection::new(
            current,
            rounded((now - scaling.start) / scaling.seconds),
            &growth,
            limit,
        ),
        _ => None,
    };
    let is_urgent = |projection: &Projection| {
        projection.is_urgent(verdict == Verdict::Leak, notice / scaling.seconds)
    };
    let restart_now = reason == Reason::AtLimit || projection.as_ref().is_some_and(is_urgent);
    let unscaled_floor = |run: &Run| run.floor.iter().map(|&point| scaling.undo(point)).collect();
    Assessment {
        verdict,
        reason,
        bytes_per_second: scaling.undo_rate(rate),
        smallest_visible_leak: is_healthy
            .then(|| scaling.undo_rate(rules::smallest_visible_leak(&runs))),
        exhaustion: projection.map(|projection| scaling.undo_exhaustion(projection.exhaustion)),
        restart_now: limit.map(|_| restart_now),
        floors: runs.iter().map(unscaled_floor).collect(),
    }
}

/// The assessment of a series that has too few samples, or no time span, to be analysed.
fn undecided(samples: &[Sample], limit: Option<f64>) -> Assessment {
    let series = Series::new(samples.iter().map(|sample| (sample.seconds, sample.bytes)));
    let line = series.ok().and_then(|series| Sen::new().line(&series).ok());
    let too_few = Reason::TooFewSamples { found: samples.len(), needed: MIN_SAMPLES };
    Assessment {
        verdict: Verdict::Unsure,
        reason: if samples.len() < MIN_SAMPLES { too_few } else { Reason::NoTime },
        bytes_per_second: line.map_or(0.0, |line| line.slope),
        smallest_visible_leak: None,
        exhaustion: None,
        restart_now: limit.map(|_| false),
        floors: Vec::new(),
    }
}

/// The transformation to times from 0 to 1, and to sizes up to 1.
struct Scaling {
    start: f64,
    seconds: f64,
    bytes: f64,
}

impl Scaling {
    fn new(samples: &[Sample]) -> Self {
        let bytes = samples.iter().map(|sample| sample.bytes.abs()).fold(0.0, f64::max);
        Self { start: samples[0].seconds, seconds: span(samples), bytes }
    }

    /// Converts a sample to scaled units.
    fn apply(&self, sample: Sample) -> Sample {
        let seconds = rounded((sample.seconds - self.start) / self.seconds);
        Sample { seconds, bytes: rounded(sample.bytes / self.bytes) }
    }

    /// Converts a scaled sample back to seconds and bytes.
    fn undo(&self, sample: Sample) -> Sample {
        Sample {
            seconds: self.start + sample.seconds * self.seconds,
            bytes: sample.bytes * self.bytes,
        }
    }

    fn undo_rate(&self, rate: f64) -> f64 {
        rate * self.bytes / self.seconds
    }

    fn undo_exhaustion(&self, scaled: Exhaustion) -> Exhaustion {
        Exhaustion {
            seconds: scaled.seconds * self.seconds,
            low: scaled.low * self.seconds,
            high: scaled.high * self.seconds,
            floor_bytes: scaled.floor_bytes * self.bytes,
            usable_bytes: scaled.usable_bytes * self.bytes,
        }
    }
}

/// Rounds to `f32`. The last bits depend on the original units, and could otherwise break a tie.
fn rounded(number: f64) -> f64 {
    f64::from(number as f32)
}
