//! The state of a hill climb.

use std::sync::Arc;

use faultwise_core::{Generator, Monitor, Seed};
use foldhash::{HashMap, HashSet};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::families::{Families, Problem, Rating};
use crate::BayesError;
use crate::error::go_on;
use crate::graph::arcs::{self, Relation};

/// The memory of gains is emptied when it holds this many numbers.
const MAX_REMEMBERED: usize = 1 << 24;
/// Rows times candidates that are worth sharing between threads.
const PARALLEL_FROM: usize = 1 << 22;

/// What one family scores, and what it would gain by adding or deleting each candidate parent.
struct Gains {
    score: f64,
    by_candidate: Vec<f64>,
    /// Those of the parents again.
    deletions: Vec<(usize, f64)>,
    /// The largest of them.
    bound: f64,
}

#[derive(Clone, Copy)]
struct Move {
    from: usize,
    to: usize,
    /// Whether the arc is turned round, rather than added or deleted.
    reverse: bool,
}

pub(super) struct Climber<'a> {
    problem: &'a Problem<'a>,
    rating: &'a Rating,
    monitor: &'a dyn Monitor,
    families: Families<'a>,
    /// Sorted, as are the parents.
    candidates: Vec<Vec<usize>>,
    pub parents: Vec<Vec<usize>>,
    gains: Vec<Arc<Gains>>,
    remembered: HashMap<(usize, Vec<usize>), Arc<Gains>>,
    steps: usize,
}

impl Gains {
    fn new(
        families: &mut Families<'_>,
        (problem, rating): (&Problem<'_>, &Rating),
        child: usize,
        parents: &[usize],
        candidates: &[usize],
    ) -> Result<Arc<Self>, BayesError> {
        let score = families.selected(child, parents)?;
        let additions =
            |families: &mut Families<'_>, some: &[usize]| -> Result<Vec<f64>, BayesError> {
                let gain = |&other: &usize| match parents.contains(&other) {
                    true => Ok(f64::NEG_INFINITY),
                    false => Ok(families.with(child, parents, other)? - score),
                };
                some.iter().map(gain).collect()
            };
        let threads = rayon::current_num_threads();
        let mut by_candidate =
            if threads > 1 && problem.index.rows * candidates.len() > PARALLEL_FROM {
                let parts = candidates.par_chunks(candidates.len().div_ceil(threads));
                let parts = parts.map(|some| additions(&mut Families::new(problem, rating), some));
                parts.collect::<Result<Vec<_>, _>>()?.concat()
            } else {
                additions(families, candidates)?
            };
        let mut deletions = Vec::new();
        for &parent in parents.iter().rev().filter(|&&p| !problem.rules.requires(p, child)) {
            let at = candidates.binary_search(&parent).expect("a parent is a candidate");
            by_candidate[at] = families.without(child, parents, parent)? - score;
            deletions.insert(0, (parent, by_candidate[at]));
        }
        let bound = by_candidate.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Ok(Arc::new(Self { score, by_candidate, deletions, bound }))
    }
}

impl<'a> Climber<'a> {
    /// Starts at the required arcs.
    pub(super) fn new(
        problem: &'a Problem<'a>,
        rating: &'a Rating,
        candidates: Vec<Vec<usize>>,
        monitor: &'a dyn Monitor,
    ) -> Result<Self, BayesError> {
        let parents = problem.rules.required.clone();
        let first = |families: &mut Families<'_>, child: usize| {
            Gains::new(families, (problem, rating), child, &parents[child], &candidates[child])
        };
        let children = (0..problem.size()).into_par_iter().with_min_len(problem.grain());
        let gains = children
            .map_init(|| Families::new(problem, rating), first)
            .collect::<Result<_, _>>()?;
        let (families, remembered) = (Families::new(problem, rating), HashMap::default());
        Ok(Self {
            problem,
            rating,
            monitor,
            families,
            candidates,
            parents,
            gains,
            remembered,
            steps: 0,
        })
    }

    fn score(&self) -> f64 {
        self.gains.iter().map(|gains| gains.score).sum()
    }

    /// The gain of adding or deleting an arc, or minus infinity if that is not allowed.
    fn gain(&self, from: usize, to: usize) -> f64 {
        let at = self.candidates[to].binary_search(&from);
        at.map_or(f64::NEG_INFINITY, |at| self.gains[to].by_candidate[at])
    }

    fn set_parents(&mut self, child: usize, parents: Vec<usize>) -> Result<(), BayesError> {
        if self.remembered.len() * self.parents.len() > MAX_REMEMBERED {
            self.remembered.clear();
        }
        let key = (child, parents);
        let gains = match self.remembered.get(&key) {
            Some(gains) => Arc::clone(gains),
            None => {
                let (task, candidates) = ((self.problem, self.rating), &self.candidates[child]);
                Gains::new(&mut self.families, task, child, &key.1, candidates)?
            }
        };
        let old = (child, std::mem::replace(&mut self.parents[child], key.1));
        self.remembered.insert(old, std::mem::replace(&mut self.gains[child], gains));
        Ok(())
    }

    fn apply(&mut self, Move { from, to, reverse }: Move) -> Result<(), BayesError> {
        for (parent, child) in [(from, to), (to, from)].into_iter().take(1 + usize::from(reverse)) {
            let mut parents = self.parents[child].clone();
            match parents.binary_search(&parent) {
                Ok(at) => _ = parents.remove(at),
                Err(at) => parents.insert(at, parent),
            }
            self.set_parents(child, parents)?;
        }
        Ok(())
    }

    fn keeps_acyclic(&self, Move { from, to, reverse }: Move, ancestors: &Relation) -> bool {
        if reverse {
            !self.parents[to].iter().any(|&other| ancestors.get(other, from))
        } else {
            !ancestors.get(from, to)
        }
    }

    fn try_move(&mut self, step: Move) -> Result<(), BayesError> {
        let back = if step.reverse { self.gain(step.to, step.from) } else { 0.0 };
        let allowed = (self.gain(step.from, step.to) + back).is_finite();
        if allowed && self.keeps_acyclic(step, &Relation::ancestors(&self.parents)) {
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

    /// The best move that gains more than `least` and is `fresh`, and its gain.
    fn best_move(&self, least: f64, fresh: impl Fn(Move) -> bool) -> Option<(Move, f64)> {
        let (ancestors, tolerance) = (Relation::ancestors(&self.parents), self.problem.tolerance());
        let (mut best, mut bar) = (None, least);
        let mut consider = |step: Move, gain: f64, bar: &mut f64| {
            if self.keeps_acyclic(step, &ancestors) && fresh(step) {
                (best, *bar) = (Some((step, gain)), gain + tolerance);
            }
        };
        // Of two directions that gain the same, the arc from the first name wins.
        for (to, gains) in self.gains.iter().enumerate().rev() {
            if gains.bound > bar {
                for (&from, &gain) in self.candidates[to].iter().zip(&gains.by_candidate) {
                    if gain > bar {
                        consider(Move { from, to, reverse: false }, gain, &mut bar);
                    }
                }
            }
        }
        for (to, gains) in self.gains.iter().enumerate() {
            for &(from, loss) in &gains.deletions {
                if loss + self.gains[from].bound > bar
                    && let gain = loss + self.gain(to, from)
                    && gain > bar
                {
                    consider(Move { from, to, reverse: true }, gain, &mut bar);
                }
            }
        }
        best
    }

    /// Climbs, with up to `patience` steps in a row that find no better graph, and ends at the best.
    pub(super) fn climb(&mut self, patience: usize) -> Result<(), BayesError> {
        let tolerance = self.problem.tolerance();
        // A graph is known by the XOR of its arcs' marks.
        let mark = |from: usize, to: usize| Seed(from as u64).derive(to as u64).0;
        let change =
            |Move { from, to, reverse }| mark(from, to) ^ if reverse { mark(to, from) } else { 0 };
        let (mut graph, mut seen) = (0, HashSet::from_iter([0]));
        let (mut since_best, mut below_best) = (Vec::new(), 0.0);
        loop {
            go_on(self.monitor, "steps", self.steps, None)?;
            self.steps += 1;
            let may_descend = since_best.len() < patience;
            let least = if may_descend { f64::MIN } else { below_best + tolerance };
            let Some((step, gain)) =
                self.best_move(least, |step| !seen.contains(&(graph ^ change(step))))
            else {
                break;
            };
            self.apply(step)?;
            graph ^= change(step);
            seen.insert(graph);
            since_best.push(step);
            below_best -= gain;
            if below_best < -tolerance {
                (since_best, below_best) = (Vec::new(), 0.0);
            }
        }
        // Each move undoes itself.
        since_best.into_iter().rev().try_for_each(|step| self.apply(step))
    }

    /// Turns or deletes some arcs around one node and climbs again. Goes back if that is no better.
    pub(super) fn restart(
        &mut self,
        patience: usize,
        rng: &mut Generator,
    ) -> Result<(), BayesError> {
        const CHANGES: usize = 8;
        let (best, score) = (self.parents.clone(), self.score());
        let all: Vec<_> = arcs::of(&best).collect();
        let Some(&(mut node, _)) = all.choose(rng) else { return Ok(()) };
        for _ in 0..CHANGES {
            let near: Vec<_> =
                arcs::of(&self.parents).filter(|a| a.0 == node || a.1 == node).collect();
            let Some(&(from, to)) = near.choose(rng) else { break };
            self.try_move(Move { from, to, reverse: rng.random() })?;
            node = if rng.random() { from } else { to };
        }
        self.climb(patience)?;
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
