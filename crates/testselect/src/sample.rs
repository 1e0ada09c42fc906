//! Deterministic sampling, which bounds the work on very large builds.

/// Returns at most `max_count` evenly spaced items, with their indices.
pub(crate) fn evenly_spaced<T>(
    items: &[T],
    max_count: usize,
) -> impl Iterator<Item = (usize, &T)> + Clone {
    items.iter().enumerate().step_by(items.len().div_ceil(max_count).max(1))
}
