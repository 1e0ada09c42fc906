//! Tests of the defaults on raw data, and of the contract that all classifiers share.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::check_classifier;
use faultwise_svm::libsvm::{Fitted, Model};
use faultwise_svm::metrics::{Accuracy, NegLogLoss, Recall, RocAuc, by};
use faultwise_svm::ndarray::{Array2, array};
use faultwise_svm::{
    Classifier, CrossValidation, Dataset, FittedPipeline, Folds, Impute, Imputer, Learner,
    OneClass, Predictor, Scaling, SparseRows, Svc, SvmError, Svr, Transformer, model_file,
};

use crate::layered_data;

#[test]
fn classes_are_sorted_and_match_their_columns() {
    for classes in [2, 4] {
        let data = layered_data(100, 2, classes);
        check_classifier(&Svc::new(), data.inputs.view(), &data.targets).unwrap();
        let model = Svc::new().first_class(1).fit(&data).unwrap();
        assert_eq!(model.classes()[..2], [1, 0]);
        assert!(by(RocAuc)(&model, &data).unwrap() > 0.95);
    }
}

#[test]
fn a_pipeline_gives_each_metric_what_it_needs() {
    let mut data = layered_data(120, 3, 2);
    data.inputs[[5, 1]] = f64::NAN;
    let folds = Folds::stratified(&data.targets, 3, 0).unwrap();
    let learner = Impute::mean().then(Svc::new());
    let accuracy = CrossValidation::new(&data, &folds, by(Accuracy)).run(&learner).unwrap().mean();
    let auc = CrossValidation::new(&data, &folds, by(RocAuc)).run(&learner).unwrap().mean();
    assert!(accuracy > 0.85 && auc > accuracy + 0.03, "{accuracy} and {auc}");
    let log_loss = CrossValidation::new(&data, &folds, by(NegLogLoss));
    let calibrated = Impute::mean().then(Svc::new().probabilities(true));
    assert_eq!(log_loss.run(&learner).unwrap(), log_loss.run(&calibrated).unwrap());

    let model = learner.fit(&data).unwrap();
    assert!(by(NegLogLoss)(&model, &data).unwrap_err().to_string().contains("no probabilities"));
    let file = model_file::to_bytes(&model).unwrap();
    let reloaded: FittedPipeline<Imputer, Classifier<usize>> =
        model_file::from_bytes(&file).unwrap();
    assert_eq!(reloaded.predict(&data.inputs).unwrap(), model.predict(&data.inputs).unwrap());
}

#[test]
fn units_do_not_change_what_is_learned() {
    let data = layered_data(80, 3, 2);
    let x = &data.inputs;
    let moved = x * array![1e6, 1e-4, 1.0] + array![0.0, 5.0, -1e3];
    let decisions = |x: &Array2<f64>| {
        let classifier = Svc::new().tolerance(1e-7).fit(&Dataset::new(x, &data.targets)).unwrap();
        let region = OneClass::new().tolerance(1e-7).fit(x).unwrap();
        classifier.decision_values(x).unwrap().column(0).to_owned()
            + region.decision_values(x).unwrap()
    };
    assert_abs_diff_eq!(decisions(x), decisions(&moved), epsilon = 1e-5);

    let y = x.column(0).mapv(f64::sin);
    let svr = Svr::new().tolerance(1e-7);
    let plain = svr.clone().epsilon(0.05).fit(&Dataset::new(x, &y)).unwrap().predict(x).unwrap();
    let model = svr.epsilon(50.0).fit(&Dataset::new(&moved, &y * 1e3 + 7.0)).unwrap();
    assert_abs_diff_eq!((model.predict(&moved).unwrap() - 7.0) / 1e3, plain, epsilon = 1e-5);
}

#[test]
fn a_model_that_scales_takes_sparse_rows_but_not_libsvms_format() {
    let data = layered_data(60, 4, 2);
    let inputs = data.inputs.mapv(|cell| cell.max(0.0));
    let labels: Vec<i32> = data.targets.iter().map(|&class| class as i32).collect();
    let mut sparse = SparseRows::from_dense(inputs.view()).unwrap();
    let model = Svc::new().fit(&Dataset::new(&inputs, &labels)).unwrap();
    assert_eq!(model.decision_values(&sparse), model.decision_values(&inputs));
    let on_request = Svc::new().scale_inputs(Scaling::Standard);
    assert_eq!(on_request.fit(&Dataset::new(&sparse, &labels)).unwrap(), model);
    sparse.widen(5);
    assert!(model.predict(&sparse).is_err());

    let error = Model::from(Fitted::Classifier(model)).write(&mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("Scaling::None"));
}

#[test]
fn probabilities_keep_the_effect_of_class_weights() {
    let data = layered_data(400, 2, 10);
    let data =
        Dataset::new(data.inputs, Vec::from_iter(data.targets.iter().map(|&class| class == 5)));
    let recall = |svc: Svc<bool>| by(Recall)(&svc.probabilities(true).fit(&data).unwrap(), &data);
    assert!(recall(Svc::new().c(0.1)).unwrap() < 0.3);
    assert!(recall(Svc::new().c(0.1).balanced(true)).unwrap() > 0.7);
}

#[test]
fn a_weight_for_a_class_that_no_row_has_is_an_error() {
    let learner = Svc::new().class_weight(1, 2.0).class_weight(7, 2.0);
    assert_eq!(learner.fit(&layered_data(20, 2, 2)), Err(SvmError::UnknownClass { index: 1 }));
}
