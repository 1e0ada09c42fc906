//! Hill climbing and tabu search over graphs.
//!
//! The score is a sum over families, each of which is a node with its parents, so a move changes
//! only one or two terms. For each node, [`Gains`] holds the change in score from adding or
//! deleting each candidate parent, and is recomputed only when that node's parents change.

use std::sync::Arc;

use faultwise_core::{Generator, Monitor, Seed};
use foldhash::{HashMap, HashSet};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::problem::{FamilyEvaluator, FamilyScorer, Problem};
use crate::BayesError;
use crate::error::report_progress;
use crate::graph::arcs::{self, BitMatrix};

/// The cache of gains is cleared when it holds about this many numbers.
const MAX_CACHED_GAINS: usize = 1 << 24;
/// Candidates are scored in parallel if their number times the number of rows exceeds this.
const MIN_PARALLEL_WORK: usize = 1 << 22;

/// A family's score, and its change from adding or deleting each candidate parent.
struct Gains {
    score: f64,
    by_candidate: Vec<f64>,
    /// The gain from deleting each parent that is not required. These repeat entries of
    /// `by_candidate`.
    deletions: Vec<(usize, f64)>,
    /// The largest value in `by_candidate`.
    max_gain: f64,
}

/// A change to one arc.
#[derive(Clone, Copy)]
struct Move {
    from: usize,
    to: usize,
    /// Whether the arc is reversed. Otherwise it is deleted if present, and added if absent.
    reverse: bool,
}

/// The current graph of a search, with the gain of every possible move.
pub(super) struct Climber<'a> {
    problem: &'a Problem<'a>,
    monitor: &'a dyn Monitor,
    evaluator: FamilyEvaluator<'a>,
    /// Each node's allowed parents, in ascending order.
    candidates: Vec<Vec<usize>>,
    /// Each node's current parents, in ascending order.
    pub parents: Vec<Vec<usize>>,
    gains: Vec<Arc<Gains>>,
    /// The gains of families that were in the graph earlier, keyed by child and parents. Tabu
    /// search and restarts often return to them.
    cache: HashMap<(usize, Vec<usize>), Arc<Gains>>,
    steps: usize,
}

impl Gains {
    fn new(
        evaluator: &mut FamilyEvaluator<'_>,
        child: usize,
        parents: &[usize],
        candidates: &[usize],
    ) -> Result<Arc<Self>, BayesError> {
        let problem = evaluator.problem;
        let scorer = evaluator.scorer;
        let score = evaluator.score_and_select(child, parents)?;
        let additions = |evaluator: &mut FamilyEvaluator<'_>,
                         chunk: &[usize]|
         -> Result<Vec<f64>, BayesError> {
            let gain = |&other: &usize| {
                if parents.contains(&other) {
                    return Ok(f64::NEG_INFINITY);
                }
                Ok(evaluator.score_with(child, parents, other)? - score)
            };
            chunk.iter().map(gain).collect()
        };
        let threads = rayon::current_num_threads();
        let mut by_candidate =
            if threads > 1 && problem.index.rows * candidates.len() > MIN_PARALLEL_WORK {
                let parts = candidates.par_chunks(candidates.len().div_ceil(threads));
                let parts =
                    parts.map(|chunk| additions(&mut FamilyEvaluator::new(problem, scorer), chunk));
                parts.collect::<Result<Vec<_>, _>>()?.concat()
            } else {
                additions(evaluator, candidates)?
            };
        let mut deletions = Vec::new();
        for &parent in
            parents.iter().rev().filter(|&&parent| !problem.rules.requires(parent, child))
        {
            let position = candidates.binary_search(&parent).expect("a parent is a candidate");
            by_candidate[position] = evaluator.score_without(child, parents, parent)? - score;
            deletions.insert(0, (parent, by_candidate[position]));
        }
        let max_gain = by_candidate.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Ok(Arc::new(Self { score, by_candidate, deletions, max_gain }))
    }
}

impl<'a> Climber<'a> {
    /// Starts from the graph that has only the required arcs.
    pub(super) fn new(
        problem: &'a Problem<'a>,
        scorer: &'a FamilyScorer,
        candidates: Vec<Vec<usize>>,
        monitor: &'a dyn Monitor,
    ) -> Result<Self, BayesError> {
        let parents = problem.rules.required.clone();
        let initial_gains = |evaluator: &mut FamilyEvaluator<'_>, child: usize| {
            Gains::new(evaluator, child, &parents[child], &candidates[child])
        };
        let children = (0..problem.variable_count())
            .into_par_iter()
            .with_min_len(problem.min_variables_per_thread());
        let gains = children
            .map_init(|| FamilyEvaluator::new(problem, scorer), initial_gains)
            .collect::<Result<_, _>>()?;
        let evaluator = FamilyEvaluator::new(problem, scorer);
        let cache = HashMap::default();
        Ok(Self { problem, monitor, evaluator, candidates, parents, gains, cache, steps: 0 })
    }

    fn score(&self) -> f64 {
        self.gains.iter().map(|gains| gains.score).sum()
    }

    /// Returns the gain from adding or deleting an arc, or minus infinity if that is not allowed.
    fn gain(&self, from: usize, to: usize) -> f64 {
        let position = self.candidates[to].binary_search(&from);
        position.map_or(f64::NEG_INFINITY, |position| self.gains[to].by_candidate[position])
    }

    /// Replaces the parents of `child`, and updates its gains.
    fn set_parents(&mut self, child: usize, parents: Vec<usize>) -> Result<(), BayesError> {
        if self.cache.len() * self.parents.len() > MAX_CACHED_GAINS {
            self.cache.clear();
        }
        let key = (child, parents);
        let cached = self.cache.get(&key).cloned();
        let (_, parents) = key;
        let gains = match cached {
            Some(gains) => gains,
            None => Gains::new(&mut self.evaluator, child, &parents, &self.candidates[child])?,
        };
        let old = (child, std::mem::replace(&mut self.parents[child], parents));
        self.cache.insert(old, std::mem::replace(&mut self.gains[child], gains));
        Ok(())
    }

    fn apply(&mut self, Move { from, to, reverse }: Move) -> Result<(), BayesError> {
        self.toggle_arc(from, to)?;
        if reverse {
            self.toggle_arc(to, from)?;
        }
        Ok(())
    }

    /// Deletes the arc if it is present, and adds it otherwise.
    fn toggle_arc(&mut self, parent: usize, child: usize) -> Result<(), BayesError> {
        let mut parents = self.parents[child].clone();
        match parents.binary_search(&parent) {
            Ok(position) => {
                parents.remove(position);
            }
            Err(position) => parents.insert(position, parent),
        }
        self.set_parents(child, parents)
    }

    /// Whether the graph is still acyclic after a move. `ancestors` describes the current graph.
    fn keeps_acyclic(&self, Move { from, to, reverse }: Move, ancestors: &BitMatrix) -> bool {
        if reverse {
            !self.parents[to].iter().any(|&other| ancestors.get(other, from))
        } else {
            !ancestors.get(from, to)
        }
    }

    /// Makes a move if the constraints allow it and it creates no cycle.
    fn try_move(&mut self, step: Move) -> Result<(), BayesError> {
        let reverse_gain = if step.reverse { self.gain(step.to, step.from) } else { 0.0 };
        let allowed = (self.gain(step.from, step.to) + reverse_gain).is_finite();
        if allowed && self.keeps_acyclic(step, &BitMatrix::ancestors(&self.parents)) {
            self.apply(step)?;
        }
        Ok(())
    }

    pub(super) fn try_to_add(&mut self, from: usize, to: usize) -> Result<(), BayesError> {
        if self.parents[to].contains(&from) {
            return Ok(());
        }
        self.try_move(Move { from, to, reverse: false })
    }

    /// Returns the best move that gains more than `min_gain` and leads to an unvisited graph, with
    /// its gain.
    fn best_move(&self, min_gain: f64, is_unvisited: impl Fn(Move) -> bool) -> Option<(Move, f64)> {
        let ancestors = BitMatrix::ancestors(&self.parents);
        let tolerance = self.problem.tolerance();
        let mut best = None;
        let mut threshold = min_gain;
        let mut consider = |step: Move, gain: f64, threshold: &mut f64| {
            if self.keeps_acyclic(step, &ancestors) && is_unvisited(step) {
                best = Some((step, gain));
                *threshold = gain + tolerance;
            }
        };
        // If both directions gain the same, the arc from the alphabetically first name wins.
        for (to, gains) in self.gains.iter().enumerate().rev() {
            if gains.max_gain > threshold {
                for (&from, &gain) in self.candidates[to].iter().zip(&gains.by_candidate) {
                    if gain > threshold {
                        consider(Move { from, to, reverse: false }, gain, &mut threshold);
                    }
                }
            }
        }
        for (to, gains) in self.gains.iter().enumerate() {
            for &(from, deletion_gain) in &gains.deletions {
                if deletion_gain + self.gains[from].max_gain > threshold
                    && let gain = deletion_gain + self.gain(to, from)
                    && gain > threshold
                {
                    consider(Move { from, to, reverse: true }, gain, &mut threshold);
                }
            }
        }
        best
    }

    /// Climbs, allowing up to `tabu_steps` consecutive non-improving moves, and ends at the best
    /// graph found.
    pub(super) fn climb(&mut self, tabu_steps: usize) -> Result<(), BayesError> {
        let tolerance = self.problem.tolerance();
        // A graph's hash is the XOR of its arcs' hashes (Zobrist hashing), so a move updates it
        // cheaply.
        let arc_hash = |from: usize, to: usize| Seed(from as u64).derive(to as u64).0;
        let move_hash = |Move { from, to, reverse }| {
            arc_hash(from, to) ^ if reverse { arc_hash(to, from) } else { 0 }
        };
        let mut graph_hash = 0;
        let mut visited = HashSet::from_iter([0]);
        let mut moves_since_best = Vec::new();
        // This is how far the current graph's score lies below the best score so far.
        let mut below_best = 0.0;
        loop {
            report_progress(self.monitor, "steps", self.steps, None)?;
            self.steps += 1;
            let may_descend = moves_since_best.len() < tabu_steps;
            let min_gain = if may_descend { f64::MIN } else { below_best + tolerance };
            let Some((step, gain)) =
                self.best_move(min_gain, |step| !visited.contains(&(graph_hash ^ move_hash(step))))
            else {
                break;
            };
            self.apply(step)?;
            graph_hash ^= move_hash(step);
            visited.insert(graph_hash);
            moves_since_best.push(step);
            below_best -= gain;
            if below_best < -tolerance {
                moves_since_best.clear();
                below_best = 0.0;
            }
        }
        // Each move is its own inverse, so replaying them backwards returns to the best graph.
        for step in moves_since_best.into_iter().rev() {
            self.apply(step)?;
        }
        Ok(())
    }

    /// Reverses or deletes some arcs near a random node, and climbs again. Restores the earlier
    /// graph if the result is worse.
    pub(super) fn restart(
        &mut self,
        tabu_steps: usize,
        rng: &mut Generator,
    ) -> Result<(), BayesError> {
        const RANDOM_MOVES: usize = 8;
        let best = self.parents.clone();
        let score = self.score();
        let all: Vec<_> = arcs::iter(&best).collect();
        let Some(&(mut node, _)) = all.choose(rng) else { return Ok(()) };
        for _ in 0..RANDOM_MOVES {
            let incident: Vec<_> = arcs::iter(&self.parents)
                .filter(|&(from, to)| from == node || to == node)
                .collect();
            let Some(&(from, to)) = incident.choose(rng) else { break };
            self.try_move(Move { from, to, reverse: rng.random() })?;
            node = if rng.random() { from } else { to };
        }
        self.climb(tabu_steps)?;
        if self.score() < score - self.problem.tolerance() {
            for (child, parents) in best.into_iter().enumerate() {
                if parents != self.parents[child] {
                    self.set_parents(child, parents)?;
                }
            }
        }
        Ok(())
    }
}
