//! The loss functions and their derivatives over a block. Matrix rows must be a multiple of the
//! SIMD width long.
//!
//! A *block* is a group of samples that are processed together. Its matrices have a row for each
//! output and a column for each sample.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, MatrixView, MatrixViewMut, vectorized};

use crate::Loss;

/// A block's outputs with their targets. For a cross-entropy loss the outputs are logits.
#[derive(Clone, Copy)]
pub(super) struct BlockOutputs<'a, F> {
    pub(super) outputs: MatrixView<'a, F>,
    pub(super) targets: MatrixView<'a, F>,
    /// The sample weights, which are zero in unused lanes.
    pub(super) weights: &'a [F],
    /// A factor that multiplies all sample weights.
    pub(super) scale: f64,
}

impl<F: Float> BlockOutputs<'_, F> {
    /// Returns the weighted sum of the rows' losses, and writes its derivatives with respect to the
    /// outputs to `deltas`.
    pub(super) fn loss(self, loss: Loss, deltas: MatrixViewMut<'_, F>) -> f64 {
        vectorized!(simd => match loss {
            Loss::SquaredError => self.elementwise::<_, true>(simd, deltas),
            Loss::BinaryCrossEntropy => self.elementwise::<_, false>(simd, deltas),
            Loss::SoftmaxCrossEntropy => self.softmax(simd, deltas),
        })
    }

    /// Computes the squared error if `SQUARED`, and otherwise the binary cross-entropy.
    #[inline(always)]
    fn elementwise<S: Simd, const SQUARED: bool>(
        self,
        simd: S,
        mut deltas: MatrixViewMut<'_, F>,
    ) -> f64 {
        let lanes = Lanes::<F, S>::LEN;
        let zero = splat::<F, S>(simd, 0.0);
        let scale = self.scale / self.outputs.rows() as f64;
        let factor = F::of(if SQUARED { 2.0 * scale } else { scale });
        let mut total = zero;
        for unit in 0..self.outputs.rows() {
            let outputs = self.outputs.row(unit).chunks_exact(lanes);
            let targets =
                self.targets.row(unit).chunks_exact(lanes).zip(self.weights.chunks_exact(lanes));
            let cells = deltas.row(unit).chunks_exact_mut(lanes).zip(outputs).zip(targets);
            for ((delta, output), (target, weight)) in cells {
                let output = load(simd, output);
                let target = load(simd, target);
                let weight = load(simd, weight);
                if SQUARED {
                    let weighted = (output - target) * weight;
                    total = weighted.mul_add(output - target, total);
                    store::<F, S>(weighted * factor, delta);
                } else {
                    let softplus_tail =
                        lanes::ln_1p::<F, S>(simd, exp_flushed::<F, S>(simd, -output.abs()));
                    total =
                        (zero.max(output) - target * output + softplus_tail).mul_add(weight, total);
                    let residual = lanes::flush_to_zero::<F, S>(
                        simd,
                        lanes::logistic::<F, S>(simd, output) - target,
                    );
                    store::<F, S>(residual * weight * factor, delta);
                }
            }
        }
        total.reduce_sum().widen() * scale
    }

    /// Computes the softmax cross-entropy.
    #[inline(always)]
    fn softmax<S: Simd>(self, simd: S, mut deltas: MatrixViewMut<'_, F>) -> f64 {
        let mut total = 0.0;
        for first in (0..self.weights.len()).step_by(Lanes::<F, S>::LEN) {
            let (max_logit, sum) = exponentiate(simd, self.outputs, first, &mut deltas);
            let mut target_gap = splat::<F, S>(simd, 0.0);
            let weight = load(simd, &self.weights[first..]);
            let inverse_sum = sum.recip();
            let factor = weight * F::of(self.scale);
            for class in 0..self.outputs.rows() {
                let target = load(simd, &self.targets.row(class)[first..]);
                let logit = load(simd, &self.outputs.row(class)[first..]);
                target_gap = target.mul_add(max_logit - logit, target_gap);
                let delta = &mut deltas.row(class)[first..];
                store::<F, S>((load(simd, delta) * inverse_sum - target) * factor, delta);
            }
            for lane in 0..Lanes::<F, S>::LEN {
                total += (weight[lane] * (sum[lane].ln() + target_gap[lane])).widen();
            }
        }
        total * self.scale
    }
}

/// Writes the softmax of each column of `logits` to `probabilities`.
pub(super) fn softmax<F: Float>(logits: MatrixView<'_, F>, probabilities: MatrixViewMut<'_, F>) {
    #[inline(always)]
    fn softmax_simd<F: Float, S: Simd>(
        simd: S,
        logits: MatrixView<'_, F>,
        mut out: MatrixViewMut<'_, F>,
    ) {
        for first in (0..logits.columns()).step_by(Lanes::<F, S>::LEN) {
            let (_, sum) = exponentiate(simd, logits, first, &mut out);
            for class in 0..logits.rows() {
                let cells = &mut out.row(class)[first..];
                store::<F, S>(load(simd, cells) / sum, cells);
            }
        }
    }
    vectorized!(simd => softmax_simd(simd, logits, probabilities));
}

/// Writes `exp(logit - max_logit)` for the samples in the SIMD vector at column `first`. Returns
/// each sample's maximum logit and the sum of its exponentials.
#[inline(always)]
fn exponentiate<F: Float, S: Simd>(
    simd: S,
    logits: MatrixView<'_, F>,
    first: usize,
    out: &mut MatrixViewMut<'_, F>,
) -> (Lanes<F, S>, Lanes<F, S>) {
    let mut max_logit = load(simd, &logits.row(0)[first..]);
    let mut sum = splat::<F, S>(simd, 0.0);
    for class in 1..logits.rows() {
        max_logit = max_logit.max(load(simd, &logits.row(class)[first..]));
    }
    for class in 0..logits.rows() {
        let power = exp_flushed::<F, S>(simd, load(simd, &logits.row(class)[first..]) - max_logit);
        store::<F, S>(power, &mut out.row(class)[first..]);
        sum += power;
    }
    (max_logit, sum)
}

/// Computes `exp(x)` for `x <= 0`, and flushes negligible results to zero.
#[inline(always)]
fn exp_flushed<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    lanes::flush_to_zero::<F, S>(simd, lanes::exp::<F, S>(simd, x))
}
