//! Reading the caller's inputs one row at a time.
//!
//! [`RowSource`] hides whether they are dense or sparse, and `f32` or `f64`. So they are never
//! copied as a whole, and the solver is compiled only once.

use faultwise_core::{DataError, check_finite};
use faultwise_math::{Float, InputView, SparseRows};

/// One row of inputs, dense or sparse, as a [custom kernel](crate::Kernel::custom) sees it.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The column of each value, in ascending order. This is empty for a dense row.
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Row {
    /// The value in `column`. Columns past the end of the row are zero.
    pub fn get(&self, column: usize) -> f64 {
        let index = if self.is_dense() {
            Some(column)
        } else {
            self.columns.binary_search_by_key(&column, |&stored| stored as usize).ok()
        };
        index.and_then(|index| self.values.get(index).copied()).unwrap_or(0.0)
    }

    /// Each `(column, value)` that is not zero, in ascending order of column.
    pub fn cells(&self) -> impl Iterator<Item = (usize, f64)> {
        let column =
            |index: usize| self.columns.get(index).map_or(index, |&column| column as usize);
        let cells = self.values.iter().enumerate().filter(|(_, value)| **value != 0.0);
        cells.map(move |(index, &value)| (column(index), value))
    }

    /// The values of both rows, for each column in which either is not zero.
    pub fn pairs(&self, other: &Self) -> impl Iterator<Item = (f64, f64)> {
        let mut ours = self.cells().peekable();
        let mut theirs = other.cells().peekable();
        std::iter::from_fn(move || {
            let upcoming = [ours.peek(), theirs.peek()].into_iter().flatten();
            let next_column = upcoming.map(|&(column, _)| column).min()?;
            let is_next = |&(column, _): &(usize, f64)| column == next_column;
            let our_value = ours.next_if(is_next).map_or(0.0, |(_, value)| value);
            let their_value = theirs.next_if(is_next).map_or(0.0, |(_, value)| value);
            Some((our_value, their_value))
        })
    }

    fn is_dense(&self) -> bool {
        self.columns.is_empty()
    }

    /// Stores all of the first `width` columns, and returns their values. The row must have no
    /// others.
    pub(crate) fn make_dense(&mut self, width: usize) -> &mut [f64] {
        self.values.resize(width, 0.0);
        // No value moves to a lower index, so going backwards overwrites none that is still needed.
        while let Some(column) = self.columns.pop() {
            self.values.swap(self.columns.len(), column as usize);
        }
        &mut self.values
    }

    /// All values from column 0 on, if the row is dense.
    pub(crate) fn as_dense(&self) -> Option<&[f64]> {
        self.is_dense().then_some(&self.values)
    }
}

/// A table of inputs.
pub(crate) trait RowSource: Sync {
    fn rows(&self) -> usize;
    fn columns(&self) -> usize;
    /// The number of values that a sparse table stores, or `None` for a dense table.
    fn stored_values(&self) -> Option<usize>;
    fn is_single_precision(&self) -> bool;
    /// Overwrites `into` with a row.
    fn read(&self, row: usize, into: &mut Row);
    /// Checks that the table is not empty, and that its values are finite.
    fn check(&self) -> Result<(), DataError>;
}

impl<F: Float> RowSource for InputView<'_, F> {
    fn rows(&self) -> usize {
        match self {
            Self::Dense(table) => table.nrows(),
            Self::Sparse(table) => table.rows(),
        }
    }

    fn columns(&self) -> usize {
        match self {
            Self::Dense(table) => table.ncols(),
            Self::Sparse(table) => table.columns(),
        }
    }

    fn stored_values(&self) -> Option<usize> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(table) => Some(table.stored()),
        }
    }

    fn is_single_precision(&self) -> bool {
        F::SINGLE
    }

    fn read(&self, row: usize, into: &mut Row) {
        into.columns.clear();
        into.values.clear();
        match self {
            Self::Dense(table) => match table.row(row).to_slice() {
                Some(cells) => into.values.extend(cells.iter().map(|cell| cell.widen())),
                None => into.values.extend(table.row(row).iter().map(|cell| cell.widen())),
            },
            Self::Sparse(table) => {
                into.columns.extend(table.row(row).iter().map(|(column, _)| column as u32));
                into.values.extend(table.row(row).iter().map(|(_, value)| value.widen()));
            }
        }
    }

    fn check(&self) -> Result<(), DataError> {
        match self {
            Self::Dense(table) => check_finite("inputs", *table),
            Self::Sparse(table) if table.rows() == 0 => Err(DataError::NoRows),
            Self::Sparse(_) => Ok(()),
        }
    }
}

impl dyn RowSource + '_ {
    /// Calls `visit` with each of `rows` and its position in that sequence.
    pub(crate) fn visit(
        &self,
        rows: impl IntoIterator<Item = u32>,
        mut visit: impl FnMut(usize, &Row),
    ) {
        let mut buffer = Row::default();
        for (position, row) in rows.into_iter().enumerate() {
            self.read(row as usize, &mut buffer);
            visit(position, &buffer);
        }
    }

    pub(crate) fn all_rows(&self) -> std::ops::Range<u32> {
        0..self.rows() as u32
    }

    /// Copies `rows` into a new sparse table.
    pub(crate) fn copy_rows(&self, rows: &[u32]) -> SparseRows<f64> {
        let mut copy = SparseRows::new(self.columns());
        self.visit(rows.iter().copied(), |_, row| {
            copy.push(row.cells()).expect("the inputs were checked");
        });
        copy
    }
}
