//! Dense and sparse inputs behind one type.

use std::borrow::Cow;
use std::ops::Range;

use faultwise_core::{DataError, check_finite};
use faultwise_math::vector::all_finite;
use faultwise_math::{Float, SparseRows};
use ndarray::{ArrayBase, ArrayView2, Data, Ix2};

use crate::Real;

/// A table of inputs with a row for each case: a two-dimensional array of any layout, [`SparseRows`],
/// or a reference to either.
pub trait Inputs {
    /// The precision, which becomes the network's.
    type Float: Real;

    /// The table, borrowed.
    fn input_view(&self) -> InputView<'_, Self::Float>;
}

/// A borrowed table of inputs.
#[derive(Clone, Copy, Debug)]
pub enum InputView<'a, F> {
    /// Every cell is stored.
    Dense(ArrayView2<'a, F>),
    /// Only the cells that are not zero are.
    Sparse(&'a SparseRows<F>),
}

impl<F: Real, S: Data<Elem = F>> Inputs for ArrayBase<S, Ix2> {
    type Float = F;

    fn input_view(&self) -> InputView<'_, F> {
        InputView::Dense(self.view())
    }
}

impl<F: Real> Inputs for SparseRows<F> {
    type Float = F;

    fn input_view(&self) -> InputView<'_, F> {
        InputView::Sparse(self)
    }
}

impl<T: Inputs + ?Sized> Inputs for &T {
    type Float = T::Float;

    fn input_view(&self) -> InputView<'_, T::Float> {
        (**self).input_view()
    }
}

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
