//! The stopping criteria that end a run of CMA-ES and trigger a restart.

use faultwise_core::{Stop, any_float};
use serde::{Deserialize, Serialize};

use super::parameters::StrategyParameters;
use crate::ordering::{is_better, sort_key};

/// Values with a smaller relative difference than this differ only by rounding.
const RESOLUTION: f64 = 1e-13;
/// A run is abandoned when its values change by less than this fraction of its gap to the best
/// earlier run.
const MIN_RELATIVE_PROGRESS: f64 = 1e-3;

/// Tracks the best value of each generation. No criterion depends on the scale of the values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StagnationCheck {
    #[serde(with = "any_float")]
    pub(super) best: f64,
    /// The number of generations since `best` improved.
    since_best: u32,
    /// The value that the latest generations have stayed close to.
    #[serde(with = "any_float")]
    anchor: f64,
    /// The number of generations that have stayed close to `anchor`.
    since_anchor: u32,
}

impl StagnationCheck {
    pub(super) fn new() -> Self {
        Self { best: f64::NAN, since_best: 0, anchor: f64::NAN, since_anchor: 0 }
    }

    /// Records a generation's best `value`, and returns a reason if the run should end.
    /// `previous_best` is the best value of the earlier runs.
    pub(super) fn observe(
        &mut self,
        value: f64,
        previous_best: f64,
        parameters: &StrategyParameters,
    ) -> Option<Stop> {
        self.since_best = self.since_best.saturating_add(1);
        if is_better(value, self.best) {
            self.best = value;
            self.since_best = 0;
        }
        let tolerance =
            (RESOLUTION * value.abs()).max(MIN_RELATIVE_PROGRESS * (self.best - previous_best));
        if sort_key(value) == sort_key(self.anchor) || (value - self.anchor).abs() < tolerance {
            self.since_anchor = self.since_anchor.saturating_add(1);
        } else {
            self.anchor = value;
            self.since_anchor = 0;
        }
        if self.since_anchor >= parameters.max_flat_generations && value.is_finite() {
            Some(Stop::Converged)
        } else if self.since_anchor >= parameters.max_flat_generations
            || self.since_best >= parameters.max_unimproved_generations
        {
            Some(Stop::Stalled)
        } else {
            None
        }
    }
}
