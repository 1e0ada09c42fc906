//! A variable's best parents among any set of predecessors, remembered as a grow-shrink tree
//! (Andrews et al. 2023) in which paths to the same set meet again.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::BayesError;
use crate::graph::arcs::Relation;
use crate::learn::families::{Families, Problem, rank};

/// Some parents, and their score less what their arcs cost.
pub(super) struct Choice {
    pub parents: Vec<usize>,
    pub score: f64,
}

/// A set of parents on the way of a greedy search. All that it remembers depends on that set alone,
/// so threads can share it.
struct Node {
    /// Sorted.
    parents: Vec<usize>,
    score: f64,
    /// Each further parent that raises the score, the best first.
    branches: Vec<(usize, OnceLock<Arc<Node>>)>,
    /// What is left when the parents that have become useless are dropped.
    shrunk: OnceLock<Choice>,
}

pub(super) struct Trees<'a> {
    pub problem: &'a Problem<'a>,
    pools: Vec<Vec<usize>>,
    /// The pairs of which one is in the pool of the other, or its required parent.
    pub related: Relation,

    arc_cost: f64,
    roots: Vec<OnceLock<Arc<Node>>>,
    nodes: Vec<Mutex<HashMap<Vec<usize>, Arc<Node>>>>,
}

impl<'a> Trees<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, pools: Vec<Vec<usize>>, arc_cost: f64) -> Self {
        let mut related = Relation::new(pools.len());
        for (a, b) in [&pools, &problem.rules.required]
            .into_iter()
            .flat_map(|all| crate::graph::arcs::of(all))
        {
            related.set(a, b, true);
            related.set(b, a, true);
        }
        let (roots, nodes) = pools.iter().map(|_| Default::default()).unzip();
        Self { problem, pools, related, arc_cost, roots, nodes }
    }

    /// Adds the best parent that is `available` until none helps, then drops those that do harm.
    #[inline]
    pub(super) fn best(
        &self,
        families: &mut Families<'_>,
        child: usize,
        available: impl Fn(usize) -> bool,
    ) -> Result<&Choice, BayesError> {
        let mut node: &Node = match self.roots[child].get() {
            Some(root) => root,
            None => self.link(
                families,
                &self.roots[child],
                child,
                &[&self.problem.rules.required[child]],
            )?,
        };
        while let Some((added, next)) = node.branches.iter().find(|branch| available(branch.0)) {
            node = match next.get() {
                Some(next) => next,
                None => self.link(families, next, child, &[&node.parents, &[*added]])?,
            };
        }
        node.shrunk.get().map_or_else(|| self.shrink(families, node, child), Ok)
    }

    /// Points `link` to the node of the union of `parts`.
    #[cold]
    fn link<'n>(
        &self,
        families: &mut Families<'_>,
        link: &'n OnceLock<Arc<Node>>,
        child: usize,
        parts: &[&[usize]],
    ) -> Result<&'n Node, BayesError> {
        let mut parents = parts.concat();
        parents.sort_unstable();
        let nodes = || self.nodes[child].lock().unwrap_or_else(PoisonError::into_inner);
        let known = nodes().get(&parents).cloned();
        let node = match known {
            Some(node) => node,
            None => {
                let node = Arc::new(self.grow(families, child, parents.clone())?);
                Arc::clone(nodes().entry(parents).or_insert(node))
            }
        };
        Ok(link.get_or_init(|| node))
    }

    fn grow(
        &self,
        families: &mut Families<'_>,
        child: usize,
        parents: Vec<usize>,
    ) -> Result<Node, BayesError> {
        let (score, mut better) = (families.selected(child, &parents)?, Vec::new());
        for &other in self.pools[child].iter().filter(|other| !parents.contains(other)) {
            let gain = families.with(child, &parents, other)? - score;
            better.extend((gain > self.arc_cost).then(|| (rank(self.problem, gain), other)));
        }
        better.sort_unstable();
        let branches = better.into_iter().map(|(_, other)| (other, OnceLock::new())).collect();
        let score = score - self.arc_cost * parents.len() as f64;
        Ok(Node { parents, score, branches, shrunk: OnceLock::new() })
    }

    #[cold]
    fn shrink<'n>(
        &self,
        families: &mut Families<'_>,
        node: &'n Node,
        child: usize,
    ) -> Result<&'n Choice, BayesError> {
        let mut choice = Choice { parents: node.parents.clone(), score: node.score };
        loop {
            let mut worst = None;
            let cost = self.arc_cost * (choice.parents.len() as f64 - 1.0);
            for (at, &parent) in choice.parents.iter().enumerate().rev() {
                if !self.problem.rules.requires(parent, child)
                    && let score = families.without(child, &choice.parents, parent)? - cost
                    && score > choice.score + self.problem.tolerance()
                {
                    (worst, choice.score) = (Some(at), score);
                }
            }
            let Some(at) = worst else { return Ok(node.shrunk.get_or_init(|| choice)) };
            choice.parents.remove(at);
        }
    }
}
