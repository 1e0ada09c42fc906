//! Dual coordinate descent for the L2 penalty (Hsieh et al., 2008).
//!
//! The weights are a sum of the rows, each times its *dual variable*. A step optimizes one row's
//! variable and updates the weights. An *epoch* takes one step for each active row, in random
//! order. A row whose variable rests firmly at a bound becomes inactive (*shrinking*).
//!
//! The *duality gap* bounds how far the objective lies above its minimum. It is a sum over the rows,
//! so an epoch estimates it at no cost. When the estimate is small enough, a *check* computes it
//! exactly, and chooses the active rows anew.
//!
//! The weights jitter with each step, and that raises the objective. So the check, and the result,
//! use their average over the last steps.

mod boxed;
mod crammer_singer;
mod logistic;

use std::ops::Range;

use faultwise_core::{Generator, Stop};
use faultwise_math::vector::{add_scaled, dot};
use faultwise_math::vectorized;

use self::boxed::Boxed;
pub(super) use self::crammer_singer::CrammerSinger;
use self::logistic::Logistic;
use super::LinearSummary;
use super::problem::{Context, Loss, Problem, Solution, limit};
use super::row::Row;
use super::shuffle::shuffle_runs;
use crate::SvmError;

/// How many steps ahead a row's cells are prefetched. Its variables are prefetched twice as early.
const PREFETCH_DISTANCE: usize = 4;
/// The most sets of weights that are averaged.
const MAX_SNAPSHOTS: usize = 32;
/// A row is shrunk if it rests at its bound by this many times the mean violation.
const SHRINK_FACTOR: f64 = 2.0;
/// Once most rows are shrunk, a check is due after the work of this many passes over all rows.
const PASSES_BETWEEN_CHECKS: u64 = 8;
/// The largest share by which [`relaxed`] understates a norm. Steps converge below one half.
const MAX_RELAXATION: f64 = 0.35;

/// The state of one row, before its step.
pub(super) struct Visit {
    /// Its cost times its loss.
    loss: f64,
    /// Its term of the duality gap.
    gap: f64,
    /// How far its score is from the one at which its variable is optimal. This is negative if the
    /// variable is at a bound, and the score can move that far before it must leave.
    violation: f64,
}

/// The dual variables of one kind of loss.
pub(super) trait Dual {
    /// The number of weights for each column.
    fn outputs(&self) -> usize {
        1
    }

    fn is_regression(&self) -> bool {
        false
    }

    /// Starts to load the variables of a row.
    fn prefetch(&self, index: usize);

    /// Optimizes the variables of a row. The result may be an estimate.
    fn step(&mut self, index: usize, row: Row<'_>, weights: &mut [f64]) -> Visit;

    /// Whether a row contributes to the weights.
    fn is_support_vector(&self, index: usize) -> bool;

    /// Returns the exact state of a row.
    fn assess(&mut self, index: usize, row: Row<'_>, weights: &[f64]) -> Visit;
}

/// Returns the squared norm that a row's steps assume, where `condition` is the true one times the
/// row's cost and curvature. A smaller norm lengthens the steps (*over-relaxation*), which speeds up
/// ill-conditioned problems.
#[inline(always)]
fn relaxed(squared_norm: f64, condition: f64) -> f64 {
    squared_norm * (1.0 - MAX_RELAXATION * condition / (condition + 6.0))
}

/// Solves `problem`, in at most the work of `max_passes` over all rows.
pub(super) fn solve(problem: Problem<'_>, max_passes: u64) -> Result<Solution, SvmError> {
    let Problem { context, costs, .. } = problem;
    match problem.loss {
        Loss::Logistic => descend(Logistic::new(problem), context, costs, max_passes),
        _ => descend(Boxed::new(problem), context, costs, max_passes),
    }
}

/// Runs coordinate descent on the rows whose cost is not zero.
pub(super) fn descend(
    dual: impl Dual,
    context: Context<'_>,
    costs: &[f64],
    max_passes: u64,
) -> Result<Solution, SvmError> {
    let length = context.matrix.width() * dual.outputs();
    let mut descent = Descent {
        dual,
        context,
        costs,
        active: (0..costs.len() as u32).filter(|&row| costs[row as usize] > 0.0).collect(),
        order: Vec::new(),
        is_shrunk: vec![false; costs.len()],
        weights: vec![0.0; length],
        average: vec![0.0; length],
        shrink_beyond: f64::INFINITY,
        rng: context.seed.rng(),
    };
    let rows = descent.active.len() as u64;
    let mut steps = 0;
    let mut steps_at_check = 0;
    let mut objective = f64::INFINITY;
    let mut last_gap = f64::INFINITY;
    let mut max_violation = context.stopping.violation;
    // The exact gap at the last check, as a multiple of the estimate before it.
    let mut calibration = None;
    let mut epochs = 0;
    loop {
        context.report(epochs)?;
        epochs += 1;
        let visited = descent.active.len() as u64;
        // An epoch of few rows still has its overhead, so that the limit on work ends any loop.
        steps += visited.max(rows.div_ceil(200));
        let estimate = descent.epoch();
        if steps_at_check == 0 && (epochs <= 3 || visited == rows) {
            objective = estimate.loss + dot(&descent.weights, &descent.weights) / 2.0;
        }
        if epochs == 1 && descent.dual.is_regression() {
            max_violation *= estimate.violation_sum;
        }
        // The estimate is a mean over the epoch, so the gap at its end is smaller.
        let decay = if epochs == 1 { 1.0 } else { (estimate.gap / last_gap).min(1.0) };
        last_gap = estimate.gap;
        let expected_gap = estimate.gap * calibration.unwrap_or(decay.sqrt() * 0.5);
        let seems_optimal = descent.violation(&estimate) <= max_violation;
        let is_promising = seems_optimal || expected_gap <= context.stopping.gap * objective;
        let is_spent = steps >= max_passes.saturating_mul(rows) || estimate.gap.is_nan();
        let is_overdue =
            2 * visited < rows && steps - steps_at_check >= PASSES_BETWEEN_CHECKS * rows;
        if !is_promising && !is_spent && !is_overdue {
            continue;
        }

        let exact = descent.check();
        steps += rows / 2;
        steps_at_check = steps;
        objective = exact.loss + dot(&descent.average, &descent.average) / 2.0;
        if !objective.is_finite() {
            return Err(SvmError::TooLarge);
        }
        let has_converged = exact.gap <= context.stopping.gap * objective
            || (seems_optimal && descent.violation(&exact) <= max_violation);
        if has_converged || is_spent {
            let stop = if has_converged { Stop::Converged } else { Stop::Iterations };
            let is_support = |&row: &usize| costs[row] > 0.0 && descent.dual.is_support_vector(row);
            let support_vectors = (0..costs.len()).filter(is_support).count();
            let summary = LinearSummary { objective, support_vectors, iterations: epochs, stop };
            return Ok(Solution { weights: descent.average, summary });
        }
        calibration = Some((exact.gap / estimate.gap).min(2.0));
    }
}

/// A summary of the visits to many rows.
#[derive(Default)]
struct Totals {
    loss: f64,
    gap: f64,
    /// The number of rows whose violation is positive.
    violators: usize,
    violation_sum: f64,
    max_violation: f64,
}

impl Totals {
    #[inline(always)]
    fn add(&mut self, visit: &Visit) {
        let violation = limit(visit.violation, 0.0, f64::INFINITY);
        self.loss += visit.loss;
        self.gap += visit.gap;
        self.violators += usize::from(violation > 0.0);
        self.violation_sum += violation;
        self.max_violation = limit(violation, self.max_violation, f64::INFINITY);
    }
}

struct Descent<'a, D> {
    dual: D,
    context: Context<'a>,
    costs: &'a [f64],
    /// The active rows, in ascending order.
    active: Vec<u32>,
    /// The active rows, in the order of the current epoch.
    order: Vec<u32>,
    is_shrunk: Vec<bool>,
    weights: Vec<f64>,
    /// The average of the weights over the end of the last epoch.
    average: Vec<f64>,
    /// A row is inactive if its violation is below the negative of this.
    shrink_beyond: f64,
    rng: Generator,
}

impl<D: Dual> Descent<'_, D> {
    /// The measure that the tolerance on violations applies to.
    fn violation(&self, totals: &Totals) -> f64 {
        if self.dual.is_regression() { totals.violation_sum } else { totals.max_violation }
    }

    fn epoch(&mut self) -> Totals {
        shuffle_runs(&self.active, &mut self.order, &mut self.rng);
        let matrix = self.context.matrix;
        let count = self.order.len();
        // Averaging may take only a small share of the epoch's time.
        let cells = count * (matrix.mean_length + 10);
        let snapshots = (cells / (16 * self.weights.len())).clamp(1, MAX_SNAPSHOTS);
        let spacing = count / (3 * snapshots);

        let mut totals = Totals::default();
        let first_end = count - (snapshots - 1) * spacing;
        self.take_steps(0..first_end, &mut totals);
        for (average, weight) in self.average.iter_mut().zip(&self.weights) {
            *average = weight * (1.0 / snapshots as f64);
        }
        for snapshot in 1..snapshots {
            let end = first_end + snapshot * spacing;
            self.take_steps(end - spacing..end, &mut totals);
            add_scaled(&mut self.average, 1.0 / snapshots as f64, &self.weights);
        }

        let mut kept = 0;
        for position in 0..count {
            let index = self.active[position];
            self.active[kept] = index;
            kept += usize::from(!self.is_shrunk[index as usize]);
        }
        self.active.truncate(kept);
        self.shrink_beyond = SHRINK_FACTOR * totals.violation_sum / totals.violators.max(1) as f64;
        totals
    }

    /// Takes a step for the rows at these `positions` of the epoch's order.
    fn take_steps(&mut self, positions: Range<usize>, totals: &mut Totals) {
        let matrix = self.context.matrix;
        let order = &self.order[..];
        let weights = &mut self.weights[..];
        vectorized!(_ => for position in positions {
            let ahead = |distance: usize| order[(position + distance).min(order.len() - 1)] as usize;
            matrix.prefetch_position(ahead(2 * PREFETCH_DISTANCE));
            self.dual.prefetch(ahead(2 * PREFETCH_DISTANCE));
            let index = ahead(0);
            matrix.prefetch_row(ahead(PREFETCH_DISTANCE));
            let visit = self.dual.step(index, matrix.row(index), weights);
            totals.add(&visit);
            self.is_shrunk[index] = visit.violation < -self.shrink_beyond;
        });
    }

    /// Returns the exact loss and gap of the average weights, and chooses the active rows anew.
    fn check(&mut self) -> Totals {
        let Self { dual, active, average, .. } = self;
        let mut totals = Totals::default();
        active.clear();
        vectorized!(_ => for (index, &cost) in self.costs.iter().enumerate() {
            if cost > 0.0 {
                let visit = dual.assess(index, self.context.matrix.next_row(index), average);
                totals.add(&visit);
                if visit.violation >= -2.0 * self.shrink_beyond {
                    active.push(index as u32);
                }
            }
        });
        // The dual variables belong to the last weights, and not to their average.
        for (weight, average) in self.weights.iter().zip(&self.average) {
            totals.gap += (weight - average).powi(2) / 2.0;
        }
        totals
    }
}
