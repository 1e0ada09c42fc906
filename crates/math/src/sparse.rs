//! A sparse matrix in compressed sparse row (CSR) format.

use faultwise_core::Rows;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Float;

/// Why a row cannot be added. Rows and columns are numbered from 0.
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

/// A sparse matrix of finite numbers, in compressed sparse row (CSR) format.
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
    /// The index in `values` at which each row starts, followed by the end of the last row.
    row_starts: Vec<usize>,
    column_indices: Vec<u32>,
    values: Vec<F>,
}

impl<F: Float> SparseRows<F> {
    /// Creates a matrix with this many columns and no rows.
    pub fn new(columns: usize) -> Self {
        Self { columns, row_starts: vec![0], column_indices: Vec::new(), values: Vec::new() }
    }

    /// Creates a matrix of zeros and ones. Each item of `rows` lists the columns that hold a one.
    ///
    /// # Errors
    /// Fails in the same cases as [`push`](Self::push).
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

    /// Converts a dense matrix.
    ///
    /// # Errors
    /// Fails if a cell is not finite.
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
    /// Fails if a column is out of range or repeated, a value is not finite, or memory runs out.
    /// The matrix is then unchanged.
    pub fn push(&mut self, cells: impl IntoIterator<Item = (usize, F)>) -> Result<(), SparseError> {
        let row = self.rows();
        let columns = self.columns;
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
        self.reserve_row(cells.len())?;
        self.column_indices.extend(cells.iter().map(|&(column, _)| column as u32));
        self.values.extend(cells.iter().map(|&(_, value)| value));
        self.row_starts.push(self.values.len());
        Ok(())
    }

    /// Adds a row, given as its columns and their values. This is faster than [`push`](Self::push)
    /// if the columns ascend and no value is zero.
    ///
    /// # Errors
    /// Fails in the same cases as [`push`](Self::push).
    ///
    /// # Panics
    /// Panics if the lengths differ.
    pub fn push_slices(&mut self, columns: &[u32], values: &[F]) -> Result<(), SparseError> {
        assert_eq!(columns.len(), values.len(), "each column needs one value");
        // Loops without an early exit can be vectorized.
        let mut is_canonical = u32::try_from(self.columns).is_ok()
            && columns.last().is_none_or(|&last| (last as usize) < self.columns);
        for pair in columns.windows(2) {
            is_canonical &= pair[0] < pair[1];
        }
        for value in values {
            is_canonical &= value.is_finite() & !value.is_zero();
        }
        if !is_canonical {
            let cells = columns.iter().zip(values);
            return self.push(cells.map(|(&column, &value)| (column as usize, value)));
        }
        self.reserve_row(values.len())?;
        self.column_indices.extend_from_slice(columns);
        self.values.extend_from_slice(values);
        self.row_starts.push(self.values.len());
        Ok(())
    }

    fn reserve_row(&mut self, cells: usize) -> Result<(), SparseError> {
        let row = self.rows();
        let out_of_memory = |_| SparseError::OutOfMemory { row };
        self.column_indices.try_reserve(cells).map_err(out_of_memory)?;
        self.values.try_reserve(cells).map_err(out_of_memory)?;
        self.row_starts.try_reserve(1).map_err(out_of_memory)
    }

    /// The index in [`values`](Self::values) at which each row starts, followed by the end of the
    /// last row.
    pub fn row_starts(&self) -> &[usize] {
        &self.row_starts
    }

    /// The column of each of the [`values`](Self::values).
    pub fn column_indices(&self) -> &[u32] {
        &self.column_indices
    }

    /// The cells that are not zero, row by row.
    pub fn values(&self) -> &[F] {
        &self.values
    }

    /// Adds columns of zeros until there are at least `columns`.
    pub fn widen(&mut self, columns: usize) {
        self.columns = self.columns.max(columns);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.row_starts.len() - 1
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
    /// Panics if `row` is out of range.
    #[inline]
    pub fn row(&self, row: usize) -> SparseRow<'_, F> {
        let cells = self.row_starts[row]..self.row_starts[row + 1];
        SparseRow {
            column_indices: &self.column_indices[cells.clone()],
            values: &self.values[cells],
        }
    }

    /// Converts to a dense matrix.
    pub fn to_dense(&self) -> Array2<F> {
        let mut dense = Array2::zeros((self.rows(), self.columns));
        for row in 0..self.rows() {
            for (column, value) in self.row(row).iter() {
                dense[[row, column]] = value;
            }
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
            let SparseRow { column_indices, values } = self.row(row);
            selected.column_indices.extend(column_indices);
            selected.values.extend(values);
            selected.row_starts.push(selected.values.len());
        }
        selected
    }
}

/// The stored form: each row is a list of `[column, value]`.
#[derive(Serialize, Deserialize)]
struct SerializedRows<F> {
    columns: usize,
    rows: Vec<Vec<(usize, F)>>,
}

impl<F: Float> Serialize for SparseRows<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = (0..self.rows()).map(|row| self.row(row).iter().collect()).collect();
        SerializedRows { columns: self.columns, rows }.serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for SparseRows<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SerializedRows::<F> { columns, rows } = SerializedRows::deserialize(deserializer)?;
        let mut table = Self::new(columns);
        for row in rows {
            table.push(row).map_err(de::Error::custom)?;
        }
        Ok(table)
    }
}

/// One row of [`SparseRows`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SparseRow<'a, F> {
    column_indices: &'a [u32],
    values: &'a [F],
}

impl<F: Float> SparseRow<'_, F> {
    /// Iterates over the nonzero cells as `(column, value)`, in column order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, F)> + Clone {
        self.column_indices
            .iter()
            .zip(self.values)
            .map(|(&column, &value)| (column as usize, value))
    }
}
