//! The loop of a quasi-Newton method.

use faultwise_core::{Gradient, Minimum, Monitor, Stop};

use super::MinimizeError;
use super::line_search::{Position, search};
use super::run::{Limits, Run};
use super::survey::{WORTHWHILE, newton_step};
use crate::vector::{all_finite, dot};

/// The default of both methods' `tolerance`.
pub(super) const TOLERANCE: f64 = 1e-10;

/// At a minimum, doubling a coordinate at the present slope changes the value by less than this share.
const FLAT: f64 = 1e-4;
/// A value that has fallen to this share of its start is zero, but for rounding.
const COLLAPSED: f64 = 1e-14;

/// An estimate of the inverse Hessian.
pub(super) trait Curvature {
    /// Whether it has learned nothing yet, and so is the identity.
    fn is_blank(&self) -> bool;
    /// Forgets all that it has learned.
    fn clear(&mut self);
    /// Learns that `step` changed the gradient by `change`. Their dot product is positive.
    fn learn(&mut self, step: &[f64], change: &[f64]);
    /// Multiplies `vector` by the estimate.
    fn apply(&mut self, vector: &mut [f64]);
}

pub(super) fn descend(
    curvature: &mut dyn Curvature,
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
    let mut here = Position { point: start.to_vec(), value, gradient };
    let mut next = here.clone();
    let (mut direction, mut change) = (start.to_vec(), start.to_vec());
    let mut moved_little = false;
    let mut slopes = vec![0.0_f64; start.len()];
    // Short or failed steps alone prove nothing: a badly scaled function has them far from its minimum.
    let is_minimum = |here: &Position| {
        let sizes = here.point.iter().zip(start).map(|(at, from)| at.abs() + from.abs());
        let flat = |(size, slope): (f64, &f64)| {
            slope.abs() * if size > 0.0 { size } else { 1.0 } <= FLAT * here.value.abs()
        };
        here.value.abs() <= COLLAPSED * value.abs() || sizes.zip(&here.gradient).all(flat)
    };

    let stop = loop {
        if let Some(stop) = run.reached(here.value) {
            break stop;
        }
        slopes
            .iter_mut()
            .zip(&here.gradient)
            .for_each(|(most, slope)| *most = most.max(slope.abs()));
        let end = loop {
            let steepest = here.gradient.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
            if steepest == 0.0 {
                break Some(Stop::Converged);
            }
            // Without curvature, only the gradient's direction means anything, not its length.
            let scale = if curvature.is_blank() { steepest } else { 1.0 };
            direction.iter_mut().zip(&here.gradient).for_each(|(out, slope)| *out = -slope / scale);
            curvature.apply(&mut direction);
            let mut first_step = 1.0;
            if curvature.is_blank() {
                first_step = dot(&direction, &direction).sqrt().recip();
            } else if moved_little
                && is_negligible(&direction, &here.point, start, limits.tolerance)
                && (limits.tolerance > TOLERANCE || is_minimum(&here))
            {
                break Some(Stop::Converged);
            }
            if search(function, &here, &direction, first_step, &mut next, &mut run.evaluations) {
                break None;
            }
            if curvature.is_blank() {
                break Some(if is_minimum(&here) { Stop::Converged } else { Stop::Stalled });
            }
            // The estimate may be to blame, so try once more without it.
            curvature.clear();
        };
        if let Some(stop) = end {
            let evaluations = &mut run.evaluations;
            let escaped = newton_step(function, &here, &slopes, evaluations)
                .is_some_and(|step| search(function, &here, &step, 1.0, &mut next, evaluations));
            if !escaped || here.value - next.value < WORTHWHILE * here.value.abs() {
                break stop;
            }
            curvature.clear();
        }

        for index in 0..start.len() {
            direction[index] = next.point[index] - here.point[index];
            change[index] = next.gradient[index] - here.gradient[index];
        }
        moved_little = is_negligible(&direction, &here.point, start, limits.tolerance);
        let alignment = dot(&direction, &change);
        if alignment > -f64::EPSILON * dot(&direction, &here.gradient) && alignment.is_normal() {
            curvature.learn(&direction, &change);
        }
        std::mem::swap(&mut here, &mut next);
    };
    Ok(run.finish(here.point, here.value, stop))
}

/// Whether `step` moves no coordinate by more than `tolerance` of its size.
pub(super) fn is_negligible(step: &[f64], point: &[f64], start: &[f64], tolerance: f64) -> bool {
    // The start's part lets a coordinate converge to zero.
    let sizes = point.iter().zip(start).map(|(at, from)| at.abs() + tolerance * from.abs());
    step.iter().zip(sizes).all(|(step, size)| step.abs() <= tolerance * size)
}
