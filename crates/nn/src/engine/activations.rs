//! Activation functions and their derivatives over a block. Matrix rows must be a multiple of the
//! SIMD width long.
//!
//! A *block* is a group of samples that are processed together. Its matrices have a row for each
//! unit and a column for each sample. A *delta* is a derivative of the loss.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, MatrixView, MatrixViewMut, vectorized};

use crate::Activation;

/// Evaluates `$work` with the activation as the compile-time constant `$constant`, so that its
/// loops are specialized for each activation.
macro_rules! specialized {
    ($activation:expr, $constant:ident => $work:expr) => {
        specialized!(@ $activation, $constant, $work; Linear, Logistic, Tanh, Relu)
    };
    (@ $activation:expr, $constant:ident, $work:expr; $($kind:ident),*) => {
        match $activation {$(
            Activation::$kind => {
                const $constant: Activation = Activation::$kind;
                $work
            }
        )*}
    };
}

/// Applies the activation function to one SIMD vector of weighted sums.
#[inline(always)]
fn apply<F: Float, S: Simd>(simd: S, activation: Activation, sum: Lanes<F, S>) -> Lanes<F, S> {
    match activation {
        Activation::Linear => sum,
        Activation::Logistic => lanes::logistic::<F, S>(simd, sum),
        Activation::Tanh => lanes::tanh::<F, S>(simd, sum),
        // This order of operands makes `max` propagate NaN.
        Activation::Relu => splat::<F, S>(simd, 0.0).max(sum),
    }
}

/// Multiplies `delta` by the activation function's derivative, given the function's output `value`.
#[inline(always)]
fn backpropagate<F: Float, S: Simd>(
    simd: S,
    activation: Activation,
    value: Lanes<F, S>,
    delta: Lanes<F, S>,
) -> Lanes<F, S> {
    let zero = splat::<F, S>(simd, 0.0);
    let one = splat::<F, S>(simd, 1.0);
    match activation {
        Activation::Linear => delta,
        Activation::Logistic => lanes::flush_to_zero::<F, S>(simd, delta * (value * (one - value))),
        Activation::Tanh => delta * (-value).mul_add(value, one),
        // Selecting the delta itself would compile to a masked store, which is slow on AMD CPUs.
        Activation::Relu => delta * value.simd_gt(zero).select(one, zero),
    }
}

/// Applies the activation function to the weighted sums in `units`, in place.
pub(crate) fn activate<F: Float>(activation: Activation, units: MatrixViewMut<'_, F>) {
    if activation != Activation::Linear {
        vectorized!(simd => specialized!(activation, ACTIVATION => activate_simd(simd, ACTIVATION, units)));
    }
}

#[inline(always)]
fn activate_simd<F: Float, S: Simd>(
    simd: S,
    activation: Activation,
    mut units: MatrixViewMut<'_, F>,
) {
    for unit in 0..units.view().rows() {
        for cells in units.row(unit).chunks_exact_mut(Lanes::<F, S>::LEN) {
            store::<F, S>(apply::<F, S>(simd, activation, load(simd, cells)), cells);
        }
    }
}

/// Converts `deltas` from derivatives with respect to the units' outputs to derivatives with
/// respect to their weighted sums. Each unit's total is the gradient of its bias, and is written to
/// `bias_gradient`, or added to it if `add`.
pub(super) fn differentiate<F: Float>(
    activation: Activation,
    values: MatrixView<'_, F>,
    deltas: MatrixViewMut<'_, F>,
    add: bool,
    bias_gradient: &mut [F],
) {
    vectorized!(simd => specialized!(activation, ACTIVATION => {
        differentiate_simd(simd, ACTIVATION, values, deltas, add, bias_gradient);
    }));
}

#[inline(always)]
fn differentiate_simd<F: Float, S: Simd>(
    simd: S,
    activation: Activation,
    values: MatrixView<'_, F>,
    mut deltas: MatrixViewMut<'_, F>,
    add: bool,
    bias_gradient: &mut [F],
) {
    let lanes = Lanes::<F, S>::LEN;
    for (unit, total) in bias_gradient[..values.rows()].iter_mut().enumerate() {
        let mut sum = splat::<F, S>(simd, 0.0);
        let pairs =
            deltas.row(unit).chunks_exact_mut(lanes).zip(values.row(unit).chunks_exact(lanes));
        for (cells, value) in pairs {
            let delta =
                backpropagate::<F, S>(simd, activation, load(simd, value), load(simd, cells));
            store::<F, S>(delta, cells);
            sum += delta;
        }
        *total = if add { *total + sum.reduce_sum() } else { sum.reduce_sum() };
    }
}
