//! Which parents and children form the next population.

use crate::population::Population;
use crate::rank::{FAILED, rank};

/// A rank that takes no part.
const OUT: u64 = FAILED + 1;

/// Reusable buffers for [`Survival::merge`].
#[derive(Clone, Debug, Default)]
pub(super) struct Survival {
    ranks: Vec<u64>,
    partitioned: Vec<u64>,
    /// The children that stay, and the parents that go.
    moves: [Vec<usize>; 2],
}

impl Survival {
    /// Leaves in `members` the best of its `elites` and of as many `children`, who win ties.
    pub(super) fn merge(&mut self, members: &mut Population, children: &Population, elites: usize) {
        let count = members.len();
        self.ranks.clear();
        self.ranks.extend(children.values.iter().map(|&value| rank(value)));
        self.ranks.extend(members.values.iter().map(|&value| rank(value)));
        keep_best(&mut self.ranks[count..], elites, &mut self.partitioned);
        keep_best(&mut self.ranks, count, &mut self.partitioned);

        let [arrivals, vacancies] = &mut self.moves;
        positions(&self.ranks[..count], |rank| rank != OUT, arrivals);
        positions(&self.ranks[count..], |rank| rank == OUT, vacancies);
        let dimension = members.points.len() / count;
        for (&child, &place) in arrivals.iter().zip(vacancies.iter()) {
            members.replace(place, children, child, dimension);
        }
    }
}

/// Marks all but the best `count` ranks as out. Among equals, the earlier stay.
fn keep_best(ranks: &mut [u64], count: usize, partitioned: &mut Vec<u64>) {
    if count >= ranks.len() {
        return;
    }
    ranks.clone_into(partitioned);
    let (better, &mut cut, _) = partitioned.select_nth_unstable(count);
    let mut ties = better.iter().filter(|&&rank| rank == cut).count();
    for rank in ranks {
        let wins_tie = (*rank == cut) & (ties > 0);
        ties -= usize::from(wins_tie);
        *rank = std::hint::select_unpredictable((*rank < cut) | wins_tie, *rank, OUT);
    }
}

/// Overwrites `found` with the positions of the `wanted` ranks, without a branch to mispredict.
fn positions(ranks: &[u64], wanted: impl Fn(u64) -> bool, found: &mut Vec<usize>) {
    found.resize(ranks.len(), 0);
    let mut count = 0;
    for (position, &rank) in ranks.iter().enumerate() {
        found[count] = position;
        count += usize::from(wanted(rank));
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
