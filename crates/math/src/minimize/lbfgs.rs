//! BFGS with a limited memory.

use std::collections::VecDeque;

use faultwise_core::{FromStart, Gradient, InvalidSetting, Minimum, Monitor, Optimizer, Silent};

use super::MinimizeError;
use super::descent::{Curvature, TOLERANCE, descend};
use super::run::{Limits, limit_setters};
use crate::vector::{add_scaled, dot};

/// The limited-memory BFGS method of Liu and Nocedal, with a strong Wolfe line search. Its time and
/// memory grow in step with the number of variables. The crate's front page has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lbfgs {
    limits: Limits,
    memory: usize,
}

impl Lbfgs {
    /// The default settings.
    pub const fn new() -> Self {
        Self { limits: Limits::new(TOLERANCE), memory: 20 }
    }

    /// How many past steps estimate the curvature. Each holds two vectors. The default is 20.
    #[must_use]
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }
}

limit_setters! {
    Lbfgs,
    /// Converged once two steps in a row move no coordinate by more than this share of its size.
    /// The default is 1e-10.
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
        let mut curvature = Recent { pairs: VecDeque::new(), memory: self.memory, scale: 1.0 };
        descend(&mut curvature, &problem.function, &problem.start, self.limits, monitor)
    }
}

#[derive(Default)]
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    alignment: f64,
    /// Carried from the first loop of `apply` to the second.
    share: f64,
}

struct Recent {
    /// Oldest first.
    pairs: VecDeque<Pair>,
    memory: usize,
    scale: f64,
}

impl Curvature for Recent {
    fn is_blank(&self) -> bool {
        self.pairs.is_empty()
    }

    fn clear(&mut self) {
        self.pairs.clear();
        self.scale = 1.0;
    }

    fn learn(&mut self, step: &[f64], change: &[f64]) {
        let oldest = if self.pairs.len() == self.memory { self.pairs.pop_front() } else { None };
        let mut pair = oldest.unwrap_or_default();
        step.clone_into(&mut pair.step);
        change.clone_into(&mut pair.change);
        pair.alignment = dot(step, change);
        self.scale = pair.alignment / dot(change, change);
        self.pairs.push_back(pair);
    }

    fn apply(&mut self, vector: &mut [f64]) {
        for pair in self.pairs.iter_mut().rev() {
            pair.share = dot(&pair.step, vector) / pair.alignment;
            add_scaled(vector, -pair.share, &pair.change);
        }
        vector.iter_mut().for_each(|cell| *cell *= self.scale);
        for pair in &self.pairs {
            let correction = pair.share - dot(&pair.change, vector) / pair.alignment;
            add_scaled(vector, correction, &pair.step);
        }
    }
}
