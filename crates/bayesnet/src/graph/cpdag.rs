//! Equivalence classes, and the distance between them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Dag, arcs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
    Open,
}

/// A completed partially directed acyclic graph: the arcs that all equivalent graphs share, and the
/// edges whose direction no amount of observation can tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cpdag {
    /// The smaller name comes first.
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
    /// Edges of both that differ in their direction, or in having one.
    pub misoriented: usize,
}

impl Distance {
    /// The structural Hamming distance: the sum of the three.
    pub fn shd(&self) -> usize {
        self.missing + self.extra + self.misoriented
    }
}

impl Cpdag {
    /// The class of `dag`, among graphs in which `roots` have no parents.
    pub(crate) fn of(dag: &Dag, roots: &[usize]) -> Self {
        // Two imagined parents make a collider, and that fixes whatever it would in the real graph.
        let (mut parents, imagined) = (dag.parents.clone(), [dag.order.len(), dag.order.len() + 1]);
        roots.iter().for_each(|&root| parents[root] = imagined.into());
        parents.extend([vec![], vec![]]);
        let mut compelled = arcs::compelled(&parents, &[&imagined, &dag.order[..]].concat());
        roots.iter().for_each(|&root| compelled[root].clear());
        let compelled = compelled.concat();
        let edge = |((from, to), compelled): ((usize, usize), bool)| {
            let (from, to) = (dag.name(from), dag.name(to));
            let direction = match (compelled, from < to) {
                (false, _) => Direction::Open,
                (true, true) => Direction::Forward,
                (true, false) => Direction::Backward,
            };
            ((from.min(to).into(), from.max(to).into()), direction)
        };
        Self { edges: arcs::of(&dag.parents).zip(compelled).map(edge).collect() }
    }

    /// Whether every graph of the class has the arc `from -> to`.
    pub fn has_arc(&self, from: &str, to: &str) -> bool {
        let direction = if from < to { Direction::Forward } else { Direction::Backward };
        self.edges.get(&(from.min(to).into(), from.max(to).into())) == Some(&direction)
    }

    /// The edges without a direction, each with its smaller name first.
    pub fn undirected(&self) -> Vec<(&str, &str)> {
        let open = self.edges.iter().filter(|edge| *edge.1 == Direction::Open);
        open.map(|((first, second), _)| (first.as_str(), second.as_str())).collect()
    }

    /// How this class differs from `truth`. Nodes are matched by name.
    pub fn distance(&self, truth: &Self) -> Distance {
        let mut distance = Distance { missing: truth.edges.len(), ..Distance::default() };
        for (pair, direction) in &self.edges {
            match truth.edges.get(pair) {
                Some(wanted) => {
                    distance.missing -= 1;
                    distance.misoriented += usize::from(wanted != direction);
                }
                None => distance.extra += 1,
            }
        }
        distance
    }
}
