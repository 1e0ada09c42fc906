//! The ranker, its plans, its history and its files.

mod accuracy;
mod emit;
mod laws;
mod perceptron;
mod ranking;
mod reading;
mod rules;
mod store;

use std::path::{Path, PathBuf};

use faultwise_testselect::{Change, Goal, Outcome, Plan, Predictor, Ranker, Request, TestResult};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/testselect").join(name)
}

/// Results of a second each, in which all but `failing` pass.
fn results(tests: &[impl AsRef<str>], failing: &[&str]) -> Vec<TestResult> {
    let outcome = |test| if failing.contains(&test) { Outcome::Failed } else { Outcome::Passed };
    tests.iter().map(|test| TestResult::new(test.as_ref(), outcome(test.as_ref()), 1.0)).collect()
}

/// A ranker that has seen `tests` pass in just enough builds to leave some out.
fn settled(tests: &[impl AsRef<str>]) -> Ranker {
    let mut ranker = Ranker::new();
    (0..5).for_each(|_| ranker.learn(&Change::default(), &results(tests, &[])));
    ranker
}

/// `t0`, `t1` and so on.
fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("t{number}")).collect()
}

/// A budget that no test fits in.
const TINY: Goal = Goal::Seconds(1e-4);

fn plan(ranker: &Ranker, paths: &[&str], goal: Goal) -> Plan {
    ranker.predict(&Request::new(Change::new(paths)).goal(goal)).unwrap()
}

fn selected(plan: &Plan) -> Vec<&str> {
    let mut names: Vec<&str> = plan.selected().map(|test| test.listed_name()).collect();
    names.sort_unstable();
    names
}
