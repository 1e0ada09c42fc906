//! Max-min parents and children (MMPC), the first phase of max-min hill climbing.
//!
//! Each variable in turn is the *target*, whose neighbours are sought. [`Mmpc`] describes the two
//! phases of that search. A *conditioning set*, called `given` here, is the set of variables that
//! an independence test holds fixed.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use faultwise_core::{InvalidSetting, Monitor, Silent};
use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::problem::Problem;
use super::subsets;
use crate::error::report_progress;
use crate::independence::Tester;
use crate::{BayesError, Constraints, Data, Test};

/// Max-min parents and children (Tsamardinos, Brown and Aliferis 2006). It finds each variable's
/// neighbours by conditional independence tests.
///
/// The grow phase repeatedly adds the candidate whose minimum association with the target, over all
/// subsets of the variables chosen so far, is largest. The shrink phase then removes each variable
/// that some subset of the others makes independent of the target. Association is `-ln p`, and ties
/// are broken by name. Two variables are neighbours only if each chose the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mmpc {
    pub(super) test: Test,
    pub(super) alpha: f64,
    pub(super) max_given: Option<usize>,
}

impl Default for Mmpc {
    fn default() -> Self {
        Self { test: Test::default(), alpha: 0.05, max_given: None }
    }
}

/// One decision that [`Mmpc`] made for a target.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MmpcStep {
    /// The decision.
    pub action: MmpcAction,
    /// The variable that the decision is about.
    pub variable: String,
    /// The conditioning set under which its association with the target was weakest.
    pub given: Vec<String>,
    /// The logarithm of that test's p-value.
    pub ln_p: f64,
}

/// What an [`MmpcStep`] did with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MmpcAction {
    /// It was found independent in the grow phase, and is not considered again.
    Discarded,
    /// It was added in the grow phase.
    Added,
    /// It was removed in the shrink phase.
    Removed,
}

/// A variable with its weakest association so far, and the conditioning set that gave it.
struct Candidate {
    variable: usize,
    ln_p: f64,
    given: Vec<usize>,
}

/// A callback that is told of each decision.
type Recorder<'a> = &'a mut dyn FnMut(MmpcAction, &Candidate);

impl Mmpc {
    /// Creates MMPC with Pearson's test, adjusted degrees of freedom, and a significance level of
    /// 0.05.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the independence test.
    #[must_use]
    pub fn test(self, test: Test) -> Self {
        Self { test, ..self }
    }

    /// Sets the significance level. A p-value above it counts as independence.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the maximum size of a conditioning set. By default all subsets of up to 11 candidates
    /// are tried. With more candidates, the size is limited so that there are at most 2,048
    /// subsets.
    #[must_use]
    pub fn max_given(self, max: usize) -> Self {
        Self { max_given: Some(max), ..self }
    }

    /// Returns the sorted pairs of neighbours, each in alphabetical order. Required arcs are
    /// included, and pairs that are forbidden in both directions are not.
    ///
    /// # Errors
    /// Fails if a setting or constraint is invalid, or the data has no rows or a missing value.
    pub fn skeleton<'a>(
        &self,
        data: &'a Data,
        constraints: &Constraints,
    ) -> Result<Vec<(&'a str, &'a str)>, BayesError> {
        let neighbours = self.neighbours(&Problem::new(data, constraints)?, &Silent)?;
        let pairs = crate::graph::arcs::iter(&neighbours).filter(|(second, first)| first < second);
        Ok(pairs
            .map(|(second, first)| (&*data.names.list[first], &*data.names.list[second]))
            .collect())
    }

    /// Returns the decisions made for one target, in order. The target chooses the variables that
    /// are added and not removed.
    ///
    /// # Errors
    /// Fails like [`skeleton`](Self::skeleton), or if there is no such variable.
    pub fn steps(&self, data: &Data, target: &str) -> Result<Vec<MmpcStep>, BayesError> {
        let target = data.names.find(target)?;
        let ln_alpha = self.ln_alpha()?;
        let problem = Problem::new(data, &Constraints::new())?;
        let mut tester = Tester::new(self.test, &problem.index);
        let mut steps = Vec::new();
        let name = |&node: &usize| data.names.list[node].clone();
        let mut record = |action, Candidate { variable, ln_p, given }: &Candidate| {
            let given = given.iter().map(name).collect();
            steps.push(MmpcStep { action, variable: name(variable), given, ln_p: *ln_p });
        };
        tester.select(&[], target);
        let others = (0..problem.variable_count()).filter(|&other| other != target);
        let candidates = others.map(|variable| (variable, tester.run(variable).ln_p)).collect();
        self.grow_and_shrink(&mut tester, target, candidates, ln_alpha, &mut record);
        Ok(steps)
    }

    pub(super) fn ln_alpha(&self) -> Result<f64, BayesError> {
        InvalidSetting::proper_share("alpha", self.alpha)?;
        Ok(self.alpha.ln())
    }

    /// Returns, for each variable, the allowed neighbours that depend on it unconditionally, each
    /// with `ln p`.
    pub(super) fn marginal_dependents(
        &self,
        problem: &Problem<'_>,
    ) -> Result<Vec<Vec<(usize, f64)>>, BayesError> {
        let ln_alpha = self.ln_alpha()?;
        let rules = &problem.rules;
        let test_earlier_variables =
            |tester: &mut Tester<'_>, target: usize| -> Vec<(usize, f64)> {
                tester.select(&[], target);
                let may_be_adjacent =
                    |&other: &usize| rules.allows(other, target) || rules.allows(target, other);
                let tested = (0..target).filter(may_be_adjacent).map(|other| {
                    let ln_p = if self.alpha <= 0.25 {
                        tester.ln_p_if_small(other)
                    } else {
                        tester.run(other).ln_p
                    };
                    (other, ln_p)
                });
                tested.filter(|&(_, ln_p)| ln_p <= ln_alpha).collect()
            };
        let targets = (0..problem.variable_count())
            .into_par_iter()
            .with_min_len(problem.min_variables_per_thread());
        let mut all: Vec<_> = targets
            .map_init(|| Tester::new(self.test, &problem.index), test_earlier_variables)
            .collect();
        for target in 0..all.len() {
            for (other, ln_p) in all[target].clone() {
                all[other].push((target, ln_p));
            }
        }
        Ok(all)
    }

    /// Returns each variable's neighbours in ascending order.
    pub(super) fn neighbours(
        &self,
        problem: &Problem<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<usize>>, BayesError> {
        let ln_alpha = self.ln_alpha()?;
        let done = AtomicUsize::new(0);
        let grow_and_shrink = |tester: &mut Tester<'_>, (target, candidates)| {
            report_progress(
                monitor,
                "variables",
                done.fetch_add(1, Ordering::Relaxed),
                Some(problem.variable_count()),
            )?;
            Ok(self.grow_and_shrink(tester, target, candidates, ln_alpha, &mut |_, _| {}))
        };
        let chosen: Vec<Vec<usize>> =
            (self.marginal_dependents(problem)?.into_par_iter().enumerate())
                .with_min_len(problem.min_variables_per_thread())
                .map_init(|| Tester::new(self.test, &problem.index), grow_and_shrink)
                .collect::<Result<_, BayesError>>()?;
        let mut neighbours = chosen.clone();
        for (target, adjacent) in neighbours.iter_mut().enumerate() {
            adjacent.retain(|&other| chosen[other].contains(&target));
        }
        for (from, to) in crate::graph::arcs::iter(&problem.rules.required) {
            neighbours[from].push(to);
            neighbours[to].push(from);
        }
        for adjacent in &mut neighbours {
            adjacent.sort_unstable();
            adjacent.dedup();
        }
        Ok(neighbours)
    }

    /// Runs both phases for one target, and returns the variables that it chooses.
    fn grow_and_shrink(
        &self,
        tester: &mut Tester<'_>,
        target: usize,
        candidates: Vec<(usize, f64)>,
        ln_alpha: f64,
        record: Recorder<'_>,
    ) -> Vec<usize> {
        let candidate = |(variable, ln_p)| Candidate { variable, ln_p, given: Vec::new() };
        let mut candidates: Vec<Candidate> = candidates.into_iter().map(candidate).collect();
        discard(&mut candidates, ln_alpha, record);
        let mut chosen = Vec::new();
        // Rounding keeps floating-point noise from deciding between duplicate variables.
        let sort_key =
            |candidate: &Candidate| ((candidate.ln_p * 1e6).round() as i64, candidate.variable);
        while let Some(best) =
            (0..candidates.len()).min_by_key(|&position| sort_key(&candidates[position]))
        {
            let best = candidates.remove(best);
            record(MmpcAction::Added, &best);
            // Only subsets that contain the new variable are tested, because the others were tested
            // before.
            let mut test_given = |given: &[usize]| {
                if candidates.is_empty() {
                    return ControlFlow::Break(());
                }
                tester.select(given, target);
                for candidate in &mut candidates {
                    let ln_p = tester.run(candidate.variable).ln_p;
                    if ln_p > candidate.ln_p {
                        candidate.ln_p = ln_p;
                        given.clone_into(&mut candidate.given);
                    }
                }
                discard(&mut candidates, ln_alpha, record);
                ControlFlow::Continue(())
            };
            for size in 0..subsets::max_size(chosen.len() + 1, self.max_given) {
                if subsets::for_each_subset(
                    &mut vec![best.variable],
                    &chosen,
                    size,
                    &mut test_given,
                )
                .is_break()
                {
                    break;
                }
            }
            chosen.push(best.variable);
        }
        self.shrink(tester, target, chosen, ln_alpha, record)
    }

    /// Removes each `chosen` variable that some subset of the others makes independent of the
    /// target.
    fn shrink(
        &self,
        tester: &mut Tester<'_>,
        target: usize,
        chosen: Vec<usize>,
        ln_alpha: f64,
        record: Recorder<'_>,
    ) -> Vec<usize> {
        let mut kept: Vec<usize> = Vec::new();
        // Partitioning the rows costs more than a test, so each conditioning set is tested against
        // the later candidates at once. This caches the `ln p` of each set with each candidate.
        let mut cached_ln_p: HashMap<Vec<usize>, Vec<f64>> = HashMap::default();
        for (position, &variable) in chosen.iter().enumerate() {
            let later = &chosen[position + 1..];
            let others = [&kept, later].concat();
            let mut separates = |given: &[usize]| {
                // The grow phase already tested this candidate against all subsets of the earlier
                // ones.
                let Some(last) = later.iter().position(|other| Some(other) == given.last()) else {
                    return ControlFlow::Continue(());
                };
                let ln_p = match cached_ln_p.get(given) {
                    Some(ln_ps) => ln_ps[position],
                    None => {
                        tester.select(given, target);
                        let mut ln_ps = vec![0.0; position + last + 1];
                        for other in
                            (position..ln_ps.len()).filter(|&other| !given.contains(&chosen[other]))
                        {
                            ln_ps[other] = tester.run(chosen[other]).ln_p;
                        }
                        cached_ln_p.entry(given.into()).or_insert(ln_ps)[position]
                    }
                };
                if ln_p > ln_alpha {
                    return ControlFlow::Break(Candidate { variable, ln_p, given: given.into() });
                }
                ControlFlow::Continue(())
            };
            let mut sizes = 1..=subsets::max_size(others.len(), self.max_given);
            match sizes.try_for_each(|size| {
                subsets::for_each_subset(&mut vec![], &others, size, &mut separates)
            }) {
                ControlFlow::Break(candidate) => record(MmpcAction::Removed, &candidate),
                ControlFlow::Continue(()) => kept.push(variable),
            }
        }
        kept
    }
}

/// Removes the candidates that have been found independent of the target.
fn discard(candidates: &mut Vec<Candidate>, ln_alpha: f64, record: Recorder<'_>) {
    let independent = candidates.extract_if(.., |candidate| candidate.ln_p > ln_alpha);
    for candidate in independent {
        record(MmpcAction::Discarded, &candidate);
    }
}
