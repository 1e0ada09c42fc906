//! The sets that tests are conditioned on.

use std::ops::ControlFlow;

/// Unless the user sets a size, no more sets are tried for one pair at a time.
const MAX_SETS: f64 = 2048.0;

/// The size of the largest subsets of `count` variables that are tried. All are, for up to 11.
pub(super) fn largest(count: usize, chosen: Option<usize>) -> usize {
    let (mut sets, mut of_size) = (1.0, 1.0);
    let affordable = (1..=count).take_while(|&size| {
        of_size *= (count + 1 - size) as f64 / size as f64;
        sets += of_size;
        size == 1 || sets <= MAX_SETS
    });
    chosen.unwrap_or_else(|| affordable.count()).min(count)
}

/// Visits `start` followed by each subset of `size` of the `items`, in lexicographic order.
pub(super) fn each<B>(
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
        let flow = each(start, &items[first + 1..], size - 1, visit);
        start.pop();
        flow?;
    }
    ControlFlow::Continue(())
}
