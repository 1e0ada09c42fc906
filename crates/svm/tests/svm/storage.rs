//! Saving and loading models in Faultwise's JSON format.

use approx::assert_abs_diff_eq;
use faultwise_svm::ndarray::array;
use faultwise_svm::{Classifier, Kernel, Learner, Predictor, Region, Regressor, Svc, model_file};

use crate::{fixture, layered_data};

#[test]
fn models_of_version_1_open() {
    let classifier: Classifier<String> = model_file::load(fixture("classifier-v1.json")).unwrap();
    assert_abs_diff_eq!(classifier.decision_values(array![[3.0]]).unwrap(), array![[2.5]]);
    assert_abs_diff_eq!(classifier.probabilities(array![[0.5]]).unwrap(), array![[0.5, 0.5]]);
    assert_eq!(classifier.predict(array![[-1.0]]).unwrap()[0], "low");
    assert_eq!(classifier.machine().report().unwrap().support, [4, 7]);

    let regressor: Regressor = model_file::load(fixture("regressor-v1.json")).unwrap();
    assert_abs_diff_eq!(
        regressor.predict(array![[2.0]]).unwrap()[0],
        3.0 * (-0.5_f64).exp() + 1.0,
        epsilon = 1e-14
    );
    assert_eq!(regressor.error_scale(), Some(0.25));

    let region: Region = model_file::load(fixture("region-v1.json")).unwrap();
    assert_eq!(region.predict(array![[1.0], [-0.5]]).unwrap(), array![true, false]);
    assert_eq!(region.probabilities(array![[1.0], [0.0]]).unwrap(), array![0.999, 0.3]);
}

#[test]
fn an_edited_file_is_refused() {
    let file = std::fs::read_to_string(fixture("classifier-v1.json")).unwrap();
    for (good, bad) in [
        ("[1,1]", "[1,2]"),
        ("[[0.5,-0.5]]", "[[0.5]]"),
        (",\"low\"", ""),
        ("[0,-1.0]", "[1,-1.0]"),
    ] {
        assert!(file.contains(good));
        assert!(
            model_file::from_bytes::<Classifier<String>>(file.replace(good, bad).as_bytes())
                .is_err(),
            "{bad}"
        );
    }
}

#[test]
fn a_custom_kernel_is_not_stored() {
    let model = Svc::new()
        .kernel(Kernel::custom(|u, v| u.get(0) * v.get(0)))
        .fit(&layered_data(20, 2, 2))
        .unwrap();
    assert!(model_file::to_bytes(&model).unwrap_err().to_string().contains("custom kernel"));
}
