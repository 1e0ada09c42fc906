//! The inputs of a structure search, and the scoring of the families that it considers. A family is
//! a child with a set of parents.

use std::fmt;
use std::sync::Arc;

use faultwise_core::{BoxError, Scorer};

use super::constraints::ArcRules;
use crate::count::{BitIndex, Strata, TableCounter};
use crate::{BayesError, Constraints, Dag, Data, Family};

/// No search adds a parent that makes a table larger than this.
const MAX_LEARNED_CELLS: f64 = (1 << 20) as f64;

type ScoreFn = dyn Fn(usize, &Family<'_>) -> Result<f64, BoxError> + Send + Sync;

/// A type-erased scorer. It also receives the child's index, so that it can cache data for each
/// child.
#[derive(Clone)]
pub(super) struct FamilyScorer(pub Arc<ScoreFn>);

impl FamilyScorer {
    pub(super) fn new<S, E>(scorer: S) -> Self
    where
        S: for<'a> Scorer<Family<'a>, Error = E> + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        Self(Arc::new(move |_, family| scorer.score(family).map_err(Into::into)))
    }
}

impl fmt::Debug for FamilyScorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Scorer")
    }
}

/// Data and constraints, ready for a search.
pub(super) struct Problem<'a> {
    pub data: &'a Data,
    pub index: BitIndex,
    pub rules: ArcRules,
}

impl<'a> Problem<'a> {
    pub(super) fn new(data: &'a Data, constraints: &Constraints) -> Result<Self, BayesError> {
        Ok(Self { data, rules: ArcRules::new(constraints, data)?, index: BitIndex::new(data)? })
    }

    pub(super) fn variable_count(&self) -> usize {
        self.index.variables()
    }

    /// Returns the difference below which two scores count as equal. The scores of equivalent
    /// graphs differ by rounding.
    pub(super) fn tolerance(&self) -> f64 {
        1e-11 * self.index.rows.max(1000) as f64
    }

    /// Returns the minimum number of variables that justifies a thread. The work for one variable
    /// is about rows times variables, and a thread should get at least 2^22 of it.
    pub(super) fn min_variables_per_thread(&self) -> usize {
        1 + (1 << 22) / (self.index.rows * self.variable_count())
    }

    /// Builds the result of a search from each variable's `parents`.
    pub(super) fn dag(&self, mut parents: Vec<Vec<usize>>) -> Result<Dag, BayesError> {
        for parents in &mut parents {
            parents.sort_unstable();
        }
        Dag::from_parents(self.data.names.clone(), parents)
    }

    /// Whether adding `parent` keeps `child` within the limits on parents and table size. It is
    /// also false if either variable is constant, because the arc would be useless.
    pub(super) fn can_add_parent(&self, child: usize, parents: &[usize], parent: usize) -> bool {
        let declared = |&node: &usize| self.data.variables[node].states.len() as f64;
        let cells: f64 = parents.iter().chain([&child, &parent]).map(declared).product();
        parents.len() < self.rules.max_parents
            && cells <= MAX_LEARNED_CELLS
            && self.index.states(parent).min(self.index.states(child)) > 1
    }
}

/// Scores families on one thread, reusing its counting buffers.
pub(super) struct FamilyEvaluator<'a> {
    pub problem: &'a Problem<'a>,
    pub scorer: &'a FamilyScorer,
    counter: TableCounter<'a>,
}

impl<'a> FamilyEvaluator<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, scorer: &'a FamilyScorer) -> Self {
        Self { problem, scorer, counter: TableCounter::new(&problem.index, Strata::NonEmpty) }
    }

    /// The score of `child` with these `parents`.
    pub(super) fn score(&mut self, child: usize, parents: &[usize]) -> Result<f64, BayesError> {
        let combinations = self.problem.index.combinations(parents);
        score_counts(
            self.problem,
            self.scorer,
            child,
            self.counter.family(child, parents),
            combinations,
        )
    }

    /// Like [`score`](Self::score), but faster overall if calls to [`score_with`](Self::score_with)
    /// follow.
    pub(super) fn score_and_select(
        &mut self,
        child: usize,
        parents: &[usize],
    ) -> Result<f64, BayesError> {
        let combinations = self.problem.index.combinations(parents);
        self.counter.select(parents, child);
        score_counts(self.problem, self.scorer, child, self.counter.target_counts(), combinations)
    }

    /// Returns the score with `parent` removed.
    pub(super) fn score_without(
        &mut self,
        child: usize,
        parents: &[usize],
        parent: usize,
    ) -> Result<f64, BayesError> {
        let others: Vec<usize> = parents.iter().copied().filter(|&other| other != parent).collect();
        self.score(child, &others)
    }

    /// Returns the score with `parent` added, or minus infinity if it cannot be added. Calls that
    /// differ only in `parent` share most of their work.
    pub(super) fn score_with(
        &mut self,
        child: usize,
        parents: &[usize],
        parent: usize,
    ) -> Result<f64, BayesError> {
        if !self.problem.can_add_parent(child, parents, parent) {
            return Ok(f64::NEG_INFINITY);
        }
        let index = &self.problem.index;
        let combinations = index.combinations(parents) * index.states(parent) as f64;
        self.counter.select(parents, child);
        score_counts(self.problem, self.scorer, child, self.counter.cross(parent), combinations)
    }
}

/// Calls the scorer on a family's table. A score that is not finite is an error.
fn score_counts(
    problem: &Problem<'_>,
    scorer: &FamilyScorer,
    child: usize,
    counts: &[u32],
    combinations: f64,
) -> Result<f64, BayesError> {
    let family = Family { counts, states: problem.index.states(child), combinations };
    let cause = match (scorer.0)(child, &family) {
        Ok(score) if score.is_finite() => return Ok(score),
        Ok(score) => format!("it gave {score}").into(),
        Err(cause) => cause,
    };
    Err(match cause.downcast() {
        Ok(bayes_error) => *bayes_error,
        Err(cause) => {
            BayesError::Scorer { variable: problem.data.names.list[child].clone(), cause }
        }
    })
}

/// Returns a key that sorts gains in descending order. It is rounded, so that duplicate variables
/// tie.
pub(super) fn descending_key(problem: &Problem<'_>, gain: f64) -> i64 {
    (-gain / problem.tolerance()).round() as i64
}
