//! A common view of dense and sparse input matrices.

use ndarray::{ArrayBase, ArrayView2, Data, Ix2};

use crate::{Float, SparseRows};

/// An input matrix with one row per sample: a two-dimensional array of any layout, [`SparseRows`],
/// or a reference to either.
pub trait Inputs {
    /// The precision of the cells.
    type Float: Float;

    /// Borrows the matrix.
    fn input_view(&self) -> InputView<'_, Self::Float>;
}

/// A borrowed input matrix.
#[derive(Clone, Copy, Debug)]
pub enum InputView<'a, F> {
    /// Every cell is stored.
    Dense(ArrayView2<'a, F>),
    /// Only the nonzero cells are stored.
    Sparse(&'a SparseRows<F>),
}

impl<F: Float, S: Data<Elem = F>> Inputs for ArrayBase<S, Ix2> {
    type Float = F;

    fn input_view(&self) -> InputView<'_, F> {
        InputView::Dense(self.view())
    }
}

impl<F: Float> Inputs for SparseRows<F> {
    type Float = F;

    fn input_view(&self) -> InputView<'_, F> {
        InputView::Sparse(self)
    }
}

impl<T: Inputs + ?Sized> Inputs for &T {
    type Float = T::Float;

    fn input_view(&self) -> InputView<'_, T::Float> {
        (**self).input_view()
    }
}
