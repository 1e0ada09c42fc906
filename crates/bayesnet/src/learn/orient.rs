//! Directing the edges of a skeleton.

use super::constraints::Rules;
use crate::graph::arcs::{self, Relation};

/// Edges, of which some have a direction. The directed ones never form a cycle.
pub(super) struct Pattern {
    adjacent: Relation,
    parents: Vec<Vec<usize>>,
}

impl Pattern {
    /// Edges between `dependents`, and the required arcs.
    pub(super) fn new(rules: &Rules, dependents: &[Vec<(usize, f64)>]) -> Self {
        let adjacent = Relation::new(dependents.len());
        let mut pattern = Self { adjacent, parents: rules.required.clone() };
        let edges = (0..).zip(dependents).flat_map(|(to, own)| own.iter().map(move |e| (e.0, to)));
        for (from, to) in arcs::of(&rules.required).chain(edges) {
            pattern.adjacent.set(from, to, true);
            pattern.adjacent.set(to, from, true);
        }
        pattern
    }

    /// Directs the edges that are allowed only one way.
    pub(super) fn obey(&mut self, rules: &Rules) {
        for to in 0..self.parents.len() {
            for from in self.neighbours(to).into_iter().filter(|&from| !rules.allows(to, from)) {
                self.direct(from, to);
            }
        }
    }

    pub(super) fn neighbours(&self, node: usize) -> Vec<usize> {
        self.adjacent.row(node)
    }

    pub(super) fn adjacent(&self, a: usize, b: usize) -> bool {
        self.adjacent.get(a, b)
    }

    pub(super) fn separate(&mut self, a: usize, b: usize) {
        self.adjacent.set(a, b, false);
        self.adjacent.set(b, a, false);
    }

    fn is_open(&self, a: usize, b: usize) -> bool {
        self.adjacent(a, b) && !self.parents[a].contains(&b) && !self.parents[b].contains(&a)
    }

    fn leads(&self, from: usize, to: usize) -> bool {
        arcs::ancestry(&self.parents, [to]).contains(&from)
    }

    /// Directs an open edge, unless that would close a cycle. Tells whether it did.
    fn direct(&mut self, from: usize, to: usize) -> bool {
        let possible = self.is_open(from, to) && !self.leads(to, from);
        self.parents[to].extend(possible.then_some(from));
        possible
    }

    /// Directs `a -> middle <- b`, unless either conflicts with the arcs so far.
    pub(super) fn collide(&mut self, a: usize, middle: usize, b: usize) {
        if !self.leads(middle, a) && !self.leads(middle, b) {
            self.direct(a, middle);
            self.direct(b, middle);
        }
    }

    /// Whether one of Meek's first three rules directs the open edge `from - to` this way.
    fn is_forced(&self, from: usize, to: usize) -> bool {
        let between = || self.parents[to].iter().filter(|&&other| self.is_open(from, other));
        self.parents[from].iter().any(|&above| !self.adjacent(above, to))
            || self.parents[to].iter().any(|&other| self.parents[other].contains(&from))
            || between().any(|&a| between().any(|&b| a < b && !self.adjacent(a, b)))
    }

    /// Directs every edge, and gives each node's parents.
    pub(super) fn into_parents(mut self) -> Vec<Vec<usize>> {
        let nodes = 0..self.parents.len();
        let both_ways = nodes.flat_map(|a| self.neighbours(a).into_iter().map(move |b| (a, b)));
        let mut open: Vec<(usize, usize)> = both_ways.collect();
        loop {
            open.retain(|&(a, b)| self.is_open(a, b));
            let Some(&(first, second)) = open.first() else { return self.parents };
            let mut forced = false;
            for &(from, to) in &open {
                forced |= self.is_forced(from, to) && self.direct(from, to);
            }
            if !forced && !self.direct(first, second) {
                self.direct(second, first);
            }
        }
    }
}
