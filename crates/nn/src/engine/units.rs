//! Activation functions over a block, and their derivatives. Rows here are whole vectors long.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, MatrixView, MatrixViewMut, vectorized};

use crate::Activation;

/// Evaluates `$work` with `$known` a constant, so that its loops are compiled for each activation.
macro_rules! specialized {
    ($activation:expr, $known:ident => $work:expr) => {
        specialized!(@ $activation, $known, $work; Linear, Logistic, Tanh, Relu)
    };
    (@ $activation:expr, $known:ident, $work:expr; $($kind:ident),*) => {
        match $activation {$(
            Activation::$kind => {
                const $known: Activation = Activation::$kind;
                $work
            }
        )*}
    };
}

#[inline(always)]
fn value<F: Float, S: Simd>(simd: S, activation: Activation, sum: Lanes<F, S>) -> Lanes<F, S> {
    match activation {
        Activation::Linear => sum,
        Activation::Logistic => lanes::logistic::<F, S>(simd, sum),
        Activation::Tanh => lanes::tanh::<F, S>(simd, sum),
        // In this order of operands, NaN stays NaN.
        Activation::Relu => splat::<F, S>(simd, 0.0).max(sum),
    }
}

/// `error` times the derivative of a unit that gave `value`.
#[inline(always)]
fn back<F: Float, S: Simd>(
    simd: S,
    activation: Activation,
    value: Lanes<F, S>,
    error: Lanes<F, S>,
) -> Lanes<F, S> {
    let (zero, one) = (splat::<F, S>(simd, 0.0), splat::<F, S>(simd, 1.0));
    match activation {
        Activation::Linear => error,
        Activation::Logistic => lanes::flush_to_zero::<F, S>(simd, error * (value * (one - value))),
        Activation::Tanh => error * (-value).mul_add(value, one),
        // Selecting the error itself would compile to a masked store, which AMD's CPUs do slowly.
        Activation::Relu => error * value.simd_gt(zero).select(one, zero),
    }
}

/// Turns the sums in `units` into their values.
pub(crate) fn activate<F: Float>(activation: Activation, units: MatrixViewMut<'_, F>) {
    if activation != Activation::Linear {
        vectorized!(simd => specialized!(activation, KNOWN => activate_on(simd, KNOWN, units)));
    }
}

#[inline(always)]
fn activate_on<F: Float, S: Simd>(
    simd: S,
    activation: Activation,
    mut units: MatrixViewMut<'_, F>,
) {
    for unit in 0..units.view().rows() {
        for cells in units.row(unit).chunks_exact_mut(Lanes::<F, S>::LEN) {
            store::<F, S>(value::<F, S>(simd, activation, load(simd, cells)), cells);
        }
    }
}

/// Takes `errors` from the units' values to their sums, and puts each unit's total, which is the
/// gradient of its bias, into `totals`, or adds it if `add`.
pub(super) fn differentiate<F: Float>(
    activation: Activation,
    values: MatrixView<'_, F>,
    errors: MatrixViewMut<'_, F>,
    add: bool,
    totals: &mut [F],
) {
    vectorized!(simd => specialized!(activation, KNOWN => {
        differentiate_on(simd, KNOWN, values, errors, add, totals);
    }));
}

#[inline(always)]
fn differentiate_on<F: Float, S: Simd>(
    simd: S,
    activation: Activation,
    values: MatrixView<'_, F>,
    mut errors: MatrixViewMut<'_, F>,
    add: bool,
    totals: &mut [F],
) {
    let lanes = Lanes::<F, S>::LEN;
    for (unit, total) in totals[..values.rows()].iter_mut().enumerate() {
        let mut sum = splat::<F, S>(simd, 0.0);
        let pairs =
            errors.row(unit).chunks_exact_mut(lanes).zip(values.row(unit).chunks_exact(lanes));
        for (cells, value) in pairs {
            let error = back::<F, S>(simd, activation, load(simd, value), load(simd, cells));
            store::<F, S>(error, cells);
            sum += error;
        }
        *total = if add { *total + sum.reduce_sum() } else { sum.reduce_sum() };
    }
}
