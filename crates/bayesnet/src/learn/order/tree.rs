//! Finds and caches a variable's best parents among any set of predecessors.
//!
//! The cache is a grow-shrink tree (Andrews et al. 2023). Each node is a set of parents, and each
//! branch adds one more. A lookup starts at the root, and keeps following the best branch whose
//! parent is among the predecessors (the grow phase). It then removes the parents that no longer
//! raise the score (the shrink phase). Nodes are created on first use, and paths that lead to the
//! same set share one node.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::BayesError;
use crate::graph::arcs::BitMatrix;
use crate::learn::problem::{FamilyEvaluator, Problem, descending_key};

/// A set of parents, and its score minus the cost of its arcs.
pub(super) struct ParentSet {
    pub parents: Vec<usize>,
    pub score: f64,
}

/// A set of parents that the greedy search has reached. Its contents depend only on that set, so
/// threads can share it.
struct Node {
    /// The parents in ascending order.
    parents: Vec<usize>,
    score: f64,
    /// Each additional parent that raises the score, best first, with the node that it leads to.
    branches: Vec<(usize, OnceLock<Arc<Node>>)>,
    /// The result of the shrink phase, which removes the parents that have become useless.
    shrunk: OnceLock<ParentSet>,
}

/// The grow-shrink tree of each variable.
pub(super) struct Trees<'a> {
    pub problem: &'a Problem<'a>,
    /// The candidate parents of each variable.
    pools: Vec<Vec<usize>>,
    /// The pairs in which one variable is in the other's pool, or is its required parent.
    pub related: BitMatrix,
    arc_cost: f64,
    roots: Vec<OnceLock<Arc<Node>>>,
    /// For each variable, the nodes that exist so far, by their parents.
    nodes: Vec<Mutex<HashMap<Vec<usize>, Arc<Node>>>>,
}

impl<'a> Trees<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, pools: Vec<Vec<usize>>, arc_cost: f64) -> Self {
        let mut related = BitMatrix::new(pools.len());
        for (a, b) in [&pools, &problem.rules.required]
            .into_iter()
            .flat_map(|all| crate::graph::arcs::iter(all))
        {
            related.set(a, b, true);
            related.set(b, a, true);
        }
        let (roots, nodes) = pools.iter().map(|_| Default::default()).unzip();
        Self { problem, pools, related, arc_cost, roots, nodes }
    }

    /// Adds the best `available` parent until none raises the score, and then removes those that
    /// lower it.
    #[inline]
    pub(super) fn best(
        &self,
        evaluator: &mut FamilyEvaluator<'_>,
        child: usize,
        available: impl Fn(usize) -> bool,
    ) -> Result<&ParentSet, BayesError> {
        let mut node: &Node = match self.roots[child].get() {
            Some(root) => root,
            None => self.link(
                evaluator,
                &self.roots[child],
                child,
                &[&self.problem.rules.required[child]],
            )?,
        };
        while let Some((added, next)) = node.branches.iter().find(|&&(parent, _)| available(parent))
        {
            node = match next.get() {
                Some(next) => next,
                None => self.link(evaluator, next, child, &[&node.parents, &[*added]])?,
            };
        }
        match node.shrunk.get() {
            Some(choice) => Ok(choice),
            None => self.shrink(evaluator, node, child),
        }
    }

    /// Points `link` to the node whose parents are the union of `parts`, and creates that node if
    /// needed.
    #[cold]
    fn link<'n>(
        &self,
        evaluator: &mut FamilyEvaluator<'_>,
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
                let node = Arc::new(self.grow(evaluator, child, parents.clone())?);
                Arc::clone(nodes().entry(parents).or_insert(node))
            }
        };
        Ok(link.get_or_init(|| node))
    }

    /// Creates the node for these `parents`, with a branch for each candidate that is worth adding.
    fn grow(
        &self,
        evaluator: &mut FamilyEvaluator<'_>,
        child: usize,
        parents: Vec<usize>,
    ) -> Result<Node, BayesError> {
        let score = evaluator.score_and_select(child, &parents)?;
        let mut better = Vec::new();
        for &other in self.pools[child].iter().filter(|other| !parents.contains(other)) {
            let gain = evaluator.score_with(child, &parents, other)? - score;
            if gain > self.arc_cost {
                better.push((descending_key(self.problem, gain), other));
            }
        }
        better.sort_unstable();
        let branches = better.into_iter().map(|(_, other)| (other, OnceLock::new())).collect();
        let score = score - self.arc_cost * parents.len() as f64;
        Ok(Node { parents, score, branches, shrunk: OnceLock::new() })
    }

    /// Removes parents from `node` for as long as that raises the score, and caches the result.
    #[cold]
    fn shrink<'n>(
        &self,
        evaluator: &mut FamilyEvaluator<'_>,
        node: &'n Node,
        child: usize,
    ) -> Result<&'n ParentSet, BayesError> {
        let mut choice = ParentSet { parents: node.parents.clone(), score: node.score };
        loop {
            let mut worst = None;
            let cost = self.arc_cost * (choice.parents.len() as f64 - 1.0);
            for (position, &parent) in choice.parents.iter().enumerate().rev() {
                if !self.problem.rules.requires(parent, child)
                    && let score = evaluator.score_without(child, &choice.parents, parent)? - cost
                    && score > choice.score + self.problem.tolerance()
                {
                    worst = Some(position);
                    choice.score = score;
                }
            }
            let Some(position) = worst else { return Ok(node.shrunk.get_or_init(|| choice)) };
            choice.parents.remove(position);
        }
    }
}
