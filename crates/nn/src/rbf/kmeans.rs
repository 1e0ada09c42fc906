//! Learning centres by weighted k-means.

use faultwise_core::{Monitor, Progress, Seed};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rayon::prelude::*;

use super::basis::{BLOCK, Basis, Points, nearest};
use crate::NnError;

const MAX_ROUNDS: u64 = 50;
/// Rounds end once one shortens the distances by less than this share.
const IMPROVEMENT: f64 = 1e-3;

/// The rows to cluster, with a weight for each.
#[derive(Clone, Copy)]
pub(super) struct Cloud<'a> {
    pub(super) points: &'a dyn Points,
    pub(super) rows: &'a [usize],
    pub(super) weights: &'a [f64],
}

impl Cloud<'_> {
    /// `count` centres, or as many as there are different rows.
    pub(super) fn centres(
        self,
        count: usize,
        seed: Seed,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, NnError> {
        let mut centres = self.spread_out(count, seed, monitor)?;
        let (mut point, mut last_cost) = (vec![0.0; centres.ncols()], f64::INFINITY);
        for round in 0..MAX_ROUNDS {
            go_on(monitor, Progress::new("rounds of k-means", round, Some(MAX_ROUNDS)))?;
            let mut sums = Array2::<f64>::zeros(centres.dim());
            let (mut sizes, mut cost) = (vec![0.0; centres.nrows()], 0.0);
            let members = self.rows.iter().zip(self.weights).zip(self.assign(centres.view()));
            for ((&row, &weight), (centre, distance)) in members {
                self.points.write(row, &mut point);
                sums.row_mut(centre).scaled_add(weight, &ArrayView1::from(&point));
                sizes[centre] += weight;
                cost += weight * distance;
            }
            for (centre, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0.0) {
                centres.row_mut(centre).assign(&(&sums.row(centre) / size));
            }
            if cost >= last_cost * (1.0 - IMPROVEMENT) {
                break;
            }
            last_cost = cost;
        }
        Ok(centres)
    }

    /// The nearest centre to each row, and its squared distance.
    pub(super) fn assign(self, centres: ArrayView2<'_, f64>) -> Vec<(usize, f64)> {
        let basis = Basis::new(centres);
        let block =
            |rows| nearest(basis.distances(self.points, rows, 0).view()).collect::<Vec<_>>();
        self.rows.par_chunks(BLOCK).with_min_len(4).flat_map_iter(block).collect()
    }

    /// The start of k-means++: each centre is a row, drawn by its squared distance from the others.
    fn spread_out(
        self,
        count: usize,
        seed: Seed,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, NnError> {
        let (mut rng, mut point) = (seed.rng(), vec![0.0; self.points.columns()]);
        let (mut centres, mut chances) = (Array2::zeros((0, point.len())), self.weights.to_vec());
        // The draw fails once every row lies on a centre.
        while let (true, Ok(draw)) = (centres.nrows() < count, WeightedIndex::new(&chances)) {
            go_on(monitor, Progress::new("centres", centres.nrows() as u64, Some(count as u64)))?;
            self.points.write(self.rows[draw.sample(&mut rng)], &mut point);
            let centre = ArrayView1::from(&point);
            let distances = self.assign(centre.insert_axis(Axis(0)));
            for ((chance, weight), (_, distance)) in
                chances.iter_mut().zip(self.weights).zip(distances)
            {
                let new = (weight * distance).min(f64::MAX / self.rows.len() as f64);
                *chance = if centres.is_empty() { new } else { chance.min(new) };
            }
            centres = ndarray::concatenate![Axis(0), centres, centre.insert_axis(Axis(0))];
        }
        Ok(centres)
    }
}

pub(super) fn go_on(monitor: &dyn Monitor, progress: Progress<'_>) -> Result<(), NnError> {
    progress.report_or(monitor, NnError::Cancelled)
}
