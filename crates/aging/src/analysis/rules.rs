//! The rules that decide from the floors of a process's runs whether it leaks.
//!
//! The main rule is [`leak_score`], the mean of four signs of sustained growth. Two more rules catch a
//! leak that starts late, and one that is slow but very steady. The others tell the kinds of healthy and
//! unsure records apart. The thresholds were chosen on the recorded runs in `fixtures/aging/runs`, among others.
//!
//! A *run* is the life of a process between two restarts, and its *floor* is the level that memory
//! falls back to after a major collection. Fractions such as `1.0 / 3.0` are positions in a run,
//! from 0 at its start to 1 at its end. *Creep* is growth that is slow but very steady.

use super::run::{Run, long_runs};
use super::statistics::{LineFit, max_bytes, min_bytes};
use crate::series::{Sample, median, span};
use crate::verdict::{Reason, Verdict};

/// A run leaks above this [`leak_score`].
const LEAK_SCORE: f64 = 0.92;
/// A run can be healthy only up to this score.
const MAX_HEALTHY_SCORE: f64 = 0.7;
/// A run between restarts is mostly warm-up, so it needs a higher score to count as a leak.
const LEAK_SCORE_BETWEEN_RESTARTS: f64 = 1.25;
/// This score rules out "healthy" even if only the last of several runs has it.
const LAST_RUN_SCORE: f64 = 1.7;
/// A slope of this share of the [`reference_size`] is clear growth.
const CLEAR_SLOPE: f64 = 0.2;
/// Steady growth by less than this share of the floor, over the whole run, is blamed on the allocator.
const MIN_CREEP_SHARE: f64 = 0.015;
/// Steady growth at less than this share of the run's overall slope may be the tail of its warm-up.
const WARM_UP_TAIL_SHARE: f64 = 0.06;
/// Steady growth must be this many times the floor's noise.
const MIN_CREEP_TO_NOISE: f64 = 12.0;

/// Decides whether the process leaks, and returns the reason, which implies the verdict.
pub(super) fn classify(runs: &[Run]) -> Reason {
    match runs {
        [] => Reason::FewCollections,
        [run] => classify_one(run),
        _ => classify_several(runs),
    }
}

/// Classifies a process that was never restarted. The first rule that matches decides.
fn classify_one(run: &Run) -> Reason {
    let score = leak_score(run);
    let reference = reference_size(run, run.level());
    let is_one_step =
        |from: f64| run.largest_step(from) > 0.8 * run.mean_slope(from, 1.0) * (1.0 - from);
    // Without a second trough, the line that leads to the first is only a guess.
    let has_two_troughs = run.points_from(0.2).len() >= 2;
    let is_floor_known = run.duration() >= span(run.samples) / 2.0
        && (has_two_troughs || run.level() < run.samples[0].bytes);

    // These measure how far the end of the run lies above everything in its first few sixths.
    let floor_rise_since = |sixths: usize| {
        let earlier = run.between(0.0, sixths as f64 / 6.0).map(|(_, bytes)| bytes);
        (run.level() - earlier.fold(f64::MIN, f64::max)) / reference
    };
    let mean_in = |sixth| {
        let samples = time_slice(run, sixth, 6);
        samples.iter().map(|sample| sample.bytes).sum::<f64>() / samples.len() as f64
    };
    let rise_since = |sixths: usize| {
        let mean_rise = mean_in(5) - (0..sixths).map(mean_in).fold(f64::MIN, f64::max);
        floor_rise_since(sixths).min(mean_rise / reference)
    };
    // Noise alone makes the floor wander, so the mean of the samples must have risen too.
    let has_risen = |from: f64, start_bytes: f64| {
        run.mean_slope(from, 1.0).min(2.0 * (mean_in(5) - start_bytes)) > CLEAR_SLOPE * reference
    };

    if score > LEAK_SCORE && floor_rise_since(3) > 0.1 && has_two_troughs {
        if is_one_step(1.0 / 3.0) { Reason::RecentRise } else { Reason::Rising }
    } else if rises_steeply_at_the_end(run) {
        Reason::Rising
    } else if rises_steadily(run) {
        // Fragmentation goes on long after a large warm-up, and is as steady as a leak.
        let is_slight =
            run.mean_slope(1.0 / 3.0, 1.0) < WARM_UP_TAIL_SHARE * run.mean_slope(0.0, 1.0);
        if is_slight { Reason::SlightCreep } else { Reason::Creeping }
    } else if !is_floor_known {
        Reason::FewCollections
    } else if score > MAX_HEALTHY_SCORE || (rise_since(3) > 0.15 && !is_one_step(0.5)) {
        Reason::UnevenRise
    } else if rise_since(5) > 0.08 {
        Reason::RecentRise
    } else if has_risen(0.2, mean_in(0)) && is_one_step(0.2) {
        Reason::Shifted
    } else if has_risen(0.0, run.samples[0].bytes) {
        Reason::Settled
    } else {
        Reason::Flat
    }
}

/// Classifies a process with restarts by the median score of its long runs.
fn classify_several(all: &[Run]) -> Reason {
    let runs = all.len();
    let long = long_runs(all);
    if let [run] = long[..] {
        return classify_one(run);
    }
    let score = median(long.iter().map(|run| leak_score(run)));
    let doubtful = long.iter().filter(|run| may_be_filling_old_generation(run)).count();
    if score > LEAK_SCORE_BETWEEN_RESTARTS && 2 * doubtful <= long.len() {
        Reason::RisingInEachRun { runs }
    } else if score > LEAK_SCORE {
        Reason::ShortRuns { runs }
    } else if leak_score(long[long.len() - 1]) > LAST_RUN_SCORE {
        // The latest release may be the first to leak.
        Reason::RecentRise
    } else {
        Reason::SettlesInEachRun { runs }
    }
}

/// The size that slopes are compared with: the growth up to `level`, plus a quarter of the minimum.
fn reference_size(run: &Run, level: f64) -> f64 {
    let lowest = min_bytes(run.samples);
    level - lowest + lowest.abs() / 4.0 + f64::MIN_POSITIVE
}

/// The samples in one of `count` equal slices of the run's time, or the next sample if the slice has none.
fn time_slice<'a>(run: &Run<'a>, index: usize, count: usize) -> &'a [Sample] {
    let samples = run.samples;
    let boundary = |index: usize| {
        let seconds = samples[0].seconds + span(samples) * (index as f64 / count as f64);
        samples.partition_point(|sample| sample.seconds < seconds)
    };
    let start = boundary(index).min(samples.len() - 1);
    let end = if index + 1 == count { samples.len() } else { boundary(index + 1).max(start + 1) };
    &samples[start..end]
}

/// The mean of four signs of a leak, each from -2 to 2. Warm-up, a cache, a step and a cycle each show
/// some of the signs, but only a leak shows most of them.
fn leak_score(run: &Run) -> f64 {
    let min_slope = |parts: u32| {
        let position = |part| f64::from(part) / f64::from(parts);
        let slopes = (1..parts).map(|part| run.mean_slope(position(part), position(part + 1)));
        slopes.fold(f64::INFINITY, f64::min)
    };
    let peak = |quarter| max_bytes(time_slice(run, quarter, 4));
    let reference = reference_size(run, run.level());
    let signs = [
        // The floor rises in every third, and in every quarter, after the first.
        min_slope(3) / reference,
        min_slope(4) / reference,
        // It still rises in the last sixth.
        run.fit(5.0 / 6.0, 1.0).slope / reference,
        // The peaks of the last quarter are above those of the second.
        2.0 * (peak(3) - peak(1)) / reference_size(run, peak(3)),
    ];
    // Each sign is compressed and capped, so that none decides alone.
    signs.iter().map(|sign| (sign / CLEAR_SLOPE).asinh().clamp(-2.0, 2.0)).sum::<f64>() / 4.0
}

/// Whether the floor climbs steeply all through the last quarter, to well above the first half's peaks.
fn rises_steeply_at_the_end(run: &Run) -> bool {
    let reference = reference_size(run, run.level());
    let is_steep = |twelfth: u32| {
        run.mean_slope(f64::from(twelfth) / 12.0, f64::from(twelfth + 1) / 12.0) > reference / 2.0
    };
    (9..12).all(is_steep) && run.level() - max_bytes(time_slice(run, 0, 2)) > reference / 4.0
}

/// Whether the last two thirds of the floor lie on one rising line, however shallow.
fn rises_steadily(run: &Run) -> bool {
    let points = run.points_from(1.0 / 3.0);
    let LineFit { slope, rms_error } = run.fit(1.0 / 3.0, 1.0);
    let level = run.level().abs();
    let noise = LineFit::through(points.iter().map(|point| (point.seconds, point.bytes)))
        .rms_error
        .max(rms_error);
    let keeps_rising = |sixth: u32| {
        run.fit(f64::from(sixth) / 6.0, f64::from(sixth + 1) / 6.0).slope > 0.4 * slope
    };
    // A few troughs may line up by chance, but hardly on a steep line.
    let min_points = if slope > level / 4.0 { 4 } else { 8 };
    points.len() >= min_points
        && slope > MIN_CREEP_SHARE * level
        && slope > MIN_CREEP_TO_NOISE * noise
        && (2..6).all(keeps_rising)
}

/// Whether the run may have had only minor collections: its troughs never go down, and the floor's rise in
/// its second half is smaller than one fall.
fn may_be_filling_old_generation(run: &Run) -> bool {
    let troughs = run.samples.windows(2).filter(|pair| pair[1].bytes < pair[0].bytes);
    run.falls().any(|fall| fall > run.mean_slope(0.5, 1.0) / 2.0)
        && troughs.map(|pair| pair[1].bytes).is_sorted()
}

/// Finds by bisection the slowest leak that gives the verdict "leak" when it is added to every run.
pub(super) fn smallest_visible_leak(runs: &[Run]) -> f64 {
    let is_detected = |rate: f64| {
        let with_leak = |run: &Run| -> Vec<Sample> {
            let leaked = |sample: &Sample| rate * (sample.seconds - run.samples[0].seconds);
            run.samples
                .iter()
                .map(|sample| Sample { bytes: sample.bytes + leaked(sample), ..*sample })
                .collect()
        };
        let segments: Vec<Vec<Sample>> = runs.iter().map(with_leak).collect();
        let leaking: Vec<Run> = segments.iter().filter_map(|segment| Run::new(segment)).collect();
        classify(&leaking).verdict() == Verdict::Leak
    };
    // Sizes and times are at most 1, so the answer is far from both starting values.
    let mut missed = 1e-4_f64;
    let mut detected = 1e4_f64;
    while detected > 1.05 * missed {
        let rate = (missed * detected).sqrt();
        if is_detected(rate) {
            detected = rate;
        } else {
            missed = rate;
        }
    }
    detected
}
