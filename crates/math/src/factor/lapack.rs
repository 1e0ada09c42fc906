//! The factorisations by the system's OpenBLAS.

use ndarray::{Array1, Array2, ArrayView2, ShapeBuilder};
use ndarray_linalg::{CholeskyInto, EighInto, JobSvd, SVDDCInto, UPLO};

use super::Singular;

// ndarray-linalg's own OpenBLAS features compile a downloader, which is never needed.
#[expect(unsafe_code, reason = "the block is empty, and only names the library to link")]
#[link(name = "openblas")]
unsafe extern "C" {}

pub(super) fn cholesky(matrix: ArrayView2<'_, f64>) -> Option<Array2<f64>> {
    import(matrix).cholesky_into(UPLO::Lower).ok()
}

pub(super) fn singular(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Option<Singular> {
    let (left, values, right) = import(a).svddc_into(JobSvd::Some).ok()?;
    Some(Singular { values, right: right?, projected: left?.t().dot(&b) })
}

pub(super) fn symmetric_eigen(matrix: ArrayView2<'_, f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    import(matrix).eigh_into(UPLO::Lower).ok()
}

/// A column-major copy, which is the layout that LAPACK's "lower" refers to.
fn import(matrix: ArrayView2<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.dim().f(), |cell| matrix[cell])
}
