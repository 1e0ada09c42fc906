//! BFGS, with the whole inverse Hessian in memory.

use faultwise_core::{FromStart, Gradient, Minimum, Monitor, Optimizer, Silent};

use super::descent::{Curvature, TOLERANCE, descend};
use super::run::{Limits, limit_setters};
use super::{MinimizeError, check_dense};
use crate::vector::{add_scaled, dot};

/// The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno, with a strong Wolfe line search.
///
/// It needs fewer evaluations than [`Lbfgs`](crate::Lbfgs), but its time and memory grow with the
/// square of the number of variables, of which it takes at most 10,000.
///
/// ```
/// use faultwise_math::{Bfgs, FromStart, Optimizer};
///
/// let bowl = |x: &[f64], gradient: &mut [f64]| {
///     gradient[0] = 2.0 * (x[0] - 3.0);
///     (x[0] - 3.0).powi(2)
/// };
/// let minimum = Bfgs::new().minimize(&FromStart::new([0.0], bowl))?;
/// assert!((minimum.point[0] - 3.0).abs() < 1e-9);
/// # Ok::<(), faultwise_math::MinimizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bfgs {
    limits: Limits,
}

impl Bfgs {
    /// The default settings.
    pub const fn new() -> Self {
        Self { limits: Limits::new(TOLERANCE) }
    }
}

limit_setters! {
    Bfgs,
    /// Converged once two steps in a row move no coordinate by more than this share of its size.
    /// The default is 1e-10.
}

impl<F: Gradient> Optimizer<FromStart<F>> for Bfgs {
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
        check_dense(problem.start.len())?;
        let mut curvature = Dense { inverse: Vec::new(), scratch: vec![0.0; problem.start.len()] };
        descend(&mut curvature, &problem.function, &problem.start, self.limits, monitor)
    }
}

struct Dense {
    /// Row-major, or empty for the identity.
    inverse: Vec<f64>,
    scratch: Vec<f64>,
}

impl Dense {
    fn multiply_into_scratch(&mut self, vector: &[f64]) {
        for (out, row) in self.scratch.iter_mut().zip(self.inverse.chunks_exact(vector.len())) {
            *out = dot(row, vector);
        }
    }
}

impl Curvature for Dense {
    fn is_blank(&self) -> bool {
        self.inverse.is_empty()
    }

    fn clear(&mut self) {
        self.inverse.clear();
    }

    fn learn(&mut self, step: &[f64], change: &[f64]) {
        let (size, alignment) = (step.len(), dot(step, change));
        if self.is_blank() {
            self.inverse.resize(size * size, 0.0);
            let scale = dot(step, step) / alignment;
            self.inverse.iter_mut().step_by(size + 1).for_each(|cell| *cell = scale);
        }
        // The update is `step * u' + u * step'`, with u left in the scratch.
        self.multiply_into_scratch(change);
        let along_step = (1.0 + dot(change, &self.scratch) / alignment) / 2.0;
        for (u, step) in self.scratch.iter_mut().zip(step) {
            *u = (along_step * step - *u) / alignment;
        }
        for (index, row) in self.inverse.chunks_exact_mut(size).enumerate() {
            add_scaled(row, step[index], &self.scratch);
            add_scaled(row, self.scratch[index], step);
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        if !self.is_blank() {
            self.multiply_into_scratch(vector);
            vector.copy_from_slice(&self.scratch);
        }
    }
}
