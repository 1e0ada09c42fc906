//! Values by number, for the few or many numbers that one build has.

use foldhash::HashMap;

/// Clearing an array costs about as much as hashing one in so many of its numbers.
const SPARSEST_ARRAY: usize = 32;

/// An array, unless it would be mostly unused. So a build does not cost more for all the tests and
/// words that only other builds had.
pub(crate) enum Tally<T> {
    Dense(Vec<T>),
    Sparse(HashMap<u32, T>),
}

impl<T: Clone + Default> Tally<T> {
    /// For numbers below `end`, of which about `used` will be looked at.
    pub(crate) fn new(end: usize, used: usize) -> Self {
        match end / SPARSEST_ARRAY <= used {
            true => Self::Dense(vec![T::default(); end]),
            false => Self::Sparse(HashMap::default()),
        }
    }

    #[inline]
    pub(crate) fn get(&self, number: u32) -> Option<&T> {
        match self {
            Self::Dense(values) => values.get(number as usize),
            Self::Sparse(values) => values.get(&number),
        }
    }

    #[inline]
    pub(crate) fn at(&mut self, number: u32) -> &mut T {
        match self {
            Self::Dense(values) => &mut values[number as usize],
            Self::Sparse(values) => values.entry(number).or_default(),
        }
    }

    pub(crate) fn change_each(&mut self, change: impl FnMut(&mut T)) {
        match self {
            Self::Dense(values) => values.iter_mut().for_each(change),
            Self::Sparse(values) => values.values_mut().for_each(change),
        }
    }
}
