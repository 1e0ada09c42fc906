//! The conformance checks accept correct implementations, and catch each flaw that they test for.

use faultwise_core::conformance::{
    check_local_optimizer, check_scorer, check_search, check_table_learner,
};
use faultwise_core::ndarray::array;
use faultwise_core::{FromStart, GridSearch, Minimum, Optimizer, Scorer, Stop};

use crate::toys::{Flaw, RandomSearch, Ridge};

#[test]
fn each_flaw_of_a_learner_breaks_its_rule() {
    let x = array![[1.0, 5.0], [2.0, 6.0], [3.0, 7.0]];
    let y = array![2.0, 4.1, 5.9];
    let check = |flaw| check_table_learner(&Ridge { flaw, penalty: 0.0 }, x.view(), &y);
    check(Flaw::None).unwrap();
    for (flaw, rule) in [
        (Flaw::Unrepeatable, "the same seed gives the same model"),
        (Flaw::DependsOnThreads, "the same seed gives the same model"),
        (Flaw::LosesStateOnReload, "reloading a model keeps its predictions"),
        (Flaw::AssumesLayout, "any array layout gives the same result"),
        (Flaw::AcceptsNan, "input that is not finite is an error"),
        (Flaw::IgnoresTargetCount, "misshapen input is an error"),
        (Flaw::IgnoresWeights, "a row of weight 0 has no effect"),
        (Flaw::IgnoresPositiveWeights, "row weights are used"),
        (Flaw::IgnoresMonitor, "a cancelled fit is an error"),
    ] {
        assert_eq!(check(flaw).unwrap_err().rule, rule);
    }
}

#[test]
fn each_flaw_of_a_search_breaks_its_rule() {
    check_search(&RandomSearch(Flaw::None)).unwrap();
    check_search(&GridSearch::new().steps(3)).unwrap();
    for (flaw, rule) in [
        (Flaw::Unrepeatable, "the same seed gives the same result"),
        (Flaw::LeavesTheSpace, "every candidate lies in the space"),
        (Flaw::Miscounts, "evaluations are counted"),
        (Flaw::AcceptsNan, "a problem without values is an error"),
    ] {
        assert_eq!(check_search(&RandomSearch(flaw)).unwrap_err().rule, rule);
    }
}

#[test]
fn a_local_optimizer_that_reports_a_false_value_is_caught() {
    struct FalseMinimum;
    impl<F> Optimizer<FromStart<F>> for FalseMinimum {
        type Point = Vec<f64>;
        type Error = String;
        fn minimize(&self, problem: &FromStart<F>) -> Result<Minimum<Vec<f64>>, String> {
            Ok(Minimum::new(problem.start.clone(), 0.0, 1, Stop::Converged))
        }
    }
    assert_eq!(
        check_local_optimizer(&FalseMinimum).unwrap_err().rule,
        "the value belongs to the point"
    );
}

#[test]
fn each_flaw_of_a_scorer_breaks_its_rule() {
    struct SquareRoot;
    impl Scorer<f64> for SquareRoot {
        type Error = String;
        fn score(&self, subject: &f64) -> Result<f64, String> {
            Ok(subject.sqrt())
        }
    }
    let broken_rule = |ranked: &[&f64], invalid: &[&f64]| {
        check_scorer(&SquareRoot, ranked, invalid).unwrap_err().rule
    };
    check_scorer(&SquareRoot, &[&4.0, &1.0], &[]).unwrap();
    assert_eq!(broken_rule(&[&1.0, &4.0], &[]), "a better subject scores higher");
    assert_eq!(broken_rule(&[&-1.0], &[]), "a score is never NaN");
    assert_eq!(broken_rule(&[], &[&-1.0]), "an invalid subject is an error");
}
