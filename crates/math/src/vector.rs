//! Kernels on plain slices.

use fearless_simd::prelude::*;

use crate::lanes::{Lanes, load, splat};
use crate::{Float, vectorized};

/// The sum of the products of `a` and `b`.
///
/// # Panics
/// Their lengths differ.
pub fn dot<F: Float>(a: &[F], b: &[F]) -> F {
    assert_eq!(a.len(), b.len(), "the vectors of a dot product must be equally long");
    vectorized!(simd => dot_on(simd, a, b))
}

/// [`dot`], for use inside [`vectorized!`](crate::vectorized).
#[inline(always)]
pub(crate) fn dot_on<F: Float, S: Simd>(simd: S, a: &[F], b: &[F]) -> F {
    let (lanes, b) = (Lanes::<F, S>::LEN, &b[..a.len()]);
    // Four sums, because each has to wait for its last addition.
    let mut sums = [splat::<F, S>(simd, 0.0); 4];
    let (a_fours, b_fours) = (a.chunks_exact(4 * lanes), b.chunks_exact(4 * lanes));
    let a_ones = a_fours.remainder().chunks_exact(lanes);
    let b_ones = b_fours.remainder().chunks_exact(lanes);
    let mut tail = F::zero();
    for (&a, &b) in a_ones.remainder().iter().zip(b_ones.remainder()) {
        tail += a * b;
    }
    for (a, b) in a_fours.zip(b_fours) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, &a[index * lanes..]).mul_add(load(simd, &b[index * lanes..]), *sum);
        }
    }
    for (a, b) in a_ones.zip(b_ones) {
        sums[0] = load(simd, a).mul_add(load(simd, b), sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + tail
}

/// Adds `factor` times `x` to `sum`.
///
/// # Panics
/// Their lengths differ.
pub fn add_scaled<F: Float>(sum: &mut [F], factor: F, x: &[F]) {
    assert_eq!(sum.len(), x.len(), "the vectors of a sum must be equally long");
    vectorized!(_ => for (sum, &x) in sum.iter_mut().zip(x) {
        *sum += factor * x;
    });
}

/// Whether no cell is NaN or infinite.
pub fn all_finite<F: Float>(cells: &[F]) -> bool {
    vectorized!(_ => {
        let mut finite = true;
        for cell in cells {
            finite &= cell.abs() < F::infinity();
        }
        finite
    })
}
