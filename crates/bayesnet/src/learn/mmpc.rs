//! Max-min parents and children.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use faultwise_core::{InvalidSetting, Monitor, Silent};
use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::families::Problem;
use super::subsets;
use crate::error::go_on;
use crate::independence::Tester;
use crate::{BayesError, Constraints, Data, Test};

/// Max-min parents and children (Tsamardinos, Brown and Aliferis 2006): finds each variable's
/// neighbours by tests of independence.
///
/// It grows a set of candidates by the variable whose weakest association with the target, over all
/// subsets of the set, is strongest. Then it drops each candidate that some subset of the others
/// makes independent. Association is `-ln p`, and ties go to the first name. Two variables are
/// neighbours only if each chose the other.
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

/// One thing that [`Mmpc`] did for a target.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MmpcStep {
    /// What happened.
    pub action: MmpcAction,
    /// To which variable.
    pub variable: String,
    /// The set under which its association with the target was weakest.
    pub given: Vec<String>,
    /// The logarithm of that test's p-value.
    pub ln_p: f64,
}

/// What an [`MmpcStep`] did with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MmpcAction {
    /// It was found independent while the set grew, and is not looked at again.
    Discarded,
    /// It entered the set of candidates.
    Added,
    /// It left the set in the shrinking phase.
    Removed,
}

/// A variable, and its weakest association so far.
struct Rival {
    variable: usize,
    ln_p: f64,
    given: Vec<usize>,
}

type Record<'a> = &'a mut dyn FnMut(MmpcAction, &Rival);

impl Mmpc {
    /// Pearson's test with adjusted degrees of freedom, at a level of 0.05.
    pub fn new() -> Self {
        Self::default()
    }

    /// The test of independence.
    #[must_use]
    pub fn test(self, test: Test) -> Self {
        Self { test, ..self }
    }

    /// A p-value above this counts as independence.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Conditions on at most this many variables. By default all subsets of up to 11 candidates are
    /// tried, and of more candidates the sizes that keep the subsets within 2,048.
    #[must_use]
    pub fn max_given(self, most: usize) -> Self {
        Self { max_given: Some(most), ..self }
    }

    /// The pairs of neighbours, sorted, each with its smaller name first. Required arcs are among
    /// them, and pairs that are forbidden both ways are not.
    ///
    /// # Errors
    /// A setting or constraint is invalid, or the data has no rows or an empty cell.
    pub fn skeleton<'a>(
        &self,
        data: &'a Data,
        constraints: &Constraints,
    ) -> Result<Vec<(&'a str, &'a str)>, BayesError> {
        let neighbours = self.neighbours(&Problem::new(data, constraints)?, &Silent)?;
        let pairs = crate::graph::arcs::of(&neighbours).filter(|(second, first)| first < second);
        Ok(pairs
            .map(|(second, first)| (&*data.names.list[first], &*data.names.list[second]))
            .collect())
    }

    /// What it does for one target, in order. Those added and not removed are the target's choice.
    ///
    /// # Errors
    /// As for [`skeleton`](Self::skeleton), or there is no such variable.
    pub fn steps(&self, data: &Data, target: &str) -> Result<Vec<MmpcStep>, BayesError> {
        let (target, cut) = (data.names.find(target)?, self.cut()?);
        let problem = Problem::new(data, &Constraints::new())?;
        let mut tester = Tester::new(self.test, &problem.index);
        let mut steps = Vec::new();
        let name = |&node: &usize| data.names.list[node].clone();
        let mut record = |action, Rival { variable, ln_p, given }: &Rival| {
            let given = given.iter().map(name).collect();
            steps.push(MmpcStep { action, variable: name(variable), given, ln_p: *ln_p });
        };
        tester.select(&[], target);
        let others = (0..problem.size()).filter(|&other| other != target);
        let rivals = others.map(|variable| (variable, tester.run(variable).ln_p)).collect();
        self.choose(&mut tester, target, rivals, cut, &mut record);
        Ok(steps)
    }

    pub(super) fn cut(&self) -> Result<f64, BayesError> {
        InvalidSetting::proper_share("alpha", self.alpha)?;
        Ok(self.alpha.ln())
    }

    /// For each variable, those that may be its neighbours and depend on it outright, with `ln p`.
    pub(super) fn dependents(
        &self,
        problem: &Problem<'_>,
    ) -> Result<Vec<Vec<(usize, f64)>>, BayesError> {
        let (cut, rules) = (self.cut()?, &problem.rules);
        let earlier = |tester: &mut Tester<'_>, target: usize| -> Vec<(usize, f64)> {
            tester.select(&[], target);
            let open = |&other: &usize| rules.allows(other, target) || rules.allows(target, other);
            let tested = (0..target).filter(open).map(|other| match self.alpha <= 0.25 {
                true => (other, tester.ln_p_if_small(other)),
                false => (other, tester.run(other).ln_p),
            });
            tested.filter(|pair| pair.1 <= cut).collect()
        };
        let targets = (0..problem.size()).into_par_iter().with_min_len(problem.grain());
        let mut all: Vec<_> =
            targets.map_init(|| Tester::new(self.test, &problem.index), earlier).collect();
        for target in 0..all.len() {
            for (other, ln_p) in all[target].clone() {
                all[other].push((target, ln_p));
            }
        }
        Ok(all)
    }

    /// Each variable's neighbours, sorted.
    pub(super) fn neighbours(
        &self,
        problem: &Problem<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<usize>>, BayesError> {
        let (cut, done) = (self.cut()?, AtomicUsize::new(0));
        let choose = |tester: &mut Tester<'_>, (target, rivals)| {
            go_on(
                monitor,
                "variables",
                done.fetch_add(1, Ordering::Relaxed),
                Some(problem.size()),
            )?;
            Ok(self.choose(tester, target, rivals, cut, &mut |_, _| {}))
        };
        let chosen: Vec<Vec<usize>> = (self.dependents(problem)?.into_par_iter().enumerate())
            .with_min_len(problem.grain())
            .map_init(|| Tester::new(self.test, &problem.index), choose)
            .collect::<Result<_, BayesError>>()?;
        let mut neighbours = chosen.clone();
        for (target, own) in neighbours.iter_mut().enumerate() {
            own.retain(|&other| chosen[other].contains(&target));
        }
        for (from, to) in crate::graph::arcs::of(&problem.rules.required) {
            neighbours[from].push(to);
            neighbours[to].push(from);
        }
        for own in &mut neighbours {
            own.sort_unstable();
            own.dedup();
        }
        Ok(neighbours)
    }

    fn choose(
        &self,
        tester: &mut Tester<'_>,
        target: usize,
        rivals: Vec<(usize, f64)>,
        cut: f64,
        record: Record<'_>,
    ) -> Vec<usize> {
        let rival = |(variable, ln_p)| Rival { variable, ln_p, given: Vec::new() };
        let mut rivals: Vec<Rival> = rivals.into_iter().map(rival).collect();
        discard(&mut rivals, cut, record);
        let mut chosen = Vec::new();
        // Rounding keeps the last bits of a sum from deciding between copies of one variable.
        let rank = |rival: &Rival| ((rival.ln_p * 1e6).round() as i64, rival.variable);
        while let Some(best) = (0..rivals.len()).min_by_key(|&at| rank(&rivals[at])) {
            let best = rivals.remove(best);
            record(MmpcAction::Added, &best);
            // Subsets without the newcomer have been tried before.
            let mut weaken = |given: &[usize]| {
                if rivals.is_empty() {
                    return ControlFlow::Break(());
                }
                tester.select(given, target);
                for rival in &mut rivals {
                    let ln_p = tester.run(rival.variable).ln_p;
                    if ln_p > rival.ln_p {
                        rival.ln_p = ln_p;
                        given.clone_into(&mut rival.given);
                    }
                }
                discard(&mut rivals, cut, record);
                ControlFlow::Continue(())
            };
            _ = (0..subsets::largest(chosen.len() + 1, self.max_given)).try_for_each(|size| {
                subsets::each(&mut vec![best.variable], &chosen, size, &mut weaken)
            });
            chosen.push(best.variable);
        }
        self.shrink(tester, target, chosen, cut, record)
    }

    fn shrink(
        &self,
        tester: &mut Tester<'_>,
        target: usize,
        chosen: Vec<usize>,
        cut: f64,
        record: Record<'_>,
    ) -> Vec<usize> {
        let mut kept: Vec<usize> = Vec::new();
        // Cutting the rows costs more than a test, so a set is tried on the later candidates at once.
        // This holds the `ln p` of each set with each candidate.
        let mut tried: HashMap<Vec<usize>, Vec<f64>> = HashMap::default();
        for (at, &variable) in chosen.iter().enumerate() {
            let later = &chosen[at + 1..];
            let others = [&kept, later].concat();
            let mut separates = |given: &[usize]| {
                // A candidate passed the subsets of those before it on its way in.
                let Some(last) = later.iter().position(|other| Some(other) == given.last()) else {
                    return ControlFlow::Continue(());
                };
                let ln_p = match tried.get(given) {
                    Some(ln_ps) => ln_ps[at],
                    None => {
                        tester.select(given, target);
                        let mut ln_ps = vec![0.0; at + last + 1];
                        for place in
                            (at..ln_ps.len()).filter(|&place| !given.contains(&chosen[place]))
                        {
                            ln_ps[place] = tester.run(chosen[place]).ln_p;
                        }
                        tried.entry(given.into()).or_insert(ln_ps)[at]
                    }
                };
                if ln_p > cut {
                    return ControlFlow::Break(Rival { variable, ln_p, given: given.into() });
                }
                ControlFlow::Continue(())
            };
            let mut sizes = 1..=subsets::largest(others.len(), self.max_given);
            match sizes
                .try_for_each(|size| subsets::each(&mut vec![], &others, size, &mut separates))
            {
                ControlFlow::Break(rival) => record(MmpcAction::Removed, &rival),
                ControlFlow::Continue(()) => kept.push(variable),
            }
        }
        kept
    }
}

fn discard(rivals: &mut Vec<Rival>, cut: f64, record: Record<'_>) {
    let independent = rivals.extract_if(.., |rival| rival.ln_p > cut);
    independent.for_each(|rival| record(MmpcAction::Discarded, &rival));
}
