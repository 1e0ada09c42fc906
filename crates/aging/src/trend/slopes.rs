//! Selecting the k-th smallest of all pairwise slopes in O(n log n) expected time, without listing them
//! (randomized slope selection, after Matoušek 1991 and Dillencourt, Mount and Netanyahu 1992).
//!
//! If the samples are sorted by `y - slope * t`, the inversions of that order are the pairs with a lower
//! slope. So one sort gives the rank of a slope, and the pairs between two slopes are the inversions between
//! two such orders, each a [`Cut`]. Sampling those pairs narrows the range until it is small enough to
//! list. Samples are converted to integers, so that every comparison is exact, however many slopes tie.

use std::cmp::Ordering;
use std::ops::Range;

use faultwise_core::{Generator, Seed};
use rand::RngExt;

use super::inversions;
use crate::Sample;

/// An exact slope, `rise / run`. The run is positive.
#[derive(Clone, Copy, Debug)]
struct Slope {
    rise: i64,
    run: i64,
}

impl Slope {
    fn compare(&self, other: &Self) -> Ordering {
        let cross = |a: &Self, b: &Self| i128::from(a.rise) * i128::from(b.run);
        cross(self, other).cmp(&cross(other, self))
    }
}

/// A boundary between two slopes: the order of the points there, and the number of slopes below it.
struct Cut {
    order: Vec<u32>,
    below: u64,
}

/// The slopes around a wanted rank, with their range of ranks: either one tied value, or a short list.
enum SearchResult {
    Equal(Slope, Range<u64>),
    Listed(Vec<Slope>, Range<u64>),
}

/// The slopes between all pairs of samples within each group. They are never all stored.
pub(super) struct Slopes {
    /// Each sample's time `t` and value `y`, scaled to integers and sorted within each group.
    points: Vec<(i64, i64)>,
    /// The range of each group in `points`.
    groups: Vec<Range<usize>>,
    /// The factor that converts a slope of the scaled integers back to the original units.
    unit: f64,
    count: u64,
}

impl Slopes {
    /// The slopes within each group, between samples of different times.
    pub(super) fn within(groups: &[Vec<Sample>]) -> Self {
        let time_scale = scale(groups.iter().flatten().map(|sample| sample.seconds));
        let value_scale = scale(groups.iter().flatten().map(|sample| sample.bytes));
        let point = |sample: &Sample| {
            ((sample.seconds * time_scale) as i64, (sample.bytes * value_scale) as i64)
        };
        let pairs = |size: usize| size as u64 * (size as u64).saturating_sub(1) / 2;
        let mut points = Vec::new();
        let mut ranges = Vec::new();
        let mut count = 0;
        for group in groups {
            let start = points.len();
            points.extend(group.iter().map(point));
            points[start..].sort_unstable();
            let same_time = points[start..].chunk_by(|a, b| a.0 == b.0);
            count += pairs(group.len()) - same_time.map(|run| pairs(run.len())).sum::<u64>();
            ranges.push(start..points.len());
        }
        Self { points, groups: ranges, unit: time_scale / value_scale, count }
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// The number of rising pairs minus the number of falling ones.
    pub(super) fn kendall_s(&self) -> i64 {
        let [before, after] = self.cuts_around(Slope { rise: 0, run: 1 });
        (self.count - after.below) as i64 - before.below as i64
    }

    /// The slopes of these ranks, which count from 0 and are below [`count`](Self::count).
    pub(super) fn select<const N: usize>(&self, ranks: [u64; N]) -> [f64; N] {
        // The seed changes only how long the search takes.
        let mut rng = Seed::default().rng();
        let mut found = SearchResult::Listed(Vec::new(), 0..0);
        ranks.map(|rank| {
            let slope = loop {
                match &mut found {
                    SearchResult::Equal(slope, ranks) if ranks.contains(&rank) => break *slope,
                    SearchResult::Listed(slopes, ranks) if ranks.contains(&rank) => {
                        break nth(slopes, (rank - ranks.start) as usize);
                    }
                    _ => found = self.search(rank, &mut rng),
                }
            };
            slope.rise as f64 / slope.run as f64 * self.unit
        })
    }

    /// Narrows the range of slopes around `rank` until they are all equal, or few enough to list.
    fn search(&self, rank: u64, rng: &mut Generator) -> SearchResult {
        let size = self.points.len();
        let mut low = Cut { order: (0..size as u32).collect(), below: 0 };
        let mut high = Cut { order: low.order.clone(), below: self.count };
        for group in &self.groups {
            self.reverse_by_time(&mut high.order[group.clone()]);
        }
        let draws = size.max(64);
        loop {
            let inside = high.below - low.below;
            if inside <= 6 * draws as u64 {
                return SearchResult::Listed(
                    self.between(&low, &high, 0..inside),
                    low.below..high.below,
                );
            }
            // Stratified sampling gives the numbers in ascending order, as `between` needs them.
            let stride = inside / draws as u64;
            let wanted = (0..inside / stride).map(|i| i * stride + rng.random_range(0..stride));
            let mut drawn = self.between(&low, &high, wanted);
            let centre = ((rank - low.below) / stride) as usize;
            let margin = drawn.len().isqrt();
            for position in [centre.saturating_sub(margin), centre + margin] {
                let last = drawn.len() - 1;
                let pivot = nth(&mut drawn, position.min(last));
                let [before, after] = self.cuts_around(pivot);
                if rank < before.below {
                    high = before;
                    break;
                } else if rank < after.below {
                    return SearchResult::Equal(pivot, before.below..after.below);
                }
                low = after;
            }
        }
    }

    /// The cuts just below and just above `slope`.
    fn cuts_around(&self, slope: Slope) -> [Cut; 2] {
        let height = |&(t, y): &(i64, i64)| {
            i128::from(y) * i128::from(slope.run) - i128::from(t) * i128::from(slope.rise)
        };
        let heights: Vec<i128> = self.points.iter().map(height).collect();
        // Sorting is fastest on single words, so each key packs the height's leading bits and the index.
        let index_bits = usize::BITS - heights.len().leading_zeros();
        let lowest = heights.iter().copied().min().unwrap_or(0);
        let range = heights.iter().map(|height| height.abs_diff(lowest)).max().unwrap_or(0);
        let shift = (128 - range.leading_zeros()).saturating_sub(64 - index_bits);
        let key = |(index, height): (usize, &i128)| {
            ((height.abs_diff(lowest) >> shift) as u64) << index_bits | index as u64
        };
        let mut keys: Vec<u64> = heights.iter().enumerate().map(key).collect();

        let mut order = Vec::with_capacity(keys.len());
        let mut tied_runs = Vec::new();
        for group in &self.groups {
            keys[group.clone()].sort_unstable();
            for close in keys[group.clone()].chunk_by(|a, b| a >> index_bits == b >> index_bits) {
                let mut start = order.len();
                order.extend(close.iter().map(|key| (key & ((1 << index_bits) - 1)) as u32));
                if close.len() > 1 {
                    order[start..].sort_by_key(|&index| heights[index as usize]);
                    let same = |a: &u32, b: &u32| heights[*a as usize] == heights[*b as usize];
                    for run in order[start..].chunk_by(same) {
                        tied_runs.push(start..start + run.len());
                        start += run.len();
                    }
                }
            }
        }

        let before = Cut { below: inversions::count(&order), order };
        let mut after = Cut { order: before.order.clone(), below: before.below };
        for run in tied_runs {
            after.below += self.reverse_by_time(&mut after.order[run]);
        }
        [before, after]
    }

    /// Reverses ascending indices, except among equal times, and counts the pairs that it swapped.
    fn reverse_by_time(&self, indices: &mut [u32]) -> u64 {
        indices.reverse();
        let mut swapped = 0;
        let mut earlier = indices.len() as u64;
        let time = |index: &u32| self.points[*index as usize].0;
        for run in indices.chunk_by_mut(|a, b| time(a) == time(b)) {
            run.reverse();
            earlier -= run.len() as u64;
            swapped += earlier * run.len() as u64;
        }
        swapped
    }

    /// Numbers the slopes between two cuts in an arbitrary but fixed order, and returns those whose
    /// numbers are `wanted`.
    fn between(&self, low: &Cut, high: &Cut, wanted: impl Iterator<Item = u64>) -> Vec<Slope> {
        let mut position = vec![0; self.points.len()];
        for (rank, &index) in low.order.iter().enumerate() {
            position[index as usize] = rank as u32;
        }
        let permutation = high.order.iter().map(|&index| position[index as usize]).collect();
        let points: Vec<_> = low.order.iter().map(|&index| self.points[index as usize]).collect();
        let mut slopes = Vec::with_capacity(wanted.size_hint().0);
        inversions::pick(permutation, wanted, |later, earlier| {
            let later = points[later as usize];
            let earlier = points[earlier as usize];
            slopes.push(Slope { rise: later.1 - earlier.1, run: later.0 - earlier.0 });
        });
        slopes
    }
}

/// The slope with this rank, counting from 0. It reorders `slopes`.
fn nth(slopes: &mut [Slope], rank: usize) -> Slope {
    *slopes.select_nth_unstable_by(rank, Slope::compare).1
}

/// The power of two that brings the largest of `values` close to 2^61, so that differences fit an
/// `i64` and their products an `i128`. What lies below 2^-60 of the largest value is dropped.
fn scale(values: impl Iterator<Item = f64>) -> f64 {
    let largest = values.map(f64::abs).fold(1e-100, f64::max);
    2_f64.powi(60 - largest.log2().floor() as i32)
}
