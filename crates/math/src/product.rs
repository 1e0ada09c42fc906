//! Matrix products without packing or allocation, made for the small and thin shapes of a training
//! step. Large ones use several threads, and give the same bits on any number of them.

mod dense;
mod rows;
mod skipping;

use rayon::prelude::*;

pub use self::dense::{Left, multiply};
pub use self::rows::{add_lower_gram, multiply_rows};
pub use self::skipping::{Factors, combine_rows, multiply_skipping_zeros};
use crate::{Float, GridMut};

/// The multiplications that are worth waking a thread for: about 40 microseconds of them.
pub const WORK_PER_THREAD: usize = 1 << 21;

/// What a product is added to.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a, F> {
    /// Nothing: the product overwrites its destination.
    Zero,
    /// What the destination holds.
    Existing,
    /// One number for each row of the destination.
    PerRow(&'a [F]),
}

/// Calls `work` with strips of `out` and the first row of each, in parallel if that pays.
fn by_strips<F: Float>(
    out: GridMut<'_, F>,
    depth: usize,
    work: &(dyn Fn(usize, GridMut<'_, F>) + Sync),
) {
    let parts = (out.rows * out.columns).saturating_mul(depth) / WORK_PER_THREAD;
    if parts < 2 || rayon::current_num_threads() < 2 {
        return work(0, out);
    }
    let GridMut { cells, rows, columns, stride } = out;
    let height = rows.div_ceil(parts.min(rayon::current_num_threads())).next_multiple_of(6);
    cells.par_chunks_mut(height * stride).enumerate().for_each(|(index, cells)| {
        work(index * height, GridMut { rows: cells.len() / stride, cells, columns, stride });
    });
}
