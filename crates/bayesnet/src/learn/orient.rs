//! Orients the edges of a *skeleton*, the undirected graph that the PC algorithm finds.
//!
//! Edges are oriented first by the user's constraints, and then as *colliders*
//! (`a -> middle <- b`). Meek's rules (1995) then orient each edge whose opposite direction would
//! create a cycle or a new collider. When no rule applies, one edge is oriented arbitrarily, and
//! the rules are tried again.

use super::constraints::ArcRules;
use crate::graph::arcs::{self, BitMatrix};

/// A partially directed graph whose directed edges never form a cycle.
pub(super) struct PartialDag {
    adjacent: BitMatrix,
    parents: Vec<Vec<usize>>,
}

impl PartialDag {
    /// Creates undirected edges between `dependents`, and adds the required arcs.
    pub(super) fn new(rules: &ArcRules, dependents: &[Vec<(usize, f64)>]) -> Self {
        let adjacent = BitMatrix::new(dependents.len());
        let mut graph = Self { adjacent, parents: rules.required.clone() };
        for (from, to) in arcs::iter(&rules.required) {
            graph.add_edge(from, to);
        }
        for (node, neighbours) in dependents.iter().enumerate() {
            for &(neighbour, _) in neighbours {
                graph.add_edge(neighbour, node);
            }
        }
        graph
    }

    /// Orients the edges that the constraints allow in only one direction.
    pub(super) fn apply_constraints(&mut self, rules: &ArcRules) {
        for to in 0..self.parents.len() {
            for from in self.neighbours(to).into_iter().filter(|&from| !rules.allows(to, from)) {
                self.orient(from, to);
            }
        }
    }

    pub(super) fn neighbours(&self, node: usize) -> Vec<usize> {
        self.adjacent.row(node)
    }

    pub(super) fn adjacent(&self, a: usize, b: usize) -> bool {
        self.adjacent.get(a, b)
    }

    fn add_edge(&mut self, a: usize, b: usize) {
        self.adjacent.set(a, b, true);
        self.adjacent.set(b, a, true);
    }

    pub(super) fn remove_edge(&mut self, a: usize, b: usize) {
        self.adjacent.set(a, b, false);
        self.adjacent.set(b, a, false);
    }

    fn is_undirected(&self, a: usize, b: usize) -> bool {
        self.adjacent(a, b) && !self.parents[a].contains(&b) && !self.parents[b].contains(&a)
    }

    fn has_path(&self, from: usize, to: usize) -> bool {
        arcs::ancestry(&self.parents, [to]).contains(&from)
    }

    /// Orients an undirected edge, unless that would create a cycle. Returns whether it did.
    fn orient(&mut self, from: usize, to: usize) -> bool {
        let possible = self.is_undirected(from, to) && !self.has_path(to, from);
        if possible {
            self.parents[to].push(from);
        }
        possible
    }

    /// Orients `a -> middle <- b`, unless either arc conflicts with the existing arcs.
    pub(super) fn orient_collider(&mut self, a: usize, middle: usize, b: usize) {
        if !self.has_path(middle, a) && !self.has_path(middle, b) {
            self.orient(a, middle);
            self.orient(b, middle);
        }
    }

    /// Whether one of Meek's first three rules orients the undirected edge as `from -> to`.
    fn is_forced(&self, from: usize, to: usize) -> bool {
        let between = || self.parents[to].iter().filter(|&&other| self.is_undirected(from, other));
        self.parents[from].iter().any(|&parent| !self.adjacent(parent, to))
            || self.parents[to].iter().any(|&other| self.parents[other].contains(&from))
            || between().any(|&a| between().any(|&b| a < b && !self.adjacent(a, b)))
    }

    /// Orients every edge, by Meek's rules where possible and arbitrarily otherwise. Returns each
    /// node's parents.
    pub(super) fn into_parents(mut self) -> Vec<Vec<usize>> {
        let nodes = 0..self.parents.len();
        let both_ways = nodes.flat_map(|a| self.neighbours(a).into_iter().map(move |b| (a, b)));
        let mut undirected: Vec<(usize, usize)> = both_ways.collect();
        loop {
            undirected.retain(|&(a, b)| self.is_undirected(a, b));
            let Some(&(first, second)) = undirected.first() else { return self.parents };
            let mut forced = false;
            for &(from, to) in &undirected {
                forced |= self.is_forced(from, to) && self.orient(from, to);
            }
            if !forced && !self.orient(first, second) {
                self.orient(second, first);
            }
        }
    }
}
