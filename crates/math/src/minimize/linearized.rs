//! The trust-region subproblem of Levenberg-Marquardt: the best step within a given radius, for the
//! linearized residuals.

use ndarray::Array2;

use super::squares::{NormalEquations, SumOfSquares};
use crate::factor::Cholesky;
use crate::vector::{all_finite, dot};

/// Smaller damping would be lost to rounding when added to a unit diagonal.
const MIN_DAMPING: f64 = 1e-16;
/// A variable's scale is the largest norm that its Jacobian column has had, but at most this
/// multiple of the current norm. With a larger ratio, even the minimum damping would dominate that
/// variable.
const MAX_SCALE_RATIO: f64 = 1e3;
/// The relative amount by which a step's length may differ from the radius.
const RADIUS_TOLERANCE: f64 = 0.25;
/// The maximum number of damping values to try for one step. Each needs a Cholesky factorization.
const MAX_FACTORIZATIONS: usize = 12;

/// The linearized problem. Step lengths and damping refer to scaled variables.
pub(super) struct LinearModel {
    equations: NormalEquations,
    /// The scale of each variable, or 0 while its Jacobian column has always been zero.
    scales: Vec<f64>,
    rescale: bool,
}

/// A step that minimizes the linear model plus `damping` times the step's squared length.
pub(super) struct Step {
    /// The change in each unscaled variable.
    pub(super) delta: Vec<f64>,
    pub(super) length: f64,
    pub(super) damping: f64,
    /// The decrease in the sum of squares that the linear model predicts.
    pub(super) predicted_decrease: f64,
    /// The negated derivative of `ln(length)` with respect to `damping`.
    shrinkage: f64,
}

impl LinearModel {
    pub(super) fn new(variables: usize, rescale: bool) -> Self {
        Self { equations: NormalEquations::new(variables), scales: vec![0.0; variables], rescale }
    }

    /// Linearizes the problem at `point`. Returns whether the derivatives there are finite.
    pub(super) fn linearize_at(&mut self, problem: &dyn SumOfSquares, point: &[f64]) -> bool {
        self.equations.clear();
        problem.linearize(point, &mut self.equations);
        let column_norms: Vec<f64> =
            (0..point.len()).map(|index| self.equations.gram_row(index)[index].sqrt()).collect();
        let max_norm = column_norms.iter().copied().fold(0.0, f64::max);
        for (scale, &column_norm) in self.scales.iter_mut().zip(&column_norms) {
            let length = if self.rescale { column_norm } else { max_norm };
            if length > 0.0 && length.is_finite() {
                *scale = scale.clamp(length, MAX_SCALE_RATIO * length);
            }
        }
        all_finite(&column_norms) && all_finite(self.equations.half_gradient())
    }

    /// Returns the first trust radius, which is the scaled norm of the starting point. A longer
    /// first step can move a variable so far that it no longer affects the residuals.
    pub(super) fn initial_radius(&self, start: &[f64]) -> f64 {
        let scaled: Vec<f64> =
            start.iter().zip(&self.scales).map(|(coordinate, scale)| coordinate * scale).collect();
        // A starting point near zero says nothing about the scale, so the gradient sets a minimum.
        norm(&scaled).max(1e-3 * norm(&self.descent_direction()))
    }

    /// Returns the best step whose length is at most about `radius`, or `None` if the gradient is
    /// zero. The damping is found by a safeguarded Newton iteration that starts from `guess`.
    pub(super) fn step_within(&self, radius: f64, guess: f64) -> Option<Step> {
        let mut low = 0.0_f64;
        let mut high = norm(&self.descent_direction()) / radius;
        if !high.is_normal() {
            return None;
        }
        let mut damping = guess.min(high);
        let mut min_damping = MIN_DAMPING;
        for _ in 0..MAX_FACTORIZATIONS {
            damping = damping.max(min_damping);
            let Some(step) = self.step(damping) else {
                min_damping = 10.0 * damping;
                continue;
            };
            let excess = step.length / radius - 1.0;
            if excess.abs() <= RADIUS_TOLERANCE || (excess < 0.0 && damping == min_damping) {
                return Some(step);
            }
            if excess > 0.0 {
                low = damping;
            } else {
                high = damping;
            }
            damping += excess / step.shrinkage;
            if !(low < damping && damping < high) {
                damping = (low * high).sqrt();
            }
        }
        self.step(high.max(min_damping))
    }

    /// Returns the step for this damping, or `None` if rounding has made the system singular.
    pub(super) fn step(&self, damping: f64) -> Option<Step> {
        let inverse_scales: Vec<f64> = self.inverse_scales().collect();
        let mut system = Array2::zeros((inverse_scales.len(), inverse_scales.len()));
        for (row, mut cells) in system.rows_mut().into_iter().enumerate() {
            let curvature = self.equations.gram_row(row).iter().zip(&inverse_scales);
            for (cell, (curvature, inverse_scale)) in cells.iter_mut().zip(curvature) {
                *cell = curvature * inverse_scale * inverse_scales[row];
            }
            cells[row] += damping;
        }
        let factor = Cholesky::new(system.view()).ok()?;
        let descent_direction = self.descent_direction();
        let mut scaled = descent_direction.clone();
        factor.solve(&mut scaled);
        let mut twice_solved = scaled.clone();
        factor.solve(&mut twice_solved);
        let square = dot(&scaled, &scaled);
        square.is_finite().then(|| Step {
            delta: scaled
                .iter()
                .zip(inverse_scales)
                .map(|(scaled, inverse_scale)| scaled * inverse_scale)
                .collect(),
            length: square.sqrt(),
            damping,
            predicted_decrease: dot(&scaled, &descent_direction) + damping * square,
            shrinkage: dot(&scaled, &twice_solved) / square,
        })
    }

    /// Returns the factors that convert scaled variables to unscaled ones.
    fn inverse_scales(&self) -> impl Iterator<Item = f64> {
        self.scales.iter().map(|&scale| if scale > 0.0 { scale.recip() } else { 1.0 })
    }

    /// Returns `-Jᵀr` in scaled variables, which is minus half the gradient.
    fn descent_direction(&self) -> Vec<f64> {
        self.equations
            .half_gradient()
            .iter()
            .zip(self.inverse_scales())
            .map(|(slope, inverse_scale)| -slope * inverse_scale)
            .collect()
    }
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}
