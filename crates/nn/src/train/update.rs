//! One step of SGD or Adam on the packed weights.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, Matrix, vectorized};
use rayon::prelude::*;

use super::{Adam, Sgd};
use crate::engine::Layout;

/// The weights that one thread updates at a time.
const CHUNK: usize = 1 << 15;
/// What belongs to a dead unit decays for ever. It is cut off this often, long before it can turn
/// subnormal, which would slow every later step.
const STEPS_BETWEEN_FLUSHES: u32 = 64;

/// The trainers that step on batches.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    Sgd(Sgd),
    Adam(Adam),
}

/// A rule, with what it remembers.
pub(super) struct Updater<F> {
    rule: Rule,
    l2: f64,
    first_bias: usize,
    threaded: bool,
    /// The velocity, or the mean gradient.
    means: Matrix<F>,
    /// The mean squared gradient.
    squares: Matrix<F>,
    /// The betas, to the power of the steps taken.
    decayed: (f64, f64),
    steps: u32,
}

impl<F: Float> Updater<F> {
    pub(super) fn new(rule: Rule, l2: f64, layout: &Layout, threaded: bool) -> Self {
        let (means, squares, first_bias) = (layout.zeros(), layout.zeros(), layout.first_bias);
        let threaded = threaded && layout.length >= 2 * CHUNK && rayon::current_num_threads() > 1;
        Self { rule, l2, first_bias, threaded, means, squares, decayed: (1.0, 1.0), steps: 0 }
    }

    #[inline]
    pub(super) fn step(&mut self, weights: &mut [F], gradient: &[F]) {
        let mut rule = self.rule;
        if let Rule::Adam(adam) = &mut rule {
            // The floor keeps the powers from turning subnormal, long after they stop mattering.
            let decay = |power: f64, beta: f64| (power * beta).max(1e-30);
            self.decayed =
                (decay(self.decayed.0, adam.betas.0), decay(self.decayed.1, adam.betas.1));
            // Both corrections for starting at zero, moved out of the loop over the weights.
            let root = (1.0 - self.decayed.1).sqrt();
            adam.learning_rate *= root / (1.0 - self.decayed.0);
            adam.epsilon *= root;
        }
        self.steps = (self.steps + 1) % STEPS_BETWEEN_FLUSHES;
        let (l2, first_bias, flushing) = (self.l2, self.first_bias, self.steps == 0);
        let update = |first: usize, weights: &mut [F], means: &mut [F], squares: &mut [F]| {
            if flushing {
                vectorized!(simd => {
                    flush(simd, weights);
                    flush(simd, means);
                });
            }
            let penalized = first_bias.saturating_sub(first);
            let part =
                Part { weights, means, squares, gradient: &gradient[first..], l2, penalized };
            vectorized!(simd => part.update(simd, rule));
        };
        let (means, squares) = (self.means.cells_mut(), self.squares.cells_mut());
        if self.threaded {
            (
                weights.par_chunks_mut(CHUNK),
                means.par_chunks_mut(CHUNK),
                squares.par_chunks_mut(CHUNK),
            )
                .into_par_iter()
                .enumerate()
                .for_each(|(index, (weights, means, squares))| {
                    update(index * CHUNK, weights, means, squares)
                });
        } else {
            update(0, weights, means, squares);
        }
    }
}

#[inline(always)]
fn flush<F: Float, S: Simd>(simd: S, cells: &mut [F]) {
    for cells in cells.chunks_exact_mut(Lanes::<F, S>::LEN) {
        store::<F, S>(lanes::flush::<F, S>(simd, load(simd, cells)), cells);
    }
}

/// The divider is busy with the square roots, so `f32` refines an estimate of the reciprocal instead.
#[inline(always)]
fn divide<F: Float, S: Simd>(above: Lanes<F, S>, below: Lanes<F, S>) -> Lanes<F, S> {
    if !F::SINGLE {
        return above / below;
    }
    let estimate = below.approximate_recip();
    (above * estimate) * (-below).mul_add(estimate, F::of(2.0))
}

/// A stretch of the weights, whole vectors long.
struct Part<'a, F> {
    weights: &'a mut [F],
    means: &'a mut [F],
    squares: &'a mut [F],
    gradient: &'a [F],
    l2: f64,
    /// How many at its start are not biases.
    penalized: usize,
}

impl<F: Float> Part<'_, F> {
    #[inline(always)]
    fn update<S: Simd>(self, simd: S, rule: Rule) {
        let lanes = Lanes::<F, S>::LEN;
        let length = self.weights.len();
        let (means, squares) = (&mut self.means[..length], &mut self.squares[..length]);
        let (gradient, border) = (&self.gradient[..length], self.penalized.min(length));
        let least_square = Lanes::<F, S>::splat(simd, F::NEGLIGIBLE * F::NEGLIGIBLE);
        for (range, l2) in [(0..border, self.l2), (border..length, 0.0)] {
            let l2 = splat::<F, S>(simd, l2);
            let cells = (self.weights[range.clone()].chunks_exact_mut(lanes))
                .zip(gradient[range.clone()].chunks_exact(lanes))
                .zip(means[range.clone()].chunks_exact_mut(lanes));
            match rule {
                Rule::Sgd(Sgd { learning_rate, momentum }) => {
                    for ((weights, gradient), means) in cells {
                        let weight = load(simd, weights);
                        let slope = weight.mul_add(l2, load(simd, gradient));
                        let velocity = load(simd, means).mul_add(F::of(momentum), slope);
                        store::<F, S>(velocity, means);
                        store::<F, S>(velocity.mul_add(F::of(-learning_rate), weight), weights);
                    }
                }
                Rule::Adam(Adam { learning_rate, betas, epsilon }) => {
                    for (((weights, gradient), means), squares) in
                        cells.zip(squares[range].chunks_exact_mut(lanes))
                    {
                        let weight = load(simd, weights);
                        let slope = weight.mul_add(l2, load(simd, gradient));
                        let mean =
                            slope.mul_add(F::of(1.0 - betas.0), load(simd, means) * F::of(betas.0));
                        let kept = load(simd, squares).mul_add(F::of(betas.1), least_square);
                        let square = (slope * F::of(1.0 - betas.1)).mul_add(slope, kept);
                        let step = divide::<F, S>(mean, square.sqrt() + F::of(epsilon));
                        store::<F, S>(mean, means);
                        store::<F, S>(square, squares);
                        store::<F, S>(step.mul_add(F::of(-learning_rate), weight), weights);
                    }
                }
            }
        }
    }
}
