//! The dual of Crammer and Singer's multiclass loss (Keerthi et al., 2008).
//!
//! A class's *violation* on a row is its score, plus 1 unless it is the true class. The loss is the
//! largest violation minus that of the true class. Each row divides its cost into a *share* for each
//! class, and starts with all of it on the true class. A class's weights are the sum of the rows,
//! each times the share that the class has lost. A step moves the shares towards the classes with
//! large violations, and projects them back onto the simplex.

use std::array::from_fn;

use super::{Dual, Visit, relaxed};
use crate::linear::matrix::Matrix;
use crate::linear::row::{Row, prefetch, prefetch_items};

const LANES: usize = 4;
/// A number for each of several classes, which fill a vector register. The last block is padded.
type Block = [f64; LANES];
/// The most blocks that one pass over a row handles, so that they stay in registers.
const GROUP: usize = 4;

struct RowInfo {
    class: usize,
    cost: f64,
    /// This is negative until the first step, which has the row at hand.
    squared_norm: f64,
}

pub(in crate::linear) struct CrammerSinger {
    classes: usize,
    rows: Vec<RowInfo>,
    /// The shares of one row after another.
    shares: Vec<Block>,
    /// The violations of the current row. A step then reuses this for the shares that are lost.
    scratch: Vec<Block>,
}

impl CrammerSinger {
    pub(in crate::linear) fn new(
        matrix: &Matrix<'_>,
        class_of_row: &[u32],
        classes: usize,
        costs: &[f64],
    ) -> Self {
        let blocks = classes.div_ceil(LANES);
        let mut shares = vec![[0.0; LANES]; matrix.rows() * blocks];
        let mut rows = Vec::with_capacity(matrix.rows());
        for (index, shares) in shares.chunks_exact_mut(blocks).enumerate() {
            let class = class_of_row[index] as usize;
            shares.as_flattened_mut()[class] = costs[index];
            rows.push(RowInfo { class, cost: costs[index], squared_norm: -1.0 });
        }
        Self { classes, rows, shares, scratch: vec![[0.0; LANES]; blocks] }
    }

    /// Sets `N` blocks of the scratch space, from `first` on, to the scores of their classes.
    #[inline(always)]
    fn score<const N: usize>(&mut self, first: usize, row: Row<'_>, weights: &[Block]) {
        let stride = self.scratch.len();
        let bias_weights = &weights[weights.len() - stride + first..][..N];
        let mut sums: [Block; N] = from_fn(|block| bias_weights[block].map(|cell| cell * row.bias));
        row.for_each(
            #[inline(always)]
            |column, value| add_blocks(&mut sums, value, &weights[column * stride + first..][..N]),
        );
        self.scratch[first..][..N].copy_from_slice(&sums);
    }

    /// Adds the row, times the lost shares in `N` blocks from `first` on, to those classes' weights.
    #[inline(always)]
    fn update<const N: usize>(&self, first: usize, row: Row<'_>, weights: &mut [Block]) {
        let stride = self.scratch.len();
        let lost: [Block; N] = from_fn(|block| self.scratch[first + block]);
        let bias_start = weights.len() - stride + first;
        add_blocks(&mut weights[bias_start..][..N], row.bias, &lost);
        row.for_each(
            #[inline(always)]
            |column, value| add_blocks(&mut weights[column * stride + first..][..N], value, &lost),
        );
    }
}

#[inline(always)]
fn add_blocks(sums: &mut [Block], factor: f64, blocks: &[Block]) {
    for (sum, block) in sums.iter_mut().zip(blocks) {
        *sum = from_fn(|lane| sum[lane] + factor * block[lane]);
    }
}

/// The larger of two numbers, without the handling of NaN that would slow it down.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn largest([a, b, c, d]: Block) -> f64 {
    larger(larger(a, c), larger(b, d))
}

#[inline(always)]
fn total([a, b, c, d]: Block) -> f64 {
    (a + c) + (b + d)
}

/// Returns the threshold that the `points` exceed by `sum` in total. Michelot's method starts
/// below it, at `threshold`, and drops the points that lie under each estimate.
#[inline(always)]
fn simplex_threshold(points: &[Block], sum: f64, mut threshold: f64) -> f64 {
    let mut last_count = f64::MAX;
    loop {
        let mut excess = [0.0; LANES];
        let mut count = [0.0; LANES];
        for block in points {
            excess = from_fn(|lane| excess[lane] + larger(block[lane] - threshold, 0.0));
            count = from_fn(|lane| count[lane] + if block[lane] >= threshold { 1.0 } else { 0.0 });
        }
        let count = total(count);
        if count >= last_count || count == 0.0 {
            return threshold;
        }
        threshold += (total(excess) - sum) / count;
        last_count = count;
    }
}

impl Dual for CrammerSinger {
    fn is_support_vector(&self, index: usize) -> bool {
        let RowInfo { class, cost, .. } = self.rows[index];
        self.shares[index * self.scratch.len()..].as_flattened()[class] < cost * (1.0 - 1e-9)
    }

    fn outputs(&self) -> usize {
        self.scratch.len() * LANES
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch(self.rows.as_ptr().wrapping_add(index));
        let blocks = self.scratch.len();
        prefetch_items(self.shares.as_ptr().wrapping_add(index * blocks), blocks);
    }

    #[inline(always)]
    fn step(&mut self, index: usize, row: Row<'_>, weights: &mut [f64]) -> Visit {
        let visit = self.assess(index, row, weights);
        if visit.violation <= 0.0 {
            return visit;
        }
        let info = &mut self.rows[index];
        if info.squared_norm < 0.0 {
            // The floor keeps the shares of an almost empty row from being lost to rounding.
            let norm = row.squared_norm().max(1e-6 / info.cost);
            info.squared_norm = relaxed(norm, 2.0 * info.cost * norm);
        }
        let blocks = self.scratch.len();
        let shares = &mut self.shares[index * blocks..][..blocks];
        let step_size = 1.0 / info.squared_norm;
        let mut top = [f64::MIN; LANES];
        for (point, share) in self.scratch.iter_mut().zip(&*shares) {
            *point = from_fn(|lane| share[lane] + point[lane] * step_size);
            top = from_fn(|lane| larger(top[lane], point[lane]));
        }
        let threshold = simplex_threshold(&self.scratch, info.cost, largest(top) - info.cost);
        for (point, share) in self.scratch.iter_mut().zip(shares) {
            let new: Block = point.map(|cell| larger(cell - threshold, 0.0));
            *point = from_fn(|lane| share[lane] - new[lane]);
            *share = new;
        }

        let (weights, _) = weights.as_chunks_mut();
        match blocks {
            1 => self.update::<1>(0, row, weights),
            2 => self.update::<2>(0, row, weights),
            3 => self.update::<3>(0, row, weights),
            // Of many classes, only a few change.
            _ => {
                for block in 0..blocks {
                    if self.scratch[block].iter().fold(false, |any, &lost| any | (lost != 0.0)) {
                        self.update::<1>(block, row, weights);
                    }
                }
            }
        }
        visit
    }

    #[inline(always)]
    fn assess(&mut self, index: usize, row: Row<'_>, weights: &[f64]) -> Visit {
        let blocks = self.scratch.len();
        let (weights, _) = weights.as_chunks();
        for first in (0..blocks).step_by(GROUP) {
            match blocks - first {
                1 => self.score::<1>(first, row, weights),
                2 => self.score::<2>(first, row, weights),
                3 => self.score::<3>(first, row, weights),
                _ => self.score::<GROUP>(first, row, weights),
            }
        }
        let RowInfo { class, cost, .. } = self.rows[index];
        let own_violation = self.scratch.as_flattened()[class] - 1.0;

        let mut top_holder = [f64::MIN; LANES];
        let mut top_other = [f64::MIN; LANES];
        let mut negated_bottom_holder = [f64::MIN; LANES];
        let mut holders = [0.0; LANES];
        let mut weighted_sum = [0.0; LANES];
        let mut ids: Block = from_fn(|lane| lane as f64);
        for (block, share) in self.scratch.iter_mut().zip(&self.shares[index * blocks..]) {
            // Only differences matter, so taking 1 from the true class is like adding it to the
            // others. The padding must never win a share.
            let violations: Block = from_fn(|lane| {
                let violation = block[lane] - if ids[lane] == class as f64 { 1.0 } else { 0.0 };
                if ids[lane] < self.classes as f64 { violation } else { -1e100 }
            });
            *block = violations;
            ids = ids.map(|id| id + LANES as f64);
            let if_held = |lane: usize, yes, no| if share[lane] > 0.0 { yes } else { no };
            top_holder =
                from_fn(|lane| larger(top_holder[lane], if_held(lane, violations[lane], f64::MIN)));
            top_other =
                from_fn(|lane| larger(top_other[lane], if_held(lane, f64::MIN, violations[lane])));
            negated_bottom_holder = from_fn(|lane| {
                larger(negated_bottom_holder[lane], if_held(lane, -violations[lane], f64::MIN))
            });
            holders = from_fn(|lane| holders[lane] + if_held(lane, 1.0, 0.0));
            weighted_sum = from_fn(|lane| weighted_sum[lane] + share[lane] * violations[lane]);
        }
        let top_other = largest(top_other);
        let top = larger(largest(top_holder), top_other);
        let rival = if total(holders) == 1.0 { top_other } else { top };
        Visit {
            loss: cost * (top - own_violation),
            gap: cost * top - total(weighted_sum),
            violation: rival + largest(negated_bottom_holder),
        }
    }
}
