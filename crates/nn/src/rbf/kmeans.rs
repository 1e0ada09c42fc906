//! Weighted k-means: k-means++ initialization followed by Lloyd's algorithm.

use faultwise_core::{Monitor, Progress, Seed};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rayon::prelude::*;

use super::basis::{BLOCK_ROWS, Basis, Points, nearest};
use crate::NnError;

const MAX_ITERATIONS: u64 = 50;
/// The iterations stop when one reduces the cost by less than this fraction.
const MIN_RELATIVE_IMPROVEMENT: f64 = 1e-3;

/// The rows to cluster, with a weight for each.
#[derive(Clone, Copy)]
pub(super) struct WeightedPoints<'a> {
    pub(super) points: &'a dyn Points,
    pub(super) rows: &'a [usize],
    pub(super) weights: &'a [f64],
}

impl WeightedPoints<'_> {
    /// Returns `count` centres, or fewer if there are fewer distinct rows.
    pub(super) fn centres(
        self,
        count: usize,
        seed: Seed,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, NnError> {
        let mut centres = self.initial_centres(count, seed, monitor)?;
        let mut point = vec![0.0; centres.ncols()];
        let mut last_cost = f64::INFINITY;
        for iteration in 0..MAX_ITERATIONS {
            Progress::new("rounds of k-means", iteration, Some(MAX_ITERATIONS))
                .report_or(monitor, NnError::Cancelled)?;
            let mut sums = Array2::<f64>::zeros(centres.dim());
            let mut sizes = vec![0.0; centres.nrows()];
            let mut cost = 0.0;
            let members = self.rows.iter().zip(self.weights).zip(self.assign(centres.view()));
            for ((&row, &weight), (centre, distance)) in members {
                self.points.copy_row(row, &mut point);
                sums.row_mut(centre).scaled_add(weight, &ArrayView1::from(&point));
                sizes[centre] += weight;
                cost += weight * distance;
            }
            for (centre, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0.0) {
                centres.row_mut(centre).assign(&(&sums.row(centre) / size));
            }
            if cost >= last_cost * (1.0 - MIN_RELATIVE_IMPROVEMENT) {
                break;
            }
            last_cost = cost;
        }
        Ok(centres)
    }

    /// Returns the index of the nearest centre and its squared distance, for each row.
    pub(super) fn assign(self, centres: ArrayView2<'_, f64>) -> Vec<(usize, f64)> {
        let basis = Basis::new(centres);
        let block =
            |rows| nearest(basis.distances(self.points, rows, 0).view()).collect::<Vec<_>>();
        self.rows.par_chunks(BLOCK_ROWS).with_min_len(4).flat_map_iter(block).collect()
    }

    /// Chooses centres by k-means++. Each is a row, drawn with a probability proportional to its
    /// weighted squared distance from the nearest earlier centre.
    fn initial_centres(
        self,
        count: usize,
        seed: Seed,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, NnError> {
        let mut rng = seed.rng();
        let mut point = vec![0.0; self.points.columns()];
        let mut centres = Array2::zeros((0, point.len()));
        let mut draw_weights = self.weights.to_vec();
        // Building the distribution fails once every row coincides with a centre.
        while centres.nrows() < count
            && let Ok(draw) = WeightedIndex::new(&draw_weights)
        {
            Progress::new("centres", centres.nrows() as u64, Some(count as u64))
                .report_or(monitor, NnError::Cancelled)?;
            self.points.copy_row(self.rows[draw.sample(&mut rng)], &mut point);
            let centre = ArrayView1::from(&point);
            let distances = self.assign(centre.insert_axis(Axis(0)));
            for ((draw_weight, weight), (_, distance)) in
                draw_weights.iter_mut().zip(self.weights).zip(distances)
            {
                let candidate = (weight * distance).min(f64::MAX / self.rows.len() as f64);
                *draw_weight =
                    if centres.is_empty() { candidate } else { draw_weight.min(candidate) };
            }
            centres = ndarray::concatenate![Axis(0), centres, centre.insert_axis(Axis(0))];
        }
        Ok(centres)
    }
}
