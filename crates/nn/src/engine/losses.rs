//! The losses over a block, with their derivatives. Rows here are whole vectors long.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, MatrixView, MatrixViewMut, vectorized};

use crate::Loss;

/// A block's outputs, which under a cross-entropy are logits, beside what they should be.
#[derive(Clone, Copy)]
pub(super) struct Judged<'a, F> {
    pub(super) outputs: MatrixView<'a, F>,
    pub(super) targets: MatrixView<'a, F>,
    /// Zero in the lanes that hold no row.
    pub(super) weights: &'a [F],
    /// What all weights are multiplied by.
    pub(super) scale: f64,
}

impl<F: Float> Judged<'_, F> {
    /// The weighted sum of the rows' losses. Its derivatives by the outputs go to `errors`.
    pub(super) fn loss(self, loss: Loss, errors: MatrixViewMut<'_, F>) -> f64 {
        vectorized!(simd => match loss {
            Loss::SquaredError => self.by_cell::<_, true>(simd, errors),
            Loss::BinaryCrossEntropy => self.by_cell::<_, false>(simd, errors),
            Loss::SoftmaxCrossEntropy => self.softmax(simd, errors),
        })
    }

    #[inline(always)]
    fn by_cell<S: Simd, const SQUARED: bool>(
        self,
        simd: S,
        mut errors: MatrixViewMut<'_, F>,
    ) -> f64 {
        let (lanes, zero) = (Lanes::<F, S>::LEN, splat::<F, S>(simd, 0.0));
        let scale = self.scale / self.outputs.rows() as f64;
        let factor = F::of(if SQUARED { 2.0 * scale } else { scale });
        let mut total = zero;
        for unit in 0..self.outputs.rows() {
            let outputs = self.outputs.row(unit).chunks_exact(lanes);
            let wanted =
                self.targets.row(unit).chunks_exact(lanes).zip(self.weights.chunks_exact(lanes));
            let cells = errors.row(unit).chunks_exact_mut(lanes).zip(outputs).zip(wanted);
            for ((error, output), (target, weight)) in cells {
                let (output, target) = (load(simd, output), load(simd, target));
                let weight = load(simd, weight);
                if SQUARED {
                    let weighted = (output - target) * weight;
                    total = weighted.mul_add(output - target, total);
                    store::<F, S>(weighted * factor, error);
                } else {
                    let tail = lanes::ln_1p::<F, S>(simd, faint::<F, S>(simd, -output.abs()));
                    total = (zero.max(output) - target * output + tail).mul_add(weight, total);
                    let miss = lanes::flush_to_zero::<F, S>(
                        simd,
                        lanes::logistic::<F, S>(simd, output) - target,
                    );
                    store::<F, S>(miss * weight * factor, error);
                }
            }
        }
        total.reduce_sum().widen() * scale
    }

    #[inline(always)]
    fn softmax<S: Simd>(self, simd: S, mut errors: MatrixViewMut<'_, F>) -> f64 {
        let mut total = 0.0;
        for first in (0..self.weights.len()).step_by(Lanes::<F, S>::LEN) {
            let (highest, sum) = exponentiate(simd, self.outputs, first, &mut errors);
            let (mut shortfall, weight) =
                (splat::<F, S>(simd, 0.0), load(simd, &self.weights[first..]));
            let (share, factor) = (sum.recip(), weight * F::of(self.scale));
            for class in 0..self.outputs.rows() {
                let target = load(simd, &self.targets.row(class)[first..]);
                let logit = load(simd, &self.outputs.row(class)[first..]);
                shortfall = target.mul_add(highest - logit, shortfall);
                let error = &mut errors.row(class)[first..];
                store::<F, S>((load(simd, error) * share - target) * factor, error);
            }
            for lane in 0..Lanes::<F, S>::LEN {
                total += (weight[lane] * (sum[lane].ln() + shortfall[lane])).widen();
            }
        }
        total * self.scale
    }
}

/// Writes the softmax of each column of `logits` to `probabilities`.
pub(super) fn softmax<F: Float>(logits: MatrixView<'_, F>, probabilities: MatrixViewMut<'_, F>) {
    #[inline(always)]
    fn on<F: Float, S: Simd>(simd: S, logits: MatrixView<'_, F>, mut out: MatrixViewMut<'_, F>) {
        for first in (0..logits.columns()).step_by(Lanes::<F, S>::LEN) {
            let (_, sum) = exponentiate(simd, logits, first, &mut out);
            for class in 0..logits.rows() {
                let cells = &mut out.row(class)[first..];
                store::<F, S>(load(simd, cells) / sum, cells);
            }
        }
    }
    vectorized!(simd => on(simd, logits, probabilities));
}

/// For the rows in the vector at `first`: writes e to each logit less the row's highest, and returns
/// that highest and the sum of what was written.
#[inline(always)]
fn exponentiate<F: Float, S: Simd>(
    simd: S,
    logits: MatrixView<'_, F>,
    first: usize,
    out: &mut MatrixViewMut<'_, F>,
) -> (Lanes<F, S>, Lanes<F, S>) {
    let (mut highest, mut sum) = (load(simd, &logits.row(0)[first..]), splat::<F, S>(simd, 0.0));
    for class in 1..logits.rows() {
        highest = highest.max(load(simd, &logits.row(class)[first..]));
    }
    for class in 0..logits.rows() {
        let power = faint::<F, S>(simd, load(simd, &logits.row(class)[first..]) - highest);
        store::<F, S>(power, &mut out.row(class)[first..]);
        sum += power;
    }
    (highest, sum)
}

/// e to an `x` that is not positive, or zero where that is negligible.
#[inline(always)]
fn faint<F: Float, S: Simd>(simd: S, x: Lanes<F, S>) -> Lanes<F, S> {
    lanes::flush_to_zero::<F, S>(simd, lanes::exp::<F, S>(simd, x))
}
