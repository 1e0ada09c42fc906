//! Products of long rows with long rows, for a result too narrow to fill a vector.

use fearless_simd::prelude::*;

use super::by_strips;
use crate::lanes::{Lanes, load, splat};
use crate::{Float, Grid, GridMut, vectorized};

/// Sets `out[i][j]` to the dot product of `a[i]` and `b[j]`, or adds that if `add`.
///
/// The padding is summed too, so it has to be zero in one matrix and finite in the other.
///
/// # Panics
/// The shapes do not fit.
pub fn multiply_rows<F: Float>(a: Grid<'_, F>, b: Grid<'_, F>, add: bool, out: GridMut<'_, F>) {
    assert!(
        (a.rows, b.rows) == (out.rows, out.columns) && a.columns == b.columns,
        "the shapes of a product must fit"
    );
    by_strips(out, a.columns, &|first, mut out| {
        let a = a.row_range(first..first + out.rows);
        vectorized!(simd => {
            let mut row = 0;
            while row < a.rows {
                row += match a.rows - row {
                    1 => strip::<F, _, 1>(simd, a, b, row, add, &mut out),
                    2 | 4 => strip::<F, _, 2>(simd, a, b, row, add, &mut out),
                    _ => strip::<F, _, 3>(simd, a, b, row, add, &mut out),
                };
            }
        });
    });
}

/// Adds the dot products of the rows of `a` with each other to `out`, on and below its diagonal.
/// Some cells above the diagonal change too. The padding of `a` has to be zero.
///
/// # Panics
/// `out` is not square with a row for each row of `a`.
pub fn add_lower_gram<F: Float>(a: Grid<'_, F>, mut out: GridMut<'_, F>) {
    assert!((a.rows, a.rows) == (out.rows, out.columns), "the shapes of a product must fit");
    // Low strips waste the least above the diagonal; high ones have enough work for threads.
    let height = 6 * (1 + a.rows / 64);
    for first in (0..a.rows).step_by(height) {
        let end = a.rows.min(first + height);
        let out = out.reborrow().row_range(first..end).narrowed(end);
        multiply_rows(a.row_range(first..end), a.row_range(0..end), true, out);
    }
}

#[inline(always)]
fn strip<F: Float, S: Simd, const ROWS: usize>(
    simd: S,
    a: Grid<'_, F>,
    b: Grid<'_, F>,
    row: usize,
    add: bool,
    out: &mut GridMut<'_, F>,
) -> usize {
    let mut column = 0;
    while column < b.rows {
        column += match b.rows - column {
            1 => tile::<F, S, ROWS, 1>(simd, a, b, (row, column), add, out),
            2 => tile::<F, S, ROWS, 2>(simd, a, b, (row, column), add, out),
            3 | 5 | 6 => tile::<F, S, ROWS, 3>(simd, a, b, (row, column), add, out),
            _ => tile::<F, S, ROWS, 4>(simd, a, b, (row, column), add, out),
        };
    }
    ROWS
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the loops must unroll into registers")]
fn tile<F: Float, S: Simd, const ROWS: usize, const COLUMNS: usize>(
    simd: S,
    a: Grid<'_, F>,
    b: Grid<'_, F>,
    (row, column): (usize, usize),
    add: bool,
    out: &mut GridMut<'_, F>,
) -> usize {
    let lanes = Lanes::<F, S>::LEN;
    let length = a.columns.div_ceil(lanes) * lanes;
    let (mut a_rows, mut b_rows): ([&[F]; ROWS], [&[F]; COLUMNS]) = ([&[]; ROWS], [&[]; COLUMNS]);
    for i in 0..ROWS {
        a_rows[i] = &a.cells[(row + i) * a.stride..][..length];
    }
    for j in 0..COLUMNS {
        b_rows[j] = &b.cells[(column + j) * b.stride..][..length];
    }

    let mut sums = [[splat::<F, S>(simd, 0.0); COLUMNS]; ROWS];
    let mut at = 0;
    while at + lanes <= length {
        let mut left = [splat::<F, S>(simd, 0.0); ROWS];
        for i in 0..ROWS {
            left[i] = load(simd, &a_rows[i][at..at + lanes]);
        }
        for j in 0..COLUMNS {
            let right = load(simd, &b_rows[j][at..at + lanes]);
            for i in 0..ROWS {
                sums[i][j] = left[i].mul_add(right, sums[i][j]);
            }
        }
        at += lanes;
    }

    for i in 0..ROWS {
        let cells = &mut out.cells[(row + i) * out.stride + column..][..COLUMNS];
        for j in 0..COLUMNS {
            let sum = sums[i][j].reduce_sum();
            cells[j] = if add { cells[j] + sum } else { sum };
        }
    }
    COLUMNS
}
