//! From samples to an [`Assessment`]: clean them, cut them at restarts, find the floor of each life,
//! judge the floors, and carry the last one forward to the limit.

pub(crate) mod clean;
mod exhaustion;
mod floor;
mod judge;
mod lives;

use exhaustion::{Growth, Outlook};
use floor::Life;

use crate::series::{median, span};
use crate::trend::Sen;
use crate::{Assessment, Check, Exhaustion, Reason, Sample, Series, Verdict};

/// Fewer samples than this cannot tell a floor from its teeth.
const MIN_SAMPLES: usize = 20;
/// A floor above this share of the limit has no room left to grow in.
const FULL: f64 = 0.97;

/// `now` is the time of the last sample, which need not be among `samples`.
pub(crate) fn assess(samples: &[Sample], now: f64, check: &Check) -> Assessment {
    let samples = clean::usable(samples);
    if samples.len() < MIN_SAMPLES || span(&samples) == 0.0 {
        return undecided(&samples, check);
    }
    let units = Units::of(&samples);
    let samples: Vec<Sample> = samples.iter().map(|&sample| units.remove(sample)).collect();
    let limit = check.limit.map(|limit| rounded(limit / units.bytes));

    let (parts, doubt) = lives::split(&samples);
    let lives: Vec<Life> = parts.iter().filter_map(|part| Life::of(part)).collect();
    let mut reason = doubt.unwrap_or_else(|| judge::lives(&lives));
    let mut growth = Growth::of(&lives);
    if let ([life], Some(limit)) = (&lives[..], limit)
        && life.level() >= FULL * limit
        && reason.verdict() != Verdict::Leak
    {
        let room = samples.iter().rposition(|sample| sample.bytes < FULL * limit).unwrap_or(0);
        let before = Vec::from_iter(Life::of(&samples[..=room]));
        let rose = judge::lives(&before).verdict() == Verdict::Leak;
        reason = if rose { Reason::RoseToLimit } else { Reason::AtLimit };
        growth = if rose { Growth::of(&before) } else { growth };
    }
    // Leaks pause, between bursts or while freed memory is reused. With little room, a pause is not
    // enough to withhold the time left.
    if let (Verdict::Healthy, Some(life), Some(limit)) = (reason.verdict(), lives.last(), limit)
        && life.level() + growth.rate * span(life.samples) > limit
        && growth.rate > 0.0
    {
        reason = Reason::LittleRoom;
    }

    let verdict = reason.verdict();
    let healthy = verdict == Verdict::Healthy;
    let rate = if healthy {
        median(lives.iter().map(|life| life.slope(2.0 / 3.0, 1.0)))
    } else {
        growth.rate
    };
    let outlook = limit.filter(|_| !healthy).zip(parts.last()).and_then(|(limit, current)| {
        Outlook::of(current, rounded((now - units.start) / units.seconds), &growth, limit)
    });
    let notice = check.notice / units.seconds;
    let urgent = reason == Reason::AtLimit
        || outlook.as_ref().is_some_and(|o| o.is_urgent(verdict == Verdict::Leak, notice));
    let restore = |life: &Life| life.floor.iter().map(|&point| units.restore(point)).collect();
    Assessment {
        verdict,
        reason,
        bytes_per_second: units.rate(rate),
        smallest_visible_leak: healthy.then(|| units.rate(judge::smallest_visible_leak(&lives))),
        exhaustion: outlook.map(|outlook| units.exhaustion(outlook.exhaustion)),
        restart_now: limit.map(|_| urgent),
        floors: lives.iter().map(restore).collect(),
    }
}

fn undecided(samples: &[Sample], check: &Check) -> Assessment {
    let series = Series::new(samples.iter().map(|sample| (sample.seconds, sample.bytes)));
    let line = series.ok().and_then(|series| Sen::new().line(&series).ok());
    let too_few = Reason::TooFewSamples { found: samples.len(), needed: MIN_SAMPLES };
    Assessment {
        verdict: Verdict::Unsure,
        reason: if samples.len() < MIN_SAMPLES { too_few } else { Reason::NoTime },
        bytes_per_second: line.map_or(0.0, |line| line.slope),
        smallest_visible_leak: None,
        exhaustion: None,
        restart_now: check.limit.map(|_| false),
        floors: Vec::new(),
    }
}

/// The analysis sees times from 0 to 1 and sizes up to 1, so that it cannot depend on units.
struct Units {
    start: f64,
    seconds: f64,
    bytes: f64,
}

impl Units {
    fn of(samples: &[Sample]) -> Self {
        let bytes = samples.iter().map(|sample| sample.bytes.abs()).fold(0.0, f64::max);
        Self { start: samples[0].seconds, seconds: span(samples), bytes }
    }

    fn remove(&self, sample: Sample) -> Sample {
        let seconds = rounded((sample.seconds - self.start) / self.seconds);
        Sample { seconds, bytes: rounded(sample.bytes / self.bytes) }
    }

    fn restore(&self, sample: Sample) -> Sample {
        Sample {
            seconds: self.start + sample.seconds * self.seconds,
            bytes: sample.bytes * self.bytes,
        }
    }

    fn rate(&self, rate: f64) -> f64 {
        rate * self.bytes / self.seconds
    }

    fn exhaustion(&self, bare: Exhaustion) -> Exhaustion {
        Exhaustion {
            seconds: bare.seconds * self.seconds,
            low: bare.low * self.seconds,
            high: bare.high * self.seconds,
            floor_bytes: bare.floor_bytes * self.bytes,
            usable_bytes: bare.usable_bytes * self.bytes,
        }
    }
}

/// Drops the last bits, in which a scaled series differs and on which a tie could turn.
fn rounded(number: f64) -> f64 {
    f64::from(number as f32)
}

/// The lowest and the highest size.
fn extent(samples: &[Sample]) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), s: &Sample| (low.min(s.bytes), high.max(s.bytes));
    samples.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// A least-squares line.
struct Fit {
    slope: f64,
    /// The root of the mean squared residual.
    scatter: f64,
}

impl Fit {
    fn through(points: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let count = points.clone().count() as f64;
        let mean = |term: &dyn Fn((f64, f64)) -> f64| points.clone().map(term).sum::<f64>() / count;
        let (mean_x, mean_y) = (mean(&|(x, _)| x), mean(&|(_, y)| y));
        let spread = mean(&|(x, _)| (x - mean_x).powi(2));
        let slope =
            if spread > 0.0 { mean(&|(x, y)| (x - mean_x) * (y - mean_y)) / spread } else { 0.0 };
        Self { slope, scatter: mean(&|(x, y)| (y - mean_y - slope * (x - mean_x)).powi(2)).sqrt() }
    }
}
