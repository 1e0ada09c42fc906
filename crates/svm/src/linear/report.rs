//! The report on how the training of a linear model went.

use faultwise_core::Stop;
use serde::{Deserialize, Serialize};

/// How the training of a linear model went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinearReport {
    /// The solution of each problem. One-against-the-rest has a problem for each class.
    pub problems: Vec<LinearSummary>,
}

/// A summary of the solution of one problem.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinearSummary {
    /// The primal objective: the penalty, plus C times the weighted sum of the losses.
    pub objective: f64,
    /// The number of rows that affect the weights.
    pub support_vectors: usize,
    /// The number of epochs of coordinate descent, plus the number of Newton steps.
    pub iterations: u64,
    /// Why the solver stopped.
    pub stop: Stop,
}

impl LinearReport {
    /// Whether every problem was solved to the tolerance.
    pub fn converged(&self) -> bool {
        self.problems.iter().all(|problem| problem.stop.converged())
    }

    /// The sum of the problems' objectives.
    pub fn objective(&self) -> f64 {
        self.problems.iter().map(|problem| problem.objective).sum()
    }

    /// If training did not converge, a message that says what happened and what may help.
    pub fn warning(&self) -> Option<String> {
        let LinearSummary { stop, iterations, .. } =
            self.problems.iter().find(|problem| !problem.stop.converged())?;
        Some(format!(
            "training {stop} after {iterations} steps, so the model is not optimal: scale the \
             features, lower C, use a squared or logistic loss, or raise the tolerance or the limit \
             on iterations"
        ))
    }
}
