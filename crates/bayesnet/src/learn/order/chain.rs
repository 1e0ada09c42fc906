//! One chain of the order search: a random walk over orderings of the variables.
//!
//! An ordering's score is that of the graph in which each variable has its best parents among the
//! variables before it. The walk makes two kinds of move. A *sweep* takes each variable in turn,
//! and moves it to a random position, favouring those that score well. A *perturbation* shuffles a
//! few connected variables, lets the affected ones settle, and is likely to be undone if the score
//! fell.

use faultwise_core::{Generator, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::tree::{ParentSet, Trees};
use crate::BayesError;
use crate::graph::arcs;
use crate::learn::problem::FamilyEvaluator;
use crate::sample::pick_weighted;

/// The maximum number of variables that one perturbation shuffles.
const MAX_REGION_SIZE: usize = 8;
/// The number of sweeps after the start, and the maximum number after a perturbation.
const SETTLING_PASSES: usize = 3;
/// A chain that scores this much below another is in a worse local optimum, rather than just
/// fluctuating.
const MAX_LAG: f64 = 5.0;

/// An ordering, with each variable's best parents among its predecessors.
#[derive(Clone)]
pub(super) struct Chain<'a> {
    trees: &'a Trees<'a>,
    /// When new positions are tried for a variable, the search in one direction ends once the score
    /// has dropped by this much.
    max_drop: f64,
    order: Vec<usize>,
    /// The position of each variable in `order`.
    rank: Vec<usize>,
    /// The best parents of each variable among its predecessors.
    choices: Vec<&'a ParentSet>,
    rng: Generator,
}

impl<'a> Chain<'a> {
    /// Starts from a random ordering that is consistent with `draft`, which includes the required
    /// arcs.
    pub(super) fn new(
        trees: &'a Trees<'a>,
        draft: &[Vec<usize>],
        max_drop: f64,
        evaluator: &mut FamilyEvaluator<'_>,
        seed: Seed,
    ) -> Result<Self, BayesError> {
        let mut rng = seed.rng();
        let mut order: Vec<usize> = (0..trees.problem.variable_count()).collect();
        order.shuffle(&mut rng);
        let order = arcs::ancestry(draft, order);
        let mut rank = vec![0; order.len()];
        for (position, &node) in order.iter().enumerate() {
            rank[node] = position;
        }
        let choose = |node| trees.best(evaluator, node, |other| rank[other] < rank[node]);
        let choices = (0..rank.len()).map(choose).collect::<Result<_, _>>()?;
        let mut chain = Self { trees, max_drop, order, rank, choices, rng };
        for _ in 0..SETTLING_PASSES {
            chain.sweep(evaluator)?;
        }
        Ok(chain)
    }

    /// Updates `rank` and `choices` after `order` has changed.
    fn update_choices(&mut self, evaluator: &mut FamilyEvaluator<'_>) -> Result<(), BayesError> {
        let trees = self.trees;
        let mut stale = Vec::new();
        for (position, &node) in self.order.iter().enumerate() {
            if std::mem::replace(&mut self.rank[node], position) != position {
                stale.push(node);
                trees.related.common(node, node, &mut stale);
            }
        }
        stale.sort_unstable();
        stale.dedup();
        for node in stale {
            self.choices[node] =
                trees.best(evaluator, node, |other| self.rank[other] < self.rank[node])?;
        }
        Ok(())
    }

    /// Jumps to the ordering of `leader`, unless this chain scores about as well.
    pub(super) fn catch_up_with(&mut self, leader: &Self) {
        if self.score() < leader.score() - MAX_LAG {
            *self = Self { rng: self.rng.clone(), ..leader.clone() };
        }
    }

    pub(super) fn score(&self) -> f64 {
        self.choices.iter().map(|choice| choice.score).sum()
    }

    pub(super) fn parents(&self) -> Vec<Vec<usize>> {
        self.choices.iter().map(|choice| choice.parents.clone()).collect()
    }

    /// Moves each variable once.
    pub(super) fn sweep(&mut self, evaluator: &mut FamilyEvaluator<'_>) -> Result<(), BayesError> {
        let mut nodes = self.order.clone();
        nodes.shuffle(&mut self.rng);
        for node in nodes {
            self.relocate(evaluator, node)?;
        }
        Ok(())
    }

    /// Shuffles a few connected variables, and relocates the variables that this affects. The
    /// result is accepted by the Metropolis rule. This escapes local optima that no single move can
    /// leave.
    pub(super) fn perturb(
        &mut self,
        evaluator: &mut FamilyEvaluator<'_>,
    ) -> Result<(), BayesError> {
        let old_order = self.order.clone();
        let old_rank = self.rank.clone();
        let old_choices = self.choices.clone();
        let old_score = self.score();
        let count = self.order.len();
        let size = self.rng.random_range(2..=MAX_REGION_SIZE);
        let mut region = vec![self.rng.random_range(0..count)];
        for _ in 0..3 * size {
            let from = region[self.rng.random_range(0..region.len())];
            let mut neighbours = self.trees.related.row(from);
            neighbours.retain(|&other| self.choices[other].parents.contains(&from));
            neighbours.splice(..0, self.choices[from].parents.iter().copied());
            if neighbours.is_empty() || region.len() == size {
                break;
            }
            let next = neighbours[self.rng.random_range(0..neighbours.len())];
            if !region.contains(&next) {
                region.push(next);
            }
        }
        if region.len() < 2 {
            return Ok(());
        }
        let mut positions: Vec<usize> = region.iter().map(|&node| self.rank[node]).collect();
        positions.shuffle(&mut self.rng);
        for (&position, &node) in positions.iter().zip(&region) {
            self.order[position] = node;
        }
        self.order = arcs::ancestry(&self.trees.problem.rules.required, self.order.iter().copied());
        self.update_choices(evaluator)?;
        for _ in 0..SETTLING_PASSES {
            let start = self.score();
            let mut changed: Vec<usize> = (0..count)
                .filter(|&node| (self.choices[node].score - old_choices[node].score).abs() > 1e-6)
                .collect();
            changed.shuffle(&mut self.rng);
            for node in changed {
                self.relocate(evaluator, node)?;
            }
            if self.score() < start + 1.0 {
                break;
            }
        }
        if self.score() - old_score < self.rng.random::<f64>().ln() {
            self.order = old_order;
            self.rank = old_rank;
            self.choices = old_choices;
        }
        Ok(())
    }

    /// Moves `node` to a position drawn with a probability proportional to `exp(score)`, as in
    /// Gibbs sampling.
    fn relocate(
        &mut self,
        evaluator: &mut FamilyEvaluator<'_>,
        node: usize,
    ) -> Result<(), BayesError> {
        let trees = self.trees;
        let rank = &self.rank;
        let origin = self.rank[node];
        let rules = &trees.problem.rules;
        // For each position, `changes` is the change in score if `node` moved there. `options`
        // holds two sets of parents: those that `node` would have there, and those that the
        // variable now at that position would have once `node` has passed it.
        let mut changes = vec![f64::NEG_INFINITY; rank.len()];
        let mut options = vec![(self.choices[node], self.choices[node]); rank.len()];
        changes[origin] = 0.0;
        for forward in [false, true] {
            let mut others_change = 0.0;
            let mut node_choice = self.choices[node];
            let max_steps = if forward { rank.len() - 1 - origin } else { origin };
            for step in 1..=max_steps {
                let place = if forward { origin + step } else { origin - step };
                let passed = self.order[place];
                if !trees.related.get(node, passed) {
                    changes[place] = others_change + node_choice.score - self.choices[node].score;
                    options[place] = (node_choice, self.choices[passed]);
                    continue;
                }
                if rules.requires(passed, node) || rules.requires(node, passed) {
                    break;
                }
                let before =
                    |other: usize| if other == node { !forward } else { rank[other] < place };
                let passed_choice = trees.best(evaluator, passed, before)?;
                others_change += passed_choice.score - self.choices[passed].score;
                let end = place + usize::from(forward);
                node_choice = trees.best(evaluator, node, |other| rank[other] < end)?;
                changes[place] = others_change + node_choice.score - self.choices[node].score;
                options[place] = (node_choice, passed_choice);
                if changes[place] < -self.max_drop {
                    break;
                }
            }
        }
        let max_change = changes.iter().copied().fold(0.0, f64::max);
        // Most positions have the same score as the previous one, so the last exponential is
        // reused.
        let mut last_change = f64::NAN;
        let mut last_weight = 0.0;
        let mut weights = changes;
        for weight in &mut weights {
            if *weight != last_change {
                last_change = *weight;
                last_weight = (last_change - max_change).exp();
            }
            *weight = last_weight;
        }
        let place = pick_weighted(&weights, self.rng.random::<f64>() * weights.iter().sum::<f64>());
        let span = origin.min(place)..=origin.max(place);
        for position in span.clone().filter(|&position| position != origin) {
            let (_, passed_choice) = options[position];
            self.choices[self.order[position]] = passed_choice;
        }
        let (node_choice, _) = options[place];
        self.choices[node] = node_choice;
        self.order.remove(origin);
        self.order.insert(place, node);
        for position in span {
            self.rank[self.order[position]] = position;
        }
        Ok(())
    }
}
