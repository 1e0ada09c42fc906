//! The engine that calls a function for each pair of rows. It serves custom and precomputed
//! kernels, and the RBF kernel where dot products would lose too many digits.

use std::sync::Arc;

use faultwise_math::MatrixViewMut;

use super::{BLOCK_ROWS, CoefficientChange, EngineProfile, KernelEngine};
use crate::Row;
use crate::kernel::KernelFn;
use crate::rows::RowSource;

/// Computes kernel values one pair of rows at a time, in double precision.
pub(crate) struct PairwiseEngine {
    kernel: KernelFn,
    /// The mean number of values that a target row stores.
    values_per_row: usize,
}

impl PairwiseEngine {
    pub(super) fn new(kernel: KernelFn, targets: &dyn RowSource) -> Self {
        let values_per_row = match targets.stored_values() {
            Some(stored) => stored / targets.rows().max(1),
            None => targets.columns(),
        };
        Self { kernel, values_per_row }
    }

    /// The engine for a precomputed kernel. A query row holds the kernel values, and a target row
    /// is one-hot, with its 1 in the column to look up.
    pub(super) fn precomputed() -> Self {
        let look_up =
            |query: &Row, target: &Row| target.cells().map(|(column, _)| query.get(column)).sum();
        Self { kernel: Arc::new(look_up), values_per_row: 1 }
    }

    /// The engine for an RBF kernel that subtracts the rows from each other.
    pub(super) fn rbf(gamma: f64, targets: &dyn RowSource) -> Self {
        let kernel = move |u: &Row, v: &Row| {
            let squared_distance: f64 = match (u.as_dense(), v.as_dense()) {
                (Some(u), Some(v)) if u.len() == v.len() => {
                    u.iter().zip(v).map(|(u, v)| (u - v) * (u - v)).sum()
                }
                _ => u.pairs(v).map(|(u, v)| (u - v) * (u - v)).sum(),
            };
            (-gamma * squared_distance).exp()
        };
        Self::new(Arc::new(kernel), targets)
    }
}

impl KernelEngine for PairwiseEngine {
    type Float = f64;
    type Block = Vec<Row>;
    type Batch = Vec<Row>;

    fn make_block(&self, source: &dyn RowSource, rows: &[u32]) -> Vec<Row> {
        let mut copies = Vec::new();
        self.load_batch(source, rows, &mut copies);
        copies
    }

    fn load_batch(&self, source: &dyn RowSource, rows: &[u32], copies: &mut Vec<Row>) {
        copies.resize_with(rows.len(), Row::default);
        for (copy, &row) in copies.iter_mut().zip(rows) {
            source.read(row as usize, copy);
        }
    }

    fn combine_queries(&self, _: &dyn RowSource, _: &[CoefficientChange]) -> Option<Vec<Row>> {
        None
    }

    fn compute_tile(&self, batch: &Vec<Row>, block: &Vec<Row>, mut out: MatrixViewMut<'_, f64>) {
        for (index, query) in batch.iter().enumerate() {
            for (value, target) in out.row(index).iter_mut().zip(block) {
                *value = (self.kernel)(query, target);
            }
        }
    }

    fn diagonal(&self, queries: &dyn RowSource, targets: &dyn RowSource, rows: &[u32]) -> Vec<f32> {
        let mut query = Row::default();
        let mut values = vec![0.0; rows.len()];
        targets.visit(rows.iter().copied(), |index, target| {
            queries.read(rows[index] as usize, &mut query);
            values[index] = (self.kernel)(&query, target) as f32;
        });
        values
    }

    fn profile(&self) -> EngineProfile {
        EngineProfile {
            block_rows: BLOCK_ROWS,
            batch_rows: 16,
            min_batch_rows: 1,
            nanoseconds_per_value: 10.0 + self.values_per_row as f64,
            bytes_per_block_row: 2 * size_of::<Row>() + 12 * self.values_per_row,
            is_linear: false,
        }
    }
}
