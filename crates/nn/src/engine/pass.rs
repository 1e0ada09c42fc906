//! The forward pass and backpropagation for one block of rows.
//!
//! A *delta* is the derivative of the loss with respect to a unit's output or weighted sum.

use faultwise_math::product::{
    Factors, Left, Start, combine_rows, multiply, multiply_rows, multiply_skipping_zeros,
};
use faultwise_math::vector::add_scaled;
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, SparseRows, lanes, transpose};

use super::activations::{activate, differentiate};
use super::layout::{Layer, Layout};

/// The input of the first layer.
#[derive(Clone, Copy)]
pub(super) struct PassInput<'a, F> {
    pub(super) rows: &'a [usize],
    /// One column per row. It is unused if `sparse` is set.
    pub(super) dense: MatrixView<'a, F>,
    pub(super) sparse: Option<&'a SparseRows<F>>,
}

impl<F: Float> PassInput<'_, F> {
    /// Returns the number of rows, rounded up to the SIMD width.
    #[inline]
    pub(super) fn lanes(&self) -> usize {
        lanes::padded::<F>(self.rows.len())
    }
}

/// The buffers for one block. Their matrices have one row per unit and one column per sample.
pub(super) struct Pass<F> {
    /// The output of each layer.
    activations: Vec<Matrix<F>>,
    /// The deltas of the current layer in the backward pass, and a buffer for those of the next.
    deltas: [Matrix<F>; 2],
    /// For each layer, a buffer with one row per sample. It is allocated on first use.
    transposed: Vec<Matrix<F>>,
    capacity: usize,
    /// Whether the caller zeroes the first layer's gradient. For sparse inputs it knows which few
    /// rows need that.
    pub(super) caller_zeroes_gradient: bool,
}

impl<F: Float> Pass<F> {
    pub(super) fn new(layout: &Layout, capacity: usize) -> Self {
        let capacity = lanes::padded::<F>(capacity);
        let widths = || layout.layers.iter().map(|layer| layer.outputs);
        let widest = widths().max().unwrap_or(0);
        Self {
            activations: widths().map(|width| Matrix::zeros(width, capacity)).collect(),
            deltas: [(); 2].map(|()| Matrix::zeros(widest, capacity)),
            transposed: widths().map(|_| Matrix::zeros(0, 0)).collect(),
            capacity,
            caller_zeroes_gradient: false,
        }
    }

    /// Computes the activations of every layer.
    pub(super) fn forward(&mut self, layout: &Layout, weights: &[F], pass_input: PassInput<'_, F>) {
        let lanes = pass_input.lanes();
        for (index, layer) in layout.layers.iter().enumerate() {
            let (earlier, later) = self.activations.split_at_mut(index);
            let mut activations = later[0].view_mut().narrowed(lanes);
            let biases = &weights[layer.biases.clone()];
            if index == 0
                && let Some(table) = pass_input.sparse
            {
                let mut sums =
                    ensure_allocated(&mut self.transposed[0], self.capacity, biases.len());
                for (lane, &row) in pass_input.rows.iter().enumerate() {
                    sums.row(lane).copy_from_slice(biases);
                    combine_rows(
                        Factors::Sparse(table.row(row)),
                        layer.matrix(weights),
                        sums.row(lane),
                    );
                }
                transpose(sums.view(), activations.reborrow().narrowed(pass_input.rows.len()));
            } else {
                let inputs = earlier.last().map_or(pass_input.dense, Matrix::view).narrowed(lanes);
                multiply(
                    layer.forward_matrix(weights),
                    inputs,
                    Start::PerRow(biases),
                    activations.reborrow(),
                );
            }
            activate(layer.activation, activations);
        }
    }

    /// Returns the last layer's outputs, and the buffer that must receive their deltas before the
    /// backward pass.
    #[inline]
    pub(super) fn outputs(&mut self, lanes: usize) -> (MatrixView<'_, F>, MatrixViewMut<'_, F>) {
        let outputs = self.activations[self.activations.len() - 1].view().narrowed(lanes);
        (outputs, self.deltas[0].view_mut().row_range(0..outputs.rows()).narrowed(lanes))
    }

    /// Propagates the output deltas back through the layers. It writes the gradient of the biases
    /// to `gradient`, or adds it if `add`. The gradient of each layer's matrix is left to `visit`.
    #[inline]
    pub(super) fn backpropagate(
        &mut self,
        (layout, weights): (&Layout, &[F]),
        pass_input: PassInput<'_, F>,
        add: bool,
        gradient: &mut [F],
        mut visit: impl FnMut(LayerDeltas<'_, F>, &mut [F]),
    ) {
        let lanes = pass_input.lanes();
        let [mut current, mut next] = self.deltas.each_mut();
        for (index, layer) in layout.layers.iter().enumerate().rev() {
            let mut deltas = current.view_mut().row_range(0..layer.outputs).narrowed(lanes);
            let activations = self.activations[index].view().narrowed(lanes);
            differentiate(
                layer.activation,
                activations,
                deltas.reborrow(),
                add,
                &mut gradient[layer.biases.clone()],
            );
            let deltas = deltas.view();
            let capacity = self.capacity;
            let inputs = self.activations[..index]
                .last()
                .map_or(pass_input.dense, Matrix::view)
                .narrowed(lanes);
            let buffer = &mut self.transposed[index];
            visit(LayerDeltas { index, layer, inputs, deltas, buffer, capacity }, gradient);
            if index > 0 {
                let earlier = next.view_mut().row_range(0..layer.inputs).narrowed(lanes);
                multiply(layer.backward_matrix(weights), deltas, Start::Zero, earlier);
                std::mem::swap(&mut current, &mut next);
            }
        }
    }

    /// Computes the gradient from the output deltas. It overwrites `gradient`, or adds to it if
    /// `add`.
    pub(super) fn backward(
        &mut self,
        network: (&Layout, &[F]),
        pass_input: PassInput<'_, F>,
        add: bool,
        gradient: &mut [F],
    ) {
        let add_sparse = add || self.caller_zeroes_gradient;
        self.backpropagate(network, pass_input, add, gradient, |step, gradient| {
            let out = step.layer.matrix_mut(gradient);
            match (pass_input.sparse, step.index) {
                (Some(table), 0) => step.sparse_gradient(table, pass_input.rows, add_sparse, out),
                _ => step.dense_gradient(pass_input.rows.len(), add, out),
            }
        });
    }
}

/// The inputs and deltas of one layer, from which the gradient of its matrix follows.
pub(super) struct LayerDeltas<'a, F> {
    pub(super) index: usize,
    pub(super) layer: &'a Layer,
    pub(super) inputs: MatrixView<'a, F>,
    /// The derivatives of the loss with respect to the layer's weighted sums. They are zero in
    /// unused lanes.
    pub(super) deltas: MatrixView<'a, F>,
    buffer: &'a mut Matrix<F>,
    capacity: usize,
}

impl<F: Float> LayerDeltas<'_, F> {
    /// Writes the gradient of the layer's matrix to `out`, or adds it if `add`.
    #[inline]
    fn dense_gradient(self, rows: usize, add: bool, out: MatrixViewMut<'_, F>) {
        let (row_factor, column_factor) = if self.layer.output_major {
            (self.deltas, self.inputs)
        } else {
            (self.inputs, self.deltas)
        };
        // The gradient can be computed as dot products or as outer products. The costs count SIMD
        // operations: dot products pay for summing their lanes, and outer products for padding and
        // for transposing one factor.
        let lanes = lanes::count::<F>();
        let dot_product_cost =
            row_factor.rows() * column_factor.rows() * (row_factor.columns() + 6 * lanes);
        let outer_product_cost = (row_factor.rows() * lanes::padded::<F>(column_factor.rows())
            + column_factor.rows() * lanes)
            * rows;
        let outer_product_cost =
            if self.layer.skips_zeros { outer_product_cost * 2 / 3 } else { outer_product_cost };
        if dot_product_cost < outer_product_cost {
            multiply_rows(row_factor, column_factor, add, out);
            return;
        }
        let mut transposed =
            ensure_allocated(self.buffer, self.capacity, column_factor.rows()).row_range(0..rows);
        transpose(column_factor, transposed.reborrow());
        if self.layer.skips_zeros {
            multiply_skipping_zeros(row_factor.narrowed(rows), transposed.view(), add, out);
        } else {
            let start = if add { Start::Existing } else { Start::Zero };
            multiply(Left::Plain(row_factor.narrowed(rows)), transposed.view(), start, out);
        }
    }

    /// Computes the gradient of the first layer's matrix from sparse inputs.
    fn sparse_gradient(
        self,
        table: &SparseRows<F>,
        rows: &[usize],
        add: bool,
        mut out: MatrixViewMut<'_, F>,
    ) {
        let outputs = self.layer.outputs;
        let mut deltas = ensure_allocated(self.buffer, self.capacity, self.layer.biases.len())
            .row_range(0..rows.len())
            .narrowed(outputs);
        transpose(self.deltas, deltas.reborrow());
        if !add {
            for input in 0..self.layer.inputs {
                out.row(input).fill(F::zero());
            }
        }
        for (lane, &row) in rows.iter().enumerate() {
            for (input, value) in table.row(row).iter() {
                add_scaled(out.row(input), value, deltas.view().row(lane));
            }
        }
    }
}

/// Allocates `buffer` on first use. The shape must be the same on every call.
#[inline]
fn ensure_allocated<F: Float>(
    buffer: &mut Matrix<F>,
    rows: usize,
    columns: usize,
) -> MatrixViewMut<'_, F> {
    if buffer.cells().is_empty() {
        *buffer = Matrix::zeros(rows, columns);
    }
    buffer.view_mut()
}
