//! Keeps integer genes moving once their deviation is too small to leave a plateau.
//!
//! They are jolted from outside the Gaussian. A floor under their deviation would work against
//! selection in every generation, and so drive their correlations to one.

use faultwise_core::Generator;
use rand::RngExt;

use super::axes::Axis;
use super::gaussian::Gaussian;
use crate::domain::neighbour;

/// The share of samples that get a jolt, when all integers are frozen.
const JOLTS: f64 = 0.2;
/// The deviation below which an integer counts as frozen.
const FROZEN: f64 = 0.3;

/// Moves a few frozen integers of `points`, which lie end to end, by one.
pub(super) fn jolt(
    gaussian: &Gaussian,
    axes: &[Axis],
    points: &mut [f64],
    dimension: usize,
    rng: &mut Generator,
) {
    let integers =
        || axes.iter().zip(&gaussian.deviation).filter(|(axis, _)| axis.gene.is_discrete());
    let chance = JOLTS / integers().count() as f64;
    for (axis, _) in integers().filter(|&(_, &deviation)| deviation < FROZEN) {
        for value in points[axis.index..].iter_mut().step_by(dimension) {
            let draw = rng.random::<f64>();
            if draw < chance {
                *value = neighbour(*value, axis.gene, draw - chance / 2.0);
            }
        }
    }
}

/// Moves the mean to any integer that a jolt gave to `point`, which is the best `sample`.
pub(super) fn follow(gaussian: &mut Gaussian, axes: &[Axis], sample: usize, point: &[f64]) {
    for (place, axis) in axes.iter().enumerate().filter(|(_, axis)| axis.gene.is_discrete()) {
        if axis.value(gaussian.coordinate(sample, place)) != point[axis.index] {
            gaussian.mean[place] = point[axis.index];
        }
    }
}
