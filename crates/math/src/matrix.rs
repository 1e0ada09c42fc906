//! Matrices whose rows are padded to a multiple of the SIMD width, so that kernels need no
//! remainder loop.
//!
//! [`Matrix`] owns its cells. The kernels take a [`MatrixView`] or a [`MatrixViewMut`], which
//! borrows all or part of one.

use std::ops::Range;

use aligned_vec::{AVec, ConstAlign};

use crate::{Float, lanes};

const CACHE_LINE: usize = 64;

/// A row-major matrix that is aligned to a cache line and has padded rows.
///
/// ```
/// use faultwise_math::Matrix;
/// use faultwise_math::product::{Left, Start, multiply};
///
/// let a = Matrix::from_fn(2, 3, |row, column| (row + column) as f32);
/// let mut gram = Matrix::zeros(3, 3);
/// multiply(Left::Transposed(a.view()), a.view(), Start::Zero, gram.view_mut());
/// assert_eq!(gram.view().row(2), [3.0, 8.0, 13.0]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<F> {
    cells: AVec<F, ConstAlign<CACHE_LINE>>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<F: Float> Matrix<F> {
    /// Creates a matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let stride = if rows > 1 { Self::stride_for(columns) } else { lanes::padded::<F>(columns) };
        // The product saturates, so that an absurd size fails to allocate instead of wrapping
        // around.
        let length = rows.saturating_mul(stride);
        let mut cells = AVec::with_capacity(CACHE_LINE, length);
        cells.resize(length, F::zero());
        Self { cells, rows, columns, stride }
    }

    /// Creates a matrix with `cell(row, column)` in each cell.
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> F) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            for (column, value) in matrix.view_mut().row(row).iter_mut().enumerate() {
                *value = cell(row, column);
            }
        }
        matrix
    }

    /// Returns the stride for rows of this many columns. It is a multiple of the SIMD width, but
    /// not of four cache lines, because that would map a column's cells to the same few cache sets.
    pub fn stride_for(columns: usize) -> usize {
        let stride = lanes::padded::<F>(columns);
        let line = CACHE_LINE / size_of::<F>();
        if stride > 0 && stride.is_multiple_of(4 * line) {
            stride.saturating_add(line)
        } else {
            stride
        }
    }

    /// Borrows the matrix for reading.
    #[inline]
    pub fn view(&self) -> MatrixView<'_, F> {
        MatrixView {
            cells: &self.cells,
            rows: self.rows,
            columns: self.columns,
            stride: self.stride,
        }
    }

    /// Borrows the matrix for writing.
    #[inline]
    pub fn view_mut(&mut self) -> MatrixViewMut<'_, F> {
        let Self { rows, columns, stride, .. } = *self;
        MatrixViewMut { cells: &mut self.cells, rows, columns, stride }
    }

    /// The distance between the starts of two rows in [`cells`](Self::cells).
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// All cells, padding included.
    #[inline]
    pub fn cells(&self) -> &[F] {
        &self.cells
    }

    /// All cells, padding included, for writing.
    #[inline]
    pub fn cells_mut(&mut self) -> &mut [F] {
        &mut self.cells
    }
}

/// A borrowed matrix with padded rows. Products treat the padding as extra columns.
#[derive(Clone, Copy, Debug)]
pub struct MatrixView<'a, F> {
    // The kernels' unchecked reads rely on two invariants: `cells` has `rows * stride` elements,
    // and `stride` is at least `columns` rounded up to the SIMD width.
    pub(crate) cells: &'a [F],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) stride: usize,
}

impl<'a, F: Float> MatrixView<'a, F> {
    /// Views the start of `cells` as a matrix whose rows are `stride` apart.
    ///
    /// # Panics
    /// Panics if `stride` leaves no room for the padding, or `cells` is too short.
    #[inline]
    pub fn new(cells: &'a [F], rows: usize, columns: usize, stride: usize) -> Self {
        Self { cells: &cells[..checked_length::<F>(rows, columns, stride)], rows, columns, stride }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns, without padding.
    #[inline]
    pub fn columns(self) -> usize {
        self.columns
    }

    /// One row, without padding.
    #[inline]
    pub fn row(self, row: usize) -> &'a [F] {
        &self.cells[row * self.stride..][..self.columns]
    }

    /// Restricts the view to these rows.
    #[inline]
    #[must_use]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows, "no such rows");
        let cells = &self.cells[rows.start * self.stride..rows.end * self.stride];
        Self { cells, rows: rows.len(), ..self }
    }

    /// Restricts the view to its first `columns` columns.
    #[inline]
    #[must_use]
    pub fn narrowed(self, columns: usize) -> Self {
        assert!(columns <= self.columns, "no such columns");
        Self { columns, ..self }
    }
}

/// A [`MatrixView`] that can be written.
#[derive(Debug)]
pub struct MatrixViewMut<'a, F> {
    pub(crate) cells: &'a mut [F],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) stride: usize,
}

impl<'a, F: Float> MatrixViewMut<'a, F> {
    /// Views the start of `cells` as a mutable matrix whose rows are `stride` apart.
    ///
    /// # Panics
    /// Panics if `stride` leaves no room for the padding, or `cells` is too short.
    #[inline]
    pub fn new(cells: &'a mut [F], rows: usize, columns: usize, stride: usize) -> Self {
        let cells = &mut cells[..checked_length::<F>(rows, columns, stride)];
        Self { cells, rows, columns, stride }
    }

    /// Borrows the matrix for reading.
    #[inline]
    pub fn view(&self) -> MatrixView<'_, F> {
        MatrixView {
            cells: self.cells,
            rows: self.rows,
            columns: self.columns,
            stride: self.stride,
        }
    }

    /// Borrows the view for a shorter lifetime, so that it can be used again afterwards.
    #[inline]
    pub fn reborrow(&mut self) -> MatrixViewMut<'_, F> {
        MatrixViewMut { cells: self.cells, ..*self }
    }

    /// One row, without padding.
    #[inline]
    pub fn row(&mut self, row: usize) -> &mut [F] {
        &mut self.cells[row * self.stride..][..self.columns]
    }

    /// One row, including its padding.
    #[inline]
    pub fn padded_row(&mut self, row: usize) -> &mut [F] {
        &mut self.cells[row * self.stride..][..self.stride]
    }

    /// Restricts the view to these rows.
    #[inline]
    #[must_use]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows, "no such rows");
        let cells = &mut self.cells[rows.start * self.stride..rows.end * self.stride];
        Self { cells, rows: rows.len(), ..self }
    }

    /// Restricts the view to its first `columns` columns.
    #[inline]
    #[must_use]
    pub fn narrowed(self, columns: usize) -> Self {
        assert!(columns <= self.columns, "no such columns");
        Self { columns, ..self }
    }
}

#[inline]
fn checked_length<F: Float>(rows: usize, columns: usize, stride: usize) -> usize {
    assert!(columns <= stride && lanes::padded::<F>(columns) <= stride, "rows must be padded");
    rows.saturating_mul(stride)
}
