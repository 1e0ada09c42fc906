//! Inputs as the networks read them.

use std::borrow::Cow;
use std::ops::Range;

use faultwise_core::{DataError, check_finite};
use faultwise_math::vector::all_finite;
use faultwise_math::{Float, InputView, SparseRows};
use ndarray::ArrayView2;

/// Inputs that have rows and columns.
pub(crate) enum Source<'a, F: Clone> {
    /// Row by row, copied only if the array had another layout.
    Dense {
        cells: Cow<'a, [F]>,
        columns: usize,
    },
    Sparse(&'a SparseRows<F>),
}

impl<'a, F: Float> Source<'a, F> {
    pub(crate) fn new(view: InputView<'a, F>) -> Result<Self, DataError> {
        let source = Self::shaped(view)?;
        source.check_finite(0..source.rows())?;
        Ok(source)
    }

    /// The inputs, for a caller that checks each stretch of rows as it comes to it.
    pub(crate) fn shaped(view: InputView<'a, F>) -> Result<Self, DataError> {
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

    /// If these `rows` are not finite, names the first cell of the whole table that is not.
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

    /// One row with its zeros written out, into `spare` if they are not stored.
    #[inline]
    pub(crate) fn row<'b>(&'b self, row: usize, spare: &'b mut Vec<F>) -> &'b [F] {
        match self {
            Self::Dense { cells, columns } => &cells[row * columns..][..*columns],
            Self::Sparse(rows) => {
                spare.clear();
                spare.resize(rows.columns(), F::zero());
                rows.row(row).iter().for_each(|(column, value)| spare[column] = value);
                spare
            }
        }
    }
}
