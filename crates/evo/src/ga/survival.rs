//! Survivor selection: which parents and children form the next population.

use crate::ordering::{NAN_KEY, sort_key};
use crate::population::Population;

/// The sort key that marks an eliminated individual. It is worse than the key of any value.
const ELIMINATED: u64 = NAN_KEY + 1;

/// Reusable buffers for [`Survival::merge`].
#[derive(Clone, Debug, Default)]
pub(super) struct Survival {
    /// The sort keys of the children, followed by those of the parents.
    keys: Vec<u64>,
    /// A copy of the keys, which is reordered to find the worst one that survives.
    partitioned: Vec<u64>,
    surviving_children: Vec<usize>,
    eliminated_parents: Vec<usize>,
}

impl Survival {
    /// Replaces `members` with the best individuals among the `children` and the `elites` best
    /// members. Children win ties.
    pub(super) fn merge(&mut self, members: &mut Population, children: &Population, elites: usize) {
        let count = members.len();
        self.keys.clear();
        self.keys.extend(children.values.iter().map(|&value| sort_key(value)));
        self.keys.extend(members.values.iter().map(|&value| sort_key(value)));
        keep_best(&mut self.keys[count..], elites, &mut self.partitioned);
        keep_best(&mut self.keys, count, &mut self.partitioned);

        let Self { surviving_children, eliminated_parents, .. } = self;
        positions(&self.keys[..count], |key| key != ELIMINATED, surviving_children);
        positions(&self.keys[count..], |key| key == ELIMINATED, eliminated_parents);
        let dimension = members.points.len() / count;
        for (&child, &parent) in surviving_children.iter().zip(eliminated_parents.iter()) {
            members.replace(parent, children, child, dimension);
        }
    }
}

/// Marks all but the best `count` keys as eliminated. Among equal keys, the earlier ones survive.
fn keep_best(keys: &mut [u64], count: usize, partitioned: &mut Vec<u64>) {
    if count >= keys.len() {
        return;
    }
    keys.clone_into(partitioned);
    let (better, &mut cutoff, _) = partitioned.select_nth_unstable(count);
    let mut ties = better.iter().filter(|&&key| key == cutoff).count();
    for key in keys {
        let wins_tie = (*key == cutoff) & (ties > 0);
        ties -= usize::from(wins_tie);
        *key = std::hint::select_unpredictable((*key < cutoff) | wins_tie, *key, ELIMINATED);
    }
}

/// Overwrites `found` with the indices of the `wanted` keys. The loop has no branch, because it
/// would be unpredictable.
fn positions(keys: &[u64], wanted: impl Fn(u64) -> bool, found: &mut Vec<usize>) {
    found.resize(keys.len(), 0);
    let mut count = 0;
    for (position, &key) in keys.iter().enumerate() {
        found[count] = position;
        count += usize::from(wanted(key));
    }
    found.truncate(count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elites_compete_with_children() {
        let survivors = |elites| {
            let mut members =
                Population { points: vec![0.0, 1.0, 2.0], values: vec![3.0, 1.0, 2.0] };
            let children =
                Population { points: vec![3.0, 4.0, 5.0], values: vec![f64::NAN, 3.0, 9.0] };
            Survival::default().merge(&mut members, &children, elites);
            members.points.sort_by(f64::total_cmp);
            members.points
        };
        assert_eq!(survivors(0), [3.0, 4.0, 5.0]);
        assert_eq!(survivors(1), [1.0, 4.0, 5.0]);
        assert_eq!(survivors(3), [1.0, 2.0, 4.0]);
    }
}
