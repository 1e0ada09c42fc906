//! Matrices whose rows are padded to whole registers, so that no kernel has a ragged end.

use std::ops::Range;

use aligned_vec::{AVec, ConstAlign};

use crate::{Float, lanes};

const CACHE_LINE: usize = 64;

/// A row-major matrix, zero at first, that starts on a cache line and has padded rows.
///
/// ```
/// use faultwise_math::Matrix;
/// use faultwise_math::product::{Left, Start, multiply};
///
/// let a = Matrix::from_fn(2, 3, |row, column| (row + column) as f32);
/// let mut gram = Matrix::zeros(3, 3);
/// multiply(Left::Transposed(a.grid()), a.grid(), Start::Zero, gram.grid_mut());
/// assert_eq!(gram.grid().row(2), [3.0, 8.0, 13.0]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<F> {
    cells: AVec<F, ConstAlign<CACHE_LINE>>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<F: Float> Matrix<F> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let stride = if rows > 1 { Self::stride_for(columns) } else { lanes::padded::<F>(columns) };
        // Saturating, so that an absurd size fails to allocate and cannot wrap round to a small one.
        let length = rows.saturating_mul(stride);
        let mut cells = AVec::with_capacity(CACHE_LINE, length);
        cells.resize(length, F::zero());
        Self { cells, rows, columns, stride }
    }

    /// The matrix with `cell(row, column)` in each cell.
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> F) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            for (column, value) in matrix.grid_mut().row(row).iter_mut().enumerate() {
                *value = cell(row, column);
            }
        }
        matrix
    }

    /// A good distance between rows of this many columns: whole registers, but no round number of
    /// cache lines, which would put a column's cells into the same few cache sets.
    pub fn stride_for(columns: usize) -> usize {
        let (stride, line) = (lanes::padded::<F>(columns), CACHE_LINE / size_of::<F>());
        if stride > 0 && stride.is_multiple_of(4 * line) {
            stride.saturating_add(line)
        } else {
            stride
        }
    }

    /// The matrix, to read.
    #[inline]
    pub fn grid(&self) -> Grid<'_, F> {
        Grid { cells: &self.cells, rows: self.rows, columns: self.columns, stride: self.stride }
    }

    /// The matrix, to write.
    #[inline]
    pub fn grid_mut(&mut self) -> GridMut<'_, F> {
        let Self { rows, columns, stride, .. } = *self;
        GridMut { cells: &mut self.cells, rows, columns, stride }
    }

    /// How far apart the rows lie among the [`cells`](Self::cells).
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// All cells, padding included.
    #[inline]
    pub fn cells(&self) -> &[F] {
        &self.cells
    }

    /// All cells, padding included, to write.
    #[inline]
    pub fn cells_mut(&mut self) -> &mut [F] {
        &mut self.cells
    }
}

/// A borrowed matrix with padded rows. Products treat the padding as further columns.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a, F> {
    // The kernels' unchecked reads rest on these: `cells` has `rows * stride` cells, and `stride`
    // is at least `columns`, padded.
    pub(crate) cells: &'a [F],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) stride: usize,
}

impl<'a, F: Float> Grid<'a, F> {
    /// The matrix at the start of `cells`, whose rows lie `stride` apart.
    ///
    /// # Panics
    /// `stride` leaves no room for the padding, or `cells` is too short.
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

    /// These rows only.
    #[inline]
    #[must_use]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows, "no such rows");
        let cells = &self.cells[rows.start * self.stride..rows.end * self.stride];
        Self { cells, rows: rows.len(), ..self }
    }

    /// The first `columns` columns only.
    #[inline]
    #[must_use]
    pub fn narrowed(self, columns: usize) -> Self {
        assert!(columns <= self.columns, "no such columns");
        Self { columns, ..self }
    }
}

/// A [`Grid`] that can be written.
#[derive(Debug)]
pub struct GridMut<'a, F> {
    pub(crate) cells: &'a mut [F],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) stride: usize,
}

impl<'a, F: Float> GridMut<'a, F> {
    /// As [`Grid::new`].
    ///
    /// # Panics
    /// `stride` leaves no room for the padding, or `cells` is too short.
    #[inline]
    pub fn new(cells: &'a mut [F], rows: usize, columns: usize, stride: usize) -> Self {
        let cells = &mut cells[..checked_length::<F>(rows, columns, stride)];
        Self { cells, rows, columns, stride }
    }

    /// The same matrix, to read.
    #[inline]
    pub fn grid(&self) -> Grid<'_, F> {
        Grid { cells: self.cells, rows: self.rows, columns: self.columns, stride: self.stride }
    }

    /// The same matrix, lent for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> GridMut<'_, F> {
        GridMut { cells: self.cells, ..*self }
    }

    /// One row, without padding.
    #[inline]
    pub fn row(&mut self, row: usize) -> &mut [F] {
        &mut self.cells[row * self.stride..][..self.columns]
    }

    /// One row, with at least its padding.
    #[inline]
    pub fn padded_row(&mut self, row: usize) -> &mut [F] {
        &mut self.cells[row * self.stride..][..self.stride]
    }

    /// These rows only.
    #[inline]
    #[must_use]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows, "no such rows");
        let cells = &mut self.cells[rows.start * self.stride..rows.end * self.stride];
        Self { cells, rows: rows.len(), ..self }
    }

    /// The first `columns` columns only.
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
