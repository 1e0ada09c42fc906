//! Tests of model files: round trips, version 1 fixtures and damaged files.

use approx::assert_abs_diff_eq;
use faultwise_core::strategies::damaged;
use faultwise_nn::ndarray::array;
use faultwise_nn::strategies::{perceptron, seeded};
use faultwise_nn::{Perceptron, Predictor, Stop, model_file};
use proptest::prelude::*;

use crate::fixture;

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn a_file_keeps_every_bit(single in perceptron::<f32>(1..=20), double in perceptron::<f64>(1..=20)) {
        prop_assert_eq!(model_file::from_bytes::<Perceptron<f32>>(&model_file::to_bytes(&single)?)?, single);
        prop_assert_eq!(model_file::from_bytes::<Perceptron<f64>>(&model_file::to_bytes(&double)?)?, double);
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn a_damaged_file_is_refused_or_usable(
        file in damaged(["perceptron-v1.json", "rbf-v1.json"].map(|name| std::fs::read(fixture(name)).unwrap())),
    ) {
        if let Ok(model) = model_file::from_bytes::<Perceptron<f32>>(&file) {
            let outputs = model.predict(array![[12.0]]);
            prop_assert_eq!(outputs.is_ok(), model.row_predictor().predict(&[12.0]).is_ok());
            model_file::to_bytes(&model)?;
        }
        #[cfg(feature = "factor")]
        if let Ok(model) = model_file::from_bytes::<faultwise_nn::RbfNetwork>(&file) {
            let outputs = model.predict(array![[12.0]]);
            prop_assert!(outputs.iter().flatten().all(|output: &f64| output.is_finite()));
            model_file::to_bytes(&model)?;
        }
    }
}

#[test]
fn a_perceptron_of_version_1_opens() {
    let model: Perceptron<f64> = model_file::load(fixture("perceptron-v1.json")).unwrap();
    // The input scales to 1, the units give 3 and 0, and the output of 3.5 scales back.
    assert_abs_diff_eq!(model.predict(array![[12.0]]).unwrap(), array![[114.0]]);
    assert_eq!(model.history().unwrap().stop, Stop::Iterations);
}

#[cfg(feature = "factor")]
#[test]
fn an_rbf_network_of_version_1_opens() {
    let model: faultwise_nn::RbfNetwork = model_file::load(fixture("rbf-v1.json")).unwrap();
    let expected = 2.0 * (-0.5_f64).exp() + 3.0 + 0.5;
    assert_abs_diff_eq!(
        model.predict(array![[12.0]]).unwrap(),
        array![[expected]],
        epsilon = 1e-14
    );
    assert!(model.predict_classes(array![[12.0]]).is_err());
}

#[test]
fn an_edited_file_is_refused_with_its_cause() {
    let file = std::fs::read_to_string(fixture("perceptron-v1.json")).unwrap();
    for (good, bad, cause) in [
        ("[1,2,1]", "[1,3,1]", "7 weights were given, where the network has 10"),
        ("[1,2,1]", "[1]", "the number of widths is 1"),
        ("[1,2,1]", "[1,99999999999999,1]", "the number of weights"),
        ("[10.0]", "[]", "scaling centres have 0 columns"),
        ("[0.25]", "[0.0]", "must be positive"),
        ("-1.0", "1e300", "weight 1 is inf"),
    ] {
        let refused = model_file::from_bytes::<Perceptron<f32>>(file.replace(good, bad).as_bytes());
        let message = refused.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
