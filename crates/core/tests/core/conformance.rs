//! The suite passes what is sound, and catches each flaw that it is there for.

use faultwise_core::conformance::{
    check_local_optimizer, check_scorer, check_search, check_table_learner,
};
use faultwise_core::ndarray::array;
use faultwise_core::{FromStart, GridSearch, Minimum, Optimizer, Scorer, Stop};

use crate::toys::{Flaw, RandomSearch, Ridge};

#[test]
fn each_flaw_of_a_learner_breaks_its_rule() {
    let (x, y) = (array![[1.0, 5.0], [2.0, 6.0], [3.0, 7.0]], array![2.0, 4.1, 5.9]);
    let check = |flaw| check_table_learner(&Ridge { flaw, penalty: 0.0 }, x.view(), &y);
    check(Flaw::None).unwrap();
    for (flaw, rule) in [
        (Flaw::Unrepeatable, "the same seed gives the same model"),
        (Flaw::DependsOnThreads, "the same seed gives the same model"),
        (Flaw::LosesStateOnReload, "reloading a model keeps its predictions"),
        (Flaw::AssumesLayout, "any array layout gives the same result"),
        (Flaw::AcceptsNan, "input that is not finite is an error"),
        (Flaw::IgnoresTargetCount, "misshapen input is an error"),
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
fn a_local_optimizer_that_claims_too_much_is_caught() {
    struct Boaster;
    impl<F> Optimizer<FromStart<F>> for Boaster {
        type Point = Vec<f64>;
        type Error = String;
        fn minimize(&self, problem: &FromStart<F>) -> Result<Minimum<Vec<f64>>, String> {
            Ok(Minimum::new(problem.start.clone(), 0.0, 1, Stop::Converged))
        }
    }
    assert_eq!(check_local_optimizer(&Boaster).unwrap_err().rule, "the value belongs to the point");
}

#[test]
fn each_flaw_of_a_scorer_breaks_its_rule() {
    struct Root;
    impl Scorer<f64> for Root {
        type Error = String;
        fn score(&self, subject: &f64) -> Result<f64, String> {
            Ok(subject.sqrt())
        }
    }
    let broken =
        |ranked: &[&f64], invalid: &[&f64]| check_scorer(&Root, ranked, invalid).unwrap_err().rule;
    check_scorer(&Root, &[&4.0, &1.0], &[]).unwrap();
    assert_eq!(broken(&[&1.0, &4.0], &[]), "a better subject scores higher");
    assert_eq!(broken(&[&-1.0], &[]), "a score is never NaN");
    assert_eq!(broken(&[], &[&-1.0]), "an invalid subject is an error");
}
