//! Tests of imputing, scaling, one-hot encoding and pipelines.

use approx::assert_abs_diff_eq;
use faultwise_core::learning::*;
use faultwise_core::metrics::{NegMeanSquaredError, by};
use faultwise_core::ndarray::{Array2, Axis, array};
use faultwise_core::strategies::seeded;
use faultwise_core::{Learner, Predictor};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::toys::Ridge;

const NAN: f64 = f64::NAN;

fn apply(step: &impl Transformer, train: &Array2<f64>, test: &Array2<f64>) -> Array2<f64> {
    step.fit_inputs(train.view(), None).unwrap().transform(test.view()).unwrap()
}

#[test]
fn each_strategy_fills_in_its_value() {
    let column = array![[1.0], [NAN], [1.0], [4.0], [10.0]];
    for (impute, value) in [
        (Impute::mean(), 4.0),
        (Impute::median(), 2.5),
        (Impute::most_frequent(), 1.0),
        (Impute::constant(-1.0), -1.0),
    ] {
        assert_eq!(apply(&impute, &column, &array![[NAN], [7.0]]), array![[value], [7.0]]);
    }
}

#[test]
fn scalers_and_encoders_apply_what_they_learned_to_new_rows() {
    let train = array![[2.0, 5.0], [6.0, 5.0]];
    let test = array![[2.0, 5.0], [8.0, 6.0]];
    assert_eq!(apply(&Standardize::new(), &train, &test), array![[-1.0, 0.0], [2.0, 1.0]]);
    assert_eq!(apply(&MinMax::new(), &train, &test), array![[0.0, 0.5], [1.5, 1.5]]);
    let test = array![[6.0, 1.0], [3.0, 2.0], [NAN, NAN]];
    let encoded = apply(&OneHot::columns([0]).then(Impute::mean()), &train, &test);
    assert_eq!(encoded, array![[0.0, 1.0, 1.0], [0.0, 0.0, 2.0], [0.0, 0.0, 5.0]]);
}

#[test]
fn bad_inputs_are_named() {
    fn message(step: impl Transformer, inputs: Array2<f64>) -> String {
        step.fit_inputs(inputs.view(), None).err().unwrap().to_string()
    }
    assert!(message(Impute::mean(), array![[1.0, NAN]]).contains("column 1 has only missing"));
    assert!(message(Impute::mean(), array![[f64::INFINITY]]).contains("row 0, column 0"));
    assert!(message(Standardize::new(), array![[1.0], [NAN]]).contains("row 1, column 0"));
    assert!(message(MinMax::new().limits(1.0, 1.0), array![[1.0]]).contains("upper limit"));
    assert!(message(OneHot::columns([1]), array![[1.0]]).contains("have 1 columns"));
    let ids = Array2::from_shape_fn((5_001, 1), |(row, _)| row as f64);
    assert!(message(OneHot::columns([0]), ids).contains("too many"));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_weight_counts_like_a_repeated_row(rows in vec((-3_i8..=3, 0_usize..=3), 0..12)) {
        // The last row makes sure that some value has a weight.
        let rows = [rows, vec![(1, 1)]].concat();
        let column = Array2::from_shape_fn((rows.len(), 1), |(row, _)| f64::from(rows[row].0));
        let weights: Vec<f64> = rows.iter().map(|&(_, weight)| weight as f64).collect();
        let repeated: Vec<usize> = (0..rows.len()).flat_map(|row| vec![row; rows[row].1]).collect();
        let repeated = column.select(Axis(0), &repeated);
        let test = array![[NAN], [2.0]];
        for impute in [Impute::mean(), Impute::median(), Impute::most_frequent()] {
            let steps = impute.then(Standardize::new());
            let weighted = steps.fit_inputs(column.view(), Some(&weights))?.transform(test.view())?;
            assert_abs_diff_eq!(weighted, apply(&steps, &repeated, &test), epsilon = 1e-9);
        }
    }
}

#[test]
fn a_pipeline_is_fitted_inside_each_fold() {
    // If the test row took part in imputing, the first fold would fill in 34 instead of 1.
    let data = Dataset::new(array![[1.0], [NAN], [1.0], [100.0]], array![2.0, 2.0, 2.0, 200.0]);
    let folds = Folds::grouped([0, 1, 0, 1], 2).unwrap();
    let learner = Impute::mean().then(Ridge::default());
    let predicted = OutOfFold::new(&data, &folds).predictions(&learner).unwrap();
    assert_eq!((predicted[1], predicted[3]), (2.0, 200.0));

    let validation = CrossValidation::new(&data, &folds, by(NegMeanSquaredError));
    let space = Space::new([Gene::Real(0.0, 200.0)]).unwrap();
    let build = |point: &[f64]| Impute::constant(point[0]).then(Ridge::default());
    let best = tune(&GridSearch::new(), &space, build, &validation).unwrap();
    let model = best.learner.fit(&data).unwrap();
    assert!(model.predict(array![[NAN]]).unwrap()[0] < 10.0);
}

#[test]
fn a_pipeline_is_one_file_whose_parts_are_checked() {
    type Steps = FittedPipeline<FittedPipeline<Imputer, OneHotEncoder>, Scaler>;
    let rows = array![[1.0, 0.1], [NAN, 0.7], [3.0, 0.2]];
    let steps = Impute::median().then(OneHot::columns([0])).then(Standardize::new());
    let fitted: Steps = steps.fit_inputs(rows.view(), None).unwrap();
    let file = String::from_utf8(model_file::to_bytes(&fitted).unwrap()).unwrap();
    assert_eq!(model_file::from_bytes::<Steps>(file.as_bytes()).unwrap(), fitted);

    let newer = file.replace(r#""core/scaler","version":1"#, r#""core/scaler","version":9"#);
    let error = model_file::from_bytes::<Steps>(newer.as_bytes()).unwrap_err();
    assert!(error.to_string().contains("version 9"), "{error}");
}
