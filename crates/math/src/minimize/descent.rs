//! The loop of a quasi-Newton method.

use faultwise_core::{Gradient, Minimum, Monitor, Stop};

use super::MinimizeError;
use super::line_search::{Position, search};
use super::run::{Limits, Run};
use crate::vector::{all_finite, dot};

/// The default of both methods' `tolerance`.
pub(super) const TOLERANCE: f64 = 1e-10;

/// A promised decrease below this share of the value is taken for the function's own rounding error.
const NOISE: f64 = 1e-10;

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

    let stop = 'search: loop {
        if let Some(stop) = run.reached(here.value) {
            break stop;
        }
        let mut settled = false;
        loop {
            let steepest = here.gradient.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
            if steepest == 0.0 {
                break 'search Stop::Converged;
            }
            // Without curvature, only the gradient's direction means anything, not its length.
            let scale = if curvature.is_blank() { steepest } else { 1.0 };
            direction.iter_mut().zip(&here.gradient).for_each(|(out, slope)| *out = -slope / scale);
            curvature.apply(&mut direction);
            let mut first_step = 1.0;
            if curvature.is_blank() {
                first_step = dot(&direction, &direction).sqrt().recip();
            } else {
                // An estimate that has not yet seen every direction can promise too little, so a
                // short step proves convergence only if the last one was short too.
                let short = is_negligible(&direction, &here.point, limits.tolerance);
                if short && moved_little {
                    break 'search Stop::Converged;
                }
                let promised = -dot(&direction, &here.gradient) / 2.0;
                // Where the minimum is 0, the value at the start is the only scale there is.
                let scale = here.value.abs().max(f64::EPSILON * value.abs());
                settled = short || promised <= NOISE * scale;
            }
            if search(function, &here, &direction, first_step, &mut next, &mut run.evaluations) {
                break;
            }
            if curvature.is_blank() {
                break 'search if settled { Stop::Converged } else { Stop::Stalled };
            }
            // The estimate may be to blame, so try once more without it.
            curvature.clear();
        }

        for index in 0..start.len() {
            direction[index] = next.point[index] - here.point[index];
            change[index] = next.gradient[index] - here.gradient[index];
        }
        moved_little = is_negligible(&direction, &here.point, limits.tolerance);
        let alignment = dot(&direction, &change);
        if alignment > -f64::EPSILON * dot(&direction, &here.gradient) && alignment.is_normal() {
            curvature.learn(&direction, &change);
        }
        std::mem::swap(&mut here, &mut next);
    };
    Ok(run.finish(here.point, here.value, stop))
}

/// Whether `step` moves no coordinate by more than `tolerance` of its size.
pub(super) fn is_negligible(step: &[f64], point: &[f64], tolerance: f64) -> bool {
    // The second term lets a coordinate converge to zero.
    step.iter().zip(point).all(|(step, at)| step.abs() <= tolerance * (at.abs() + tolerance))
}
