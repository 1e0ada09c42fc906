//! The inputs in the layout that trains fastest. They are borrowed wherever that is possible.

use std::borrow::Cow;
use std::sync::OnceLock;

use faultwise_math::{SparseRows, vectorized};

use super::columns::Columns;
use super::row::{Cells, Row, prefetch, prefetch_items};

/// Sparse inputs with at least this share of non-zero cells are made dense.
const MIN_DENSE_SHARE: f64 = 0.6;
/// How many rows ahead a pass over all rows prefetches.
const PREFETCH_DISTANCE: usize = 4;

enum Layout<'a> {
    Sparse {
        row_starts: &'a [usize],
        columns: Cow<'a, [u32]>,
        /// This is `None` if all values are 1.
        values: Option<Cow<'a, [f64]>>,
    },
    Dense(Cow<'a, [f64]>),
}

/// The inputs, followed by a constant bias column. All problems of one fit share it.
pub(crate) struct Matrix<'a> {
    layout: Layout<'a>,
    rows: usize,
    /// The number of columns that are stored, without the bias column.
    columns: usize,
    /// The mean number of stored cells in a row, rounded down.
    pub(super) mean_length: usize,
    /// The number of columns that the caller's inputs have.
    pub(super) input_columns: usize,
    /// If empty columns were dropped, the caller's number for each of the others.
    kept_columns: Option<Vec<u32>>,
    /// The value in the bias column, which is 0 for a model without an intercept.
    pub(super) bias: f64,
    leverages: OnceLock<Vec<f64>>,
    by_column: OnceLock<Columns>,
}

impl<'a> Matrix<'a> {
    /// Wraps `cells`, which hold one row after another.
    pub(crate) fn dense(cells: Cow<'a, [f64]>, rows: usize, bias: f64) -> Self {
        let columns = cells.len() / rows;
        Self::new(Layout::Dense(cells), rows, columns, bias)
    }

    /// Wraps `table`, whose values in double precision are `values`.
    pub(crate) fn sparse<F: faultwise_math::Float>(
        table: &'a SparseRows<F>,
        values: Cow<'a, [f64]>,
        bias: f64,
    ) -> Self {
        let rows = table.rows();
        let columns = table.columns();
        if values.len() == rows * columns {
            return Self::dense(values, rows, bias);
        }
        if values.len() as f64 >= MIN_DENSE_SHARE * (rows * columns) as f64 {
            let mut cells = vec![0.0; rows * columns];
            for (row, cells) in cells.chunks_exact_mut(columns).enumerate() {
                for (column, value) in table.row(row).iter() {
                    cells[column] = value.widen();
                }
            }
            return Self::dense(cells.into(), rows, bias);
        }

        let are_ones = |chunk: &[f64]| chunk.iter().fold(true, |all, &value| all & (value == 1.0));
        let values = if values.chunks(1024).all(are_ones) { None } else { Some(values) };
        let row_starts = table.row_starts();
        let indices = table.column_indices();
        // Hashed features leave most columns empty, and the solvers often pass over all weights.
        if columns > indices.len() / 4 {
            let (kept, renumbered) = drop_empty_columns(indices, columns);
            let layout = Layout::Sparse { row_starts, columns: renumbered.into(), values };
            let matrix = Self::new(layout, rows, kept.len(), bias);
            return Self { input_columns: columns, kept_columns: Some(kept), ..matrix };
        }
        let layout = Layout::Sparse { row_starts, columns: indices.into(), values };
        Self::new(layout, rows, columns, bias)
    }

    fn new(layout: Layout<'a>, rows: usize, columns: usize, bias: f64) -> Self {
        let mean_length = match &layout {
            Layout::Sparse { columns, .. } => columns.len() / rows,
            Layout::Dense(_) => columns,
        };
        Self {
            mean_length,
            layout,
            rows,
            columns,
            input_columns: columns,
            kept_columns: None,
            bias,
            leverages: OnceLock::new(),
            by_column: OnceLock::new(),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a weight vector.
    pub(super) fn width(&self) -> usize {
        self.columns + 1
    }

    /// The number of stored cells.
    pub(super) fn stored(&self) -> usize {
        match &self.layout {
            Layout::Sparse { columns, .. } => columns.len(),
            Layout::Dense(cells) => cells.len(),
        }
    }

    pub(super) fn is_dense(&self) -> bool {
        matches!(self.layout, Layout::Dense(_))
    }

    /// The caller's number for a stored column.
    pub(super) fn input_column(&self, column: usize) -> usize {
        self.kept_columns.as_ref().map_or(column, |kept| kept[column] as usize)
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Row<'_> {
        let cells = match &self.layout {
            Layout::Sparse { row_starts, columns, values } => {
                let range = row_starts[row]..row_starts[row + 1];
                match values {
                    Some(values) => Cells::Sparse(&columns[range.clone()], &values[range]),
                    None => Cells::Ones(&columns[range]),
                }
            }
            Layout::Dense(cells) => Cells::Dense(&cells[row * self.columns..][..self.columns]),
        };
        Row { cells, bias: self.bias }
    }

    /// Starts to load what [`row`](Self::row) needs to find the cells.
    #[inline(always)]
    pub(super) fn prefetch_position(&self, row: usize) {
        if let Layout::Sparse { row_starts, .. } = &self.layout {
            prefetch(row_starts.as_ptr().wrapping_add(row));
        }
    }

    /// Starts to load the cells of a row. It takes the row to be of the mean length, which makes its
    /// loops predictable.
    #[inline(always)]
    pub(super) fn prefetch_row(&self, row: usize) {
        match self.row(row).cells {
            Cells::Ones(columns) => prefetch_items(columns.as_ptr(), self.mean_length),
            Cells::Sparse(columns, values) => {
                prefetch_items(columns.as_ptr(), self.mean_length);
                prefetch_items(values.as_ptr(), self.mean_length);
            }
            Cells::Dense(values) => prefetch_items(values.as_ptr(), self.mean_length),
        }
    }

    /// Returns a row in a pass over all rows, and prefetches a later one if they are dense. Sparse
    /// rows take long enough for the processor to keep ahead by itself.
    #[inline(always)]
    pub(super) fn next_row(&self, row: usize) -> Row<'_> {
        if self.is_dense() && row + PREFETCH_DISTANCE < self.rows {
            self.prefetch_row(row + PREFETCH_DISTANCE);
        }
        self.row(row)
    }

    /// Sets `products` to this matrix times `weights`.
    pub(super) fn multiply(&self, weights: &[f64], products: &mut [f64]) {
        vectorized!(_ => for (row, product) in products[..self.rows].iter_mut().enumerate() {
            *product = self.next_row(row).dot(weights);
        });
    }

    /// Adds each row, times its factor, to `sum`.
    pub(super) fn add_rows(&self, factors: &[f64], sum: &mut [f64]) {
        vectorized!(_ => for (row, &factor) in factors[..self.rows].iter().enumerate() {
            let row = self.next_row(row);
            if factor != 0.0 {
                row.add_to(sum, factor);
            }
        });
    }

    /// Returns the sum of each column's squares, with each row weighted.
    pub(super) fn column_squares(&self, row_weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.width()];
        let mut total_weight = 0.0;
        vectorized!(_ => for row in 0..self.rows {
            let weight = row_weight(row);
            if weight == 0.0 {
                continue;
            }
            total_weight += weight;
            let row = self.next_row(row);
            if let Cells::Dense(values) = row.cells {
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum += weight * value * value;
                }
            } else {
                row.for_each(|column, value| sums[column] += weight * value * value);
            }
        });
        sums[self.columns] = total_weight * self.bias * self.bias;
        sums
    }

    /// The largest squared length of a row.
    #[cfg(feature = "libsvm")]
    pub(crate) fn max_squared_norm(&self) -> f64 {
        (0..self.rows).map(|row| self.row(row).squared_norm()).fold(0.0, f64::max)
    }

    /// How unusual each row is: the sum of its shares in the columns' sums of squares.
    pub(super) fn leverages(&self) -> &[f64] {
        self.leverages.get_or_init(|| {
            let mut scales = self.column_squares(|_| 1.0);
            for scale in &mut scales {
                *scale = 1.0 / scale.max(f64::MIN_POSITIVE);
            }
            let bias_share = self.bias * self.bias * scales[self.columns];
            let mut leverages = vec![bias_share; self.rows];
            let mut squares = vec![0.0; self.columns];
            vectorized!(_ => for (row, leverage) in leverages.iter_mut().enumerate() {
                let row = self.next_row(row);
                if let Cells::Ones(_) = row.cells {
                    *leverage += Row { bias: 0.0, ..row }.dot(&scales);
                } else if let Cells::Dense(values) = row.cells {
                    for (square, value) in squares.iter_mut().zip(values) {
                        *square = value * value;
                    }
                    *leverage += Row { cells: Cells::Dense(&squares), bias: 0.0 }.dot(&scales);
                } else {
                    let mut sum = 0.0;
                    row.for_each(|column, value| sum += value * value * scales[column]);
                    *leverage += sum;
                }
            });
            leverages
        })
    }

    /// A copy that is stored column by column.
    pub(super) fn by_column(&self) -> &Columns {
        self.by_column.get_or_init(|| Columns::new(self))
    }
}

/// Returns the columns that occur in `indices`, and the position of each index among them.
fn drop_empty_columns(indices: &[u32], columns: usize) -> (Vec<u32>, Vec<u32>) {
    let mut bitmap = vec![0_u64; columns.div_ceil(64)];
    for &index in indices {
        bitmap[index as usize / 64] |= 1 << (index % 64);
    }
    let mut kept = Vec::new();
    let mut kept_before_word = Vec::with_capacity(bitmap.len());
    for (word, mut bits) in (0..).zip(bitmap.iter().copied()) {
        kept_before_word.push(kept.len() as u32);
        while bits != 0 {
            kept.push(word * 64 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    let position = |&index: &u32| {
        let word = index as usize / 64;
        kept_before_word[word] + (bitmap[word] & ((1 << (index % 64)) - 1)).count_ones()
    };
    (kept, indices.iter().map(position).collect())
}
