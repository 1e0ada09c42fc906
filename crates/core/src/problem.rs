//! What an optimizer is asked to minimise.

use std::fmt;

use crate::{BoxError, Minimum, Monitor, Optimizer, Space};

/// A function to minimise. Any `Fn(&[f64]) -> f64` is one.
pub trait Objective {
    /// The value at `point`. NaN marks a failed evaluation, which counts as worse than any other.
    fn value(&self, point: &[f64]) -> f64;
}

impl<F: Fn(&[f64]) -> f64> Objective for F {
    fn value(&self, point: &[f64]) -> f64 {
        self(point)
    }
}

/// A smooth function to minimise. Any `Fn(&[f64], &mut [f64]) -> f64` is one.
pub trait Gradient {
    /// Returns the value at `point`, and overwrites `gradient` with the derivatives there.
    fn value_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64;
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> Gradient for F {
    fn value_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self(point, gradient)
    }
}

/// A sum of squared residuals to minimise.
pub trait Residuals {
    /// The number of residuals.
    fn count(&self) -> usize;

    /// Overwrites `residuals` with their values at `point`.
    fn residuals(&self, point: &[f64], residuals: &mut [f64]);

    /// Overwrites `jacobian`, which has a row of `point.len()` derivatives for each residual.
    ///
    /// The default takes central differences, which costs two calls for each coordinate, as a rule,
    /// and keeps about ten digits.
    fn jacobian(&self, point: &[f64], jacobian: &mut [f64]) {
        let mut moved = point.to_vec();
        let mut above = vec![0.0; self.count()];
        let mut below = above.clone();
        for (column, &at) in point.iter().enumerate() {
            let mut step = RELATIVE_STEP * if at == 0.0 { 1.0 } else { at.abs().max(1e-30) };
            loop {
                moved[column] = at + step;
                self.residuals(&moved, &mut above);
                moved[column] = at - step;
                self.residuals(&moved, &mut below);
                // A coordinate that happens to be near zero needs a step beyond its own size, or
                // rounding hides its effect.
                let change = largest(above.iter().zip(&below).map(|(above, below)| above - below));
                if step >= RELATIVE_STEP || change > 1e-9 * largest(above.iter().copied()) {
                    break;
                }
                step *= 1e3;
            }
            moved[column] = at;
            let width = (at + step) - (at - step);
            let slopes = above.iter().zip(&below).map(|(above, below)| (above - below) / width);
            for (row, slope) in jacobian.chunks_exact_mut(point.len()).zip(slopes) {
                row[column] = slope;
            }
        }
    }
}

/// About the cube root of `f64::EPSILON`, where a central difference errs least.
const RELATIVE_STEP: f64 = 6e-6;

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |largest, value| largest.max(value.abs()))
}

/// The problem for a local method, such as BFGS: improve on a starting point.
#[derive(Clone, Debug)]
pub struct FromStart<F> {
    /// The point to start from.
    pub start: Vec<f64>,
    /// A [`Gradient`] or [`Residuals`], as the method needs.
    pub function: F,
}

impl<F> FromStart<F> {
    /// Minimise `function`, starting at `start`.
    pub fn new(start: impl Into<Vec<f64>>, function: F) -> Self {
        Self { start: start.into(), function }
    }
}

/// The problem for a global method, such as a genetic algorithm: find the best point of a space.
///
/// ```
/// use faultwise_core::{Bounded, Objective, Space};
///
/// let sphere = Bounded::new(Space::cube(2, -5.0, 5.0)?, |x| x[0] * x[0] + x[1] * x[1]);
/// assert_eq!(sphere.value(&[3.0, 4.0]), 25.0);
/// # Ok::<(), faultwise_core::SpaceError>(())
/// ```
pub struct Bounded<'a> {
    space: Space,
    objective: Box<dyn Objective + Sync + 'a>,
}

impl<'a> Bounded<'a> {
    /// Minimise a closure over `space`. It may be called from several threads at once.
    pub fn new(space: Space, objective: impl Fn(&[f64]) -> f64 + Sync + 'a) -> Self {
        Self::from_objective(space, objective)
    }

    /// Minimise any [`Objective`] over `space`.
    pub fn from_objective(space: Space, objective: impl Objective + Sync + 'a) -> Self {
        Self { space, objective: Box::new(objective) }
    }

    /// Where to search.
    pub fn space(&self) -> &Space {
        &self.space
    }
}

impl Objective for Bounded<'_> {
    #[inline]
    fn value(&self, point: &[f64]) -> f64 {
        self.objective.value(point)
    }
}

impl fmt::Debug for Bounded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bounded").field("space", &self.space).finish_non_exhaustive()
    }
}

/// Any [`Optimizer`] of [`Bounded`] problems, under one short name that also works as `dyn Search`.
///
/// Implement `Optimizer`, and this comes with it.
pub trait Search: Sync {
    /// Calls [`Optimizer::minimize_with`].
    ///
    /// # Errors
    /// The optimizer's own error, boxed.
    fn search(
        &self,
        problem: &Bounded<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, BoxError>;
}

impl<O, E> Search for O
where
    O: for<'a> Optimizer<Bounded<'a>, Point = Vec<f64>, Error = E> + Sync,
    E: Into<BoxError>,
{
    fn search(
        &self,
        problem: &Bounded<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, BoxError> {
        self.minimize_with(problem, monitor).map_err(Into::into)
    }
}
