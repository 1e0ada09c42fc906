//! The engine that calls a function for each pair of rows.

use std::sync::Arc;

use faultwise_math::MatrixViewMut;

use super::{BLOCK, Change, Engine, Profile};
use crate::Row;
use crate::kernel::KernelFn;
use crate::source::Source;

pub(crate) struct Pairwise {
    kernel: KernelFn,
    /// The cells of a target, on average.
    cells: usize,
}

impl Pairwise {
    pub(super) fn new(kernel: KernelFn, targets: &dyn Source) -> Self {
        let sparse = targets.sparse_cells().map(|cells| cells / targets.rows().max(1));
        Self { kernel, cells: sparse.unwrap_or(targets.columns()) }
    }

    /// A query holds the kernel's values, and a target has one cell, in the column that is its own.
    pub(super) fn precomputed() -> Self {
        let look_up =
            |query: &Row, target: &Row| target.cells().map(|cell| query.get(cell.0)).sum();
        Self { kernel: Arc::new(look_up), cells: 1 }
    }

    pub(super) fn rbf(gamma: f64, targets: &dyn Source) -> Self {
        let kernel = move |u: &Row, v: &Row| {
            let distance: f64 = match (u.dense(), v.dense()) {
                (Some(u), Some(v)) if u.len() == v.len() => {
                    u.iter().zip(v).map(|(u, v)| (u - v) * (u - v)).sum()
                }
                _ => u.pairs(v).map(|(u, v)| (u - v) * (u - v)).sum(),
            };
            (-gamma * distance).exp()
        };
        Self::new(Arc::new(kernel), targets)
    }
}

impl Engine for Pairwise {
    type Float = f64;
    type Block = Vec<Row>;
    type Batch = Vec<Row>;

    fn block(&self, source: &dyn Source, rows: &[u32]) -> Vec<Row> {
        let mut copies = Vec::new();
        self.load(source, rows, &mut copies);
        copies
    }

    fn load(&self, source: &dyn Source, rows: &[u32], copies: &mut Vec<Row>) {
        copies.resize_with(rows.len(), Row::default);
        copies.iter_mut().zip(rows).for_each(|(copy, &row)| source.read(row as usize, copy));
    }

    fn combined(&self, _: &dyn Source, _: &[Change]) -> Option<Vec<Row>> {
        None
    }

    fn fill(&self, batch: &Vec<Row>, block: &Vec<Row>, mut out: MatrixViewMut<'_, f64>) {
        for (place, query) in batch.iter().enumerate() {
            for (cell, target) in out.row(place).iter_mut().zip(block) {
                *cell = (self.kernel)(query, target);
            }
        }
    }

    fn diagonal(&self, queries: &dyn Source, targets: &dyn Source, rows: &[u32]) -> Vec<f32> {
        let (mut query, mut values) = (Row::default(), vec![0.0; rows.len()]);
        targets.visit(rows.iter().copied(), |place, target| {
            queries.read(rows[place] as usize, &mut query);
            values[place] = (self.kernel)(&query, target) as f32;
        });
        values
    }

    fn profile(&self) -> Profile {
        Profile {
            block_rows: BLOCK,
            batch_rows: 16,
            least_batch_rows: 1,
            nanoseconds: 10.0 + self.cells as f64,
            row_bytes: 2 * size_of::<Row>() + 12 * self.cells,
            linear: false,
        }
    }
}
