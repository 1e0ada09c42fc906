//! Cross-validation: evaluating a learner on rows that it was not trained on.

use std::fmt;

use crate::{BoxError, Folds, Learner, Monitor, OutOfFold, Rows, Scorer, ValidationError};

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
    folds: OutOfFold<'a, Data>,
    evaluate: Evaluate,
}

impl<'a, Data: Rows + Sync + ?Sized, Evaluate: Sync> CrossValidation<'a, Data, Evaluate> {
    /// Creates a cross-validation of `data`, split by `folds`.
    pub fn new(data: &'a Data, folds: &'a Folds, evaluate: Evaluate) -> Self {
        Self { folds: OutOfFold::new(data, folds), evaluate }
    }

    /// Reports finished folds to `monitor`, which can also stop a fit that is under way.
    #[must_use]
    pub fn monitor(self, monitor: &'a dyn Monitor) -> Self {
        Self { folds: self.folds.monitor(monitor), ..self }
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
        let score_fold = |model: &L::Model, test: &Data::Owned| -> Result<f64, BoxError> {
            let score = (self.evaluate)(model, test).map_err(Into::into)?;
            if score.is_nan() { Err("the score is NaN".into()) } else { Ok(score) }
        };
        self.folds.map(learner, score_fold).map(Scores)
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
        f.debug_struct("CrossValidation").field("folds", &self.folds).finish_non_exhaustive()
    }
}
