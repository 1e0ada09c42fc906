//! Cutting a record at the restarts of its process.
//!
//! A restart and a full collection both drop memory at once. A restart drops it to the lowest level
//! of the record, and is followed by warm-up, which is quicker than the growth after it.

use super::floor::{Life, WARM_UP};
use super::{MIN_SAMPLES, extent};

use crate::series::span;
use crate::{Reason, Sample};

/// How near the lowest sample, as a share of the range, a new process starts.
const NEAR_BOTTOM: f64 = 0.04;
/// How many times its mean pace the floor climbs in warm-up: in a record that begins at the bottom, and
/// in any other, where a first tooth could as well be cut short.
const HASTE: [f64; 2] = [1.5, 2.5];
/// More plain ramps than this are taken for a collector's teeth.
const MAX_DOUBTFUL_RAMPS: usize = 6;

/// The lives of the process, and a reason to be unsure if the cuts are in doubt.
pub(super) fn split(samples: &[Sample]) -> (Vec<&[Sample]>, Option<Reason>) {
    let (low, high) = extent(samples);
    let bottom = low + NEAR_BOTTOM * (high - low);
    let (mut parts, mut start) = (Vec::new(), 0);
    for index in 2..samples.len() {
        // A sample may catch the old process as it goes.
        let (before, after) = (extent(&samples[index - 2..index]).1, samples[index].bytes);
        let dropped =
            after <= bottom && after < 0.75 * before && before - after > (high - low) / 3.0;
        let life = &samples[start..index];
        // The first teeth of a new process also reach the bottom, but it has not yet left it.
        let grown =
            || extent(&life[life.len() * 3 / 4..life.len() - 1]).0 > low + (high - low) / 5.0;
        if dropped && life.len() >= MIN_SAMPLES && grown() {
            parts.push(life);
            start = index;
        }
    }
    parts.push(&samples[start..]);

    let cold_start = samples[0].bytes <= bottom;
    let lives: Vec<Life> = parts.iter().filter_map(|part| Life::of(part)).collect();
    if parts.len() == 1 || lives.is_empty() {
        return (vec![samples], None);
    }
    let from_bottom = lives.iter().filter(|life| life.samples[0].bytes <= bottom);
    let haste = HASTE[usize::from(!cold_start)];
    let warms_up = |life: &&Life| {
        life.pace(0.0, 1.0) > 0.0 && life.pace(0.0, WARM_UP) > haste * life.pace(0.0, 1.0)
    };
    if 2 * from_bottom.clone().filter(warms_up).count() > from_bottom.count() {
        return (parts, None);
    }
    let ramps: f64 =
        lives.iter().filter(|life| life.is_ramp()).map(|life| span(life.samples)).sum();
    if parts.len() <= MAX_DOUBTFUL_RAMPS && ramps > span(samples) / 2.0 {
        return (parts, Some(Reason::CollectionsOrRestarts));
    }
    (vec![samples], None)
}
