//! The loss of all rows along a direction, with its derivatives, in vector registers.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::vector::add_scaled;
use faultwise_math::vectorized;

use crate::linear::Penalty;
use crate::linear::problem::{Loss, Problem};

/// The total loss at one point of a line, and its derivatives along the line.
pub(super) struct TotalLoss {
    pub(super) value: f64,
    pub(super) slope: f64,
    pub(super) curvature: f64,
}

/// Each vector has an entry for each row, and is padded to a whole number of registers.
pub(super) struct Losses<'a> {
    problem: Problem<'a>,
    scores: Vec<f64>,
    /// How much a full step along the direction changes each score.
    changes: Vec<f64>,
    /// The derivatives of cost times loss by the score, at the point that was evaluated last.
    slopes: Vec<f64>,
    curvatures: Vec<f64>,
}

impl<'a> Losses<'a> {
    /// Starts at zero weights.
    pub(super) fn new(problem: Problem<'a>) -> Self {
        let zeros = || vec![0.0; lanes::padded::<f64>(problem.costs.len())];
        Self { problem, scores: zeros(), changes: zeros(), slopes: zeros(), curvatures: zeros() }
    }

    /// Sets the direction in which the weights will move.
    pub(super) fn aim(&mut self, direction: &[f64]) {
        self.problem.context.matrix.multiply(direction, &mut self.changes);
    }

    /// Sets the direction by the `changes` that it makes to the scores.
    pub(super) fn aim_roughly(&mut self, changes: &[f32]) {
        for (wide, &change) in self.changes.iter_mut().zip(changes) {
            *wide = change.into();
        }
    }

    /// Takes a step of this `size` along the direction.
    pub(super) fn advance(&mut self, size: f64) {
        add_scaled(&mut self.scores, size, &self.changes);
    }

    pub(super) fn curvatures(&self) -> &[f64] {
        &self.curvatures[..self.problem.costs.len()]
    }

    /// The gradient at the point that was evaluated last, which has these `weights`. It includes
    /// that of an L2 penalty.
    pub(super) fn gradient(&self, weights: &[f64]) -> Vec<f64> {
        let mut gradient = match self.problem.penalty {
            Penalty::L1 => vec![0.0; weights.len()],
            Penalty::L2 => weights.to_vec(),
        };
        self.problem.context.matrix.add_rows(&self.slopes, &mut gradient);
        gradient
    }

    /// Evaluates the loss after a step of this `size`, without taking it.
    pub(super) fn evaluate(&mut self, size: f64) -> TotalLoss {
        vectorized!(simd => self.evaluate_simd(simd, size))
    }

    #[inline(always)]
    fn evaluate_simd<S: Simd>(&mut self, simd: S, size: f64) -> TotalLoss {
        let mut value = splat::<f64, S>(simd, 0.0);
        let mut slope = value;
        let mut curvature = value;
        for start in (0..self.scores.len()).step_by(Lanes::<f64, S>::LEN) {
            let change = load(simd, &self.changes[start..]);
            let score = change.mul_add(size, load(simd, &self.scores[start..]));
            let target = load_padded(simd, &self.problem.targets[start..]);
            let cost = load_padded(simd, &self.problem.costs[start..]);
            let row = RowLoss::new(simd, self.problem.loss, target, score);
            let row_slope = cost * row.slope;
            let row_curvature = cost * row.curvature;
            store::<f64, S>(row_slope, &mut self.slopes[start..]);
            store::<f64, S>(row_curvature, &mut self.curvatures[start..]);
            value = cost.mul_add(row.value, value);
            slope = row_slope.mul_add(change, slope);
            curvature = (row_curvature * change).mul_add(change, curvature);
        }
        TotalLoss {
            value: value.reduce_sum(),
            slope: slope.reduce_sum(),
            curvature: curvature.reduce_sum(),
        }
    }
}

/// Loads a vector from the start of `cells`, with zeros for any that are missing.
#[inline(always)]
fn load_padded<S: Simd>(simd: S, cells: &[f64]) -> Lanes<f64, S> {
    if cells.len() >= Lanes::<f64, S>::LEN {
        return load(simd, cells);
    }
    let mut padded = [0.0; 8];
    padded[..cells.len()].copy_from_slice(cells);
    load(simd, &padded)
}

/// The losses of some rows, and their derivatives by the score.
struct RowLoss<S: Simd> {
    value: Lanes<f64, S>,
    slope: Lanes<f64, S>,
    curvature: Lanes<f64, S>,
}

impl<S: Simd> RowLoss<S> {
    #[inline(always)]
    fn new(simd: S, loss: Loss, target: Lanes<f64, S>, score: Lanes<f64, S>) -> Self {
        let zero = splat::<f64, S>(simd, 0.0);
        let one = splat::<f64, S>(simd, 1.0);
        let residual = target - score;
        let excess = match loss {
            Loss::Hinge { .. } => (residual * target).max(zero),
            Loss::Insensitive { epsilon, .. } => (residual.abs() - epsilon).max(zero),
            Loss::Logistic => {
                let margin = target * score;
                // The cap keeps products of the result from becoming subnormal, which is slow.
                let odds = lanes::exp::<f64, S>(simd, -margin.abs().min(60.0));
                let likelier = one / (odds + 1.0);
                let rarer = odds * likelier;
                return Self {
                    value: (-margin).max(zero) + lanes::ln_1p::<f64, S>(simd, odds),
                    slope: -target * margin.simd_gt(zero).select(rarer, likelier),
                    curvature: rarer * likelier,
                };
            }
        };
        Self {
            value: excess * excess,
            slope: excess.copysign(residual) * -2.0,
            curvature: excess.simd_gt(zero).select(one + one, zero),
        }
    }
}
