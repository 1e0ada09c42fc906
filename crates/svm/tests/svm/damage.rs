//! A damaged file either gives an error that names it, or can be used without a panic.

use faultwise_core::strategies::{damaged, seeded};
use faultwise_svm::libsvm::{Examples, Model, Options, Scaling};
use faultwise_svm::ndarray::array;
use faultwise_svm::{Classifier, Learner, Predictor, Region, Regressor, model_file};
use proptest::prelude::*;

use crate::files::{TOY, read, trained_model_text};
use crate::fixture;

fn use_data(file: &[u8]) -> Result<(), String> {
    let examples = read(Examples::read, file)?;
    let scaling = Scaling::fit(&examples, (-1.0, 1.0), Some((0.0, 1.0))).unwrap();
    _ = scaling.write_scaled(&examples, &mut Vec::new());
    // The length of the file picks the options, so that all of them get tried.
    let options =
        ["", "-s 3 -t 0", "-s 1 -t 1", "-s 2 -t 3", "-t 4", "-b 1", "-s 4"][file.len() % 7];
    let options = options.parse::<Options>().unwrap().iterations(2000);
    let model = options.fit(&examples).map_err(|error| error.to_string())?;
    let mut stored = Vec::new();
    model.write(&mut stored).unwrap();
    _ = read(Model::read, stored).unwrap().predict(&examples, false);
    Ok(())
}

fn use_model(file: &[u8]) -> Result<(), String> {
    let model = read(Model::read, file)?;
    let toy = read(Examples::read, TOY)?;
    model.write(&mut Vec::new()).unwrap();
    let predictions =
        model.predict(&toy, model.has_probabilities()).map_err(|error| error.to_string())?;
    assert!(predictions.labels.iter().all(|label| label.is_finite()));
    assert!(predictions.probabilities.iter().flatten().all(|probability| probability.is_finite()));
    Ok(())
}

fn use_ranges(file: &[u8]) -> Result<(), String> {
    _ = read(Scaling::read, file)?.write_scaled(&read(Examples::read, TOY)?, &mut Vec::new());
    Ok(())
}

fn use_json_model(file: &[u8]) {
    let rows = array![[0.5], [-3.0]];
    _ = model_file::from_bytes::<Classifier<String>>(file).map(|model| model.predict(&rows));
    _ = model_file::from_bytes::<Regressor>(file).map(|model| model.predict(&rows));
    _ = model_file::from_bytes::<Region>(file).map(|model| model.probabilities(&rows));
}

fn is_ok_or_names_the_file(result: Result<(), String>) -> bool {
    result.err().is_none_or(|message| message.trim_start_matches("cannot use ").starts_with("file"))
}

/// A data file for a precomputed kernel.
const KERNEL: &str = "1 0:1 1:4 2:1\n-1 0:2 1:1 2:3\n";

fn models() -> [String; 4] {
    [("-t 1 -b 1", TOY), ("-s 2 -t 3", TOY), ("-s 3 -t 0", TOY), ("-t 4", KERNEL)]
        .map(|(options, data)| trained_model_text(options, data))
}

fn json_models() -> [Vec<u8>; 3] {
    ["classifier", "regressor", "region"]
        .map(|kind| std::fs::read(fixture(&format!("{kind}-v1.json"))).unwrap())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_data_file(file in damaged([TOY, KERNEL])) {
        prop_assert!(is_ok_or_names_the_file(use_data(&file)));
    }

    #[test]
    fn a_damaged_libsvm_model(file in damaged(models())) {
        prop_assert!(is_ok_or_names_the_file(use_model(&file)));
    }

    #[test]
    fn a_damaged_range_file(file in damaged(["y\n0 1\n-1 2\nx\n-1 1\n1 -0.8 1\n3 -1 1\n"])) {
        prop_assert!(is_ok_or_names_the_file(use_ranges(&file)));
    }

    #[test]
    fn a_damaged_json_model(file in damaged(json_models())) {
        use_json_model(&file);
    }
}
