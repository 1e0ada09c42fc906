//! The factorisations by nalgebra. faer would add minutes to every dependent's build.

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2};

use super::Singular;

/// Iterations allowed for each row; a handful are needed.
const PATIENCE: usize = 300;

pub(super) fn cholesky(matrix: ArrayView2<'_, f64>) -> Option<Array2<f64>> {
    Some(export(&import(matrix).cholesky()?.unpack()))
}

pub(super) fn singular(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Option<Singular> {
    // QR first, so that the costly decomposition sees a small square, however many rows there are.
    let (qr, mut b) = (import(a).qr(), import(b));
    qr.q_tr_mul(&mut b);
    let triangle = qr.unpack_r();
    let size = triangle.nrows();
    let svd = triangle.try_svd_unordered(true, true, f64::EPSILON, PATIENCE * size)?;
    Some(Singular {
        values: svd.singular_values.iter().copied().collect(),
        right: export(&svd.v_t?),
        projected: export(&svd.u?.tr_mul(&b.rows(0, size))),
    })
}

pub(super) fn symmetric_eigen(matrix: ArrayView2<'_, f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    let eigen = import(matrix).try_symmetric_eigen(f64::EPSILON, PATIENCE * matrix.nrows())?;
    Some((eigen.eigenvalues.iter().copied().collect(), export(&eigen.eigenvectors)))
}

fn import(matrix: ArrayView2<'_, f64>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[[row, column]])
}

fn export(matrix: &DMatrix<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |cell| matrix[cell])
}
