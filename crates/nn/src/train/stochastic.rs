//! Mini-batch training with SGD or Adam, until a stopping rule that the user has set applies.

use faultwise_core::Stop;
use faultwise_math::Float;

use super::descent::Descent;
use super::history::EpochTracker;
use super::update::UpdateRule;
use crate::{LossSurface, Mlp, NnError};

/// Returns the final flat weights, and why training ended.
pub(super) fn train<F: Float>(
    mlp: &Mlp,
    rule: UpdateRule,
    surface: &LossSurface<'_, F>,
    tracker: &mut EpochTracker<'_, F>,
) -> Result<(Vec<f64>, Stop), NnError> {
    let mut descent = Descent::new(mlp, rule, surface, surface.training_rows.clone());
    loop {
        let loss = descent.run_epoch(surface.l2, &|| tracker.report())?;
        if let Some(stop) = tracker.end_epoch(loss, || surface.layout.flat(descent.weights()))? {
            descent.check_not_diverged(tracker.history().risen_loss())?;
            return Ok((surface.layout.flat(descent.weights()), stop));
        }
    }
}
