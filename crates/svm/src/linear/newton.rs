//! Newton's method for the losses that have a derivative, with either penalty.
//!
//! Each iteration approximates the loss by a quadratic, finds a *direction* that roughly minimizes
//! that plus the penalty, and searches along it. There are three ways to find the direction:
//!
//! - With few columns, [`hessian`] builds the Hessian from a sample of the rows.
//! - Otherwise, for the L2 penalty, [`conjugate`] runs conjugate gradients.
//! - Otherwise, for the L1 penalty, [`coordinate`] runs coordinate descent.

mod conjugate;
mod coordinate;
mod hessian;
mod losses;

use faultwise_core::Stop;
use faultwise_math::vector::{add_scaled, dot};

pub(super) use self::hessian::hessian_cost;
use self::losses::Losses;
use super::problem::{Loss, Problem, Solution, limit, soft_threshold};
use super::{LinearSummary, Penalty};
use crate::SvmError;

/// The share of the decrease that its slope promises, which a step must achieve.
const SUFFICIENT_DECREASE: f64 = 0.01;
/// At this tolerance on the gradient or above, scores in single precision are accurate enough.
const MIN_SINGLE_PRECISION_TOLERANCE: f64 = 1e-4;
const MAX_BACKTRACKS: usize = 40;
/// The damping of [`coordinate`] descent. It rises when a step is too long, and otherwise falls.
const INITIAL_DAMPING: f64 = 0.1;

/// The quadratic approximation at the current weights.
#[derive(Clone, Copy)]
struct Quadratic<'a> {
    problem: Problem<'a>,
    weights: &'a [f64],
    /// The gradient of the loss, plus that of an L2 penalty.
    gradient: &'a [f64],
    /// The second derivative of each row's loss, times its cost.
    curvatures: &'a [f64],
}

/// Solves `problem` from the weights `start`, or from zero.
pub(super) fn solve(
    problem: Problem<'_>,
    start: Option<Vec<f64>>,
    builds_hessian: bool,
) -> Result<Solution, SvmError> {
    let Problem { context, penalty, .. } = problem;
    let matrix = context.matrix;
    let mut rng = context.seed.rng();
    let mut losses = Losses::new(problem);
    let mut weights = vec![0.0; matrix.width()];
    let mut objective = losses.evaluate(0.0).value;
    let mut gradient = losses.gradient(&weights);
    let initial_norm = gradient_norm(penalty, &weights, &gradient);
    let target_norm = context.stopping.gradient * smaller_side(problem) * initial_norm;
    if let Some(start) = start {
        losses.aim(&start);
        let start_objective =
            losses.evaluate(1.0).value + penalty_along(penalty, &weights, &start, 1.0);
        if start_objective < objective {
            losses.advance(1.0);
            objective = start_objective;
            weights = start;
            gradient = losses.gradient(&weights);
        } else {
            losses.evaluate(0.0);
        }
    }

    let mut iterations = 0;
    let mut damping = INITIAL_DAMPING;
    let mut last_decrease = f64::INFINITY;
    let stop = loop {
        context.report(iterations)?;
        let norm = gradient_norm(penalty, &weights, &gradient);
        if !(objective + norm * norm).is_finite() {
            return Err(SvmError::TooLarge);
        }
        if norm <= target_norm {
            break Stop::Converged;
        } else if iterations == context.stopping.max_iterations {
            break Stop::Iterations;
        }
        let curvatures = losses.curvatures();
        let quadratic = Quadratic { problem, weights: &weights, gradient: &gradient, curvatures };
        let mut score_changes = None;
        let direction = match penalty {
            _ if builds_hessian => hessian::direction(quadratic, iterations, &mut rng),
            Penalty::L2 => conjugate::direction(quadratic)?,
            Penalty::L1 => {
                let tolerance = (0.2 * norm).max(0.5 * target_norm);
                let direction = coordinate::direction(quadratic, tolerance, damping, &mut rng)?;
                if context.stopping.gradient >= MIN_SINGLE_PRECISION_TOLERANCE {
                    score_changes = Some(direction.scores);
                }
                direction.weights
            }
        };
        iterations += 1;

        let mut slope = dot(&gradient, &direction);
        if penalty == Penalty::L1 {
            for (weight, change) in weights.iter().zip(&direction) {
                slope += (weight + change).abs() - weight.abs();
            }
        }
        // The quadratic promises half the slope. Below this, rounding hides any progress.
        if slope <= 0.0 && -slope <= 1e-14 * objective {
            break Stop::Converged;
        }
        match score_changes {
            Some(changes) => losses.aim_roughly(&changes),
            None => losses.aim(&direction),
        }
        let line = Line { penalty, weights: &weights, direction: &direction, objective, slope };
        let Some(step) = line.search(&mut losses) else {
            break if slope.abs() <= 1e-11 * objective { Stop::Converged } else { Stop::Stalled };
        };
        damping *= if step.size < 1.0 { 4.0 } else { 0.7 };
        losses.advance(step.size);
        add_scaled(&mut weights, step.size, &direction);
        let decrease = (objective - step.objective).max(-slope / 2.0);
        objective = step.objective;
        // If the decreases keep shrinking at this rate, they add up to what remains. The margin
        // allows for a rate that gets worse.
        let rate = (decrease / last_decrease).clamp(0.1, 0.95);
        let remaining = 3.0 * decrease * rate / (1.0 - rate);
        if penalty == Penalty::L2 && iterations > 1 && remaining <= context.stopping.gap * objective
        {
            break Stop::Converged;
        }
        last_decrease = decrease;
        gradient = losses.gradient(&weights);
    };
    let support_vectors = losses.curvatures().iter().filter(|&&curvature| curvature > 0.0).count();
    let summary = LinearSummary { objective, support_vectors, iterations, stop };
    Ok(Solution { weights, summary })
}

/// The share of the rows on the smaller side of a classification. A rare class needs a tighter
/// tolerance, since merely predicting the other one already shrinks the gradient.
fn smaller_side(problem: Problem<'_>) -> f64 {
    if matches!(problem.loss, Loss::Insensitive { .. }) {
        return 1.0;
    }
    let mut sides = [0_usize; 2];
    for (&target, &cost) in problem.targets.iter().zip(problem.costs) {
        sides[usize::from(target > 0.0)] += usize::from(cost > 0.0);
    }
    sides[0].min(sides[1]).max(1) as f64 / (sides[0] + sides[1]) as f64
}

/// The derivative of the objective by one weight under the L1 penalty, from that of the loss. At
/// zero, it is the subgradient that is nearest to zero.
#[inline(always)]
fn l1_subgradient(weight: f64, gradient: f64) -> f64 {
    let at_zero = soft_threshold(gradient, 1.0);
    std::hint::select_unpredictable(weight == 0.0, at_zero, gradient + 1.0_f64.copysign(weight))
}

/// The length of the objective's gradient, in the norm of the penalty.
fn gradient_norm(penalty: Penalty, weights: &[f64], gradient: &[f64]) -> f64 {
    match penalty {
        Penalty::L2 => dot(gradient, gradient).sqrt(),
        Penalty::L1 => {
            let pairs = weights.iter().zip(gradient);
            pairs.map(|(&weight, &gradient)| l1_subgradient(weight, gradient).abs()).sum()
        }
    }
}

/// The penalty of `weights + size * direction`.
fn penalty_along(penalty: Penalty, weights: &[f64], direction: &[f64], size: f64) -> f64 {
    let moved = weights.iter().zip(direction).map(|(weight, change)| weight + size * change);
    match penalty {
        Penalty::L1 => moved.map(f64::abs).sum(),
        Penalty::L2 => moved.map(|weight| weight * weight / 2.0).sum(),
    }
}

/// The objective along a direction.
struct Line<'a> {
    penalty: Penalty,
    weights: &'a [f64],
    direction: &'a [f64],
    /// The objective at the start.
    objective: f64,
    /// The rate at which the objective changes at the start.
    slope: f64,
}

struct Step {
    size: f64,
    objective: f64,
    /// The size that Newton's method in one dimension would try next.
    next_size: f64,
}

impl Line<'_> {
    /// Returns a step that lowers the objective enough, and leaves `losses` evaluated there.
    fn search(&self, losses: &mut Losses<'_>) -> Option<Step> {
        let mut step = self.try_step(losses, 1.0);
        if self.is_sufficient(&step) {
            // Far from the minimum, the curvature changes along the way, and another size may be
            // much better.
            if (0.75..1.15).contains(&step.next_size) {
                return Some(step);
            }
            let other = self.try_step(losses, limit(1.0 + 1.3 * (step.next_size - 1.0), 0.5, 4.0));
            let is_better = other.objective < step.objective;
            return Some(if is_better { other } else { self.try_step(losses, 1.0) });
        }
        for _ in 0..MAX_BACKTRACKS {
            step = self.try_step(losses, step.next_size.max(0.3 * step.size).min(0.6 * step.size));
            if self.is_sufficient(&step) {
                return Some(step);
            }
        }
        None
    }

    fn is_sufficient(&self, step: &Step) -> bool {
        let change = step.objective - self.objective;
        change < 0.0 && change <= SUFFICIENT_DECREASE * step.size * self.slope
    }

    fn try_step(&self, losses: &mut Losses<'_>, size: f64) -> Step {
        let Self { penalty, weights, direction, .. } = *self;
        let mut loss = losses.evaluate(size);
        match penalty {
            Penalty::L2 => {
                let squared_length = dot(direction, direction);
                loss.slope += dot(weights, direction) + size * squared_length;
                loss.curvature += squared_length;
            }
            Penalty::L1 => {
                for (weight, change) in weights.iter().zip(direction) {
                    let moved = weight + size * change;
                    let sign = 1.0_f64.copysign(moved);
                    let is_kink = moved == 0.0;
                    loss.slope += std::hint::select_unpredictable(is_kink, 0.0, sign * change);
                }
            }
        }
        let objective = loss.value + penalty_along(penalty, weights, direction, size);
        Step { size, objective, next_size: size - loss.slope / loss.curvature }
    }
}
