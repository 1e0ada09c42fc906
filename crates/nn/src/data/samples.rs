//! A validated data set.

use std::borrow::Cow;

use faultwise_core::{DataError, Dataset, Table, check_weights};
use faultwise_math::Float;
use ndarray::Array2;

use super::{ClassWeights, InputMatrix, Scaler, Scaling, Target, Targets};
use crate::{InputView, Inputs};
use crate::{Loss, NnError};

/// A data set with its container and target types erased, before validation.
pub(crate) struct RawData<'a, F> {
    inputs: InputView<'a, F>,
    targets: Array2<f64>,
    weights: Option<&'a [f64]>,
    /// The default loss for the type of the targets.
    pub(crate) default_loss: Loss,
}

impl<'a, F> RawData<'a, F> {
    pub(crate) fn of<X: Inputs<Float = F>, Y: Table<Cell: Target>>(
        data: &'a Dataset<X, Y>,
    ) -> Self {
        Self {
            inputs: data.inputs.input_view(),
            targets: data.targets.table().mapv(faultwise_core::metrics::Number::to_f64),
            weights: data.weights.as_deref(),
            default_loss: Y::Cell::LOSS,
        }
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
        outputs: Option<usize>,
        class_weights: &ClassWeights,
    ) -> Result<Self, NnError> {
        let inputs = InputMatrix::new(raw.inputs)?;
        DataError::same_rows("targets", inputs.rows(), raw.targets.nrows())?;
        if let Some(weights) = raw.weights {
            check_weights(weights, inputs.rows())?;
        }
        let targets = Targets::new(raw.targets, loss, outputs)?;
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

    pub(crate) fn input_scaler(&self, scaling: Scaling, rows: &[usize]) -> Option<Scaler> {
        Scaler::fit(scaling, &self.inputs, rows, self.weights.as_deref())
    }

    pub(crate) fn target_scaler(&self, scaling: Scaling, rows: &[usize]) -> Option<Scaler> {
        let table = self.targets.table.as_standard_layout();
        let cells = Cow::Borrowed(table.as_slice().unwrap_or_default());
        Scaler::fit(
            scaling,
            &InputMatrix::Dense { cells, columns: table.ncols() },
            rows,
            self.weights.as_deref(),
        )
    }
}
