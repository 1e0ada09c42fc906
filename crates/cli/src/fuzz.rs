//! Explains the log of a fuzzing campaign, and plans its next trials.
//!
//! In each *trial* the fuzzer makes some *choices*, each among several *options*. A trial that meets the
//! *goal* is a hit.

use std::path::Path;

use anyhow::Result;
use faultwise_core::{Learner, Monitor};
use faultwise_fuzzplan::{Explain, Explanation, Goal, Log, LogReader, Planner, Planning, Trial};
use indexmap::IndexMap;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::Reporter;

const MAX_COMBINATIONS: usize = 100;

/// Reads the log at `path`, and warns about values that look like typos.
///
/// # Errors
/// The file cannot be read, or lacks a column.
pub fn read_log(
    path: &Path,
    reader: LogReader,
    goal: &Goal,
    reporter: &dyn Reporter,
) -> Result<Log> {
    let log = reader.goal(goal.clone()).read(crate::reporter::open(path, reporter)?)?;
    for value in goal.absent_values(&log) {
        reporter.warning(&format!("the goal names {value:?}, which never occurs in the log"));
    }
    crate::similar_values::remark(log.choices(), reporter);
    Ok(log)
}

/// The result of [`explain`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explained {
    /// The effect of each choice, and the forecasts.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// The arcs of the network, each from a parent to its child.
    pub arcs: Vec<(String, String)>,
}

/// Finds the choices that raise the chance of a goal.
///
/// # Errors
/// The log does not suit the goal, or `monitor` cancelled.
pub fn explain(log: &Log, settings: &Explain, monitor: &dyn Monitor) -> Result<Explained> {
    let explanation = settings.fit_with(log, monitor)?;
    let arcs = crate::bayes::arcs_of(explanation.network.network());
    Ok(Explained { explanation, arcs })
}

/// The result of [`plan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The goal in words.
    pub goal: String,
    /// The number of trials in the log.
    pub learned_from: usize,
    /// The 100 combinations with the largest shares.
    pub combinations: Vec<Combination>,
    /// The share of each option by choice, in decreasing order.
    pub shares: IndexMap<String, IndexMap<String, f64>>,
    /// The planner after it drew the trials, so that a fuzzer which goes on with it draws new ones.
    pub planner: Planner,
    trials: Vec<Trial>,
}

/// One option for each choice.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Combination {
    /// The option of each choice.
    pub options: IndexMap<String, String>,
    /// The fraction of the next trials that should use it.
    pub share: f64,
}

impl Plan {
    /// The trials that were drawn according to the shares, each as an option for each choice.
    pub fn trials(&self) -> impl ExactSizeIterator<Item = Vec<&str>> {
        self.trials.iter().map(|trial| self.planner.names(trial))
    }
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let trials: Vec<IndexMap<&String, &str>> =
            self.trials().map(|options| self.shares.keys().zip(options).collect()).collect();
        let mut document = serializer.serialize_struct("Plan", 5)?;
        document.serialize_field("goal", &self.goal)?;
        document.serialize_field("learned_from", &self.learned_from)?;
        document.serialize_field("plan", &self.combinations)?;
        document.serialize_field("shares", &self.shares)?;
        document.serialize_field("trials", &trials)?;
        document.end()
    }
}

/// Recommends the options for the next trials, and draws that many `trials`.
///
/// # Errors
/// The log does not suit the goal.
pub fn plan(log: &Log, goal: &Goal, planning: &Planning, trials: usize) -> Result<Plan> {
    let mut planner = planning.resume(log, goal)?;
    let mut shares = IndexMap::<String, _>::new();
    for ((choice, options), option_shares) in planner.choices().zip(planner.shares()) {
        let mut by_option: IndexMap<String, f64> =
            options.iter().cloned().zip(option_shares).collect();
        by_option.sort_by(|_, a, _, b| b.total_cmp(a));
        shares.insert(choice.into(), by_option);
    }
    let mut combinations = Vec::new();
    for (trial, share) in planner.top_combinations(MAX_COMBINATIONS) {
        let options = shares
            .keys()
            .cloned()
            .zip(planner.names(&trial).into_iter().map(String::from))
            .collect();
        combinations.push(Combination { options, share });
    }
    let trials = (0..trials).map(|_| planner.ask()).collect();
    Ok(Plan {
        goal: goal.to_string(),
        learned_from: log.trials(),
        combinations,
        shares,
        planner,
        trials,
    })
}
