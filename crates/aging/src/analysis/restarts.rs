//! Splitting a record at the restarts of its process.
//!
//! Both a restart and a full collection make memory fall at once. A restart falls to the lowest level of
//! the record, and is followed by warm-up, in which memory grows faster than later.

use super::run::{Run, WARM_UP};
use super::statistics::{MIN_SAMPLES, byte_range, max_bytes, min_bytes};
use crate::series::{Sample, span};
use crate::verdict::Reason;

/// A new process starts within this share of the range above the lowest sample.
const BOTTOM_SHARE: f64 = 0.04;
/// In warm-up, the floor climbs at least this many times as fast as its average.
const WARM_UP_SPEEDUP: f64 = 1.5;
/// The speed-up that is required if the record starts partway through a run, since its first climb
/// may then be cut short.
const WARM_UP_SPEEDUP_IF_STARTED_EARLIER: f64 = 2.5;
/// A ramp is a steady climb that ends in a deep fall. More ramps than this are the work of a
/// garbage collector, while fewer may also be restarts.
const MAX_DOUBTFUL_RAMPS: usize = 6;

/// Returns the samples of each run, and a reason to be unsure if the falls may not be restarts.
pub(super) fn split(samples: &[Sample]) -> (Vec<&[Sample]>, Option<Reason>) {
    let bottom = min_bytes(samples) + BOTTOM_SHARE * byte_range(samples);
    let segments = split_at_deep_falls(samples, bottom);
    let runs: Vec<Run> = segments.iter().filter_map(|segment| Run::new(segment)).collect();
    if segments.len() == 1 || runs.is_empty() {
        return (vec![samples], None);
    }

    let speedup = if samples[0].bytes <= bottom {
        WARM_UP_SPEEDUP
    } else {
        WARM_UP_SPEEDUP_IF_STARTED_EARLIER
    };
    let warms_up = |run: &&Run| {
        let overall = run.mean_slope(0.0, 1.0);
        overall > 0.0 && run.mean_slope(0.0, WARM_UP) > speedup * overall
    };
    let from_bottom = runs.iter().filter(|run| run.samples[0].bytes <= bottom);
    if 2 * from_bottom.clone().filter(warms_up).count() > from_bottom.count() {
        return (segments, None);
    }
    let ramp_time: f64 = runs.iter().filter(|run| run.is_ramp()).map(|run| span(run.samples)).sum();
    if segments.len() <= MAX_DOUBTFUL_RAMPS && ramp_time > span(samples) / 2.0 {
        return (segments, Some(Reason::CollectionsOrRestarts));
    }
    (vec![samples], None)
}

/// Splits the samples wherever memory that has grown falls to `bottom`.
fn split_at_deep_falls(samples: &[Sample], bottom: f64) -> Vec<&[Sample]> {
    let lowest = min_bytes(samples);
    let range = byte_range(samples);
    let mut segments = Vec::new();
    let mut start = 0;
    for index in 2..samples.len() {
        // Two samples are considered, since one may have caught the old process while it was exiting.
        let before = max_bytes(&samples[index - 2..index]);
        let after = samples[index].bytes;
        let is_deep_fall = after <= bottom && after < 0.75 * before && before - after > range / 3.0;
        // The first collections of a new process also reach the bottom, so the process must have left it.
        let segment = &samples[start..index];
        let has_grown =
            || min_bytes(&segment[segment.len() * 3 / 4..segment.len() - 1]) > lowest + range / 5.0;
        if is_deep_fall && segment.len() >= MIN_SAMPLES && has_grown() {
            segments.push(segment);
            start = index;
        }
    }
    segments.push(&samples[start..]);
    segments
}
