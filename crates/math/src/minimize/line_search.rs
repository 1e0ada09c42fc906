//! Choosing a step along a direction by the strong Wolfe conditions.

use faultwise_core::Gradient;

use crate::vector::{add_scaled, dot};

/// The share of the decrease promised by the slope that a step must deliver.
const DECREASE: f64 = 1e-4;
/// The share of the slope that may be left after a step.
const FLATTENING: f64 = 0.9;
const MAX_TRIALS: usize = 60;

/// A point, with the function's value and gradient there.
#[derive(Clone)]
pub(super) struct Position {
    pub(super) point: Vec<f64>,
    pub(super) value: f64,
    pub(super) gradient: Vec<f64>,
}

/// The function along the line.
#[derive(Clone, Copy)]
struct Trial {
    step: f64,
    value: f64,
    slope: f64,
}

/// Looks for a point below `from` along `direction`, trying `step` first. If there is one, it is left
/// in `to`. A point where the function is not finite counts as too far.
pub(super) fn search(
    function: &dyn Gradient,
    from: &Position,
    direction: &[f64],
    mut step: f64,
    to: &mut Position,
    evaluations: &mut u64,
) -> bool {
    let mut evaluate = |step: f64, to: &mut Position| {
        *evaluations += 1;
        to.point.copy_from_slice(&from.point);
        add_scaled(&mut to.point, step, direction);
        to.value = function.value_and_gradient(&to.point, &mut to.gradient);
        let slope = dot(&to.gradient, direction);
        let usable = to.value.is_finite() && slope.is_finite();
        Trial { step, value: if usable { to.value } else { f64::NAN }, slope }
    };
    let start = Trial { step: 0.0, value: from.value, slope: dot(&from.gradient, direction) };
    if start.slope.is_nan() || start.slope >= 0.0 {
        return false;
    }

    // An acceptable step lies between `best` and `bound`, or beyond `best` while there is no bound.
    let (mut best, mut bound) = (start, None::<Trial>);
    for _ in 0..MAX_TRIALS {
        let trial = evaluate(step, to);
        let previous = best;
        if trial.value <= start.value + DECREASE * step * start.slope && trial.value < best.value {
            if trial.slope.abs() <= -FLATTENING * start.slope {
                return true;
            }
            if trial.slope * (trial.step - best.step) > 0.0 {
                bound = Some(best);
            }
            best = trial;
        } else {
            bound = Some(trial);
        }
        step = match bound {
            None => between(previous, best, 2.0, 10.0, 10.0),
            Some(bound) => {
                let at_stake = (start.slope * (bound.step - best.step)).abs();
                if at_stake <= f64::EPSILON * start.value.abs() {
                    break;
                }
                between(best, bound, 0.1, 0.9, 0.25)
            }
        };
    }
    // Some descent is better than none, as at a kink or at the edge of the function's domain.
    best.step > 0.0 && evaluate(best.step, to).value < start.value
}

/// The step at the minimum of the cubic through `a` and `b`, kept within `least` and `most` of the
/// way from `a` to `b`, or at `otherwise` of the way if the cubic has no minimum ahead.
fn between(a: Trial, b: Trial, least: f64, most: f64, otherwise: f64) -> f64 {
    let width = b.step - a.step;
    let (slope_a, slope_b) = (a.slope * width, b.slope * width);
    let bend = slope_a + slope_b - 3.0 * (b.value - a.value);
    let root = (bend * bend - slope_a * slope_b).sqrt();
    let share = 1.0 - (slope_b + root - bend) / (slope_b - slope_a + 2.0 * root);
    a.step + width * if share > 0.0 { share.clamp(least, most) } else { otherwise }
}
