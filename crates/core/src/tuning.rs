//! Hyperparameter tuning: an optimizer searches for the learner with the best score.

use std::sync::{Mutex, PoisonError};

use crate::{
    Bounded, BoxError, Cancel, Minimum, Monitor, Progress, Scorer, Search, Silent, Space,
    ValidationError,
};

/// Why tuning found no settings.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TuneError {
    #[error("no settings could be scored, for example at {point:?}")]
    AllFailed {
        point: Vec<f64>,
        #[source]
        cause: BoxError,
    },
    #[error("the search for settings failed")]
    Search(#[source] BoxError),
}

/// The best settings found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned<L> {
    /// The learner with those settings, ready to be fitted on all the data.
    pub learner: L,
    /// The learner's score. It is optimistic because it is the best of many, so evaluate the
    /// learner on fresh data.
    pub score: f64,
    /// The result of the search, whose values are negated scores.
    pub search: Minimum<Vec<f64>>,
    /// How many candidates could not be scored, and so counted as worst.
    pub failures: u64,
}

/// Finds the point of `space` whose learner, made by `build`, gets the highest score from `scorer`,
/// which is usually a [`CrossValidation`](crate::CrossValidation).
///
/// # Errors
/// Fails if the optimizer's settings are invalid, or no candidate could be scored.
pub fn tune<L, S>(
    optimizer: &(impl Search + ?Sized),
    space: &Space,
    build: impl Fn(&[f64]) -> L + Sync,
    scorer: &S,
) -> Result<Tuned<L>, TuneError>
where
    S: Scorer<L, Error: Into<BoxError>> + Sync,
{
    tune_with(optimizer, space, build, scorer, &Silent)
}

/// Like [`tune`], but the optimizer reports to `monitor`. Cancelling a cross-validation's own
/// monitor also stops the search.
///
/// # Errors
/// Fails in the same cases as [`tune`].
pub fn tune_with<L, S>(
    optimizer: &(impl Search + ?Sized),
    space: &Space,
    build: impl Fn(&[f64]) -> L + Sync,
    scorer: &S,
    monitor: &dyn Monitor,
) -> Result<Tuned<L>, TuneError>
where
    S: Scorer<L, Error: Into<BoxError>> + Sync,
{
    let log = Mutex::new(FailureLog::default());
    let cancel = Cancel::new();
    let problem = Bounded::new(space.clone(), |point| {
        let score: Result<f64, BoxError> = scorer.score(&build(point)).map_err(Into::into);
        if let Err(error) = &score
            && let Some(ValidationError::Cancelled) = error.downcast_ref()
        {
            cancel.cancel();
        }
        -log.lock().unwrap_or_else(PoisonError::into_inner).record(point, score)
    });
    let combined_monitor = |progress: &Progress<'_>| {
        monitor.report(progress)?;
        cancel.report(progress)
    };
    let result = optimizer.search(&problem, &combined_monitor);
    drop(problem);
    let FailureLog { any_scored, failures, example } =
        log.into_inner().unwrap_or_else(PoisonError::into_inner);
    match (result, example) {
        (_, Some((point, cause))) if !any_scored => Err(TuneError::AllFailed { point, cause }),
        (Err(cause), _) => Err(TuneError::Search(cause)),
        (Ok(search), _) => {
            Ok(Tuned { learner: build(&search.point), score: -search.value, search, failures })
        }
    }
}

/// Keeps track of the candidates that could not be scored.
#[derive(Default)]
struct FailureLog {
    any_scored: bool,
    failures: u64,
    /// The lexicographically smallest point that failed, with its error. Unlike the first failure
    /// in time, it does not depend on the number of threads.
    example: Option<(Vec<f64>, BoxError)>,
}

impl FailureLog {
    /// Records one result. Returns the score, or NaN for a failure.
    fn record(&mut self, point: &[f64], score: Result<f64, BoxError>) -> f64 {
        match score {
            Ok(score) => {
                self.any_scored = true;
                score
            }
            Err(cause) => {
                self.failures += 1;
                if self.example.as_ref().is_none_or(|(smallest, _)| point < &smallest[..]) {
                    self.example = Some((point.to_vec(), cause));
                }
                f64::NAN
            }
        }
    }
}
