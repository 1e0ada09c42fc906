//! Forward sampling.

use faultwise_core::Seed;
use rand::RngExt;
use rayon::prelude::*;

use crate::limits::{MEMORY, check_room};
use crate::{BayesError, Data, Network};

impl Network {
    /// Draws independent rows.
    ///
    /// # Errors
    /// They would take more than 2 GiB.
    pub fn sample(&self, rows: usize, seed: impl Into<Seed>) -> Result<Data, BayesError> {
        const BLOCK: usize = 4096;
        check_room(2.0 * rows as f64 * self.variables.len() as f64, MEMORY)?;
        let seed = seed.into();
        let mut columns = vec![Vec::new(); self.variables.len()];
        for (step, &node) in self.dag.order.iter().enumerate() {
            let mut column = vec![0; rows];
            column.par_chunks_mut(BLOCK).with_min_len(8).enumerate().for_each(|(block, cells)| {
                let mut rng = seed.derive(step as u64).derive(block as u64).rng();
                for (cell, row) in cells.iter_mut().zip(block * BLOCK..) {
                    *cell = self.draw(node, |parent| columns[parent][row], rng.random());
                }
            });
            columns[node] = column;
        }
        Data::of(self.variables.iter().cloned().zip(columns).collect())
    }

    /// A state of `node`, given the `state` of each parent and a number from 0 to 1.
    #[inline]
    pub(crate) fn draw(&self, node: usize, state: impl Fn(usize) -> u16, uniform: f64) -> u16 {
        pick(&self.tables[node][self.row_start(node, state)..][..self.size(node)], uniform) as u16
    }
}

/// The position at which the running sum of `weights` passes `point`. Its weight is never zero.
#[inline]
pub(crate) fn pick(weights: &[f64], point: f64) -> usize {
    let (mut sum, mut passed) = (0.0, 0);
    for weight in weights {
        sum += weight;
        passed += usize::from(sum <= point);
    }
    if passed < weights.len() {
        return passed;
    }
    // Rounding left the sum short of the point.
    weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0)
}
