//! A validated data set.

use faultwise_core::{ColumnStatistics, DataError, Dataset, Scaler, Scaling, Table, check_weights};
use faultwise_math::Float;
use ndarray::Array2;

use super::classes::check_plausible;
use super::{ClassWeights, ExistingOutputs, InputMatrix, Target, Targets};
use crate::{InputView, Inputs, Loss, NnError};

/// A data set with its container and target types erased, before validation.
pub(crate) struct RawData<'a, F> {
    inputs: InputView<'a, F>,
    targets: Array2<f64>,
    weights: Option<&'a [f64]>,
    /// The default loss for the type of the targets.
    default_loss: Loss,
    /// Whether the targets are positions in a list of labels.
    has_labels: bool,
}

impl<'a, F> RawData<'a, F> {
    /// Also returns the sorted labels, if the targets are [`Label`](crate::Label)s.
    pub(crate) fn new<X: Inputs<Float = F>, Y: Table<Cell = T>, T: Target>(
        data: &'a Dataset<X, Y>,
    ) -> (Self, Vec<T::Label>) {
        let (targets, labels) = T::encode(data.targets.table());
        let raw = Self {
            inputs: data.inputs.input_view(),
            targets,
            weights: data.weights.as_deref(),
            default_loss: T::LOSS,
            has_labels: !labels.is_empty(),
        };
        (raw, labels)
    }

    /// Returns the `chosen` loss or the default one, after checking that it suits the targets.
    pub(crate) fn checked_loss(&self, chosen: Option<Loss>) -> Result<Loss, NnError> {
        let loss = chosen.unwrap_or(self.default_loss);
        if self.has_labels {
            DataError::same_columns("targets", 1, self.targets.ncols())?;
            NnError::require(loss != Loss::SquaredError, "squared error", "numbers as targets")?;
            if self.targets.iter().all(|&class| class == 0.0) {
                return Err(DataError::OneTarget { needs: "a classifier" }.into());
            }
        } else if chosen.is_none() && loss == Loss::SoftmaxCrossEntropy {
            check_plausible(self.targets.view())?;
        }
        Ok(loss)
    }
}

/// Inputs, targets and sample weights that have been checked against each other.
pub(crate) struct Samples<'a, F: Clone> {
    pub(crate) inputs: InputMatrix<'a, F>,
    pub(crate) targets: Targets,
    /// Each row's sample weight times its class weight, scaled so that the largest is 1.
    pub(crate) weights: Option<Vec<f64>>,
}

impl<'a, F: Float> Samples<'a, F> {
    pub(crate) fn new(
        raw: RawData<'a, F>,
        loss: Loss,
        existing: Option<&ExistingOutputs>,
        class_weights: &ClassWeights,
    ) -> Result<Self, NnError> {
        let inputs = InputMatrix::new(raw.inputs)?;
        DataError::same_rows("targets", inputs.rows(), raw.targets.nrows())?;
        if let Some(weights) = raw.weights {
            check_weights(weights, inputs.rows())?;
        }
        // The positions of new labels need not be those that the existing network has learned.
        let needs = "each label's position in the model's `classes()` as its target";
        NnError::require(existing.is_none() || !raw.has_labels, "a warm start or `loss`", needs)?;
        let targets = Targets::new(raw.targets, loss, existing)?;
        let mut weights = targets.combined_weights(raw.weights, class_weights)?;
        if let Some(weights) = &mut weights {
            check_weights(weights, inputs.rows())?;
            let largest = weights.iter().copied().fold(0.0, f64::max);
            for weight in weights.iter_mut() {
                *weight /= largest;
            }
        }
        Ok(Self { inputs, targets, weights })
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Returns the rows whose weight is positive.
    pub(crate) fn weighted_rows(&self) -> Vec<usize> {
        (0..self.inputs.rows()).filter(|&row| self.weight(row) > 0.0).collect()
    }

    pub(crate) fn total_weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.weight(row)).sum()
    }

    /// Fits a scaler to these `rows` of the inputs. Returns `None` if it would change nothing.
    pub(crate) fn input_scaler(&self, scaling: Scaling, rows: &[usize]) -> Option<Scaler> {
        if !scaling.applies_to(matches!(self.inputs, InputMatrix::Sparse(_))) {
            return None;
        }
        scaling.scaler(&ColumnStatistics::from_rows(self.inputs.columns(), |visit| {
            let mut buffer = Vec::new();
            for &row in rows {
                visit(self.inputs.row(row, &mut buffer), self.weight(row));
            }
        }))
    }

    /// Fits a scaler to these `rows` of the targets. Returns `None` if it would change nothing.
    pub(crate) fn target_scaler(&self, scaling: Scaling, rows: &[usize]) -> Option<Scaler> {
        if scaling == Scaling::None {
            return None;
        }
        let table = self.targets.table.as_standard_layout();
        scaling.scaler(&ColumnStatistics::from_rows(table.ncols(), |visit| {
            for &row in rows {
                visit(table.row(row).to_slice().unwrap_or_default(), self.weight(row));
            }
        }))
    }
}
