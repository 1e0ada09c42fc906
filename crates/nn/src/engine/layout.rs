//! The layout of the packed weights. Each layer's matrix is padded, and is stored in whichever
//! orientation is faster.
//!
//! The *packed* weights are one vector in this padded layout. The *flat* weights are the same
//! numbers without padding, in the order that users and optimizers see: layer by layer, with the
//! weights of each input and then the biases.

use std::ops::Range;

use faultwise_math::product::Left;
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, lanes};

use crate::{Activation, Architecture, Loss};

/// What a layout is optimized for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    DenseTraining,
    SparseTraining,
    /// Prediction for dense or sparse rows, in blocks or one at a time.
    Prediction,
}

/// One layer of weights.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) activation: Activation,
    /// Whether the matrix has one row per output rather than one per input.
    pub(crate) output_major: bool,
    /// Whether the gradient is computed with the product that skips zeros, because a ReLU makes
    /// about half of its left factor zero.
    pub(crate) skips_zeros: bool,
    /// Where the matrix starts in the packed weights.
    offset: usize,
    /// The distance between the starts of two rows of the matrix.
    pub(crate) stride: usize,
    /// The position of the biases, padded to the SIMD width.
    pub(crate) biases: Range<usize>,
}

impl Layer {
    /// The rows and columns of the matrix.
    #[inline]
    pub(crate) fn shape(&self) -> (usize, usize) {
        if self.output_major { (self.outputs, self.inputs) } else { (self.inputs, self.outputs) }
    }

    #[inline]
    pub(crate) fn matrix<'a, F: Float>(&self, packed: &'a [F]) -> MatrixView<'a, F> {
        let (rows, columns) = self.shape();
        MatrixView::new(&packed[self.offset..], rows, columns, self.stride)
    }

    #[inline]
    pub(crate) fn matrix_mut<'a, F: Float>(&self, packed: &'a mut [F]) -> MatrixViewMut<'a, F> {
        let (rows, columns) = self.shape();
        MatrixViewMut::new(&mut packed[self.offset..], rows, columns, self.stride)
    }

    /// Returns the matrix as the left factor of the forward pass, with one row per output.
    #[inline]
    pub(crate) fn forward_matrix<'a, F: Float>(&self, packed: &'a [F]) -> Left<'a, F> {
        let matrix = self.matrix(packed);
        if self.output_major { Left::Plain(matrix) } else { Left::Transposed(matrix) }
    }

    /// Returns the matrix as the left factor of the backward pass, with one row per input.
    #[inline]
    pub(crate) fn backward_matrix<'a, F: Float>(&self, packed: &'a [F]) -> Left<'a, F> {
        let matrix = self.matrix(packed);
        if self.output_major { Left::Transposed(matrix) } else { Left::Plain(matrix) }
    }
}

/// The positions of all weights. The biases come after all matrices, so that the L2 penalty covers
/// one contiguous range. The padding is zero, and stays zero because its gradient is zero.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) layers: Vec<Layer>,
    pub(crate) loss: Loss,
    /// Where the biases start in the packed weights.
    pub(crate) first_bias: usize,
    /// The length of the packed weights, including padding.
    pub(crate) length: usize,
    /// The number of weights and biases, without padding.
    pub(crate) weight_count: usize,
}

impl Layout {
    pub(crate) fn new<F: Float>(architecture: &Architecture, purpose: Purpose) -> Self {
        let lanes = lanes::count::<F>();
        let last = architecture.layers().len() - 1;
        let mut layers = Vec::new();
        let mut length = 0;
        for (index, (inputs, outputs)) in architecture.layers().enumerate() {
            let activation =
                if index == last { architecture.output } else { architecture.activation };
            // For rows shorter than four SIMD vectors, finding the zeros costs more than it saves.
            let sparse_deltas = activation == Activation::Relu && inputs >= 4 * lanes;
            let sparse_inputs =
                index > 0 && architecture.activation == Activation::Relu && outputs >= 4 * lanes;
            let output_major = match purpose {
                // Each nonzero input of a sparse row then selects one contiguous row of the matrix.
                Purpose::SparseTraining | Purpose::Prediction if index == 0 => false,
                Purpose::Prediction => outputs < lanes && inputs > outputs,
                _ if sparse_deltas != sparse_inputs => sparse_deltas,
                _ => inputs > outputs,
            };
            let (rows, columns) = if output_major { (outputs, inputs) } else { (inputs, outputs) };
            let stride = Matrix::<F>::stride_for(columns);
            let skips_zeros = if output_major { sparse_deltas } else { sparse_inputs };
            let offset = length;
            let biases = 0..0;
            layers.push(Layer {
                inputs,
                outputs,
                activation,
                output_major,
                skips_zeros,
                offset,
                stride,
                biases,
            });
            length += rows * stride;
        }
        let first_bias = length;
        for layer in &mut layers {
            layer.biases = length..length + lanes::padded::<F>(layer.outputs);
            length = layer.biases.end;
        }
        let loss = architecture.loss;
        let weight_count = architecture.weight_count();
        Self { layers, loss, first_bias, length, weight_count }
    }

    pub(crate) fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    pub(crate) fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs
    }

    /// Allocates packed weights, or a gradient, filled with zeros.
    pub(crate) fn zeros<F: Float>(&self) -> Matrix<F> {
        Matrix::zeros(1, self.length)
    }

    /// Copies flat weights into `packed`.
    pub(crate) fn pack<F: Float>(&self, flat: &[f64], packed: &mut [F]) {
        self.for_each_weight(|flat_index, packed_index| {
            packed[packed_index] = F::of(flat[flat_index])
        });
    }

    /// Copies `packed` into flat weights.
    pub(crate) fn unpack<F: Float>(&self, packed: &[F], flat: &mut [f64]) {
        self.for_each_weight(|flat_index, packed_index| {
            flat[flat_index] = packed[packed_index].widen()
        });
    }

    /// Converts packed weights to flat ones.
    pub(crate) fn flat<F: Float>(&self, packed: &[F]) -> Vec<f64> {
        let mut flat = vec![0.0; self.weight_count];
        self.unpack(packed, &mut flat);
        flat
    }

    /// Calls `visit` with the flat and the packed position of each weight and bias.
    #[inline]
    pub(crate) fn for_each_weight(&self, mut visit: impl FnMut(usize, usize)) {
        let mut flat_index = 0;
        for layer in &self.layers {
            let (input_step, output_step) =
                if layer.output_major { (1, layer.stride) } else { (layer.stride, 1) };
            for input in 0..layer.inputs {
                for output in 0..layer.outputs {
                    visit(
                        flat_index + output,
                        layer.offset + input * input_step + output * output_step,
                    );
                }
                flat_index += layer.outputs;
            }
            for output in 0..layer.outputs {
                visit(flat_index + output, layer.biases.start + output);
            }
            flat_index += layer.outputs;
        }
    }

    /// Returns `l2 / 2` times the sum of the squared weights, excluding the biases.
    pub(crate) fn penalty<F: Float>(&self, packed: &[F], l2: f64) -> f64 {
        let weights = &packed[..self.first_bias];
        if l2 > 0.0 {
            l2 / 2.0 * faultwise_math::vector::dot(weights, weights).widen()
        } else {
            0.0
        }
    }
}
