//! A bit set of rows for each state.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32};
use rayon::prelude::*;

use crate::limits::{MEMORY, check_room};
use crate::variable::MISSING;
use crate::{BayesError, Data};

/// Complete data as bit sets. A variable has only the states that occur.
pub(crate) struct Index {
    pub rows: usize,
    pub(super) words: usize,
    pub(super) level: Level,
    columns: Vec<Bits>,
}

struct Bits {
    /// The bit set of each state, one after the other.
    sets: Vec<u64>,
    totals: Vec<u32>,
}

impl Index {
    pub(crate) fn new(data: &Data) -> Result<Self, BayesError> {
        Self::of(data, &(0..data.columns.len()).collect::<Vec<_>>())
    }

    /// An index of some columns, which it numbers from 0.
    pub(crate) fn of(data: &Data, columns: &[usize]) -> Result<Self, BayesError> {
        let (rows, level) = (data.rows(), Level::new());
        if rows == 0 {
            return Err(BayesError::NoRows);
        }
        let words = rows.div_ceil(64);
        let states = |column: usize| data.variables[column].states.len();
        let sets: usize = columns.iter().map(|&column| states(column)).sum();
        // This also keeps counts far below the range of `u32`.
        check_room((8.0 * sets as f64).max(64.0) * words as f64, MEMORY)?;
        let bits = |&column: &usize| dispatch!(level, simd => Bits::new(simd, &data.columns[column], states(column)));
        let all: Vec<Bits> =
            columns.par_iter().with_min_len(1 + (1 << 20) / rows).map(bits).collect();
        match all.iter().position(|bits| bits.totals.iter().sum::<u32>() as usize != rows) {
            Some(at) => {
                Err(BayesError::Incomplete { column: data.names.list[columns[at]].clone() })
            }
            None => Ok(Self { rows, words, level, columns: all }),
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

    #[inline(always)]
    pub(super) fn set(&self, variable: usize, state: usize) -> &[u64] {
        &self.columns[variable].sets[state * self.words..][..self.words]
    }
}

impl Bits {
    #[inline(always)]
    fn new<S: Simd>(simd: S, codes: &[u16], states: usize) -> Self {
        let (blocks, rest) = codes.as_chunks::<64>();
        let mut padded = [MISSING; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let words = codes.len().div_ceil(64);
        let (mut sets, mut totals) = (vec![0; states * words], Vec::new());
        for state in 0..states as u16 {
            let mut total = 0;
            for (at, word) in sets[totals.len() * words..][..words].iter_mut().enumerate() {
                let block = blocks.get(at).unwrap_or(&padded);
                let low = u16x32::from_slice(simd, &block[..32]).simd_eq(state).to_bitmask();
                let high = u16x32::from_slice(simd, &block[32..]).simd_eq(state).to_bitmask();
                *word = low | high << 32;
                total += word.count_ones();
            }
            totals.extend((total > 0).then_some(total));
        }
        sets.truncate(totals.len() * words);
        Self { sets, totals }
    }
}
