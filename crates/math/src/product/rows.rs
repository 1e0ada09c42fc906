//! The product `a * bᵀ`, computed as dot products of rows. It vectorizes along the rows, so it is
//! fast even if the result is narrower than a SIMD vector.

use fearless_simd::prelude::*;

use super::strips::for_each_row_strip;
use crate::lanes::{Lanes, load, splat};
use crate::{Float, MatrixView, MatrixViewMut, vectorized};

/// Sets `out[i][j]` to the dot product of the rows `a[i]` and `b[j]`. If `add` is true, the product
/// is added to `out` instead.
///
/// The padding is summed too, so it must be zero in one matrix and finite in the other.
///
/// # Panics
/// Panics if the shapes do not match.
pub fn multiply_rows<F: Float>(
    a: MatrixView<'_, F>,
    b: MatrixView<'_, F>,
    add: bool,
    out: MatrixViewMut<'_, F>,
) {
    assert!(
        (a.rows, b.rows) == (out.rows, out.columns) && a.columns == b.columns,
        "the shapes of a product must fit"
    );
    for_each_row_strip(out, a.columns, &|first, mut out| {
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

/// Adds the Gram matrix `a * aᵀ` to the lower triangle of `out`. Some cells above the diagonal
/// change too. The padding of `a` must be zero.
///
/// # Panics
/// Panics unless `out` is square, with as many rows as `a`.
pub fn add_lower_gram<F: Float>(a: MatrixView<'_, F>, mut out: MatrixViewMut<'_, F>) {
    assert!((a.rows, a.rows) == (out.rows, out.columns), "the shapes of a product must fit");
    // Short strips waste less work above the diagonal, while tall ones have enough work for several
    // threads.
    let height = 6 * (1 + a.rows / 64);
    for first in (0..a.rows).step_by(height) {
        let end = a.rows.min(first + height);
        let out = out.reborrow().row_range(first..end).narrowed(end);
        multiply_rows(a.row_range(first..end), a.row_range(0..end), true, out);
    }
}

/// Computes `ROWS` rows of the output, and returns `ROWS`.
#[inline(always)]
fn strip<F: Float, S: Simd, const ROWS: usize>(
    simd: S,
    a: MatrixView<'_, F>,
    b: MatrixView<'_, F>,
    row: usize,
    add: bool,
    out: &mut MatrixViewMut<'_, F>,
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

/// Computes a tile of `ROWS` by `COLUMNS` dot products in registers, and returns `COLUMNS`.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the loops must unroll into registers")]
fn tile<F: Float, S: Simd, const ROWS: usize, const COLUMNS: usize>(
    simd: S,
    a: MatrixView<'_, F>,
    b: MatrixView<'_, F>,
    (row, column): (usize, usize),
    add: bool,
    out: &mut MatrixViewMut<'_, F>,
) -> usize {
    let lanes = Lanes::<F, S>::LEN;
    let length = a.columns.div_ceil(lanes) * lanes;
    let mut a_rows: [&[F]; ROWS] = [&[]; ROWS];
    let mut b_rows: [&[F]; COLUMNS] = [&[]; COLUMNS];
    for i in 0..ROWS {
        a_rows[i] = &a.cells[(row + i) * a.stride..][..length];
    }
    for j in 0..COLUMNS {
        b_rows[j] = &b.cells[(column + j) * b.stride..][..length];
    }

    let mut sums = [[splat::<F, S>(simd, 0.0); COLUMNS]; ROWS];
    let mut offset = 0;
    while offset + lanes <= length {
        let mut left = [splat::<F, S>(simd, 0.0); ROWS];
        for i in 0..ROWS {
            left[i] = load(simd, &a_rows[i][offset..offset + lanes]);
        }
        for j in 0..COLUMNS {
            let right = load(simd, &b_rows[j][offset..offset + lanes]);
            for i in 0..ROWS {
                sums[i][j] = left[i].mul_add(right, sums[i][j]);
            }
        }
        offset += lanes;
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
