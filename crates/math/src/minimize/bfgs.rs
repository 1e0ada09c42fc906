//! BFGS, which stores the inverse Hessian as a dense matrix.

use faultwise_core::{FromStart, Gradient, Minimum, Monitor, Optimizer, Silent};

use super::error::{MinimizeError, check_dense};
use super::quasi_newton::{InverseHessian, TOLERANCE, minimize_quasi_newton};
use super::run::{Limits, limit_setters};
use crate::vector::{add_scaled, dot};

/// The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno, with a strong Wolfe line
/// search.
///
/// It needs fewer evaluations than [`Lbfgs`](crate::Lbfgs), but its time and memory are quadratic
/// in the number of variables. It takes at most 10,000 variables.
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
    /// Creates the optimizer with its default settings.
    pub const fn new() -> Self {
        Self { limits: Limits::new(TOLERANCE) }
    }
}

limit_setters! {
    Bfgs,
    /// Sets the tolerance. The search has converged when two consecutive steps change no coordinate
    /// by more than this fraction of its magnitude. The default is 1e-10.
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
        let mut inverse_hessian =
            DenseInverse { inverse: Vec::new(), scratch: vec![0.0; problem.start.len()] };
        minimize_quasi_newton(
            &mut inverse_hessian,
            &problem.function,
            &problem.start,
            self.limits,
            monitor,
        )
    }
}

/// The estimate of the inverse Hessian, as a full matrix.
struct DenseInverse {
    /// The matrix in row-major order. An empty vector stands for the identity.
    inverse: Vec<f64>,
    scratch: Vec<f64>,
}

impl DenseInverse {
    fn multiply_into_scratch(&mut self, vector: &[f64]) {
        for (out, row) in self.scratch.iter_mut().zip(self.inverse.chunks_exact(vector.len())) {
            *out = dot(row, vector);
        }
    }
}

impl InverseHessian for DenseInverse {
    fn is_identity(&self) -> bool {
        self.inverse.is_empty()
    }

    fn clear(&mut self) {
        self.inverse.clear();
    }

    fn update(&mut self, step: &[f64], gradient_change: &[f64]) {
        let size = step.len();
        let curvature = dot(step, gradient_change);
        if self.is_identity() {
            self.inverse.resize(size * size, 0.0);
            let scale = dot(step, step) / curvature;
            for cell in self.inverse.iter_mut().step_by(size + 1) {
                *cell = scale;
            }
        }
        // The BFGS update has the form `step * uᵀ + u * stepᵀ`. The vector u is built in `scratch`.
        self.multiply_into_scratch(gradient_change);
        let along_step = (1.0 + dot(gradient_change, &self.scratch) / curvature) / 2.0;
        for (u, step) in self.scratch.iter_mut().zip(step) {
            *u = (along_step * step - *u) / curvature;
        }
        for (index, row) in self.inverse.chunks_exact_mut(size).enumerate() {
            add_scaled(row, step[index], &self.scratch);
            add_scaled(row, self.scratch[index], step);
        }
    }

    fn apply(&mut self, vector: &mut [f64]) {
        if !self.is_identity() {
            self.multiply_into_scratch(vector);
            vector.copy_from_slice(&self.scratch);
        }
    }
}
