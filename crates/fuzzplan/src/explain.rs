//! Which choices lead to a goal.

mod circumstances;
mod contrast;
mod effect;
mod estimate;
mod forecast;

use faultwise_bayesnet::{BayesError, DynamicNetwork, Evidence, Learn, Sequences};
use faultwise_core::{InvalidSetting, Learner, Monitor, Silent};
use serde::Serialize;

pub use self::circumstances::Circumstance;
use self::circumstances::Circumstances;
use self::contrast::Strata;
pub use self::effect::{Combination, Effect, OptionEffect, Verdict};
pub use self::estimate::Estimate;
use self::forecast::Belief;
pub use self::forecast::{Forecast, Trend};
use crate::goal::{Hits, firsts};
use crate::log::{Column, States};
use crate::{FuzzError, Goal, Log};

/// The trials whose chance the network predicts.
const NEXT_TRIALS: usize = 10;
/// The most memory that this may take.
const MEMORY: u64 = 256 << 20;
const FURTHEST: usize = 1_000_000_000;

/// Finds out from a [`Log`] which choices raise the chance of a [`Goal`].
///
/// A fuzzer that adapts takes some options mostly when things go well, so they would look good
/// without doing good. So this first finds what each choice depended on: the other choices, the trial
/// before, the run, or the time. Then it compares options only among trials that agree in those, by the method
/// of Mantel and Haenszel. It cannot allow for what the log does not show. Whatever else was settled
/// before a trial, such as its target, belongs among the choices.
#[derive(Clone, Debug)]
pub struct Explain {
    goal: Goal,
    learner: Learn,
    ahead: Option<usize>,
}

/// What a log says about a goal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The goal, in words.
    pub goal: String,
    /// The number of trials.
    pub trials: usize,
    /// The share of them that were hits.
    pub chance: f64,
    /// Whether any choice depended on earlier trials or on the time.
    pub adaptive: bool,
    /// What each choice does, in the order of the log.
    pub choices: Vec<Effect>,
    /// If several choices matter, their best combinations.
    pub combinations: Vec<Combination>,
    /// The hits so far and to come.
    pub hits: Forecast,
    /// The distinct findings so far and to come, if the goal tells them apart.
    pub findings: Option<Forecast>,
    /// The network's chance of a hit in each of the ten trials after the last. It is empty if the goal
    /// is novelty, or the network is too large to ask.
    pub next_trials: Vec<f64>,
    /// The results that are not in the network, since they name or time the trials.
    pub left_out: Vec<String>,
    /// How one trial leads to the next.
    #[serde(skip)]
    pub network: DynamicNetwork,
    /// The log, as the network saw it.
    #[serde(skip)]
    pub runs: Sequences,
}

impl Explain {
    /// With the network that [`Learn::new`] finds, and forecasts for as many trials again.
    pub fn new(goal: Goal) -> Self {
        Self { goal, learner: Learn::new(), ahead: None }
    }

    /// How the network is learned.
    #[must_use]
    pub fn learner(self, learner: Learn) -> Self {
        Self { learner, ..self }
    }

    /// How many more trials the forecasts are for, up to a billion.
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
        let Hits { column, hits, findings } = self.goal.hits(log)?;
        let ahead = self.ahead.unwrap_or(log.trials());
        InvalidSetting::at_least("ahead", ahead, 1)?;
        InvalidSetting::at_most("ahead", ahead, FURTHEST)?;
        let signature = findings.as_ref().map(|findings| &findings.0.name);
        let wanted =
            |it: &Column| it.name == column.name || !(it.is_label() || Some(&it.name) == signature);
        let variables = log.variables(wanted)?;
        let (network, runs) = log.network(&variables, &self.learner, monitor)?;

        let circumstances = Circumstances::new(log, &variables, &hits)?;
        let (choices, results) = variables.split_at(log.choices.len());
        let mut effects = Vec::new();
        for (at, choice) in choices.iter().enumerate() {
            let progress =
                faultwise_core::Progress::new("choices", at as u64, Some(choices.len() as u64));
            progress.report_or(monitor, BayesError::Cancelled)?;
            let later =
                self.goal.is_about_a_value() && acts_later(&network, choice, results, &column.name);
            effects.push(Effect::of(
                choices,
                at,
                circumstances.comparison(at, &hits)?,
                &hits,
                later,
            ));
        }
        let matters = |it: &(&States, &Effect)| it.1.verdict == Verdict::Matters;
        let relevant: Vec<_> =
            choices.iter().zip(&effects).filter(matters).map(|it| it.0).collect();
        let is_earlier = |it: &Circumstance| !matches!(it, Circumstance::Choice(_));
        let (belief, next_trials) = match self.goal.is_about_a_value() {
            true => (Belief::Hits, next_trials(&network, &variables, &column.name, &hits)?),
            false => (Belief::Findings, Vec::new()),
        };
        let in_time =
            |events: &[bool]| log.in_time().map(|trial| events[trial]).collect::<Vec<_>>();
        let forecast = Forecast::of(&in_time(&hits), ahead, belief);
        let distinct = |(column, counted): (_, Vec<bool>)| {
            Forecast::of(&in_time(&firsts(log, column, &counted)), ahead, Belief::Findings)
        };
        Ok(Explanation {
            goal: self.goal.to_string(),
            trials: log.trials(),
            chance: forecast.so_far as f64 / log.trials() as f64,
            adaptive: effects.iter().flat_map(|effect| &effect.depends_on).any(is_earlier),
            choices: effects,
            combinations: match relevant.len() {
                2.. => effect::best_combinations(&relevant, &hits),
                _ => Vec::new(),
            },
            hits: forecast,
            next_trials,
            left_out: log
                .results
                .iter()
                .filter(|it| !wanted(it))
                .map(|it| it.name.clone())
                .collect(),
            findings: findings.map(distinct),
            network,
            runs,
        })
    }
}

/// Whether arcs lead from `choice`, through results alone, to the `goal` of a later trial.
fn acts_later(network: &DynamicNetwork, choice: &States, results: &[States], goal: &str) -> bool {
    let is_result = |name: &&str| results.iter().any(|result| result.name == *name);
    let arcs = network.network().dag().arcs();
    let (mut reached, mut done) = (vec![(&*choice.name, false)], 0);
    while let Some(&(name, later)) = reached.get(done) {
        for (from, to) in arcs.iter().filter(|arc| arc.0[..arc.0.len() - 2] == *name) {
            let next = to.strip_suffix("_t").filter(is_result);
            let next = next.map(|next| (next, later || from.ends_with("_0")));
            reached.extend(next.filter(|next| !reached.contains(next)));
        }
        done += 1;
    }
    reached.contains(&(goal, true))
}

/// The chance of a hit in each of the next trials, given the last.
fn next_trials(
    network: &DynamicNetwork,
    variables: &[States],
    goal: &str,
    hits: &[bool],
) -> Result<Vec<f64>, FuzzError> {
    let last: Evidence = variables.iter().map(|it| (&*it.name, it.label(hits.len() - 1))).collect();
    let mut filter = network.filter().memory(MEMORY);
    let steps = match filter.step(last).and_then(|_| filter.predict(NEXT_TRIALS)) {
        Err(BayesError::TooLarge { .. } | BayesError::ImpossibleStep { .. }) => Vec::new(),
        steps => steps?,
    };
    // A bin or a pool of values may hold hits and misses.
    let states = variables.iter().find(|it| it.name == goal).expect("the goal's column is wanted");
    let tallies = Strata::one(hits.len()).split(states).tallies(hits);
    let chance = |step: &faultwise_bayesnet::Marginals<'_>| {
        let parts = tallies.iter().map(|tally| {
            Ok(step.probability(goal, states.label(tally.example))? * tally.hits / tally.trials)
        });
        parts.sum()
    };
    steps.iter().map(chance).collect()
}
