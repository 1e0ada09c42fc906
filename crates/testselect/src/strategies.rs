//! Proptest strategies for valid inputs.

use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{Change, Goal, History, Outcome, TestResult};

/// Generates an outcome, which is usually a pass.
pub fn outcome() -> impl Strategy<Value = Outcome> {
    prop_oneof![
        20 => Just(Outcome::Passed),
        4 => Just(Outcome::Failed),
        1 => Just(Outcome::Flaky),
        1 => Just(Outcome::Mixed),
        1 => Just(Outcome::Skipped),
    ]
}

/// Generates a change to a few of the files that the tests of [`results`] are named after or defined in.
pub fn change() -> impl Strategy<Value = Change> {
    let paths = vec("(src/|tests/test_)(cart|user|order)\\.py", 0..3);
    (paths, "(main|topic)?").prop_map(|(paths, branch)| Change::new(paths).on_branch(branch))
}

/// Generates results for some of 24 tests. A test may occur twice.
pub fn results() -> impl Strategy<Value = Vec<TestResult>> {
    let result = (0..24_usize, outcome(), prop_oneof![Just(0.0), 0.0..100.0]);
    let to_result = |(test, outcome, seconds): (usize, _, _)| {
        let module = ["cart", "user", "order"][test % 3];
        TestResult::new(format!("tests.test_{module}#test_{test}"), outcome, seconds)
    };
    vec(result.prop_map(to_result), 1..30)
}

/// Generates a history whose number of builds lies in this range.
pub fn history(builds: RangeInclusive<usize>) -> impl Strategy<Value = History> {
    vec((change(), results()), builds).prop_map(|builds| {
        let mut history = History::new();
        for (number, (change, results)) in builds.into_iter().enumerate() {
            history.push((number + 1).to_string(), change, &results);
        }
        history
    })
}

/// Generates a valid goal of any kind.
pub fn goal() -> impl Strategy<Value = Goal> {
    prop_oneof![
        Just(Goal::Everything),
        (0.01..=1.0).prop_map(Goal::Share),
        (0.01..1e3).prop_map(Goal::Seconds),
        (0.01..=1.0).prop_map(Goal::Confidence),
    ]
}
