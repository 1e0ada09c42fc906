//! `faultwise svm linear`, alone and beside LIBLINEAR's programs.

use std::process::Command;

use tempfile::TempDir;

use crate::svm::{data_folder, json, read, run_ours};

fn run_liblinear(folder: &TempDir, arguments: &str) -> String {
    let (program, arguments) = arguments.split_once(' ').unwrap();
    let mut command = Command::new(format!("liblinear-{program}"));
    let run = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn it_trains_validates_and_predicts() {
    let folder = data_folder();
    let summary = json(&folder, "linear train -s 0 -c 10 -B 1 -w1 2 data");
    assert_eq!(summary["converged"], true);
    assert_eq!(summary["problems"].as_array().unwrap().len(), 3);
    let metrics = json(&folder, "linear predict -b 1 data data.model out");
    assert!(metrics["accuracy"].as_f64().unwrap() > 0.7);
    assert!(read(&folder, "out").starts_with("labels 1 "));

    let validation = run_ours(&folder, 0, "linear train -v 3 -B 1 data").stdout;
    assert!(validation.starts_with("Cross Validation Accuracy = "));
    assert!(run_ours(&folder, 0, "linear train -C -q data").stdout.starts_with("Best C = "));
}

#[test]
fn it_warns_and_refuses() {
    let folder = data_folder();
    let warnings = run_ours(&folder, 0, "linear train -s 3 -w9 2 raw").stderr;
    for warning in ["-w9 does nothing", "feature 2 reaches 2000", "is not optimal"] {
        assert!(warnings.contains(warning), "{warnings}");
    }
    for (arguments, cause) in [
        ("linear predict -b 1 raw raw.model out", "has no probabilities"),
        ("linear train data ranges", "a LIBLINEAR model"),
        ("linear train -C -s 3 data", "0, 2 or 11"),
        ("linear predict data ranges out", "not a keyword of a LIBLINEAR model"),
    ] {
        let message = run_ours(&folder, 2, arguments).stderr;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs LIBLINEAR's programs"]
fn models_are_interchangeable_with_liblinear() {
    let folder = data_folder();
    for solver in [0, 1, 2, 3, 4, 5, 6, 7, 11, 12, 13] {
        let options = format!("-s {solver} -c 0.2 -w3 2 -B 1 -e 0.000001 -q");
        run_ours(&folder, 0, &format!("linear train {options} data our.model"));
        run_liblinear(&folder, &format!("train {options} data their.model"));
        let [ours, theirs] = ["our.model", "their.model"].map(|name| read(&folder, name));
        let [ours, theirs] = [&ours, &theirs].map(|file| file.split_once("\nw\n").unwrap());
        assert_eq!(ours.0, theirs.0);
        for (our, their) in ours.1.split_whitespace().zip(theirs.1.split_whitespace()) {
            let difference = our.parse::<f64>().unwrap() - their.parse::<f64>().unwrap();
            assert!(difference.abs() < 0.005, "-s {solver}: {our} for {their}");
        }

        let probabilities = u8::from(matches!(solver, 0 | 6 | 7));
        for model in ["our.model", "their.model"] {
            let predict = format!("predict -b {probabilities} data {model}");
            assert_eq!(
                run_ours(&folder, 0, &format!("linear {predict} our.out")).stdout,
                run_liblinear(&folder, &format!("{predict} their.out"))
            );
            assert_eq!(read(&folder, "our.out"), read(&folder, "their.out"), "-s {solver}");
        }
    }
}
