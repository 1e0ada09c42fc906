//! Forward (ancestral) sampling.

use faultwise_core::Seed;
use rand::RngExt;
use rayon::prelude::*;

use crate::limits::{DEFAULT_MEMORY_LIMIT, check_allocation};
use crate::{BayesError, Data, Network};

impl Network {
    /// Draws independent rows from the network's distribution.
    ///
    /// # Errors
    /// Fails if the rows would take more than 2 GiB.
    pub fn sample(&self, rows: usize, seed: impl Into<Seed>) -> Result<Data, BayesError> {
        const BLOCK: usize = 4096;
        check_allocation(2.0 * rows as f64 * self.variables.len() as f64, DEFAULT_MEMORY_LIMIT)?;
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
        Data::from_encoded(self.variables.iter().cloned().zip(columns).collect())
    }

    /// Draws a state of `node`, given the `state` of each parent and a `uniform` random number from
    /// 0 to 1.
    #[inline]
    pub(crate) fn draw(&self, node: usize, state: impl Fn(usize) -> u16, uniform: f64) -> u16 {
        pick_weighted(
            &self.tables[node][self.row_start(node, state)..][..self.state_count(node)],
            uniform,
        ) as u16
    }
}

/// Returns the index at which the running sum of `weights` exceeds `point`. The weight there is
/// never zero.
#[inline]
pub(crate) fn pick_weighted(weights: &[f64], point: f64) -> usize {
    let mut sum = 0.0;
    let mut passed = 0;
    for weight in weights {
        sum += weight;
        passed += usize::from(sum <= point);
    }
    if passed < weights.len() {
        return passed;
    }
    // Rounding has left the total below `point`.
    weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0)
}
