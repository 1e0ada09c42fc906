//! Makes a plan for a change.

use std::path::Path;

use anyhow::Result;
use faultwise_testselect::{Goal, Plan, Predictor, Ranker, Reason, Request, Store, open_test_list};
use serde::{Serialize, Serializer};

use super::Checkout;
use super::history::read_store;
use crate::Reporter;

/// The result of [`order`]: a plan with its totals.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ordered {
    /// The number of builds that were learned from.
    pub builds: usize,
    /// The number of tests in the plan.
    pub tests: usize,
    /// The number of them that run.
    pub selected: usize,
    /// The number of them that do not.
    pub left_out: usize,
    /// The expected time of the selected tests.
    pub seconds: f64,
    /// The expected time of all tests.
    pub all_seconds: f64,
    /// The time that the goal allows, if it is a budget.
    pub budget_seconds: Option<f64>,
    /// The reason why every test runs although the goal asked for fewer.
    pub caution: Option<String>,
    /// The tests in their order.
    #[serde(rename = "order", serialize_with = "serialize_tests")]
    pub plan: Plan,
}

/// Orders the tests for a change and, if `goal` allows it, leaves some out.
///
/// `test_list` is a file that lists the tests that exist now. A missing `database` is not an error,
/// because the first run in CI has none yet.
///
/// # Errors
/// The history, the change or the list cannot be read.
pub fn order(
    database: &Path,
    checkout: &Checkout,
    test_list: Option<&Path>,
    goal: Goal,
    reporter: &dyn Reporter,
) -> Result<Ordered> {
    let (_, change) = checkout.read()?;
    let mut request = Request::new(change).goal(goal);
    if let Some(file) = test_list {
        request = request.tests(open_test_list(file)?);
    }
    let ranker = if database == Path::new("-") || database.try_exists().unwrap_or(true) {
        read_store(database, Store::ranker)?
    } else {
        reporter.remark(&format!("There is no history at {} yet", database.display()));
        Ranker::new()
    };
    let plan = ranker.predict(&request)?;
    if let Some(file) = test_list
        && ranker.build_count() > 0
        && plan.tests.iter().all(|test| test.reason == Reason::New)
    {
        reporter.warning(&format!("the history has none of the tests in {}", file.display()));
    }
    // `sum` would give -0 for an empty plan.
    let all_seconds = plan.tests.iter().fold(0.0, |sum, test| sum + test.seconds);
    Ok(Ordered {
        builds: ranker.build_count(),
        tests: plan.tests.len(),
        selected: plan.selected().count(),
        left_out: plan.left_out().count(),
        seconds: plan.selected().fold(0.0, |sum, test| sum + test.seconds),
        all_seconds,
        budget_seconds: goal.budget(all_seconds),
        caution: plan.caution.as_ref().map(ToString::to_string),
        plan,
    })
}

fn serialize_tests<S: Serializer>(plan: &Plan, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Entry<'a> {
        test: &'a str,
        run: bool,
        always: bool,
        risk: f32,
        seconds: f32,
        flakiness: f32,
        reason: String,
    }
    serializer.collect_seq(plan.tests.iter().map(|test| Entry {
        test: test.listed_name(),
        run: test.runs,
        always: test.reason.always_runs(),
        risk: test.risk as f32,
        seconds: test.seconds as f32,
        flakiness: test.flakiness as f32,
        reason: test.reason.to_string(),
    }))
}
