//! Counts contingency tables with bit sets.
//!
//! A [`BitIndex`] stores, for each state of each variable, the set of rows that have it. A
//! `Partition` splits the rows into strata by some conditioning variables, and each stratum into
//! cells by a target variable. A cell keeps only the nonzero words of its bit set. Cross-tabulating
//! the cells with one more variable then takes an AND and a popcount per word.
//!
//! A structure search crosses the same cells with many variables, and asks for partitions that
//! differ only in their last variables. A [`TableCounter`] therefore keeps the partition of every
//! prefix of its conditioning variables.

mod index;
mod partition;

pub(crate) use self::index::BitIndex;
use self::partition::Partition;

/// Which strata a table includes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strata {
    /// All strata that have rows.
    NonEmpty,
    /// At least the strata in which the target takes more than one state. The others contribute
    /// nothing to an independence test, even after further splitting.
    VaryingTarget,
}

/// One thread's partitions and its buffer for the resulting table.
pub(crate) struct TableCounter<'a> {
    pub index: &'a BitIndex,
    keep: Strata,
    /// The target, followed by the conditioning variables.
    selected: Vec<usize>,
    /// The partition for each prefix of `selected`. Any further entries are unused buffers.
    partitions: Vec<Partition>,
    table: Vec<u32>,
}

impl<'a> TableCounter<'a> {
    pub(crate) fn new(index: &'a BitIndex, keep: Strata) -> Self {
        Self { index, keep, selected: Vec::new(), partitions: Vec::new(), table: Vec::new() }
    }

    /// Splits the rows into strata by `given`, and each stratum into cells by `target`.
    pub(crate) fn select(&mut self, given: &[usize], target: usize) {
        for (depth, &variable) in [&target].into_iter().chain(given).enumerate() {
            if self.selected.get(depth) == Some(&variable) {
                continue;
            }
            self.selected.truncate(depth);
            self.selected.push(variable);
            self.partitions.resize_with(self.partitions.len().max(depth + 1), Partition::default);
            let (earlier, spare) = self.partitions.split_at_mut(depth);
            match earlier.last() {
                Some(coarse) => spare[0].refine(coarse, self.index, variable, self.keep),
                None => spare[0].start(self.index, target),
            }
        }
        self.selected.truncate(given.len() + 1);
    }

    /// Returns the counts, indexed by stratum and then by the target's state.
    pub(crate) fn target_counts(&mut self) -> &[u32] {
        self.partitions[self.selected.len() - 1].target_counts(&mut self.table);
        &self.table
    }

    /// The length of the table that [`cross`](Self::cross) would give.
    pub(crate) fn crossed_size(&self, variable: usize) -> usize {
        self.partitions[self.selected.len() - 1].crossed_size(self.index, variable)
    }

    /// Returns the counts, indexed by stratum, then by the state of `variable`, then by the
    /// target's state.
    pub(crate) fn cross(&mut self, variable: usize) -> &[u32] {
        self.partitions[self.selected.len() - 1].cross(self.index, variable, &mut self.table);
        &self.table
    }

    /// Returns one row of counts of `child` for each combination of `parents` that occurs. There
    /// may also be rows of zeros.
    pub(crate) fn family(&mut self, child: usize, parents: &[usize]) -> &[u32] {
        let Some((&last, others)) = parents.split_last() else { return self.index.totals(child) };
        self.select(others, child);
        self.cross(last)
    }
}
