//! The caller's inputs, read a row at a time whatever their layout and precision, so that they are
//! never copied whole and the heavy code is compiled once.

use faultwise_core::{DataError, check_finite};
use faultwise_math::{Float, InputView, SparseRows};

/// One row of inputs, dense or sparse, as a [custom kernel](crate::Kernel::custom) sees it.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The column of each value, rising. A dense row lists none.
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Row {
    /// The value in `column`, which is zero beyond the last.
    pub fn get(&self, column: usize) -> f64 {
        let at = match self.is_dense() {
            true => Some(column),
            false => self.columns.binary_search_by_key(&column, |&found| found as usize).ok(),
        };
        at.and_then(|at| self.values.get(at).copied()).unwrap_or(0.0)
    }

    /// Each `(column, value)` that is not zero, by rising column.
    pub fn cells(&self) -> impl Iterator<Item = (usize, f64)> {
        let column = |at: usize| self.columns.get(at).map_or(at, |&column| column as usize);
        let cells = self.values.iter().enumerate().filter(|(_, value)| **value != 0.0);
        cells.map(move |(at, &value)| (column(at), value))
    }

    /// The values of both rows, for each column in which either is not zero.
    pub fn pairs(&self, other: &Self) -> impl Iterator<Item = (f64, f64)> {
        let (mut ours, mut theirs) = (self.cells().peekable(), other.cells().peekable());
        std::iter::from_fn(move || {
            let next =
                [ours.peek(), theirs.peek()].into_iter().flatten().map(|cell| cell.0).min()?;
            let value = |cell: Option<(usize, f64)>| cell.map_or(0.0, |cell| cell.1);
            let here = |cell: &(usize, f64)| cell.0 == next;
            Some((value(ours.next_if(here)), value(theirs.next_if(here))))
        })
    }

    fn is_dense(&self) -> bool {
        self.columns.is_empty()
    }

    /// All values from column 0 on, if they are stored so.
    pub(crate) fn dense(&self) -> Option<&[f64]> {
        self.is_dense().then_some(&self.values)
    }
}

pub(crate) trait Source: Sync {
    fn rows(&self) -> usize;
    fn columns(&self) -> usize;
    /// The number of cells that are stored, if that is not all of them.
    fn sparse_cells(&self) -> Option<usize>;
    fn is_single_precision(&self) -> bool;
    /// Overwrites `into` with a row.
    fn read(&self, row: usize, into: &mut Row);
    /// Requires rows, columns and finite numbers.
    fn check(&self) -> Result<(), DataError>;
}

impl<F: Float> Source for InputView<'_, F> {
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

    fn sparse_cells(&self) -> Option<usize> {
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

impl dyn Source + '_ {
    /// Calls `visit` with each of these rows and its place among them.
    pub(crate) fn visit(
        &self,
        rows: impl IntoIterator<Item = u32>,
        mut visit: impl FnMut(usize, &Row),
    ) {
        let mut buffer = Row::default();
        for (place, row) in rows.into_iter().enumerate() {
            self.read(row as usize, &mut buffer);
            visit(place, &buffer);
        }
    }

    pub(crate) fn all_rows(&self) -> std::ops::Range<u32> {
        0..self.rows() as u32
    }

    /// A copy of these rows.
    pub(crate) fn copy(&self, rows: &[u32]) -> SparseRows<f64> {
        let mut copy = SparseRows::new(self.columns());
        self.visit(rows.iter().copied(), |_, row| {
            copy.push(row.cells()).expect("the inputs were checked");
        });
        copy
    }
}
