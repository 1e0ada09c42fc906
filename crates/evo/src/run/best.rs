//! The best point of a run, and the history of best values.

use faultwise_core::{Checkpoint, Minimum, Stop};
use serde::{Deserialize, Serialize};

use crate::EvoError;
use crate::domain::Domain;
use crate::ordering::is_better;

/// The maximum length of the history. A checkpoint records a new best value, and when it was found.
const MAX_CHECKPOINTS: usize = 4096;

/// No real run reaches this thinning: 4,096 spans of 2^52 generations already cover every `u64`.
/// Refusing it in a loaded run keeps the shifts by `thinning` from overflowing.
const THINNING_LIMIT: u32 = 56;

/// The best point that has been evaluated, and how the best value has improved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct BestSoFar {
    /// The number of points evaluated so far.
    pub(super) evaluations: u64,
    /// The point that has the last checkpoint's value.
    point: Vec<f64>,
    history: Vec<Checkpoint>,
    /// The history has at most one checkpoint for each span of `2^thinning` generations.
    thinning: u32,
}

impl BestSoFar {
    /// The best point and its value, unless every value so far was NaN.
    #[inline]
    pub(super) fn best(&self) -> Option<(&[f64], f64)> {
        self.history.last().map(|last| (&self.point[..], last.value))
    }

    /// Records a batch of `values` from the generation numbered `iteration`. `point` maps an index
    /// in the batch to its point.
    pub(super) fn add<'a>(
        &mut self,
        iteration: u64,
        values: &[f64],
        point: impl Fn(usize) -> &'a [f64],
    ) {
        let mut best = self.best().map_or(f64::NAN, |(_, value)| value);
        let mut best_index = None;
        for (index, &value) in values.iter().enumerate() {
            if is_better(value, best) {
                best = value;
                best_index = Some(index);
            }
        }
        if let Some(index) = best_index {
            point(index).clone_into(&mut self.point);
            let evaluations = self.evaluations + index as u64 + 1;
            self.push_checkpoint(Checkpoint { iteration, evaluations, value: best });
        }
        self.evaluations += values.len() as u64;
    }

    /// Appends to the history, and halves its resolution when it grows too long.
    fn push_checkpoint(&mut self, checkpoint: Checkpoint) {
        let span = |checkpoint: &Checkpoint| checkpoint.iteration >> self.thinning;
        self.history.pop_if(|last| span(last) == span(&checkpoint));
        self.history.push(checkpoint);
        if self.history.len() > MAX_CHECKPOINTS {
            self.thinning += 1;
            for kept in std::mem::take(&mut self.history) {
                self.push_checkpoint(kept);
            }
        }
    }

    /// The result of a run that ended for the reason `stop`.
    pub(super) fn minimum(&self, stop: Stop) -> Result<Minimum<Vec<f64>>, EvoError> {
        let evaluations = self.evaluations;
        let (point, value) = self.best().ok_or(EvoError::NoValue { evaluations })?;
        let minimum = Minimum::new(point.to_vec(), value, evaluations, stop);
        Ok(minimum.with_history(self.history.clone()))
    }

    /// Whether a loaded value is one that a real run could have produced.
    pub(super) fn is_valid(&self, domain: &Domain) -> bool {
        let improves =
            |a: &Checkpoint, b: &Checkpoint| a.value > b.value && a.iteration < b.iteration;
        domain.contains_points(&self.point, self.history.len().min(1))
            && self.history.is_sorted_by(improves)
            && self.best().is_none_or(|(_, value)| !value.is_nan())
            && self.thinning < THINNING_LIMIT
    }
}
