//! The stopping limits and the bookkeeping that all local optimizers share.

use faultwise_core::{Checkpoint, InvalidSetting, Minimum, Monitor, Progress, Stop};

use super::error::MinimizeError;

/// The settings that decide when a search stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limits {
    pub(super) iterations: u64,
    pub(super) target: Option<f64>,
    pub(super) tolerance: f64,
}

/// Implements `Default` and the setters for an optimizer with a `limits` field.
macro_rules! limit_setters {
    ($optimizer:ty, $(#[$tolerance:meta])*) => {
        impl $optimizer {
            /// Sets the maximum number of iterations. The default is 10,000.
            #[must_use]
            pub fn iterations(mut self, iterations: u64) -> Self {
                self.limits.iterations = iterations;
                self
            }

            /// Stops the search as soon as the value is at most `target`.
            #[must_use]
            pub fn target(mut self, target: f64) -> Self {
                self.limits.target = Some(target);
                self
            }

            $(#[$tolerance])*
            #[must_use]
            pub fn tolerance(mut self, tolerance: f64) -> Self {
                self.limits.tolerance = tolerance;
                self
            }
        }

        impl Default for $optimizer {
            fn default() -> Self {
                Self::new()
            }
        }
    };
}
pub(super) use limit_setters;

impl Limits {
    pub(super) const fn new(tolerance: f64) -> Self {
        Self { iterations: 10_000, target: None, tolerance }
    }
}

/// The history and counters of a search in progress.
pub(super) struct Run<'a> {
    limits: Limits,
    monitor: &'a dyn Monitor,
    history: Vec<Checkpoint>,
    iteration: u64,
    pub(super) evaluations: u64,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        limits: Limits,
        start: &[f64],
        monitor: &'a dyn Monitor,
    ) -> Result<Self, MinimizeError> {
        InvalidSetting::non_negative("tolerance", limits.tolerance)?;
        InvalidSetting::require("target", limits.target.unwrap_or(0.0), true, "finite")?;
        if start.is_empty() {
            return Err(MinimizeError::EmptyStart);
        }
        if let Some(index) = start.iter().position(|value| !value.is_finite()) {
            return Err(MinimizeError::StartNotFinite { index, value: start[index] });
        }
        Ok(Self { limits, monitor, history: Vec::new(), iteration: 0, evaluations: 0 })
    }

    /// Records the value at the start or after an iteration, and reports progress. Returns a reason
    /// if the search should stop.
    pub(super) fn end_iteration(&mut self, value: f64) -> Option<Stop> {
        let Self { iteration, limits, .. } = *self;
        self.record(value);
        self.iteration += 1;
        let progress = Progress::new("iterations", iteration, Some(limits.iterations)).value(value);
        let cancelled = self.monitor.report(&progress).is_break();
        if limits.target.is_some_and(|target| value <= target) {
            Some(Stop::Target)
        } else if cancelled {
            Some(Stop::Cancelled)
        } else if iteration >= limits.iterations {
            Some(Stop::Iterations)
        } else {
            None
        }
    }

    /// Adds `value` to the history if it is a new minimum.
    fn record(&mut self, value: f64) {
        let Self { iteration, evaluations, .. } = *self;
        if self.history.last().is_none_or(|last| value < last.value) {
            self.history.push(Checkpoint { iteration, evaluations, value });
        }
    }

    pub(super) fn finish(mut self, point: Vec<f64>, value: f64, stop: Stop) -> Minimum<Vec<f64>> {
        self.record(value);
        Minimum::new(point, value, self.evaluations, stop).with_history(self.history)
    }
}
