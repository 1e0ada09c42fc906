//! The part of a [`Perceptron`](crate::Perceptron) that does not depend on the type of its labels.

use faultwise_core::{DataError, Scaler};
use faultwise_math::{Float, Matrix};

use crate::data::OutputClasses;
use crate::engine::{Layout, Purpose};
use crate::{Architecture, History, NnError};

/// The weights of a perceptron, with its scalers and classes.
#[derive(Clone, Debug)]
pub(crate) struct Network<F> {
    pub(crate) architecture: Architecture,
    pub(crate) layout: Layout,
    /// The weights and biases, arranged as `layout` says.
    pub(crate) packed: Matrix<F>,
    pub(crate) input_scaler: Option<Scaler>,
    pub(crate) target_scaler: Option<Scaler>,
    /// This is `None` for regression and multi-label classification.
    pub(crate) classes: Option<OutputClasses>,
    pub(crate) history: Option<History>,
}

impl<F: Float> Network<F> {
    /// Creates a network without scaling. If it is a classifier, its classes count from 0.
    pub(crate) fn new(architecture: Architecture, weights: &[f64]) -> Result<Self, NnError> {
        architecture.check()?;
        check_weights::<F>(&architecture, weights)?;
        let layout = Layout::new::<F>(&architecture, Purpose::Prediction);
        let mut packed = layout.zeros();
        layout.pack(weights, packed.cells_mut());
        let outputs = architecture.outputs();
        let classes =
            architecture.loss.has_classes(outputs).then(|| OutputClasses::counting(outputs));
        Ok(Self {
            architecture,
            layout,
            packed,
            input_scaler: None,
            target_scaler: None,
            classes,
            history: None,
        })
    }
}

/// Checks that a scaler from a model file has this many `columns`.
pub(crate) fn check_scaler(scaler: Option<&Scaler>, columns: usize) -> Result<(), DataError> {
    DataError::same_columns("scaling factors", columns, scaler.map_or(columns, Scaler::columns))
}

/// Checks that a model file has either no labels, or one for each class.
pub(crate) fn check_labels(labels: usize, classes: Option<&OutputClasses>) -> Result<(), NnError> {
    if labels == 0 {
        return Ok(());
    }
    NnError::same_count("labels", classes.map_or(0, |classes| classes.numbers().len()), labels)
}

pub(crate) fn check_weights<F: Float>(
    architecture: &Architecture,
    weights: &[f64],
) -> Result<(), NnError> {
    NnError::same_count("weights", architecture.weight_count(), weights.len())?;
    match weights.iter().position(|&weight| !F::of(weight).is_finite()) {
        Some(index) => {
            Err(NnError::WeightNotFinite { index, value: F::of(weights[index]).widen() })
        }
        None => Ok(()),
    }
}
