//! Tests of input and target scaling.

use approx::assert_abs_diff_eq;
use faultwise_nn::ndarray::{Array2, array};
use faultwise_nn::{Dataset, Learner, Mlp, Predictor, Scaling, SparseRows};

use crate::wave;

fn centres_and_factors(scaling: Scaling, x: &Array2<f64>) -> (Vec<f64>, Vec<f64>) {
    let data = Dataset::new(x, vec![5.0; 3]).weighted([3.0, 1.0, 0.0]);
    let model = Mlp::new([2]).scale_inputs(scaling).epochs(1).fit(&data).unwrap();
    let scaler = model.input_scaler().unwrap();
    (scaler.centres().to_vec(), scaler.factors().to_vec())
}

#[test]
fn each_scaling_uses_only_rows_with_positive_weight() {
    // The columns are a small spread around a large offset, a constant, and a binary flag. The last
    // row has weight zero.
    let x = array![[1e12, 0.1, 0.0], [1e12 + 4.0, 0.1, 1.0], [0.0, 9.0, 9.0]];
    let root = 3_f64.sqrt();
    let expected = [
        (Scaling::MinMax, [1e12 + 2.0, 0.1, 0.5], [0.5, 1.0, 2.0]),
        (Scaling::Standard, [1e12 + 1.0, 0.1, 0.25], [1.0 / root, 1.0, 4.0 / root]),
        (Scaling::Auto, [1e12 + 1.0, 0.1, 0.0], [1.0 / root, 1.0, 1.0]),
    ];
    for (scaling, centres, factors) in expected {
        let found = centres_and_factors(scaling, &x);
        assert_abs_diff_eq!(found.0[..], centres, epsilon = 1e-12);
        assert_abs_diff_eq!(found.1[..], factors, epsilon = 1e-12);
    }
}

#[test]
fn units_do_not_change_what_is_learned() {
    let (x, y) = wave::<f64>(100, 1);
    let learner = Mlp::new([6]).epochs(10);
    let plain = learner.fit(&Dataset::new(&x, &y)).unwrap().predict(&x).unwrap();
    for unit in [1e-200, 1e-9, 1e9, 1e200] {
        let moved = (&x + 3.0) * unit;
        let model = learner.fit(&Dataset::new(&moved, (&y - 7.0) * unit)).unwrap();
        assert_abs_diff_eq!(model.predict(&moved).unwrap() / unit + 7.0, plain, epsilon = 1e-9);
    }
}

#[test]
fn sparse_rows_can_be_scaled_on_request() {
    let (x, y) = wave::<f64>(100, 1);
    let x = x.mapv(|cell| if cell > 0.8 { cell } else { 0.0 });
    let sparse = SparseRows::from_dense(x.view()).unwrap();
    let learner = Mlp::new([6]).scale_inputs(Scaling::Standard).epochs(3);
    assert_eq!(learner.fit(&Dataset::new(&sparse, &y)), learner.fit(&Dataset::new(&x, &y)));
}

#[test]
fn a_column_that_differs_only_by_rounding_is_constant() {
    let x = array![[0.3], [0.1 + 0.2], [0.3]];
    for scaling in [Scaling::Auto, Scaling::MinMax] {
        assert_eq!(centres_and_factors(scaling, &x).1, [1.0]);
    }
}
