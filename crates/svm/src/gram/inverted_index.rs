//! An inverted index from each rarely used column to the rows of a block that have a value in it.

use faultwise_math::Float;
use hashbrown::HashMap;

/// How many columns are looked up before their postings are read.
const LOOKUPS_AHEAD: usize = 32;

/// A non-zero value in a rarely used column.
#[derive(Clone, Copy, Debug)]
pub(super) struct RareValue<F> {
    /// The position of its row within the batch or block.
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) value: F,
}

/// For each column, its *postings*: the rows that have a value in it, with those values.
#[derive(Debug)]
pub(super) struct InvertedIndex<F> {
    /// The start and end in `postings` of each column's values.
    ranges: HashMap<u32, (u32, u32)>,
    /// Each row and value, grouped by column.
    postings: Vec<(u32, F)>,
}

impl<F: Float> InvertedIndex<F> {
    /// Builds the index with a counting sort by column.
    pub(super) fn new(values: &[RareValue<F>]) -> Self {
        let mut ranges = HashMap::<u32, (u32, u32)>::with_capacity(values.len() / 4);
        for rare in values {
            let (_, count) = ranges.entry(rare.column).or_default();
            *count += 1;
        }
        let mut start = 0;
        for range in ranges.values_mut() {
            let (_, count) = *range;
            *range = (start, start);
            start += count;
        }
        let mut postings = vec![(0, F::zero()); values.len()];
        for rare in values {
            let (_, end) = ranges.entry(rare.column).or_default();
            postings[*end as usize] = (rare.row, rare.value);
            *end += 1;
        }
        Self { ranges, postings }
    }

    /// Adds the dot product of one query's rare values with each row of the block to `dots`.
    pub(super) fn add_dot_products(&self, query: &[RareValue<F>], dots: &mut [F]) {
        // Several columns are looked up at once, so that their cache misses overlap.
        for chunk in query.chunks(LOOKUPS_AHEAD) {
            let mut ranges = [(0, 0); LOOKUPS_AHEAD];
            for (range, rare) in ranges.iter_mut().zip(chunk) {
                *range = self.ranges.get(&rare.column).copied().unwrap_or_default();
            }
            for (&(start, end), rare) in ranges.iter().zip(chunk) {
                for &(row, value) in &self.postings[start as usize..end as usize] {
                    dots[row as usize] += rare.value * value;
                }
            }
        }
    }
}
