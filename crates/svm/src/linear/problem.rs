//! One optimization problem: a penalty on the weights, plus each row's cost times its loss.

use faultwise_core::{Monitor, Progress, Seed};

use super::matrix::Matrix;
use super::{LinearSummary, Penalty};
use crate::SvmError;

/// The loss of a row with the target `y` and the score `z`. A class has the target 1 or -1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loss {
    /// `ln(1 + exp(-y z))`
    Logistic,
    /// `max(0, 1 - y z)`, or its square.
    Hinge { squared: bool },
    /// `max(0, |y - z| - epsilon)`, or its square.
    Insensitive { epsilon: f64, squared: bool },
}

impl Loss {
    /// The largest second derivative in `z`, or `None` if the first derivative jumps.
    pub(super) fn max_curvature(self) -> Option<f64> {
        match self {
            Self::Logistic => Some(0.25),
            Self::Hinge { squared } | Self::Insensitive { squared, .. } => squared.then_some(2.0),
        }
    }
}

/// When to stop. Meeting any tolerance is enough, and 0 turns one off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stopping {
    /// How far the objective may lie above its minimum, as a share of it. Only L2 uses this.
    pub(crate) gap: f64,
    /// The length of the gradient as a share of its length at zero weights. In classification this
    /// is multiplied by the smaller side's share of the rows. Only Newton's method uses this.
    pub(crate) gradient: f64,
    /// The largest violation of a row's optimality condition. In regression, it is the sum of the
    /// violations as a share of the first epoch's. Only dual coordinate descent uses this.
    pub(crate) violation: f64,
    /// The maximum number of Newton steps, or of passes over all rows in coordinate descent.
    pub(crate) max_iterations: u64,
}

impl Stopping {
    pub(crate) const DEFAULT_MAX_ITERATIONS: u64 = 1000;
    /// Rounding errors hide a smaller gap.
    pub(crate) const MIN_GAP: f64 = 1e-13;
}

/// What all problems of one fit share.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) matrix: &'a Matrix<'a>,
    pub(crate) stopping: Stopping,
    pub(crate) seed: Seed,
    pub(crate) monitor: &'a dyn Monitor,
}

impl Context<'_> {
    pub(super) fn report(&self, iterations: u64) -> Result<(), SvmError> {
        Progress::new("iterations", iterations, None).report_or(self.monitor, SvmError::Cancelled)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub(super) context: Context<'a>,
    pub(super) penalty: Penalty,
    pub(super) loss: Loss,
    pub(super) targets: &'a [f64],
    /// What each row's loss is multiplied by. Rows that cost 0 take no part.
    pub(super) costs: &'a [f64],
}

pub(super) struct Solution {
    pub(super) weights: Vec<f64>,
    pub(super) summary: LinearSummary,
}

/// Returns the `x` that minimizes `(x - value)² / 2 + threshold |x|`.
#[inline(always)]
pub(super) fn soft_threshold(value: f64, threshold: f64) -> f64 {
    value - limit(value, -threshold, threshold)
}

/// Clamps `value` without the checks and branches of `f64::clamp`.
#[inline(always)]
pub(super) fn limit(value: f64, low: f64, high: f64) -> f64 {
    let raised = if value < low { low } else { value };
    if raised > high { high } else { raised }
}
