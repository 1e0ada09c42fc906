//! Splits a product's output into horizontal strips, one per thread.

use rayon::prelude::*;

use crate::{Float, MatrixViewMut};

/// The number of multiplications that justifies waking a thread: about 40 microseconds of work.
pub const WORK_PER_THREAD: usize = 1 << 21;

/// Calls `work(first_row, strip)` for strips that cover `out`, in parallel if the product is large
/// enough. `depth` is the number of terms in each cell's sum.
pub(super) fn for_each_row_strip<F: Float>(
    out: MatrixViewMut<'_, F>,
    depth: usize,
    work: &(dyn Fn(usize, MatrixViewMut<'_, F>) + Sync),
) {
    let parts = (out.rows * out.columns).saturating_mul(depth) / WORK_PER_THREAD;
    if parts < 2 || rayon::current_num_threads() < 2 {
        work(0, out);
        return;
    }
    let MatrixViewMut { cells, rows, columns, stride } = out;
    // The kernels' tiles are up to six rows high.
    let height = rows.div_ceil(parts.min(rayon::current_num_threads())).next_multiple_of(6);
    cells.par_chunks_mut(height * stride).enumerate().for_each(|(index, cells)| {
        work(index * height, MatrixViewMut { rows: cells.len() / stride, cells, columns, stride });
    });
}
