//! The result of a search.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a search or a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The method's convergence criterion was met.
    Converged,
    /// The value reached the target that was asked for.
    Target,
    /// The method could make no more progress, although its convergence criterion was not met.
    Stalled,
    /// The maximum number of evaluations was reached.
    Evaluations,
    /// The maximum number of iterations, epochs or generations was reached.
    Iterations,
    /// The time limit was reached.
    Time,
    /// The monitor asked to stop.
    Cancelled,
}

impl Stop {
    /// Whether the search converged or reached its target.
    pub fn converged(self) -> bool {
        matches!(self, Self::Converged | Self::Target)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::Target => "reached the target",
            Self::Stalled => "could make no more progress",
            Self::Evaluations => "used up its evaluations",
            Self::Iterations => "used up its iterations",
            Self::Time => "used up its time",
            Self::Cancelled => "was cancelled",
        })
    }
}

/// One entry in a search's history of best values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The iterations or generations finished by then.
    pub iteration: u64,
    /// The evaluations used by then.
    pub evaluations: u64,
    /// The best value found by then.
    #[serde(with = "crate::any_float")]
    pub value: f64,
}

/// The best point that a search found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Minimum<Point> {
    /// The best point.
    pub point: Point,
    /// The objective value at the best point. It is never NaN.
    #[serde(with = "crate::any_float")]
    pub value: f64,
    /// The number of evaluations of the objective.
    pub evaluations: u64,
    /// Why the search ended.
    pub stop: Stop,
    /// The best value after each iteration that improved on it. A long run may keep only some of
    /// the entries, and an optimizer may keep none.
    pub history: Vec<Checkpoint>,
}

impl<Point> Minimum<Point> {
    /// Creates a result without a history.
    pub fn new(point: Point, value: f64, evaluations: u64, stop: Stop) -> Self {
        Self { point, value, evaluations, stop, history: Vec::new() }
    }

    /// Adds the history.
    #[must_use]
    pub fn with_history(self, history: Vec<Checkpoint>) -> Self {
        Self { history, ..self }
    }

    /// The best value after `iteration` iterations, according to the history.
    pub fn value_after(&self, iteration: u64) -> Option<f64> {
        let known = self.history.partition_point(|checkpoint| checkpoint.iteration <= iteration);
        self.history[..known].last().map(|checkpoint| checkpoint.value)
    }
}

crate::approximately!(
    /// Compares the point and the value, and ignores how they were found.
    Minimum<Vec<f64>>,
    |a, b, epsilon, relative| {
        a.value.relative_eq(&b.value, epsilon, relative)
            && a.point[..].relative_eq(&b.point, epsilon, relative)
    }
);
