//! Choosing a learner's settings with an optimizer.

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
    #[error("no settings could be scored; at {point:?}: {cause}")]
    AllFailed { point: Vec<f64>, cause: BoxError },
    #[error("the search for settings failed: {0}")]
    Search(BoxError),
}

/// The best settings found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned<L> {
    /// The learner with those settings, ready to be fitted on all the data.
    pub learner: L,
    /// Its score. Being the best of many, it flatters the learner: judge that on fresh data.
    pub score: f64,
    /// The search, whose values are negated scores.
    pub search: Minimum<Vec<f64>>,
    /// How many candidates could not be scored, and so counted as worst.
    pub failures: u64,
}

/// Finds the point of `space` whose learner, made by `build`, gets the highest score from `scorer`,
/// which is usually a [`CrossValidation`](crate::CrossValidation).
///
/// # Errors
/// The optimizer refused its settings, or no candidate could be scored.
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

/// [`tune`], with the optimizer reporting to `monitor`. Cancelling a cross-validation's own monitor
/// also stops the search.
///
/// # Errors
/// As for [`tune`].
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
    let (tally, cancel) = (Mutex::new(Tally::default()), Cancel::new());
    let problem = Bounded::new(space.clone(), |point| {
        let score: Result<f64, BoxError> = scorer.score(&build(point)).map_err(Into::into);
        if let Some(ValidationError::Cancelled) =
            score.as_ref().err().and_then(|e| e.downcast_ref())
        {
            cancel.cancel();
        }
        -tally.lock().unwrap_or_else(PoisonError::into_inner).record(point, score)
    });
    let either = |progress: &Progress<'_>| {
        monitor.report(progress)?;
        cancel.report(progress)
    };
    let found = optimizer.search(&problem, &either);
    drop(problem);
    let Tally { any_scored, failures, sample } =
        tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    match (found, sample) {
        (_, Some((point, cause))) if !any_scored => Err(TuneError::AllFailed { point, cause }),
        (Err(cause), _) => Err(TuneError::Search(cause)),
        (Ok(search), _) => {
            Ok(Tuned { learner: build(&search.point), score: -search.value, search, failures })
        }
    }
}

#[derive(Default)]
struct Tally {
    any_scored: bool,
    failures: u64,
    /// The failure at the lowest point: unlike the first, it is the same for any thread count.
    sample: Option<(Vec<f64>, BoxError)>,
}

impl Tally {
    /// The score, or NaN for a failure.
    fn record(&mut self, point: &[f64], score: Result<f64, BoxError>) -> f64 {
        self.any_scored |= score.is_ok();
        score.unwrap_or_else(|cause| {
            self.failures += 1;
            if self.sample.as_ref().is_none_or(|(lowest, _)| point < &lowest[..]) {
                self.sample = Some((point.to_vec(), cause));
            }
            f64::NAN
        })
    }
}
