//! Choices that go to the first of several, so that results repeat.

use rayon::iter::ParallelIterator;

/// The position of the first of the greatest `values`, or 0 if there are none.
///
/// ```
/// assert_eq!(faultwise_core::first_greatest([0.2, 0.4, 0.4]), 1);
/// ```
pub fn first_greatest<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> usize {
    let values = values.into_iter().enumerate();
    values.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}

/// All results of parallel work.
///
/// # Errors
/// The first error by position, where rayon would give whichever came first in time.
pub fn all_or_first_error<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    results.collect::<Vec<_>>().into_iter().collect()
}
