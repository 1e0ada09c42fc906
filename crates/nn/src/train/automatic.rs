//! Mini-batch training that chooses its own penalty and number of epochs.
//!
//! The L2 penalty starts strong and halves at a fixed rate, so one run passes from simple models to
//! flexible ones. Trial runs on cross-validation folds advance side by side until their mean
//! validation loss stops falling. A final run on all rows then repeats the schedule up to the best
//! epoch.
//!
//! Each run's model is a moving average of its weights (Polyak averaging), which removes the noise
//! of the last batches. The constants were chosen on the tables that `docs/learning.md` describes.

use faultwise_core::{Fold, Folds, Monitor, Progress, Stop, all_or_first_error, argmax};
use faultwise_math::{Float, Matrix};
use rayon::prelude::*;

use super::History;
use super::descent::Descent;
use super::update::UpdateRule;
use crate::engine::{Evaluator, RowSet};
use crate::{LossSurface, Mlp, NnError};

/// With fewer rows, a validation loss says too little, and training runs all its epochs.
pub(super) const MIN_ROWS: usize = 30;
/// The learning rate, if the user has not set a trainer. Averaging allows a higher one than usual.
pub(super) const LEARNING_RATE: f64 = 0.003;

const FOLDS: usize = 5;
/// Only as many folds are tried as it takes to validate on this many rows.
const ENOUGH_VALIDATION_ROWS: usize = 600;
/// Fewer folds are tried if together they would have more weights than this.
const MAX_TRIAL_WEIGHTS: usize = 10_000_000;

/// The first penalty is this over the number of rows, as a Gaussian prior on the weights would be.
const INITIAL_PRIOR_PRECISION: f64 = 30.0;
/// A stronger penalty would drive all weights to zero, from where ReLUs do not recover.
const MAX_INITIAL_L2: f64 = 0.4;

/// A length of training: a number of steps, but at least a number of epochs.
struct Span {
    steps: f64,
    min_epochs: f64,
}

const PENALTY_HALF_LIFE: Span = Span { steps: 200.0, min_epochs: 3.0 };
const AVERAGING_WINDOW: Span = Span { steps: 200.0, min_epochs: 0.0 };
const PATIENCE: Span = Span { steps: 400.0, min_epochs: 10.0 };
const MAX_TRAINING: Span = Span { steps: 5_000.0, min_epochs: 200.0 };

/// To count as an improvement, the validation loss must fall by both of these together.
const MIN_RELATIVE_IMPROVEMENT: f64 = 1e-3;
const MIN_ABSOLUTE_IMPROVEMENT: f64 = 1e-4;

/// How the penalty and the averaging change with the epochs. All runs of a fit share it.
struct Schedule {
    steps_per_epoch: f64,
    /// The penalty, if it does not follow the schedule.
    fixed_l2: Option<f64>,
    /// The precision of the prior in the first epoch.
    initial_precision: f64,
}

impl Schedule {
    fn new<F: Float>(mlp: &Mlp, surface: &LossSurface<'_, F>) -> Self {
        let rows = surface.training_rows.len();
        let trial_rows = rows * (FOLDS - 1) / FOLDS;
        // A penalty would make each step on sparse rows visit all weights.
        let sparse_l2 = surface.data.sparse().map(|_| 0.0);
        Self {
            steps_per_epoch: trial_rows.div_ceil(mlp.batch_size) as f64,
            fixed_l2: mlp.l2.or(sparse_l2),
            initial_precision: INITIAL_PRIOR_PRECISION.min(MAX_INITIAL_L2 * rows as f64),
        }
    }

    fn in_epochs(&self, span: Span) -> f64 {
        (span.steps / self.steps_per_epoch).max(span.min_epochs)
    }

    /// The penalty in `epoch`, counted from 0, for a run on this many rows.
    fn l2(&self, epoch: usize, rows: usize) -> f64 {
        let decay = 0.5_f64.powf(epoch as f64 / self.in_epochs(PENALTY_HALF_LIFE));
        self.fixed_l2.unwrap_or(self.initial_precision * decay / rows as f64)
    }

    /// How far the average moves towards the weights after `epoch`, counted from 0.
    fn averaging_rate(&self, epoch: usize) -> f64 {
        // At first the window is the last third of the run, so that the random start is forgotten.
        let early_rate = 3.0 / (epoch as f64 + 3.0);
        early_rate.max(1.0 - (-1.0 / self.in_epochs(AVERAGING_WINDOW)).exp())
    }
}

/// A descent that follows the schedule, with the moving average of its weights.
struct AveragedRun<'a, F: Clone> {
    descent: Descent<'a, F>,
    rows: usize,
    average: Matrix<F>,
}

impl<'a, F: Float> AveragedRun<'a, F> {
    fn new(mlp: &Mlp, rule: UpdateRule, surface: &'a LossSurface<'a, F>, rows: Vec<usize>) -> Self {
        Self {
            rows: rows.len(),
            descent: Descent::new(mlp, rule, surface, rows),
            average: surface.layout.zeros(),
        }
    }

    /// Runs `epoch`, counted from 0, and returns its training loss.
    fn run_epoch(
        &mut self,
        epoch: usize,
        schedule: &Schedule,
        report: &dyn Fn() -> Result<(), NnError>,
    ) -> Result<f64, NnError> {
        report()?;
        let loss = self.descent.run_epoch(schedule.l2(epoch, self.rows), report)?;
        let rate = F::of(schedule.averaging_rate(epoch));
        for (average, &weight) in self.average.cells_mut().iter_mut().zip(self.descent.weights()) {
            *average = *average + rate * (weight - *average);
        }
        Ok(loss)
    }
}

/// A run on the training rows of one fold, with the rows that validate it.
struct Trial<'a, F: Clone> {
    run: AveragedRun<'a, F>,
    validation_rows: RowSet<F>,
    evaluator: Evaluator<F>,
}

/// Returns the final flat weights, and the history.
pub(super) fn train<F: Float>(
    mlp: &Mlp,
    rule: UpdateRule,
    surface: &LossSurface<'_, F>,
    monitor: &dyn Monitor,
) -> Result<(Vec<f64>, History), NnError> {
    let schedule = Schedule::new(mlp, surface);
    let mut history = choose_epochs(start_trials(mlp, rule, surface), surface, &schedule, monitor)?;

    let mut run = AveragedRun::new(mlp, rule, surface, surface.training_rows.clone());
    for epoch in 0..history.kept_epoch {
        let mut progress = Progress::new("epochs", epoch as u64, Some(history.kept_epoch as u64));
        progress.value = history.loss.last().copied();
        let report = || progress.report_or(monitor, NnError::Cancelled);
        history.loss.push(run.run_epoch(epoch, &schedule, &report)?);
    }
    run.descent.check_not_diverged(history.risen_loss())?;
    Ok((surface.layout.flat(run.average.cells()), history))
}

fn start_trials<'a, F: Float>(
    mlp: &Mlp,
    rule: UpdateRule,
    surface: &'a LossSurface<'a, F>,
) -> Vec<Trial<'a, F>> {
    let LossSurface { layout, data, training_rows: rows, .. } = surface;
    let strata = data.samples.targets.strata();
    let folds = Folds::stratified(rows.iter().map(|&row| strata[row]), FOLDS, mlp.seed.derive(1))
        .expect("there are more rows than folds");
    let wanted = (ENOUGH_VALIDATION_ROWS * FOLDS).div_ceil(rows.len());
    let count = wanted.min(MAX_TRIAL_WEIGHTS / layout.length).max(1);

    let to_rows =
        |positions: Vec<usize>| Vec::from_iter(positions.iter().map(|&index| rows[index]));
    let start_trial = |fold: Fold| Trial {
        run: AveragedRun::new(mlp, rule, surface, to_rows(fold.train)),
        evaluator: Evaluator::new(layout, data, fold.test.len()),
        validation_rows: RowSet::new(data, to_rows(fold.test)),
    };
    folds.iter().take(count).map(start_trial).collect()
}

/// Runs the trials, and returns a history with their mean validation losses and the best epoch.
fn choose_epochs<F: Float>(
    mut trials: Vec<Trial<'_, F>>,
    surface: &LossSurface<'_, F>,
    schedule: &Schedule,
    monitor: &dyn Monitor,
) -> Result<History, NnError> {
    let LossSurface { layout, data, .. } = surface;
    let mut validation_loss = Vec::new();
    let mut improved_loss = f64::INFINITY;
    let mut improved_epoch = 0;
    let mut stop = Stop::Iterations;
    for epoch in 0..schedule.in_epochs(MAX_TRAINING) as usize {
        let progress = Progress::new("trial epochs", epoch as u64, None)
            .validation(validation_loss.last().copied());
        let run_trial = |Trial { run, validation_rows, evaluator }: &mut Trial<'_, F>| {
            run.run_epoch(epoch, schedule, &|| progress.report_or(monitor, NnError::Cancelled))?;
            Ok::<_, NnError>(evaluator.mean(
                (layout, run.average.cells()),
                data,
                validation_rows,
                false,
            ))
        };
        let losses = all_or_first_error(trials.par_iter_mut().map(run_trial))?;
        let loss = losses.iter().sum::<f64>() / losses.len() as f64;
        if !loss.is_finite() {
            return Err(NnError::Diverged { epoch: epoch + 1, loss });
        }
        validation_loss.push(loss);

        if loss < improved_loss * (1.0 - MIN_RELATIVE_IMPROVEMENT) - MIN_ABSOLUTE_IMPROVEMENT {
            improved_loss = loss;
            improved_epoch = epoch;
        } else if (epoch - improved_epoch) as f64 >= schedule.in_epochs(PATIENCE) {
            stop = Stop::Converged;
            break;
        }
    }
    let kept_epoch = argmax(validation_loss.iter().map(|loss| -loss)) + 1;
    Ok(History { loss: Vec::new(), validation_loss, kept_epoch, stop })
}
