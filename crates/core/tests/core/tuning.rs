use std::error::Error;

use approx::assert_abs_diff_eq;
use faultwise_core::metrics::{NegMeanAbsoluteError, NegMeanSquaredError, by};
use faultwise_core::ndarray::{Array1, Array2, array};
use faultwise_core::{
    Bounded, Cancel, CrossValidation, Dataset, Folds, Minimum, Monitor, Objective, Optimizer,
    Progress, Space, TuneError, ValidationError, tune,
};

use crate::toys::{RandomSearch, Ridge};

/// The first two rows have a slope of 4, and the last two of 2.
fn data() -> Dataset<Array2<f64>, Array1<f64>> {
    Dataset::new(Array2::ones((4, 1)), array![4.0, 4.0, 2.0, 2.0])
}

fn ridge(point: &[f64]) -> Ridge {
    Ridge { penalty: point[0], ..Ridge::default() }
}

#[test]
fn each_fold_is_scored_by_a_model_that_never_saw_it() {
    let data = data();
    let folds = Folds::time_ordered(4, 3).unwrap();
    let validation = CrossValidation::new(&data, &folds, by(NegMeanAbsoluteError));
    let scores = validation.run(&Ridge::default()).unwrap();
    assert_abs_diff_eq!(scores.by_fold(), &[0.0, -2.0, -4.0 / 3.0][..], epsilon = 1e-14);
    assert_abs_diff_eq!(scores.mean(), -10.0 / 9.0, epsilon = 1e-14);
    assert_abs_diff_eq!(scores.standard_deviation(), (28.0_f64 / 27.0).sqrt(), epsilon = 1e-14);
}

#[test]
fn validation_says_what_failed() {
    let data = data();
    let folds = Folds::shuffled(4, 2, 0).unwrap();
    let cancel = Cancel::new();
    let run = |data: &Dataset<_, _>, folds: &Folds, penalty| {
        CrossValidation::new(data, folds, by(NegMeanSquaredError))
            .monitor(&cancel)
            .run(&ridge(&[penalty]))
    };
    assert!(matches!(run(&data, &folds, -1.0), Err(ValidationError::Fit { fold: 0, .. })));
    let other_rows = run(&data, &Folds::shuffled(5, 2, 0).unwrap(), 0.0).unwrap_err();
    assert_eq!(other_rows.to_string(), "the folds have 5 rows, where 4 were expected");
    let ragged = Dataset::new(data.inputs.clone(), array![1.0]);
    assert!(matches!(run(&ragged, &folds, 0.0), Err(ValidationError::Data(_))));
    cancel.cancel();
    assert!(matches!(run(&data, &folds, 0.0), Err(ValidationError::Cancelled)));
}

#[test]
fn tuning_finds_the_best_setting_and_skips_those_that_fail() {
    let data = data();
    let folds = Folds::time_ordered(4, 1).unwrap();
    let validation = CrossValidation::new(&data, &folds, by(NegMeanSquaredError));
    let run = |low, high| {
        tune(&RandomSearch::default(), &Space::cube(1, low, high).unwrap(), ridge, &validation)
    };

    // A penalty of 2 halves the slope, which is just what the later rows need.
    let tuned = run(-1.0, 4.0).unwrap();
    assert_abs_diff_eq!(tuned.learner.penalty, 2.0, epsilon = 0.05);
    assert!(tuned.score > -1e-3 && tuned.score == -tuned.search.value && tuned.failures > 0);

    let error = run(-2.0, -1.0).unwrap_err();
    assert!(matches!(error, TuneError::AllFailed { .. }));
    let root_cause = error.source().unwrap().source().unwrap();
    assert!(root_cause.to_string().contains("must be positive"), "{root_cause}");
}

#[test]
fn a_cancelled_validation_stops_the_search() {
    /// Tries one point, and notes whether it was then asked to stop.
    struct Once(Cancel);
    impl Optimizer<Bounded<'_>> for Once {
        type Point = Vec<f64>;
        type Error = &'static str;
        fn minimize(&self, _: &Bounded<'_>) -> Result<Minimum<Vec<f64>>, &'static str> {
            Err("tuning passes a monitor")
        }
        fn minimize_with(
            &self,
            problem: &Bounded<'_>,
            monitor: &dyn Monitor,
        ) -> Result<Minimum<Vec<f64>>, &'static str> {
            problem.value(&[0.0]);
            if monitor.report(&Progress::new("points", 1, None)).is_break() {
                self.0.cancel();
            }
            Err("no value")
        }
    }
    let data = data();
    let folds = Folds::time_ordered(4, 1).unwrap();
    let cancel = Cancel::new();
    let validation = CrossValidation::new(&data, &folds, by(NegMeanSquaredError)).monitor(&cancel);
    let search = Once(Cancel::new());
    cancel.cancel();
    assert!(tune(&search, &Space::cube(1, 0.0, 1.0).unwrap(), ridge, &validation).is_err());
    assert!(search.0.is_cancelled());
}
