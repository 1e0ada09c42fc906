//! The linear learners of the library.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::{check_classifier, check_table_learner};
use faultwise_svm::ndarray::{Array2, Axis};
use faultwise_svm::{
    ClassPredictor, Dataset, Learner, LinearClassifier, LinearSvc, LinearSvr, LogisticRegression,
    Penalty, Predictor, Rows, Scaling, SparseRows, SvcLoss, SvmError,
};

use crate::layered_data;

#[test]
fn they_keep_the_contracts() {
    for classes in [2, 3] {
        let Dataset { inputs, targets, .. } = layered_data(60, 3, classes);
        for loss in [SvcLoss::SquaredHinge, SvcLoss::CrammerSinger] {
            check_table_learner(&LinearSvc::new().loss(loss), inputs.view(), &targets).unwrap();
        }
        let logistic = LogisticRegression::new().penalty(Penalty::L1);
        check_table_learner(&logistic, inputs.view(), &targets).unwrap();
        check_table_learner(&LinearSvr::new(), inputs.view(), &targets).unwrap();

        // Each class needs a direction of its own to be told from the rest.
        let corners =
            Array2::from_shape_fn((60, 3), |(row, column)| f64::from(targets[row] == column));
        let inputs = inputs + corners;
        check_classifier(&LinearSvc::new(), inputs.view(), &targets).unwrap();
        check_classifier(&logistic, inputs.view(), &targets).unwrap();
    }
}

#[test]
fn a_weight_counts_like_repeated_rows_and_classes_can_be_weighted() {
    let data = layered_data(50, 4, 3);
    let learner = LogisticRegression::new().tolerance(1e-12).scale_inputs(Scaling::None);
    let weights: Vec<f64> = data.targets.iter().map(|&class| [1.0, 2.0, 1.0][class]).collect();
    let rows: Vec<usize> = (0..50).chain((0..50).filter(|&row| data.targets[row] == 1)).collect();
    let scores =
        |model: Result<LinearClassifier<usize>, _>| model.unwrap().scores(&data.inputs).unwrap();
    let repeated = scores(learner.fit(&data.select_rows(&rows)));
    assert_abs_diff_eq!(
        scores(learner.fit(&data.clone().weighted(weights))),
        repeated,
        epsilon = 1e-5
    );
    assert_abs_diff_eq!(
        scores(learner.clone().class_weight(1, 2.0).fit(&data)),
        repeated,
        epsilon = 1e-5
    );
    assert_eq!(learner.clone().class_weight(1, 0.0).fit(&data).unwrap().classes(), [0, 2]);
    assert_eq!(learner.class_weight(7, 1.0).fit(&data), Err(SvmError::UnknownClass { index: 0 }));

    let blind =
        Dataset::new(Array2::<f64>::zeros((10, 1)), (0..10).map(|row| row < 2).collect::<Vec<_>>());
    let model = LogisticRegression::new().balanced(true).fit(&blind).unwrap();
    assert_abs_diff_eq!(model.probabilities(&blind.inputs).unwrap()[[0, 1]], 0.5, epsilon = 1e-9);
}

#[test]
fn units_do_not_matter_by_default() {
    let Dataset { inputs, .. } = layered_data(80, 3, 2);
    let targets = inputs.sum_axis(Axis(1)) + inputs.column(0).pow2();
    let raw_inputs = &inputs * 1e4 + 3e5;
    for learner in [LinearSvr::new().squared(false), LinearSvr::new().penalty(Penalty::L1)] {
        let learner = learner.tolerance(1e-9).max_iterations(100_000);
        let plain = learner.fit(&Dataset::new(&inputs, &targets)).unwrap();
        let raw = learner.fit(&Dataset::new(&raw_inputs, &targets * 50.0 - 7.0)).unwrap();
        let expected = plain.predict(&inputs).unwrap() * 50.0 - 7.0;
        assert_abs_diff_eq!(raw.predict(&raw_inputs).unwrap(), expected, epsilon = 0.05);
    }
    let through_zero =
        LinearSvr::new().bias(0.0).fit(&Dataset::new(&raw_inputs, &targets)).unwrap();
    assert_eq!(through_zero.coefficients().intercepts()[0], 0.0);
}

#[test]
fn sparse_inputs_give_the_model_of_unscaled_dense_ones() {
    let Dataset { inputs, targets, .. } = layered_data(70, 20, 2);
    let dense = inputs.mapv(|value| if value.abs() > 0.7 { value as f32 } else { 0.0 });
    let sparse = SparseRows::from_dense(dense.view()).unwrap();
    let learner = LinearSvc::new().tolerance(1e-12);
    let from_sparse = learner.fit(&Dataset::new(&sparse, &targets)).unwrap();
    let from_dense =
        learner.scale_inputs(Scaling::None).fit(&Dataset::new(&dense, &targets)).unwrap();
    let expected = from_dense.scores(&dense).unwrap();
    assert_abs_diff_eq!(from_sparse.scores(&sparse).unwrap(), expected, epsilon = 1e-4);
    // The first feature rises with the class.
    assert!(from_sparse.coefficients().weights()[[0, 0]] > 0.0);
}

#[test]
fn bad_settings_and_damaged_files_are_refused() {
    let data = layered_data(20, 2, 3);
    let svc = LinearSvc::new;
    let l1_hinge = svc().penalty(Penalty::L1).loss(SvcLoss::Hinge);
    for learner in [svc().c(0.0), svc().bias(-1.0), svc().tolerance(f64::NAN), l1_hinge] {
        assert!(learner.fit(&data).is_err(), "{learner:?}");
    }
    let file = serde_json::to_string(&svc().fit(&data).unwrap()).unwrap();
    let damaged = file.replace("[0,1,2]", "[0,1]");
    assert!(serde_json::from_str::<LinearClassifier<usize>>(&damaged).is_err());
}
