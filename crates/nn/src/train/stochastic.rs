//! Mini-batch training with SGD or Adam.

use faultwise_core::Stop;
use faultwise_math::Float;
use faultwise_math::vector::all_finite;
use rand::seq::SliceRandom;

use super::history::EpochTracker;
use super::lazy_updates::LazyUpdates;
use super::update::{UpdateRule, Updater};
use crate::engine::Evaluator;
use crate::{LossSurface, Mlp, NnError};

/// Training has diverged if the final loss is this many times both the initial loss and the scale
/// of the targets.
const DIVERGENCE_RATIO: f64 = 100.0;
/// The work, in weights times rows, between checks for cancellation within an epoch. It takes about
/// a tenth of a second.
const WORK_BETWEEN_REPORTS: usize = 1 << 30;

/// Sparse products run on one thread, so a parallel update moves the weights between the cores'
/// caches. That is worthwhile only if they do not fit in one cache.
const MIN_PARALLEL_SPARSE_WEIGHTS: usize = 1 << 19;

/// Returns the final flat weights, and why training ended.
pub(super) fn train<F: Float>(
    mlp: &Mlp,
    rule: UpdateRule,
    surface: &LossSurface<'_, F>,
    tracker: &mut EpochTracker<'_, F>,
) -> Result<(Vec<f64>, Stop), NnError> {
    let LossSurface { layout, data, .. } = surface;
    let mut order = surface.training_rows.clone();
    let mut rng = mlp.seed.derive(2).rng();
    let rows = order.len();
    let batch_size = mlp.batch_size.min(order.len());
    // Batches are normalized by the mean weight of all rows. Normalizing each by its own weights
    // would cancel the effect of a heavy row.
    let inverse_mean_weight = rows as f64 / data.samples.total_weight(&order);
    let steps_between_reports =
        WORK_BETWEEN_REPORTS.div_ceil(layout.length.saturating_mul(batch_size));

    let mut weights = layout.zeros();
    let weights = weights.cells_mut();
    layout.pack(surface.start(), weights);
    let mut lazy = LazyUpdates::new(surface, rule, batch_size);
    let mut evaluator = match lazy {
        Some(_) => Evaluator::for_lazy_updates(layout, data, batch_size),
        None => Evaluator::new(layout, data, batch_size),
    };
    let threaded = if data.sparse().is_some() {
        layout.length >= MIN_PARALLEL_SPARSE_WEIGHTS
    } else {
        Evaluator::<F>::uses_threads(layout, batch_size)
    };
    let mut updater = Updater::new(rule, mlp.l2, layout, threaded);
    let sample = &surface.training_rows[..batch_size.min(64)];
    let sample_loss = |evaluator: &mut Evaluator<F>, weights: &[F]| {
        let scale = data.samples.total_weight(sample).recip();
        evaluator.sum((layout, weights), data, sample, scale, false)
    };
    let max_loss = DIVERGENCE_RATIO * sample_loss(&mut evaluator, weights).max(data.loss_scale());

    let mut epoch = 0;
    let stop = 'training: loop {
        epoch += 1;
        let mut loss = 0.0;
        if batch_size == rows {
            loss = evaluator.mean((layout, weights), data, surface.training(), true);
            updater.step(weights, evaluator.gradient());
        } else {
            if mlp.shuffle {
                order.shuffle(&mut rng);
            }
            let mut until_report = steps_between_reports;
            for batch in order.chunks(batch_size) {
                let scale = inverse_mean_weight / batch.len() as f64;
                if let Some(lazy) = &mut lazy {
                    lazy.prepare(batch, &mut updater, weights);
                }
                loss +=
                    evaluator.sum((layout, weights), data, batch, scale, true) * batch.len() as f64;
                match &mut lazy {
                    Some(lazy) => lazy.step(&mut updater, weights, evaluator.gradient()),
                    None => updater.step(weights, evaluator.gradient()),
                }
                until_report -= 1;
                if until_report == 0 {
                    until_report = steps_between_reports;
                    if tracker.is_cancelled() {
                        break 'training Stop::Cancelled;
                    }
                }
            }
            if let Some(lazy) = &mut lazy {
                lazy.catch_up_all(&mut updater, weights);
            }
            loss /= rows as f64;
        }
        loss += layout.penalty(weights, mlp.l2);
        if !loss.is_finite() {
            return Err(NnError::Diverged { epoch, loss });
        }
        if let Some(stop) = tracker.end_epoch(loss, || layout.flat(weights))? {
            break stop;
        }
    };

    if stop == Stop::Cancelled
        && let Some(lazy) = &mut lazy
    {
        lazy.catch_up_all(&mut updater, weights);
    }

    // A batch's loss is computed before its step, so the last step could have diverged unnoticed.
    let sampled = sample_loss(&mut evaluator, weights);
    let loss = tracker.risen_loss().filter(|&risen| risen > sampled).unwrap_or(sampled);
    if !(loss <= max_loss && all_finite(weights)) {
        return Err(NnError::Diverged { epoch, loss });
    }
    Ok((layout.flat(weights), stop))
}
