//! Chooses each variable's pool: the few candidates that are worth trying as its parents.
//!
//! A *gain* is the increase in a child's score from adding one parent. A *draft* is a graph that
//! was learned from a sample of the rows.

use std::sync::atomic::{AtomicUsize, Ordering};

use faultwise_core::Monitor;
use rayon::prelude::*;

use crate::BayesError;
use crate::error::report_progress;
use crate::graph::arcs;
use crate::learn::problem::{FamilyEvaluator, FamilyScorer, Problem, descending_key};

/// The number of candidate parents that each variable keeps. Pools of 16 miss true parents of
/// nearly deterministic nodes.
const POOL_SIZE: usize = 40;
/// After a variable's first parent is chosen, only this many of the best candidates are tried as
/// further parents.
const SHORTLIST: usize = 256;

/// The number of variables from outside its Markov blanket that join a variable's pool after a
/// draft.
const EXTRA_CANDIDATES: usize = 4;

/// Candidate parents, each with the largest gain in the child's score that it has given.
type Gains = Vec<(usize, f64)>;

/// Builds the pools of all variables.
pub(super) struct Pools<'a> {
    pub problem: &'a Problem<'a>,
    pub scorer: &'a FamilyScorer,
    pub arc_cost: f64,
    pub monitor: &'a dyn Monitor,
}

impl Pools<'_> {
    /// Builds the pools without a draft. For each variable, it adds parents greedily from all
    /// candidates, and keeps the candidates that had the highest gain at any step of that search.
    pub(super) fn build_from_all_candidates(&self) -> Result<Vec<Vec<usize>>, BayesError> {
        self.build(|evaluator, child, mut gains| {
            let mut parents = self.problem.rules.required[child].clone();
            let mut score = evaluator.score(child, &parents)?;
            let mut tried = gains.len();
            loop {
                let mut next = None;
                for (other, best) in
                    gains[..tried].iter_mut().filter(|(other, _)| !parents.contains(other))
                {
                    let gain = evaluator.score_with(child, &parents, *other)? - score;
                    *best = best.max(gain);
                    let threshold = match next {
                        Some((_, best_gain)) => best_gain + self.problem.tolerance(),
                        None => self.arc_cost,
                    };
                    if gain > threshold {
                        next = Some((*other, gain));
                    }
                }
                let Some((parent, gain)) = next else { break };
                parents.push(parent);
                score += gain;
                if tried > SHORTLIST {
                    gains.sort_by_cached_key(|&(_, gain)| descending_key(self.problem, gain));
                    tried = SHORTLIST;
                }
            }
            gains.sort_by_cached_key(|&(other, gain)| {
                (!parents.contains(&other), descending_key(self.problem, gain))
            });
            gains.truncate(POOL_SIZE.max(parents.len()));
            Ok(gains)
        })
    }

    /// Builds each variable's pool from its Markov blanket in `draft`, plus the few other
    /// candidates that add most to its parents there.
    pub(super) fn build_from_draft(
        &self,
        draft: &[Vec<usize>],
    ) -> Result<Vec<Vec<usize>>, BayesError> {
        let children = arcs::children(draft);
        self.build(|evaluator, child, mut gains| {
            let parents = &draft[child];
            let in_blanket = |other: &usize| {
                let shared =
                    |&grandchild: &usize| grandchild == *other || draft[grandchild].contains(other);
                parents.contains(other) || children[child].iter().any(shared)
            };
            let score = evaluator.score_and_select(child, parents)?;
            for (other, gain) in &mut gains {
                *gain = if in_blanket(other) {
                    0.0
                } else {
                    evaluator.score_with(child, parents, *other)? - score
                };
            }
            gains.sort_by_cached_key(|(other, gain)| {
                (!in_blanket(other), descending_key(self.problem, *gain))
            });
            gains
                .truncate(gains.partition_point(|(other, _)| in_blanket(other)) + EXTRA_CANDIDATES);
            gains.retain(|&(_, gain)| gain >= 0.0);
            Ok(gains)
        })
    }

    /// Builds each variable's sorted pool from the candidates that `choose` keeps for it, and the
    /// variables whose score it would raise as a parent.
    fn build(
        &self,
        choose: impl Fn(&mut FamilyEvaluator<'_>, usize, Gains) -> Result<Gains, BayesError> + Sync,
    ) -> Result<Vec<Vec<usize>>, BayesError> {
        let problem = self.problem;
        let done = AtomicUsize::new(0);
        let best = |evaluator: &mut FamilyEvaluator<'_>,
                    (child, candidates): (usize, Vec<usize>)| {
            report_progress(
                self.monitor,
                "variables",
                done.fetch_add(1, Ordering::Relaxed),
                Some(problem.variable_count()),
            )?;
            let optional =
                candidates.into_iter().filter(|&other| !problem.rules.requires(other, child));
            let mut gains = choose(
                evaluator,
                child,
                optional.map(|other| (other, f64::NEG_INFINITY)).collect(),
            )?;
            gains.shrink_to_fit();
            Ok(gains)
        };
        let children = problem.rules.candidates().into_par_iter().enumerate();
        let chosen: Vec<Gains> = children
            .with_min_len(problem.min_variables_per_thread() / 4 + 1)
            .map_init(|| FamilyEvaluator::new(problem, self.scorer), best)
            .collect::<Result<_, BayesError>>()?;
        let mut pools = vec![Vec::new(); problem.variable_count()];
        for (child, gains) in chosen.iter().enumerate() {
            for &(other, gain) in gains.iter().filter(|(_, gain)| gain.is_finite()) {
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
