//! Where the weights lie while a network runs: padded, and each layer turned the way that is fastest.

use std::ops::Range;

use faultwise_math::product::Left;
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, lanes};

use crate::{Activation, Architecture, Loss};

/// What a layout is made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    DenseTraining,
    SparseTraining,
    /// Dense or sparse rows, in blocks or one at a time.
    Prediction,
}

/// One layer of weights.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) activation: Activation,
    /// Whether the matrix has a row for each output, not for each input.
    pub(crate) by_output: bool,
    /// Whether the factors of the gradient's rows come from ReLUs, and so are zero half the time.
    pub(crate) skips_zeros: bool,
    offset: usize,
    pub(crate) stride: usize,
    /// Padded to whole vectors.
    pub(crate) biases: Range<usize>,
}

impl Layer {
    /// The rows and columns of the matrix.
    #[inline]
    pub(crate) fn shape(&self) -> (usize, usize) {
        if self.by_output { (self.outputs, self.inputs) } else { (self.inputs, self.outputs) }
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

    /// The matrix as it takes inputs to outputs if `forwards`, or else outputs to inputs.
    #[inline]
    pub(crate) fn operator<'a, F: Float>(&self, packed: &'a [F], forwards: bool) -> Left<'a, F> {
        let matrix = self.matrix(packed);
        if self.by_output == forwards { Left::Plain(matrix) } else { Left::Transposed(matrix) }
    }
}

/// All matrices, and after them all biases, so that the L2 penalty covers one stretch. The padding
/// is zero, and stays so because its gradient is.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) layers: Vec<Layer>,
    pub(crate) loss: Loss,
    pub(crate) first_bias: usize,
    pub(crate) length: usize,
    /// Without padding.
    pub(crate) weight_count: usize,
}

impl Layout {
    pub(crate) fn new<F: Float>(architecture: &Architecture, purpose: Purpose) -> Self {
        let (lanes, last) = (lanes::count::<F>(), architecture.layers().len() - 1);
        let (mut layers, mut length) = (Vec::new(), 0);
        for (index, (inputs, outputs)) in architecture.layers().enumerate() {
            let activation =
                if index == last { architecture.output } else { architecture.activation };
            // Below four vectors a row, finding the zeros costs more than it saves.
            let sparse_errors = activation == Activation::Relu && inputs >= 4 * lanes;
            let sparse_inputs =
                index > 0 && architecture.activation == Activation::Relu && outputs >= 4 * lanes;
            let by_output = match purpose {
                // A sparse row picks whole rows of the matrix.
                Purpose::SparseTraining | Purpose::Prediction if index == 0 => false,
                Purpose::Prediction => outputs < lanes && inputs > outputs,
                _ if sparse_errors != sparse_inputs => sparse_errors,
                _ => inputs > outputs,
            };
            let (rows, columns) = if by_output { (outputs, inputs) } else { (inputs, outputs) };
            let stride = Matrix::<F>::stride_for(columns);
            let skips_zeros = if by_output { sparse_errors } else { sparse_inputs };
            let (offset, biases) = (length, 0..0);
            layers.push(Layer {
                inputs,
                outputs,
                activation,
                by_output,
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
        let (loss, weight_count) = (architecture.loss, architecture.weight_count());
        Self { layers, loss, first_bias, length, weight_count }
    }

    pub(crate) fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    pub(crate) fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs
    }

    pub(crate) fn zeros<F: Float>(&self) -> Matrix<F> {
        Matrix::zeros(1, self.length)
    }

    /// Copies flat weights into `packed`.
    pub(crate) fn pack<F: Float>(&self, flat: &[f64], packed: &mut [F]) {
        self.each_weight(|at, place| packed[place] = F::of(flat[at]));
    }

    /// Copies `packed` into flat weights.
    pub(crate) fn unpack<F: Float>(&self, packed: &[F], flat: &mut [f64]) {
        self.each_weight(|at, place| flat[at] = packed[place].widen());
    }

    pub(crate) fn flat<F: Float>(&self, packed: &[F]) -> Vec<f64> {
        let mut flat = vec![0.0; self.weight_count];
        self.unpack(packed, &mut flat);
        flat
    }

    /// Calls `visit` with the flat and the packed position of each weight and bias.
    #[inline]
    pub(crate) fn each_weight(&self, mut visit: impl FnMut(usize, usize)) {
        let mut at = 0;
        for layer in &self.layers {
            let (input_step, output_step) =
                if layer.by_output { (1, layer.stride) } else { (layer.stride, 1) };
            for input in 0..layer.inputs {
                for output in 0..layer.outputs {
                    visit(at + output, layer.offset + input * input_step + output * output_step);
                }
                at += layer.outputs;
            }
            (0..layer.outputs).for_each(|output| visit(at + output, layer.biases.start + output));
            at += layer.outputs;
        }
    }

    /// `l2` / 2 times the sum of the squared weights, biases left out.
    pub(crate) fn penalty<F: Float>(&self, packed: &[F], l2: f64) -> f64 {
        let weights = &packed[..self.first_bias];
        if l2 > 0.0 {
            l2 / 2.0 * faultwise_math::vector::dot(weights, weights).widen()
        } else {
            0.0
        }
    }
}
