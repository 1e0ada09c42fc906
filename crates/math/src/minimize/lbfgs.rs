//! Limited-memory BFGS. It stores only the latest steps and gradient changes, and applies the
//! inverse Hessian by the two-loop recursion.

use std::collections::VecDeque;

use faultwise_core::{FromStart, Gradient, InvalidSetting, Minimum, Monitor, Optimizer, Silent};

use super::error::MinimizeError;
use super::quasi_newton::{InverseHessian, TOLERANCE, minimize_quasi_newton};
use super::run::{Limits, limit_setters};
use crate::vector::{add_scaled, dot};

/// The limited-memory BFGS method of Liu and Nocedal, with a strong Wolfe line search. Its time and
/// memory are linear in the number of variables. The crate's front page has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lbfgs {
    limits: Limits,
    memory: usize,
}

impl Lbfgs {
    /// Creates the optimizer with its default settings.
    pub const fn new() -> Self {
        Self { limits: Limits::new(TOLERANCE), memory: 20 }
    }

    /// Sets how many past steps are kept to estimate the curvature. Each takes two vectors. The
    /// default is 20.
    #[must_use]
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }
}

limit_setters! {
    Lbfgs,
    /// Sets the tolerance. The search has converged when two consecutive steps change no coordinate
    /// by more than this fraction of its magnitude. The default is 1e-10.
}

impl<F: Gradient> Optimizer<FromStart<F>> for Lbfgs {
    type Point = Vec<f64>;
    type Error = MinimizeError;

    fn minimize(&self, problem: &FromStart<F>) -> Result<Minimum<Vec<f64>>, MinimizeError> {
        self.minimize_with(problem, &Silent)
    }

    fn minimize_with(
        &self,
        problem: &FromStart<F>,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, MinimizeError> {
        InvalidSetting::at_least("memory", self.memory, 1)?;
        let mut inverse_hessian =
            LimitedMemory { pairs: VecDeque::new(), memory: self.memory, scale: 1.0 };
        minimize_quasi_newton(
            &mut inverse_hessian,
            &problem.function,
            &problem.start,
            self.limits,
            monitor,
        )
    }
}

/// One past step, and the change in the gradient that it caused.
#[derive(Default)]
struct CorrectionPair {
    step: Vec<f64>,
    gradient_change: Vec<f64>,
    /// The dot product of `step` and `gradient_change`.
    curvature: f64,
    /// The coefficient that the first loop of `apply` passes to the second.
    alpha: f64,
}

/// The estimate of the inverse Hessian, represented by the latest steps.
struct LimitedMemory {
    /// The latest pairs, oldest first.
    pairs: VecDeque<CorrectionPair>,
    memory: usize,
    /// The initial inverse Hessian is this multiple of the identity.
    scale: f64,
}

impl InverseHessian for LimitedMemory {
    fn is_identity(&self) -> bool {
        self.pairs.is_empty()
    }

    fn clear(&mut self) {
        self.pairs.clear();
        self.scale = 1.0;
    }

    fn update(&mut self, step: &[f64], gradient_change: &[f64]) {
        let oldest = if self.pairs.len() == self.memory { self.pairs.pop_front() } else { None };
        let mut pair = oldest.unwrap_or_default();
        step.clone_into(&mut pair.step);
        gradient_change.clone_into(&mut pair.gradient_change);
        pair.curvature = dot(step, gradient_change);
        self.scale = pair.curvature / dot(gradient_change, gradient_change);
        self.pairs.push_back(pair);
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for pair in self.pairs.iter_mut().rev() {
            pair.alpha = dot(&pair.step, vector) / pair.curvature;
            add_scaled(vector, -pair.alpha, &pair.gradient_change);
        }
        for cell in vector.iter_mut() {
            *cell *= self.scale;
        }
        for pair in &self.pairs {
            let correction = pair.alpha - dot(&pair.gradient_change, vector) / pair.curvature;
            add_scaled(vector, correction, &pair.step);
        }
    }
}
