//! Tests of the change-risk perceptron, which predicts from the changed methods which modules
//! break.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::{check_cancelling, check_learner};
use faultwise_testselect::{ChangeRisk, Depth, Learner, Observations, Predictor};

/// Returns a table in which method `m` breaks module `m` in 8 changes of 10, and the next module in 2.
fn table(methods: usize) -> Observations {
    let mut table = Observations::new(methods, methods + 1);
    for method in 0..methods {
        let changed: Vec<bool> = (0..methods).map(|index| index == method).collect();
        for change in 0..10 {
            let broken_module = if change < 8 { method } else { method + 1 };
            let defects: Vec<bool> = (0..=methods).map(|module| module == broken_module).collect();
            table.add(&changed, &defects).unwrap();
        }
    }
    table
}

#[test]
fn the_model_learns_the_frequencies_and_applies_the_threshold() {
    let changed = [false, true, false];
    let model = ChangeRisk::new().fit(&table(3)).unwrap();
    assert_abs_diff_eq!(
        model.predict(&changed[..]).unwrap()[..],
        [0.0, 0.8, 0.2, 0.0],
        epsilon = 0.04
    );
    assert_eq!(
        model.plan(&changed).unwrap(),
        [Depth::Smoke, Depth::Full, Depth::Smoke, Depth::Smoke]
    );
    let cautious = ChangeRisk::new().threshold(0.1).fit(&table(3)).unwrap();
    assert_eq!(
        cautious.plan(&changed).unwrap(),
        [Depth::Smoke, Depth::Full, Depth::Full, Depth::Smoke]
    );
}

#[test]
fn defects_that_smoke_tests_find_raise_a_module_to_a_full_test() {
    let changed = [true, false, false];
    let found = [true, false, false, true];
    let mut model = ChangeRisk::new().fit(&table(3)).unwrap();
    assert_eq!(model.plan(&changed).unwrap()[3], Depth::Smoke);
    for _ in 0..6 {
        model = model.retrained(&changed, &found).unwrap();
    }
    assert_eq!(model.plan(&changed).unwrap()[3], Depth::Full);
    assert_eq!(model.plan(&[false, true, false]).unwrap()[3], Depth::Smoke);
}

#[test]
fn the_model_takes_any_number_of_methods_and_modules() {
    let model = ChangeRisk::new().hidden(12).iterations(1000).fit(&table(20)).unwrap();
    let plan = model.plan(&std::array::from_fn::<_, 20, _>(|method| method == 13)).unwrap();
    assert!(
        plan.iter().enumerate().all(|(module, &depth)| (depth == Depth::Full) == (module == 13))
    );
}

#[test]
fn the_learner_passes_the_conformance_suite_and_refuses_bad_input() {
    let learner = ChangeRisk::new();
    let empty = Observations::new(2, 2);
    check_learner(&learner, &table(2), &[&empty], |model| model.predict(&[true, false][..]))
        .unwrap();
    check_cancelling(&learner, &table(2)).unwrap();
    assert!(table(2).add(&[true], &[true; 3]).is_err());
    assert!(learner.fit(&table(2)).unwrap().plan(&[true]).is_err());
    for (learner, name) in [
        (learner.threshold(2.0), "threshold"),
        (learner.hidden(0), "hidden"),
        (learner.l2(-1.0), "l2"),
    ] {
        assert!(learner.fit(&table(2)).unwrap_err().to_string().starts_with(name));
    }
}
