//! A partition of the rows of a data set, stored as sparse bit sets.
//!
//! The rows are split into *strata* by the states of some conditioning variables. Each stratum is
//! split into *cells* by the state of one more variable, the *target*.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{BitIndex, Strata};

/// A nonzero word of a bit set: the bits `mask` at the word index `word`.
#[derive(Clone, Copy, Default)]
struct Entry {
    mask: u64,
    word: usize,
}

/// The rows of one stratum that have one state of the target.
struct Cell {
    entries: Range<usize>,
    rows: u32,
    stratum: usize,
    /// The state of the target.
    state: usize,
}

/// The strata in lexicographic order of their states. Each has one cell per state of the target
/// that occurs in it.
#[derive(Default)]
pub(super) struct Partition {
    cells: Vec<Cell>,
    entries: Vec<Entry>,
    strata: usize,
    /// The number of states of the target.
    states: usize,
    /// The cell with the most entries, if the cells cover all rows. Its counts are found by
    /// subtracting the other cells from the totals, which is cheaper than counting it.
    largest: Option<usize>,
}

impl Partition {
    /// Resets to a single stratum that holds all rows.
    pub(super) fn start(&mut self, index: &BitIndex, target: usize) {
        self.strata = 1;
        self.states = index.states(target);
        self.clear(index, index.words * self.states);
        let mut end = 0;
        for (state, &rows) in index.totals(target).iter().enumerate() {
            let start = end;
            for (word, &mask) in index.set(target, state).iter().enumerate() {
                self.entries[end] = Entry { mask, word };
                end += usize::from(mask != 0);
            }
            self.cells.push(Cell { entries: start..end, rows, stratum: 0, state });
        }
        self.find_largest(index);
    }

    /// Resets to the strata of `coarse`, each split by the states of `variable`.
    pub(super) fn refine(
        &mut self,
        coarse: &Self,
        index: &BitIndex,
        variable: usize,
        keep: Strata,
    ) {
        self.strata = 0;
        self.states = coarse.states;
        self.clear(
            index,
            coarse.cells.last().map_or(0, |cell| cell.entries.end) * index.states(variable),
        );
        dispatch!(index.level, _ => self.split(coarse, index, variable, keep));
        self.find_largest(index);
    }

    /// Removes all cells, and makes room for `max_entries`.
    fn clear(&mut self, index: &BitIndex, max_entries: usize) {
        let capacity = max_entries.min(index.rows) + 1;
        self.entries.resize(capacity.max(self.entries.len()), Entry::default());
        self.cells.clear();
    }

    fn find_largest(&mut self, index: &BitIndex) {
        let covers_all_rows =
            self.cells.iter().map(|cell| cell.rows as usize).sum::<usize>() == index.rows;
        let largest = (0..self.cells.len()).max_by_key(|&cell| self.cells[cell].entries.len());
        self.largest = if covers_all_rows { largest } else { None };
    }

    /// Fills this partition with the strata of `coarse`, each split by the states of `variable`.
    #[inline(always)]
    fn split(&mut self, coarse: &Self, index: &BitIndex, variable: usize, keep: Strata) {
        let mut end = 0;
        let entries = &mut self.entries[..];
        for cells in coarse.cells.chunk_by(|a, b| a.stratum == b.stratum) {
            let mut remaining_rows: u32 = cells.iter().map(|cell| cell.rows).sum();
            for state in 0..index.states(variable) {
                let set = index.set(variable, state);
                let first_cell = self.cells.len();
                let first_entry = end;
                for cell in cells {
                    let start = end;
                    let mut rows = 0;
                    for entry in &coarse.entries[cell.entries.clone()] {
                        let mask = entry.mask & set[entry.word];
                        // Always writing and conditionally advancing avoids an unpredictable
                        // branch.
                        entries[end] = Entry { mask, word: entry.word };
                        end += usize::from(mask != 0);
                        rows += mask.count_ones();
                    }
                    if rows > 0 {
                        self.cells.push(Cell {
                            entries: start..end,
                            rows,
                            stratum: self.strata,
                            state: cell.state,
                        });
                        remaining_rows -= rows;
                    }
                }
                let min_cells = if keep == Strata::VaryingTarget { 2 } else { 1 };
                if self.cells.len() - first_cell >= min_cells {
                    self.strata += 1;
                } else {
                    self.cells.truncate(first_cell);
                    end = first_entry;
                }
                if remaining_rows == 0 {
                    break;
                }
            }
        }
    }

    /// Writes the number of rows in each cell to `table`, by stratum and then by the target's
    /// state.
    pub(super) fn target_counts(&self, table: &mut Vec<u32>) {
        table.clear();
        table.resize(self.strata * self.states, 0);
        for cell in &self.cells {
            table[cell.stratum * self.states + cell.state] = cell.rows;
        }
    }

    pub(super) fn crossed_size(&self, index: &BitIndex, variable: usize) -> usize {
        self.strata * index.states(variable) * self.states
    }

    /// Writes the counts to `table`, by stratum, then by the state of `variable`, then by the
    /// target's state.
    pub(super) fn cross(&self, index: &BitIndex, variable: usize, table: &mut Vec<u32>) {
        table.clear();
        table.resize(self.crossed_size(index, variable), 0);
        dispatch!(index.level, _ => self.count(index, variable, table));
    }

    /// Does the work of [`cross`](Self::cross), compiled for each instruction set.
    #[inline(always)]
    fn count(&self, index: &BitIndex, variable: usize, table: &mut [u32]) {
        let totals = index.totals(variable);
        let stride = self.states;
        let table_offset = |cell: &Cell| cell.stratum * totals.len() * stride + cell.state;
        let largest_offset = self.largest.map(|largest| table_offset(&self.cells[largest]));
        if let Some(largest_offset) = largest_offset {
            for (cell, &total) in table[largest_offset..].iter_mut().step_by(stride).zip(totals) {
                *cell = total;
            }
        }
        // The count of the last state is also found by subtraction.
        let last = totals.len() - 1;
        for (position, cell) in self.cells.iter().enumerate() {
            if Some(position) == self.largest {
                continue;
            }
            let entries = &self.entries[cell.entries.clone()];
            let offset = table_offset(cell);
            let mut put = |state: usize, count: u32| {
                table[offset + state * stride] = count;
                if let Some(largest_offset) = largest_offset {
                    table[largest_offset + state * stride] -= count;
                }
            };
            let mut state = 0;
            let mut remaining_rows = cell.rows;
            while state < last && remaining_rows > 0 {
                let counts: &[u32] = match last - state {
                    1 => &count_intersections::<1>(entries, index, variable, state),
                    2 | 4 => &count_intersections::<2>(entries, index, variable, state),
                    _ => &count_intersections::<3>(entries, index, variable, state),
                };
                for &count in counts {
                    put(state, count);
                    state += 1;
                    remaining_rows -= count;
                }
            }
            put(last, remaining_rows);
        }
    }
}

/// Counts the rows of `entries` in each of `N` consecutive states of `variable`, starting at
/// `first`.
#[inline(always)]
fn count_intersections<const N: usize>(
    entries: &[Entry],
    index: &BitIndex,
    variable: usize,
    first: usize,
) -> [u32; N] {
    let mut sets: [&[u64]; N] = [&[]; N];
    for (offset, set) in sets.iter_mut().enumerate() {
        *set = index.set(variable, first + offset);
    }
    let mut counts = [0; N];
    for entry in entries {
        for (count, set) in counts.iter_mut().zip(sets) {
            *count += (entry.mask & set[entry.word]).count_ones();
        }
    }
    counts
}
