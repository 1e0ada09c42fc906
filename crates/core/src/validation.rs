//! Judging a learner on rows that it did not train on.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::{BoxError, Cancel, DataError, Folds, Learner, Monitor, Progress, Rows, Scorer, Silent};

/// Why cross-validation failed. Folds are numbered from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ValidationError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("fitting fold {fold} failed: {cause}")]
    Fit { fold: usize, cause: BoxError },
    #[error("scoring fold {fold} failed: {cause}")]
    Score { fold: usize, cause: BoxError },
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

    /// Their mean.
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// Their sample standard deviation, which is 0 for a single fold.
    pub fn standard_deviation(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.0.iter().map(|score| (score - mean).powi(2)).sum();
        (squares / (self.0.len().max(2) - 1) as f64).sqrt()
    }
}

crate::approximately!(Scores, |a, b, epsilon, relative| {
    a.0[..].relative_eq(&b.0, epsilon, relative)
});

/// Fits a learner on each fold's training rows and scores the model on its test rows, folds in
/// parallel. As a [`Scorer`] of learners it gives the mean, which is what [`tune`](crate::tune) needs.
///
/// `judge` is any function from a model and held-out data to a score.
/// [`metrics::by`](crate::metrics::by) makes one of a metric.
pub struct CrossValidation<'a, Data: ?Sized, Judge> {
    data: &'a Data,
    folds: &'a Folds,
    judge: Judge,
    monitor: &'a dyn Monitor,
}

impl<'a, Data: Rows + Sync + ?Sized, Judge: Sync> CrossValidation<'a, Data, Judge> {
    /// Validation on `data`, cut by `folds`.
    pub fn new(data: &'a Data, folds: &'a Folds, judge: Judge) -> Self {
        Self { data, folds, judge, monitor: &Silent }
    }

    /// Reports finished folds to `monitor`, which can also stop a fit that is under way.
    #[must_use]
    pub fn monitor(self, monitor: &'a dyn Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The score of `learner` on each fold.
    ///
    /// # Errors
    /// The folds are for another number of rows, the monitor cancelled, or a fold failed. Of several
    /// failed folds the first is named.
    pub fn run<L, E>(&self, learner: &L) -> Result<Scores, ValidationError>
    where
        L: Learner<Data::Owned, Error: Into<BoxError>> + Sync,
        Judge: Fn(&L::Model, &Data::Owned) -> Result<f64, E>,
        E: Into<BoxError>,
    {
        self.data.check_rows()?;
        DataError::same_rows("folds", self.data.row_count(), self.folds.rows())?;
        let (done, cancel) = (AtomicU64::new(0), Cancel::new());
        let total = Some(self.folds.count() as u64);
        let heartbeat = |_: &Progress<'_>| {
            let progress = Progress::new("folds", done.load(Ordering::Relaxed), total);
            if self.monitor.report(&progress).is_break() {
                cancel.cancel();
            }
            cancel.report(&progress)
        };
        let go_on = || match heartbeat(&Progress::new("folds", 0, total)) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(ValidationError::Cancelled),
        };
        let score_fold = |fold: usize| {
            go_on()?;
            let rows = self.folds.fold(fold);
            let model = learner.fit_with(&self.data.select_rows(&rows.train), &heartbeat);
            done.fetch_add(1, Ordering::Relaxed);
            // A fit that was cut short must not be scored as if it were whole.
            go_on()?;
            let model = model.map_err(|e| ValidationError::Fit { fold, cause: e.into() })?;
            match (self.judge)(&model, &self.data.select_rows(&rows.test)) {
                Ok(score) if score.is_nan() => Err("the score is NaN".into()),
                score => score.map_err(Into::into),
            }
            .map_err(|cause| ValidationError::Score { fold, cause })
        };
        let scores: Vec<_> = (0..self.folds.count()).into_par_iter().map(score_fold).collect();
        scores.into_iter().collect::<Result<_, _>>().map(Scores)
    }
}

impl<Data, Judge, L, E> Scorer<L> for CrossValidation<'_, Data, Judge>
where
    Data: Rows + Sync + ?Sized,
    L: Learner<Data::Owned, Error: Into<BoxError>> + Sync,
    Judge: Fn(&L::Model, &Data::Owned) -> Result<f64, E> + Sync,
    E: Into<BoxError>,
{
    type Error = ValidationError;

    fn score(&self, learner: &L) -> Result<f64, ValidationError> {
        self.run(learner).map(|scores| scores.mean())
    }
}

impl<Data: ?Sized, Judge> fmt::Debug for CrossValidation<'_, Data, Judge> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CrossValidation")
            .field("folds", &self.folds.count())
            .finish_non_exhaustive()
    }
}
