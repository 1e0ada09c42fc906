//! Room for the values of one batch against one block.

use std::any::Any;

use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut};

use super::Engine;

pub(super) struct Tile<E: Engine> {
    computed: Matrix<E::Float>,
    narrowed: Option<Matrix<f32>>,
}

impl<E: Engine> Tile<E> {
    pub(super) fn new(rows: usize, targets: usize) -> Self {
        Self { computed: Matrix::zeros(rows, targets), narrowed: None }
    }

    pub(super) fn fill_unrounded(
        &mut self,
        engine: &E,
        (batch, rows): (&E::Batch, usize),
        (block, width): (&E::Block, usize),
    ) -> MatrixView<'_, E::Float> {
        engine.fill(batch, block, corner(&mut self.computed, rows, width));
        self.computed.view().row_range(0..rows).narrowed(width)
    }

    /// The values in `f32`, in which the solver takes them, as LIBSVM's does, to halve the cache.
    pub(super) fn fill(
        &mut self,
        engine: &E,
        (batch, rows): (&E::Batch, usize),
        (block, width): (&E::Block, usize),
    ) -> MatrixView<'_, f32> {
        self.fill_unrounded(engine, (batch, rows), (block, width));
        let computed = self.computed.view();
        let single = (&self.computed as &dyn Any).downcast_ref().unwrap_or_else(|| {
            let room = || Matrix::zeros(computed.rows(), computed.columns());
            let narrowed = self.narrowed.get_or_insert_with(room);
            let mut cells = corner(narrowed, rows, width);
            for row in 0..rows {
                let pairs = cells.row(row).iter_mut().zip(computed.row(row));
                pairs.for_each(|(cell, value)| *cell = value.widen() as f32);
            }
            narrowed
        });
        single.view().row_range(0..rows).narrowed(width)
    }
}

fn corner<F: Float>(matrix: &mut Matrix<F>, rows: usize, width: usize) -> MatrixViewMut<'_, F> {
    matrix.view_mut().row_range(0..rows).narrowed(width)
}
