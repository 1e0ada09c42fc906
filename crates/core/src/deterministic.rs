//! Reductions that break ties by position, so that results are reproducible.

use rayon::iter::ParallelIterator;

/// Returns the index of the maximum of `values`: the first if several are equal, and 0 if there are
/// no values.
///
/// ```
/// assert_eq!(faultwise_core::argmax([0.2, 0.4, 0.4]), 1);
/// ```
pub fn argmax<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> usize {
    let mut best: Option<(usize, T)> = None;
    for (index, value) in values.into_iter().enumerate() {
        if best.as_ref().is_none_or(|(_, max)| value > *max) {
            best = Some((index, value));
        }
    }
    best.map_or(0, |(index, _)| index)
}

/// Collects the results of a parallel iterator.
///
/// # Errors
/// Returns the error with the lowest index. Rayon's own `collect` would return any of the errors,
/// depending on thread timing.
pub fn all_or_first_error<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    results.collect::<Vec<_>>().into_iter().collect()
}
