//! The input of a ranker: the invariants of a program that may be buggy, each with its features.
//! They are called *suspects* because any of them may be a symptom of the fault.

use faultwise_core::ndarray::Array2;
use faultwise_core::{Monitor, Silent};

use super::features::{FEATURES, PointContext};
use super::slots::{SLOTS, slots};
use crate::{Detector, Invariants, TraceError, Traces};

/// Invariants with their features, as the input of a [`Ranker`](super::Ranker).
#[derive(Clone, Debug)]
pub struct Suspects {
    invariants: Invariants,
    /// The 44 features of Yang, Liu and Sun (2010), for the SVM rankers. Each invariant has a row.
    pub(super) slots: Array2<f64>,
    /// The features for the default ranker. Each invariant has a row.
    pub(super) features: Array2<f64>,
}

impl Suspects {
    /// The invariants, as the [`Detector`] infers them.
    pub fn invariants(&self) -> &Invariants {
        &self.invariants
    }
}

impl Detector {
    /// Infers the invariants of `traces`, and computes their features.
    ///
    /// # Errors
    /// A setting is out of range, or a trace cannot be read.
    pub fn suspects(&self, traces: &Traces) -> Result<Suspects, TraceError> {
        self.suspects_with(traces, &Silent)
    }

    /// Does the same as [`suspects`](Self::suspects), and reports progress to `monitor`.
    ///
    /// # Errors
    /// As for [`suspects`](Self::suspects), or the monitor cancelled.
    pub fn suspects_with(
        &self,
        traces: &Traces,
        monitor: &dyn Monitor,
    ) -> Result<Suspects, TraceError> {
        let inference = self.infer(traces, monitor)?;
        let mut slot_rows = Vec::new();
        let mut feature_rows = Vec::new();
        for (id, state) in inference.reached() {
            let context = PointContext::new(&inference, id, state);
            for finding in &inference.findings[id] {
                slot_rows.push(slots(&finding.fact, &inference.points[id], state, &context.roles));
                feature_rows.push(context.features(finding));
            }
        }
        let rows = slot_rows.len();
        Ok(Suspects {
            invariants: inference.invariants(),
            slots: Array2::from_shape_fn((rows, SLOTS), |(row, index)| slot_rows[row][index]),
            features: Array2::from_shape_fn((rows, FEATURES), |(row, index)| {
                feature_rows[row][index]
            }),
        })
    }
}
