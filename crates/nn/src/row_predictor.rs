//! Prediction for one row at a time, without allocating.

use faultwise_core::{DataError, check_finite};
use faultwise_math::product::{Factors, combine_rows, multiply_skipping_zeros};
use faultwise_math::vector::{all_finite, dot};
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, SparseRow, lanes};
use ndarray::{ArrayView1, Axis};

use crate::engine::{Layer, activate};
use crate::network::Network;
use crate::{Activation, Loss, NnError, Real};

/// Runs a [`Perceptron`](crate::Perceptron) on single rows without allocating. Create one per thread with
/// [`Perceptron::row_predictor`](crate::Perceptron::row_predictor).
///
/// It sums in a different order than [`predict`](crate::Predictor::predict), so the last digit may
/// differ.
#[derive(Clone, Debug)]
pub struct RowPredictor<'a, F> {
    model: &'a Network<F>,
    /// The scaled inputs, if the model scales them.
    inputs: Vec<F>,
    /// The output of each layer, as one padded row.
    activations: Vec<Matrix<F>>,
}

impl<'a, F: Real> RowPredictor<'a, F> {
    pub(crate) fn new(model: &'a Network<F>) -> Self {
        let inputs = if model.input_scaler.is_some() { model.layout.inputs() } else { 0 };
        let activations = model.layout.layers.iter().map(|layer| Matrix::zeros(1, layer.outputs));
        Self { model, inputs: vec![F::zero(); inputs], activations: activations.collect() }
    }

    /// Returns the outputs for `row`: numbers in the targets' units, or probabilities.
    ///
    /// # Errors
    /// Fails if the row has the wrong length or is not finite, or if an output overflows.
    #[inline]
    pub fn predict(&mut self, row: &[F]) -> Result<&[F], NnError> {
        (F::compiled().predict_row)(self, row)?;
        Ok(self.outputs())
    }

    /// Returns the outputs for a row of [`SparseRows`](crate::SparseRows).
    ///
    /// # Errors
    /// Fails if the row has a column beyond the model's inputs, or if an output overflows.
    #[inline]
    pub fn predict_sparse(&mut self, row: SparseRow<'_, F>) -> Result<&[F], NnError> {
        (F::compiled().predict_sparse_row)(self, row)?;
        Ok(self.outputs())
    }

    #[inline]
    fn outputs(&self) -> &[F] {
        self.activations[self.activations.len() - 1].view().row(0)
    }
}

pub(crate) fn predict_dense_row<F: Float>(
    predictor: &mut RowPredictor<'_, F>,
    row: &[F],
) -> Result<(), NnError> {
    let RowPredictor { model, inputs, activations } = predictor;
    DataError::same_columns("inputs", model.layout.inputs(), row.len())?;
    if !all_finite(row) {
        check_finite("inputs", ArrayView1::from(row).insert_axis(Axis(0)))?;
    }
    let Some(scaler) = &model.input_scaler else {
        return forward(model, Factors::Dense(row), activations);
    };
    inputs.copy_from_slice(row);
    scaler.scale_row(inputs);
    forward(model, Factors::Dense(inputs), activations)
}

pub(crate) fn predict_sparse_row<F: Float>(
    predictor: &mut RowPredictor<'_, F>,
    row: SparseRow<'_, F>,
) -> Result<(), NnError> {
    let RowPredictor { model, inputs, activations } = predictor;
    let expected = model.layout.inputs();
    let found = row.iter().last().map_or(0, |(last, _)| last + 1);
    DataError::same_columns("inputs", expected, found.max(expected))?;
    let Some(scaler) = &model.input_scaler else {
        return forward(model, Factors::Sparse(row), activations);
    };
    inputs.fill(F::zero());
    for (column, value) in row.iter() {
        inputs[column] = value;
    }
    scaler.scale_row(inputs);
    forward(model, Factors::Dense(inputs), activations)
}

fn forward<F: Float>(
    model: &Network<F>,
    inputs: Factors<'_, F>,
    activations: &mut [Matrix<F>],
) -> Result<(), NnError> {
    let layers = &model.layout.layers;
    let weights = model.packed.cells();
    for (index, layer) in layers.iter().enumerate() {
        let (earlier, later) = activations.split_at_mut(index);
        let sums = &mut later[0];
        sums.cells_mut().copy_from_slice(&weights[layer.biases.clone()]);
        match earlier.last() {
            None => combine_rows(inputs, layer.matrix(weights), sums.cells_mut()),
            Some(earlier) => {
                let follows_relu = layers[index - 1].activation == Activation::Relu;
                add_weighted_sums(layer, weights, earlier.view(), follows_relu, sums);
            }
        }
        activate(layer.activation, with_padding(sums));
    }

    let last = &mut activations[layers.len() - 1];
    if model.layout.loss == Loss::BinaryCrossEntropy {
        activate(Activation::Logistic, with_padding(last));
    }
    let outputs = &mut last.cells_mut()[..model.layout.outputs()];
    if model.layout.loss == Loss::SoftmaxCrossEntropy {
        let max_logit = outputs.iter().copied().fold(F::neg_infinity(), F::max);
        for output in outputs.iter_mut() {
            *output = (*output - max_logit).exp();
        }
        let sum: F = outputs.iter().sum();
        for output in outputs.iter_mut() {
            *output /= sum;
        }
    }
    if let Some(scaler) = &model.target_scaler {
        scaler.restore_row(outputs);
    }
    if outputs.iter().all(|output| output.is_finite()) {
        Ok(())
    } else {
        Err(NnError::Overflow { row: 0 })
    }
}

#[inline]
fn add_weighted_sums<F: Float>(
    layer: &Layer,
    weights: &[F],
    inputs: MatrixView<'_, F>,
    follows_relu: bool,
    sums: &mut Matrix<F>,
) {
    let matrix = layer.matrix(weights);
    if layer.output_major {
        for (unit, sum) in sums.cells_mut()[..layer.outputs].iter_mut().enumerate() {
            *sum += dot(matrix.row(unit), inputs.row(0));
        }
    } else if follows_relu && layer.outputs >= 4 * lanes::count::<F>() {
        multiply_skipping_zeros(inputs, matrix, true, sums.view_mut());
    } else {
        combine_rows(Factors::Dense(inputs.row(0)), matrix, sums.cells_mut());
    }
}

/// Views a one-row matrix with its padding as extra columns.
#[inline]
fn with_padding<F: Float>(row: &mut Matrix<F>) -> MatrixViewMut<'_, F> {
    let length = row.cells().len();
    MatrixViewMut::new(row.cells_mut(), 1, length, length)
}
