//! The few variables that are worth trying as each one's parents.

use std::sync::atomic::{AtomicUsize, Ordering};

use faultwise_core::Monitor;
use rayon::prelude::*;

use crate::BayesError;
use crate::error::go_on;
use crate::learn::families::{Families, Problem, Rating, rank};

/// Pools of 16 lose true parents of nearly deterministic nodes.
const SIZE: usize = 40;

/// For each variable, those that did best at any step of choosing its parents greedily among all, and
/// those that it would help in turn. Sorted.
pub(super) fn pools(
    problem: &Problem<'_>,
    rating: &Rating,
    arc_cost: f64,
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<usize>>, BayesError> {
    let done = AtomicUsize::new(0);
    let best = |families: &mut Families<'_>, (child, candidates): (usize, Vec<usize>)| {
        go_on(monitor, "variables", done.fetch_add(1, Ordering::Relaxed), Some(problem.size()))?;
        let mut parents = problem.rules.required[child].clone();
        let open = candidates.into_iter().filter(|other| !parents.contains(other));
        let mut gains: Vec<(usize, f64)> = open.map(|other| (other, f64::NEG_INFINITY)).collect();
        let mut score = families.score(child, &parents)?;
        loop {
            let mut next = None;
            for (other, best) in gains.iter_mut().filter(|pair| !parents.contains(&pair.0)) {
                let gain = families.with(child, &parents, *other)? - score;
                *best = best.max(gain);
                if gain > next.map_or(arc_cost, |(_, gain)| gain + problem.tolerance()) {
                    next = Some((*other, gain));
                }
            }
            let Some((parent, gain)) = next else { break };
            parents.push(parent);
            score += gain;
        }
        gains.sort_by_key(|&(other, gain)| (!parents.contains(&other), rank(problem, gain)));
        gains.truncate(SIZE.max(parents.len()));
        Ok(gains)
    };
    let children = problem
        .rules
        .candidates()
        .into_par_iter()
        .enumerate()
        .with_min_len(problem.grain() / 4 + 1);
    let chosen: Vec<Vec<(usize, f64)>> = children
        .map_init(|| Families::new(problem, rating), best)
        .collect::<Result<_, BayesError>>()?;
    let mut pools = vec![Vec::new(); problem.size()];
    for (child, gains) in chosen.iter().enumerate() {
        for &(other, gain) in gains.iter().filter(|pair| pair.1.is_finite()) {
            pools[child].push(other);
            if gain > arc_cost && problem.rules.allows(child, other) {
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
