//! Leaving out the samples that say nothing about the running process.

use super::extent;
use crate::Sample;
use crate::series::span;

/// A move by this share of the series' range is a jump.
const JUMP: f64 = 0.25;

pub(super) fn usable(samples: &[Sample]) -> Vec<Sample> {
    let mut samples = without_glitches(after_long_gap(samples));
    samples.truncate(before_shutdown(&samples));
    samples
}

/// Across a gap longer than all the rest, one change of level would pass for steady growth.
pub(crate) fn after_long_gap(samples: &[Sample]) -> &[Sample] {
    let long = |pair: &[Sample]| span(pair) > span(samples) / 2.0;
    // Among a handful of samples such a gap is only their spacing.
    let gap = samples.windows(2).position(long).filter(|_| samples.len() >= super::MIN_SAMPLES);
    &samples[gap.map_or(0, |gap| gap + 1)..]
}

/// Lone samples far from both neighbours are misreadings if they are rare, and teeth if not.
fn without_glitches(samples: &[Sample]) -> Vec<Sample> {
    let (low, high) = extent(samples);
    let lone = |index: usize| {
        let Some([before, sample, after]) = samples.get(index.wrapping_sub(1)..index + 2) else {
            return false;
        };
        let (lower, higher) = (before.bytes.min(after.bytes), before.bytes.max(after.bytes));
        (lower - sample.bytes).max(sample.bytes - higher) > JUMP * (high - low)
    };
    let rare = (0..samples.len()).filter(|&index| lone(index)).count() <= 1 + samples.len() / 200;
    (0..samples.len()).filter(|&index| !(rare && lone(index))).map(|index| samples[index]).collect()
}

/// A process frees even what it leaked as it exits. So a fall that the record ends in counts only
/// once another sample has followed it.
fn before_shutdown(samples: &[Sample]) -> usize {
    let (low, high) = extent(samples);
    let falling = samples.windows(2).rev().take_while(|pair| pair[1].bytes < pair[0].bytes).count();
    let (bottom, top) = extent(&samples[samples.len().saturating_sub(falling + 1)..]);
    let brief = falling <= 1 + samples.len() / 50;
    samples.len() - if brief && top - bottom > JUMP * (high - low) { falling } else { 0 }
}
