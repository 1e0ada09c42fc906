//! A copy of the inputs that is stored column by column, for coordinate descent on the weights.
//!
//! It is in single precision, since it only serves to find a direction. Gradients come
//! from the exact rows.

use super::matrix::Matrix;
use super::row::prefetch;

/// A cell of a column: its row, and the bits of its value. Plain integers come from the allocator
/// already zeroed, which saves a pass.
pub(super) type Entry = [u32; 2];

pub(super) struct Columns {
    starts: Vec<usize>,
    entries: Vec<Entry>,
    /// The mean square of the first entries of each column.
    pub(super) mean_squares: Vec<f64>,
}

impl Columns {
    pub(super) fn new(matrix: &Matrix<'_>) -> Self {
        let bias_column = matrix.width() - 1;
        let mut counts = vec![0_u32; matrix.width()];
        for row in 0..matrix.rows() {
            matrix.row(row).for_each(|column, _| counts[column] += 1);
        }
        if matrix.bias != 0.0 {
            counts[bias_column] = matrix.rows() as u32;
        }
        let mut starts = vec![0];
        for (column, count) in counts.into_iter().enumerate() {
            starts.push(starts[column] + count as usize);
        }

        let mut entries = vec![[0; 2]; starts[matrix.width()]];
        let mut ends = starts.clone();
        for row in 0..matrix.rows() {
            if row + 1 < matrix.rows() {
                let upcoming = matrix.next_row(row + 1);
                upcoming
                    .for_each(|column, _| prefetch(entries.as_ptr().wrapping_add(ends[column])));
            }
            let mut append = |column: usize, value: f64| {
                entries[ends[column]] = [row as u32, (value as f32).to_bits()];
                ends[column] += 1;
            };
            matrix.row(row).for_each(&mut append);
            if matrix.bias != 0.0 {
                append(bias_column, matrix.bias);
            }
        }
        let mean_square = |range: &[usize]| {
            let sample = &entries[range[0]..range[1].min(range[0] + 16)];
            let squares = sample.iter().map(|&[_, value]| f64::from(f32::from_bits(value)).powi(2));
            squares.sum::<f64>() / sample.len().max(1) as f64
        };
        let mean_squares = starts.windows(2).map(mean_square).collect();
        Self { starts, entries, mean_squares }
    }

    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> &[Entry] {
        &self.entries[self.starts[column]..self.starts[column + 1]]
    }
}
