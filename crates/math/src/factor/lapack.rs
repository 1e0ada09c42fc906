//! The factorization back end that uses the system's OpenBLAS.

use ndarray::{Array1, Array2, ArrayView2, ShapeBuilder};
use ndarray_linalg::{CholeskyInto, EighInto, JobSvd, SVDDCInto, UPLO};

use super::Svd;

// The library is linked here because ndarray-linalg's own OpenBLAS features would compile a
// downloader that is never needed.
#[expect(unsafe_code, reason = "the block is empty, and only names the library to link")]
#[link(name = "openblas")]
unsafe extern "C" {}

pub(super) fn cholesky(matrix: ArrayView2<'_, f64>) -> Option<Array2<f64>> {
    to_column_major(matrix).cholesky_into(UPLO::Lower).ok()
}

pub(super) fn svd(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Option<Svd> {
    let (left, values, right) = to_column_major(a).svddc_into(JobSvd::Some).ok()?;
    Some(Svd { values, right: right?, projected: left?.t().dot(&b) })
}

pub(super) fn symmetric_eigen(matrix: ArrayView2<'_, f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    to_column_major(matrix).eigh_into(UPLO::Lower).ok()
}

/// Copies `matrix` into the column-major layout that LAPACK's `UPLO::Lower` assumes.
fn to_column_major(matrix: ArrayView2<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.dim().f(), |cell| matrix[cell])
}
