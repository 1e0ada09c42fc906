//! Markov equivalence classes of graphs, and the structural Hamming distance between them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Dag, arcs};

/// The direction of an edge whose two ends are in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// The edge points from the first end to the second.
    Forward,
    Backward,
    Undirected,
}

impl Direction {
    /// Returns the direction that an arc has in its equivalence class.
    pub(crate) fn new(is_compelled: bool, points_to_second: bool) -> Self {
        if !is_compelled {
            Self::Undirected
        } else if points_to_second {
            Self::Forward
        } else {
            Self::Backward
        }
    }
}

/// A completed partially directed acyclic graph (CPDAG), which represents a Markov equivalence
/// class. It has the arcs that all equivalent graphs share, and undirected edges where
/// observational data cannot determine the direction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cpdag {
    /// The edges, keyed by their ends in alphabetical order.
    edges: BTreeMap<(String, String), Direction>,
}

/// How a [`Cpdag`] differs from the true one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Distance {
    /// Edges that only the true graph has.
    pub missing: usize,
    /// Edges that the true graph lacks.
    pub extra: usize,
    /// Edges that both graphs have, but that differ in direction or are directed in only one.
    pub misoriented: usize,
}

impl Distance {
    /// Returns the structural Hamming distance, which is the sum of the three counts.
    pub fn shd(&self) -> usize {
        self.missing + self.extra + self.misoriented
    }
}

impl Cpdag {
    /// Returns the equivalence class of `dag`, among the graphs in which `roots` have no parents.
    pub(crate) fn from_dag(dag: &Dag, roots: &[usize]) -> Self {
        // Each root gets two dummy parents. The resulting collider compels the same arcs as the
        // constraint would.
        let mut parents = dag.parents.clone();
        let dummies = [dag.order.len(), dag.order.len() + 1];
        for &root in roots {
            parents[root] = dummies.into();
        }
        parents.extend([vec![], vec![]]);
        let mut compelled = arcs::compelled(&parents, &[&dummies, &dag.order[..]].concat());
        for &root in roots {
            compelled[root].clear();
        }
        let compelled = compelled.concat();
        let edge = |((from, to), compelled): ((usize, usize), bool)| {
            let from = dag.name(from);
            let to = dag.name(to);
            let direction = Direction::new(compelled, from < to);
            ((from.min(to).into(), from.max(to).into()), direction)
        };
        Self { edges: arcs::iter(&dag.parents).zip(compelled).map(edge).collect() }
    }

    /// Whether every graph of the class has the arc `from -> to`.
    pub fn has_arc(&self, from: &str, to: &str) -> bool {
        let direction = if from < to { Direction::Forward } else { Direction::Backward };
        self.edges.get(&(from.min(to).into(), from.max(to).into())) == Some(&direction)
    }

    /// Returns the undirected edges, each with its ends in alphabetical order.
    pub fn undirected(&self) -> Vec<(&str, &str)> {
        let undirected =
            self.edges.iter().filter(|&(_, &direction)| direction == Direction::Undirected);
        undirected.map(|((first, second), _)| (first.as_str(), second.as_str())).collect()
    }

    /// Compares this class with `truth`. Nodes are matched by name.
    pub fn distance(&self, truth: &Self) -> Distance {
        let mut distance = Distance { missing: truth.edges.len(), ..Distance::default() };
        for (pair, direction) in &self.edges {
            match truth.edges.get(pair) {
                Some(true_direction) => {
                    distance.missing -= 1;
                    distance.misoriented += usize::from(true_direction != direction);
                }
                None => distance.extra += 1,
            }
        }
        distance
    }
}
