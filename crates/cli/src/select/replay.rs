//! Shows what selecting tests would have saved and missed in past builds.

use anyhow::Result;
use faultwise_core::Seed;
use faultwise_report::counted;
use faultwise_testselect::{Goal, History, Method, Replay, ReplayResult, Saving, Scores};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::Reporter;

/// The goals that are worth comparing if the user has none.
pub const DEFAULT_GOALS: [Goal; 6] = [
    Goal::Share(0.1),
    Goal::Share(0.2),
    Goal::Share(0.5),
    Goal::Confidence(0.9),
    Goal::Confidence(0.95),
    Goal::Confidence(0.99),
];
/// The share of the test time that the serialized field `caught20` is about.
pub const HEADLINE_TIME_SHARE: f64 = 0.2;

/// The result of [`replay`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed<'a> {
    /// The history that was replayed.
    pub history: &'a History,
    /// The method that ordered the tests.
    pub method: Method,
    /// The scores of its orders, and the savings of each goal.
    pub result: ReplayResult<'a>,
}

/// Orders the tests of each build from the builds before it. With `selected_only`, it learns only from
/// the tests that the goal selects, as in a project without full runs.
///
/// # Errors
/// A goal is invalid, or `reporter` cancelled.
pub fn replay<'a>(
    history: &'a History,
    method: Method,
    goals: &[Goal],
    selected_only: bool,
    seed: Seed,
    reporter: &dyn Reporter,
) -> Result<Replayed<'a>> {
    let settings =
        Replay::new().method(method).goals(goals.to_vec()).selected_only(selected_only).seed(seed);
    let result = settings.run_with(history, reporter)?;
    let unknown_changes = history.changes().filter(|change| change.paths().is_empty()).count();
    if unknown_changes > 0 {
        reporter.remark(&format!(
            "The change is unknown in {}; the figures assume that it touched no test or build file",
            counted(unknown_changes, "build")
        ));
    }
    Ok(Replayed { history, method, result })
}

/// The figures of one goal, as they are serialized.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SavingRow {
    /// The goal in words.
    pub goal: String,
    /// The share of the test time that it spends.
    pub time_share: Option<f64>,
    /// The time of the selected tests.
    pub seconds: f64,
    /// The time of all tests.
    pub all_seconds: f64,
    /// The number of builds in which everything runs.
    pub full_builds: usize,
    /// The share of failing builds that it catches.
    pub caught: Option<f64>,
    /// The number of failing builds that it misses.
    pub missed: usize,
    /// The share of builds with a new failure that it catches.
    pub new_caught: Option<f64>,
    /// The share of failing tests that it runs.
    pub failures_caught: Option<f64>,
}

impl From<&Saving> for SavingRow {
    fn from(saving: &Saving) -> Self {
        Self {
            goal: saving.goal.to_string(),
            time_share: saving.time_share(),
            seconds: saving.seconds,
            all_seconds: saving.all_seconds,
            full_builds: saving.full_builds,
            caught: saving.builds.share(),
            missed: saving.builds.missed(),
            new_caught: saving.new_builds.share(),
            failures_caught: saving.failures.share(),
        }
    }
}

impl Serialize for Replayed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let to_json = |scores: &Scores| {
            let caught = scores.caught_within(HEADLINE_TIME_SHARE);
            json!({ "builds": scores.builds(), "apfdc": scores.apfdc(), "caught20": caught })
        };
        let document = json!({
            "method": self.method.name(),
            "builds": self.history.builds().len(),
            "tests": self.history.test_count(),
            "warm_up": self.result.warm_up,
            "failures": to_json(&self.result.failures),
            "new_failures": to_json(&self.result.new_failures),
            "goals": self.result.savings.iter().map(SavingRow::from).collect::<Vec<_>>(),
        });
        document.serialize(serializer)
    }
}
