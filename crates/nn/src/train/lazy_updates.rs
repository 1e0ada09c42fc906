//! Lazy updates for sparse inputs: a step skips the first-layer weights of inputs that are zero
//! throughout its batch.
//!
//! Without a penalty those weights have no gradient, and move only by their momentum. The skipped
//! steps form a geometric series, which is applied all at once when the input next occurs or the
//! epoch ends.

use std::ops::Range;

use faultwise_math::{Float, SparseRows};

use super::update::{Decay, SkippedSteps, UpdateRule, Updater};
use crate::LossSurface;

/// Catching up a weight costs about as much as this many ordinary steps.
const CATCH_UP_COST: usize = 3;

/// Tracks which rows of the first layer's matrix have skipped steps in the current epoch.
pub(super) struct LazyUpdates<'a, F> {
    table: &'a SparseRows<F>,
    stride: usize,
    /// For each input, how many of the epoch's steps have been applied to its weights.
    steps_applied: Vec<usize>,
    /// The inputs that are nonzero in the current batch.
    batch_inputs: Vec<usize>,
    /// The number of steps finished in this epoch.
    steps: usize,
    /// The number of steps in all earlier epochs.
    earlier_steps: usize,
    rule: UpdateRule,
    /// For each step, the distance that a unit of momentum moves a weight from then until the end
    /// of the epoch, and Adam's epsilon at that step.
    remaining: Vec<(f64, f64)>,
    /// The decay over 0, 1, 2 and more steps.
    decays: Vec<Decay>,
}

impl<'a, F: Float> LazyUpdates<'a, F> {
    /// Returns `None` if skipped steps would not form a decaying geometric series, or if batches
    /// contain so many inputs that skipping would not be faster.
    pub(super) fn new(
        surface: &'a LossSurface<'_, F>,
        rows: &[usize],
        rule: UpdateRule,
        batch_size: usize,
    ) -> Option<Self> {
        let table = surface.data.sparse()?;
        let sample = rows.iter().step_by(rows.len() / batch_size).take(batch_size);
        let mut batch_inputs: Vec<_> =
            sample.flat_map(|&row| table.row(row).iter().map(|(input, _)| input)).collect();
        batch_inputs.sort_unstable();
        batch_inputs.dedup();
        let rates = rule.decay();
        let steps_per_epoch = rows.len().div_ceil(batch_size);
        if surface.l2 > 0.0
            || steps_per_epoch == 1
            || CATCH_UP_COST * batch_inputs.len() > table.columns()
        {
            return None;
        }
        if !(rates.mean <= 1.0 && rates.square <= 1.0 && rates.step <= 1.0) {
            return None;
        }
        // Tiny powers no longer matter, and are set to zero before they become slow subnormal
        // numbers.
        let flush = |power: f64| if power > 1e-15 { power } else { 0.0 };
        let next_powers = |last: &Decay| {
            Some(Decay {
                mean: flush(last.mean * rates.mean),
                square: flush(last.square * rates.square),
                step: flush(last.step * rates.step),
            })
        };
        let no_decay = Decay { mean: 1.0, square: 1.0, step: 1.0 };
        Some(Self {
            table,
            stride: surface.layout.layers[0].stride,
            steps_applied: vec![0; table.columns()],
            batch_inputs,
            steps: 0,
            earlier_steps: 0,
            rule,
            remaining: vec![(0.0, 0.0); steps_per_epoch + 1],
            decays: std::iter::successors(Some(no_decay), next_powers)
                .take(steps_per_epoch + 1)
                .collect(),
        })
    }

    /// Brings the weights that `batch` reads up to date.
    pub(super) fn prepare(&mut self, batch: &[usize], updater: &mut Updater<F>, weights: &mut [F]) {
        if self.steps == 0 {
            self.plan_epoch();
        }
        self.batch_inputs.clear();
        for (input, _) in batch.iter().flat_map(|&row| self.table.row(row).iter()) {
            if self.steps_applied[input] <= self.steps {
                self.catch_up(input, updater, weights);
                self.steps_applied[input] = self.steps + 1;
                self.batch_inputs.push(input);
            }
        }
    }

    /// Takes the step for the prepared batch, and zeroes the first layer's part of `gradient`.
    pub(super) fn step(&mut self, updater: &mut Updater<F>, weights: &mut [F], gradient: &mut [F]) {
        let rows = self.batch_inputs.iter().map(|&input| self.row(input));
        let other_layers = self.steps_applied.len() * self.stride..weights.len();
        updater.step_ranges(rows.clone().chain([other_layers]), weights, gradient);
        for row in rows {
            gradient[row].fill(F::zero());
        }
        self.steps += 1;
    }

    /// Brings all weights up to date, at the end of an epoch or after cancelling.
    pub(super) fn catch_up_all(&mut self, updater: &mut Updater<F>, weights: &mut [F]) {
        for input in 0..self.steps_applied.len() {
            self.catch_up(input, updater, weights);
        }
        self.steps_applied.fill(0);
        self.earlier_steps += std::mem::take(&mut self.steps);
    }

    /// Fills `remaining` for the epoch that is starting.
    fn plan_epoch(&mut self) {
        let step_decay = self.rule.decay().step;
        for step in (0..self.remaining.len() - 1).rev() {
            let (rate, epsilon) = self.rule.rate_and_epsilon(self.earlier_steps + step + 1);
            self.remaining[step] = (step_decay * (rate + self.remaining[step + 1].0), epsilon);
        }
    }

    /// Applies the steps that the weights of `input` have skipped.
    #[inline]
    fn catch_up(&self, input: usize, updater: &mut Updater<F>, weights: &mut [F]) {
        let from = self.steps_applied[input];
        if from < self.steps {
            let decay = self.decays[self.steps - from];
            let (to_end_of_epoch, epsilon) = self.remaining[from];
            let distance = to_end_of_epoch - decay.step * self.remaining[self.steps].0;
            updater.apply_skipped_steps(
                self.row(input),
                weights,
                SkippedSteps {
                    distance,
                    epsilon,
                    mean_decay: decay.mean,
                    square_decay: decay.square,
                },
            );
        }
    }

    /// The range of the packed weights that belongs to `input`.
    fn row(&self, input: usize) -> Range<usize> {
        input * self.stride..(input + 1) * self.stride
    }
}
