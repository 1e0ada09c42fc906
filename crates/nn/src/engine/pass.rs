//! One block's way through the layers and back.

use faultwise_math::product::{
    Factors, Left, Start, combine_rows, multiply, multiply_rows, multiply_skipping_zeros,
};
use faultwise_math::vector::add_scaled;
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, SparseRows, lanes, transpose};

use super::layout::{Layer, Layout};
use super::units::{activate, differentiate};

/// What enters the first layer.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a, F> {
    pub(super) rows: &'a [usize],
    /// A column for each row, unless `sparse` is set.
    pub(super) dense: MatrixView<'a, F>,
    pub(super) sparse: Option<&'a SparseRows<F>>,
}

impl<F: Float> Entry<'_, F> {
    /// The rows, and the idle lanes that fill their last vector.
    #[inline]
    pub(super) fn lanes(&self) -> usize {
        lanes::padded::<F>(self.rows.len())
    }
}

/// The memory for one block. Each matrix has a row for each unit and a column for each row of data.
pub(super) struct Pass<F> {
    /// What each layer gave.
    values: Vec<Matrix<F>>,
    /// The derivatives of the loss at the layer that the way back has reached, and room for the next.
    errors: [Matrix<F>; 2],
    /// For each layer, a matrix with a row for each row of data, made when first needed.
    turned: Vec<Matrix<F>>,
    capacity: usize,
    /// Whether the caller zeroes the first matrix of a sparse gradient, knowing which rows need it.
    pub(super) finds_zeros: bool,
}

impl<F: Float> Pass<F> {
    pub(super) fn new(layout: &Layout, capacity: usize) -> Self {
        let capacity = lanes::padded::<F>(capacity);
        let widths = || layout.layers.iter().map(|layer| layer.outputs);
        let widest = widths().max().unwrap_or(0);
        Self {
            values: widths().map(|width| Matrix::zeros(width, capacity)).collect(),
            errors: [(); 2].map(|()| Matrix::zeros(widest, capacity)),
            turned: widths().map(|_| Matrix::zeros(0, 0)).collect(),
            capacity,
            finds_zeros: false,
        }
    }

    pub(super) fn forward(&mut self, layout: &Layout, weights: &[F], entry: Entry<'_, F>) {
        let lanes = entry.lanes();
        for (index, layer) in layout.layers.iter().enumerate() {
            let (earlier, later) = self.values.split_at_mut(index);
            let mut values = later[0].view_mut().narrowed(lanes);
            let biases = &weights[layer.biases.clone()];
            if let (Some(table), 0) = (entry.sparse, index) {
                let mut sums = turned(&mut self.turned[0], self.capacity, biases.len());
                for (lane, &row) in entry.rows.iter().enumerate() {
                    sums.row(lane).copy_from_slice(biases);
                    combine_rows(
                        Factors::Sparse(table.row(row)),
                        layer.matrix(weights),
                        sums.row(lane),
                    );
                }
                transpose(sums.view(), values.reborrow().narrowed(entry.rows.len()));
            } else {
                let inputs = earlier.last().map_or(entry.dense, Matrix::view).narrowed(lanes);
                multiply(
                    layer.operator(weights, true),
                    inputs,
                    Start::PerRow(biases),
                    values.reborrow(),
                );
            }
            activate(layer.activation, values);
        }
    }

    /// The last layer's values, and where their errors go before the way back.
    #[inline]
    pub(super) fn outputs(&mut self, lanes: usize) -> (MatrixView<'_, F>, MatrixViewMut<'_, F>) {
        let outputs = self.values[self.values.len() - 1].view().narrowed(lanes);
        (outputs, self.errors[0].view_mut().row_range(0..outputs.rows()).narrowed(lanes))
    }

    /// Takes the outputs' errors back through the layers. It writes the gradient of the biases to
    /// `gradient`, or adds it if `add`, and leaves each layer's matrix to `visit`.
    #[inline]
    pub(super) fn walk_back(
        &mut self,
        (layout, weights): (&Layout, &[F]),
        entry: Entry<'_, F>,
        add: bool,
        gradient: &mut [F],
        mut visit: impl FnMut(Reached<'_, F>, &mut [F]),
    ) {
        let lanes = entry.lanes();
        let [mut here, mut next] = self.errors.each_mut();
        for (index, layer) in layout.layers.iter().enumerate().rev() {
            let mut errors = here.view_mut().row_range(0..layer.outputs).narrowed(lanes);
            let values = self.values[index].view().narrowed(lanes);
            differentiate(
                layer.activation,
                values,
                errors.reborrow(),
                add,
                &mut gradient[layer.biases.clone()],
            );
            let (errors, capacity) = (errors.view(), self.capacity);
            let inputs =
                self.values[..index].last().map_or(entry.dense, Matrix::view).narrowed(lanes);
            let spare = &mut self.turned[index];
            visit(Reached { index, layer, inputs, errors, spare, capacity }, gradient);
            if index > 0 {
                let earlier = next.view_mut().row_range(0..layer.inputs).narrowed(lanes);
                multiply(layer.operator(weights, false), errors, Start::Zero, earlier);
                std::mem::swap(&mut here, &mut next);
            }
        }
    }

    /// Writes the gradient that follows from the outputs' errors, or adds it if `add`.
    pub(super) fn backward(
        &mut self,
        network: (&Layout, &[F]),
        entry: Entry<'_, F>,
        add: bool,
        gradient: &mut [F],
    ) {
        let add_sparse = add || self.finds_zeros;
        self.walk_back(network, entry, add, gradient, |reached, gradient| {
            let out = reached.layer.matrix_mut(gradient);
            match (entry.sparse, reached.index) {
                (Some(table), 0) => reached.sparse_gradient(table, entry.rows, add_sparse, out),
                _ => reached.dense_gradient(entry.rows.len(), add, out),
            }
        });
    }
}

/// A layer that the way back has reached.
pub(super) struct Reached<'a, F> {
    pub(super) index: usize,
    pub(super) layer: &'a Layer,
    pub(super) inputs: MatrixView<'a, F>,
    /// The derivatives by the layer's sums. Zero in idle lanes.
    pub(super) errors: MatrixView<'a, F>,
    spare: &'a mut Matrix<F>,
    capacity: usize,
}

impl<F: Float> Reached<'_, F> {
    #[inline]
    fn dense_gradient(self, rows: usize, add: bool, out: MatrixViewMut<'_, F>) {
        let (down, across) = if self.layer.by_output {
            (self.errors, self.inputs)
        } else {
            (self.inputs, self.errors)
        };
        // Counted in vector operations: dot products pay for adding up their lanes, and outer
        // products for their padding and for turning one factor.
        let lanes = lanes::count::<F>();
        let by_dots = down.rows() * across.rows() * (down.columns() + 6 * lanes);
        let by_outers =
            (down.rows() * lanes::padded::<F>(across.rows()) + across.rows() * lanes) * rows;
        if by_dots < if self.layer.skips_zeros { by_outers * 2 / 3 } else { by_outers } {
            return multiply_rows(down, across, add, out);
        }
        let mut turned = turned(self.spare, self.capacity, across.rows()).row_range(0..rows);
        transpose(across, turned.reborrow());
        if self.layer.skips_zeros {
            multiply_skipping_zeros(down.narrowed(rows), turned.view(), add, out);
        } else {
            let start = if add { Start::Existing } else { Start::Zero };
            multiply(Left::Plain(down.narrowed(rows)), turned.view(), start, out);
        }
    }

    fn sparse_gradient(
        self,
        table: &SparseRows<F>,
        rows: &[usize],
        add: bool,
        mut out: MatrixViewMut<'_, F>,
    ) {
        let outputs = self.layer.outputs;
        let mut errors = turned(self.spare, self.capacity, self.layer.biases.len())
            .row_range(0..rows.len())
            .narrowed(outputs);
        transpose(self.errors, errors.reborrow());
        if !add {
            (0..self.layer.inputs).for_each(|input| out.row(input).fill(F::zero()));
        }
        for (lane, &row) in rows.iter().enumerate() {
            for (input, value) in table.row(row).iter() {
                add_scaled(out.row(input), value, errors.view().row(lane));
            }
        }
    }
}

/// `spare` with this shape, which is the same on every call.
#[inline]
fn turned<F: Float>(spare: &mut Matrix<F>, rows: usize, columns: usize) -> MatrixViewMut<'_, F> {
    if spare.cells().is_empty() {
        *spare = Matrix::zeros(rows, columns);
    }
    spare.view_mut()
}
