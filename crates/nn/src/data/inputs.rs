//! The input matrix in the form that the networks read.

use std::borrow::Cow;
use std::ops::Range;

use faultwise_core::{DataError, check_finite};
use faultwise_math::vector::all_finite;
use faultwise_math::{Float, InputView, SparseRows};
use ndarray::ArrayView2;

/// A dense or sparse input matrix with at least one row and one column.
pub(crate) enum InputMatrix<'a, F: Clone> {
    /// The cells in row-major order. They are copied only if the array had another layout.
    Dense {
        cells: Cow<'a, [F]>,
        columns: usize,
    },
    Sparse(&'a SparseRows<F>),
}

impl<'a, F: Float> InputMatrix<'a, F> {
    pub(crate) fn new(view: InputView<'a, F>) -> Result<Self, DataError> {
        let source = Self::unchecked(view)?;
        source.check_finite(0..source.rows())?;
        Ok(source)
    }

    /// Checks only the shape. The caller must call `check_finite` on each range of rows before
    /// using it.
    pub(crate) fn unchecked(view: InputView<'a, F>) -> Result<Self, DataError> {
        match view {
            InputView::Sparse(rows) if rows.rows() == 0 => Err(DataError::NoRows),
            InputView::Sparse(rows) if rows.columns() == 0 => {
                Err(DataError::NoColumns { what: "inputs" })
            }
            InputView::Sparse(rows) => Ok(Self::Sparse(rows)),
            InputView::Dense(table) => {
                let copy = || Cow::Owned(table.as_standard_layout().iter().copied().collect());
                let cells = table.to_slice().map_or_else(copy, Cow::Borrowed);
                if cells.is_empty() {
                    check_finite("inputs", table)?;
                }
                Ok(Self::Dense { cells, columns: table.ncols() })
            }
        }
    }

    /// Checks that these `rows` are finite. If they are not, the error names the first such cell of
    /// the whole matrix.
    pub(crate) fn check_finite(&self, rows: Range<usize>) -> Result<(), DataError> {
        match self {
            Self::Dense { cells, columns }
                if !all_finite(&cells[rows.start * columns..rows.end * columns]) =>
            {
                let table = ArrayView2::from_shape((self.rows(), *columns), cells);
                table.map_or(Ok(()), |table| check_finite("inputs", table))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Dense { cells, columns } => cells.len() / columns,
            Self::Sparse(rows) => rows.rows(),
        }
    }

    pub(crate) fn columns(&self) -> usize {
        match self {
            Self::Dense { columns, .. } => *columns,
            Self::Sparse(rows) => rows.columns(),
        }
    }

    /// Returns one row as a dense slice. A sparse row is expanded into `buffer`.
    #[inline]
    pub(crate) fn row<'b>(&'b self, row: usize, buffer: &'b mut Vec<F>) -> &'b [F] {
        match self {
            Self::Dense { cells, columns } => &cells[row * columns..][..*columns],
            Self::Sparse(rows) => {
                buffer.clear();
                buffer.resize(rows.columns(), F::zero());
                for (column, value) in rows.row(row).iter() {
                    buffer[column] = value;
                }
                buffer
            }
        }
    }
}
