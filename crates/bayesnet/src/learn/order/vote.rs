//! From many likely graphs to the one that is expected to be least wrong.

use std::collections::BTreeMap;

use crate::graph::arcs;
use crate::learn::families::Problem;

/// An edge of an equivalence class: its ends in rising order, and its direction or that it has none.
type Edge = ((usize, usize), usize);
const UNDIRECTED: usize = 2;

fn edges(parents: &[Vec<usize>]) -> Option<Vec<Edge>> {
    let order = arcs::topological(parents, 0..parents.len()).ok()?;
    let compelled = arcs::compelled(parents, &order).into_iter().flatten();
    let edge = |((from, to), compelled): ((usize, usize), bool)| {
        ((from.min(to), from.max(to)), if compelled { usize::from(from > to) } else { UNDIRECTED })
    };
    Some(arcs::of(parents).zip(compelled).map(edge).collect())
}

/// The graph near `samples` with the least total structural Hamming distance to them.
pub(super) fn consensus(problem: &Problem<'_>, samples: &[Vec<Vec<usize>>]) -> Vec<Vec<usize>> {
    let mut votes: BTreeMap<(usize, usize), [i64; 3]> = BTreeMap::new();
    for (pair, kind) in samples.iter().filter_map(|sample| edges(sample)).flatten() {
        votes.entry(pair).or_default()[kind] += 1;
    }
    let absent = |kinds: &[i64; 3]| samples.len() as i64 - kinds.iter().sum::<i64>();
    // An edge is right in the samples that have it so, and leaving it out in those that lack it.
    let merit = |parents: &[Vec<usize>]| -> Option<i64> {
        let of_edge = |(pair, kind): &Edge| votes[pair][*kind] - absent(&votes[pair]);
        Some(edges(parents)?.iter().map(of_edge).sum())
    };
    let mut best =
        samples.iter().max_by_key(|sample| merit(sample)).expect("there is a sample").clone();
    let mut best_merit = merit(&best);
    let rules = &problem.rules;
    let disputed = votes.iter().filter(|(_, kinds)| !kinds.contains(&(samples.len() as i64)));
    loop {
        let start = best_merit;
        for (&(a, b), kinds) in disputed.clone() {
            if rules.requires(a, b) || rules.requires(b, a) {
                continue;
            }
            let likely = 4 * absent(kinds) < 3 * samples.len() as i64;
            for arc in [None, Some((a, b)), Some((b, a))] {
                let present = |(from, to): (usize, usize)| best[to].contains(&from);
                let fits =
                    |(from, to)| rules.allows(from, to) && problem.has_room(to, &best[to], from);
                if !arc.map_or(present((a, b)) || present((b, a)), |arc| {
                    likely && !present(arc) && fits(arc)
                }) {
                    continue;
                }
                let old = (best[a].clone(), best[b].clone());
                best[a].retain(|&parent| parent != b);
                best[b].retain(|&parent| parent != a);
                arc.into_iter().for_each(|(from, to)| best[to].push(from));
                match merit(&best) {
                    better if better > best_merit => best_merit = better,
                    _ => (best[a], best[b]) = old,
                }
            }
        }
        if best_merit == start {
            return best;
        }
    }
}
