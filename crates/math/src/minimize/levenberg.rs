//! The Levenberg-Marquardt method as a trust-region method (Moré 1978).
//!
//! Each iteration linearizes the residuals, and takes the step that minimizes the linear model
//! within the trust radius. The ratio of the actual to the predicted decrease then grows or shrinks
//! the radius.

use faultwise_core::{FromStart, Minimum, Monitor, Optimizer, Silent, Stop};

use super::error::{MinimizeError, check_dense};
use super::linearized::LinearModel;
use super::quasi_newton::is_negligible;
use super::run::{Limits, Run, limit_setters};
use super::squares::SumOfSquares;

/// A predicted decrease below this fraction of the sum of squares counts as rounding error.
const ROUNDING_NOISE: f64 = 1e-10;

/// The Levenberg-Marquardt method for nonlinear least squares, in Moré's trust-region form. The
/// reported value is the sum of the squared residuals. The reported evaluations do not include the
/// Jacobian, which is computed once per iteration.
///
/// It solves the normal equations, so its memory is quadratic in the number of variables. It takes
/// at most 10,000 variables.
///
/// ```
/// use faultwise_math::{FromStart, LevenbergMarquardt, Optimizer, ResidualFn};
///
/// let samples = [(0.0, 5.0), (1.0, 2.5), (2.0, 1.25), (3.0, 0.625)];
/// let decay = ResidualFn::new(samples.len(), |p, residuals| {
///     for (residual, (time, observed)) in residuals.iter_mut().zip(samples) {
///         *residual = p[0] * (-p[1] * time).exp() - observed;
///     }
/// });
/// let fit = LevenbergMarquardt::new().minimize(&FromStart::new([1.0, 0.1], decay))?;
/// assert!(fit.stop.converged());
/// assert!((fit.point[1] - 2_f64.ln()).abs() < 1e-9);
/// # Ok::<(), faultwise_math::MinimizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevenbergMarquardt {
    limits: Limits,
    rescale: bool,
}

impl LevenbergMarquardt {
    /// Creates the optimizer with its default settings.
    pub const fn new() -> Self {
        Self { limits: Limits::new(1e-10), rescale: true }
    }

    /// Sets whether each variable is scaled by the norm of its Jacobian column, which makes the
    /// search independent of units. The default is true. Variables that share a scale, such as a
    /// neural network's weights, do better without it.
    #[must_use]
    pub fn rescale(self, rescale: bool) -> Self {
        Self { rescale, ..self }
    }

    fn run(
        &self,
        problem: &dyn SumOfSquares,
        start: &[f64],
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, MinimizeError> {
        check_dense(start.len())?;
        let mut run = Run::new(self.limits, start, monitor)?;
        let mut point = start.to_vec();
        let mut value = problem.sum_of_squares(start);
        run.evaluations = 1;
        let mut model = LinearModel::new(start.len(), self.rescale);
        if !value.is_finite() || !model.linearize_at(problem, &point) {
            return Err(MinimizeError::NoValueAtStart);
        }
        let mut radius = model.initial_radius(&point);
        let mut damping = 0.0;
        let mut is_first_iteration = true;

        let stop = 'search: loop {
            if let Some(stop) = run.end_iteration(value) {
                break stop;
            }
            // The model was already linearized at the starting point.
            if !is_first_iteration && !model.linearize_at(problem, &point) {
                break Stop::Stalled;
            }
            is_first_iteration = false;
            loop {
                let Some(step) = model.step_within(radius, damping) else {
                    break 'search self.stop_reason(&model, &point, start, value);
                };
                let trial: Vec<f64> = point
                    .iter()
                    .zip(&step.delta)
                    .map(|(coordinate, delta)| coordinate + delta)
                    .collect();
                let trial_value = problem.sum_of_squares(&trial);
                run.evaluations += 1;
                let gain_ratio = (value - trial_value) / step.predicted_decrease;
                (radius, damping) = match gain_ratio {
                    0.75.. => (radius.max(2.0 * step.length), step.damping / 2.0),
                    0.25.. => (radius, step.damping),
                    // A NaN ratio also shrinks the radius.
                    _ => (step.length / 2.0, step.damping * 2.0),
                };
                let improved = trial_value < value;
                let is_small = trial == point
                    || is_negligible(&step.delta, &point, start, self.limits.tolerance);
                let stop_reason = is_small.then(|| self.stop_reason(&model, &point, start, value));
                if improved {
                    point = trial;
                    value = trial_value;
                }
                match stop_reason {
                    Some(stop) if stop.converged() || !improved => break 'search stop,
                    _ if improved => break,
                    _ => {}
                }
            }
        };
        Ok(run.finish(point, value, stop))
    }

    /// Decides whether small steps mean convergence. A heavily damped step is always small, so the
    /// test uses a nearly undamped one.
    fn stop_reason(&self, model: &LinearModel, point: &[f64], start: &[f64], value: f64) -> Stop {
        let is_converged = model.step(1e-10).is_some_and(|step| {
            step.predicted_decrease <= ROUNDING_NOISE * value
                || is_negligible(&step.delta, point, start, self.limits.tolerance)
        });
        if is_converged { Stop::Converged } else { Stop::Stalled }
    }
}

limit_setters! {
    LevenbergMarquardt,
    /// Sets the tolerance. The search has converged when a step would change no coordinate by more
    /// than this fraction of its magnitude. The default is 1e-10.
}

impl<F: SumOfSquares> Optimizer<FromStart<F>> for LevenbergMarquardt {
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
        self.run(&problem.function, &problem.start, monitor)
    }
}
