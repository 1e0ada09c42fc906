//! The dual of the logistic loss (Yu, Huang and Lin, 2011).
//!
//! The weights are `Σ cost y p x`, where each variable `p` lies between 0 and 1. At the optimum, `p`
//! is the probability that the model gives to the wrong class. A step works on the logit of `p`,
//! which has no bounds, and usually needs one exponential and no logarithm.

use super::{Dual, Visit, relaxed};
use crate::linear::problem::{Problem, limit};
use crate::linear::row::{Row, prefetch};

/// A logit whose probability is too small to affect the weights.
const INITIAL_LOGIT: f64 = -60.0;
const MAX_NEWTON_STEPS: usize = 30;

/// The alignment keeps each variable within one cache line.
#[repr(align(32))]
struct Variable {
    logit: f64,
    probability: f64,
    /// The cost times the target.
    signed_cost: f64,
    /// How much the row's margin rises with its probability: its cost times its squared norm.
    /// This is negative until the first step, which has the row at hand.
    gain: f64,
}

pub(super) struct Logistic(Vec<Variable>);

impl Logistic {
    pub(super) fn new(problem: Problem<'_>) -> Self {
        let variable = |(target, cost): (&f64, &f64)| Variable {
            logit: INITIAL_LOGIT,
            probability: 0.0,
            signed_cost: cost * target,
            gain: -1.0,
        };
        Self(problem.targets.iter().zip(problem.costs).map(variable).collect())
    }
}

#[inline(always)]
fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

impl Dual for Logistic {
    fn is_support_vector(&self, _: usize) -> bool {
        true
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch(self.0.as_ptr().wrapping_add(index));
    }

    #[inline(always)]
    fn step(&mut self, index: usize, row: Row<'_>, weights: &mut [f64]) -> Visit {
        let variable = &mut self.0[index];
        if variable.gain < 0.0 {
            let gain = variable.signed_cost.abs() * row.squared_norm();
            variable.gain = relaxed(gain, gain / 2.0);
        }
        let Variable { mut logit, mut probability, signed_cost, gain } = *variable;
        let margin = row.dot(weights) * 1.0_f64.copysign(signed_cost);
        // The best logit is the root of `logit + margin + gain (p - old p)`. Newton's method finds
        // it, and bisection keeps that within the interval that is known to hold it.
        let first_error = logit + margin;
        let mut error = first_error;
        let mut low = limit(-margin, f64::MIN, logit);
        let mut high = limit(-margin, logit, f64::MAX);
        let tolerance = limit(0.2 * first_error.abs(), 1e-13, 0.5);
        let mut max_step = f64::INFINITY;
        for _ in 0..MAX_NEWTON_STEPS {
            let step = error / (1.0 + gain * probability * (1.0 - probability));
            logit = if step.abs() <= max_step { logit - step } else { (low + high) / 2.0 };
            probability = sigmoid(logit);
            error = logit + margin + gain * (probability - variable.probability);
            if error.abs() <= tolerance {
                break;
            }
            if error > 0.0 {
                high = logit;
            } else {
                low = logit;
            }
            max_step = 0.75 * (high - low);
        }
        let change = probability - variable.probability;
        variable.logit = logit;
        variable.probability = probability;
        row.add_to(weights, signed_cost * change);

        let cost = signed_cost.abs();
        let rough_loss = limit(logit, 0.0, f64::MAX) + limit(probability, 0.0, 1.0 - probability);
        let stiffness = 1.0 + gain * probability * (1.0 - probability);
        let gap = cost * (first_error * change).abs() * stiffness / 2.0;
        Visit { loss: cost * rough_loss, gap, violation: first_error.abs() }
    }

    #[inline(always)]
    fn assess(&mut self, index: usize, row: Row<'_>, weights: &[f64]) -> Visit {
        let Variable { logit, probability, signed_cost, .. } = self.0[index];
        let margin = row.dot(weights) * 1.0_f64.copysign(signed_cost);
        let odds = (-margin.abs()).exp();
        let loss = limit(-margin, 0.0, f64::INFINITY) + (1.0 + odds).ln();
        let wrong = std::hint::select_unpredictable(margin > 0.0, odds, 1.0) / (1.0 + odds);
        // The gap is the Kullback-Leibler divergence of the two probabilities. Adding the reverse
        // divergence gives an upper bound that needs no logarithm.
        let gap = (logit + margin) * (probability - wrong);
        Visit {
            loss: signed_cost.abs() * loss,
            gap: signed_cost.abs() * gap,
            violation: (logit + margin).abs(),
        }
    }
}
