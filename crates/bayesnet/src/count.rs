//! Contingency tables from bit sets.
//!
//! The rows in which a variable has a state are a bit set. Some variables cut the rows into cells,
//! each kept as the words of its bit set that are not zero. Crossing the cells with one more
//! variable is then an AND and a popcount for each such word. Searches ask for many crossings of the
//! same cells, and for cells that differ only in their last variables, so both are cheap.

mod index;
mod partition;

pub(crate) use self::index::Index;
use self::partition::Partition;

/// Which strata a table has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strata {
    /// Those that have rows.
    Seen,
    /// At least those in which the target varies. The others add nothing to a test, however they
    /// are cut further.
    Mixed,
}

/// One thread's cells and table.
pub(crate) struct Counter<'a> {
    pub index: &'a Index,
    keep: Strata,
    /// The target, then the variables of the strata.
    selected: Vec<usize>,
    /// The cells of each prefix of `selected`. Further ones are spare.
    partitions: Vec<Partition>,
    table: Vec<u32>,
}

impl<'a> Counter<'a> {
    pub(crate) fn new(index: &'a Index, keep: Strata) -> Self {
        Self { index, keep, selected: Vec::new(), partitions: Vec::new(), table: Vec::new() }
    }

    /// Cuts the rows into strata by `given`, and those into cells by `target`.
    pub(crate) fn select(&mut self, given: &[usize], target: usize) {
        for (depth, &variable) in [&target].into_iter().chain(given).enumerate() {
            if self.selected.get(depth) == Some(&variable) {
                continue;
            }
            self.selected.truncate(depth);
            self.selected.push(variable);
            self.partitions.resize_with(self.partitions.len().max(depth + 1), Partition::default);
            let (done, spare) = self.partitions.split_at_mut(depth);
            match done.last() {
                Some(coarse) => spare[0].refine(coarse, self.index, variable, self.keep),
                None => spare[0].start(self.index, target),
            }
        }
        self.selected.truncate(given.len() + 1);
    }

    /// Counts by stratum, then by the state of the target.
    pub(crate) fn own(&mut self) -> &[u32] {
        self.partitions[self.selected.len() - 1].own(&mut self.table);
        &self.table
    }

    /// The length of the table that [`cross`](Self::cross) would give.
    pub(crate) fn crossed_size(&self, variable: usize) -> usize {
        self.partitions[self.selected.len() - 1].crossed_size(self.index, variable)
    }

    /// Counts by stratum, then by the state of `variable`, then by that of the target.
    pub(crate) fn cross(&mut self, variable: usize) -> &[u32] {
        self.partitions[self.selected.len() - 1].cross(self.index, variable, &mut self.table);
        &self.table
    }

    /// A row of counts of `child` for each combination of `parents` that occurs, and for some more.
    pub(crate) fn family(&mut self, child: usize, parents: &[usize]) -> &[u32] {
        let Some((&last, others)) = parents.split_last() else { return self.index.totals(child) };
        self.select(others, child);
        self.cross(last)
    }
}
