//! The training history, early stopping and the other stopping rules.

use faultwise_core::{Monitor, Progress, Stop};
use faultwise_math::{Float, Matrix};
use serde::{Deserialize, Serialize};

use crate::engine::{Evaluator, RowSet};
use crate::{LossSurface, Mlp, NnError};

/// The loss must fall by this fraction to count as an improvement.
const MIN_RELATIVE_IMPROVEMENT: f64 = 1e-4;
const PATIENCE_WITH_VALIDATION: usize = 10;

/// The record of a training run. Losses are in the units of the scaled targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The training loss of each epoch, including the penalty. With Adam or SGD it is the mean over
    /// the epoch's batches, each measured before its step.
    pub loss: Vec<f64>,
    /// The validation loss after each epoch, without the penalty. It is empty if no rows were
    /// held out. In automatic training it is that of the trial runs, which go on past the kept epoch.
    pub validation_loss: Vec<f64>,
    /// The epoch whose weights the model has, counted from 1.
    pub kept_epoch: usize,
    /// Why training ended. [`Stop::converged`] says whether it finished or was cut short.
    pub stop: Stop,
}

impl History {
    /// Returns the last epoch's training loss if it is more than 10% above the first epoch's.
    pub(super) fn risen_loss(&self) -> Option<f64> {
        let first = self.loss.first()?;
        let last = self.loss.last()?;
        (*last > 1.1 * first).then_some(*last)
    }
}

/// The validation rows, and the buffers for evaluating them.
struct Validation<F> {
    rows: RowSet<F>,
    evaluator: Evaluator<F>,
    packed: Matrix<F>,
}

/// Records each epoch, and decides when training stops.
pub(super) struct EpochTracker<'a, F: Clone> {
    mlp: &'a Mlp,
    surface: &'a LossSurface<'a, F>,
    monitor: &'a dyn Monitor,
    validation: Option<Validation<F>>,
    history: History,
    /// The lowest validation loss so far, and the flat weights that had it.
    best: Option<(f64, Vec<f64>)>,
    /// The monitored loss at its last significant improvement.
    improved_loss: f64,
    /// The epoch of that improvement, from which the patience is counted.
    improved_epoch: usize,
}

impl<'a, F: Float> EpochTracker<'a, F> {
    pub(super) fn new(
        mlp: &'a Mlp,
        surface: &'a LossSurface<'a, F>,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let LossSurface { layout, data, validation_rows: rows, .. } = surface;
        let validation = (!rows.is_empty()).then(|| Validation {
            rows: RowSet::new(data, rows.clone()),
            evaluator: Evaluator::new(layout, data, rows.len()),
            packed: layout.zeros(),
        });
        let history = History {
            loss: Vec::new(),
            validation_loss: Vec::new(),
            kept_epoch: 0,
            stop: Stop::Iterations,
        };
        Self {
            mlp,
            surface,
            monitor,
            validation,
            history,
            best: None,
            improved_loss: f64::INFINITY,
            improved_epoch: 0,
        }
    }

    /// Records an epoch that ended with this training `loss` and these flat `weights`. Returns a
    /// reason if training should stop.
    pub(super) fn end_epoch(
        &mut self,
        loss: f64,
        weights: impl FnOnce() -> Vec<f64>,
    ) -> Result<Option<Stop>, NnError> {
        self.history.loss.push(loss);
        let epoch = self.history.loss.len();
        let mut monitored_loss = loss;
        let mut patience = self.mlp.patience;
        if let Some(Validation { rows, evaluator, packed }) = &mut self.validation {
            let LossSurface { layout, data, .. } = self.surface;
            let weights = weights();
            layout.pack(&weights, packed.cells_mut());
            monitored_loss = evaluator.mean((layout, packed.cells()), data, rows, false);
            if !monitored_loss.is_finite() {
                return Err(NnError::Diverged { epoch, loss: monitored_loss });
            }
            self.history.validation_loss.push(monitored_loss);
            if self.best.as_ref().is_none_or(|(best, _)| monitored_loss < *best) {
                self.best = Some((monitored_loss, weights));
                self.history.kept_epoch = epoch;
            }
            patience = patience.or(Some(PATIENCE_WITH_VALIDATION));
        } else {
            self.history.kept_epoch = epoch;
        }
        if monitored_loss < self.improved_loss * (1.0 - MIN_RELATIVE_IMPROVEMENT) {
            self.improved_loss = monitored_loss;
            self.improved_epoch = epoch;
        }

        self.report()?;
        Ok(if self.mlp.target_loss.is_some_and(|target| loss <= target) {
            // These weights reached the target, so they are kept regardless of the validation loss.
            self.best = None;
            self.history.kept_epoch = epoch;
            Some(Stop::Target)
        } else if patience.is_some_and(|patience| epoch - self.improved_epoch >= patience) {
            Some(if self.history.risen_loss().is_some() { Stop::Stalled } else { Stop::Converged })
        } else if epoch >= self.mlp.max_epochs() {
            Some(Stop::Iterations)
        } else {
            None
        })
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    /// Reports the last finished epoch to the monitor, and fails if it cancels.
    pub(super) fn report(&self) -> Result<(), NnError> {
        let History { loss, validation_loss, .. } = &self.history;
        let mut progress =
            Progress::new("epochs", loss.len() as u64, Some(self.mlp.max_epochs() as u64));
        progress.value = loss.last().copied();
        progress.validation = validation_loss.last().copied();
        progress.report_or(self.monitor, NnError::Cancelled)
    }

    /// Returns the weights to keep and the history. The weights are `last`, unless earlier ones had
    /// a lower validation loss.
    pub(super) fn finish(self, last: Vec<f64>, stop: Stop) -> (Vec<f64>, History) {
        (self.best.map_or(last, |(_, weights)| weights), History { stop, ..self.history })
    }
}
