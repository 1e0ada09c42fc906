//! Tests of the generic code for classifiers, on a nearest-centroid classifier as a user would write it.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::check_classifier;
use faultwise_core::learning::*;
use faultwise_core::metrics::{
    Accuracy, BalancedAccuracy, F1, MacroF1, NegLogLoss, Precision, Predictions, Recall, RocAuc, by,
};
use faultwise_core::ndarray::{Array1, Array2, array};
use faultwise_core::{Isotonic, Learner, Predictor, Scorer, Seed, Sigmoid};
use rand::RngExt;

/// Scores each class by how near its mean is in the first column. It has no probabilities.
struct NearestMean {
    sorts_classes: bool,
}
const NEAREST_MEAN: NearestMean = NearestMean { sorts_classes: true };

struct Means<L> {
    classes: Vec<L>,
    means: Vec<f64>,
}

impl<L: Ord + Clone> Learner<Dataset<Array2<f64>, Vec<L>>> for NearestMean {
    type Model = Means<L>;
    type Error = DataError;

    fn fit(&self, data: &Dataset<Array2<f64>, Vec<L>>) -> Result<Means<L>, DataError> {
        let (mut classes, _) = encode_labels(&data.targets);
        if !self.sorts_classes {
            classes.sort_by_key(|class| data.targets.iter().position(|label| label == class));
        }
        let mean = |class: &L| {
            let rows = (0..data.targets.len()).filter(|&row| data.targets[row] == *class);
            rows.map(|row| data.inputs[[row, 0]]).collect::<Array1<f64>>().mean().unwrap()
        };
        Ok(Means { means: classes.iter().map(mean).collect(), classes })
    }
}

impl<L: Clone> Classes<L> for Means<L> {
    fn classes(&self) -> Vec<L> {
        self.classes.clone()
    }
}

impl<L: Clone> Predictor<&Array2<f64>> for Means<L> {
    type Output = Array1<L>;
    type Error = DataError;

    fn predict(&self, inputs: &Array2<f64>) -> Result<Array1<L>, DataError> {
        self.labels(inputs)
    }
}

impl<L: Clone> ClassPredictor<&Array2<f64>> for Means<L> {
    fn scores(&self, inputs: &Array2<f64>) -> Result<Array2<f64>, DataError> {
        let score = |(row, class): (usize, usize)| -(inputs[[row, 0]] - self.means[class]).abs();
        Ok(Array2::from_shape_fn((inputs.nrows(), self.means.len()), score))
    }

    fn probabilities(&self, _: &Array2<f64>) -> Result<Array2<f64>, DataError> {
        Err(DataError::NoProbabilities)
    }

    fn has_probabilities(&self) -> bool {
        false
    }
}

/// Three classes that lie apart in the first column. The second column is noise.
fn animals() -> Dataset<Array2<f64>, Vec<&'static str>> {
    let mut rng = Seed(1).rng();
    let cell =
        |(row, column): (usize, usize)| [row % 3, 0][column] as f64 + 0.9 * rng.random::<f64>();
    let labels = (0..90).map(|row| ["wolf", "cat", "owl"][row % 3]).collect();
    Dataset::new(Array2::from_shape_fn((90, 2), cell), labels)
}

#[test]
fn the_conformance_check_catches_unsorted_classes() {
    let data = animals();
    check_classifier(&NEAREST_MEAN, data.inputs.view(), &data.targets).unwrap();
    check_classifier(&Calibrated::sigmoid(NEAREST_MEAN), data.inputs.view(), &data.targets)
        .unwrap();
    let unsorted = NearestMean { sorts_classes: false };
    let violation = check_classifier(&unsorted, data.inputs.view(), &data.targets).unwrap_err();
    assert_eq!(violation.rule, "the classes are the sorted labels");
}

#[test]
fn metrics_match_columns_to_labels_and_take_the_greater_label_as_positive() {
    // The model's own order is the reverse of the sorted one. It predicts yes, yes, yes, no, no.
    let model = Means { classes: vec!["yes", "no"], means: vec![0.0, 10.0] };
    let data = Dataset::new(
        array![[1.0], [2.0], [3.0], [7.0], [8.0]],
        vec!["yes", "no", "no", "yes", "no"],
    );
    assert_abs_diff_eq!(by(Accuracy)(&model, &data).unwrap(), 2.0 / 5.0);
    assert_abs_diff_eq!(by(Precision)(&model, &data).unwrap(), 1.0 / 3.0);
    assert_abs_diff_eq!(by(Recall)(&model, &data).unwrap(), 1.0 / 2.0);
    assert_abs_diff_eq!(by(F1)(&model, &data).unwrap(), 2.0 / 5.0);
    assert_abs_diff_eq!(by(MacroF1)(&model, &data).unwrap(), 2.0 / 5.0);
    assert_abs_diff_eq!(by(BalancedAccuracy)(&model, &data).unwrap(), 5.0 / 12.0, epsilon = 1e-12);
    assert_abs_diff_eq!(by(RocAuc)(&model, &data).unwrap(), 4.0 / 6.0);

    let with_new_class = Dataset::new(array![[1.0], [8.0], [2.0]], vec!["yes", "no", "maybe"]);
    assert_abs_diff_eq!(by(BalancedAccuracy)(&model, &with_new_class).unwrap(), 2.0 / 3.0);
    assert!(by(F1)(&model, &with_new_class).unwrap_err().to_string().contains("MacroF1"));
}

#[test]
fn the_auc_of_many_classes_is_the_mean_of_each_against_the_rest() {
    let scores = array![[3.0, 0.0, 1.0], [2.0, 1.0, 1.0], [1.0, 2.0, 1.0], [4.0, 3.0, 1.0]];
    let area = RocAuc.score(&Predictions::new(&scores, &vec![0, 0, 1, 2])).unwrap();
    assert_abs_diff_eq!(area, (2.0 / 4.0 + 2.0 / 3.0 + 1.0 / 2.0) / 3.0);
}

#[test]
fn a_model_without_probabilities_has_no_log_loss_until_it_is_calibrated() {
    let data = animals();
    let folds = Folds::stratified(&data.targets, 3, 0).unwrap();
    let error = CrossValidation::new(&data, &folds, by(NegLogLoss)).run(&NEAREST_MEAN).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().to_string().contains("`Calibrated`"));
    for learner in [Calibrated::sigmoid(NEAREST_MEAN), Calibrated::isotonic(NEAREST_MEAN)] {
        let scores = CrossValidation::new(&data, &folds, by(NegLogLoss)).run(&learner).unwrap();
        assert!(scores.mean() > -0.4, "{scores:?}");
    }
}

#[test]
fn both_calibrations_recover_known_probabilities() {
    let mut rng = Seed(2).rng();
    let truth = |score: f64| 1.0 / (1.0 + (1.0 - score / 500.0).exp());
    let scores: Vec<f64> = (0..10_000).map(|_| rng.random_range(-1000.0..2000.0)).collect();
    let labels: Vec<bool> = scores.iter().map(|&score| rng.random_bool(truth(score))).collect();
    let rows = Predictions::new(&scores, &labels);
    let sigmoid = Sigmoid::fit(&rows).unwrap();
    let isotonic = Isotonic::fit(&rows).unwrap();
    for score in [-500.0, 0.0, 500.0, 1500.0] {
        assert_abs_diff_eq!(sigmoid.probability(score), truth(score), epsilon = 0.02);
        assert_abs_diff_eq!(isotonic.probability(score), truth(score), epsilon = 0.05);
    }
}

#[test]
fn out_of_fold_rows_are_in_order_and_come_from_the_fold_that_tests_them() {
    let mut data = animals();
    data.targets[7] = "yak";
    let folds = Folds::shuffled(90, 4, 0).unwrap();
    let out_of_fold = OutOfFold::new(&data, &folds);
    let labels = out_of_fold.labels(&NEAREST_MEAN).unwrap();
    assert_eq!(labels, out_of_fold.predictions(&NEAREST_MEAN).unwrap());
    for fold in folds.iter() {
        let model = NEAREST_MEAN.fit(&data.select_rows(&fold.train)).unwrap();
        let expected = model.predict(&data.inputs.select_rows(&fold.test)).unwrap();
        assert_eq!(labels.select_rows(&fold.test), expected);
    }
    // The fold that tests the only yak has never seen one.
    let scores = out_of_fold.class_output(&NEAREST_MEAN, ClassOutput::Scores).unwrap();
    assert!(scores.row(7).iter().all(|&score| score >= scores[[7, 3]]));

    let later = Folds::time_ordered(90, 2).unwrap();
    assert_eq!(OutOfFold::new(&data, &later).rows(), Vec::from_iter(30..90));
}

#[test]
fn only_the_column_that_the_model_uses_is_important() {
    let data = animals();
    let model = NEAREST_MEAN.fit(&data).unwrap();
    let importance = permutation_importance(&model, &data, by(Accuracy), 10, 0).unwrap();
    assert_abs_diff_eq!(importance[0].mean, 2.0 / 3.0, epsilon = 0.08);
    assert_eq!((importance[1].mean, importance[1].standard_deviation), (0.0, 0.0));
}
