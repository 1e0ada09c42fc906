//! A program's invariants, with all that is known of each without a fix.

use faultwise_core::ndarray::Array2;
use faultwise_core::{Monitor, Silent};

use super::features::{Context, FEATURES};
use super::slots::{SLOTS, slots};
use crate::{Detector, Invariants, TraceError, Traces};

/// Invariants, described in numbers for a [`Ranker`](super::Ranker).
#[derive(Clone, Debug)]
pub struct Suspects {
    invariants: Invariants,
    pub(super) slots: Array2<f64>,
    pub(super) features: Array2<f64>,
}

impl Suspects {
    /// The invariants, as the [`Detector`] infers them.
    pub fn invariants(&self) -> &Invariants {
        &self.invariants
    }
}

impl Detector {
    /// Infers the invariants of `traces`, and describes each.
    ///
    /// # Errors
    /// A setting is out of range, or a trace cannot be read.
    pub fn suspects(&self, traces: &Traces) -> Result<Suspects, TraceError> {
        self.suspects_with(traces, &Silent)
    }

    /// Finds suspects while reporting to `monitor`.
    ///
    /// # Errors
    /// As for [`suspects`](Self::suspects), or the monitor cancelled.
    pub fn suspects_with(
        &self,
        traces: &Traces,
        monitor: &dyn Monitor,
    ) -> Result<Suspects, TraceError> {
        let conclusion = self.conclude(traces, monitor)?;
        let (mut slot_rows, mut feature_rows) = (Vec::new(), Vec::new());
        for (id, point, state) in conclusion.reached() {
            let (found, context) = (&conclusion.found[id], Context::new(&conclusion, id, state));
            slot_rows
                .extend(found.iter().map(|found| slots(&found.fact, point, state, &context.parts)));
            feature_rows.extend(found.iter().map(|found| context.features(found)));
        }
        let rows = slot_rows.len();
        Ok(Suspects {
            invariants: conclusion.invariants(),
            slots: Array2::from_shape_fn((rows, SLOTS), |(row, at)| slot_rows[row][at]),
            features: Array2::from_shape_fn((rows, FEATURES), |(row, at)| feature_rows[row][at]),
        })
    }
}
