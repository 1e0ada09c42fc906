//! Rows that are mostly zero.

use faultwise_core::Rows;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Float;

/// Why a row cannot be added. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SparseError {
    #[error("row {row} names column {column}, but there are only {columns} columns")]
    NoSuchColumn { row: usize, column: usize, columns: usize },
    #[error("row {row} names column {column} twice")]
    Repeated { row: usize, column: usize },
    #[error("row {row} holds {value} in column {column}, but must be finite")]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error("sparse rows can have at most {} columns, not {columns}", u32::MAX)]
    TooManyColumns { columns: usize },
    #[error("there is no memory left for row {row}")]
    OutOfMemory { row: usize },
}

/// A table of finite numbers that stores only those that are not zero, row by row.
///
/// ```
/// use faultwise_math::SparseRows;
///
/// let mut rows = SparseRows::<f32>::from_ones(1000, [vec![3, 17], vec![]])?;
/// rows.push([(999, 0.5)])?;
/// assert_eq!(rows.row(0).iter().collect::<Vec<_>>(), [(3, 1.0), (17, 1.0)]);
/// assert_eq!((rows.rows(), rows.columns(), rows.stored()), (3, 1000, 3));
/// # Ok::<(), faultwise_math::SparseError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseRows<F> {
    columns: usize,
    /// Where each row starts, and where the last one ends.
    starts: Vec<usize>,
    positions: Vec<u32>,
    values: Vec<F>,
}

impl<F: Float> SparseRows<F> {
    /// A table of this width without rows.
    pub fn new(columns: usize) -> Self {
        Self { columns, starts: vec![0], positions: Vec::new(), values: Vec::new() }
    }

    /// A table of zeros and ones, from the columns in which each row has a one.
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    pub fn from_ones(
        columns: usize,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = usize>>,
    ) -> Result<Self, SparseError> {
        let mut table = Self::new(columns);
        for row in rows {
            table.push(row.into_iter().map(|column| (column, F::one())))?;
        }
        Ok(table)
    }

    /// The same table as `dense`.
    ///
    /// # Errors
    /// A cell is not finite.
    pub fn from_dense(dense: ArrayView2<'_, F>) -> Result<Self, SparseError> {
        let mut table = Self::new(dense.ncols());
        for row in dense.rows() {
            table.push(row.iter().copied().enumerate().filter(|(_, value)| !value.is_zero()))?;
        }
        Ok(table)
    }

    /// Adds a row, given as `(column, value)` in any order.
    ///
    /// # Errors
    /// A column is out of range or repeated, a value is not finite, or memory is out. The table
    /// stays as it was.
    pub fn push(&mut self, cells: impl IntoIterator<Item = (usize, F)>) -> Result<(), SparseError> {
        let (row, columns) = (self.rows(), self.columns);
        u32::try_from(columns).map_err(|_| SparseError::TooManyColumns { columns })?;
        let mut cells: Vec<(usize, F)> = cells.into_iter().collect();
        cells.sort_by_key(|&(column, _)| column);
        for (index, &(column, value)) in cells.iter().enumerate() {
            if column >= columns {
                return Err(SparseError::NoSuchColumn { row, column, columns });
            } else if index > 0 && cells[index - 1].0 == column {
                return Err(SparseError::Repeated { row, column });
            } else if !value.is_finite() {
                return Err(SparseError::NotFinite { row, column, value: value.widen() });
            }
        }
        cells.retain(|(_, value)| !value.is_zero());
        (self.positions.try_reserve(cells.len()))
            .and_then(|()| self.values.try_reserve(cells.len()))
            .and_then(|()| self.starts.try_reserve(1))
            .map_err(|_| SparseError::OutOfMemory { row })?;
        self.positions.extend(cells.iter().map(|&(column, _)| column as u32));
        self.values.extend(cells.iter().map(|&(_, value)| value));
        self.starts.push(self.values.len());
        Ok(())
    }

    /// Adds columns of zeros until there are at least `columns`.
    pub fn widen(&mut self, columns: usize) {
        self.columns = self.columns.max(columns);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of cells that are not zero.
    pub fn stored(&self) -> usize {
        self.values.len()
    }

    /// One row.
    ///
    /// # Panics
    /// It does not exist.
    #[inline]
    pub fn row(&self, row: usize) -> SparseRow<'_, F> {
        let cells = self.starts[row]..self.starts[row + 1];
        SparseRow { positions: &self.positions[cells.clone()], values: &self.values[cells] }
    }

    /// The same table with its zeros written out.
    pub fn to_dense(&self) -> Array2<F> {
        let mut dense = Array2::zeros((self.rows(), self.columns));
        for row in 0..self.rows() {
            self.row(row).iter().for_each(|(column, value)| dense[[row, column]] = value);
        }
        dense
    }
}

impl<F: Float> Rows for SparseRows<F> {
    type Owned = Self;

    fn row_count(&self) -> usize {
        self.rows()
    }

    fn select_rows(&self, rows: &[usize]) -> Self {
        let mut selected = Self::new(self.columns);
        for &row in rows {
            let SparseRow { positions, values } = self.row(row);
            selected.positions.extend(positions);
            selected.values.extend(values);
            selected.starts.push(selected.values.len());
        }
        selected
    }
}

/// The stored form: each row is a list of `[column, value]`.
#[derive(Serialize, Deserialize)]
struct Listed<F> {
    columns: usize,
    rows: Vec<Vec<(usize, F)>>,
}

impl<F: Float> Serialize for SparseRows<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = (0..self.rows()).map(|row| self.row(row).iter().collect()).collect();
        Listed { columns: self.columns, rows }.serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for SparseRows<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Listed::<F> { columns, rows } = Listed::deserialize(deserializer)?;
        let mut table = Self::new(columns);
        rows.into_iter().try_for_each(|row| table.push(row)).map_err(de::Error::custom)?;
        Ok(table)
    }
}

/// One row of [`SparseRows`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SparseRow<'a, F> {
    positions: &'a [u32],
    values: &'a [F],
}

impl<F: Float> SparseRow<'_, F> {
    /// Each `(column, value)` that is not zero, by rising column.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, F)> + Clone {
        self.positions.iter().zip(self.values).map(|(&column, &value)| (column as usize, value))
    }
}
