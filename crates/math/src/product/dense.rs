//! The general matrix product.
//!
//! The right matrix is cut into blocks that fit in the L2 cache. For each block, the output is
//! computed in strips of up to six rows, and each strip in tiles of up to two SIMD vectors. A tile
//! keeps its sums in registers, and multiplies broadcast cells of the left matrix by vectors of the
//! right. A "term" is one index along the dimension that is summed over.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::strips::for_each_row_strip;
use crate::lanes::{Lanes, splat};
use crate::{Float, MatrixView, MatrixViewMut, vectorized};

/// The maximum size of a block of the right matrix, chosen so that it stays in the L2 cache.
const MAX_BLOCK_BYTES: usize = 160 << 10;
/// The maximum number of terms in a block.
const MAX_BLOCK_DEPTH: usize = 256;

/// The initial value that a product is added to.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a, F> {
    /// Zero, so that the product overwrites the output.
    Zero,
    /// The current contents of the output.
    Existing,
    /// One number for each row of the output, such as a bias.
    PerRow(&'a [F]),
}

/// The left factor of a product.
#[derive(Clone, Copy, Debug)]
pub enum Left<'a, F> {
    /// The matrix as it is.
    Plain(MatrixView<'a, F>),
    /// The transpose of this matrix, which costs nothing extra.
    Transposed(MatrixView<'a, F>),
}

/// Computes `out = start + left * right`.
///
/// # Panics
/// Panics if the shapes do not match, or `left` has no columns.
pub fn multiply<F: Float>(
    left: Left<'_, F>,
    right: MatrixView<'_, F>,
    start: Start<'_, F>,
    out: MatrixViewMut<'_, F>,
) {
    let (left, shape, row_stride, term_stride) = match left {
        Left::Plain(left) => (left, (left.rows, left.columns), left.stride, 1),
        Left::Transposed(left) => (left, (left.columns, left.rows), 1, left.stride),
    };
    assert!(
        shape == (out.rows, right.rows) && right.columns == out.columns && right.rows > 0,
        "the shapes of a product must fit"
    );
    for_each_row_strip(out, right.rows, &|first, out| {
        let left = &left.cells[first * row_stride..];
        let start = match start {
            Start::PerRow(values) => Start::PerRow(&values[first..first + out.rows]),
            start => start,
        };
        let product = Product { left, row_stride, term_stride, right, start };
        vectorized!(simd => product.run(simd, out));
    });
}

/// The operands of a product, after their shapes have been checked against the output.
#[derive(Clone, Copy)]
struct Product<'a, F> {
    left: &'a [F],
    row_stride: usize,
    term_stride: usize,
    right: MatrixView<'a, F>,
    start: Start<'a, F>,
}

impl<F: Float> Product<'_, F> {
    /// Computes the product one block at a time.
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut out: MatrixViewMut<'_, F>) {
        let depth = self.right.rows;
        let vectors = out.columns.div_ceil(Lanes::<F, S>::LEN);
        let block_vectors = MAX_BLOCK_BYTES / MAX_BLOCK_DEPTH / size_of::<Lanes<F, S>>();
        let block_vectors = if depth * vectors <= MAX_BLOCK_DEPTH * block_vectors {
            vectors
        } else {
            block_vectors
        };
        let mut first_term = 0;
        while first_term < depth {
            // The last two blocks split their terms evenly, because a very short block is
            // inefficient.
            let remaining = depth - first_term;
            let count = if remaining <= MAX_BLOCK_DEPTH {
                remaining
            } else {
                remaining.div_ceil(2).min(MAX_BLOCK_DEPTH)
            };
            let terms = first_term..first_term + count;
            let block =
                if first_term == 0 { self } else { Self { start: Start::Existing, ..self } };
            let mut first = 0;
            while first < vectors {
                let end = vectors.min(first + block_vectors);
                block.multiply_block(simd, terms.clone(), first..end, &mut out);
                first = end;
            }
            first_term = terms.end;
        }
    }

    /// Multiplies one block. A tile of six rows by two vectors needs twelve sums and three
    /// operands, which fit in sixteen registers.
    #[inline(always)]
    fn multiply_block<S: Simd>(
        self,
        simd: S,
        terms: Range<usize>,
        vectors: Range<usize>,
        out: &mut MatrixViewMut<'_, F>,
    ) {
        let mut row = 0;
        while row < out.rows {
            let terms = terms.clone();
            let vectors = vectors.clone();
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

    /// Computes `ROWS` rows of the output for one block, and returns `ROWS`.
    #[inline(always)]
    fn strip<S: Simd, const ROWS: usize>(
        self,
        simd: S,
        row: usize,
        terms: Range<usize>,
        vectors: Range<usize>,
        out: &mut MatrixViewMut<'_, F>,
    ) -> usize {
        let mut rows = [self.left; ROWS];
        for (index, cells) in rows.iter_mut().enumerate() {
            *cells = &self.left[(row + index) * self.row_stride..];
        }
        // `black_box` makes the optimizer keep each row's pointer in a register, with one shared
        // offset. Otherwise it recomputes every address for each term.
        let rows = std::hint::black_box(rows);
        let mut vector = vectors.start;
        while vector + 2 <= vectors.end {
            self.tile::<S, ROWS, 2>(simd, (row, rows), terms.clone(), vector, out);
            vector += 2;
        }
        if vector < vectors.end {
            self.tile::<S, ROWS, 1>(simd, (row, rows), terms, vector, out);
        }
        ROWS
    }

    /// Computes `ROWS` rows by `VECTORS` SIMD vectors of the output, summing over `terms`.
    #[inline(always)]
    #[expect(unsafe_code, reason = "bounds checks would halve the speed of the inner loop")]
    #[expect(clippy::needless_range_loop, reason = "the loops must unroll into registers")]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        (row, rows): (usize, [&[F]; ROWS]),
        terms: Range<usize>,
        vector: usize,
        out: &mut MatrixViewMut<'_, F>,
    ) {
        let lanes = Lanes::<F, S>::LEN;
        let cells = |row: usize, stride: usize, index: usize| {
            let first = row * stride + (vector + index) * lanes;
            first..first + lanes
        };
        let mut sums = [[splat::<F, S>(simd, 0.0); VECTORS]; ROWS];
        // SAFETY: `multiply` checked that `left` has a cell for each row of `out` and each term,
        // that `right` has a row for each term and the columns of `out`, and that `PerRow` has a
        // value for each row. The callers keep the rows, terms and vectors of a tile within those
        // shapes, and a matrix view's rows are padded to whole vectors.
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
            let mut offset = terms.start * self.term_stride;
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
                offset += self.term_stride;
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
