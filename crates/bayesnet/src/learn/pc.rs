//! PC-stable.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use faultwise_core::Monitor;
use rayon::prelude::*;

use super::families::Problem;
use super::orient::Pattern;
use super::{StructureLearner, subsets};
use crate::error::go_on;
use crate::independence::Tester;
use crate::{BayesError, Constraints, Dag, Data, Mmpc, Test};

/// The PC algorithm in the form that does not depend on the order of the variables (Colombo and
/// Maathuis 2014).
///
/// It removes the edge between two variables that some of their neighbours make independent, trying
/// ever larger sets. Of the sets of one size it keeps the one with the largest p-value, and where
/// colliders conflict the larger p-value wins. Edges that Meek's rules leave open are directed so as
/// to add no collider where that is possible; [`Dag::cpdag`] tells which they are. Under a limit on
/// parents, a variable keeps its strongest ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PcStable(Mmpc);

/// A set that makes a pair independent, and the `ln p` of that test.
type Separation = (Vec<usize>, f64);

impl PcStable {
    /// Pearson's test with adjusted degrees of freedom, at a level of 0.05.
    pub fn new() -> Self {
        Self::default()
    }

    /// The test of independence.
    #[must_use]
    pub fn test(self, test: Test) -> Self {
        Self(self.0.test(test))
    }

    /// A p-value above this counts as independence.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self(self.0.alpha(alpha))
    }

    /// Conditions on at most this many variables. The default is as for [`Mmpc::max_given`].
    #[must_use]
    pub fn max_given(self, most: usize) -> Self {
        Self(self.0.max_given(most))
    }

    /// For each neighbour of `target`, the set of `size` other neighbours that comes closest to
    /// making the two independent.
    fn weakest(
        &self,
        tester: &mut Tester<'_>,
        target: usize,
        neighbours: &[usize],
        size: usize,
    ) -> Vec<Separation> {
        let mut weakest = vec![(Vec::new(), f64::NEG_INFINITY); neighbours.len()];
        _ = subsets::each::<()>(&mut Vec::new(), neighbours, size, &mut |given| {
            tester.select(given, target);
            for (other, so_far) in neighbours.iter().zip(&mut weakest) {
                if !given.contains(other)
                    && let ln_p = tester.run(*other).ln_p
                    && ln_p > so_far.1
                {
                    *so_far = (given.into(), ln_p);
                }
            }
            ControlFlow::Continue(())
        });
        weakest
    }
}

impl StructureLearner for PcStable {
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        let problem = Problem::new(data, constraints)?;
        let (cut, rules) = (self.0.cut()?, &problem.rules);
        let dependents = self.0.dependents(&problem)?;
        let mut pattern = Pattern::new(rules, &dependents);
        let mut separations: BTreeMap<(usize, usize), Separation> = BTreeMap::new();
        for size in 1.. {
            go_on(monitor, "sizes of sets", size, None)?;
            let open = |own: &Vec<usize>| {
                size <= subsets::largest(own.len().saturating_sub(1), self.0.max_given)
            };
            let frozen = (0..problem.size()).map(|target| (target, pattern.neighbours(target)));
            let frozen: Vec<_> = frozen.filter(|(_, own)| open(own)).collect();
            if frozen.is_empty() {
                break;
            }
            let tester = || Tester::new(self.0.test, &problem.index);
            let found: Vec<_> = (frozen.par_iter())
                .map_init(tester, |tester, (target, own)| self.weakest(tester, *target, own, size))
                .collect();
            for ((target, own), weakest) in frozen.into_iter().zip(found) {
                for (other, separation) in own.into_iter().zip(weakest) {
                    let required = rules.requires(target, other) || rules.requires(other, target);
                    let pair = (target.min(other), target.max(other));
                    let bar = separations.get(&pair).map_or(cut, |old| old.1);
                    if !required && separation.1 > bar {
                        pattern.separate(target, other);
                        separations.insert(pair, separation);
                    }
                }
            }
        }

        pattern.obey(rules);
        let mut colliders = Vec::new();
        for middle in 0..problem.size() {
            let around = pattern.neighbours(middle);
            for (at, &a) in around.iter().enumerate() {
                // A pair that may not be joined was never tested, and tells nothing.
                let tested = |b: usize| rules.allows(a, b) || rules.allows(b, a);
                for &b in around[at + 1..].iter().filter(|&&b| !pattern.adjacent(a, b) && tested(b))
                {
                    match separations.get(&(a, b)) {
                        Some((given, _)) if given.contains(&middle) => {}
                        found => colliders.push((found.map_or(0.0, |set| set.1), a, middle, b)),
                    }
                }
            }
        }
        colliders.sort_by(|first, second| second.0.total_cmp(&first.0));
        colliders.into_iter().for_each(|(_, a, middle, b)| pattern.collide(a, middle, b));

        let mut parents = rules.required.clone();
        for (child, mut found) in pattern.into_parents().into_iter().enumerate() {
            let ln_p = |parent: &usize| {
                dependents[child].iter().find(|pair| pair.0 == *parent).map_or(0.0, |pair| pair.1)
            };
            found.retain(|&parent| !rules.requires(parent, child) && rules.allows(parent, child));
            found.sort_by(|a, b| ln_p(a).total_cmp(&ln_p(b)));
            for parent in found {
                if problem.has_room(child, &parents[child], parent) {
                    parents[child].push(parent);
                }
            }
        }
        problem.dag(parents)
    }
}
