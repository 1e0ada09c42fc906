//! SIMD loops over padded rows. These rows are often only one or two registers long, so unlike the
//! kernels in `faultwise-math` the loops are not unrolled and need no remainder handling.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{Lanes, load, splat, store};

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let lanes = Lanes::<f64, S>::LEN;
    let mut sum = splat::<f64, S>(simd, 0.0);
    for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
        sum = load(simd, a).mul_add(load(simd, b), sum);
    }
    sum.reduce_sum()
}

/// Sets `cells` to `change(cells, other)`, one SIMD register at a time.
#[inline(always)]
pub(super) fn update<S: Simd>(
    simd: S,
    cells: &mut [f64],
    other: &[f64],
    change: impl Fn(Lanes<f64, S>, Lanes<f64, S>) -> Lanes<f64, S>,
) {
    let lanes = Lanes::<f64, S>::LEN;
    for (cells, other) in cells.chunks_exact_mut(lanes).zip(other.chunks_exact(lanes)) {
        store::<f64, S>(change(load(simd, cells), load(simd, other)), cells);
    }
}

#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, sum: &mut [f64], factor: f64, x: &[f64]) {
    update(
        simd,
        sum,
        x,
        #[inline(always)]
        |sum, x| x.mul_add(factor, sum),
    );
}

/// Adds `factor` times the square of each cell of `x`.
#[inline(always)]
pub(super) fn add_squares<S: Simd>(simd: S, sum: &mut [f64], factor: f64, x: &[f64]) {
    update(
        simd,
        sum,
        x,
        #[inline(always)]
        |sum, x| (x * x).mul_add(factor, sum),
    );
}

#[inline(always)]
pub(super) fn scale<S: Simd>(simd: S, cells: &mut [f64], factor: f64) {
    for cells in cells.chunks_exact_mut(Lanes::<f64, S>::LEN) {
        store::<f64, S>(load(simd, cells) * factor, cells);
    }
}

/// Orthogonalizes the rows by the modified Gram-Schmidt process, and restores their lengths so that
/// each is still distributed as a standard normal vector.
#[inline(always)]
pub(super) fn orthogonalize<S: Simd>(
    simd: S,
    rows: &mut [f64],
    stride: usize,
    squared_lengths: &mut Vec<f64>,
) {
    squared_lengths.clear();
    for row in rows.chunks_exact(stride) {
        squared_lengths.push(dot(simd, row, row));
    }
    let mut rest = rows;
    for &squared_length in squared_lengths.iter() {
        let row;
        (row, rest) = rest.split_at_mut(stride);
        let inverse = dot(simd, row, row).max(1e-100).recip();
        for later in rest.chunks_exact_mut(stride) {
            add_scaled(simd, later, -dot(simd, row, later) * inverse, row);
        }
        scale(simd, row, (squared_length * inverse).sqrt());
    }
}

#[cfg(test)]
mod tests {
    use faultwise_math::{Matrix, vector, vectorized};

    use super::*;

    #[test]
    fn rows_become_orthogonal_and_keep_their_lengths() {
        let before = Matrix::from_fn(5, 7, |row, column| ((row * 7 + column).pow(2) as f64).sin());
        let mut after = before.clone();
        let stride = Matrix::<f64>::stride_for(7);
        vectorized!(simd => orthogonalize(simd, after.cells_mut(), stride, &mut Vec::new()));
        let product =
            |matrix: &Matrix<f64>, i, j| vector::dot(matrix.view().row(i), matrix.view().row(j));
        for (i, j) in (0..25).map(|pair| (pair / 5, pair % 5)) {
            let expected = if i == j { product(&before, i, i) } else { 0.0 };
            assert!((product(&after, i, j) - expected).abs() < 1e-12);
        }
    }
}
