//! The ask-and-tell interface, in which the caller runs an optimizer's loop.

use crate::{Minimum, Stop};

/// An optimizer that hands out candidate points and receives their values. The caller can then
/// evaluate the points anywhere, such as in a job queue or on another machine.
pub trait AskTell {
    /// The error of [`minimum`](Self::minimum).
    type Error;

    /// Returns one or more points to evaluate next, or `None` once the search has stopped.
    ///
    /// Asking again before telling gives the same points.
    fn ask(&mut self) -> Option<Vec<Vec<f64>>>;

    /// Reports the values of the points from the last [`ask`](Self::ask), in the same order. Use
    /// NaN for a point whose evaluation failed.
    ///
    /// # Errors
    /// Fails if no points are waiting for values, or if the number of values is wrong. The search
    /// is then unchanged.
    fn tell(&mut self, values: &[f64]) -> Result<(), TellError>;

    /// Why the search has ended, or `None` if it has not.
    fn stop(&self) -> Option<Stop>;

    /// The best point so far. If the search has not ended, it is marked [`Stop::Cancelled`].
    ///
    /// # Errors
    /// Fails if no point has been evaluated successfully yet.
    fn minimum(&self) -> Result<Minimum<Vec<f64>>, Self::Error>;
}

/// Why [`AskTell::tell`] rejected the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TellError {
    #[error("no points are waiting for values: call ask before tell")]
    NotAsked,
    #[error("got {told} values for {asked} points: use NaN for a point that failed")]
    WrongCount { asked: usize, told: usize },
}
