//! A line search for a step that satisfies the strong Wolfe conditions.
//!
//! It extrapolates until an acceptable step is bracketed, and then narrows the bracket by cubic
//! interpolation (Nocedal and Wright, Numerical Optimization, chapter 3).

use faultwise_core::Gradient;

use crate::vector::{add_scaled, dot};

/// The Wolfe constant c1: a step must achieve this fraction of the decrease that the slope
/// predicts.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// The Wolfe constant c2: at most this fraction of the slope may remain after a step.
const CURVATURE_CONDITION: f64 = 0.9;
/// The maximum number of step lengths that one search evaluates.
const MAX_TRIALS: usize = 60;

/// A point, with the function's value and gradient there.
#[derive(Clone)]
pub(super) struct Position {
    pub(super) point: Vec<f64>,
    pub(super) value: f64,
    pub(super) gradient: Vec<f64>,
}

/// The function's value and directional derivative at one step length.
#[derive(Clone, Copy)]
struct Trial {
    step: f64,
    value: f64,
    slope: f64,
}

/// Searches along `direction` for a point with a lower value than `from`, trying `step` first.
/// Returns whether it found one, and if so leaves it in `to`. A step to a point where the function
/// is not finite counts as too long.
pub(super) fn line_search(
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
    let mut best = start;
    let mut bound = None::<Trial>;
    for _ in 0..MAX_TRIALS {
        let trial = evaluate(step, to);
        let previous = best;
        if trial.value <= start.value + SUFFICIENT_DECREASE * step * start.slope
            && trial.value < best.value
        {
            if trial.slope.abs() <= -CURVATURE_CONDITION * start.slope {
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
            None => interpolate_cubic(previous, best, 2.0, 10.0, 10.0),
            Some(bound) => {
                let possible_decrease = (start.slope * (bound.step - best.step)).abs();
                if possible_decrease <= f64::EPSILON * start.value.abs() {
                    break;
                }
                interpolate_cubic(best, bound, 0.1, 0.9, 0.25)
            }
        };
    }
    // The Wolfe conditions may be impossible to meet, as at a kink or at the edge of the function's
    // domain. Any decrease is then accepted.
    best.step > 0.0 && evaluate(best.step, to).value < start.value
}

/// Returns the step at the minimum of the cubic through `a` and `b`. Its position, as a fraction of
/// the way from `a` to `b`, is clamped to `min..=max`. It is `fallback` if the cubic has no minimum
/// in that direction.
fn interpolate_cubic(a: Trial, b: Trial, min: f64, max: f64, fallback: f64) -> f64 {
    let width = b.step - a.step;
    let slope_a = a.slope * width;
    let slope_b = b.slope * width;
    let theta = slope_a + slope_b - 3.0 * (b.value - a.value);
    let root = (theta * theta - slope_a * slope_b).sqrt();
    let fraction = 1.0 - (slope_b + root - theta) / (slope_b - slope_a + 2.0 * root);
    a.step + width * if fraction > 0.0 { fraction.clamp(min, max) } else { fallback }
}
