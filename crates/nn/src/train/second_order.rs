//! Training by an optimizer of `faultwise-math`, on all rows at once.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use faultwise_core::{FromStart, Gradient, Optimizer, Progress, Stop};
use faultwise_math::{Bfgs, Lbfgs};
#[cfg(feature = "factor")]
use faultwise_math::{LevenbergMarquardt, NormalEquations, SumOfSquares};

use super::watch::Watch;
use crate::{LossSurface, Mlp, NnError, Real, Trainer};

/// The last flat weights, and why training ended.
pub(super) fn train<F: Real>(
    mlp: &Mlp,
    surface: &LossSurface<'_, F>,
    watch: &mut Watch<'_, F>,
) -> Result<(Vec<f64>, Stop), NnError> {
    let lowest = Mutex::new((f64::INFINITY, Vec::new()));
    let problem = FromStart::new(surface.start(), Noted { surface, lowest: &lowest });
    // The watch decides when to stop, so that all trainers stop by the same rules.
    let state = Mutex::new((watch, Ok(None)));
    let monitor = |progress: &Progress<'_>| {
        let (watch, verdict) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.done > 0 {
            let (loss, weights) = &*lowest.lock().unwrap_or_else(PoisonError::into_inner);
            *verdict = watch.end_epoch(*loss, || weights.clone());
        }
        if *verdict == Ok(None) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let found = match mlp.trainer {
        Trainer::Bfgs => Bfgs::new().iterations(u64::MAX).minimize_with(&problem, &monitor),
        #[cfg(feature = "factor")]
        Trainer::LevenbergMarquardt => {
            let squares = surface.layout.loss == crate::Loss::SquaredError;
            NnError::unless(squares, "Levenberg-Marquardt", "squared error")?;
            LevenbergMarquardt::new()
                .rescale(false)
                .iterations(u64::MAX)
                .minimize_with(&problem, &monitor)
        }
        _ => Lbfgs::new().iterations(u64::MAX).minimize_with(&problem, &monitor),
    }?;
    let (_, verdict) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (_, weights) = lowest.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((weights, verdict?.unwrap_or(found.stop)))
}

/// The surface, noting its lowest point, since an optimizer reports only values along the way.
struct Noted<'a, F: Clone> {
    surface: &'a LossSurface<'a, F>,
    lowest: &'a Mutex<(f64, Vec<f64>)>,
}

impl<F: Clone> Noted<'_, F> {
    fn note(&self, weights: &[f64], loss: f64) -> f64 {
        let mut lowest = self.lowest.lock().unwrap_or_else(PoisonError::into_inner);
        if loss < lowest.0 {
            lowest.0 = loss;
            weights.clone_into(&mut lowest.1);
        }
        loss
    }
}

impl<F: Real> Gradient for Noted<'_, F> {
    fn value_and_gradient(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.note(weights, self.surface.value_and_gradient(weights, gradient))
    }
}

#[cfg(feature = "factor")]
impl<F: Real> SumOfSquares for Noted<'_, F> {
    fn sum_of_squares(&self, weights: &[f64]) -> f64 {
        self.note(weights, self.surface.sum_of_squares(weights))
    }

    fn linearize(&self, weights: &[f64], equations: &mut NormalEquations) {
        self.surface.linearize(weights, equations);
    }
}
