//! Removing the samples that say nothing about the running process.

use super::statistics::{MIN_SAMPLES, byte_range};
use crate::series::{Sample, span};

/// A change by more than this share of the series' range is a jump.
const JUMP_SHARE: f64 = 0.25;

/// Drops what precedes a long gap, single glitches, and the fall at shutdown.
pub(super) fn usable(samples: &[Sample]) -> Vec<Sample> {
    let mut samples = without_glitches(after_long_gap(samples));
    samples.truncate(samples.len() - shutdown_length(&samples));
    samples
}

/// Returns the samples after a gap that is longer than the rest of the record. Across such a gap, a single
/// change of level would look like steady growth.
pub(crate) fn after_long_gap(samples: &[Sample]) -> &[Sample] {
    // Among a handful of samples, such a gap is just their spacing.
    if samples.len() < MIN_SAMPLES {
        return samples;
    }
    match samples.windows(2).position(|pair| span(pair) > span(samples) / 2.0) {
        Some(last_before) => &samples[last_before + 1..],
        None => samples,
    }
}

/// Removes single samples that are far from both neighbours. If those are frequent, they are real.
fn without_glitches(samples: &[Sample]) -> Vec<Sample> {
    let jump = JUMP_SHARE * byte_range(samples);
    let is_spike = |index: usize| {
        let Some([before, sample, after]) = samples.get(index.wrapping_sub(1)..index + 2) else {
            return false;
        };
        let dip = before.bytes.min(after.bytes) - sample.bytes;
        let peak = sample.bytes - before.bytes.max(after.bytes);
        dip.max(peak) > jump
    };
    let others: Vec<Sample> =
        (0..samples.len()).filter(|&index| !is_spike(index)).map(|index| samples[index]).collect();
    let are_rare = samples.len() - others.len() <= 1 + samples.len() / 200;
    if are_rare { others } else { samples.to_vec() }
}

/// The number of samples in a short, deep fall at the very end. An exiting process frees even what it leaked.
fn shutdown_length(samples: &[Sample]) -> usize {
    let falling = samples.windows(2).rev().take_while(|pair| pair[1].bytes < pair[0].bytes).count();
    let depth = byte_range(&samples[samples.len().saturating_sub(falling + 1)..]);
    let is_short = falling <= 1 + samples.len() / 50;
    if is_short && depth > JUMP_SHARE * byte_range(samples) { falling } else { 0 }
}
