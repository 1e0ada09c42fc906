//! Turning rows into columns.

use fearless_simd::prelude::*;

use crate::lanes::Lanes;
use crate::{Float, Grid, GridMut, vectorized};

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

    for first in (0..whole_columns).step_by(side) {
        let mut sources: [&[F]; 4] = [&[]; 4];
        for (offset, source) in sources.iter_mut().enumerate().take(side) {
            *source = &row(first + offset)[..height];
        }
        for top in (0..whole_height).step_by(side) {
            let mut square = [Quad::<F, S>::splat(simd, F::zero()); 4];
            for index in 0..side {
                square[index] = Quad::<F, S>::from_slice(simd, &sources[index][top..top + side]);
            }
            if side == 4 {
                let (a, b) = (square[0].interleave(square[2]), square[1].interleave(square[3]));
                ((square[0], square[1]), (square[2], square[3])) =
                    (a.0.interleave(b.0), a.1.interleave(b.1));
            } else {
                (square[0], square[1]) = square[0].interleave(square[1]);
            }
            for (index, line) in square.iter().enumerate().take(side) {
                let at = (top + index) * stride + first;
                line.store_slice(&mut cells[at..at + side]);
            }
        }
        for top in whole_height..height {
            let target = &mut cells[top * stride + first..][..side];
            for index in 0..side {
                target[index] = sources[index][top];
            }
        }
    }
    for column in whole_columns..columns {
        for (top, &cell) in row(column)[..height].iter().enumerate() {
            cells[top * stride + column] = cell;
        }
    }
}
