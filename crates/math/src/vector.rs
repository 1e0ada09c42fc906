//! SIMD kernels on slices.

use fearless_simd::prelude::*;

use crate::lanes::{Lanes, load, splat};
use crate::{Float, vectorized};

/// Returns the dot product of `a` and `b`.
///
/// # Panics
/// Panics if the lengths differ.
pub fn dot<F: Float>(a: &[F], b: &[F]) -> F {
    assert_eq!(a.len(), b.len(), "the vectors of a dot product must be equally long");
    vectorized!(simd => dot_simd(simd, a, b))
}

/// The body of [`dot`], for use inside [`vectorized!`](crate::vectorized).
#[inline(always)]
pub(crate) fn dot_simd<F: Float, S: Simd>(simd: S, a: &[F], b: &[F]) -> F {
    let lanes = Lanes::<F, S>::LEN;
    let b = &b[..a.len()];
    // Four independent sums hide the latency of the additions.
    let mut sums = [splat::<F, S>(simd, 0.0); 4];
    let a_unrolled = a.chunks_exact(4 * lanes);
    let b_unrolled = b.chunks_exact(4 * lanes);
    let a_vectors = a_unrolled.remainder().chunks_exact(lanes);
    let b_vectors = b_unrolled.remainder().chunks_exact(lanes);
    let mut tail = F::zero();
    for (&a, &b) in a_vectors.remainder().iter().zip(b_vectors.remainder()) {
        tail += a * b;
    }
    for (a, b) in a_unrolled.zip(b_unrolled) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, &a[index * lanes..]).mul_add(load(simd, &b[index * lanes..]), *sum);
        }
    }
    for (a, b) in a_vectors.zip(b_vectors) {
        sums[0] = load(simd, a).mul_add(load(simd, b), sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + tail
}

/// Adds `factor` times `x` to `sum`.
///
/// # Panics
/// Panics if the lengths differ.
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
