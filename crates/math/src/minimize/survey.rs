//! A second opinion on a point that seems to be a minimum.
//!
//! Where variables differ in scale by many powers of ten, as in a fit to raw Unix times, a valley can be
//! too narrow for any quasi-Newton step to find its floor's slope. Measuring the curvature along
//! conjugate directions, each at a length of its own, finds it.

use faultwise_core::Gradient;

use super::line_search::Position;
use crate::vector::{add_scaled, dot};

/// Variables whose steepest slopes differ by more than this factor are badly scaled.
const BADLY_SCALED: f64 = 1e3;
/// Of more variables than this, those at both ends of the scale are surveyed.
const MAX_VARIABLES: usize = 64;
const MAX_PROBES: usize = 12;
/// The share of the value by which a probe should raise it: far above rounding, and still local.
const RISE: f64 = 1e-6;
/// A step that promises less than this share of the value is not worth taking.
pub(super) const WORTHWHILE: f64 = 1e-10;

/// A step from the point, and what it did to the gradient.
struct Probe {
    step: Vec<f64>,
    change: Vec<f64>,
    /// Their dot product, which is positive.
    bend: f64,
}

/// Newton's step from `here`, if the variables are badly scaled and it promises a real decrease.
/// `steepest` has the largest slope that each variable has had.
pub(super) fn newton_step(
    function: &dyn Gradient,
    here: &Position,
    steepest: &[f64],
    evaluations: &mut u64,
) -> Option<Vec<f64>> {
    let mut variables: Vec<_> = (0..steepest.len()).filter(|&at| steepest[at] > 0.0).collect();
    variables.sort_by(|&a, &b| steepest[b].total_cmp(&steepest[a]));
    if steepest[*variables.first()?] < BADLY_SCALED * steepest[*variables.last()?] {
        return None;
    }
    if variables.len() > MAX_VARIABLES {
        variables.drain(MAX_VARIABLES / 2..variables.len() - MAX_VARIABLES / 2);
    }
    let mut probes = Vec::new();
    for variable in variables {
        let probe = conjugate_probe(function, here, variable, &probes, evaluations);
        probes.extend(probe);
    }
    let mut newton = vec![0.0; steepest.len()];
    for Probe { step, bend, .. } in &probes {
        add_scaled(&mut newton, -dot(&here.gradient, step) / bend, step);
    }
    (-dot(&here.gradient, &newton) > WORTHWHILE * here.value.abs()).then_some(newton)
}

/// A probe that moves `variable` and keeps the slopes along the `earlier` ones as they are, unless the
/// function does not bend upwards that way.
fn conjugate_probe(
    function: &dyn Gradient,
    here: &Position,
    variable: usize,
    earlier: &[Probe],
    evaluations: &mut u64,
) -> Option<Probe> {
    let mut step = vec![0.0; here.point.len()];
    let (mut point, mut change) = (step.clone(), step.clone());
    step[variable] = RISE * if here.point[variable] == 0.0 { 1.0 } else { here.point[variable] };
    for other in earlier {
        let share = dot(&other.change, &step) / other.bend;
        add_scaled(&mut step, -share, &other.step);
    }
    for _ in 0..MAX_PROBES {
        point.copy_from_slice(&here.point);
        add_scaled(&mut point, 1.0, &step);
        *evaluations += 1;
        let value = function.value_and_gradient(&point, &mut change);
        add_scaled(&mut change, -1.0, &here.gradient);
        let bend = dot(&step, &change);
        let mut stretch = 1e-4;
        if value.is_finite() && bend.is_finite() {
            stretch = (RISE * here.value.abs() / bend.abs()).sqrt().clamp(1e-8, 1e8);
            let overlaps = || earlier.iter().map(|other| (other, dot(&other.step, &change)));
            let shared: f64 = overlaps().map(|(other, by)| by * by / other.bend).sum();
            if (0.1..10.0).contains(&stretch) && shared <= 1e-4 * bend.abs() {
                return (bend > 0.0).then_some(Probe { step, change, bend });
            }
            overlaps().for_each(|(other, by)| add_scaled(&mut step, -by / other.bend, &other.step));
        }
        step.iter_mut().for_each(|cell| *cell *= stretch);
    }
    None
}
