//! Cross-validation: evaluating a learner on rows that it was not trained on.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::{
    BoxError, Cancel, DataError, Folds, Learner, Monitor, Progress, Rows, Scorer, Silent,
    all_or_first_error,
};

/// Why cross-validation failed. Folds are numbered from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ValidationError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("fitting fold {fold} failed")]
    Fit {
        fold: usize,
        #[source]
        cause: BoxError,
    },
    #[error("scoring fold {fold} failed")]
    Score {
        fold: usize,
        #[source]
        cause: BoxError,
    },
    #[error("cross-validation was cancelled")]
    Cancelled,
}

/// The score of each fold. Higher is better.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores(Vec<f64>);

impl Scores {
    /// The scores, in the order of the folds.
    pub fn by_fold(&self) -> &[f64] {
        &self.0
    }

    /// The mean score.
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The sample standard deviation of the scores, which is 0 for a single fold.
    pub fn standard_deviation(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.0.iter().map(|score| (score - mean).powi(2)).sum();
        (squares / (self.0.len().max(2) - 1) as f64).sqrt()
    }
}

crate::approximately!(Scores, |a, b, epsilon, relative| {
    a.0[..].relative_eq(&b.0, epsilon, relative)
});

/// Fits a learner on each fold's training rows, and scores the model on that fold's test rows. The
/// folds run in parallel. As a [`Scorer`] of learners it returns the mean score, which is what
/// [`tune`](crate::tune) needs.
///
/// `evaluate` is any function that scores a model on held-out data.
/// [`metrics::by`](crate::metrics::by) creates one from a metric.
pub struct CrossValidation<'a, Data: ?Sized, Evaluate> {
    data: &'a Data,
    folds: &'a Folds,
    evaluate: Evaluate,
    monitor: &'a dyn Monitor,
}

impl<'a, Data: Rows + Sync + ?Sized, Evaluate: Sync> CrossValidation<'a, Data, Evaluate> {
    /// Creates a cross-validation of `data`, split by `folds`.
    pub fn new(data: &'a Data, folds: &'a Folds, evaluate: Evaluate) -> Self {
        Self { data, folds, evaluate, monitor: &Silent }
    }

    /// Reports finished folds to `monitor`, which can also stop a fit that is under way.
    #[must_use]
    pub fn monitor(self, monitor: &'a dyn Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The score of `learner` on each fold.
    ///
    /// # Errors
    /// Fails if the folds were made for another number of rows, the monitor cancels, or a fold
    /// fails. If several folds fail, the error names the first.
    pub fn run<L, E>(&self, learner: &L) -> Result<Scores, ValidationError>
    where
        L: Learner<Data::Owned, Error: Into<BoxError>> + Sync,
        Evaluate: Fn(&L::Model, &Data::Owned) -> Result<f64, E>,
        E: Into<BoxError>,
    {
        self.data.check_rows()?;
        DataError::same_rows("folds", self.data.row_count(), self.folds.rows())?;
        let done = AtomicU64::new(0);
        let cancel = Cancel::new();
        let total = Some(self.folds.count() as u64);
        // A learner's own progress reports become reports of finished folds. A request to stop is
        // remembered, so that it reaches the fits on all threads.
        let fold_monitor = |_: &Progress<'_>| {
            let progress = Progress::new("folds", done.load(Ordering::Relaxed), total);
            if self.monitor.report(&progress).is_break() {
                cancel.cancel();
            }
            cancel.report(&progress)
        };
        let check_cancelled = || match fold_monitor(&Progress::new("folds", 0, total)) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(ValidationError::Cancelled),
        };
        let score_fold = |fold: usize| {
            check_cancelled()?;
            let rows = self.folds.fold(fold);
            let model = learner.fit_with(&self.data.select_rows(&rows.train), &fold_monitor);
            done.fetch_add(1, Ordering::Relaxed);
            // A cancelled fit may return a partly trained model, which must not be scored.
            check_cancelled()?;
            let model =
                model.map_err(|error| ValidationError::Fit { fold, cause: error.into() })?;
            match (self.evaluate)(&model, &self.data.select_rows(&rows.test)) {
                Ok(score) if score.is_nan() => {
                    Err(ValidationError::Score { fold, cause: "the score is NaN".into() })
                }
                Ok(score) => Ok(score),
                Err(error) => Err(ValidationError::Score { fold, cause: error.into() }),
            }
        };
        all_or_first_error((0..self.folds.count()).into_par_iter().map(score_fold)).map(Scores)
    }
}

impl<Data, Evaluate, L, E> Scorer<L> for CrossValidation<'_, Data, Evaluate>
where
    Data: Rows + Sync + ?Sized,
    L: Learner<Data::Owned, Error: Into<BoxError>> + Sync,
    Evaluate: Fn(&L::Model, &Data::Owned) -> Result<f64, E> + Sync,
    E: Into<BoxError>,
{
    type Error = ValidationError;

    fn score(&self, learner: &L) -> Result<f64, ValidationError> {
        self.run(learner).map(|scores| scores.mean())
    }
}

impl<Data: ?Sized, Evaluate> fmt::Debug for CrossValidation<'_, Data, Evaluate> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CrossValidation")
            .field("folds", &self.folds.count())
            .finish_non_exhaustive()
    }
}
