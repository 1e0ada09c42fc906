//! A bitmap index: for each state of each variable, the set of rows that have it.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32};
use rayon::prelude::*;

use crate::limits::{DEFAULT_MEMORY_LIMIT, check_allocation};
use crate::variable::MISSING;
use crate::{BayesError, Data};

/// Data without missing values, as bit sets. States that never occur are left out.
pub(crate) struct BitIndex {
    pub rows: usize,
    /// The number of 64-bit words in each bit set.
    pub(super) words: usize,
    /// The SIMD instruction set of this CPU.
    pub(super) level: Level,
    columns: Vec<ColumnBits>,
}

/// The bit sets of one variable.
struct ColumnBits {
    /// The bit sets of the states, concatenated.
    sets: Vec<u64>,
    /// The number of rows in each state.
    totals: Vec<u32>,
}

impl BitIndex {
    pub(crate) fn new(data: &Data) -> Result<Self, BayesError> {
        Self::for_columns(data, &(0..data.columns.len()).collect::<Vec<_>>())
    }

    /// Indexes only these columns, and renumbers them from 0.
    pub(crate) fn for_columns(data: &Data, columns: &[usize]) -> Result<Self, BayesError> {
        let rows = data.rows();
        let level = Level::new();
        if rows == 0 {
            return Err(BayesError::NoRows);
        }
        let words = rows.div_ceil(64);
        let states = |column: usize| data.variables[column].states.len();
        let sets: usize = columns.iter().map(|&column| states(column)).sum();
        // The memory limit also keeps all counts far below `u32::MAX`.
        check_allocation((8.0 * sets as f64).max(64.0) * words as f64, DEFAULT_MEMORY_LIMIT)?;
        let bits = |&column: &usize| {
            let codes = &data.columns[column];
            dispatch!(level, simd => ColumnBits::new(simd, codes, states(column)))
        };
        let column_bits: Vec<ColumnBits> =
            columns.par_iter().with_min_len(1 + (1 << 20) / rows).map(bits).collect();
        // A row that is in no bit set has a missing value.
        match column_bits.iter().position(|bits| bits.totals.iter().sum::<u32>() as usize != rows) {
            Some(position) => {
                Err(BayesError::Incomplete { column: data.names.list[columns[position]].clone() })
            }
            None => Ok(Self { rows, words, level, columns: column_bits }),
        }
    }

    pub(crate) fn variables(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub(crate) fn states(&self, variable: usize) -> usize {
        self.columns[variable].totals.len()
    }

    /// The number of combinations of the states of `variables`.
    pub(crate) fn combinations(&self, variables: &[usize]) -> f64 {
        variables.iter().map(|&variable| self.states(variable) as f64).product()
    }

    /// How often each state occurs.
    #[inline]
    pub(crate) fn totals(&self, variable: usize) -> &[u32] {
        &self.columns[variable].totals
    }

    /// Returns the bit set of the rows in which `variable` has `state`.
    #[inline(always)]
    pub(super) fn set(&self, variable: usize, state: usize) -> &[u64] {
        &self.columns[variable].sets[state * self.words..][..self.words]
    }
}

impl ColumnBits {
    #[inline(always)]
    fn new<S: Simd>(simd: S, codes: &[u16], states: usize) -> Self {
        let (blocks, rest) = codes.as_chunks::<64>();
        let mut padded = [MISSING; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let words = codes.len().div_ceil(64);
        let mut sets = vec![0; states * words];
        let mut totals = Vec::new();
        for state in 0..states as u16 {
            let mut total = 0;
            for (position, word) in sets[totals.len() * words..][..words].iter_mut().enumerate() {
                let block = blocks.get(position).unwrap_or(&padded);
                let low = u16x32::from_slice(simd, &block[..32]).simd_eq(state).to_bitmask();
                let high = u16x32::from_slice(simd, &block[32..]).simd_eq(state).to_bitmask();
                *word = low | high << 32;
                total += word.count_ones();
            }
            if total > 0 {
                totals.push(total);
            }
        }
        sets.truncate(totals.len() * words);
        Self { sets, totals }
    }
}
