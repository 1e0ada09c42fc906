//! The floor: the level that memory falls back to.
//!
//! Only the deepest kind of fall shows it. Young collections leave dead objects in the old generation,
//! so their troughs climb for minutes in a healthy process. Each trough is therefore measured by the
//! tooth that it ends, and counts only if that tooth is comparable to the last one that counted.
//! Where nothing falls, as in most resident sizes, every sample is on the floor.

use super::{Fit, MIN_SAMPLES, extent};
use crate::Sample;
use crate::series::span;

/// The floor is resampled at this many equal steps, so that busy stretches weigh no more than others.
const STEPS: usize = 60;
/// The share of a life that is taken for warm-up.
pub(super) const WARM_UP: f64 = 0.15;

/// A tooth starts where the series was last within this share of its depth above its trough.
const NEARLY_AS_LOW: f64 = 0.25;
/// A tooth with less than this share of another's area is of a lesser kind.
const COMPARABLE_AREA: f64 = 0.2;
/// For how many of its own widths a tooth sets the standard.
const PATIENCE: f64 = 3.0;

/// The hump that ends in a trough.
#[derive(Clone, Copy, Debug, Default)]
struct Tooth {
    /// The index of the sample before it.
    start: usize,
    width: f64,
    depth: f64,
}

impl Tooth {
    /// The tooth that ends at `index`, if that is a trough. It reaches back to where the series
    /// was last nearly as low.
    fn ending_at(samples: &[Sample], index: usize) -> Option<Self> {
        let level = samples[index].bytes;
        let fell = samples[index.checked_sub(1)?].bytes > level;
        let next = || samples[index..].iter().find(|sample| sample.bytes != level);
        if !fell || next().is_some_and(|next| next.bytes < level) {
            return None;
        }
        let mut depth = 0.0_f64;
        let start = samples[..index].iter().rposition(|sample| {
            depth = depth.max(sample.bytes - level);
            sample.bytes - level <= NEARLY_AS_LOW * depth
        });
        let start = start.unwrap_or(0);
        Some(Self { start, width: span(&samples[start..=index]), depth })
    }

    fn is_dwarfed_by(&self, other: &Self) -> bool {
        self.width * self.depth < COMPARABLE_AREA * other.width * other.depth
    }

    /// Whether it is of the same kind as `major`. Teeth shrink as a leak takes their room, so one that
    /// is nearly as deep also counts, and so does one that stands out from the `recent` depth.
    fn is_like(&self, major: &Self, recent: f64) -> bool {
        !self.is_dwarfed_by(major)
            || self.depth >= 0.7 * major.depth
            || (self.depth >= 0.3 * major.depth && self.depth >= 2.0 * recent)
    }
}

fn floor(samples: &[Sample]) -> Vec<Sample> {
    let mut lowest_after = vec![f64::INFINITY; samples.len()];
    for index in (1..samples.len()).rev() {
        lowest_after[index - 1] = lowest_after[index].min(samples[index].bytes);
    }

    let mut points: Vec<(usize, Tooth)> = Vec::new();
    let (mut peak, mut peak_before) = (f64::MIN, f64::MIN);
    let (mut major, mut trough, mut recent) = (Tooth::default(), samples[0], [0.0_f64; 2]);
    for (index, &sample) in samples.iter().enumerate() {
        let found = Tooth::ending_at(samples, index);
        let tooth = found.unwrap_or_default();
        let never_undercut = sample.bytes <= lowest_after[index];
        // By now, or before this height, another such tooth would have come.
        let overdue = sample.seconds - trough.seconds > PATIENCE * major.width
            || (sample.bytes - trough.bytes > 1.2 * major.depth && sample.bytes >= peak_before);
        peak = peak.max(sample.bytes);
        if found.is_some() && tooth.is_like(&major, recent[0].max(recent[1])) {
            // What lay within this tooth, or just before it and higher, was garbage after all.
            let reach = sample.seconds - PATIENCE * tooth.width;
            let near = points.partition_point(|&(earlier, _)| samples[earlier].seconds <= reach);
            let garbage = |&mut (earlier, lesser): &mut (usize, Tooth)| {
                earlier > tooth.start
                    || (lesser.is_dwarfed_by(&tooth) && samples[earlier].bytes > sample.bytes)
            };
            points.extract_if(near.., garbage).for_each(drop);
            points.push((index, tooth));
            (major, trough, peak_before) = (tooth, sample, peak);
        } else if never_undercut && sample.bytes <= trough.bytes {
            points.push((index, tooth));
        } else if never_undercut && overdue {
            points.push((index, tooth));
            (major, trough) = (tooth, sample);
        }
        if found.is_some() {
            recent = [recent[1], tooth.depth];
        }
    }
    points.into_iter().map(|(index, _)| samples[index]).collect()
}

/// One run of a process, with its floor. Places in it are shares of the time up to the floor's end.
pub(super) struct Life<'a> {
    pub samples: &'a [Sample],
    /// At least one point.
    pub floor: Vec<Sample>,
    steps: [f64; STEPS + 1],
}

impl<'a> Life<'a> {
    /// `None` if it is too short to be judged.
    pub(super) fn of(samples: &'a [Sample]) -> Option<Self> {
        (samples.len() >= MIN_SAMPLES && span(samples) > 0.0).then(|| Self::however_short(samples))
    }

    pub(super) fn however_short(samples: &'a [Sample]) -> Self {
        let floor = floor(samples);
        let (start, end) = (samples[0].seconds, floor[floor.len() - 1].seconds);
        let steps = std::array::from_fn(|step| {
            let seconds = start + (end - start) * (step as f64 / STEPS as f64);
            let next = floor.partition_point(|point| point.seconds <= seconds);
            let (a, b) = (floor[next.saturating_sub(1)], floor[next.min(floor.len() - 1)]);
            let share = if b.seconds > a.seconds {
                (seconds - a.seconds) / (b.seconds - a.seconds)
            } else {
                0.0
            };
            a.bytes + share * (b.bytes - a.bytes)
        });
        Self { samples, floor, steps }
    }

    /// The time from the first sample to the floor's end. What comes later may all be garbage.
    pub(super) fn length(&self) -> f64 {
        self.floor[self.floor.len() - 1].seconds - self.samples[0].seconds
    }

    /// The floor at its end.
    pub(super) fn level(&self) -> f64 {
        self.steps[STEPS]
    }

    /// The floor's `(place, size)` at each step between two places.
    pub(super) fn between(&self, from: f64, to: f64) -> impl Iterator<Item = (f64, f64)> + Clone {
        (step(from)..=step(to)).map(|step| (step as f64 / STEPS as f64, self.steps[step]))
    }

    /// The rise between two places, as if it went on for the whole length.
    pub(super) fn pace(&self, from: f64, to: f64) -> f64 {
        (self.steps[step(to)] - self.steps[step(from)]) / (to - from)
    }

    pub(super) fn fit(&self, from: f64, to: f64) -> Fit {
        Fit::through(self.between(from, to))
    }

    /// A pace as growth per unit of time.
    pub(super) fn rate(&self, pace: f64) -> f64 {
        if self.length() > 0.0 { pace / self.length() } else { 0.0 }
    }

    /// The least-squares rate between two places.
    pub(super) fn slope(&self, from: f64, to: f64) -> f64 {
        self.rate(self.fit(from, to).slope)
    }

    /// The floor's points from a place on.
    pub(super) fn points_from(&self, place: f64) -> &[Sample] {
        let seconds = self.samples[0].seconds + place * self.length();
        &self.floor[self.floor.partition_point(|point| point.seconds < seconds)..]
    }

    /// The largest rise within a twelfth of the length, from a place on.
    pub(super) fn largest_step(&self, from: f64) -> f64 {
        let rises = self.steps[step(from)..].windows(STEPS / 12 + 1).map(|w| w[STEPS / 12] - w[0]);
        rises.fold(0.0, f64::max)
    }

    /// The size of each fall from one sample to the next.
    pub(super) fn falls(&self) -> impl Iterator<Item = f64> {
        self.samples.windows(2).map(|pair| pair[0].bytes - pair[1].bytes).filter(|&fall| fall > 0.0)
    }

    /// Whether it climbs with no teeth of its own, noise aside.
    pub(super) fn is_ramp(&self) -> bool {
        let (low, high) = extent(self.samples);
        let rises = self.samples.len() - self.falls().count();
        let toothed =
            self.falls().any(|fall| fall > (high - low) / 20.0) && rises > 2 * self.falls().count();
        let collected = self.falls().any(|fall| fall > (high - low) / 4.0);
        self.pace(0.0, 1.0) > (high - low) / 2.0 && !toothed && !collected
    }
}

/// The lives that are at least half as long as the longest. One cut short shows little but warm-up.
pub(super) fn long_ones<'a, 'b>(lives: &'a [Life<'b>]) -> Vec<&'a Life<'b>> {
    let longest = lives.iter().map(|life| span(life.samples)).fold(0.0, f64::max);
    lives.iter().filter(|life| span(life.samples) >= longest / 2.0).collect()
}

fn step(place: f64) -> usize {
    (place * STEPS as f64).round() as usize
}
