//! Finds which choices of a campaign lead to a goal.
//!
//! A *campaign* is a series of *trials* of a fuzzer. For each trial, the fuzzer picks one *option*
//! of each *choice*, such as the option `splice` of the choice `mutator`. A trial that meets the
//! goal is a *hit*, and a *finding* is a distinct failure.
//!
//! [`Explain`] turns a log into an [`Explanation`] in four steps:
//!
//! 1. It learns a dynamic Bayesian network of the log, which shows delayed effects and predicts the
//!    next trials.
//! 2. [`covariates`] finds the confounders of each choice, and splits the trials into strata that
//!    agree in them.
//! 3. [`contrast`] compares each option with the others within those strata, and [`effect`] turns the
//!    comparisons into a verdict.
//! 4. [`forecast`] extrapolates the rates of hits and of new findings.

mod contrast;
mod covariates;
mod effect;
mod estimate;
mod forecast;
mod strata;

use faultwise_bayesnet::{BayesError, DynamicNetwork, Evidence, Learn, Sequences};
use faultwise_core::{InvalidSetting, Learner, Monitor, Progress, Silent};
use serde::Serialize;

pub use self::covariates::Covariate;
use self::covariates::Covariates;
pub use self::effect::{Combination, Effect, OptionEffect, Verdict};
pub use self::estimate::Estimate;
use self::forecast::ExponentPrior;
pub use self::forecast::{Forecast, Trend};
use self::strata::Strata;
use crate::goal::{Hits, first_occurrences};
use crate::log::{Categorical, Column};
use crate::{FuzzError, Goal, Log};

/// The number of trials after the log for which the network predicts the chance of a hit.
const PREDICTED_TRIALS: usize = 10;
/// If exact inference would need more memory than this, the next trials are not predicted.
const MAX_PREDICTION_BYTES: u64 = 256 << 20;
const MAX_FORECAST_TRIALS: usize = 1_000_000_000;

/// Finds out from a [`Log`] which choices raise the chance of a [`Goal`].
///
/// An adaptive fuzzer takes some options mostly when things are going well, so those options look
/// good even if they have no effect. This learner therefore first finds what each choice depended on:
/// the other choices, the previous trial, the run, or the time. It then compares options only among
/// trials that agree in those, by the Mantel-Haenszel method.
///
/// It cannot adjust for anything that is not in the log. So whatever else was fixed before a trial,
/// such as its target, should be logged as a choice.
#[derive(Clone, Debug)]
pub struct Explain {
    goal: Goal,
    learner: Learn,
    ahead: Option<usize>,
}

/// What a log shows about a goal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The goal, as text.
    pub goal: String,
    /// The number of trials.
    pub trials: usize,
    /// The fraction of the trials that were hits.
    pub chance: f64,
    /// Whether any choice depended on earlier trials or on the time.
    pub adaptive: bool,
    /// The effect of each choice, in the order of the log.
    pub choices: Vec<Effect>,
    /// If several choices matter, the best combinations of their options.
    pub combinations: Vec<Combination>,
    /// The past and expected hits.
    pub hits: Forecast,
    /// The past and expected distinct findings, if the goal tells findings apart.
    pub findings: Option<Forecast>,
    /// The network's chance of a hit in each of the ten trials after the log. It is empty if the goal
    /// is a new value, or if the network is too large for exact inference.
    pub next_trials: Vec<f64>,
    /// The results that are not in the network, because they are ids, timestamps or signatures.
    pub left_out: Vec<String>,
    /// The network, which shows how one trial affects the next.
    #[serde(skip)]
    pub network: DynamicNetwork,
    /// The data that the network was learned from.
    #[serde(skip)]
    pub runs: Sequences,
}

impl Explain {
    /// Uses [`Learn::new`] for the network, and forecasts as many trials as the log has.
    pub fn new(goal: Goal) -> Self {
        Self { goal, learner: Learn::new(), ahead: None }
    }

    /// Sets how the network is learned.
    #[must_use]
    pub fn learner(self, learner: Learn) -> Self {
        Self { learner, ..self }
    }

    /// Sets the number of future trials that the forecasts cover, up to a billion.
    #[must_use]
    pub fn ahead(self, trials: usize) -> Self {
        Self { ahead: Some(trials), ..self }
    }
}

impl Learner<Log> for Explain {
    type Model = Explanation;
    type Error = FuzzError;

    fn fit(&self, log: &Log) -> Result<Explanation, FuzzError> {
        self.fit_with(log, &Silent)
    }

    fn fit_with(&self, log: &Log, monitor: &dyn Monitor) -> Result<Explanation, FuzzError> {
        let Hits { column: goal_column, is_hit, findings } = self.goal.hits(log)?;
        let ahead = self.ahead.unwrap_or(log.trials());
        InvalidSetting::at_least("ahead", ahead, 1)?;
        InvalidSetting::at_most("ahead", ahead, MAX_FORECAST_TRIALS)?;

        let signature_name = findings.as_ref().map(|findings| &findings.signatures.name);
        let is_in_network = |column: &Column| {
            column.name == goal_column.name
                || !(column.is_id_or_time() || Some(&column.name) == signature_name)
        };
        let variables = log.variables(is_in_network)?;
        let (network, runs) = log.learn_network(&variables, &self.learner, monitor)?;
        let left_out = log.results.iter().filter(|column| !is_in_network(column));
        let left_out = left_out.map(|column| column.name.clone()).collect();

        let covariates = Covariates::new(log, &variables, &is_hit)?;
        let (choices, results) = variables.split_at(log.choices.len());
        let mut effects = Vec::new();
        let mut relevant_choices = Vec::new();
        for (index, choice) in choices.iter().enumerate() {
            Progress::new("choices", index as u64, Some(choices.len() as u64))
                .report_or(monitor, BayesError::Cancelled)?;
            let has_delayed_path = !self.goal.is_novelty()
                && has_delayed_path(&network, choice, results, &goal_column.name);
            let adjustment = covariates.adjustment_for(index, &is_hit)?;
            let effect = Effect::estimate(choices, index, adjustment, &is_hit, has_delayed_path);
            if effect.verdict == Verdict::Matters {
                relevant_choices.push(choice);
            }
            effects.push(effect);
        }
        let mut dependencies = effects.iter().flat_map(|effect| &effect.depends_on);
        let adaptive = dependencies.any(|covariate| !matches!(covariate, Covariate::Choice(_)));
        let mut combinations = Vec::new();
        if relevant_choices.len() > 1 {
            combinations = effect::best_combinations(&relevant_choices, &is_hit);
        }

        let forecast = |events: &[bool], prior| {
            let events: Vec<bool> = log.chronological().map(|trial| events[trial]).collect();
            Forecast::fit(&events, ahead, prior)
        };
        let (hits, next_trials) = if self.goal.is_novelty() {
            (forecast(&is_hit, ExponentPrior::Findings), Vec::new())
        } else {
            let next_trials =
                predict_next_trials(&network, &variables, &goal_column.name, &is_hit)?;
            (forecast(&is_hit, ExponentPrior::Hits), next_trials)
        };
        let findings = findings.map(|findings| {
            let is_new = first_occurrences(log, findings.signatures, &findings.has_finding);
            forecast(&is_new, ExponentPrior::Findings)
        });
        Ok(Explanation {
            goal: self.goal.to_string(),
            trials: log.trials(),
            chance: hits.so_far as f64 / log.trials() as f64,
            adaptive,
            choices: effects,
            combinations,
            hits,
            findings,
            next_trials,
            left_out,
            network,
            runs,
        })
    }
}

/// Returns whether a path leads from `choice`, through results only, to the `goal` of a later trial.
///
/// The network calls a variable `NAME_t` in the current trial, and `NAME_0` in the previous one.
fn has_delayed_path(
    network: &DynamicNetwork,
    choice: &Categorical,
    results: &[Categorical],
    goal: &str,
) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    struct Node<'a> {
        name: &'a str,
        is_in_later_trial: bool,
    }
    let arcs = network.network().dag().arcs();
    let mut reached = vec![Node { name: &choice.name, is_in_later_trial: false }];
    let mut visited_count = 0;
    while let Some(&node) = reached.get(visited_count) {
        visited_count += 1;
        for (from, to) in &arcs {
            if from[..from.len() - "_t".len()] == *node.name
                && let Some(name) = to.strip_suffix("_t")
                && results.iter().any(|result| result.name == name)
            {
                let child = Node {
                    name,
                    is_in_later_trial: node.is_in_later_trial || from.ends_with("_0"),
                };
                if !reached.contains(&child) {
                    reached.push(child);
                }
            }
        }
    }
    reached.contains(&Node { name: goal, is_in_later_trial: true })
}

/// Returns the chance of a hit in each of the next trials, given the last trial of the log.
fn predict_next_trials(
    network: &DynamicNetwork,
    variables: &[Categorical],
    goal: &str,
    is_hit: &[bool],
) -> Result<Vec<f64>, FuzzError> {
    let last_trial = is_hit.len() - 1;
    let evidence: Evidence = variables
        .iter()
        .map(|variable| (variable.name.as_str(), variable.label(last_trial)))
        .collect();
    let mut filter = network.filter().memory(MAX_PREDICTION_BYTES);
    let steps = match filter.step(evidence).and_then(|_| filter.predict(PREDICTED_TRIALS)) {
        Err(BayesError::TooLarge { .. } | BayesError::ImpossibleStep { .. }) => Vec::new(),
        steps => steps?,
    };
    // A state may be a bin with both hits and misses, so each state is weighted by its rate of hits.
    let variable = variables.iter().find(|variable| variable.name == goal);
    let variable = variable.expect("the goal's column is always in the network");
    let states = Strata::by(variable).counts(is_hit);
    let mut chances = Vec::new();
    for step in &steps {
        let mut chance = 0.0;
        for state in &states {
            chance += step.probability(goal, variable.label(state.example_trial))? * state.hits
                / state.trials;
        }
        chances.push(chance);
    }
    Ok(chances)
}
