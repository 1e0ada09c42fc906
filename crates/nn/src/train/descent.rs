//! One run of SGD or Adam over some of the rows, which the caller advances an epoch at a time.

use faultwise_core::Generator;
use faultwise_math::vector::all_finite;
use faultwise_math::{Float, Matrix};
use rand::seq::SliceRandom;

use super::lazy_updates::LazyUpdates;
use super::update::{UpdateRule, Updater};
use crate::engine::{Evaluator, RowSet};
use crate::{LossSurface, Mlp, NnError};

/// Training has diverged if the final loss is this many times both the initial loss and the scale
/// of the targets.
const DIVERGENCE_RATIO: f64 = 100.0;
/// The maximum number of rows on which the initial and the final loss are compared.
const MAX_SAMPLE_ROWS: usize = 64;
/// The work, in weights times rows, between checks for cancellation within an epoch. It takes about
/// a tenth of a second.
const WORK_BETWEEN_REPORTS: usize = 1 << 30;
/// Sparse products run on one thread, so a parallel update moves the weights between the cores'
/// caches. That is worthwhile only if they do not fit in one cache.
const MIN_PARALLEL_SPARSE_WEIGHTS: usize = 1 << 19;

/// The weights and the optimizer's state in one run.
pub(super) struct Descent<'a, F: Clone> {
    surface: &'a LossSurface<'a, F>,
    /// The training rows, in the order of the last epoch.
    order: Vec<usize>,
    /// The same rows as cached blocks, if they all form one batch.
    full_batch: Option<RowSet<F>>,
    batch_size: usize,
    /// Batches are normalized by the mean weight of all rows. Normalizing each by its own weights
    /// would cancel the effect of a heavy row.
    inverse_mean_weight: f64,
    /// This is `None` if the rows are not shuffled.
    rng: Option<Generator>,
    weights: Matrix<F>,
    evaluator: Evaluator<F>,
    updater: Updater<F>,
    lazy: Option<LazyUpdates<'a, F>>,
    /// The rows on which divergence is checked.
    sample: Vec<usize>,
    /// A higher loss on the sample means that the run has diverged.
    max_loss: f64,
    epochs: usize,
}

impl<'a, F: Float> Descent<'a, F> {
    pub(super) fn new(
        mlp: &Mlp,
        rule: UpdateRule,
        surface: &'a LossSurface<'a, F>,
        rows: Vec<usize>,
    ) -> Self {
        let LossSurface { layout, data, .. } = surface;
        let batch_size = mlp.batch_size.min(rows.len());
        let mut weights = layout.zeros();
        layout.pack(surface.start(), weights.cells_mut());
        let lazy = LazyUpdates::new(surface, &rows, rule, batch_size);
        let evaluator = match lazy {
            Some(_) => Evaluator::for_lazy_updates(layout, data, batch_size),
            None => Evaluator::new(layout, data, batch_size),
        };
        let threaded = if data.sparse().is_some() {
            layout.length >= MIN_PARALLEL_SPARSE_WEIGHTS
        } else {
            Evaluator::<F>::uses_threads(layout, batch_size)
        };
        let mut descent = Self {
            surface,
            full_batch: (batch_size == rows.len()).then(|| RowSet::new(data, rows.clone())),
            batch_size,
            inverse_mean_weight: rows.len() as f64 / data.samples.total_weight(&rows),
            rng: mlp.shuffle.then(|| mlp.seed.derive(2).rng()),
            weights,
            evaluator,
            updater: Updater::new(rule, surface.l2, layout, threaded),
            lazy,
            sample: rows[..batch_size.min(MAX_SAMPLE_ROWS)].to_vec(),
            max_loss: 0.0,
            epochs: 0,
            order: rows,
        };
        descent.max_loss = DIVERGENCE_RATIO * descent.sample_loss().max(data.loss_scale());
        descent
    }

    /// The current weights, arranged as the surface's layout says.
    pub(super) fn weights(&self) -> &[F] {
        self.weights.cells()
    }

    /// Takes one pass over the rows with the penalty `l2`, and returns its mean loss including the
    /// penalty. It calls `report` during a long pass, and stops if that fails.
    pub(super) fn run_epoch(
        &mut self,
        l2: f64,
        report: &dyn Fn() -> Result<(), NnError>,
    ) -> Result<f64, NnError> {
        let Self { order, evaluator, updater, lazy, .. } = self;
        let LossSurface { layout, data, .. } = self.surface;
        let weights = self.weights.cells_mut();
        updater.l2 = l2;
        self.epochs += 1;

        let mut loss = 0.0;
        if let Some(rows) = &self.full_batch {
            loss = evaluator.mean((layout, weights), data, rows, true);
            updater.step(weights, evaluator.gradient());
        } else {
            if let Some(rng) = &mut self.rng {
                order.shuffle(rng);
            }
            let steps_between_reports =
                WORK_BETWEEN_REPORTS.div_ceil(layout.length.saturating_mul(self.batch_size));
            let mut until_report = steps_between_reports;
            for batch in order.chunks(self.batch_size) {
                let scale = self.inverse_mean_weight / batch.len() as f64;
                if let Some(lazy) = lazy {
                    lazy.prepare(batch, updater, weights);
                }
                loss +=
                    evaluator.sum((layout, weights), data, batch, scale, true) * batch.len() as f64;
                match lazy {
                    Some(lazy) => lazy.step(updater, weights, evaluator.gradient()),
                    None => updater.step(weights, evaluator.gradient()),
                }
                until_report -= 1;
                if until_report == 0 {
                    until_report = steps_between_reports;
                    report()?;
                }
            }
            if let Some(lazy) = lazy {
                lazy.catch_up_all(updater, weights);
            }
            loss /= order.len() as f64;
        }
        loss += layout.penalty(weights, l2);
        if loss.is_finite() {
            Ok(loss)
        } else {
            Err(NnError::Diverged { epoch: self.epochs, loss })
        }
    }

    /// Fails if the run has diverged. A batch's loss is computed before its step, so the last step
    /// could have done that unnoticed. `risen_loss` is the last epoch's loss, if it has risen.
    pub(super) fn check_not_diverged(&mut self, risen_loss: Option<f64>) -> Result<(), NnError> {
        let sampled = self.sample_loss();
        let loss = risen_loss.filter(|&risen| risen > sampled).unwrap_or(sampled);
        if loss <= self.max_loss && all_finite(self.weights.cells()) {
            Ok(())
        } else {
            Err(NnError::Diverged { epoch: self.epochs, loss })
        }
    }

    fn sample_loss(&mut self) -> f64 {
        let LossSurface { layout, data, .. } = self.surface;
        let scale = data.samples.total_weight(&self.sample).recip();
        self.evaluator.sum((layout, self.weights.cells()), data, &self.sample, scale, false)
    }
}
