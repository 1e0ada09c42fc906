//! Finding the floor: the level that memory falls back to.
//!
//! Garbage collection gives memory the shape of a sawtooth, and only major collections show the floor.
//! Minor ones leave dead objects in the old generation, so their troughs climb for minutes even in a
//! healthy process. Each trough is therefore measured by the [`Tooth`] that it ends, and is on the floor
//! only if that tooth is about as large as the last major one. Where nothing falls, as in most series of
//! resident size, every sample is on the floor.

use crate::series::{Sample, span};

/// A tooth starts where the series was last within this share of the tooth's depth above its trough.
const START_SHARE: f64 = 0.25;
/// A tooth with less than this share of another's area is minor compared to it.
const MINOR_AREA_SHARE: f64 = 0.2;
/// The next major collection is overdue after this many times the width of the last one's tooth.
const OVERDUE_WIDTHS: f64 = 3.0;

/// The rise and fall that ends in a trough.
#[derive(Clone, Copy, Debug, Default)]
struct Tooth {
    /// The index of the sample at which the rise began.
    start: usize,
    /// The time from the start to the trough.
    width: f64,
    /// The fall from the peak to the trough.
    depth: f64,
}

impl Tooth {
    /// The tooth that ends at `index`, if that sample is a trough.
    fn ending_at(samples: &[Sample], index: usize) -> Option<Self> {
        let level = samples[index].bytes;
        if samples[index.checked_sub(1)?].bytes <= level {
            return None;
        }
        let next = samples[index..].iter().find(|sample| sample.bytes != level);
        if next.is_some_and(|next| next.bytes < level) {
            return None;
        }
        let mut depth = 0.0_f64;
        let mut start = index;
        while start > 0 {
            start -= 1;
            let height = samples[start].bytes - level;
            depth = depth.max(height);
            if height <= START_SHARE * depth {
                break;
            }
        }
        Some(Self { start, width: span(&samples[start..=index]), depth })
    }

    /// Whether its area is much smaller than that of `other`.
    fn is_minor_beside(&self, other: &Self) -> bool {
        self.width * self.depth < MINOR_AREA_SHARE * other.width * other.depth
    }

    /// Whether it is a major collection, like `last_major`. Teeth shrink as a leak fills the heap, so one
    /// that is nearly as deep also counts, and so does one that is much deeper than the `recent_depth`.
    fn is_major(&self, last_major: &Self, recent_depth: f64) -> bool {
        !self.is_minor_beside(last_major)
            || self.depth >= 0.7 * last_major.depth
            || (self.depth >= 0.3 * last_major.depth && self.depth >= 2.0 * recent_depth)
    }
}

/// Returns the samples that lie on the floor. There is at least one.
pub(super) fn find(samples: &[Sample]) -> Vec<Sample> {
    let mut lowest_after = vec![f64::INFINITY; samples.len()];
    for index in (1..samples.len()).rev() {
        lowest_after[index - 1] = lowest_after[index].min(samples[index].bytes);
    }

    let mut points: Vec<(usize, Tooth)> = Vec::new();
    let mut peak = f64::MIN;
    let mut peak_before_major = f64::MIN;
    let mut last_major = Tooth::default();
    let mut last_trough = samples[0];
    let mut recent_depths = [0.0_f64; 2];
    for (index, &sample) in samples.iter().enumerate() {
        let ending = Tooth::ending_at(samples, index);
        let tooth = ending.unwrap_or_default();
        let is_never_undercut = sample.bytes <= lowest_after[index];
        // A major collection should have come by now, or before memory rose this high.
        let is_overdue = sample.seconds - last_trough.seconds > OVERDUE_WIDTHS * last_major.width
            || (sample.bytes - last_trough.bytes > 1.2 * last_major.depth
                && sample.bytes >= peak_before_major);
        peak = peak.max(sample.bytes);
        if ending.is_some() && tooth.is_major(&last_major, recent_depths[0].max(recent_depths[1])) {
            // Points within this tooth, or shortly before it and higher, turn out to include garbage.
            let earliest = sample.seconds - OVERDUE_WIDTHS * tooth.width;
            let mut recent = points.split_off(
                points.partition_point(|&(earlier, _)| samples[earlier].seconds <= earliest),
            );
            recent.retain(|&(earlier, earlier_tooth)| {
                let was_minor =
                    earlier_tooth.is_minor_beside(&tooth) && samples[earlier].bytes > sample.bytes;
                earlier <= tooth.start && !was_minor
            });
            points.extend(recent);
            points.push((index, tooth));
            last_major = tooth;
            last_trough = sample;
            peak_before_major = peak;
        } else if is_never_undercut && sample.bytes <= last_trough.bytes {
            points.push((index, tooth));
        } else if is_never_undercut && is_overdue {
            points.push((index, tooth));
            last_major = tooth;
            last_trough = sample;
        }
        if ending.is_some() {
            recent_depths = [recent_depths[1], tooth.depth];
        }
    }
    points.into_iter().map(|(index, _)| samples[index]).collect()
}
