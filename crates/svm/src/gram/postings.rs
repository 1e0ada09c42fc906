//! An inverted index of the rare cells of a block.

use faultwise_math::Float;
use hashbrown::HashMap;

/// A cell of a rare column.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rare<F> {
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) value: F,
}

#[derive(Debug)]
pub(super) struct Postings<F> {
    /// Where each column's cells start and end.
    columns: HashMap<u32, (u32, u32)>,
    cells: Vec<(u32, F)>,
}

impl<F: Float> Postings<F> {
    pub(super) fn of(rare: &[Rare<F>]) -> Self {
        let mut columns = HashMap::<u32, (u32, u32)>::with_capacity(rare.len() / 4);
        rare.iter().for_each(|cell| columns.entry(cell.column).or_default().1 += 1);
        let mut start = 0;
        for range in columns.values_mut() {
            (*range, start) = ((start, start), start + range.1);
        }
        let mut cells = vec![(0, F::zero()); rare.len()];
        for cell in rare {
            let (_, end) = columns.entry(cell.column).or_default();
            cells[*end as usize] = (cell.row, cell.value);
            *end += 1;
        }
        Self { columns, cells }
    }

    /// Adds the products of one query's `cells` with each row of the block to `dots`.
    pub(super) fn add_products(&self, cells: &[Rare<F>], dots: &mut [F]) {
        // Looked up ahead, so that the waits for memory overlap.
        for cells in cells.chunks(32) {
            let mut ranges = [(0, 0); 32];
            for (range, cell) in ranges.iter_mut().zip(cells) {
                *range = self.columns.get(&cell.column).copied().unwrap_or_default();
            }
            for (&(start, end), cell) in ranges.iter().zip(cells) {
                for &(row, value) in &self.cells[start as usize..end as usize] {
                    dots[row as usize] += cell.value * value;
                }
            }
        }
    }
}
