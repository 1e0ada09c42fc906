//! A map from small integer ids to values.

use foldhash::HashMap;

/// Clearing this many array entries costs about as much as one hash lookup.
const ENTRIES_PER_LOOKUP: usize = 32;

/// An array, or a hash map if the array would be mostly unused. This keeps the cost of one build
/// independent of the tests and words that only other builds had.
pub(crate) enum IdMap<T> {
    Dense(Vec<T>),
    Sparse(HashMap<u32, T>),
}

impl<T: Clone + Default> IdMap<T> {
    /// Creates a map for the ids below `id_count`, of which about `expected_used` will be accessed.
    pub(crate) fn new(id_count: usize, expected_used: usize) -> Self {
        if id_count / ENTRIES_PER_LOOKUP <= expected_used {
            Self::Dense(vec![T::default(); id_count])
        } else {
            Self::Sparse(HashMap::default())
        }
    }

    /// Returns the value of `id`. An id that was never set gives either `None` or the default.
    #[inline]
    pub(crate) fn get(&self, id: u32) -> Option<&T> {
        match self {
            Self::Dense(values) => values.get(id as usize),
            Self::Sparse(values) => values.get(&id),
        }
    }

    /// Returns the value of `id`, which starts as the default.
    #[inline]
    pub(crate) fn entry(&mut self, id: u32) -> &mut T {
        match self {
            Self::Dense(values) => &mut values[id as usize],
            Self::Sparse(values) => values.entry(id).or_default(),
        }
    }

    pub(crate) fn update_all(&mut self, update: impl FnMut(&mut T)) {
        match self {
            Self::Dense(values) => values.iter_mut().for_each(update),
            Self::Sparse(values) => values.values_mut().for_each(update),
        }
    }
}
