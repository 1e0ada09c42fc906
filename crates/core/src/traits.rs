//! The four traits through which the crates work together.

use crate::{Minimum, Monitor};

/// A learning algorithm with its hyperparameters. Fitting it to data gives a model.
///
/// The same settings and data give the same model, whatever the number of threads.
pub trait Learner<Data: ?Sized> {
    /// The fitted model.
    type Model;
    /// Why fitting can fail.
    type Error;

    /// Fits a model to `data`.
    ///
    /// # Errors
    /// Fails if a setting is out of range, or the data is empty, not finite or of the wrong shape.
    fn fit(&self, data: &Data) -> Result<Self::Model, Self::Error>;

    /// Fits a model while reporting to `monitor`, which may cancel the fit.
    ///
    /// The default reports nothing, and cannot be cancelled.
    ///
    /// # Errors
    /// Fails in the same cases as [`fit`](Self::fit), and if it is cancelled. A partly trained
    /// model is never returned.
    fn fit_with(&self, data: &Data, monitor: &dyn Monitor) -> Result<Self::Model, Self::Error> {
        let _ = monitor;
        self.fit(data)
    }

    /// Fits a model that has class probabilities. Cross-validation calls this if its metric needs
    /// them. Only a classifier for which they cost extra work, such as an SVM, overrides it.
    ///
    /// # Errors
    /// Fails in the same cases as [`fit_with`](Self::fit_with).
    fn fit_for_probabilities(
        &self,
        data: &Data,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, Self::Error> {
        self.fit_with(data, monitor)
    }
}

/// A fitted model.
pub trait Predictor<Input> {
    /// The prediction.
    type Output;
    /// Why predicting can fail.
    type Error;

    /// Predicts for `input`.
    ///
    /// # Errors
    /// Fails if the input is empty, not finite, or not shaped like the training data.
    fn predict(&self, input: Input) -> Result<Self::Output, Self::Error>;
}

/// Gives a score to a subject, such as a set of predictions or a learner. A higher score is always
/// better, and a score is never NaN.
pub trait Scorer<Subject: ?Sized> {
    /// Why scoring can fail.
    type Error;

    /// The score of `subject`.
    ///
    /// # Errors
    /// Fails if the score is undefined for the subject, for example because it is empty.
    fn score(&self, subject: &Subject) -> Result<f64, Self::Error>;
}

/// Searches for the point where a problem has its lowest value.
pub trait Optimizer<Problem> {
    /// A candidate solution.
    type Point;
    /// Why the search can fail. Running out of budget is not a failure: see [`Minimum::stop`].
    type Error;

    /// Runs the search, and returns the best point found.
    ///
    /// # Errors
    /// Fails if a setting is out of range, or the objective was NaN at every point tried.
    fn minimize(&self, problem: &Problem) -> Result<Minimum<Self::Point>, Self::Error>;

    /// Searches while reporting to `monitor`, which may stop the search early.
    ///
    /// The default reports nothing, which suits optimizers that finish quickly.
    ///
    /// # Errors
    /// Fails in the same cases as [`minimize`](Self::minimize).
    fn minimize_with(
        &self,
        problem: &Problem,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Self::Point>, Self::Error> {
        let _ = monitor;
        self.minimize(problem)
    }
}
