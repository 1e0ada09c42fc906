//! Choosing the fastest algorithm for a problem.
//!
//! Dual coordinate descent needs few passes when the problem is well conditioned, as with rows of
//! unit length or more columns than rows. Newton's method does not mind the conditioning, but its
//! steps are only cheap with few columns.

use super::problem::{Problem, Solution};
use super::{Penalty, dual, newton};
use crate::SvmError;

/// The most that a Hessian may cost, in passes over the rows.
const MAX_HESSIAN_COST: f64 = 40.0;
const MAX_L1_HESSIAN_COST: f64 = 6.0;
/// If dual coordinate descent has not converged after this many passes, Newton's method takes over.
const MAX_DUAL_PASSES: u64 = 60;

/// Solves `problem`. The solution of a similar problem may be given as `start`.
pub(super) fn solve(problem: Problem<'_>, start: Option<Vec<f64>>) -> Result<Solution, SvmError> {
    let max_iterations = problem.context.stopping.max_iterations;
    let Some(curvature) = problem.loss.max_curvature() else {
        return dual::solve(problem, max_iterations);
    };
    let hessian_cost = newton::hessian_cost(problem.context.matrix);
    let has_few_columns = hessian_cost <= max_hessian_cost(problem, curvature);
    if has_few_columns || problem.penalty == Penalty::L1 || start.is_some() {
        return newton::solve(problem, start, has_few_columns);
    }
    let rough = dual::solve(problem, max_iterations.min(MAX_DUAL_PASSES))?;
    if rough.summary.stop.converged() {
        return Ok(rough);
    }
    let mut finished =
        newton::solve(problem, Some(rough.weights), hessian_cost <= MAX_HESSIAN_COST)?;
    finished.summary.iterations += rough.summary.iterations;
    Ok(finished)
}

/// The cost of a Hessian, in passes over the rows, up to which building it pays.
fn max_hessian_cost(problem: Problem<'_>, curvature: f64) -> f64 {
    if problem.penalty == Penalty::L1 {
        return MAX_L1_HESSIAN_COST;
    }
    // Dual coordinate descent slows down with the root of this condition number.
    let matrix = problem.context.matrix;
    let sample = (0..matrix.rows()).step_by(matrix.rows().div_ceil(200));
    let count = sample.len() as f64;
    let sum: f64 = sample.map(|row| problem.costs[row] * matrix.row(row).squared_norm()).sum();
    let condition = 1.0 + curvature * sum / count;
    (1.5 * condition.sqrt() - 0.5).min(MAX_HESSIAN_COST)
}
