//! The dual of Crammer and Singer's multiclass loss (Keerthi et al., 2008).
//!
//! A class's *violation* on a row is its score, plus 1 unless it is the true class. The loss is the
//! largest violation minus that of the true class. Each row divides its cost into a *share* for each
//! class, and starts with all of it on the true class. A class's weights are the sum of the rows,
//! each times the share that the class has lost. A step moves the shares towards the classes with
//! large violations, and projects them back onto the simplex.

use super::{Dual, Visit, relaxed};
use crate::linear::matrix::Matrix;
use crate::linear::row::{Row, prefetch, prefetch_items};

/// The weights of a column are padded to a multiple of this many classes, to fill vector registers.
const LANES: usize = 4;

struct RowInfo {
    class: usize,
    cost: f64,
    squared_norm: f64,
}

pub(in crate::linear) struct CrammerSinger {
    classes: usize,
    rows: Vec<RowInfo>,
    /// The shares of one row after another.
    shares: Vec<f64>,
    /// The violations of the current row, with padding.
    violations: Vec<f64>,
    /// The classes that may get a share in the current step, and their shares before projection.
    candidates: Vec<(usize, f64)>,
}

impl CrammerSinger {
    pub(in crate::linear) fn new(
        matrix: &Matrix<'_>,
        class_of_row: &[u32],
        classes: usize,
        costs: &[f64],
    ) -> Self {
        let mut shares = vec![0.0; costs.len() * classes];
        let mut rows = Vec::with_capacity(costs.len());
        for (index, &squared_norm) in matrix.squared_norms().iter().enumerate() {
            let class = class_of_row[index] as usize;
            if costs[index] > 0.0 {
                shares[index * classes + class] = costs[index];
            }
            let squared_norm = relaxed(squared_norm, 2.0 * costs[index] * squared_norm);
            rows.push(RowInfo { class, cost: costs[index], squared_norm });
        }
        let violations = vec![0.0; classes.next_multiple_of(LANES)];
        Self { classes, rows, shares, violations, candidates: vec![(0, 0.0); classes] }
    }

    /// Sets the violations of `BLOCKS` times [`LANES`] classes from block `first` on to their scores.
    /// The sums stay in registers.
    #[inline(always)]
    fn score<const BLOCKS: usize>(&mut self, first: usize, row: Row<'_>, weights: &[f64]) {
        let (weights, _) = weights.as_chunks::<LANES>();
        let (scores, _) = self.violations.as_chunks_mut::<LANES>();
        let stride = scores.len();
        let mut sums = [[0.0; LANES]; BLOCKS];
        let mut add = |start: usize, value: f64| {
            for (sum, block) in sums.iter_mut().zip(&weights[start + first..][..BLOCKS]) {
                *sum = std::array::from_fn(|lane| sum[lane] + value * block[lane]);
            }
        };
        add(weights.len() - stride, row.bias);
        row.for_each(
            #[inline(always)]
            |column, value| add(column * stride, value),
        );
        scores[first..][..BLOCKS].copy_from_slice(&sums);
    }
}

impl Dual for CrammerSinger {
    fn is_support_vector(&self, index: usize) -> bool {
        let RowInfo { class, cost, .. } = self.rows[index];
        self.shares[index * self.classes + class] < cost * (1.0 - 1e-9)
    }

    fn outputs(&self) -> usize {
        self.violations.len()
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch(self.rows.as_ptr().wrapping_add(index));
        prefetch_items(self.shares.as_ptr().wrapping_add(index * self.classes), self.classes);
    }

    #[inline(always)]
    fn step(&mut self, index: usize, row: Row<'_>, weights: &mut [f64]) -> Visit {
        let visit = self.assess(index, row, weights);
        if visit.violation <= 0.0 {
            return visit;
        }
        let RowInfo { cost, squared_norm, .. } = self.rows[index];
        let shares = &mut self.shares[index * self.classes..][..self.classes];
        // The floor keeps the shares of an almost empty row from being lost to rounding.
        let step_size = 1.0 / squared_norm.max(1e-6 / cost);
        let mut largest = f64::MIN;
        for (violation, share) in self.violations.iter_mut().zip(&*shares) {
            *violation = share + *violation * step_size;
            largest = largest.max(*violation);
        }

        // The projection subtracts a threshold from each share. Michelot's method finds it, by
        // dropping the classes below each estimate.
        let mut threshold = largest - cost;
        let mut count = 0;
        for (class, &share) in self.violations[..self.classes].iter().enumerate() {
            self.candidates[count] = (class, share);
            count += usize::from(share >= threshold);
        }
        loop {
            let sum: f64 = self.candidates[..count].iter().map(|&(_, share)| share).sum();
            threshold = (sum - cost) / count as f64;
            let before = std::mem::take(&mut count);
            for position in 0..before {
                self.candidates[count] = self.candidates[position];
                count += usize::from(self.candidates[position].1 >= threshold);
            }
            if count == before || count == 0 {
                break;
            }
        }

        let stride = self.violations.len();
        for (class, share) in shares.iter_mut().enumerate() {
            let new = (self.violations[class] - threshold).max(0.0);
            let lost = *share - new;
            if lost != 0.0 {
                *share = new;
                weights[weights.len() - stride + class] += lost * row.bias;
                row.for_each(|column, value| weights[column * stride + class] += lost * value);
            }
        }
        visit
    }

    #[inline(always)]
    fn assess(&mut self, index: usize, row: Row<'_>, weights: &[f64]) -> Visit {
        let blocks = self.violations.len() / LANES;
        for first in (0..blocks).step_by(4) {
            match blocks - first {
                1 => self.score::<1>(first, row, weights),
                2 => self.score::<2>(first, row, weights),
                3 => self.score::<3>(first, row, weights),
                _ => self.score::<4>(first, row, weights),
            }
        }
        let RowInfo { class, cost, .. } = self.rows[index];
        // Only differences matter, so taking 1 from the true class is like adding it to the others.
        self.violations[class] -= 1.0;

        let mut largest = f64::MIN;
        let mut largest_without_share = f64::MIN;
        let mut smallest_with_share = f64::MAX;
        let mut holders = 0;
        let mut weighted_sum = 0.0;
        let shares = &self.shares[index * self.classes..][..self.classes];
        for (&violation, &share) in self.violations.iter().zip(shares) {
            if share > 0.0 {
                largest = largest.max(violation);
                smallest_with_share = smallest_with_share.min(violation);
                holders += 1;
                weighted_sum += share * violation;
            } else if violation > largest_without_share {
                largest_without_share = violation;
            }
        }
        largest = largest.max(largest_without_share);
        let rival = if holders == 1 { largest_without_share } else { largest };
        Visit {
            loss: cost * (largest - self.violations[class]),
            gap: cost * largest - weighted_sum,
            violation: rival - smallest_with_share,
        }
    }
}
