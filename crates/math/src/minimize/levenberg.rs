//! Levenberg-Marquardt.

use faultwise_core::{FromStart, Minimum, Monitor, Optimizer, Silent, Stop};

use super::descent::is_negligible;
use super::linearized::Model;
use super::run::{Limits, Run, limit_setters};
use super::{MinimizeError, SumOfSquares, check_dense};

/// A promised decrease below this share of the sum is taken for its own rounding error.
const NOISE: f64 = 1e-10;

/// The method of Levenberg and Marquardt for nonlinear least squares, in Moré's trust-region
/// form. The value that it reports is the sum of the squared residuals, and its evaluations do
/// not count those of the Jacobian, of which each iteration has one.
///
/// It solves the normal equations, so it holds a square matrix of the variables, of which it takes
/// at most 10,000.
///
/// ```
/// use faultwise_math::{FromStart, LevenbergMarquardt, Optimizer, ResidualFn};
///
/// let samples = [(0.0, 5.0), (1.0, 2.5), (2.0, 1.25), (3.0, 0.625)];
/// let decay = ResidualFn::new(samples.len(), |p, residuals| {
///     for (residual, (time, seen)) in residuals.iter_mut().zip(samples) {
///         *residual = p[0] * (-p[1] * time).exp() - seen;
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
    /// The default settings.
    pub const fn new() -> Self {
        Self { limits: Limits::new(1e-10), rescale: true }
    }

    /// Whether each variable is damped by how much it matters, which makes the search
    /// blind to units. That is the default. Variables that share a scale, such as a network's
    /// weights, do better without.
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
        let (mut point, mut value) = (start.to_vec(), problem.sum_of_squares(start));
        run.evaluations = 1;
        let mut model = Model::new(start.len(), self.rescale);
        if !value.is_finite() || !model.rebuild(problem, &point) {
            return Err(MinimizeError::NoValueAtStart);
        }
        let (mut radius, mut damping, mut fresh) = (model.first_radius(&point), 0.0, true);

        let stop = 'search: loop {
            if let Some(stop) = run.reached(value) {
                break stop;
            }
            if !std::mem::take(&mut fresh) && !model.rebuild(problem, &point) {
                break Stop::Stalled;
            }
            loop {
                let Some(step) = model.step_within(radius, damping) else {
                    break 'search self.verdict(&model, &point, start, value);
                };
                let trial: Vec<f64> = point.iter().zip(&step.by).map(|(at, by)| at + by).collect();
                let reached = problem.sum_of_squares(&trial);
                run.evaluations += 1;
                let gain = (value - reached) / step.promised;
                (radius, damping) = match gain {
                    0.75.. => (radius.max(2.0 * step.length), step.damping / 2.0),
                    0.25.. => (radius, step.damping),
                    // Also for NaN.
                    _ => (step.length / 2.0, step.damping * 2.0),
                };
                let better = reached < value;
                let small =
                    trial == point || is_negligible(&step.by, &point, start, self.limits.tolerance);
                let verdict = small.then(|| self.verdict(&model, &point, start, value));
                if better {
                    (point, value) = (trial, reached);
                }
                match verdict {
                    Some(stop) if stop.converged() || !better => break 'search stop,
                    _ if better => break,
                    _ => {}
                }
            }
        };
        Ok(run.finish(point, value, stop))
    }

    /// Why steps have become small. A heavily damped one always is, so ask a nearly undamped one.
    fn verdict(&self, model: &Model, point: &[f64], start: &[f64], value: f64) -> Stop {
        let settled = model.step(1e-10).is_some_and(|step| {
            step.promised <= NOISE * value
                || is_negligible(&step.by, point, start, self.limits.tolerance)
        });
        if settled { Stop::Converged } else { Stop::Stalled }
    }
}

limit_setters! {
    LevenbergMarquardt,
    /// Converged once a step would move no coordinate by more than this share of its size. The
    /// default is 1e-10.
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
