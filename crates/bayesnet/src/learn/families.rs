//! Scoring the families that a search considers.

use std::fmt;
use std::sync::Arc;

use faultwise_core::{BoxError, Scorer};

use super::constraints::Rules;
use crate::count::{Counter, Index, Strata};
use crate::{BayesError, Constraints, Dag, Data, Family};

/// No search adds a parent that makes a table larger than this.
const MAX_LEARNED_CELLS: f64 = (1 << 20) as f64;

type Rate = dyn Fn(usize, &Family<'_>) -> Result<f64, BoxError> + Send + Sync;

/// Any scorer. It is also told the child's number, so that it can keep tables for each.
#[derive(Clone)]
pub(super) struct Rating(pub Arc<Rate>);

impl Rating {
    pub(super) fn new<S, E>(scorer: S) -> Self
    where
        S: for<'a> Scorer<Family<'a>, Error = E> + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        Self(Arc::new(move |_, family| scorer.score(family).map_err(Into::into)))
    }
}

impl fmt::Debug for Rating {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Scorer")
    }
}

/// Data and constraints, ready for a search.
pub(super) struct Problem<'a> {
    pub data: &'a Data,
    pub index: Index,
    pub rules: Rules,
}

impl<'a> Problem<'a> {
    pub(super) fn new(data: &'a Data, constraints: &Constraints) -> Result<Self, BayesError> {
        Ok(Self { data, rules: Rules::new(constraints, data)?, index: Index::new(data)? })
    }

    pub(super) fn size(&self) -> usize {
        self.index.variables()
    }

    /// Scores that differ by less than this are equal: equivalent graphs differ by rounding.
    pub(super) fn tolerance(&self) -> f64 {
        1e-11 * self.index.rows.max(1000) as f64
    }

    /// The least number of variables that is worth a thread's while.
    pub(super) fn grain(&self) -> usize {
        1 + (1 << 22) / (self.index.rows * self.size())
    }

    pub(super) fn dag(&self, mut parents: Vec<Vec<usize>>) -> Result<Dag, BayesError> {
        parents.iter_mut().for_each(|parents| parents.sort_unstable());
        Dag::of(self.data.names.clone(), parents)
    }

    /// Whether `child` may have one more parent, as far as their number and its table go. A constant
    /// is no use at either end of an arc.
    pub(super) fn has_room(&self, child: usize, parents: &[usize], parent: usize) -> bool {
        let declared = |&node: &usize| self.data.variables[node].states.len() as f64;
        let cells: f64 = parents.iter().chain([&child, &parent]).map(declared).product();
        parents.len() < self.rules.max_parents
            && cells <= MAX_LEARNED_CELLS
            && self.index.states(parent).min(self.index.states(child)) > 1
    }
}

/// One thread's means of scoring.
pub(super) struct Families<'a> {
    problem: &'a Problem<'a>,
    rating: &'a Rating,
    counter: Counter<'a>,
}

impl<'a> Families<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, rating: &'a Rating) -> Self {
        Self { problem, rating, counter: Counter::new(&problem.index, Strata::Seen) }
    }

    pub(super) fn score(&mut self, child: usize, parents: &[usize]) -> Result<f64, BayesError> {
        let combinations = self.problem.index.combinations(parents);
        rate(self.problem, self.rating, child, self.counter.family(child, parents), combinations)
    }

    /// As [`score`](Self::score), and quicker where calls of [`with`](Self::with) follow.
    pub(super) fn selected(&mut self, child: usize, parents: &[usize]) -> Result<f64, BayesError> {
        let combinations = self.problem.index.combinations(parents);
        self.counter.select(parents, child);
        rate(self.problem, self.rating, child, self.counter.own(), combinations)
    }

    /// The score without `parent`.
    pub(super) fn without(
        &mut self,
        child: usize,
        parents: &[usize],
        parent: usize,
    ) -> Result<f64, BayesError> {
        let others: Vec<usize> = parents.iter().copied().filter(|&other| other != parent).collect();
        self.score(child, &others)
    }

    /// The score with `parent` added, or minus infinity if there is no room for it. Calls that
    /// differ only in `parent` share most of their work.
    pub(super) fn with(
        &mut self,
        child: usize,
        parents: &[usize],
        parent: usize,
    ) -> Result<f64, BayesError> {
        if !self.problem.has_room(child, parents, parent) {
            return Ok(f64::NEG_INFINITY);
        }
        let index = &self.problem.index;
        let combinations = index.combinations(parents) * index.states(parent) as f64;
        self.counter.select(parents, child);
        rate(self.problem, self.rating, child, self.counter.cross(parent), combinations)
    }
}

fn rate(
    problem: &Problem<'_>,
    rating: &Rating,
    child: usize,
    counts: &[u32],
    combinations: f64,
) -> Result<f64, BayesError> {
    let family = Family { counts, states: problem.index.states(child), combinations };
    let cause = match (rating.0)(child, &family) {
        Ok(score) if score.is_finite() => return Ok(score),
        Ok(score) => format!("it gave {score}").into(),
        Err(cause) => cause,
    };
    Err(match cause.downcast() {
        Ok(own) => *own,
        Err(cause) => {
            BayesError::Scorer { variable: problem.data.names.list[child].clone(), cause }
        }
    })
}

/// A key that sorts gains from the largest, and is the same for copies of one variable.
pub(super) fn rank(problem: &Problem<'_>, gain: f64) -> i64 {
    (-gain / problem.tolerance()).round() as i64
}
