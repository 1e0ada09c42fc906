//! The few variables that are worth trying as each one's parents.

use std::sync::atomic::{AtomicUsize, Ordering};

use faultwise_core::Monitor;
use rayon::prelude::*;

use crate::BayesError;
use crate::error::go_on;
use crate::graph::arcs;
use crate::learn::families::{Families, Problem, Rating, rank};

/// Pools of 16 lose true parents of nearly deterministic nodes.
const SIZE: usize = 40;
/// Of more candidates than this, only the best so far are tried at every step of the greedy choice.
const SHORTLIST: usize = 256;

/// How many variables from outside its Markov blanket join a pool around a draft.
const NEWCOMERS: usize = 4;

/// Other variables, each with the most that it adds to a child's score.
type Gains = Vec<(usize, f64)>;

pub(super) struct Pools<'a> {
    pub problem: &'a Problem<'a>,
    pub rating: &'a Rating,
    pub arc_cost: f64,
    pub monitor: &'a dyn Monitor,
}

impl Pools<'_> {
    /// For each variable, those that did best at any step of choosing its parents greedily among all.
    pub(super) fn among_all(&self) -> Result<Vec<Vec<usize>>, BayesError> {
        self.each(|families, child, mut gains| {
            let mut parents = self.problem.rules.required[child].clone();
            let (mut score, mut tried) = (families.score(child, &parents)?, gains.len());
            loop {
                let mut next = None;
                for (other, best) in
                    gains[..tried].iter_mut().filter(|pair| !parents.contains(&pair.0))
                {
                    let gain = families.with(child, &parents, *other)? - score;
                    *best = best.max(gain);
                    if gain
                        > next.map_or(self.arc_cost, |(_, gain)| gain + self.problem.tolerance())
                    {
                        next = Some((*other, gain));
                    }
                }
                let Some((parent, gain)) = next else { break };
                parents.push(parent);
                score += gain;
                if tried > SHORTLIST {
                    gains.sort_by_cached_key(|&(_, gain)| rank(self.problem, gain));
                    tried = SHORTLIST;
                }
            }
            gains.sort_by_cached_key(|&(other, gain)| {
                (!parents.contains(&other), rank(self.problem, gain))
            });
            gains.truncate(SIZE.max(parents.len()));
            Ok(gains)
        })
    }

    /// For each variable, its Markov blanket in a `draft`, and the few that add most to its parents there.
    pub(super) fn around(&self, draft: &[Vec<usize>]) -> Result<Vec<Vec<usize>>, BayesError> {
        let children = arcs::children(draft);
        self.each(|families, child, mut gains| {
            let parents = &draft[child];
            let near = |other: &usize| {
                let shared = |&below: &usize| below == *other || draft[below].contains(other);
                parents.contains(other) || children[child].iter().any(shared)
            };
            let score = families.selected(child, parents)?;
            for (other, gain) in &mut gains {
                *gain =
                    if near(other) { 0.0 } else { families.with(child, parents, *other)? - score };
            }
            gains.sort_by_cached_key(|(other, gain)| (!near(other), rank(self.problem, *gain)));
            gains.truncate(gains.partition_point(|pair| near(&pair.0)) + NEWCOMERS);
            gains.retain(|pair| pair.1 >= 0.0);
            Ok(gains)
        })
    }

    /// For each variable, what `choose` keeps of its candidates, and those that it would help in turn.
    /// Sorted.
    fn each(
        &self,
        choose: impl Fn(&mut Families<'_>, usize, Gains) -> Result<Gains, BayesError> + Sync,
    ) -> Result<Vec<Vec<usize>>, BayesError> {
        let (problem, done) = (self.problem, AtomicUsize::new(0));
        let best = |families: &mut Families<'_>, (child, candidates): (usize, Vec<usize>)| {
            go_on(
                self.monitor,
                "variables",
                done.fetch_add(1, Ordering::Relaxed),
                Some(problem.size()),
            )?;
            let open =
                candidates.into_iter().filter(|&other| !problem.rules.requires(other, child));
            let mut gains =
                choose(families, child, open.map(|other| (other, f64::NEG_INFINITY)).collect())?;
            gains.shrink_to_fit();
            Ok(gains)
        };
        let children = problem.rules.candidates().into_par_iter().enumerate();
        let chosen: Vec<Gains> = children
            .with_min_len(problem.grain() / 4 + 1)
            .map_init(|| Families::new(problem, self.rating), best)
            .collect::<Result<_, BayesError>>()?;
        let mut pools = vec![Vec::new(); problem.size()];
        for (child, gains) in chosen.iter().enumerate() {
            for &(other, gain) in gains.iter().filter(|pair| pair.1.is_finite()) {
                pools[child].push(other);
                if gain > self.arc_cost && problem.rules.allows(child, other) {
                    pools[other].push(child);
                }
            }
        }
        for pool in &mut pools {
            pool.sort_unstable();
            pool.dedup();
        }
        Ok(pools)
    }
}
