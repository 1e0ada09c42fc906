//! Progress reports and cancelling.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A progress report from a long computation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being counted, such as `"epochs"` or `"generations"`.
    pub unit: &'a str,
    /// The number of units finished.
    pub done: u64,
    /// The maximum number of units, if it is known.
    pub total: Option<u64>,
    /// The current loss or best value, if there is one.
    pub value: Option<f64>,
    /// The loss on held-out rows, if there is one.
    pub validation: Option<f64>,
}

impl<'a> Progress<'a> {
    /// Creates a report that `done` of at most `total` units are finished.
    pub fn new(unit: &'a str, done: u64, total: Option<u64>) -> Self {
        Self { unit, done, total, value: None, validation: None }
    }

    /// Adds the current loss or best value.
    #[must_use]
    pub fn value(self, value: f64) -> Self {
        Self { value: Some(value), ..self }
    }

    /// Adds the loss on held-out rows.
    #[must_use]
    pub fn validation(self, validation: Option<f64>) -> Self {
        Self { validation, ..self }
    }

    /// Sends this report to `monitor`, and turns a request to stop into an error.
    ///
    /// # Errors
    /// Returns `cancelled` if the monitor asks to stop.
    pub fn report_or<E>(self, monitor: &dyn Monitor, cancelled: E) -> Result<(), E> {
        if monitor.report(&self).is_break() { Err(cancelled) } else { Ok(()) }
    }
}

/// Receives progress reports. Return `Break` to cancel the computation. Closures implement this
/// trait.
///
/// A cancelled [`Learner`](crate::Learner) returns an error. A cancelled
/// [`Optimizer`](crate::Optimizer) returns its best point so far, marked
/// [`Stop::Cancelled`](crate::Stop).
///
/// ```
/// use faultwise_core::{Monitor, Progress};
/// use std::ops::ControlFlow;
///
/// let ten_steps = |progress: &Progress| {
///     if progress.done < 10 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
/// };
/// assert!(ten_steps.report(&Progress::new("epochs", 10, None)).is_break());
/// ```
pub trait Monitor: Sync {
    /// Is called periodically, from any thread. Returning `Break` asks the computation to stop.
    fn report(&self, progress: &Progress<'_>) -> ControlFlow<()>;
}

impl<F: Fn(&Progress<'_>) -> ControlFlow<()> + Sync> Monitor for F {
    fn report(&self, progress: &Progress<'_>) -> ControlFlow<()> {
        self(progress)
    }
}

/// The monitor that ignores progress and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Monitor for Silent {
    fn report(&self, _: &Progress<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// A cancellation token. Calling [`cancel`](Self::cancel) on any clone, for example from a Ctrl-C
/// handler, stops the computation that it monitors.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Creates a token that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the computation to stop at its next report.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Monitor for Cancel {
    fn report(&self, _: &Progress<'_>) -> ControlFlow<()> {
        if self.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
