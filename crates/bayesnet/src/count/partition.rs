//! The cells that some variables cut the rows into.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Index, Strata};

/// Up to 64 rows: those of `mask` in the word numbered `word`.
#[derive(Clone, Copy, Default)]
struct Entry {
    mask: u64,
    word: usize,
}

struct Cell {
    entries: Range<usize>,
    rows: u32,
    stratum: usize,
    /// The state of the target.
    state: usize,
}

/// Strata, in the lexicographic order of their states, each with a cell for each state of the target
/// that it has rows of.
#[derive(Default)]
pub(super) struct Partition {
    cells: Vec<Cell>,
    entries: Vec<Entry>,
    strata: usize,
    /// The number of states of the target.
    states: usize,
    /// If the cells hold all rows, the one with the most entries. It is never counted, being what the
    /// others leave.
    largest: Option<usize>,
}

impl Partition {
    /// Becomes one stratum of all rows.
    pub(super) fn start(&mut self, index: &Index, target: usize) {
        (self.strata, self.states) = (1, index.states(target));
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

    /// Becomes the strata of `coarse`, cut by `variable`.
    pub(super) fn refine(&mut self, coarse: &Self, index: &Index, variable: usize, keep: Strata) {
        (self.strata, self.states) = (0, coarse.states);
        self.clear(
            index,
            coarse.cells.last().map_or(0, |cell| cell.entries.end) * index.states(variable),
        );
        dispatch!(index.level, _ => self.cut(coarse, index, variable, keep));
        self.find_largest(index);
    }

    fn clear(&mut self, index: &Index, most_entries: usize) {
        let room = most_entries.min(index.rows) + 1;
        self.entries.resize(room.max(self.entries.len()), Entry::default());
        self.cells.clear();
    }

    fn find_largest(&mut self, index: &Index) {
        let whole = self.cells.iter().map(|cell| cell.rows as usize).sum::<usize>() == index.rows;
        self.largest =
            (0..self.cells.len()).max_by_key(|&at| self.cells[at].entries.len()).filter(|_| whole);
    }

    #[inline(always)]
    fn cut(&mut self, coarse: &Self, index: &Index, variable: usize, keep: Strata) {
        let (mut end, entries) = (0, &mut self.entries[..]);
        for cells in coarse.cells.chunk_by(|a, b| a.stratum == b.stratum) {
            let mut left: u32 = cells.iter().map(|cell| cell.rows).sum();
            for state in 0..index.states(variable) {
                let (set, before) = (index.set(variable, state), (self.cells.len(), end));
                for cell in cells {
                    let (start, mut rows) = (end, 0);
                    for entry in &coarse.entries[cell.entries.clone()] {
                        let mask = entry.mask & set[entry.word];
                        // Writing always and advancing sometimes has no branch to mispredict.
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
                        left -= rows;
                    }
                }
                if self.cells.len() - before.0 > usize::from(keep == Strata::Mixed) {
                    self.strata += 1;
                } else {
                    self.cells.truncate(before.0);
                    end = before.1;
                }
                if left == 0 {
                    break;
                }
            }
        }
    }

    pub(super) fn own(&self, table: &mut Vec<u32>) {
        table.clear();
        table.resize(self.strata * self.states, 0);
        self.cells
            .iter()
            .for_each(|cell| table[cell.stratum * self.states + cell.state] = cell.rows);
    }

    pub(super) fn crossed_size(&self, index: &Index, variable: usize) -> usize {
        self.strata * index.states(variable) * self.states
    }

    pub(super) fn cross(&self, index: &Index, variable: usize, table: &mut Vec<u32>) {
        table.clear();
        table.resize(self.crossed_size(index, variable), 0);
        dispatch!(index.level, _ => self.count(index, variable, table));
    }

    #[inline(always)]
    fn count(&self, index: &Index, variable: usize, table: &mut [u32]) {
        let (totals, step) = (index.totals(variable), self.states);
        let place = |cell: &Cell| cell.stratum * totals.len() * step + cell.state;
        let rest = self.largest.map(|largest| place(&self.cells[largest]));
        if let Some(rest) = rest {
            table[rest..]
                .iter_mut()
                .step_by(step)
                .zip(totals)
                .for_each(|(cell, &total)| *cell = total);
        }
        // The last state is what the others leave, too.
        let last = totals.len() - 1;
        for (_, cell) in self.cells.iter().enumerate().filter(|cell| Some(cell.0) != self.largest) {
            let (entries, own) = (&self.entries[cell.entries.clone()], place(cell));
            let mut put = |state: usize, count: u32| {
                table[own + state * step] = count;
                if let Some(rest) = rest {
                    table[rest + state * step] -= count;
                }
            };
            let (mut state, mut left) = (0, cell.rows);
            while state < last && left > 0 {
                let counts: &[u32] = match last - state {
                    1 => &overlaps::<1>(entries, index, variable, state),
                    2 | 4 => &overlaps::<2>(entries, index, variable, state),
                    _ => &overlaps::<3>(entries, index, variable, state),
                };
                for &count in counts {
                    put(state, count);
                    (state, left) = (state + 1, left - count);
                }
            }
            put(last, left);
        }
    }
}

/// How many rows of `entries` have each of `N` states, from `first` on.
#[inline(always)]
fn overlaps<const N: usize>(
    entries: &[Entry],
    index: &Index,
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
