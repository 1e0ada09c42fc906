//! A Newton step that checks whether an apparent minimum is real.
//!
//! If variables differ in scale by many orders of magnitude, as in a fit to raw Unix times, a
//! valley can be so narrow that no quasi-Newton step detects the slope along it. This module
//! measures the curvature by finite differences of the gradient along conjugate directions, each
//! with its own step length, and builds a Newton step from them.

use faultwise_core::Gradient;

use super::line_search::Position;
use crate::vector::{add_scaled, dot};

/// A problem is badly scaled if its variables' largest slopes differ by more than this factor.
const BAD_SCALING_RATIO: f64 = 1e3;
/// With more variables than this, only those with the largest and smallest slopes are probed.
const MAX_VARIABLES: usize = 64;
const MAX_PROBE_ATTEMPTS: usize = 12;
/// A probe should raise the value by this fraction, which is far above rounding error but still
/// local.
const RELATIVE_RISE: f64 = 1e-6;
/// A step that decreases the value by less than this fraction is not worth taking.
pub(super) const MIN_RELATIVE_DECREASE: f64 = 1e-10;

/// A small step from the current point, and the change in the gradient that it caused.
struct Probe {
    step: Vec<f64>,
    gradient_change: Vec<f64>,
    /// The dot product of `step` and `gradient_change`, which is positive.
    curvature: f64,
}

/// Returns the Newton step from `current`, if the problem is badly scaled and the step predicts a
/// significant decrease. `max_slopes` holds the largest absolute partial derivative seen so far for
/// each variable.
///
/// If the search is `stalled_at_start`, the slopes come from a single point, where they can cancel
/// and hide the scaling. A logistic fit to balanced classes is an example. The problem is then
/// assumed to be badly scaled, and variables with a zero slope are probed too.
pub(super) fn newton_step(
    function: &dyn Gradient,
    current: &Position,
    max_slopes: &[f64],
    stalled_at_start: bool,
    evaluations: &mut u64,
) -> Option<Vec<f64>> {
    let mut variables: Vec<_> = (0..max_slopes.len())
        .filter(|&variable| stalled_at_start || max_slopes[variable] > 0.0)
        .collect();
    variables.sort_by(|&a, &b| max_slopes[b].total_cmp(&max_slopes[a]));
    let is_well_scaled =
        max_slopes[*variables.first()?] < BAD_SCALING_RATIO * max_slopes[*variables.last()?];
    if is_well_scaled && !stalled_at_start {
        return None;
    }
    if variables.len() > MAX_VARIABLES {
        variables.drain(MAX_VARIABLES / 2..variables.len() - MAX_VARIABLES / 2);
    }
    let mut probes = Vec::new();
    for variable in variables {
        if let Some(probe) = conjugate_probe(function, current, variable, &probes, evaluations) {
            probes.push(probe);
        }
    }
    let mut newton = vec![0.0; max_slopes.len()];
    for Probe { step, curvature, .. } in &probes {
        add_scaled(&mut newton, -dot(&current.gradient, step) / curvature, step);
    }
    (-dot(&current.gradient, &newton) > MIN_RELATIVE_DECREASE * current.value.abs())
        .then_some(newton)
}

/// Finds a probe that moves `variable` and is conjugate to the `earlier` probes. Returns `None` if
/// the curvature in that direction is not positive, or no suitable step length is found.
fn conjugate_probe(
    function: &dyn Gradient,
    current: &Position,
    variable: usize,
    earlier: &[Probe],
    evaluations: &mut u64,
) -> Option<Probe> {
    let mut step = vec![0.0; current.point.len()];
    let mut point = step.clone();
    let mut gradient_change = step.clone();
    step[variable] =
        RELATIVE_RISE * if current.point[variable] == 0.0 { 1.0 } else { current.point[variable] };
    for other in earlier {
        let projection = dot(&other.gradient_change, &step) / other.curvature;
        add_scaled(&mut step, -projection, &other.step);
    }
    for _ in 0..MAX_PROBE_ATTEMPTS {
        point.copy_from_slice(&current.point);
        add_scaled(&mut point, 1.0, &step);
        *evaluations += 1;
        let value = function.value_and_gradient(&point, &mut gradient_change);
        add_scaled(&mut gradient_change, -1.0, &current.gradient);
        let curvature = dot(&step, &gradient_change);
        let mut stretch = 1e-4;
        if value.is_finite() && curvature.is_finite() {
            stretch =
                (RELATIVE_RISE * current.value.abs() / curvature.abs()).sqrt().clamp(1e-8, 1e8);
            let overlaps =
                || earlier.iter().map(|other| (other, dot(&other.step, &gradient_change)));
            let non_conjugate_part: f64 =
                overlaps().map(|(other, overlap)| overlap * overlap / other.curvature).sum();
            if (0.1..10.0).contains(&stretch) && non_conjugate_part <= 1e-4 * curvature.abs() {
                return (curvature > 0.0).then_some(Probe { step, gradient_change, curvature });
            }
            for (other, overlap) in overlaps() {
                add_scaled(&mut step, -overlap / other.curvature, &other.step);
            }
        }
        for cell in &mut step {
            *cell *= stretch;
        }
    }
    None
}
