//! Optimization problems.
//!
//! A global optimizer takes a [`Bounded`] problem, which is an [`Objective`] with a search space. A
//! local optimizer takes a [`FromStart`] problem, which is a [`Gradient`] or [`Residuals`] with a
//! starting point.

use std::fmt;

use crate::{BoxError, Minimum, Monitor, Optimizer, Space};

/// A function to minimize. Any `Fn(&[f64]) -> f64` implements this trait.
pub trait Objective {
    /// The value at `point`. NaN marks a failed evaluation, which counts as worse than any other.
    fn value(&self, point: &[f64]) -> f64;
}

impl<F: Fn(&[f64]) -> f64> Objective for F {
    fn value(&self, point: &[f64]) -> f64 {
        self(point)
    }
}

/// A smooth function to minimize. Any `Fn(&[f64], &mut [f64]) -> f64` implements this trait.
pub trait Gradient {
    /// Returns the value at `point`, and overwrites `gradient` with the derivatives there.
    fn value_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64;
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> Gradient for F {
    fn value_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self(point, gradient)
    }
}

/// A sum of squared residuals to minimize.
pub trait Residuals {
    /// The number of residuals.
    fn count(&self) -> usize;

    /// Overwrites `residuals` with their values at `point`.
    fn residuals(&self, point: &[f64], residuals: &mut [f64]);

    /// Overwrites `jacobian`, which has a row of `point.len()` derivatives for each residual.
    ///
    /// The default uses central differences, which usually cost two calls per coordinate and are
    /// accurate to about ten digits.
    fn jacobian(&self, point: &[f64], jacobian: &mut [f64]) {
        let mut perturbed = point.to_vec();
        let mut above = vec![0.0; self.count()];
        let mut below = above.clone();
        for (column, &coordinate) in point.iter().enumerate() {
            let mut step =
                RELATIVE_STEP * if coordinate == 0.0 { 1.0 } else { coordinate.abs().max(1e-30) };
            loop {
                perturbed[column] = coordinate + step;
                self.residuals(&perturbed, &mut above);
                perturbed[column] = coordinate - step;
                self.residuals(&perturbed, &mut below);
                // For a coordinate near zero, a relative step can be so small that rounding hides
                // its effect. The step grows until the residuals change measurably.
                let change = max_abs(above.iter().zip(&below).map(|(above, below)| above - below));
                if step >= RELATIVE_STEP || change > 1e-9 * max_abs(above.iter().copied()) {
                    break;
                }
                step *= 1e3;
            }
            perturbed[column] = coordinate;
            let width = (coordinate + step) - (coordinate - step);
            let slopes = above.iter().zip(&below).map(|(above, below)| (above - below) / width);
            for (row, slope) in jacobian.chunks_exact_mut(point.len()).zip(slopes) {
                row[column] = slope;
            }
        }
    }
}

/// About the cube root of `f64::EPSILON`, which minimizes the error of a central difference.
const RELATIVE_STEP: f64 = 6e-6;

fn max_abs(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |max, value| max.max(value.abs()))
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
    /// Creates the problem of minimizing `function`, starting at `start`.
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
    /// Creates the problem of minimizing a closure over `space`. The closure may be called from
    /// several threads at once.
    pub fn new(space: Space, objective: impl Fn(&[f64]) -> f64 + Sync + 'a) -> Self {
        Self::from_objective(space, objective)
    }

    /// Creates the problem of minimizing any [`Objective`] over `space`.
    pub fn from_objective(space: Space, objective: impl Objective + Sync + 'a) -> Self {
        Self { space, objective: Box::new(objective) }
    }

    /// The search space.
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

/// An object-safe shorthand for any [`Optimizer`] of [`Bounded`] problems.
///
/// Every such optimizer implements this trait automatically.
pub trait Search: Sync {
    /// Calls [`Optimizer::minimize_with`].
    ///
    /// # Errors
    /// Returns the optimizer's own error, boxed.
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
