//! When a descent has nothing more to give.

use faultwise_core::{Stop, any_float};
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use crate::rank::{beats, rank};

/// Values this close, relative to their size, are the same but for rounding.
const RESOLUTION: f64 = 1e-13;
/// A descent is given up when its values move by less than this share of what it lags behind.
const HOPELESS: f64 = 1e-3;

/// Watches each generation's best value. No test depends on the scale of the values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Patience {
    #[serde(with = "any_float")]
    pub(super) best: f64,
    since_best: u32,
    /// The value that the latest generations have stayed close to.
    #[serde(with = "any_float")]
    anchor: f64,
    since_anchor: u32,
}

impl Patience {
    pub(super) fn new() -> Self {
        Self { best: f64::NAN, since_best: 0, anchor: f64::NAN, since_anchor: 0 }
    }

    /// Notes a generation's best `value`. Earlier descents have reached `to_beat`.
    pub(super) fn observe(&mut self, value: f64, to_beat: f64, plan: &Plan) -> Option<Stop> {
        self.since_best = self.since_best.saturating_add(1);
        if beats(value, self.best) {
            (self.best, self.since_best) = (value, 0);
        }
        let tolerance = (RESOLUTION * value.abs()).max(HOPELESS * (self.best - to_beat));
        if rank(value) == rank(self.anchor) || (value - self.anchor).abs() < tolerance {
            self.since_anchor = self.since_anchor.saturating_add(1);
        } else {
            (self.anchor, self.since_anchor) = (value, 0);
        }
        if self.since_anchor >= plan.level_generations && value.is_finite() {
            Some(Stop::Converged)
        } else if self.since_anchor >= plan.level_generations
            || self.since_best >= plan.barren_generations
        {
            Some(Stop::Stalled)
        } else {
            None
        }
    }
}
