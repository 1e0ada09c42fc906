//! One step of SGD or Adam on the packed weights.

use std::ops::Range;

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

impl Rule {
    /// The shares of the mean gradient, of its mean square and of the step's length that are left
    /// after a step without a gradient.
    pub(super) fn decays(self) -> [f64; 3] {
        match self {
            Self::Sgd(Sgd { momentum, .. }) => [momentum, 1.0, momentum],
            Self::Adam(Adam { betas, .. }) => [betas.0, betas.1, betas.0 / betas.1.sqrt()],
        }
    }

    /// The learning rate and the epsilon in effect at `step`, counted from 1.
    pub(super) fn rate_and_epsilon(self, step: usize) -> (f64, f64) {
        match self {
            Self::Sgd(sgd) => (sgd.learning_rate, 0.0),
            Self::Adam(adam) => {
                let power = |beta: f64| beta.powf(step as f64);
                let adam = corrected(adam, (power(adam.betas.0), power(adam.betas.1)));
                (adam.learning_rate, adam.epsilon)
            }
        }
    }
}

/// Adam with both corrections for starting at zero, moved out of the loop over the weights.
/// `decayed` has the betas to the power of the steps taken.
#[inline]
fn corrected(adam: Adam, decayed: (f64, f64)) -> Adam {
    let root = (1.0 - decayed.1).sqrt();
    let learning_rate = adam.learning_rate * (root / (1.0 - decayed.0));
    Adam { learning_rate, epsilon: adam.epsilon * root, ..adam }
}

/// What some steps without a gradient amount to.
#[derive(Clone, Copy)]
pub(super) struct Coast {
    /// How far a weight moves for each unit of its present step.
    pub(super) distance: f64,
    pub(super) epsilon: f64,
    /// The shares that are left of the mean gradient and of its mean square.
    pub(super) means: f64,
    pub(super) squares: f64,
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

    /// Begins a step, and returns what takes it for the stretch of weights that starts at `first`.
    #[inline]
    fn next_step<'g>(
        &mut self,
        gradient: &'g [F],
    ) -> impl Fn(usize, &mut [F], &mut [F], &mut [F]) + Sync + use<'g, F> {
        let mut rule = self.rule;
        if let Rule::Adam(adam) = &mut rule {
            // The floor keeps the powers from turning subnormal, long after they stop mattering.
            let decay = |power: f64, beta: f64| (power * beta).max(1e-30);
            self.decayed =
                (decay(self.decayed.0, adam.betas.0), decay(self.decayed.1, adam.betas.1));
            *adam = corrected(*adam, self.decayed);
        }
        self.steps = (self.steps + 1) % STEPS_BETWEEN_FLUSHES;
        let (l2, first_bias, flushing) = (self.l2, self.first_bias, self.steps == 0);
        move |first, weights, means, squares| {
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
        }
    }

    /// A step for only these `stretches` of the weights, each whole vectors long.
    pub(super) fn step_within(
        &mut self,
        stretches: impl Iterator<Item = Range<usize>>,
        weights: &mut [F],
        gradient: &[F],
    ) {
        let update = self.next_step(gradient);
        let (means, squares) = (self.means.cells_mut(), self.squares.cells_mut());
        for at in stretches {
            update(at.start, &mut weights[at.clone()], &mut means[at.clone()], &mut squares[at]);
        }
    }

    /// Makes up for the steps that a stretch of the weights has missed.
    #[inline]
    pub(super) fn coast(&mut self, at: Range<usize>, weights: &mut [F], coast: Coast) {
        let (weights, means) = (&mut weights[at.clone()], &mut self.means.cells_mut()[at.clone()]);
        let squares = matches!(self.rule, Rule::Adam(_)).then(|| &mut self.squares.cells_mut()[at]);
        vectorized!(simd => coast.apply(simd, weights, means, squares));
    }

    #[inline]
    pub(super) fn step(&mut self, weights: &mut [F], gradient: &[F]) {
        let update = self.next_step(gradient);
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

impl Coast {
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
        let least_square = Lanes::<F, S>::splat(simd, F::NEGLIGIBLE * F::NEGLIGIBLE);
        for (weights, means) in weights.chunks_exact_mut(lanes).zip(means.chunks_exact_mut(lanes)) {
            let mean = load(simd, means);
            let mut step = mean;
            if let Some(squares) = squares.next() {
                let square = load(simd, squares);
                step = divide::<F, S>(mean, square.sqrt() + F::of(self.epsilon));
                store::<F, S>(square.mul_add(F::of(self.squares), least_square), squares);
            }
            store::<F, S>(lanes::flush_to_zero::<F, S>(simd, mean * F::of(self.means)), means);
            store::<F, S>(step.mul_add(F::of(-self.distance), load(simd, weights)), weights);
        }
    }
}

#[inline(always)]
fn flush<F: Float, S: Simd>(simd: S, cells: &mut [F]) {
    for cells in cells.chunks_exact_mut(Lanes::<F, S>::LEN) {
        store::<F, S>(lanes::flush_to_zero::<F, S>(simd, load(simd, cells)), cells);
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
