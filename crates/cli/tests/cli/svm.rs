//! `faultwise svm`, alone and beside LIBSVM's programs.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Printed, expect_status, faultwise};

/// Returns a folder with the file `raw`, which has three noisy classes and unscaled features, and
/// the file `data`, which has the same rows scaled.
pub(crate) fn data_folder() -> TempDir {
    let line = |row: u32| {
        let [a, b, noise] = [37, 59, 83].map(|step| row * step % 101);
        let rare = if row.is_multiple_of(7) { " 5:2" } else { "" };
        format!("{} 1:{a} 2:{}{rare}\n", (a + b + noise / 4) / 80 * 2 + 1, 1000 + 10 * b)
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("raw"), (0..150).map(line).collect::<String>()).unwrap();
    fs::write(folder.path().join("data"), run_ours(&folder, 0, "scale -s ranges raw").stdout)
        .unwrap();
    folder
}

pub(crate) fn run_ours(folder: &TempDir, status: i32, arguments: &str) -> Printed {
    expect_status(status, faultwise(&["svm"]).args(arguments.split(' ')).current_dir(folder))
}

fn run_libsvm(folder: &TempDir, arguments: &str) -> String {
    let (program, arguments) = arguments.split_once(' ').unwrap();
    let run = Command::new(format!("svm-{program}"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(run.status.success(), "{run:?}");
    String::from_utf8(run.stdout).unwrap()
}

pub(crate) fn json(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&run_ours(folder, 0, &format!("{arguments} --format json")).stdout)
        .unwrap()
}

pub(crate) fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn scale_tune_train_and_predict() {
    let folder = data_folder();
    assert_eq!(run_ours(&folder, 0, "scale -r ranges raw").stdout, read(&folder, "data"));
    let best = json(&folder, "tune -v 3 data");
    assert!(best["accuracy"].as_f64().unwrap() > 0.85);
    let trained =
        run_ours(&folder, 0, &format!("train -c {} -g {} -b 1 data", best["c"], best["gamma"]))
            .stdout;
    assert_eq!(trained.matches("optimization finished").count(), 3);

    let accuracy = run_ours(&folder, 0, "predict -b 1 data data.model out").stdout;
    assert!(accuracy.starts_with("Accuracy = ") && accuracy.ends_with("/150) (classification)\n"));
    assert!(read(&folder, "out").starts_with("labels 1 3 5\n1 0."));
    assert_eq!(run_ours(&folder, 0, "predict -q data data.model -").stdout.lines().count(), 150);
    assert!(
        run_ours(&folder, 0, "train -q -s 3 -v 4 data")
            .stdout
            .starts_with("Cross Validation Mean squared error = ")
    );
}

#[test]
fn options_are_spelled_as_in_libsvm() {
    let folder = data_folder();
    let objective = |options: &str| {
        json(&folder, &format!("train {options} data"))["problems"][0]["objective"].clone()
    };
    assert_eq!(objective("-h 0 -w1 4 -w3 4 -w5 4"), objective("-c 1 -h 0 -r -1 -c 4"));
    let Printed { stdout: output, stderr: warning } =
        run_ours(&folder, 0, "train -q -w-1 0.5 data");
    assert!(output.is_empty() && warning.contains("-w-1 does nothing"));
    assert!(run_ours(&folder, 0, "train --help").stdout.contains("Whether to use shrinking"));
    assert!(
        run_ours(&folder, 2, "train -c -1 data")
            .stderr
            .contains("-c is \"-1\", but must be a positive number")
    );
    assert!(run_ours(&folder, 2, "train -s 1 -n 0.95 data").stderr.contains("data: nu is 0.95"));
}

#[test]
fn an_option_that_is_not_used_may_have_any_value() {
    let folder = data_folder();
    for (used, unused) in [
        ("-s 0 -t 0", "-n 5 -p -1 -g -1 -d -1 -w8 -1"),
        ("-s 1 -n 0.1", "-c 0 -p -1 -d 5000 -r inf -w1 -1"),
        ("-s 2", "-c -1"),
        ("-s 3", "-n 0"),
        ("-s 4", "-p -1"),
    ] {
        let plain = run_ours(&folder, 0, &format!("train {used} data -")).stdout;
        assert_eq!(run_ours(&folder, 0, &format!("train {unused} {used} data -")).stdout, plain);
    }
    for used in ["-s 4 -c 0", "-s 2 -n 5", "-s 3 -p -1", "-g -1", "-t 1 -d -1", "-w1 -1"] {
        assert!(
            run_ours(&folder, 2, &format!("train {used} data")).stderr.contains("must be"),
            "{used}"
        );
    }
}

#[test]
fn a_binary_model_is_refused_as_binary() {
    let folder = data_folder();
    let pickle = b"\x80\x04\x95\x10\0\0\0\0\0\0\0\x8c\x03svm.";
    fs::write(folder.path().join("pickle"), pickle).unwrap();
    assert!(run_ours(&folder, 2, "predict data pickle out").stderr.contains("binary"));
}

#[test]
fn unscaled_features_get_a_warning_even_when_quiet() {
    for command in ["train -q raw", "train -q -v 2 raw", "tune raw"] {
        let warning = run_ours(&data_folder(), 0, command).stderr;
        assert!(warning.contains("not scaled, as feature 2 reaches"), "{command}: {warning}");
    }
}

#[test]
fn a_fit_that_does_not_converge_warns_even_when_quiet() {
    let warning = run_ours(&data_folder(), 0, "train -q -t 0 --max-iterations 50 raw").stderr;
    assert!(
        warning.contains("not optimal: the features are not scaled, as feature 2 reaches"),
        "{warning}"
    );
}

#[test]
fn arguments_in_the_wrong_order_destroy_nothing() {
    let folder = data_folder();
    run_ours(&folder, 0, "train data model");
    fs::write(folder.path().join("labels"), "1\n-1\n").unwrap();
    let before = ["raw", "data", "model"].map(|name| read(&folder, name));
    for arguments in [
        "train labels labels",
        "predict data model ranges",
        "train data raw",
        "predict data model data",
        "predict data out model",
        "scale -s raw data",
    ] {
        assert!(
            run_ours(&folder, 2, arguments).stderr.contains("would be replaced"),
            "{arguments}"
        );
    }
    assert!(run_ours(&folder, 2, "predict model data out").stderr.contains("data, line 1"));
    assert!(
        run_ours(&folder, 2, "predict -b 1 data model out").stderr.contains("train it with -b 1")
    );
    assert_eq!(["raw", "data", "model"].map(|name| read(&folder, name)), before);
}

#[test]
#[ignore = "needs LIBSVM's programs"]
fn files_are_interchangeable_with_libsvm() {
    let folder = data_folder();
    for limits in ["-l 0 -u 2 -y -1 1", "-l -1"] {
        assert_eq!(
            run_ours(&folder, 0, &format!("scale {limits} -s ours raw")).stdout,
            run_libsvm(&folder, &format!("scale {limits} -s theirs raw"))
        );
        assert_eq!(read(&folder, "ours"), read(&folder, "theirs"));
    }
    let gram = |row: i32| {
        let values: String = (1..=30)
            .map(|other| format!(" {other}:{}", (-f64::from(row - other).abs() / 5.0).exp()))
            .collect();
        format!("{} 0:{row}{values}\n", row / 8)
    };
    fs::write(folder.path().join("gram"), (1..=30).map(gram).collect::<String>()).unwrap();

    let plain = ["-c 5", "-s 1 -n 0.2 -t 0", "-s 2 -n 0.1", "-s 3 -t 1 -r 1", "-s 4 -t 3 -g 0.05"]
        .map(|options| (options, 0, "data"));
    for (options, probabilities, data) in
        plain.into_iter().chain([("-s 0", 1, "data"), ("-s 3", 1, "data"), ("-t 4", 0, "gram")])
    {
        run_ours(&folder, 0, &format!("train {options} -b {probabilities} {data} our.model"));
        run_libsvm(&folder, &format!("train {options} -b {probabilities} {data} their.model"));
        for model in ["our.model", "their.model"] {
            let predict = |out| format!("predict -b {probabilities} {data} {model} {out}");
            assert_eq!(
                run_ours(&folder, 0, &predict("our.out")).stdout,
                run_libsvm(&folder, &predict("their.out")),
                "{options}"
            );
            let [our, their] = ["our.out", "their.out"].map(|name| read(&folder, name));
            assert_eq!(our.lines().count(), their.lines().count());
            for (our, their) in
                our.split_whitespace().zip(their.split_whitespace()).filter(|(a, b)| a != b)
            {
                assert!(
                    (our.parse::<f64>().unwrap() - their.parse::<f64>().unwrap()).abs() < 1e-12,
                    "{options}"
                );
            }
        }
    }
}
