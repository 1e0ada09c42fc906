//! Keeps integer genes moving after their standard deviation has become too small to change their
//! rounded value.
//!
//! Such "frozen" genes get occasional steps of 1 that the Gaussian does not learn from. The
//! alternative, a minimum standard deviation, would work against selection in every generation and
//! drive their correlations to 1.
//!
//! The *Gaussian* is the search distribution of CMA-ES, and an *axis* is one of its coordinates.

use faultwise_core::Generator;
use rand::RngExt;

use super::axes::Axis;
use super::gaussian::Gaussian;
use crate::domain::neighbour;

/// The expected number of perturbed genes per sample, when all integer genes are frozen.
const PERTURBATION_RATE: f64 = 0.2;
/// The standard deviation below which an integer gene counts as frozen.
const FROZEN_DEVIATION: f64 = 0.3;

/// Changes a few frozen integer genes of the concatenated `points` by 1.
pub(super) fn perturb_frozen(
    gaussian: &Gaussian,
    axes: &[Axis],
    points: &mut [f64],
    dimension: usize,
    rng: &mut Generator,
) {
    let integers =
        || axes.iter().zip(&gaussian.deviation).filter(|(axis, _)| axis.gene.is_discrete());
    let probability = PERTURBATION_RATE / integers().count() as f64;
    for (axis, _) in integers().filter(|&(_, &deviation)| deviation < FROZEN_DEVIATION) {
        for value in points[axis.index..].iter_mut().step_by(dimension) {
            let draw = rng.random::<f64>();
            if draw < probability {
                *value = neighbour(*value, axis.gene, draw - probability / 2.0);
            }
        }
    }
}

/// Moves the mean to the perturbed integer values of the best sample, which has the index `sample`
/// and the genes `point`.
pub(super) fn follow_best(gaussian: &mut Gaussian, axes: &[Axis], sample: usize, point: &[f64]) {
    for (axis_index, axis) in axes.iter().enumerate().filter(|(_, axis)| axis.gene.is_discrete()) {
        if axis.value(gaussian.coordinate(sample, axis_index)) != point[axis.index] {
            gaussian.mean[axis_index] = point[axis.index];
        }
    }
}
