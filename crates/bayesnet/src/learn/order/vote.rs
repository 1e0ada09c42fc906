//! Combines many sampled graphs into the one with the lowest expected structural Hamming distance,
//! which counts the edges that are missing, extra or misoriented.
//!
//! Each sample is reduced to its *equivalence class*, in which an edge is directed only if all
//! equivalent graphs agree on its direction. The samples then vote on each pair of nodes. Starting
//! from the sample that agrees most with the votes, edges are added, removed or reversed for as
//! long as that raises the agreement.

use std::collections::BTreeMap;

use crate::graph::{Direction, arcs};
use crate::learn::problem::Problem;

/// An edge of an equivalence class.
struct Edge {
    /// The two nodes, in ascending order.
    ends: (usize, usize),
    direction: Direction,
}

/// For one pair of nodes, the number of samples that have an edge in each [`Direction`].
type Votes = [i64; 3];

/// Returns the edges of a graph's equivalence class, or `None` if the graph has a cycle.
fn edges(parents: &[Vec<usize>]) -> Option<Vec<Edge>> {
    let order = arcs::topological(parents, 0..parents.len()).ok()?;
    let compelled = arcs::compelled(parents, &order).into_iter().flatten();
    let edge = |((from, to), compelled): ((usize, usize), bool)| {
        let direction = Direction::new(compelled, from < to);
        Edge { ends: (from.min(to), from.max(to)), direction }
    };
    Some(arcs::iter(parents).zip(compelled).map(edge).collect())
}

/// Returns a graph with a low total structural Hamming distance to `samples`. It starts from the
/// best sample, and greedily changes the edges on which the samples disagree.
pub(super) fn consensus(problem: &Problem<'_>, samples: &[Vec<Vec<usize>>]) -> Vec<Vec<usize>> {
    let mut votes: BTreeMap<(usize, usize), Votes> = BTreeMap::new();
    for edge in samples.iter().filter_map(|sample| edges(sample)).flatten() {
        votes.entry(edge.ends).or_default()[edge.direction as usize] += 1;
    }
    let absent = |counts: &Votes| samples.len() as i64 - counts.iter().sum::<i64>();
    // Including an edge agrees with the samples that have it in the same direction, and disagrees
    // with those that lack it.
    let agreement = |parents: &[Vec<usize>]| -> Option<i64> {
        let of_edge = |edge: &Edge| {
            let counts = &votes[&edge.ends];
            counts[edge.direction as usize] - absent(counts)
        };
        Some(edges(parents)?.iter().map(of_edge).sum())
    };
    let mut best =
        samples.iter().max_by_key(|sample| agreement(sample)).expect("there is a sample").clone();
    let mut best_agreement = agreement(&best);
    let rules = &problem.rules;
    let disputed = votes.iter().filter(|(_, counts)| !counts.contains(&(samples.len() as i64)));
    loop {
        let start = best_agreement;
        for (&(a, b), counts) in disputed.clone() {
            if rules.requires(a, b) || rules.requires(b, a) {
                continue;
            }
            // An arc is worth adding only if more than a quarter of the samples join its ends.
            let has_support = 4 * absent(counts) < 3 * samples.len() as i64;
            for arc in [None, Some((a, b)), Some((b, a))] {
                let present = |(from, to): (usize, usize)| best[to].contains(&from);
                let fits = |(from, to)| {
                    rules.allows(from, to) && problem.can_add_parent(to, &best[to], from)
                };
                let is_worth_trying = match arc {
                    None => present((a, b)) || present((b, a)),
                    Some(arc) => has_support && !present(arc) && fits(arc),
                };
                if !is_worth_trying {
                    continue;
                }
                let old = (best[a].clone(), best[b].clone());
                best[a].retain(|&parent| parent != b);
                best[b].retain(|&parent| parent != a);
                if let Some((from, to)) = arc {
                    best[to].push(from);
                }
                let new_agreement = agreement(&best);
                if new_agreement > best_agreement {
                    best_agreement = new_agreement;
                } else {
                    (best[a], best[b]) = old;
                }
            }
        }
        if best_agreement == start {
            return best;
        }
    }
}
