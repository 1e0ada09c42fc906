//! Searches whose loop belongs to the caller.

use crate::{Minimum, Stop};

/// A search that hands out its candidates and takes their values back, so that anything can
/// evaluate them: a job queue, a test rig, another machine.
pub trait AskTell {
    /// Why there can be no result.
    type Error;

    /// The points to evaluate next, at least one, or `None` once the search has stopped.
    ///
    /// Asking again before telling gives the same points.
    fn ask(&mut self) -> Option<Vec<Vec<f64>>>;

    /// Takes the values of the points last asked for, in their order. NaN marks a failure.
    ///
    /// # Errors
    /// No points are waiting, or another number of them. The search is then left as it was.
    fn tell(&mut self, values: &[f64]) -> Result<(), TellError>;

    /// Why the search has ended, or `None` if it has not.
    fn stop(&self) -> Option<Stop>;

    /// The best point so far. If the search has not ended, it is marked [`Stop::Cancelled`].
    ///
    /// # Errors
    /// No point has had a value yet.
    fn minimum(&self) -> Result<Minimum<Vec<f64>>, Self::Error>;
}

/// Why [`AskTell::tell`] refused some values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TellError {
    #[error("values were told, but no points are waiting for them: ask first")]
    NotAsked,
    #[error("{told} values were told for {asked} points: tell NaN for a point that failed")]
    WrongCount { asked: usize, told: usize },
}
