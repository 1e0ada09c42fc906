//! The four traits that the crates are composed through.

use crate::{Minimum, Monitor};

/// Settings that can be fitted to data, giving a model.
///
/// The same settings and data give the same model, whatever the number of threads.
pub trait Learner<Data: ?Sized> {
    /// What fitting produces.
    type Model;
    /// Why fitting can fail.
    type Error;

    /// Fits a model to `data`.
    ///
    /// # Errors
    /// A setting is out of range, or the data is empty, misshapen or not finite.
    fn fit(&self, data: &Data) -> Result<Self::Model, Self::Error>;

    /// Fits a model while reporting to `monitor`, which may stop the work early.
    ///
    /// Quick learners keep this default, which reports nothing.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    fn fit_with(&self, data: &Data, monitor: &dyn Monitor) -> Result<Self::Model, Self::Error> {
        let _ = monitor;
        self.fit(data)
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
    /// The input is empty, not finite, or not shaped like the training data.
    fn predict(&self, input: Input) -> Result<Self::Output, Self::Error>;
}

/// Rates a subject. A higher score is always better, and a score is never NaN.
pub trait Scorer<Subject: ?Sized> {
    /// Why scoring can fail.
    type Error;

    /// The score of `subject`.
    ///
    /// # Errors
    /// The subject has no score, for instance because it is empty.
    fn score(&self, subject: &Subject) -> Result<f64, Self::Error>;
}

/// Searches for the point where a problem has its lowest value.
pub trait Optimizer<Problem> {
    /// A candidate solution.
    type Point;
    /// Why the search can fail. Running out of budget is no failure: see [`Minimum::stop`].
    type Error;

    /// The best point found.
    ///
    /// # Errors
    /// A setting is out of range, or no point had a value.
    fn minimize(&self, problem: &Problem) -> Result<Minimum<Self::Point>, Self::Error>;

    /// Searches while reporting to `monitor`, which may stop the search early.
    ///
    /// Quick optimizers keep this default, which reports nothing.
    ///
    /// # Errors
    /// As for [`minimize`](Self::minimize).
    fn minimize_with(
        &self,
        problem: &Problem,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Self::Point>, Self::Error> {
        let _ = monitor;
        self.minimize(problem)
    }
}
