//! The factorization back end that uses nalgebra. The alternative, faer, would add minutes to the
//! build of every dependent crate.

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2};

use super::Svd;

/// This is generous: the iterative decompositions usually need only a few iterations per row.
const MAX_ITERATIONS_PER_ROW: usize = 300;

pub(super) fn cholesky(matrix: ArrayView2<'_, f64>) -> Option<Array2<f64>> {
    Some(to_ndarray(&to_nalgebra(matrix).cholesky()?.unpack()))
}

pub(super) fn svd(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Option<Svd> {
    // After a QR decomposition, the expensive SVD only sees the small triangular factor, however
    // many rows there are.
    let qr = to_nalgebra(a).qr();
    let mut b = to_nalgebra(b);
    qr.q_tr_mul(&mut b);
    let triangle = qr.unpack_r();
    let size = triangle.nrows();
    let svd =
        triangle.try_svd_unordered(true, true, f64::EPSILON, MAX_ITERATIONS_PER_ROW * size)?;
    Some(Svd {
        values: svd.singular_values.iter().copied().collect(),
        right: to_ndarray(&svd.v_t?),
        projected: to_ndarray(&svd.u?.tr_mul(&b.rows(0, size))),
    })
}

pub(super) fn symmetric_eigen(matrix: ArrayView2<'_, f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    let eigen = to_nalgebra(matrix)
        .try_symmetric_eigen(f64::EPSILON, MAX_ITERATIONS_PER_ROW * matrix.nrows())?;
    Some((eigen.eigenvalues.iter().copied().collect(), to_ndarray(&eigen.eigenvectors)))
}

fn to_nalgebra(matrix: ArrayView2<'_, f64>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[[row, column]])
}

fn to_ndarray(matrix: &DMatrix<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |cell| matrix[cell])
}
