//! Proptest strategies, which generate random valid inputs for property tests. [`table`] generates
//! dense matrices, and [`seeded`] makes a test repeatable.

pub use faultwise_core::strategies::{seeded, table};
use proptest::prelude::*;

use crate::{Float, SparseRows};

/// Generates a sparse matrix of this shape, with cells from -1 to 1 and any density.
pub fn sparse_rows<F: Float>(rows: usize, columns: usize) -> impl Strategy<Value = SparseRows<F>> {
    (table(rows, columns), 0.0..1.0).prop_filter_map("cells are finite", |(table, density)| {
        // The cells are uniform from -1 to 1, so this keeps a fraction `density` of them, and stretches
        // those back to the full range.
        let sparsify = |cell: f64| if cell.abs() < density { cell / density } else { 0.0 };
        SparseRows::from_dense(table.mapv(|cell| F::of(sparsify(cell))).view()).ok()
    })
}
