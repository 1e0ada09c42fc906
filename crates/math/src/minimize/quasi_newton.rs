//! The loop that BFGS and L-BFGS share.
//!
//! Each iteration multiplies the negative gradient by the [`InverseHessian`] estimate, runs a line
//! search in that direction, and updates the estimate. If the line search fails, the estimate is
//! reset and the search is tried along the gradient. Before stopping, the loop tries a Newton step,
//! which can escape a badly scaled valley.

use faultwise_core::{Gradient, Minimum, Monitor, Stop};

use super::error::MinimizeError;
use super::line_search::{Position, line_search};
use super::newton_check::{MIN_RELATIVE_DECREASE, newton_step};
use super::run::{Limits, Run};
use crate::vector::{all_finite, dot};

/// The default `tolerance` of BFGS and L-BFGS.
pub(super) const TOLERANCE: f64 = 1e-10;

/// A point counts as a minimum if, at the current gradient, doubling any coordinate would change
/// the value by less than this fraction.
const MAX_RELATIVE_GRADIENT: f64 = 1e-4;
/// A value that has fallen to this fraction of the initial value is zero up to rounding.
const ZERO_VALUE_RATIO: f64 = 1e-14;

/// An estimate of the inverse Hessian.
pub(super) trait InverseHessian {
    /// Whether the estimate has had no update yet, and so is the identity.
    fn is_identity(&self) -> bool;
    /// Resets the estimate to the identity.
    fn clear(&mut self);
    /// Updates the estimate, given that `step` changed the gradient by `gradient_change`. Their dot
    /// product must be positive.
    fn update(&mut self, step: &[f64], gradient_change: &[f64]);
    /// Multiplies `vector` by the estimate.
    fn apply(&mut self, vector: &mut [f64]);
}

/// Minimizes `function` from `start`, with this representation of the inverse Hessian.
pub(super) fn minimize_quasi_newton(
    inverse_hessian: &mut dyn InverseHessian,
    function: &dyn Gradient,
    start: &[f64],
    limits: Limits,
    monitor: &dyn Monitor,
) -> Result<Minimum<Vec<f64>>, MinimizeError> {
    let mut run = Run::new(limits, start, monitor)?;
    let mut gradient = vec![0.0; start.len()];
    let value = function.value_and_gradient(start, &mut gradient);
    run.evaluations = 1;
    if !value.is_finite() || !all_finite(&gradient) {
        return Err(MinimizeError::NoValueAtStart);
    }
    let mut current = Position { point: start.to_vec(), value, gradient };
    let mut next = current.clone();
    let mut direction = start.to_vec();
    let mut gradient_change = start.to_vec();
    let mut last_step_was_negligible = false;
    let mut max_slopes = vec![0.0_f64; start.len()];
    // A short or failed step does not prove convergence, because a badly scaled function has such
    // steps far from its minimum.
    let is_minimum = |current: &Position| {
        let sizes = current
            .point
            .iter()
            .zip(start)
            .map(|(coordinate, initial)| coordinate.abs() + initial.abs());
        let is_flat = |(size, slope): (f64, &f64)| {
            slope.abs() * if size > 0.0 { size } else { 1.0 }
                <= MAX_RELATIVE_GRADIENT * current.value.abs()
        };
        current.value.abs() <= ZERO_VALUE_RATIO * value.abs()
            || sizes.zip(&current.gradient).all(is_flat)
    };

    let stop = loop {
        if let Some(stop) = run.end_iteration(current.value) {
            break stop;
        }
        for (max, slope) in max_slopes.iter_mut().zip(&current.gradient) {
            *max = max.max(slope.abs());
        }
        let apparent_stop = loop {
            let max_slope =
                current.gradient.iter().fold(0.0, |max: f64, slope| max.max(slope.abs()));
            if max_slope == 0.0 {
                break Some(Stop::Converged);
            }
            // Without a curvature estimate the gradient's length is meaningless, so it is
            // normalized.
            let scale = if inverse_hessian.is_identity() { max_slope } else { 1.0 };
            for (out, slope) in direction.iter_mut().zip(&current.gradient) {
                *out = -slope / scale;
            }
            inverse_hessian.apply(&mut direction);
            let mut first_step = 1.0;
            if inverse_hessian.is_identity() {
                first_step = dot(&direction, &direction).sqrt().recip();
            } else if last_step_was_negligible
                && is_negligible(&direction, &current.point, start, limits.tolerance)
                && (limits.tolerance > TOLERANCE || is_minimum(&current))
            {
                break Some(Stop::Converged);
            }
            if line_search(
                function,
                &current,
                &direction,
                first_step,
                &mut next,
                &mut run.evaluations,
            ) {
                break None;
            }
            if inverse_hessian.is_identity() {
                break Some(if is_minimum(&current) { Stop::Converged } else { Stop::Stalled });
            }
            // The estimate may have caused the failure, so try again along the plain gradient.
            inverse_hessian.clear();
        };
        if let Some(stop) = apparent_stop {
            let evaluations = &mut run.evaluations;
            let stalled_at_start = stop == Stop::Stalled && current.point == start;
            let escaped =
                newton_step(function, &current, &max_slopes, stalled_at_start, evaluations)
                    .is_some_and(|step| {
                        line_search(function, &current, &step, 1.0, &mut next, evaluations)
                    });
            if !escaped || current.value - next.value < MIN_RELATIVE_DECREASE * current.value.abs()
            {
                break stop;
            }
            inverse_hessian.clear();
        }

        for index in 0..start.len() {
            direction[index] = next.point[index] - current.point[index];
            gradient_change[index] = next.gradient[index] - current.gradient[index];
        }
        last_step_was_negligible =
            is_negligible(&direction, &current.point, start, limits.tolerance);
        let curvature = dot(&direction, &gradient_change);
        // An update without clearly positive curvature would make the estimate indefinite.
        if curvature > -f64::EPSILON * dot(&direction, &current.gradient) && curvature.is_normal() {
            inverse_hessian.update(&direction, &gradient_change);
        }
        std::mem::swap(&mut current, &mut next);
    };
    Ok(run.finish(current.point, current.value, stop))
}

/// Whether `step` changes no coordinate by more than the fraction `tolerance` of its magnitude.
pub(super) fn is_negligible(step: &[f64], point: &[f64], start: &[f64], tolerance: f64) -> bool {
    // Without the term for the starting point, a coordinate could never converge to zero.
    let sizes = point
        .iter()
        .zip(start)
        .map(|(coordinate, initial)| coordinate.abs() + tolerance * initial.abs());
    step.iter().zip(sizes).all(|(step, size)| step.abs() <= tolerance * size)
}
