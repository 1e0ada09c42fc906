//! A random walk over the orders of the variables.

use faultwise_core::{Generator, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::tree::{Choice, Trees};
use crate::BayesError;
use crate::graph::arcs;
use crate::learn::families::Families;
use crate::sample::pick;

/// The most variables that a kick shuffles.
const LARGEST_REGION: usize = 8;
/// How often variables are moved after the start, and at most after a kick.
const SETTLING_PASSES: usize = 3;
/// A walk that scores this much less than another has met a worse summit, not bad luck.
const MAX_LAG: f64 = 5.0;

/// An order, and each variable's best parents among those before it.
#[derive(Clone)]
pub(super) struct Chain<'a> {
    trees: &'a Trees<'a>,
    /// A variable is moved no further once that has cost this much.
    valley: f64,
    order: Vec<usize>,
    rank: Vec<usize>,
    choices: Vec<&'a Choice>,
    rng: Generator,
}

impl<'a> Chain<'a> {
    /// Starts at a random order that keeps the arcs of `draft`, among which are the required ones.
    pub(super) fn new(
        trees: &'a Trees<'a>,
        draft: &[Vec<usize>],
        valley: f64,
        families: &mut Families<'_>,
        seed: Seed,
    ) -> Result<Self, BayesError> {
        let mut rng = seed.rng();
        let mut order: Vec<usize> = (0..trees.problem.size()).collect();
        order.shuffle(&mut rng);
        let order = arcs::ancestry(draft, order);
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
        let choose = |node| trees.best(families, node, |v| rank[v] < rank[node]);
        let choices = (0..rank.len()).map(choose).collect::<Result<_, _>>()?;
        let mut chain = Self { trees, valley, order, rank, choices, rng };
        (0..SETTLING_PASSES).try_for_each(|_| chain.sweep(families))?;
        Ok(chain)
    }

    /// Brings the ranks and choices up to date with the order.
    fn choose_again(&mut self, families: &mut Families<'_>) -> Result<(), BayesError> {
        let (trees, mut stale) = (self.trees, Vec::new());
        for (at, &node) in self.order.iter().enumerate() {
            if std::mem::replace(&mut self.rank[node], at) != at {
                stale.push(node);
                trees.related.common(node, node, &mut stale);
            }
        }
        stale.sort_unstable();
        stale.dedup();
        for node in stale {
            self.choices[node] = trees.best(families, node, |v| self.rank[v] < self.rank[node])?;
        }
        Ok(())
    }

    /// Goes to where `leader` is, unless this is about as good.
    pub(super) fn follow(&mut self, leader: &Self) {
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
    pub(super) fn sweep(&mut self, families: &mut Families<'_>) -> Result<(), BayesError> {
        let mut nodes = self.order.clone();
        nodes.shuffle(&mut self.rng);
        nodes.into_iter().try_for_each(|node| self.relocate(families, node))
    }

    /// Shuffles a few connected variables, lets those that this affects settle, and goes back unless the
    /// result is about as good. This crosses valleys that no move of one variable can.
    pub(super) fn kick(&mut self, families: &mut Families<'_>) -> Result<(), BayesError> {
        let (before, score) =
            ((self.order.clone(), self.rank.clone(), self.choices.clone()), self.score());
        let count = self.order.len();
        let size = self.rng.random_range(2..=LARGEST_REGION);
        let mut region = vec![self.rng.random_range(0..count)];
        for _ in 0..3 * size {
            let from = region[self.rng.random_range(0..region.len())];
            let mut near = self.trees.related.row(from);
            near.retain(|&other| self.choices[other].parents.contains(&from));
            near.splice(..0, self.choices[from].parents.iter().copied());
            if near.is_empty() || region.len() == size {
                break;
            }
            let next = near[self.rng.random_range(0..near.len())];
            region.extend(Some(next).filter(|next| !region.contains(next)));
        }
        if region.len() < 2 {
            return Ok(());
        }
        let mut places: Vec<usize> = region.iter().map(|&node| self.rank[node]).collect();
        places.shuffle(&mut self.rng);
        places.iter().zip(&region).for_each(|(&at, &node)| self.order[at] = node);
        self.order = arcs::ancestry(&self.trees.problem.rules.required, self.order.iter().copied());
        self.choose_again(families)?;
        for _ in 0..SETTLING_PASSES {
            let start = self.score();
            let mut changed: Vec<usize> = (0..count)
                .filter(|&node| (self.choices[node].score - before.2[node].score).abs() > 1e-6)
                .collect();
            changed.shuffle(&mut self.rng);
            changed.into_iter().try_for_each(|node| self.relocate(families, node))?;
            if self.score() < start + 1.0 {
                break;
            }
        }
        if self.score() - score < self.rng.random::<f64>().ln() {
            (self.order, self.rank, self.choices) = before;
        }
        Ok(())
    }

    /// Draws a new place for `node`, each with a chance that grows as `exp(score)`.
    fn relocate(&mut self, families: &mut Families<'_>, node: usize) -> Result<(), BayesError> {
        let (trees, rank, here) = (self.trees, &self.rank, self.rank[node]);
        let rules = &trees.problem.rules;
        // By place: the change in score if `node` went there, its own parents then, and the new
        // parents of the variable that is there now.
        let mut changes = vec![f64::NEG_INFINITY; rank.len()];
        let mut options = vec![(self.choices[node], self.choices[node]); rank.len()];
        changes[here] = 0.0;
        for rising in [false, true] {
            let (mut others, mut own) = (0.0, self.choices[node]);
            for step in 1..=if rising { rank.len() - 1 - here } else { here } {
                let place = if rising { here + step } else { here - step };
                let passed = self.order[place];
                if !trees.related.get(node, passed) {
                    changes[place] = others + own.score - self.choices[node].score;
                    options[place] = (own, self.choices[passed]);
                    continue;
                }
                if rules.requires(passed, node) || rules.requires(node, passed) {
                    break;
                }
                let before = |v: usize| if v == node { !rising } else { rank[v] < place };
                let theirs = trees.best(families, passed, before)?;
                others += theirs.score - self.choices[passed].score;
                let end = place + usize::from(rising);
                own = trees.best(families, node, |v| rank[v] < end)?;
                changes[place] = others + own.score - self.choices[node].score;
                options[place] = (own, theirs);
                if changes[place] < -self.valley {
                    break;
                }
            }
        }
        let top = changes.iter().copied().fold(0.0, f64::max);
        // Most places are as good as the one before.
        let mut last = (f64::NAN, 0.0);
        for change in &mut changes {
            if *change != last.0 {
                last = (*change, (*change - top).exp());
            }
            *change = last.1;
        }
        let place = pick(&changes, self.rng.random::<f64>() * changes.iter().sum::<f64>());
        let span = here.min(place)..=here.max(place);
        for at in span.clone().filter(|&at| at != here) {
            self.choices[self.order[at]] = options[at].1;
        }
        self.choices[node] = options[place].0;
        self.order.remove(here);
        self.order.insert(place, node);
        span.for_each(|at| self.rank[self.order[at]] = at);
        Ok(())
    }
}
