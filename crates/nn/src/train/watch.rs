//! Following training from epoch to epoch: its history, and when to stop.

use faultwise_core::{Monitor, Progress, Stop};
use faultwise_math::{Float, Matrix};
use serde::{Deserialize, Serialize};

use crate::engine::{Evaluator, Selection};
use crate::{LossSurface, Mlp, NnError};

/// The share by which the loss has to fall to renew the patience.
const IMPROVEMENT: f64 = 1e-4;
const PATIENCE_WITH_VALIDATION: usize = 10;

/// How training went. Losses are in the units of the scaled targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The training loss of each epoch, penalty included. Under Adam or SGD it is the mean over the
    /// epoch's batches, each taken before its step.
    pub loss: Vec<f64>,
    /// The loss on the held-out rows after each epoch, without the penalty. Empty if there were none.
    pub validation_loss: Vec<f64>,
    /// The epoch whose weights the model has, counted from 1.
    pub kept_epoch: usize,
    /// Why training ended. [`Stop::converged`] says whether it was done.
    pub stop: Stop,
}

pub(super) struct Watch<'a, F: Clone> {
    mlp: &'a Mlp,
    surface: &'a LossSurface<'a, F>,
    monitor: &'a dyn Monitor,
    validation: Option<(Selection<F>, Evaluator<F>, Matrix<F>)>,
    history: History,
    /// The lowest held-out loss, and the flat weights that had it.
    best: Option<(f64, Vec<f64>)>,
    /// The loss and the epoch that last renewed the patience.
    renewed: (f64, usize),
}

impl<'a, F: Float> Watch<'a, F> {
    pub(super) fn new(
        mlp: &'a Mlp,
        surface: &'a LossSurface<'a, F>,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let LossSurface { layout, examples, validation_rows: rows, .. } = surface;
        let validation = (!rows.is_empty()).then(|| {
            (
                Selection::new(examples, rows.clone()),
                Evaluator::new(layout, examples, rows.len()),
                layout.zeros(),
            )
        });
        let history = History {
            loss: Vec::new(),
            validation_loss: Vec::new(),
            kept_epoch: 0,
            stop: Stop::Iterations,
        };
        Self { mlp, surface, monitor, validation, history, best: None, renewed: (f64::INFINITY, 0) }
    }

    /// Records an epoch that ended with this training `loss` and these flat `weights`, and says
    /// whether to stop.
    pub(super) fn end_epoch(
        &mut self,
        loss: f64,
        weights: impl FnOnce() -> Vec<f64>,
    ) -> Result<Option<Stop>, NnError> {
        self.history.loss.push(loss);
        let epoch = self.history.loss.len();
        let (mut watched, mut patience) = (loss, self.mlp.patience);
        if let Some((selection, evaluator, packed)) = &mut self.validation {
            let (LossSurface { layout, examples, .. }, weights) = (self.surface, weights());
            layout.pack(&weights, packed.cells_mut());
            watched = evaluator.mean((layout, packed.cells()), examples, selection, false);
            if !watched.is_finite() {
                return Err(NnError::Diverged { epoch, loss: watched });
            }
            self.history.validation_loss.push(watched);
            if self.best.as_ref().is_none_or(|(best, _)| watched < *best) {
                (self.best, self.history.kept_epoch) = (Some((watched, weights)), epoch);
            }
            patience = patience.or(Some(PATIENCE_WITH_VALIDATION));
        } else {
            self.history.kept_epoch = epoch;
        }
        if watched < self.renewed.0 * (1.0 - IMPROVEMENT) {
            self.renewed = (watched, epoch);
        }

        let cancelled = self.is_cancelled();
        Ok(if self.mlp.target_loss.is_some_and(|target| loss <= target) {
            // These are the weights that were asked for, whatever the held-out rows say.
            (self.best, self.history.kept_epoch) = (None, epoch);
            Some(Stop::Target)
        } else if patience.is_some_and(|patience| epoch - self.renewed.1 >= patience) {
            Some(if self.risen_loss().is_some() { Stop::Stalled } else { Stop::Converged })
        } else if epoch >= self.mlp.epochs {
            Some(Stop::Iterations)
        } else {
            cancelled.then_some(Stop::Cancelled)
        })
    }

    /// The last epoch's training loss, if that is clearly above the first's.
    pub(super) fn risen_loss(&self) -> Option<f64> {
        let (first, last) = (self.history.loss.first()?, self.history.loss.last()?);
        (*last > 1.1 * first).then_some(*last)
    }

    /// Reports the last finished epoch, and says whether the monitor wants to stop.
    pub(super) fn is_cancelled(&self) -> bool {
        let History { loss, validation_loss, .. } = &self.history;
        let mut progress = Progress::new("epochs", loss.len() as u64, Some(self.mlp.epochs as u64));
        (progress.value, progress.validation) =
            (loss.last().copied(), validation_loss.last().copied());
        self.monitor.report(&progress).is_break()
    }

    /// The weights to keep, which are the `last` unless earlier ones did better on held-out rows.
    pub(super) fn finish(self, last: Vec<f64>, stop: Stop) -> (Vec<f64>, History) {
        (self.best.map_or(last, |(_, weights)| weights), History { stop, ..self.history })
    }
}
