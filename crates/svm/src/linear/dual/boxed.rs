//! The duals of the hinge and the epsilon-insensitive loss (Ho and Lin, 2012), and of their squares.
//!
//! All four minimize `|w|² / 2 + Σ (ridge β² / 2 + epsilon |β| - y β)`, where `w = Σ β x` and each
//! variable `β` stays in an interval. In classification, `β` has the sign of the target `y`. A plain
//! loss bounds `|β|` by the row's cost. A squared loss has a ridge of `1 / (2 cost)` instead.

use super::{Dual, Visit, relaxed};
use crate::linear::problem::{Loss, Problem, limit, soft_threshold};
use crate::linear::row::{Row, prefetch};

/// The alignment keeps each variable within one cache line.
#[repr(align(32))]
struct Variable {
    beta: f64,
    target: f64,
    cost: f64,
    /// This is negative until the first step, which has the row at hand.
    squared_norm: f64,
}

pub(super) struct Boxed {
    variables: Vec<Variable>,
    is_regression: bool,
    squared: bool,
    epsilon: f64,
}

/// The terms of the dual that belong to one variable.
struct Terms {
    low: f64,
    high: f64,
    ridge: f64,
}

impl Boxed {
    pub(super) fn new(problem: Problem<'_>) -> Self {
        let variable = |(&target, &cost)| Variable { beta: 0.0, target, cost, squared_norm: -1.0 };
        let variables = problem.targets.iter().zip(problem.costs).map(variable).collect();
        let squared = problem.loss.max_curvature().is_some();
        match problem.loss {
            Loss::Insensitive { epsilon, .. } => {
                Self { variables, is_regression: true, squared, epsilon }
            }
            _ => Self { variables, is_regression: false, squared, epsilon: 0.0 },
        }
    }

    #[inline(always)]
    fn terms(&self, variable: &Variable) -> Terms {
        let (bound, ridge) =
            if self.squared { (f64::MAX, 0.5 / variable.cost) } else { (variable.cost, 0.0) };
        if self.is_regression {
            return Terms { low: -bound, high: bound, ridge };
        }
        let end = bound * variable.target;
        Terms { low: limit(end, f64::MIN, 0.0), high: limit(end, 0.0, f64::MAX), ridge }
    }

    #[inline(always)]
    fn visit(&self, variable: &Variable, terms: &Terms, score: f64) -> Visit {
        let Variable { beta, target, cost, .. } = *variable;
        let residual = target - score;
        let overshoot =
            if self.is_regression { residual.abs() - self.epsilon } else { residual * target };
        let excess = limit(overshoot, 0.0, f64::INFINITY);
        let loss = cost * if self.squared { excess * excess } else { excess };
        let gap = loss + beta * (terms.ridge * beta / 2.0 - residual) + self.epsilon * beta.abs();

        // This is how fast the dual falls as `beta` moves away from zero.
        let outward = residual * 1.0_f64.copysign(beta) - self.epsilon - terms.ridge * beta.abs();
        let is_at_bound = !self.squared & (beta.abs() == cost);
        let moving = std::hint::select_unpredictable(is_at_bound, -outward, outward.abs());
        let violation = std::hint::select_unpredictable(beta == 0.0, overshoot, moving);
        Visit { loss, gap, violation }
    }
}

impl Dual for Boxed {
    fn is_support_vector(&self, index: usize) -> bool {
        self.variables[index].beta != 0.0
    }

    fn is_regression(&self) -> bool {
        self.is_regression
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch(self.variables.as_ptr().wrapping_add(index));
    }

    #[inline(always)]
    fn step(&mut self, index: usize, row: Row<'_>, weights: &mut [f64]) -> Visit {
        if self.variables[index].squared_norm < 0.0 {
            let norm = row.squared_norm();
            self.variables[index].squared_norm =
                relaxed(norm, 2.0 * self.variables[index].cost * norm);
        }
        let variable = &self.variables[index];
        let terms = self.terms(variable);
        // An empty row has no curvature, and its variable jumps to a bound.
        let step_size = 1.0 / (variable.squared_norm + terms.ridge + 1e-100);
        let score = row.dot(weights);
        let visit = self.visit(variable, &terms, score);
        let old = variable.beta;
        let free = old + (variable.target - terms.ridge * old - score) * step_size;
        let new = limit(soft_threshold(free, self.epsilon * step_size), terms.low, terms.high);
        if new != old {
            self.variables[index].beta = new;
            row.add_to(weights, new - old);
        }
        visit
    }

    #[inline(always)]
    fn assess(&mut self, index: usize, row: Row<'_>, weights: &[f64]) -> Visit {
        let variable = &self.variables[index];
        self.visit(variable, &self.terms(variable), row.dot(weights))
    }
}
