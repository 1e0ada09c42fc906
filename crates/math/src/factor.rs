//! Matrix factorizations. They use nalgebra, or OpenBLAS with the `lapack` feature.
//!
//! ```
//! use faultwise_math::factor::least_squares;
//! use faultwise_math::ndarray::array;
//!
//! let design = array![[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
//! let observed = array![[1.0], [3.0], [5.0]];
//! let line = least_squares(design.view(), observed.view())?;
//! assert!((line[[0, 0]] - 1.0).abs() < 1e-12 && (line[[1, 0]] - 2.0).abs() < 1e-12);
//! # Ok::<(), faultwise_math::factor::FactorError>(())
//! ```

#[cfg_attr(feature = "lapack", path = "factor/lapack.rs")]
#[cfg_attr(not(feature = "lapack"), path = "factor/native.rs")]
mod backend;

use faultwise_core::{DataError, check_finite};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::vector::{add_scaled, dot};

/// Why a matrix could not be factorized.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FactorError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("the matrix is not positive definite")]
    NotPositiveDefinite,
    #[error("the factorization did not converge")]
    NoConvergence,
}

/// The Cholesky factorization `L * Lᵀ` of a positive definite matrix, where `L` is lower
/// triangular.
#[derive(Clone, Debug, PartialEq)]
pub struct Cholesky {
    /// The factor `L`, in row-major order.
    lower: Array2<f64>,
}

impl Cholesky {
    /// Factorizes a symmetric matrix. Only the lower triangle of `matrix` is used.
    ///
    /// # Errors
    /// Fails if the matrix is empty, not square, not finite or not positive definite.
    pub fn new(matrix: ArrayView2<'_, f64>) -> Result<Self, FactorError> {
        check_square(matrix)?;
        let lower = backend::cholesky(matrix).ok_or(FactorError::NotPositiveDefinite)?;
        Ok(Self { lower: lower.as_standard_layout().into_owned() })
    }

    /// The factor `L`, with zeros above its diagonal.
    pub fn lower(&self) -> ArrayView2<'_, f64> {
        self.lower.view()
    }

    /// Solves `matrix * x = vector`, and overwrites `vector` with `x`.
    ///
    /// # Panics
    /// Panics if the length of `vector` differs from the size of the matrix.
    pub fn solve(&self, vector: &mut [f64]) {
        assert_eq!(vector.len(), self.lower.nrows(), "the vector must be as long as the matrix");
        let rows = self.lower.as_slice().unwrap_or_default().chunks_exact(vector.len()).enumerate();
        // Forward substitution with L, then back substitution with its transpose.
        for (index, row) in rows.clone() {
            vector[index] = (vector[index] - dot(&row[..index], &vector[..index])) / row[index];
        }
        for (index, row) in rows.rev() {
            vector[index] /= row[index];
            let solved = vector[index];
            add_scaled(&mut vector[..index], -solved, &row[..index]);
        }
    }
}

/// Returns the least-squares solution `x` of `a * x = b`, with one column per column of `b`. If `a`
/// is rank-deficient, the solution with the minimum norm is returned. It is computed by singular
/// value decomposition.
///
/// # Errors
/// Fails if a matrix is empty or not finite, or if `a` and `b` have different numbers of rows.
pub fn least_squares(
    a: ArrayView2<'_, f64>,
    b: ArrayView2<'_, f64>,
) -> Result<Array2<f64>, FactorError> {
    check_finite("coefficients", a)?;
    DataError::same_rows("right-hand sides", a.nrows(), b.nrows())?;
    check_finite("right-hand sides", b)?;
    let Svd { values, right, projected } = backend::svd(a, b).ok_or(FactorError::NoConvergence)?;
    let largest = values.fold(0.0, |largest, &value| value.max(largest));
    // Singular values below the cutoff are rounding error, and are treated as zero.
    let cutoff = largest * f64::EPSILON * a.nrows().max(a.ncols()) as f64;
    let inverses = values.mapv(|value| if value > cutoff { value.recip() } else { 0.0 });
    Ok(right.t().dot(&(projected * inverses.insert_axis(Axis(1)))))
}

/// The singular value decomposition `a = U * diag(values) * right`. `U` is not kept: `projected` is
/// `Uᵀ * b`.
struct Svd {
    values: Array1<f64>,
    right: Array2<f64>,
    projected: Array2<f64>,
}

/// Returns the eigenvalues of a symmetric matrix in ascending order, and a matrix whose columns are
/// the matching unit eigenvectors. Only the lower triangle of `matrix` is used.
///
/// # Errors
/// Fails if the matrix is empty, not square or not finite.
pub fn symmetric_eigen(
    matrix: ArrayView2<'_, f64>,
) -> Result<(Array1<f64>, Array2<f64>), FactorError> {
    check_square(matrix)?;
    let (values, vectors) = backend::symmetric_eigen(matrix).ok_or(FactorError::NoConvergence)?;
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    Ok((values.select(Axis(0), &order), vectors.select(Axis(1), &order)))
}

fn check_square(matrix: ArrayView2<'_, f64>) -> Result<(), DataError> {
    check_finite("coefficients", matrix)?;
    DataError::same_columns("coefficients", matrix.nrows(), matrix.ncols())
}
