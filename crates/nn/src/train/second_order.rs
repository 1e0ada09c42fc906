//! Full-batch training with an optimizer from `faultwise-math`.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use faultwise_core::{FromStart, Gradient, Optimizer, Progress, Stop};
use faultwise_math::{Bfgs, Lbfgs};
#[cfg(feature = "factor")]
use faultwise_math::{LevenbergMarquardt, NormalEquations, SumOfSquares};

use super::history::EpochTracker;
use crate::{LossSurface, Mlp, NnError, Real, Trainer};

/// Returns the final flat weights, and why training ended.
pub(super) fn train<F: Real>(
    mlp: &Mlp,
    surface: &LossSurface<'_, F>,
    tracker: &mut EpochTracker<'_, F>,
) -> Result<(Vec<f64>, Stop), NnError> {
    let best = Mutex::new((f64::INFINITY, Vec::new()));
    let problem = FromStart::new(surface.start(), BestTracking { surface, best: &best });
    // The tracker decides when to stop, not the optimizer, so that all trainers follow the same
    // rules.
    let state = Mutex::new((tracker, Ok(None)));
    let monitor = |progress: &Progress<'_>| {
        let (tracker, stop_reason) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.done > 0 {
            let (loss, weights) = &*best.lock().unwrap_or_else(PoisonError::into_inner);
            *stop_reason = tracker.end_epoch(*loss, || weights.clone());
        }
        if *stop_reason == Ok(None) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let result = match mlp.trainer {
        Some(Trainer::Bfgs) => Bfgs::new().iterations(u64::MAX).minimize_with(&problem, &monitor),
        #[cfg(feature = "factor")]
        Some(Trainer::LevenbergMarquardt) => {
            let is_squared_error = surface.layout.loss == crate::Loss::SquaredError;
            NnError::require(is_squared_error, "Levenberg-Marquardt", "squared error")?;
            LevenbergMarquardt::new()
                .rescale(false)
                .iterations(u64::MAX)
                .minimize_with(&problem, &monitor)
        }
        _ => Lbfgs::new().iterations(u64::MAX).minimize_with(&problem, &monitor),
    };
    let minimum = result?;
    let (_, stop_reason) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (_, weights) = best.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((weights, stop_reason?.unwrap_or(minimum.stop)))
}

/// Wraps the loss function to record the best weights, because an optimizer's progress reports
/// contain only the loss.
struct BestTracking<'a, F: Clone> {
    surface: &'a LossSurface<'a, F>,
    /// The lowest loss so far, and its weights.
    best: &'a Mutex<(f64, Vec<f64>)>,
}

impl<F: Clone> BestTracking<'_, F> {
    /// Remembers `weights` if their `loss` is the lowest so far, and returns that loss.
    fn record(&self, weights: &[f64], loss: f64) -> f64 {
        let mut best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        if loss < best.0 {
            best.0 = loss;
            weights.clone_into(&mut best.1);
        }
        loss
    }
}

impl<F: Real> Gradient for BestTracking<'_, F> {
    fn value_and_gradient(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.record(weights, self.surface.value_and_gradient(weights, gradient))
    }
}

#[cfg(feature = "factor")]
impl<F: Real> SumOfSquares for BestTracking<'_, F> {
    fn sum_of_squares(&self, weights: &[f64]) -> f64 {
        self.record(weights, self.surface.sum_of_squares(weights))
    }

    fn linearize(&self, weights: &[f64], equations: &mut NormalEquations) {
        self.surface.linearize(weights, equations);
    }
}
