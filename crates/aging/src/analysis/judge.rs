//! From floors to a reason.

use super::floor::{Life, long_ones};
use super::{Fit, extent};
use crate::series::{median, span};
use crate::{Reason, Sample, Verdict};

/// [`evidence`] above which a life leaks, and below which it may be healthy.
const LEAK: f64 = 0.92;
const HEALTHY: f64 = 0.7;
/// A life between restarts is mostly warm-up, so it takes more to call it a leak.
const LEAK_BETWEEN_RESTARTS: f64 = 1.25;
/// Evidence that stands even if only the last of several lives has it.
const PLAIN_LEAK: f64 = 1.7;
/// The pace, as a share of the [`scale`], up to which a sign counts in proportion.
const MARKED_PACE: f64 = 0.2;
/// Steady growth by less than this share of the floor, over the whole life, is left to allocators.
const MIN_CREEP: f64 = 0.015;
/// Steady growth by less than this share of the warm-up before it may still belong to that.
const AFTERMATH: f64 = 0.06;
/// How many times the floor's scatter steady growth has to be.
const BEYOND_SCATTER: f64 = 12.0;

pub(super) fn lives(lives: &[Life]) -> Reason {
    match lives {
        [] => Reason::FewCollections,
        [life] => single(life),
        _ => several(lives),
    }
}

fn single(life: &Life) -> Reason {
    let evidence = evidence(life);
    let scale = scale(life, life.level());
    let one_step = |from: f64| life.largest_step(from) > 0.8 * life.pace(from, 1.0) * (1.0 - from);
    // Without a second trough, the line that leads to the first is only a guess.
    let two_troughs = life.points_from(0.2).len() >= 2;
    let seen = life.length() >= span(life.samples) / 2.0
        && (two_troughs || life.level() < life.samples[0].bytes);
    // How far the floor's end tops its first sixths, and how far the samples' mean does so too.
    let floor_above = |sixths: usize| {
        let earlier = life.between(0.0, sixths as f64 / 6.0).map(|(_, bytes)| bytes);
        (life.level() - earlier.fold(f64::MIN, f64::max)) / scale
    };
    let mean = |sixth| {
        let samples = part(life, sixth, 6);
        samples.iter().map(|sample| sample.bytes).sum::<f64>() / samples.len() as f64
    };
    let all_above = |sixths: usize| {
        floor_above(sixths).min((mean(5) - (0..sixths).map(mean).fold(f64::MIN, f64::max)) / scale)
    };
    // Under noise the floor wanders by itself, which is no step and no warm-up.
    let rose = |from: f64, start: f64| {
        life.pace(from, 1.0).min(2.0 * (mean(5) - start)) > MARKED_PACE * scale
    };

    if evidence > LEAK && floor_above(3) > 0.1 && two_troughs {
        if one_step(1.0 / 3.0) { Reason::RecentRise } else { Reason::Rising }
    } else if takes_off(life) {
        Reason::Rising
    } else if creeps(life) {
        // Fragmentation follows a large warm-up for a long time, and is as steady as a leak.
        let slight = life.pace(1.0 / 3.0, 1.0) < AFTERMATH * life.pace(0.0, 1.0);
        if slight { Reason::SlightCreep } else { Reason::Creeping }
    } else if !seen {
        Reason::FewCollections
    } else if evidence > HEALTHY || (all_above(3) > 0.15 && !one_step(0.5)) {
        Reason::Faint
    } else if all_above(5) > 0.08 {
        Reason::RecentRise
    } else if rose(0.2, mean(0)) && one_step(0.2) {
        Reason::Shifted
    } else if rose(0.0, life.samples[0].bytes) {
        Reason::Settled
    } else {
        Reason::Flat
    }
}

fn several(all: &[Life]) -> Reason {
    let lives = all.len();
    let long = long_ones(all);
    if let [life] = long[..] {
        return single(life);
    }
    let evidence = median(long.iter().map(|life| evidence(life)));
    let doubtful = long.iter().filter(|life| may_be_filling_old_space(life)).count();
    if evidence > LEAK_BETWEEN_RESTARTS && 2 * doubtful <= long.len() {
        Reason::RisingInEachLife { lives }
    } else if evidence > LEAK {
        Reason::ShortLives { lives }
    } else if self::evidence(long[long.len() - 1]) > PLAIN_LEAK {
        // The latest release may be the first to leak.
        Reason::RecentRise
    } else {
        Reason::SettlesInEachLife { lives }
    }
}

/// What growth up to `level` is measured against. Memory that was always there counts for a quarter.
fn scale(life: &Life, level: f64) -> f64 {
    let (low, _) = extent(life.samples);
    level - low + low.abs() / 4.0 + f64::MIN_POSITIVE
}

/// The samples in one of `parts` equal times, or the next sample if that time has none.
fn part<'a>(life: &Life<'a>, index: usize, parts: usize) -> &'a [Sample] {
    let samples = life.samples;
    let edge = |index: usize| {
        let seconds = samples[0].seconds + span(samples) * (index as f64 / parts as f64);
        samples.partition_point(|sample| sample.seconds < seconds)
    };
    let start = edge(index).min(samples.len() - 1);
    &samples[start..if index + 1 == parts { samples.len() } else { edge(index + 1).max(start + 1) }]
}

/// The mean of four signs of a leak, each from -2 to 2. Warm-up, a cache, a step and a cycle each show
/// some of them, and a leak most.
fn evidence(life: &Life) -> f64 {
    let weakest = |parts: u32| {
        let place = |part| f64::from(part) / f64::from(parts);
        let paces = (1..parts).map(|part| life.pace(place(part), place(part + 1)));
        paces.fold(f64::INFINITY, f64::min)
    };
    let peak = |quarter| extent(part(life, quarter, 4)).1;
    let floor = scale(life, life.level());
    let signs = [
        // The floor rises in every third, and in every quarter, after the first.
        weakest(3) / floor,
        weakest(4) / floor,
        // It still rises in the last sixth.
        life.fit(5.0 / 6.0, 1.0).slope / floor,
        // The peaks of the last quarter top those of the second.
        2.0 * (peak(3) - peak(1)) / scale(life, peak(3)),
    ];
    // Compressed and capped, so that no sign decides alone.
    signs.iter().map(|sign| (sign / MARKED_PACE).asinh().clamp(-2.0, 2.0)).sum::<f64>() / 4.0
}

/// Whether the floor climbs steeply all through the last quarter, to well above all earlier peaks.
fn takes_off(life: &Life) -> bool {
    let scale = scale(life, life.level());
    let steep = |twelfth: u32| {
        life.pace(f64::from(twelfth) / 12.0, f64::from(twelfth + 1) / 12.0) > scale / 2.0
    };
    (9..12).all(steep) && life.level() - extent(part(life, 0, 2)).1 > scale / 4.0
}

/// Whether the last two thirds of the floor lie on one rising line, however shallow.
fn creeps(life: &Life) -> bool {
    let points = life.points_from(1.0 / 3.0);
    let (pace, level) = (life.fit(1.0 / 3.0, 1.0).slope, life.level().abs());
    let scatter = Fit::through(points.iter().map(|point| (point.seconds, point.bytes))).scatter;
    let keeps_pace = |sixth: u32| {
        life.fit(f64::from(sixth) / 6.0, f64::from(sixth + 1) / 6.0).slope > 0.4 * pace
    };
    // A few troughs may line up by chance, but hardly on a steep line.
    points.len() >= if pace > level / 4.0 { 4 } else { 8 }
        && pace > MIN_CREEP * level
        && pace > BEYOND_SCATTER * scatter.max(life.fit(1.0 / 3.0, 1.0).scatter)
        && (2..6).all(keeps_pace)
}

/// Whether the floor's late rise is less than one tooth, with no fall that undercut an earlier one.
fn may_be_filling_old_space(life: &Life) -> bool {
    let troughs = life.samples.windows(2).filter(|pair| pair[1].bytes < pair[0].bytes);
    life.falls().any(|fall| fall > life.pace(0.5, 1.0) / 2.0)
        && troughs.map(|pair| pair[1].bytes).is_sorted()
}

/// The slowest leak that, added to every life, makes the verdict "leak".
pub(super) fn smallest_visible_leak(all: &[Life]) -> f64 {
    let visible = |rate: f64| {
        let leaking = |life: &Life| -> Vec<Sample> {
            let leaked = |sample: &Sample| rate * (sample.seconds - life.samples[0].seconds);
            life.samples.iter().map(|s| Sample { bytes: s.bytes + leaked(s), ..*s }).collect()
        };
        let parts: Vec<Vec<Sample>> = all.iter().map(leaking).collect();
        let leaking: Vec<Life> = parts.iter().filter_map(|part| Life::of(part)).collect();
        lives(&leaking).verdict() == Verdict::Leak
    };
    // Sizes and times are at most 1, so these bounds are far on either side.
    let (mut unseen, mut seen) = (1e-4_f64, 1e4_f64);
    while seen > 1.05 * unseen {
        let rate = (unseen * seen).sqrt();
        *(if visible(rate) { &mut seen } else { &mut unseen }) = rate;
    }
    seen
}
