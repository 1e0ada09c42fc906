//! Comparisons with the results and model files that LIBSVM produced.

use std::path::PathBuf;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use faultwise_svm::libsvm::{Examples, Fitted, Input, Model, Options, PredictionMetrics, SvmType};
use faultwise_svm::ndarray::Axis;
use faultwise_svm::{Learner, Predictor};
use serde_json::Value;

use crate::fixture;

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FAULTWISE_DATA").expect("FAULTWISE_DATA is set"))
        .join("engines")
        .join(path)
}

/// Reads the first `rows` rows of a case's training or test file, with the labels that the case
/// uses.
fn examples(case: &Value, part: &str, rows: usize) -> Examples {
    let text = Input::open(data("public/svm").join(case[part].as_str().unwrap()))
        .unwrap()
        .into_text()
        .unwrap();
    let relabel = |line: &str| match (case["positive_labels"].as_array(), line.split_once(' ')) {
        (Some(positive), Some((label, rest))) => {
            let positive = positive.iter().any(|class| class.as_f64() == label.parse().ok());
            format!("{} {rest}\n", if positive { 1 } else { -1 })
        }
        _ => format!("{line}\n"),
    };
    let text: String = text.lines().take(rows).map(relabel).collect();
    Examples::read(Input::new(part, text.as_bytes()).unwrap()).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[test]
#[ignore = "needs FAULTWISE_DATA: the UCI data sets"]
fn all_reference_cases_match() {
    let file: Value =
        serde_json::from_slice(&std::fs::read(fixture("reference.json")).unwrap()).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 23);
    for case in cases {
        let train = examples(case, "train", case["shape"]["train"].as_u64().unwrap() as usize);
        let test = examples(case, "test", usize::MAX);
        let expected = &case["libsvm"];
        let model =
            case["options"].as_str().unwrap().parse::<Options>().unwrap().fit(&train).unwrap();
        let report = model.machine().report().unwrap();
        assert!(report.converged());

        let objective: f64 = report.problems.iter().map(|problem| problem.objective).sum();
        let theirs = expected["objective_sum"].as_f64().unwrap();
        let decisions = match model.fitted() {
            Fitted::Classifier(model) => {
                assert!(
                    model
                        .classes()
                        .iter()
                        .map(|&class| f64::from(class))
                        .eq(numbers(&expected["labels"]))
                );
                model.decision_values(test.inputs()).unwrap()
            }
            Fitted::Region(model) => {
                model.decision_values(test.inputs()).unwrap().insert_axis(Axis(1))
            }
            Fitted::Regressor(model) => model.predict(test.inputs()).unwrap().insert_axis(Axis(1)),
        };
        let rows = expected["decision_values"].as_array().unwrap().iter().zip(decisions.rows());
        let errors = rows.flat_map(|(theirs, ours)| {
            numbers(theirs).into_iter().zip(ours).map(|(a, b)| (a - b).abs())
        });
        let error = errors.fold(0.0, f64::max);
        println!(
            "{}: objective {:.1e}, decisions {error:.1e}",
            case["name"],
            (objective / theirs - 1.0).abs()
        );
        assert_relative_eq!(
            objective,
            theirs,
            max_relative = if model.svm_type() == SvmType::NuSvc { 1e-3 } else { 1e-5 }
        );
        assert!(error < 1e-2);

        let metrics =
            PredictionMetrics::new(&model.predict(&test, false).unwrap().labels, test.labels());
        let score = expected["test_score"].as_f64().unwrap();
        match model.svm_type() {
            SvmType::OneClass => {}
            SvmType::CSvc | SvmType::NuSvc => {
                assert_abs_diff_eq!(metrics.accuracy(), score, epsilon = 2e-3)
            }
            _ => assert_relative_eq!(metrics.mean_squared_error, score, max_relative = 1e-3),
        }
        if let (Some(theirs), Fitted::Classifier(model)) =
            (expected["test_log_loss"].as_f64(), model.fitted())
        {
            let probabilities = model.probabilities(test.inputs()).unwrap();
            let column = |label: f64| {
                model.classes().iter().position(|&class| f64::from(class) == label).unwrap()
            };
            let losses = test
                .labels()
                .iter()
                .enumerate()
                .map(|(row, &label)| -probabilities[[row, column(label)]].ln());
            assert_relative_eq!(
                losses.sum::<f64>() / test.labels().len() as f64,
                theirs,
                max_relative = 0.05
            );
        }
    }
}

#[test]
#[ignore = "needs FAULTWISE_DATA: LIBSVM's models"]
fn libsvm_models_give_libsvm_predictions() {
    let heart = ["linear", "nu", "oneclass", "poly", "prob", "rbf", "sigmoid"]
        .map(|name| format!("heart-{name}"));
    for name in
        heart.iter().map(String::as_str).chain(["letter4-prob", "letter4-rbf", "abalone-svr"])
    {
        let file = |name: String| Input::open(data("measured/svm/models").join(name)).unwrap();
        let input = match name.split_once('-').unwrap().0 {
            "heart" => Input::open(data("public/svm/heart_scale")).unwrap(),
            set => file(format!("{set}.input")),
        };
        let model = Model::read(file(format!("{name}.model"))).unwrap();
        let predictions =
            model.predict(&Examples::read(input).unwrap(), name.ends_with("prob")).unwrap();
        let theirs = file(format!("{name}.out")).into_text().unwrap();
        let mut ours = Vec::new();
        predictions.write(&mut ours).unwrap();
        if model.svm_type().is_regression() {
            let theirs: Vec<f64> = theirs.lines().map(|line| line.parse().unwrap()).collect();
            assert_relative_eq!(predictions.labels[..], theirs[..], max_relative = 1e-12);
        } else {
            assert_eq!(String::from_utf8(ours).unwrap(), theirs, "{name}");
        }
    }
}
