//! Turning rows into columns.

use fearless_simd::prelude::*;

use crate::lanes::Lanes;
use crate::{Float, Grid, GridMut, vectorized};

const TILE_WIDTH: usize = 16;
const TILE_HEIGHT: usize = 64;

/// Makes the first rows of `from` the columns of `out`. The padding is left as it is.
///
/// # Panics
/// `from` is too small.
#[inline]
pub fn transpose<F: Float>(from: Grid<'_, F>, out: GridMut<'_, F>) {
    gather_columns(from.cells, from.stride, None, out);
}

/// Makes rows of a plain table, which start `stride` cells apart, the columns of `out`: those that
/// are `picked`, or else the first. The padding is left as it is.
///
/// # Panics
/// The table is too small, or too few rows are picked.
pub fn gather_columns<F: Float>(
    table: &[F],
    stride: usize,
    picked: Option<&[usize]>,
    out: GridMut<'_, F>,
) {
    let row = |column: usize| &table[picked.map_or(column, |picked| picked[column]) * stride..];
    vectorized!(simd => transpose_on(simd, row, out));
}

/// Works in squares of 128 bits a side, as shuffles across wider registers cost more than they save.
#[inline(always)]
fn transpose_on<'a, F: Float, S: Simd>(
    simd: S,
    row: impl Fn(usize) -> &'a [F],
    out: GridMut<'_, F>,
) {
    type Quad<F, S> = <Lanes<F, S> as SimdBase<S>>::Block;
    let side = Quad::<F, S>::LEN;
    let GridMut { cells, rows: height, columns, stride } = out;
    let (whole_height, whole_columns) = (height - height % side, columns - columns % side);

    // A tile finishes each cache line of `out` before it can leave the L1 cache.
    for left in (0..whole_columns).step_by(TILE_WIDTH) {
        for upper in (0..whole_height).step_by(TILE_HEIGHT) {
            let tops = upper..whole_height.min(upper + TILE_HEIGHT);
            for first in (left..whole_columns.min(left + TILE_WIDTH)).step_by(side) {
                let mut sources: [&[F]; 4] = [&[]; 4];
                for (offset, source) in sources.iter_mut().enumerate().take(side) {
                    *source = &row(first + offset)[tops.clone()];
                }
                let mut top = 0;
                while top + side <= tops.len() {
                    let mut square = [Quad::<F, S>::splat(simd, F::zero()); 4];
                    for index in 0..side {
                        square[index] =
                            Quad::<F, S>::from_slice(simd, &sources[index][top..top + side]);
                    }
                    if side == 4 {
                        let (a, b) =
                            (square[0].interleave(square[2]), square[1].interleave(square[3]));
                        ((square[0], square[1]), (square[2], square[3])) =
                            (a.0.interleave(b.0), a.1.interleave(b.1));
                    } else {
                        (square[0], square[1]) = square[0].interleave(square[1]);
                    }
                    for (index, line) in square.iter().enumerate().take(side) {
                        let at = (upper + top + index) * stride + first;
                        line.store_slice(&mut cells[at..at + side]);
                    }
                    top += side;
                }
            }
        }
    }
    for (tops, rest) in
        [(0..whole_height, whole_columns..columns), (whole_height..height, 0..columns)]
    {
        for top in tops {
            for (column, cell) in rest.clone().zip(&mut cells[top * stride..][rest.clone()]) {
                *cell = row(column)[top];
            }
        }
    }
}
