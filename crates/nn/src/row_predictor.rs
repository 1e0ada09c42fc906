//! Predicting for one row at a time.

use faultwise_core::{DataError, check_finite};
use faultwise_math::product::{Factors, combine_rows, multiply_skipping_zeros};
use faultwise_math::vector::{all_finite, dot};
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, SparseRow, lanes};
use ndarray::{ArrayView1, Axis};

use crate::engine::{Layer, activate};
use crate::{Activation, Loss, NnError, Perceptron, Real};

/// Runs a [`Perceptron`] on single rows without allocating. Make one for each thread, with
/// [`Perceptron::row_predictor`].
///
/// It sums in another order than [`predict`](crate::Predictor::predict), so the last digit may differ.
#[derive(Clone, Debug)]
pub struct RowPredictor<'a, F> {
    model: &'a Perceptron<F>,
    /// The scaled inputs, if the model scales them.
    inputs: Vec<F>,
    /// What each layer gave, as one padded row.
    values: Vec<Matrix<F>>,
}

impl<'a, F: Real> RowPredictor<'a, F> {
    pub(crate) fn new(model: &'a Perceptron<F>) -> Self {
        let inputs = if model.input_scaler.is_some() { model.layout.inputs() } else { 0 };
        let values = model.layout.layers.iter().map(|layer| Matrix::zeros(1, layer.outputs));
        Self { model, inputs: vec![F::zero(); inputs], values: values.collect() }
    }

    /// The outputs for `row`: numbers in the targets' units, or probabilities.
    ///
    /// # Errors
    /// The row has the wrong length or is not finite, or an output overflows.
    #[inline]
    pub fn predict(&mut self, row: &[F]) -> Result<&[F], NnError> {
        (F::compiled().predict_row)(self, row)?;
        Ok(self.outputs())
    }

    /// The outputs for a row of [`SparseRows`](crate::SparseRows).
    ///
    /// # Errors
    /// The row has a column that the model lacks, or an output overflows.
    #[inline]
    pub fn predict_sparse(&mut self, row: SparseRow<'_, F>) -> Result<&[F], NnError> {
        (F::compiled().predict_sparse_row)(self, row)?;
        Ok(self.outputs())
    }

    #[inline]
    fn outputs(&self) -> &[F] {
        self.values[self.values.len() - 1].view().row(0)
    }
}

pub(crate) fn dense<F: Float>(
    predictor: &mut RowPredictor<'_, F>,
    row: &[F],
) -> Result<(), NnError> {
    let RowPredictor { model, inputs, values } = predictor;
    DataError::same_columns("inputs", model.layout.inputs(), row.len())?;
    if !all_finite(row) {
        check_finite("inputs", ArrayView1::from(row).insert_axis(Axis(0)))?;
    }
    let row = model.input_scaler.as_ref().map_or(row, |scaler| {
        inputs.copy_from_slice(row);
        scaler.scale_row(inputs);
        inputs
    });
    run(model, Factors::Dense(row), values)
}

pub(crate) fn sparse<F: Float>(
    predictor: &mut RowPredictor<'_, F>,
    row: SparseRow<'_, F>,
) -> Result<(), NnError> {
    let RowPredictor { model, inputs, values } = predictor;
    let (expected, found) =
        (model.layout.inputs(), row.iter().last().map_or(0, |(last, _)| last + 1));
    DataError::same_columns("inputs", expected, found.max(expected))?;
    let Some(scaler) = &model.input_scaler else { return run(model, Factors::Sparse(row), values) };
    inputs.fill(F::zero());
    row.iter().for_each(|(column, value)| inputs[column] = value);
    scaler.scale_row(inputs);
    run(model, Factors::Dense(inputs), values)
}

fn run<F: Float>(
    model: &Perceptron<F>,
    inputs: Factors<'_, F>,
    values: &mut [Matrix<F>],
) -> Result<(), NnError> {
    let (layers, weights) = (&model.layout.layers, model.packed.cells());
    for (index, layer) in layers.iter().enumerate() {
        let (earlier, later) = values.split_at_mut(index);
        let sums = &mut later[0];
        sums.cells_mut().copy_from_slice(&weights[layer.biases.clone()]);
        match earlier.last() {
            None => combine_rows(inputs, layer.matrix(weights), sums.cells_mut()),
            Some(earlier) => {
                let rectified = layers[index - 1].activation == Activation::Relu;
                add_sums(layer, weights, earlier.view(), rectified, sums);
            }
        }
        activate(layer.activation, whole(sums));
    }

    let last = &mut values[layers.len() - 1];
    if model.layout.loss == Loss::BinaryCrossEntropy {
        activate(Activation::Logistic, whole(last));
    }
    let outputs = &mut last.cells_mut()[..model.layout.outputs()];
    if model.layout.loss == Loss::SoftmaxCrossEntropy {
        let highest = outputs.iter().copied().fold(F::neg_infinity(), F::max);
        outputs.iter_mut().for_each(|output| *output = (*output - highest).exp());
        let sum: F = outputs.iter().sum();
        outputs.iter_mut().for_each(|output| *output /= sum);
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
fn add_sums<F: Float>(
    layer: &Layer,
    weights: &[F],
    inputs: MatrixView<'_, F>,
    rectified: bool,
    sums: &mut Matrix<F>,
) {
    let matrix = layer.matrix(weights);
    if layer.by_output {
        for (unit, sum) in sums.cells_mut()[..layer.outputs].iter_mut().enumerate() {
            *sum += dot(matrix.row(unit), inputs.row(0));
        }
    } else if rectified && layer.outputs >= 4 * lanes::count::<F>() {
        multiply_skipping_zeros(inputs, matrix, true, sums.view_mut());
    } else {
        combine_rows(Factors::Dense(inputs.row(0)), matrix, sums.cells_mut());
    }
}

/// A padded row, with its padding counted as columns.
#[inline]
fn whole<F: Float>(row: &mut Matrix<F>) -> MatrixViewMut<'_, F> {
    let length = row.cells().len();
    MatrixViewMut::new(row.cells_mut(), 1, length, length)
}
