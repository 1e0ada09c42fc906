//! Checks the factorizations against their defining equations. CI runs these on both back ends.

use approx::assert_abs_diff_eq;
use faultwise_math::factor::{Cholesky, FactorError, least_squares, symmetric_eigen};
use faultwise_math::ndarray::{Array1, Array2, array};
use faultwise_math::strategies::{seeded, table};
use proptest::prelude::*;

/// Generates a positive definite matrix, and a copy with garbage above the diagonal, which must be
/// ignored.
fn positive_definite() -> impl Strategy<Value = (Array2<f64>, Array2<f64>)> {
    (1..12_usize).prop_flat_map(|size| table(size, size)).prop_map(|root| {
        let matrix = root.dot(&root.t()) + Array2::<f64>::eye(root.nrows()) * 0.1;
        let lower = |(i, j)| if j <= i { matrix[[i, j]] } else { 99.0 };
        let lower_only = Array2::from_shape_fn(matrix.dim(), lower);
        (matrix, lower_only)
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn cholesky_rebuilds_and_solves((matrix, lower) in positive_definite()) {
        let factor = Cholesky::new(lower.view())?;
        assert_abs_diff_eq!(factor.lower().dot(&factor.lower().t()), matrix, epsilon = 1e-12);
        let expected = Array1::linspace(1.0, 2.0, matrix.nrows());
        let mut solution = matrix.dot(&expected).to_vec();
        factor.solve(&mut solution);
        assert_abs_diff_eq!(Array1::from(solution), expected, epsilon = 1e-10);
    }

    #[test]
    fn eigenvectors_rebuild_the_matrix((matrix, lower) in positive_definite()) {
        let (values, vectors) = symmetric_eigen(lower.view())?;
        prop_assert!(values.iter().is_sorted());
        assert_abs_diff_eq!((&vectors * &values).dot(&vectors.t()), matrix, epsilon = 1e-10);
        assert_abs_diff_eq!(vectors.t().dot(&vectors), Array2::eye(values.len()), epsilon = 1e-10);
    }

    #[test]
    fn least_squares_residuals_are_orthogonal_to_the_columns(
        (a, b) in (1..12_usize, 1..8_usize).prop_flat_map(|(m, n)| (table(m, n), table(m, 2))),
    ) {
        let residuals = a.dot(&least_squares(a.view(), b.view())?) - b;
        assert_abs_diff_eq!(a.t().dot(&residuals), Array2::zeros((a.ncols(), 2)), epsilon = 1e-9);
    }
}

#[test]
fn equal_columns_share_their_coefficient() {
    let a = array![[1.0, 1.0, 0.0], [2.0, 2.0, 0.0], [3.0, 3.0, 0.0]];
    let b = array![[2.0], [4.0], [6.0]];
    let solution = least_squares(a.view(), b.view()).unwrap();
    assert_abs_diff_eq!(solution, array![[1.0], [1.0], [0.0]], epsilon = 1e-12);
    assert_eq!(least_squares((a * 0.0).view(), b.view()).unwrap(), Array2::<f64>::zeros((3, 1)));
}

#[test]
fn invalid_matrices_are_errors() {
    let indefinite = array![[1.0, 2.0], [2.0, 1.0]];
    assert_eq!(Cholesky::new(indefinite.view()), Err(FactorError::NotPositiveDefinite));
    assert_eq!(Cholesky::new(array![[0.0]].view()), Err(FactorError::NotPositiveDefinite));
    for bad in [Array2::zeros((0, 0)), Array2::ones((2, 3)), array![[f64::NAN]]] {
        assert!(matches!(Cholesky::new(bad.view()), Err(FactorError::Data(_))));
        assert!(matches!(symmetric_eigen(bad.view()), Err(FactorError::Data(_))));
        assert!(least_squares(bad.view(), Array2::ones((1, 1)).view()).is_err());
    }
}
