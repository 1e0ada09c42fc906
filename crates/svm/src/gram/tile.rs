//! A reusable buffer for a *tile*: the kernel values between a batch of query rows and a block of
//! target rows.

use std::any::Any;

use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut};

use super::KernelEngine;

/// The values of the last tile that was computed.
pub(super) struct Tile<E: KernelEngine> {
    values: Matrix<E::Float>,
    /// The values rounded to `f32`. It is allocated only if the engine works in `f64`.
    rounded: Option<Matrix<f32>>,
}

impl<E: KernelEngine> Tile<E> {
    pub(super) fn new(max_queries: usize, max_targets: usize) -> Self {
        Self { values: Matrix::zeros(max_queries, max_targets), rounded: None }
    }

    /// Computes the values in the engine's own precision. The batch and the block each come with
    /// their number of rows.
    pub(super) fn compute_unrounded(
        &mut self,
        engine: &E,
        (batch, queries): (&E::Batch, usize),
        (block, targets): (&E::Block, usize),
    ) -> MatrixView<'_, E::Float> {
        engine.compute_tile(batch, block, top_left(&mut self.values, queries, targets));
        self.values.view().row_range(0..queries).narrowed(targets)
    }

    /// Computes the values and rounds them to `f32`. Like LIBSVM, the solver takes them in that
    /// precision, which halves the memory that the cache needs.
    pub(super) fn compute(
        &mut self,
        engine: &E,
        (batch, queries): (&E::Batch, usize),
        (block, targets): (&E::Block, usize),
    ) -> MatrixView<'_, f32> {
        self.compute_unrounded(engine, (batch, queries), (block, targets));
        if let Some(values) = (&self.values as &dyn Any).downcast_ref::<Matrix<f32>>() {
            return values.view().row_range(0..queries).narrowed(targets);
        }
        let values = self.values.view();
        let rounded =
            self.rounded.get_or_insert_with(|| Matrix::zeros(values.rows(), values.columns()));
        let mut out = top_left(rounded, queries, targets);
        for query in 0..queries {
            for (rounded, value) in out.row(query).iter_mut().zip(values.row(query)) {
                *rounded = value.widen() as f32;
            }
        }
        rounded.view().row_range(0..queries).narrowed(targets)
    }
}

/// A view of the first `rows` rows and `columns` columns of `matrix`.
fn top_left<F: Float>(matrix: &mut Matrix<F>, rows: usize, columns: usize) -> MatrixViewMut<'_, F> {
    matrix.view_mut().row_range(0..rows).narrowed(columns)
}
