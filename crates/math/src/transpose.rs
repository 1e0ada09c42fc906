//! Matrix transposition with SIMD shuffles.

use fearless_simd::prelude::*;

use crate::lanes::Lanes;
use crate::{Float, MatrixView, MatrixViewMut, vectorized};

// The output is written in tiles of this many columns and rows.
const TILE_WIDTH: usize = 16;
const TILE_HEIGHT: usize = 64;

/// Copies the first rows of `from` into the columns of `out`. The padding is left unchanged.
///
/// # Panics
/// Panics if `from` is too small.
#[inline]
pub fn transpose<F: Float>(from: MatrixView<'_, F>, out: MatrixViewMut<'_, F>) {
    gather_columns(from.cells, from.stride, None, out);
}

/// Copies rows of the row-major `table`, which are `stride` cells apart, into the columns of `out`.
/// It takes the `selected` rows, or the first rows if that is `None`. The padding is left
/// unchanged.
///
/// # Panics
/// Panics if the table is too small, or too few rows are selected.
pub fn gather_columns<F: Float>(
    table: &[F],
    stride: usize,
    selected: Option<&[usize]>,
    out: MatrixViewMut<'_, F>,
) {
    let row = |column: usize| {
        let index = match selected {
            Some(selected) => selected[column],
            None => column,
        };
        &table[index * stride..]
    };
    vectorized!(simd => transpose_simd(simd, row, out));
}

/// Transposes square blocks with rows of 128 bits, because shuffles across wider registers cost
/// more than they save.
#[inline(always)]
fn transpose_simd<'a, F: Float, S: Simd>(
    simd: S,
    row: impl Fn(usize) -> &'a [F],
    out: MatrixViewMut<'_, F>,
) {
    type Block<F, S> = <Lanes<F, S> as SimdBase<S>>::Block;
    let side = Block::<F, S>::LEN;
    let MatrixViewMut { cells, rows: height, columns, stride } = out;
    let simd_rows = height - height % side;
    let simd_columns = columns - columns % side;

    // Tiling completes each cache line of `out` before it is evicted from the L1 cache.
    for tile_column in (0..simd_columns).step_by(TILE_WIDTH) {
        for tile_row in (0..simd_rows).step_by(TILE_HEIGHT) {
            let out_rows = tile_row..simd_rows.min(tile_row + TILE_HEIGHT);
            for first in (tile_column..simd_columns.min(tile_column + TILE_WIDTH)).step_by(side) {
                let mut sources: [&[F]; 4] = [&[]; 4];
                for (offset, source) in sources.iter_mut().enumerate().take(side) {
                    *source = &row(first + offset)[out_rows.clone()];
                }
                let mut out_row = 0;
                while out_row + side <= out_rows.len() {
                    let mut square = [Block::<F, S>::splat(simd, F::zero()); 4];
                    for index in 0..side {
                        square[index] = Block::<F, S>::from_slice(
                            simd,
                            &sources[index][out_row..out_row + side],
                        );
                    }
                    if side == 4 {
                        let a = square[0].interleave(square[2]);
                        let b = square[1].interleave(square[3]);
                        ((square[0], square[1]), (square[2], square[3])) =
                            (a.0.interleave(b.0), a.1.interleave(b.1));
                    } else {
                        (square[0], square[1]) = square[0].interleave(square[1]);
                    }
                    for (index, line) in square.iter().enumerate().take(side) {
                        let offset = (tile_row + out_row + index) * stride + first;
                        line.store_slice(&mut cells[offset..offset + side]);
                    }
                    out_row += side;
                }
            }
        }
    }
    // The right and bottom edges, which do not fill a block, are copied cell by cell.
    for (out_rows, out_columns) in
        [(0..simd_rows, simd_columns..columns), (simd_rows..height, 0..columns)]
    {
        for out_row in out_rows {
            for (column, cell) in
                out_columns.clone().zip(&mut cells[out_row * stride..][out_columns.clone()])
            {
                *cell = row(column)[out_row];
            }
        }
    }
}
