//! Enumerates the conditioning sets for independence tests.

use std::ops::ControlFlow;

/// Unless the user sets a maximum size, at most this many sets are tried for one pair at a time.
const MAX_SETS: f64 = 2048.0;

/// Returns the maximum size of the subsets of `count` variables that are tried. By default all
/// subsets are tried for up to 11 variables.
pub(super) fn max_size(count: usize, max_given: Option<usize>) -> usize {
    if let Some(max_given) = max_given {
        return max_given.min(count);
    }
    let mut total_sets = 1.0;
    let mut sets_of_size = 1.0;
    for size in 1..=count {
        sets_of_size *= (count + 1 - size) as f64 / size as f64;
        total_sets += sets_of_size;
        if size > 1 && total_sets > MAX_SETS {
            return size - 1;
        }
    }
    count
}

/// Visits `start` followed by each subset of `items` of this `size`, in lexicographic order.
pub(super) fn for_each_subset<B>(
    start: &mut Vec<usize>,
    items: &[usize],
    size: usize,
    visit: &mut dyn FnMut(&[usize]) -> ControlFlow<B>,
) -> ControlFlow<B> {
    if size == 0 {
        return visit(start);
    }
    for first in 0..(items.len() + 1).saturating_sub(size) {
        start.push(items[first]);
        let flow = for_each_subset(start, &items[first + 1..], size - 1, visit);
        start.pop();
        flow?;
    }
    ControlFlow::Continue(())
}
