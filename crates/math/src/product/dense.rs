//! The general product: cells of the left matrix are broadcast against vectors of the right.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Start, by_strips};
use crate::lanes::{Lanes, splat};
use crate::{Float, Grid, GridMut, vectorized};

/// The most bytes of the right matrix that are swept at a time, so that they stay in the L2 cache.
const SWEEP_BYTES: usize = 160 << 10;
/// The most terms that are summed in one sweep.
const SWEEP_DEPTH: usize = 256;

/// The left factor of a product.
#[derive(Clone, Copy, Debug)]
pub enum Left<'a, F> {
    /// This matrix.
    Plain(Grid<'a, F>),
    /// The transpose of this matrix, which costs nothing extra.
    Transposed(Grid<'a, F>),
}

/// `out = start + left * right`.
///
/// # Panics
/// The shapes do not fit, or `left` has no columns.
pub fn multiply<F: Float>(
    left: Left<'_, F>,
    right: Grid<'_, F>,
    start: Start<'_, F>,
    out: GridMut<'_, F>,
) {
    let (left, shape, row_step, term_step) = match left {
        Left::Plain(left) => (left, (left.rows, left.columns), left.stride, 1),
        Left::Transposed(left) => (left, (left.columns, left.rows), 1, left.stride),
    };
    assert!(
        shape == (out.rows, right.rows) && right.columns == out.columns && right.rows > 0,
        "the shapes of a product must fit"
    );
    by_strips(out, right.rows, &|first, out| {
        let left = &left.cells[first * row_step..];
        let start = match start {
            Start::PerRow(values) => Start::PerRow(&values[first..first + out.rows]),
            start => start,
        };
        let product = Product { left, row_step, term_step, right, start };
        vectorized!(simd => product.run(simd, out));
    });
}

/// A product whose shapes have been checked against its destination.
#[derive(Clone, Copy)]
struct Product<'a, F> {
    left: &'a [F],
    row_step: usize,
    term_step: usize,
    right: Grid<'a, F>,
    start: Start<'a, F>,
}

impl<F: Float> Product<'_, F> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut out: GridMut<'_, F>) {
        let (depth, vectors) = (self.right.rows, out.columns.div_ceil(Lanes::<F, S>::LEN));
        let sweep_vectors = SWEEP_BYTES / SWEEP_DEPTH / size_of::<Lanes<F, S>>();
        let sweep_vectors =
            if depth * vectors <= SWEEP_DEPTH * sweep_vectors { vectors } else { sweep_vectors };
        let mut first_term = 0;
        while first_term < depth {
            // The last two sweeps share their terms evenly, since a short one is slow.
            let rest = depth - first_term;
            let count = if rest <= SWEEP_DEPTH { rest } else { rest.div_ceil(2).min(SWEEP_DEPTH) };
            let terms = first_term..first_term + count;
            let sweep =
                if first_term == 0 { self } else { Self { start: Start::Existing, ..self } };
            let mut first = 0;
            while first < vectors {
                let end = vectors.min(first + sweep_vectors);
                sweep.sweep(simd, terms.clone(), first..end, &mut out);
                first = end;
            }
            first_term = terms.end;
        }
    }

    /// Tiles of six rows by two vectors keep twelve sums and three operands in sixteen registers.
    #[inline(always)]
    fn sweep<S: Simd>(
        self,
        simd: S,
        terms: Range<usize>,
        vectors: Range<usize>,
        out: &mut GridMut<'_, F>,
    ) {
        let mut row = 0;
        while row < out.rows {
            let (terms, vectors) = (terms.clone(), vectors.clone());
            row += match out.rows - row {
                1 => self.strip::<S, 1>(simd, row, terms, vectors, out),
                2 => self.strip::<S, 2>(simd, row, terms, vectors, out),
                3 => self.strip::<S, 3>(simd, row, terms, vectors, out),
                4 | 7 | 8 => self.strip::<S, 4>(simd, row, terms, vectors, out),
                5 | 9 | 10 => self.strip::<S, 5>(simd, row, terms, vectors, out),
                _ => self.strip::<S, 6>(simd, row, terms, vectors, out),
            };
        }
    }

    #[inline(always)]
    fn strip<S: Simd, const ROWS: usize>(
        self,
        simd: S,
        row: usize,
        terms: Range<usize>,
        vectors: Range<usize>,
        out: &mut GridMut<'_, F>,
    ) -> usize {
        let mut rows = [self.left; ROWS];
        for (index, cells) in rows.iter_mut().enumerate() {
            *cells = &self.left[(row + index) * self.row_step..];
        }
        // Hidden from the optimiser, the rows keep a register each and share one offset. It would
        // otherwise work out every address anew for each term.
        let (rows, mut vector) = (std::hint::black_box(rows), vectors.start);
        while vector + 2 <= vectors.end {
            self.tile::<S, ROWS, 2>(simd, (row, rows), terms.clone(), vector, out);
            vector += 2;
        }
        if vector < vectors.end {
            self.tile::<S, ROWS, 1>(simd, (row, rows), terms, vector, out);
        }
        ROWS
    }

    #[inline(always)]
    #[expect(unsafe_code, reason = "bounds checks would halve the speed of the inner loop")]
    #[expect(clippy::needless_range_loop, reason = "the loops must unroll into registers")]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        (row, rows): (usize, [&[F]; ROWS]),
        terms: Range<usize>,
        vector: usize,
        out: &mut GridMut<'_, F>,
    ) {
        let lanes = Lanes::<F, S>::LEN;
        let cells = |row: usize, stride: usize, index: usize| {
            let first = row * stride + (vector + index) * lanes;
            first..first + lanes
        };
        let mut sums = [[splat::<F, S>(simd, 0.0); VECTORS]; ROWS];
        // SAFETY: `multiply` checked that `left` has a cell for each row of `out` and each term, that
        // `right` has a row for each term and the columns of `out`, and that `PerRow` has a value for
        // each row. The callers keep the rows, terms and vectors of a tile within those shapes, and a
        // grid's rows are padded to whole vectors.
        unsafe {
            match self.start {
                Start::Zero => {}
                Start::PerRow(values) => {
                    for i in 0..ROWS {
                        sums[i] =
                            [Lanes::<F, S>::splat(simd, *values.get_unchecked(row + i)); VECTORS];
                    }
                }
                Start::Existing => {
                    for i in 0..ROWS {
                        for j in 0..VECTORS {
                            let existing = out.cells.get_unchecked(cells(row + i, out.stride, j));
                            sums[i][j] = Lanes::<F, S>::from_slice(simd, existing);
                        }
                    }
                }
            }
            let mut offset = terms.start * self.term_step;
            for term in terms {
                let mut right = [splat::<F, S>(simd, 0.0); VECTORS];
                for j in 0..VECTORS {
                    let cells = self.right.cells.get_unchecked(cells(term, self.right.stride, j));
                    right[j] = Lanes::<F, S>::from_slice(simd, cells);
                }
                for i in 0..ROWS {
                    let left = Lanes::<F, S>::splat(simd, *rows[i].get_unchecked(offset));
                    for j in 0..VECTORS {
                        sums[i][j] = left.mul_add(right[j], sums[i][j]);
                    }
                }
                offset += self.term_step;
            }
            for i in 0..ROWS {
                for j in 0..VECTORS {
                    sums[i][j].store_slice(out.cells.get_unchecked_mut(cells(
                        row + i,
                        out.stride,
                        j,
                    )));
                }
            }
        }
    }
}
