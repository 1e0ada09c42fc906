//! The integration tests of the crate, and their shared helpers.

mod accuracy;
mod changed_files;
mod csv;
mod emit;
mod junit;
mod lists;
mod perceptron;
mod properties;
mod ranking;
mod rules;
mod store;

use std::path::{Path, PathBuf};

use faultwise_testselect::{Change, Goal, Outcome, Plan, Predictor, Ranker, Request, TestResult};

/// A budget that no test fits in.
const TINY_BUDGET: Goal = Goal::Seconds(1e-4);

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/testselect").join(name)
}

/// Returns results of one second each, in which all tests but `failing` pass.
fn results(tests: &[impl AsRef<str>], failing: &[&str]) -> Vec<TestResult> {
    let outcome = |test| if failing.contains(&test) { Outcome::Failed } else { Outcome::Passed };
    tests.iter().map(|test| TestResult::new(test.as_ref(), outcome(test.as_ref()), 1.0)).collect()
}

/// Returns a ranker that has seen `results` in just enough builds to leave tests out.
fn trained_on(results: &[TestResult]) -> Ranker {
    let mut ranker = Ranker::new();
    for _ in 0..5 {
        ranker.learn(&Change::default(), results);
    }
    ranker
}

/// Returns a ranker that has seen `tests` pass in just enough builds to leave some out.
fn trained_on_passes(tests: &[impl AsRef<str>]) -> Ranker {
    trained_on(&results(tests, &[]))
}

/// Returns the names `t0`, `t1` and so on.
fn numbered_tests(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("t{number}")).collect()
}

/// Returns a change that has nothing to do with any test.
fn unrelated_change() -> Change {
    Change::new(["README.md"])
}

/// Returns the plan for a change to `paths` and to an unrelated file.
fn plan(ranker: &Ranker, paths: &[&str], goal: Goal) -> Plan {
    let change = Change::new(paths.iter().chain(&["README.md"]));
    ranker.predict(&Request::new(change).goal(goal)).unwrap()
}

/// Returns the names of the tests that run, sorted.
fn selected(plan: &Plan) -> Vec<&str> {
    let mut names: Vec<&str> = plan.selected().map(|test| test.listed_name()).collect();
    names.sort_unstable();
    names
}
