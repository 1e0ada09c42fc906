//! Tests of RBF networks and k-means.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::check_table_learner;
use faultwise_nn::metrics::{Predictions, R2};
use faultwise_nn::ndarray::{Array2, Axis, array};
use faultwise_nn::{
    Cancel, Dataset, Learner, NnError, Predictor, Rbf, Scaling, Scorer, SparseRows,
};

use crate::{noise, wave};

#[test]
fn it_conforms() {
    let (x, y) = wave::<f32>(2_000, 1);
    check_table_learner(&Rbf::new(12), x.view(), &y).unwrap();
}

#[test]
fn the_defaults_learn_a_curve_and_classes() {
    let (x, y) = wave::<f64>(1_000, 1);
    let (unseen, truth) = wave::<f64>(200, 2);
    let predicted = Rbf::new(60).fit(&Dataset::new(&x, &y)).unwrap().predict(&unseen).unwrap();
    assert!(R2.score(&Predictions::new(&predicted, &truth)).unwrap() > 0.99);

    let class = |y: f64| usize::from(y > -0.5) + usize::from(y > 0.5);
    let model = Rbf::new(100).fit(&Dataset::new(&x, y.mapv(class))).unwrap();
    let found = model.predict_classes(&unseen).unwrap();
    assert!(found.iter().zip(&truth).filter(|(found, y)| **found == class(**y)).count() > 170);
}

#[test]
fn predictions_equal_the_formula_and_the_weights_are_optimal() {
    let x = noise::<f64>(300, 4, 1) + 1e6;
    let y = noise::<f64>(300, 2, 2);
    let centres = noise::<f64>(7, 4, 3) + 1e6;
    let weights = noise::<f64>(300, 1, 4).abs();
    let data = Dataset::new(&x, &y).weighted(weights.column(0).to_vec());
    let learner =
        Rbf::with_centres(centres.clone()).width(0.8).l2(0.01).scale_inputs(Scaling::None);
    let model = learner.fit(&data).unwrap();

    let features = Array2::from_shape_fn((300, 8), |(row, unit)| match unit {
        7 => 1.0,
        _ => (-(&x.row(row) - &centres.row(unit)).pow2().sum() / (2.0 * 0.64)).exp(),
    });
    let predicted = features.dot(&model.weights());
    assert_abs_diff_eq!(model.predict(&x).unwrap(), predicted, epsilon = 1e-12);
    let mut penalty = &model.weights() * 0.01;
    penalty.row_mut(7).fill(0.0);
    let gradient = features.t().dot(&((predicted - &y) * &weights)) * 2.0 / weights.sum() + penalty;
    assert_abs_diff_eq!(gradient, Array2::zeros((8, 2)), epsilon = 1e-12);
}

#[test]
fn chosen_centres_are_scaled_with_the_rows_and_interpolate() {
    let (x, y) = wave::<f64>(20, 1);
    let x = x * 100.0;
    let twice = (0..40).map(|row| row / 2).collect::<Vec<_>>();
    let model =
        Rbf::with_centres(x.select(Axis(0), &twice)).l2(0.0).fit(&Dataset::new(&x, &y)).unwrap();
    assert_abs_diff_eq!(model.predict(&x).unwrap().column(0), y, epsilon = 1e-6);
}

#[test]
fn k_means_finds_clusters_and_never_repeats_a_centre() {
    let x = noise::<f64>(90, 1, 1) * 0.01
        + Array2::from_shape_fn((90, 1), |(row, _)| (row % 3) as f64 * 10.0);
    let model = Rbf::new(3).scale_inputs(Scaling::None).fit(&Dataset::new(&x, &x)).unwrap();
    let mut centres = model.centres().column(0).to_vec();
    centres.sort_by(f64::total_cmp);
    assert_abs_diff_eq!(centres[..], [0.0, 10.0, 20.0], epsilon = 0.005);

    let two_kinds = SparseRows::<f32>::from_ones(5, (0..9).map(|row| [row % 2])).unwrap();
    let model = Rbf::new(6).fit(&Dataset::new(&two_kinds, vec![1.0; 9])).unwrap();
    let dense = Rbf::new(6).fit(&Dataset::new(two_kinds.to_dense(), vec![1.0; 9])).unwrap();
    assert_abs_diff_eq!(model, dense);
    assert_eq!(model.centres().nrows(), 2);
}

#[test]
fn bad_settings_and_cancelling_are_errors() {
    let data = Dataset::new(array![[0.0], [1.0]], vec![0.0, 1.0]);
    let message = |learner: Rbf| learner.fit(&data).unwrap_err().to_string();
    assert_eq!(message(Rbf::new(0)), "centres is 0, but must be at least 1");
    assert_eq!(message(Rbf::new(10_001)), "centres is 10001, but must be at most 10000");
    assert_eq!(message(Rbf::new(1).width(0.0)), "width is 0, but must be a positive number");
    let wide = Rbf::with_centres(array![[0.0, 1.0]]);
    assert_eq!(message(wide), "the centres have 2 columns, where 1 were expected");
    let cancel = Cancel::new();
    cancel.cancel();
    assert_eq!(Rbf::new(1).fit_with(&data, &cancel), Err(NnError::Cancelled));
}
