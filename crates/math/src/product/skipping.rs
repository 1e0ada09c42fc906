//! Products that touch only the rows of the right matrix whose factor is not zero.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::by_strips;
use crate::lanes::{Lanes, load, splat, store};
use crate::{Float, Grid, GridMut, SparseRow, vectorized};

/// The terms whose presence one word records.
const WORD: usize = u64::BITS as usize;

/// Evaluates `$work`, with `$width` a constant, for each piece that the columns of `$matrix` are cut into.
macro_rules! for_pieces {
    ($matrix:expr, |$first:ident, $width:ident| $work:expr) => {
        for_pieces!(@ $matrix, $first, $width, $work; 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
    };
    (@ $matrix:expr, $first:ident, $width:ident, $work:expr; $($narrower:literal),*) => {{
        let (mut $first, vectors) = (0, $matrix.columns.div_ceil(Lanes::<F, S>::LEN));
        while $first < vectors {
            let width = next_width(vectors - $first, size_of::<Lanes<F, S>>());
            match width {
                $($narrower => {
                    const $width: usize = $narrower;
                    $work
                })*
                _ => {
                    const $width: usize = 12;
                    $work
                }
            }
            $first += width;
        }
    }};
}

/// Pieces are even, and as wide as the registers and the L1 cache allow, because each ends with a
/// mispredicted branch.
#[inline(always)]
fn next_width(vectors_left: usize, vector_bytes: usize) -> usize {
    let widest = if vector_bytes > 32 { 8 } else { 12 };
    if vectors_left <= widest {
        vectors_left
    } else {
        vectors_left.div_ceil(vectors_left.div_ceil(widest))
    }
}

/// One factor for each row of a matrix.
#[derive(Clone, Copy, Debug)]
pub enum Factors<'a, F> {
    /// All of them.
    Dense(&'a [F]),
    /// Those that are not zero.
    Sparse(SparseRow<'a, F>),
}

/// Adds to `out`, which is a padded row, each row of `matrix` times its factor.
///
/// # Panics
/// `out` is too short, or a factor has no row.
pub fn combine_rows<F: Float>(factors: Factors<'_, F>, matrix: Grid<'_, F>, out: &mut [F]) {
    match factors {
        Factors::Dense(factors) => {
            vectorized!(simd => combine_on(simd, factors.iter().copied().enumerate(), matrix, out));
        }
        Factors::Sparse(row) => vectorized!(simd => combine_on(simd, row.iter(), matrix, out)),
    }
}

#[inline(always)]
fn combine_on<F: Float, S: Simd>(
    simd: S,
    terms: impl Iterator<Item = (usize, F)> + Clone,
    matrix: Grid<'_, F>,
    out: &mut [F],
) {
    for_pieces!(matrix, |first, WIDTH| {
        piece::<F, S, WIDTH>(simd, terms.clone(), matrix, first, true, out);
    });
}

/// `out = left * right`, or `out += left * right` if `add`. It beats [`multiply`](super::multiply)
/// when about half of `left` or more is zero, as after a ReLU, and rows are a few vectors long.
///
/// # Panics
/// The shapes do not fit, or `left` has no columns.
pub fn multiply_skipping_zeros<F: Float>(
    left: Grid<'_, F>,
    right: Grid<'_, F>,
    add: bool,
    out: GridMut<'_, F>,
) {
    assert!(
        (left.rows, left.columns, right.columns) == (out.rows, right.rows, out.columns)
            && right.rows > 0,
        "the shapes of a product must fit"
    );
    by_strips(out, right.rows, &|first, out| {
        let left = left.row_range(first..first + out.rows);
        vectorized!(simd => skipping_on(simd, left, right, add, out));
    });
}

#[inline(always)]
fn skipping_on<F: Float, S: Simd>(
    simd: S,
    left: Grid<'_, F>,
    right: Grid<'_, F>,
    add: bool,
    out: GridMut<'_, F>,
) {
    // Each multiplication loads its operand, so a piece of `right` has to stay in the L1 cache while
    // many rows use it.
    const ROWS: usize = 128;
    let mut present = [0; ROWS];
    for top in (0..left.rows).step_by(ROWS) {
        let present = &mut present[..ROWS.min(left.rows - top)];
        for first_term in (0..left.columns).step_by(WORD) {
            let terms = first_term..left.columns.min(first_term + WORD);
            for (row, present) in (top..).zip(present.iter_mut()) {
                *present = nonzero(simd, &left.cells[row * left.stride..], terms.clone());
            }
            let (right, add) = (right.row_range(terms.clone()), add || first_term > 0);
            for_pieces!(right, |first, WIDTH| {
                for (row, &present) in (top..).zip(present.iter()) {
                    let terms = Present { present, factors: &left.row(row)[terms.clone()] };
                    let out = &mut out.cells[row * out.stride..];
                    piece::<F, S, WIDTH>(simd, terms, right, first, add, out);
                }
            });
        }
    }
}

/// A bit for each of up to 64 `terms` of a padded row, set where the cell is not zero.
#[inline(always)]
fn nonzero<F: Float, S: Simd>(simd: S, row: &[F], terms: Range<usize>) -> u64 {
    let mut zeros = 0;
    for offset in (0..terms.len()).step_by(Lanes::<F, S>::LEN) {
        zeros |= load(simd, &row[terms.start + offset..]).simd_eq(F::zero()).to_bitmask() << offset;
    }
    !zeros & (u64::MAX >> (WORD - terms.len()))
}

/// The factors whose bits are set, with their positions.
struct Present<'a, F> {
    present: u64,
    factors: &'a [F],
}

impl<F: Float> Iterator for Present<'_, F> {
    type Item = (usize, F);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, F)> {
        let position = self.present.trailing_zeros() as usize;
        self.present &= self.present.wrapping_sub(1);
        // With no bit left the position is 64, which is past the factors.
        Some((position, *self.factors.get(position)?))
    }
}

#[inline(always)]
fn piece<F: Float, S: Simd, const WIDTH: usize>(
    simd: S,
    terms: impl Iterator<Item = (usize, F)>,
    matrix: Grid<'_, F>,
    first_vector: usize,
    add: bool,
    out: &mut [F],
) {
    let lanes = Lanes::<F, S>::LEN;
    let out = &mut out[first_vector * lanes..][..WIDTH * lanes];
    let cells = &matrix.cells[first_vector * lanes..];
    let mut sums = [splat::<F, S>(simd, 0.0); WIDTH];
    if add {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, &out[index * lanes..]);
        }
    }
    for (row, factor) in terms {
        let row = &cells[row * matrix.stride..][..WIDTH * lanes];
        let factor = Lanes::<F, S>::splat(simd, factor);
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = factor.mul_add(load(simd, &row[index * lanes..]), *sum);
        }
    }
    for (index, sum) in sums.into_iter().enumerate() {
        store::<F, S>(sum, &mut out[index * lanes..]);
    }
}
