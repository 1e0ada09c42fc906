//! The PC-stable algorithm, which learns a graph from independence tests alone.
//!
//! It starts with an edge between every two dependent variables. It removes an edge if its ends are
//! independent given some of their neighbours, which are called its *separating set*. The
//! undirected graph that remains is the *skeleton*.
//!
//! If `a` and `b` are not adjacent, and a common neighbour is not in their separating set, the
//! three form a *collider* `a -> middle <- b`. The colliders are oriented first, and [`PartialDag`]
//! orients the remaining edges.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use faultwise_core::Monitor;
use rayon::prelude::*;

use super::orient::PartialDag;
use super::problem::Problem;
use super::{StructureLearner, subsets};
use crate::error::report_progress;
use crate::independence::Tester;
use crate::{BayesError, Constraints, Dag, Data, Mmpc, Test};

/// The order-independent PC algorithm (Colombo and Maathuis 2014).
///
/// It removes the edge between two variables if some set of their neighbours makes them
/// independent, trying larger and larger sets. Among the separating sets of one size it keeps the
/// one with the largest p-value, and a conflict between colliders also goes to the larger p-value.
/// Edges that Meek's rules leave undirected are oriented without adding a collider where possible,
/// and [`Dag::cpdag`] tells which they are. If the number of parents is limited, a variable keeps
/// its strongest ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PcStable(Mmpc);

/// A separating set for a pair of variables, and the `ln p` of its test.
#[derive(Clone)]
struct Separation {
    given: Vec<usize>,
    ln_p: f64,
}

/// The separating set of each pair whose edge was removed, keyed by the pair in ascending order.
type Separations = BTreeMap<(usize, usize), Separation>;

/// A collider `first -> middle <- second`.
struct Collider {
    first: usize,
    middle: usize,
    second: usize,
    /// The `ln p` of the test that separated the two parents.
    ln_p: f64,
}

impl PcStable {
    /// Creates PC-stable with Pearson's test, adjusted degrees of freedom, and a significance level
    /// of 0.05.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the independence test.
    #[must_use]
    pub fn test(self, test: Test) -> Self {
        Self(self.0.test(test))
    }

    /// Sets the significance level. A p-value above it counts as independence.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self(self.0.alpha(alpha))
    }

    /// Sets the maximum size of a conditioning set. The default is as for [`Mmpc::max_given`].
    #[must_use]
    pub fn max_given(self, max: usize) -> Self {
        Self(self.0.max_given(max))
    }

    /// Returns, for each neighbour of `target`, the set of `size` other neighbours that comes
    /// closest to making the two independent.
    fn best_separations(
        &self,
        tester: &mut Tester<'_>,
        target: usize,
        neighbours: &[usize],
        size: usize,
    ) -> Vec<Separation> {
        let untested = Separation { given: Vec::new(), ln_p: f64::NEG_INFINITY };
        let mut best_separations = vec![untested; neighbours.len()];
        _ = subsets::for_each_subset::<()>(&mut Vec::new(), neighbours, size, &mut |given| {
            tester.select(given, target);
            for (other, so_far) in neighbours.iter().zip(&mut best_separations) {
                if !given.contains(other)
                    && let ln_p = tester.run(*other).ln_p
                    && ln_p > so_far.ln_p
                {
                    *so_far = Separation { given: given.into(), ln_p };
                }
            }
            ControlFlow::Continue(())
        });
        best_separations
    }
    /// Removes from `graph` each edge whose ends some set of their neighbours makes independent.
    fn find_skeleton(
        &self,
        problem: &Problem<'_>,
        graph: &mut PartialDag,
        monitor: &dyn Monitor,
    ) -> Result<Separations, BayesError> {
        let ln_alpha = self.0.ln_alpha()?;
        let rules = &problem.rules;
        let mut separations = Separations::new();
        for size in 1.. {
            report_progress(monitor, "sizes of sets", size, None)?;
            let has_enough_neighbours = |neighbours: &Vec<usize>| {
                size <= subsets::max_size(neighbours.len().saturating_sub(1), self.0.max_given)
            };
            // All tests with sets of one size use the neighbours as they were before that size.
            // This makes the result independent of the order of the variables ("stable").
            let frozen =
                (0..problem.variable_count()).map(|target| (target, graph.neighbours(target)));
            let frozen: Vec<_> =
                frozen.filter(|(_, neighbours)| has_enough_neighbours(neighbours)).collect();
            if frozen.is_empty() {
                break;
            }
            let tester = || Tester::new(self.0.test, &problem.index);
            let found: Vec<_> = (frozen.par_iter())
                .map_init(tester, |tester, (target, neighbours)| {
                    self.best_separations(tester, *target, neighbours, size)
                })
                .collect();
            for ((target, neighbours), best_separations) in frozen.into_iter().zip(found) {
                for (other, separation) in neighbours.into_iter().zip(best_separations) {
                    let required = rules.requires(target, other) || rules.requires(other, target);
                    let pair = (target.min(other), target.max(other));
                    let threshold = separations.get(&pair).map_or(ln_alpha, |old| old.ln_p);
                    if !required && separation.ln_p > threshold {
                        graph.remove_edge(target, other);
                        separations.insert(pair, separation);
                    }
                }
            }
        }
        Ok(separations)
    }
}

/// Finds each pair of non-adjacent nodes with a common neighbour that is not in their separating
/// set.
fn find_colliders(
    problem: &Problem<'_>,
    graph: &PartialDag,
    separations: &Separations,
) -> Vec<Collider> {
    let rules = &problem.rules;
    let mut colliders = Vec::new();
    for middle in 0..problem.variable_count() {
        let neighbours = graph.neighbours(middle);
        for (position, &first) in neighbours.iter().enumerate() {
            for &second in &neighbours[position + 1..] {
                // A pair that the constraints keep apart was never tested, so it is no
                // evidence for a collider.
                let was_tested = rules.allows(first, second) || rules.allows(second, first);
                if graph.adjacent(first, second) || !was_tested {
                    continue;
                }
                let ln_p = match separations.get(&(first, second)) {
                    Some(separation) if separation.given.contains(&middle) => continue,
                    Some(separation) => separation.ln_p,
                    // The two are independent without any conditioning.
                    None => 0.0,
                };
                colliders.push(Collider { first, middle, second, ln_p });
            }
        }
    }
    colliders
}

impl StructureLearner for PcStable {
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        let problem = Problem::new(data, constraints)?;
        let rules = &problem.rules;
        let dependents = self.0.marginal_dependents(&problem)?;
        let mut graph = PartialDag::new(rules, &dependents);
        let separations = self.find_skeleton(&problem, &mut graph, monitor)?;

        graph.apply_constraints(rules);
        let mut colliders = find_colliders(&problem, &graph, &separations);
        colliders.sort_by(|a, b| b.ln_p.total_cmp(&a.ln_p));
        for Collider { first, middle, second, .. } in colliders {
            graph.orient_collider(first, middle, second);
        }

        // The strongest parents are added first, in case the limits exclude some.
        let mut parents = rules.required.clone();
        for (child, mut found) in graph.into_parents().into_iter().enumerate() {
            let ln_p = |parent: &usize| {
                let dependent = dependents[child].iter().find(|(other, _)| other == parent);
                dependent.map_or(0.0, |&(_, ln_p)| ln_p)
            };
            found.retain(|&parent| !rules.requires(parent, child) && rules.allows(parent, child));
            found.sort_by(|a, b| ln_p(a).total_cmp(&ln_p(b)));
            for parent in found {
                if problem.can_add_parent(child, &parents[child], parent) {
                    parents[child].push(parent);
                }
            }
        }
        problem.dag(parents)
    }
}
