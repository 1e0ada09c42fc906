//! Checks logistic regression against its optimality conditions and against closed forms.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::{check_cancelling, check_classifier, check_table_learner};
use faultwise_core::strategies::{classification, seeded};
use faultwise_math::ndarray::{Array1, Array2, array, s};
use faultwise_math::{Dataset, Learner, Logistic, Predictor};
use proptest::prelude::*;

fn noisy_data(rows: usize) -> (Array2<f64>, Array1<bool>) {
    let inputs =
        Array2::from_shape_fn((rows, 2), |(row, column)| ((row * (column + 2)) as f64).sin());
    let target = |row| inputs[[row, 0]] - inputs[[row, 1]] > 2.0 * (row as f64 * 0.77).cos();
    let targets = Array1::from_shape_fn(rows, target);
    (inputs, targets)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_gradient_vanishes(data in classification(4..=40, 1..=6, 2), l2 in 1e-4..10.0) {
        let targets = data.targets.mapv(|class| class == 1);
        prop_assume!(targets.iter().any(|&target| target != targets[0]));
        let weights = data.weights.unwrap_or(vec![1.0; targets.len()]);
        let rows = Dataset::new(&data.inputs, &targets).weighted(&weights[..]);
        let model = Logistic::new().l2(l2).fit(&rows).unwrap();
        prop_assert!(model.stop().converged());
        let probabilities = model.predict(&data.inputs).unwrap();
        let errors = (probabilities - targets.mapv(f64::from)) * Array1::from(weights);
        let gradient = errors.dot(&data.inputs) + Array1::from(model.weights().to_vec()) * l2;
        prop_assert!(errors.sum().abs() < 1e-6 && gradient.iter().all(|slope| slope.abs() < 1e-6));
    }
}

#[test]
fn a_two_by_two_table_gives_its_odds_ratio_and_woolfs_variance() {
    let data = Dataset::new(array![[0.0], [0.0], [1.0], [1.0]], vec![false, true, false, true]);
    let model = Logistic::new().l2(1e-9).fit(&data.weighted([40.0, 10.0, 5.0, 20.0])).unwrap();
    assert_abs_diff_eq!(model.intercept(), 0.25_f64.ln(), epsilon = 1e-6);
    assert_abs_diff_eq!(model.weights()[0], 16_f64.ln(), epsilon = 1e-6);
    assert_abs_diff_eq!(1.0 / model.precision()[[0, 0]], 0.375, epsilon = 1e-4);
}

#[test]
fn the_precision_counts_every_row() {
    let (inputs, targets) = noisy_data(700);
    let model = Logistic::new().fit(&Dataset::new(&inputs, &targets)).unwrap();
    let variances =
        model.predict(&inputs).unwrap().mapv(|probability| probability * (1.0 - probability));
    let centred = &inputs - variances.dot(&inputs) / variances.sum();
    let expected = (&centred.t() * &variances).dot(&centred) + Array2::<f64>::eye(2);
    approx::assert_relative_eq!(model.precision(), expected.view(), max_relative = 1e-4);
}

#[test]
fn two_batches_come_close_to_one_fit() {
    let (inputs, targets) = noisy_data(2000);
    let batch = |rows: std::ops::Range<usize>| {
        Dataset::new(inputs.slice(s![rows.clone(), ..]), targets.slice(s![rows]))
    };
    let first = Logistic::new().fit(&batch(0..1900)).unwrap();
    let both = Logistic::new().prior(first.weights(), first.precision()).fit(&batch(1900..2000));
    let whole = Logistic::new().fit(&batch(0..2000)).unwrap();
    assert_abs_diff_eq!(both.unwrap().weights(), whole.weights(), epsilon = 2e-3);
}

#[test]
fn it_keeps_the_contract_of_a_learner() {
    let (inputs, targets) = noisy_data(50);
    check_table_learner(&Logistic::new(), inputs.view(), &targets).unwrap();
}

#[test]
fn bad_settings_and_one_class_are_refused() {
    let (inputs, targets) = noisy_data(50);
    let error_message = |learner: Logistic, targets| {
        learner.fit(&Dataset::new(&inputs, targets)).unwrap_err().to_string()
    };
    assert!(error_message(Logistic::new().l2(0.0), targets.clone()).contains("l2"));
    assert!(
        error_message(Logistic::new().prior(&[0.0], Array2::eye(1).view()), targets)
            .contains("prior")
    );
    assert!(error_message(Logistic::new(), Array1::from_elem(50, true)).contains("all the same"));
}

#[test]
fn many_classes_reach_the_optimum_in_any_units() {
    use faultwise_math::ClassPredictor;

    let cell = |(row, column): (usize, usize)| {
        ((row * (column + 2)) as f64).sin() + [row % 3, row % 3 / 2, 0][column] as f64
    };
    let inputs = Array2::from_shape_fn((60, 3), cell) * Array1::from(vec![1.0, 1e4, 1e-3]) + 50.0;
    let labels: Vec<char> = (0..60).map(|row| ['b', 'c', 'a'][row % 3]).collect();
    let learner = Logistic::new().l2(0.5);
    check_classifier(&learner, inputs.view(), &labels).unwrap();
    check_cancelling(&learner, &Dataset::new(&inputs, &labels)).unwrap();

    // At the optimum, the gradient of the loss cancels that of the penalty.
    let model = learner.fit(&Dataset::new(&inputs, &labels)).unwrap();
    let is_true = |(row, class): (usize, usize)| f64::from(labels[row] == ['a', 'b', 'c'][class]);
    let errors = model.probabilities(&inputs).unwrap() - Array2::from_shape_fn((60, 3), is_true);
    let gradient = errors.t().dot(&inputs);
    for (((_, column), slope), weight) in gradient.indexed_iter().zip(model.weights()) {
        let size = inputs.column(column).fold(0.0, |max: f64, cell| max.max(cell.abs()));
        assert!((slope + 0.5 * weight).abs() < 1e-5 * size, "{slope} and {weight}");
    }
    assert!(model.predict(&inputs).unwrap_err().to_string().contains("`probabilities`"));
}

#[test]
fn a_model_that_was_serialized_without_classes_has_bools() {
    use faultwise_math::{Classes, LogisticModel};

    let text = r#"{"weights":[2.0],"intercept":-2.0,"precision":{"v":1,"dim":[1,1],"data":[1.0]},"stop":"converged"}"#;
    let model: LogisticModel = serde_json::from_str(text).unwrap();
    assert_eq!(model.classes(), [false, true]);
    assert_eq!(model.predict(Array2::<f64>::ones((1, 1))).unwrap()[0], 0.5);
}

#[test]
fn a_pipeline_is_scored_by_each_metric_of_classes() {
    use faultwise_math::metrics::{Accuracy, NegLogLoss, RocAuc, by};
    use faultwise_math::{CrossValidation, Folds, Impute, Transformer};

    for names in [&["yes", "no"][..], &["b", "c", "a"]] {
        let class = |row: usize| row % names.len();
        let cell = |(row, _)| {
            if row == 7 { f32::NAN } else { 3.0 * class(row) as f32 + (row as f32).sin() }
        };
        let labels: Vec<&str> = (0..60).map(|row| names[class(row)]).collect();
        let folds = Folds::stratified(&labels, 3, 0).unwrap();
        let data = Dataset::new(Array2::from_shape_fn((60, 2), cell), labels);
        let learner = Impute::mean().then(Logistic::new());
        let means = [
            CrossValidation::new(&data, &folds, by(Accuracy)).run(&learner).unwrap().mean(),
            CrossValidation::new(&data, &folds, by(RocAuc)).run(&learner).unwrap().mean(),
            CrossValidation::new(&data, &folds, by(NegLogLoss)).run(&learner).unwrap().mean().exp(),
        ];
        assert!(means.iter().all(|&mean| mean > 0.85), "{names:?}: {means:?}");
    }
}
