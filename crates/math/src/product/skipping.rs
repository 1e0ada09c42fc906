//! Products whose left factor is mostly zero.
//!
//! Each output row is a linear combination of the right matrix's rows, and rows with a zero factor
//! are skipped. The columns are processed in panels of up to twelve SIMD vectors, whose sums stay
//! in registers.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::strips::for_each_row_strip;
use crate::lanes::{Lanes, load, splat, store};
use crate::{Float, MatrixView, MatrixViewMut, SparseRow, vectorized};

/// The number of terms that one bit mask covers.
const MASK_BITS: usize = u64::BITS as usize;

/// Evaluates `$work` for each panel of the columns of `$matrix`. `$first` is the index of the
/// panel's first vector, and `$width` is its number of vectors as a compile-time constant.
macro_rules! for_each_panel {
    ($matrix:expr, |$first:ident, $width:ident| $work:expr) => {
        for_each_panel!(@ $matrix, $first, $width, $work; 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
    };
    (@ $matrix:expr, $first:ident, $width:ident, $work:expr; $($narrower:literal),*) => {{
        let mut $first = 0;
        let vectors = $matrix.columns.div_ceil(Lanes::<F, S>::LEN);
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

/// Returns the width of the next panel, in vectors. Panels are about equal, and as wide as the
/// registers and the L1 cache allow, because each panel ends with a mispredicted branch.
#[inline(always)]
fn next_width(vectors_left: usize, vector_bytes: usize) -> usize {
    let max_width = if vector_bytes > 32 { 8 } else { 12 };
    if vectors_left <= max_width {
        vectors_left
    } else {
        vectors_left.div_ceil(vectors_left.div_ceil(max_width))
    }
}

/// One factor for each row of a matrix.
#[derive(Clone, Copy, Debug)]
pub enum Factors<'a, F> {
    /// All the factors.
    Dense(&'a [F]),
    /// Only the nonzero factors.
    Sparse(SparseRow<'a, F>),
}

/// Multiplies each row of `matrix` by its factor, and adds the results to the padded row `out`.
///
/// # Panics
/// Panics if `out` is too short, or there is a factor without a row.
pub fn combine_rows<F: Float>(factors: Factors<'_, F>, matrix: MatrixView<'_, F>, out: &mut [F]) {
    match factors {
        Factors::Dense(factors) => {
            vectorized!(simd => combine_rows_simd(simd, factors.iter().copied().enumerate(), matrix, out));
        }
        Factors::Sparse(row) => {
            vectorized!(simd => combine_rows_simd(simd, row.iter(), matrix, out))
        }
    }
}

#[inline(always)]
fn combine_rows_simd<F: Float, S: Simd>(
    simd: S,
    terms: impl Iterator<Item = (usize, F)> + Clone,
    matrix: MatrixView<'_, F>,
    out: &mut [F],
) {
    for_each_panel!(matrix, |first, WIDTH| {
        accumulate_panel::<F, S, WIDTH>(simd, terms.clone(), matrix, first, true, out);
    });
}

/// Computes `out = left * right`, or `out += left * right` if `add` is true. It is faster than
/// [`multiply`](super::multiply) if at least about half of `left` is zero, as after a ReLU, and
/// rows are a few SIMD vectors long.
///
/// # Panics
/// Panics if the shapes do not match, or `left` has no columns.
pub fn multiply_skipping_zeros<F: Float>(
    left: MatrixView<'_, F>,
    right: MatrixView<'_, F>,
    add: bool,
    out: MatrixViewMut<'_, F>,
) {
    assert!(
        (left.rows, left.columns, right.columns) == (out.rows, right.rows, out.columns)
            && right.rows > 0,
        "the shapes of a product must fit"
    );
    for_each_row_strip(out, right.rows, &|first, out| {
        let left = left.row_range(first..first + out.rows);
        vectorized!(simd => multiply_skipping_zeros_simd(simd, left, right, add, out));
    });
}

#[inline(always)]
fn multiply_skipping_zeros_simd<F: Float, S: Simd>(
    simd: S,
    left: MatrixView<'_, F>,
    right: MatrixView<'_, F>,
    add: bool,
    out: MatrixViewMut<'_, F>,
) {
    // Each multiplication loads its operand from memory, so a panel of `right` must stay in the L1
    // cache while many rows use it.
    const ROWS: usize = 128;
    let mut masks = [0; ROWS];
    for first_row in (0..left.rows).step_by(ROWS) {
        let masks = &mut masks[..ROWS.min(left.rows - first_row)];
        for first_term in (0..left.columns).step_by(MASK_BITS) {
            let terms = first_term..left.columns.min(first_term + MASK_BITS);
            for (row, mask) in (first_row..).zip(masks.iter_mut()) {
                *mask = nonzero_mask(simd, &left.cells[row * left.stride..], terms.clone());
            }
            let right = right.row_range(terms.clone());
            let add = add || first_term > 0;
            for_each_panel!(right, |first, WIDTH| {
                for (row, &mask) in (first_row..).zip(masks.iter()) {
                    let terms = NonzeroFactors { mask, factors: &left.row(row)[terms.clone()] };
                    let out = &mut out.cells[row * out.stride..];
                    accumulate_panel::<F, S, WIDTH>(simd, terms, right, first, add, out);
                }
            });
        }
    }
}

/// Returns a bit mask of the nonzero cells among up to 64 `terms` of a padded row.
#[inline(always)]
fn nonzero_mask<F: Float, S: Simd>(simd: S, row: &[F], terms: Range<usize>) -> u64 {
    let mut zeros = 0;
    for offset in (0..terms.len()).step_by(Lanes::<F, S>::LEN) {
        zeros |= load(simd, &row[terms.start + offset..]).simd_eq(F::zero()).to_bitmask() << offset;
    }
    !zeros & (u64::MAX >> (MASK_BITS - terms.len()))
}

/// Iterates over the positions and values of the factors whose bits are set in `mask`.
struct NonzeroFactors<'a, F> {
    mask: u64,
    factors: &'a [F],
}

impl<F: Float> Iterator for NonzeroFactors<'_, F> {
    type Item = (usize, F);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, F)> {
        let position = self.mask.trailing_zeros() as usize;
        self.mask &= self.mask.wrapping_sub(1);
        // Once the mask is empty the position is 64, which is out of range and ends the iteration.
        Some((position, *self.factors.get(position)?))
    }
}

/// Sums the scaled rows of `matrix` into one panel of `out`.
#[inline(always)]
fn accumulate_panel<F: Float, S: Simd, const WIDTH: usize>(
    simd: S,
    terms: impl Iterator<Item = (usize, F)>,
    matrix: MatrixView<'_, F>,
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
