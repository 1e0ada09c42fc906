//! Training in batches.

use faultwise_core::Stop;
use faultwise_math::Float;
use faultwise_math::vector::all_finite;
use rand::seq::SliceRandom;

use super::lagging::Lagging;
use super::update::{Rule, Updater};
use super::watch::Watch;
use crate::engine::Evaluator;
use crate::{LossSurface, Mlp, NnError};

/// A loss that ends this many times above where it began, and above the targets' own size, diverged.
const EXPLOSION: f64 = 100.0;
/// The weights times rows between two chances to cancel within an epoch: about a tenth of a second.
const WORK_BETWEEN_REPORTS: usize = 1 << 30;

/// Sparse products run on one thread, so sharing the update moves the weights between cores' caches.
/// That pays only once they are too many for one.
const MIN_SHARED_SPARSE_WEIGHTS: usize = 1 << 19;

/// The last flat weights, and why training ended.
pub(super) fn train<F: Float>(
    mlp: &Mlp,
    rule: Rule,
    surface: &LossSurface<'_, F>,
    watch: &mut Watch<'_, F>,
) -> Result<(Vec<f64>, Stop), NnError> {
    let LossSurface { layout, examples, .. } = surface;
    let (mut order, mut rng) = (surface.training_rows.clone(), mlp.seed.derive(2).rng());
    let (rows, batch_size) = (order.len(), mlp.batch_size.min(order.len()));
    // A batch is not averaged by its own weights, or a heavy row would count no more than a light one.
    let per_mean_weight = rows as f64 / examples.samples.total_weight(&order);
    let steps_between_reports =
        WORK_BETWEEN_REPORTS.div_ceil(layout.length.saturating_mul(batch_size));

    let mut weights = layout.zeros();
    let weights = weights.cells_mut();
    layout.pack(surface.start(), weights);
    let mut lagging = Lagging::new(surface, rule, batch_size);
    let mut evaluator = match lagging {
        Some(_) => Evaluator::adding(layout, examples, batch_size),
        None => Evaluator::new(layout, examples, batch_size),
    };
    let threaded = match examples.sparse().is_some() {
        true => layout.length >= MIN_SHARED_SPARSE_WEIGHTS,
        false => Evaluator::<F>::uses_threads(layout, batch_size),
    };
    let mut updater = Updater::new(rule, mlp.l2, layout, threaded);
    let sample = &surface.training_rows[..batch_size.min(64)];
    let sample_loss = |evaluator: &mut Evaluator<F>, weights: &[F]| {
        let scale = examples.samples.total_weight(sample).recip();
        evaluator.sum((layout, weights), examples, sample, scale, false)
    };
    let ceiling = EXPLOSION * sample_loss(&mut evaluator, weights).max(examples.loss_scale());

    let mut epoch = 0;
    let stop = 'training: loop {
        epoch += 1;
        let mut loss = 0.0;
        if batch_size == rows {
            loss = evaluator.mean((layout, weights), examples, surface.training(), true);
            updater.step(weights, evaluator.gradient());
        } else {
            if mlp.shuffle {
                order.shuffle(&mut rng);
            }
            let mut until_report = steps_between_reports;
            for batch in order.chunks(batch_size) {
                let scale = per_mean_weight / batch.len() as f64;
                if let Some(lagging) = &mut lagging {
                    lagging.prepare(batch, &mut updater, weights);
                }
                loss += evaluator.sum((layout, weights), examples, batch, scale, true)
                    * batch.len() as f64;
                match &mut lagging {
                    Some(lagging) => lagging.step(&mut updater, weights, evaluator.gradient()),
                    None => updater.step(weights, evaluator.gradient()),
                }
                until_report -= 1;
                if until_report == 0 {
                    until_report = steps_between_reports;
                    if watch.is_cancelled() {
                        break 'training Stop::Cancelled;
                    }
                }
            }
            if let Some(lagging) = &mut lagging {
                lagging.settle(&mut updater, weights);
            }
            loss /= rows as f64;
        }
        loss += layout.penalty(weights, mlp.l2);
        if !loss.is_finite() {
            return Err(NnError::Diverged { epoch, loss });
        }
        if let Some(stop) = watch.end_epoch(loss, || layout.flat(weights))? {
            break stop;
        }
    };

    if let (Some(lagging), Stop::Cancelled) = (&mut lagging, stop) {
        lagging.settle(&mut updater, weights);
    }

    // An epoch's loss is taken before its steps, so the last of them has not been judged yet.
    let sampled = sample_loss(&mut evaluator, weights);
    let loss = watch.risen_loss().filter(|&risen| risen > sampled).unwrap_or(sampled);
    if !(loss <= ceiling && all_finite(weights)) {
        return Err(NnError::Diverged { epoch, loss });
    }
    Ok((layout.flat(weights), stop))
}
