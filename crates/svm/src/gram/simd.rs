//! The SIMD loops behind a tile of kernel values: a sparse-times-dense matrix product, the kernel
//! function applied to dot products, and weighted sums of kernel rows.
//!
//! A *tile* is the matrix of kernel values between some *query* rows and some *target* rows.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, Matrix, MatrixViewMut, vectorized};

/// A sparse query is multiplied with this many SIMD vectors of targets at once.
pub(super) const STRIP_VECTORS: usize = 8;

/// A kernel that can be computed from dot products and squared norms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DotKernel {
    Linear,
    Polynomial { degree: u32, gamma: f64, coef0: f64 },
    Rbf { gamma: f64 },
    Sigmoid { gamma: f64, coef0: f64 },
}

impl DotKernel {
    /// Bounds the absolute error of a kernel value, as a multiple of the machine epsilon, for rows
    /// whose squared norm is at most `max_squared_norm`.
    pub(super) fn error_amplification(self, max_squared_norm: f64) -> f64 {
        match self {
            Self::Linear => max_squared_norm,
            Self::Polynomial { degree, gamma, coef0 } => {
                f64::from(degree) * (gamma * max_squared_norm + coef0.abs()).powi(degree as i32)
            }
            Self::Rbf { gamma } => 1.0 + 2.0 * gamma * max_squared_norm,
            Self::Sigmoid { gamma, coef0 } => 1.0 + gamma * max_squared_norm + coef0.abs(),
        }
    }

    /// Turns the dot products in `tile` into kernel values. `target_squares` must be padded to
    /// whole SIMD vectors.
    pub(super) fn apply_to_tile<F: Float>(
        self,
        query_squares: &[F],
        target_squares: &[F],
        mut tile: MatrixViewMut<'_, F>,
    ) {
        if self == Self::Linear {
            return;
        }
        vectorized!(simd => for (query, &square) in query_squares.iter().enumerate() {
            let row = &mut tile.padded_row(query)[..target_squares.len()];
            let width = lane_count::<F, _>(simd);
            let unrolled = target_squares.len() / (4 * width) * (4 * width);
            self.apply_to_row::<F, _, 4>(simd, &mut row[..unrolled], square, target_squares);
            self.apply_to_row::<F, _, 1>(simd, &mut row[unrolled..], square, &target_squares[unrolled..]);
        });
    }

    /// Turns the dot products of one query into kernel values, `N` vectors at a time.
    #[inline(always)]
    fn apply_to_row<F: Float, S: Simd, const N: usize>(
        self,
        simd: S,
        row: &mut [F],
        query_square: F,
        target_squares: &[F],
    ) {
        let width = Lanes::<F, S>::LEN;
        for (chunk, target_squares) in
            row.chunks_exact_mut(N * width).zip(target_squares.chunks_exact(N * width))
        {
            let mut vectors = [splat::<F, S>(simd, 0.0); N];
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = load(simd, &chunk[index * width..]);
            }
            self.apply_to_vectors::<F, S, N>(simd, &mut vectors, query_square, target_squares);
            for (index, &vector) in vectors.iter().enumerate() {
                store::<F, S>(vector, &mut chunk[index * width..]);
            }
        }
    }

    #[inline(always)]
    fn apply_to_vectors<F: Float, S: Simd, const N: usize>(
        self,
        simd: S,
        vectors: &mut [Lanes<F, S>; N],
        query_square: F,
        target_squares: &[F],
    ) {
        match self {
            Self::Linear => {}
            Self::Polynomial { degree, gamma, coef0 } => {
                // The power is computed by repeated squaring.
                let mut bases = *vectors;
                for (power, base) in vectors.iter_mut().zip(&mut bases) {
                    *power = splat::<F, S>(simd, 1.0);
                    *base = base.mul_add(F::of(gamma), F::of(coef0));
                }
                let mut exponent = degree;
                while exponent > 0 {
                    for (power, base) in vectors.iter_mut().zip(&mut bases) {
                        if exponent & 1 == 1 {
                            *power *= *base;
                        }
                        *base *= *base;
                    }
                    exponent >>= 1;
                }
            }
            Self::Rbf { gamma } => {
                // The squared distance is |u|² + |v|² - 2 u·v.
                for (index, dot) in vectors.iter_mut().enumerate() {
                    let squares =
                        load(simd, &target_squares[index * Lanes::<F, S>::LEN..]) + query_square;
                    *dot = dot.mul_add(F::of(-2.0), squares) * F::of(gamma);
                }
                lanes::exp_neg::<F, S, N>(simd, vectors);
            }
            Self::Sigmoid { gamma, coef0 } => {
                for dot in vectors {
                    *dot = lanes::tanh::<F, S>(simd, dot.mul_add(F::of(gamma), F::of(coef0)));
                }
            }
        }
    }
}

/// Query rows in compressed sparse row form.
#[derive(Debug, Default)]
pub(super) struct SparseQueries<F> {
    /// Where each query starts in `entries`, followed by where the last one ends.
    pub(super) starts: Vec<usize>,
    /// The column and value of each non-zero entry.
    pub(super) entries: Vec<(u32, F)>,
}

impl<F: Float> SparseQueries<F> {
    /// Sets `out` to the product of the queries with the `panels`, which lie side by side.
    ///
    /// The result has the same bits as the dense product, since both add the terms in column order.
    pub(super) fn multiply(&self, panels: &[Matrix<F>], mut out: MatrixViewMut<'_, F>) {
        vectorized!(simd => {
            let width = lane_count::<F, _>(simd);
            let mut panel_start = 0;
            for panel in panels {
                let end = panel.view().columns().next_multiple_of(width);
                let mut first = 0;
                while first < end {
                    let strip = (&panel.cells()[first..], panel.stride());
                    let column = panel_start + first;
                    first += match (end - first) / width {
                        STRIP_VECTORS.. => self.multiply_strip::<_, STRIP_VECTORS>(simd, strip, column, &mut out),
                        4.. => self.multiply_strip::<_, 4>(simd, strip, column, &mut out),
                        _ => self.multiply_strip::<_, 1>(simd, strip, column, &mut out),
                    };
                }
                panel_start += end;
            }
        });
    }

    /// Multiplies all queries with one strip of targets, which stays in the L1 cache meanwhile.
    /// Returns the number of targets in the strip.
    #[inline(always)]
    fn multiply_strip<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        (strip, stride): (&[F], usize),
        first_out_column: usize,
        out: &mut MatrixViewMut<'_, F>,
    ) -> usize {
        let width = Lanes::<F, S>::LEN;
        for (query, bounds) in self.starts.windows(2).enumerate() {
            let mut sums = [splat::<F, S>(simd, 0.0); VECTORS];
            for &(column, value) in &self.entries[bounds[0]..bounds[1]] {
                let offset = column as usize * stride;
                let targets = &strip[offset..offset + VECTORS * width];
                let value = Lanes::<F, S>::splat(simd, value);
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = value.mul_add(load(simd, &targets[index * width..]), *sum);
                }
            }
            let dots =
                &mut out.padded_row(query)[first_out_column..first_out_column + VECTORS * width];
            for (index, &sum) in sums.iter().enumerate() {
                store::<F, S>(sum, &mut dots[index * width..]);
            }
        }
        VECTORS * width
    }
}

#[inline(always)]
fn lane_count<F: Float, S: Simd>(_: S) -> usize {
    Lanes::<F, S>::LEN
}

/// Adds each row times its weight to `sums`, in the order given.
pub(super) fn add_weighted_rows(rows: &[(&[f32], f64)], sums: &mut [f64]) {
    vectorized!(simd => {
        let (groups, rest) = rows.as_chunks::<4>();
        for group in groups {
            add_row_group(simd, group, sums);
        }
        for &row in rest {
            add_row_group(simd, &[row], sums);
        }
    });
}

/// Adds `N` weighted rows in one pass over `sums`.
#[inline(always)]
fn add_row_group<S: Simd, const N: usize>(simd: S, rows: &[(&[f32], f64); N], sums: &mut [f64]) {
    let width = S::f32s::LEN;
    let vectorized_length = sums.len() / width * width;
    // Slicing the rows here lets the compiler drop the bounds checks in the loop.
    let mut rows = *rows;
    for (row, _) in &mut rows {
        *row = &row[..sums.len()];
    }
    let mut start = 0;
    while start + width <= sums.len() {
        // One vector of `f32` widens to two of `f64`.
        let (low, high) = sums[start..start + width].split_at_mut(width / 2);
        let mut low_sum = load(simd, low);
        let mut high_sum = load(simd, high);
        for &(row, weight) in &rows {
            let (low_values, high_values) = load(simd, &row[start..start + width]).widen();
            low_sum = low_values.mul_add(weight, low_sum);
            high_sum = high_values.mul_add(weight, high_sum);
        }
        store::<f64, S>(low_sum, low);
        store::<f64, S>(high_sum, high);
        start += width;
    }
    for (row, weight) in rows {
        for (sum, &value) in sums[vectorized_length..].iter_mut().zip(&row[vectorized_length..]) {
            *sum += weight * f64::from(value);
        }
    }
}
