//! LIBLINEAR's files and options, and the fast path of reading data.

use faultwise_svm::liblinear::{Examples, ExamplesError, Input, Model, Options};
use faultwise_svm::{Cancel, Learner, Seed, Silent, SvmError};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::linear_optimality::{SHAPES, random_examples, train};
use crate::with_causes;

fn examples(text: &str) -> Examples {
    Examples::read(Input::new("data", text.as_bytes()).unwrap()).unwrap()
}

fn read_model(text: &str) -> Result<Model, String> {
    Model::read(Input::new("model", text.as_bytes()).unwrap()).map_err(|error| with_causes(&error))
}

fn written(model: &Model) -> String {
    let mut file = Vec::new();
    model.write(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

#[test]
fn plain_lines_read_like_lines_with_a_comment() {
    // A comment sends a line to the general parser.
    let mut rng = Seed(1).rng();
    for _ in 0..4000 {
        let mut digits = |max: usize| -> String {
            let count = rng.random_range(0..=max);
            (0..count).map(|_| char::from(rng.random_range(b'0'..=b'9'))).collect()
        };
        let parts = [digits(3), digits(11), digits(2), digits(20), digits(9)];
        let [label, index, whole, fraction, large] = &parts;
        let mut pick = |choices: &[&'static str]| *choices.choose(&mut rng).unwrap();
        let sign = pick(&["", "", "-", "+"]);
        let end = pick(&["", "", "", "", "e-7", "E+300", "e", "x", ".", ":", "é", "\u{1}"]);
        let space = pick(&[" ", " ", "\t", "  ", "\u{c}", ""]);
        let line =
            format!("{sign}{label} {index}:{sign}{whole}.{fraction}{end}{space}7:{large}{space}");
        let [plain, general] = ["", "#"].map(|comment| {
            let text = format!("{line}{comment}\n");
            Examples::read(Input::new("data", text.as_bytes()).unwrap())
                .map_err(|e| with_causes(&e))
        });
        assert_eq!(plain, general, "{line:?}");
    }
}

#[test]
fn models_survive_their_file_and_no_cut_goes_unnoticed() {
    for (options, classes) in [("-s 0 -B 2", 3), ("-s 4", 2), ("-s 5 -B 0", 2), ("-s 13", 4)] {
        let data = random_examples(SHAPES[0], classes, 0);
        let model = train(options, &data);
        let file = written(&model);
        let reloaded = read_model(&file).unwrap();
        assert_eq!(written(&reloaded), file);
        assert_eq!(reloaded.predict(&data, false).unwrap(), model.predict(&data, false).unwrap());
        for length in 0..file.len() - 1 {
            assert!(read_model(&file[..length]).is_err(), "{}", &file[..length]);
        }
        assert!(read_model(&format!("{file}{}\n", file.lines().last().unwrap())).is_err());
    }
}

#[test]
fn predictions_follow_the_model_file() {
    let file =
        "solver_type L2R_LR\nnr_class 2\nlabel 5 3\nnr_feature 2\nbias 2\nw\n1 \n-2 \n0.25 \n";
    let model = read_model(file).unwrap();
    // Feature 3 is unknown, and must not be taken for the bias.
    let predictions = model.predict(&examples("0 1:1 3:-100\n0 2:1\n"), true).unwrap();
    assert_eq!(predictions.labels, [5.0, 3.0]);
    let expected = 1.0 / (1.0 + (-1.5_f64).exp());
    let table = predictions.probabilities.unwrap();
    assert!((table[[0, 0]] - expected).abs() < 1e-15 && (table[[1, 1]] - expected).abs() < 1e-15);
}

#[test]
fn bad_data_is_refused_with_its_cause() {
    for (text, cause) in [
        ("1 1:1\n-1 0:1 2:1\n", "line 2: it has index 0"),
        ("1 1:1\n-1 4000000000:1\n", "line 2: an index is above the limit"),
        ("1 1:1\n2 200000000:1\n3 1:2\n", "exceed the limit of 268435456 weights"),
        ("1 1:1\n1.5 2:1\n", "for regression, use -s 11"),
        ("1 1:1\n1 2:1\n", "of one class"),
        ("1 1:1e200\n-1 1:-3e200\n", "too large"),
    ] {
        for solver in 0..8 {
            let options: Options = format!("-s {solver}").parse().unwrap();
            let message = with_causes(&options.fit(&examples(text)).expect_err(text));
            assert!(message.contains(cause), "-s {solver}: {message}");
        }
    }
    for options in ["-s 8", "-c 0", "-e nan", "-p -1", "-w1 -1", "-t 2", "-B"] {
        assert!(options.parse::<Options>().is_err(), "{options}");
    }
}

#[test]
fn rows_without_features_are_trained_on() {
    for solver in [0, 1, 2, 3, 4, 5, 6, 7, 11, 12, 13] {
        train(&format!("-s {solver}"), &examples("1\n-1\n"));
        let data = examples("1\n-1\n1 9:3\n-1 9:-3\n");
        let predicted = train(&format!("-s {solver}"), &data).predict(&data, false).unwrap().labels;
        assert!(predicted[2] > 0.5 && predicted[3] < -0.5, "-s {solver}");
    }
}

#[test]
fn training_can_be_cancelled_and_says_when_it_did_not_converge() {
    let data = random_examples(SHAPES[1], 3, 0);
    let cancel = Cancel::new();
    cancel.cancel();
    for solver in [0, 3, 4, 6] {
        let options: Options = format!("-s {solver} -e 1e-6").parse().unwrap();
        let error = options.fit_with(&data, &cancel).unwrap_err();
        assert!(matches!(error, ExamplesError::Whole { cause: SvmError::Cancelled, .. }));
        let model = options.max_iterations(1).fit(&data).unwrap();
        let warning = model.coefficients().report().unwrap().warning().unwrap();
        assert!(warning.contains("used up its iterations"));
    }
}

#[test]
fn held_out_rows_do_not_leak_into_training() {
    // Each row has a feature of its own, which predicts nothing about the others.
    let text: String = (1..=40).map(|row| format!("{} {row}:1\n", row % 2)).collect();
    for solver in 0..8 {
        let options: Options = format!("-s {solver} -c 100").parse().unwrap();
        assert_eq!(options.cross_validate(&examples(&text), 4, &Silent).unwrap().0.correct, 20);
    }
}

#[test]
fn the_search_agrees_with_cross_validation() {
    let data = random_examples(SHAPES[1], 4, 0);
    let search =
        "-s 11 -B 1 -e 1e-7".parse::<Options>().unwrap().search(&data, 3, &Silent).unwrap();
    let best = search.best;
    let options = format!("-s 11 -B 1 -e 1e-7 -c {} -p {}", best.c, best.epsilon.unwrap());
    let (metrics, _) =
        options.parse::<Options>().unwrap().cross_validate(&data, 3, &Silent).unwrap();
    assert!((metrics.mean_squared_error / best.metrics.mean_squared_error - 1.0).abs() < 1e-3);
    assert!(metrics.mean_squared_error < search.trials[0].metrics.mean_squared_error / 2.0);
}
