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
const MOST_LAG: f64 = 5.0;
/// A variable is moved no further once that has cost this, times the root of the number of rows.
/// Places beyond are hardly ever better, and their large families take the longest to score.
const DEEPEST_VALLEY: f64 = 4.0;

/// An order, and each variable's best parents among those before it.
#[derive(Clone)]
pub(super) struct Chain<'a> {
    trees: &'a Trees<'a>,
    order: Vec<usize>,
    rank: Vec<usize>,
    choices: Vec<&'a Choice>,
    rng: Generator,
}

impl<'a> Chain<'a> {
    /// Starts at a random order that keeps the required arcs.
    pub(super) fn new(
        trees: &'a Trees<'a>,
        families: &mut Families<'_>,
        seed: Seed,
    ) -> Result<Self, BayesError> {
        let mut rng = seed.rng();
        let mut order: Vec<usize> = (0..trees.problem.size()).collect();
        order.shuffle(&mut rng);
        let order = arcs::ancestry(&trees.problem.rules.required, order);
        let rank = vec![0; order.len()];
        let mut chain = Self { trees, order, rank, choices: Vec::new(), rng };
        chain.choose_all(families)?;
        (0..SETTLING_PASSES).try_for_each(|_| chain.sweep(families))?;
        Ok(chain)
    }

    fn choose_all(&mut self, families: &mut Families<'_>) -> Result<(), BayesError> {
        self.order.iter().enumerate().for_each(|(at, &node)| self.rank[node] = at);
        let (trees, rank) = (self.trees, &self.rank);
        let choose = |node| trees.best(families, node, |v| rank[v] < rank[node]);
        self.choices = (0..rank.len()).map(choose).collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Goes to where `leader` is, unless this is about as good.
    pub(super) fn follow(&mut self, leader: &Self) {
        if self.score() < leader.score() - MOST_LAG {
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
        let parents = self.parents();
        let children = arcs::children(&parents);
        let size = self.rng.random_range(2..=LARGEST_REGION);
        let mut region = vec![self.rng.random_range(0..parents.len())];
        for _ in 0..3 * size {
            let from = region[self.rng.random_range(0..region.len())];
            let degree = parents[from].len() + children[from].len();
            if degree == 0 || region.len() == size {
                break;
            }
            let next =
                parents[from].iter().chain(&children[from]).nth(self.rng.random_range(0..degree));
            region.extend(next.filter(|next| !region.contains(next)));
        }
        if region.len() < 2 {
            return Ok(());
        }
        let mut places: Vec<usize> = region.iter().map(|&node| self.rank[node]).collect();
        places.shuffle(&mut self.rng);
        places.iter().zip(&region).for_each(|(&at, &node)| self.order[at] = node);
        self.order = arcs::ancestry(&self.trees.problem.rules.required, self.order.iter().copied());
        self.choose_all(families)?;
        for _ in 0..SETTLING_PASSES {
            let start = self.score();
            let mut changed: Vec<usize> = (0..parents.len())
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
                if changes[place] < -DEEPEST_VALLEY * (trees.problem.index.rows as f64).sqrt() {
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
