//! One step of SGD or Adam on the packed weights.

use std::ops::Range;

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, Matrix, vectorized};
use rayon::prelude::*;

use super::{Adam, Sgd};
use crate::engine::Layout;

/// The number of weights that one thread updates at a time.
const CHUNK: usize = 1 << 15;
/// The weights and momentum of a dead unit decay forever. They are flushed to zero at this
/// interval, long before they become subnormal and slow down every later step.
const STEPS_BETWEEN_FLUSHES: u32 = 64;

/// The update rule of a mini-batch trainer.
#[derive(Clone, Copy)]
pub(super) enum UpdateRule {
    Sgd(Sgd),
    Adam(Adam),
}

/// The factors by which the optimizer's state shrinks over steps with a zero gradient.
#[derive(Clone, Copy)]
pub(super) struct Decay {
    /// The factor for the velocity or the mean gradient.
    pub(super) mean: f64,
    /// The factor for the mean squared gradient.
    pub(super) square: f64,
    /// The factor for the resulting step length.
    pub(super) step: f64,
}

impl UpdateRule {
    /// Returns the decay over one step with a zero gradient.
    pub(super) fn decay(self) -> Decay {
        match self {
            Self::Sgd(Sgd { momentum, .. }) => {
                Decay { mean: momentum, square: 1.0, step: momentum }
            }
            Self::Adam(Adam { betas, .. }) => {
                Decay { mean: betas.0, square: betas.1, step: betas.0 / betas.1.sqrt() }
            }
        }
    }

    /// The learning rate and the epsilon in effect at `step`, counted from 1.
    pub(super) fn rate_and_epsilon(self, step: usize) -> (f64, f64) {
        match self {
            Self::Sgd(sgd) => (sgd.learning_rate, 0.0),
            Self::Adam(adam) => {
                let power = |beta: f64| beta.powf(step as f64);
                let adam = bias_corrected(adam, (power(adam.betas.0), power(adam.betas.1)));
                (adam.learning_rate, adam.epsilon)
            }
        }
    }
}

/// Folds Adam's two bias corrections into the learning rate and epsilon, which keeps them out of
/// the loop over the weights. `beta_powers` holds each beta to the power of the number of steps.
#[inline]
fn bias_corrected(adam: Adam, beta_powers: (f64, f64)) -> Adam {
    let root = (1.0 - beta_powers.1).sqrt();
    let learning_rate = adam.learning_rate * (root / (1.0 - beta_powers.0));
    Adam { learning_rate, epsilon: adam.epsilon * root, ..adam }
}

/// The combined effect of several skipped steps, in which the gradient was zero.
#[derive(Clone, Copy)]
pub(super) struct SkippedSteps {
    /// The total move of a weight, as a multiple of its current step direction.
    pub(super) distance: f64,
    pub(super) epsilon: f64,
    /// The factor by which the velocity or the mean gradient shrinks.
    pub(super) mean_decay: f64,
    /// The factor by which the mean squared gradient shrinks.
    pub(super) square_decay: f64,
}

/// An update rule together with its state.
pub(super) struct Updater<F> {
    rule: UpdateRule,
    pub(super) l2: f64,
    first_bias: usize,
    threaded: bool,
    /// SGD's velocity, or Adam's mean gradient.
    means: Matrix<F>,
    /// The mean squared gradient.
    squares: Matrix<F>,
    /// Each beta to the power of the number of steps taken.
    beta_powers: (f64, f64),
    /// The number of steps since the last flush.
    steps: u32,
}

impl<F: Float> Updater<F> {
    pub(super) fn new(rule: UpdateRule, l2: f64, layout: &Layout, threaded: bool) -> Self {
        let means = layout.zeros();
        let squares = layout.zeros();
        let first_bias = layout.first_bias;
        let threaded = threaded && layout.length >= 2 * CHUNK && rayon::current_num_threads() > 1;
        Self { rule, l2, first_bias, threaded, means, squares, beta_powers: (1.0, 1.0), steps: 0 }
    }

    /// Starts a step. Returns a function `(first, weights, means, squares)` that applies it to the
    /// range of weights starting at `first`.
    #[inline]
    fn next_step<'g>(
        &mut self,
        gradient: &'g [F],
    ) -> impl Fn(usize, &mut [F], &mut [F], &mut [F]) + Sync + use<'g, F> {
        let mut rule = self.rule;
        if let UpdateRule::Adam(adam) = &mut rule {
            // The minimum keeps the powers from becoming subnormal, long after they have stopped
            // mattering.
            let decay = |power: f64, beta: f64| (power * beta).max(1e-30);
            self.beta_powers =
                (decay(self.beta_powers.0, adam.betas.0), decay(self.beta_powers.1, adam.betas.1));
            *adam = bias_corrected(*adam, self.beta_powers);
        }
        self.steps = (self.steps + 1) % STEPS_BETWEEN_FLUSHES;
        let l2 = self.l2;
        let first_bias = self.first_bias;
        let should_flush = self.steps == 0;
        move |first, weights, means, squares| {
            if should_flush {
                vectorized!(simd => {
                    flush(simd, weights);
                    flush(simd, means);
                });
            }
            let penalized = first_bias.saturating_sub(first);
            let range = UpdateRange {
                weights,
                means,
                squares,
                gradient: &gradient[first..],
                l2,
                penalized,
            };
            vectorized!(simd => range.update(simd, rule));
        }
    }

    /// Takes a step on only these `ranges` of the weights. Each must be a multiple of the SIMD
    /// width long.
    pub(super) fn step_ranges(
        &mut self,
        ranges: impl Iterator<Item = Range<usize>>,
        weights: &mut [F],
        gradient: &[F],
    ) {
        let update = self.next_step(gradient);
        let means = self.means.cells_mut();
        let squares = self.squares.cells_mut();
        for range in ranges {
            update(
                range.start,
                &mut weights[range.clone()],
                &mut means[range.clone()],
                &mut squares[range],
            );
        }
    }

    /// Applies the steps that a range of the weights has skipped.
    #[inline]
    pub(super) fn apply_skipped_steps(
        &mut self,
        range: Range<usize>,
        weights: &mut [F],
        skipped: SkippedSteps,
    ) {
        let weights = &mut weights[range.clone()];
        let means = &mut self.means.cells_mut()[range.clone()];
        let squares =
            matches!(self.rule, UpdateRule::Adam(_)).then(|| &mut self.squares.cells_mut()[range]);
        vectorized!(simd => skipped.apply(simd, weights, means, squares));
    }

    /// Takes one step on all weights.
    #[inline]
    pub(super) fn step(&mut self, weights: &mut [F], gradient: &[F]) {
        let update = self.next_step(gradient);
        let means = self.means.cells_mut();
        let squares = self.squares.cells_mut();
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

impl SkippedSteps {
    /// Moves the weights and decays the optimizer's state. `squares` is `None` for SGD.
    #[inline(always)]
    fn apply<F: Float, S: Simd>(
        self,
        simd: S,
        weights: &mut [F],
        means: &mut [F],
        squares: Option<&mut [F]>,
    ) {
        let lanes = Lanes::<F, S>::LEN;
        let mut squares = squares.unwrap_or_default().chunks_exact_mut(lanes);
        let min_square = Lanes::<F, S>::splat(simd, F::NEGLIGIBLE * F::NEGLIGIBLE);
        for (weights, means) in weights.chunks_exact_mut(lanes).zip(means.chunks_exact_mut(lanes)) {
            let mean = load(simd, means);
            let mut step = mean;
            if let Some(squares) = squares.next() {
                let square = load(simd, squares);
                step = divide::<F, S>(mean, square.sqrt() + F::of(self.epsilon));
                store::<F, S>(square.mul_add(F::of(self.square_decay), min_square), squares);
            }
            store::<F, S>(lanes::flush_to_zero::<F, S>(simd, mean * F::of(self.mean_decay)), means);
            store::<F, S>(step.mul_add(F::of(-self.distance), load(simd, weights)), weights);
        }
    }
}

/// Sets negligible values to zero.
#[inline(always)]
fn flush<F: Float, S: Simd>(simd: S, cells: &mut [F]) {
    for cells in cells.chunks_exact_mut(Lanes::<F, S>::LEN) {
        store::<F, S>(lanes::flush_to_zero::<F, S>(simd, load(simd, cells)), cells);
    }
}

/// Divides. For `f32` it refines a reciprocal estimate by one Newton step, because the CPU's
/// divider is busy with the square roots.
#[inline(always)]
fn divide<F: Float, S: Simd>(numerator: Lanes<F, S>, denominator: Lanes<F, S>) -> Lanes<F, S> {
    if !F::SINGLE {
        return numerator / denominator;
    }
    let estimate = denominator.approximate_recip();
    (numerator * estimate) * (-denominator).mul_add(estimate, F::of(2.0))
}

/// A range of the weights with their optimizer state. Its length is a multiple of the SIMD width.
struct UpdateRange<'a, F> {
    weights: &'a mut [F],
    means: &'a mut [F],
    squares: &'a mut [F],
    gradient: &'a [F],
    l2: f64,
    /// The number of leading elements that are weights rather than biases, and so are penalized.
    penalized: usize,
}

impl<F: Float> UpdateRange<'_, F> {
    #[inline(always)]
    fn update<S: Simd>(self, simd: S, rule: UpdateRule) {
        let lanes = Lanes::<F, S>::LEN;
        let length = self.weights.len();
        let means = &mut self.means[..length];
        let squares = &mut self.squares[..length];
        let gradient = &self.gradient[..length];
        let first_bias = self.penalized.min(length);
        let min_square = Lanes::<F, S>::splat(simd, F::NEGLIGIBLE * F::NEGLIGIBLE);
        for (range, l2) in [(0..first_bias, self.l2), (first_bias..length, 0.0)] {
            let l2 = splat::<F, S>(simd, l2);
            let cells = (self.weights[range.clone()].chunks_exact_mut(lanes))
                .zip(gradient[range.clone()].chunks_exact(lanes))
                .zip(means[range.clone()].chunks_exact_mut(lanes));
            match rule {
                UpdateRule::Sgd(Sgd { learning_rate, momentum }) => {
                    for ((weights, gradient), means) in cells {
                        let weight = load(simd, weights);
                        let slope = weight.mul_add(l2, load(simd, gradient));
                        let velocity = load(simd, means).mul_add(F::of(momentum), slope);
                        store::<F, S>(velocity, means);
                        store::<F, S>(velocity.mul_add(F::of(-learning_rate), weight), weights);
                    }
                }
                UpdateRule::Adam(Adam { learning_rate, betas, epsilon }) => {
                    for (((weights, gradient), means), squares) in
                        cells.zip(squares[range].chunks_exact_mut(lanes))
                    {
                        let weight = load(simd, weights);
                        let slope = weight.mul_add(l2, load(simd, gradient));
                        let mean =
                            slope.mul_add(F::of(1.0 - betas.0), load(simd, means) * F::of(betas.0));
                        let decayed_square =
                            load(simd, squares).mul_add(F::of(betas.1), min_square);
                        let square = (slope * F::of(1.0 - betas.1)).mul_add(slope, decayed_square);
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
