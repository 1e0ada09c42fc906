//! Steps on sparse rows that leave out the weights of the inputs that a batch lacks.
//!
//! Without a penalty those have no gradient, and only coast on their momentum. What they miss is a
//! geometric series, which is added at once when their input comes again, or the epoch ends.

use std::ops::Range;

use faultwise_math::{Float, SparseRows};

use super::update::{Coast, Rule, Updater};
use crate::LossSurface;

/// Catching up costs about as much as this many plain steps.
const COST: usize = 3;

/// Which rows of the first matrix are behind, within one epoch.
pub(super) struct Lagging<'a, F> {
    table: &'a SparseRows<F>,
    stride: usize,
    /// For each input, how many of the epoch's steps its weights have taken.
    taken: Vec<usize>,
    /// The inputs of the current batch.
    present: Vec<usize>,
    /// How many of the epoch's steps are done, and how many earlier epochs had.
    steps: usize,
    earlier_steps: usize,
    rule: Rule,
    /// From each step, how far a unit of momentum coasts until the epoch ends, and Adam's epsilon.
    ahead: Vec<(f64, f64)>,
    /// The rule's decays, to the power of each number of steps.
    decays: Vec<[f64; 3]>,
}

impl<'a, F: Float> Lagging<'a, F> {
    /// `None` if the series does not hold, or batches have too many of the inputs for it to pay.
    pub(super) fn new(
        surface: &'a LossSurface<'_, F>,
        rule: Rule,
        batch_size: usize,
    ) -> Option<Self> {
        let (table, rows) = (surface.examples.sparse()?, &surface.training_rows);
        let sample = rows.iter().step_by(rows.len() / batch_size).take(batch_size);
        let mut present: Vec<_> =
            sample.flat_map(|&row| table.row(row).iter().map(|(input, _)| input)).collect();
        present.sort_unstable();
        present.dedup();
        let (rates, epoch) = (rule.decays(), rows.len().div_ceil(batch_size));
        if surface.l2 > 0.0 || epoch == 1 || COST * present.len() > table.columns() {
            return None;
        }
        // Numbers that would turn subnormal are slow, and no longer matter.
        let decayed = |last: &[f64; 3]| {
            Some([0, 1, 2].map(|at| last[at] * rates[at]).map(|it| it * f64::from(it > 1e-15)))
        };
        rates.iter().all(|&rate| rate <= 1.0).then(|| Self {
            table,
            stride: surface.layout.layers[0].stride,
            taken: vec![0; table.columns()],
            present,
            steps: 0,
            earlier_steps: 0,
            rule,
            ahead: vec![(0.0, 0.0); epoch + 1],
            decays: std::iter::successors(Some([1.0; 3]), decayed).take(epoch + 1).collect(),
        })
    }

    /// Brings the weights that `batch` reads up to date.
    pub(super) fn prepare(&mut self, batch: &[usize], updater: &mut Updater<F>, weights: &mut [F]) {
        if self.steps == 0 {
            self.plan_epoch();
        }
        self.present.clear();
        for (input, _) in batch.iter().flat_map(|&row| self.table.row(row).iter()) {
            if self.taken[input] <= self.steps {
                self.catch_up(input, updater, weights);
                self.taken[input] = self.steps + 1;
                self.present.push(input);
            }
        }
    }

    /// Takes the prepared batch's step, and leaves the first matrix of `gradient` zero.
    pub(super) fn step(&mut self, updater: &mut Updater<F>, weights: &mut [F], gradient: &mut [F]) {
        let rows = self.present.iter().map(|&input| self.row(input));
        let rest = self.taken.len() * self.stride..weights.len();
        updater.step_within(rows.clone().chain([rest]), weights, gradient);
        rows.for_each(|row| gradient[row].fill(F::zero()));
        self.steps += 1;
    }

    /// Brings all weights up to date, at the end of an epoch or when it is cut short.
    pub(super) fn settle(&mut self, updater: &mut Updater<F>, weights: &mut [F]) {
        (0..self.taken.len()).for_each(|input| self.catch_up(input, updater, weights));
        self.taken.fill(0);
        self.earlier_steps += std::mem::take(&mut self.steps);
    }

    fn plan_epoch(&mut self) {
        let [_, _, pace] = self.rule.decays();
        for step in (0..self.ahead.len() - 1).rev() {
            let (rate, epsilon) = self.rule.rate_and_epsilon(self.earlier_steps + step + 1);
            self.ahead[step] = (pace * (rate + self.ahead[step + 1].0), epsilon);
        }
    }

    #[inline]
    fn catch_up(&self, input: usize, updater: &mut Updater<F>, weights: &mut [F]) {
        let from = self.taken[input];
        if from < self.steps {
            let ([means, squares, pace], (all, epsilon)) =
                (self.decays[self.steps - from], self.ahead[from]);
            let distance = all - pace * self.ahead[self.steps].0;
            updater.coast(self.row(input), weights, Coast { distance, epsilon, means, squares });
        }
    }

    fn row(&self, input: usize) -> Range<usize> {
        input * self.stride..(input + 1) * self.stride
    }
}
