//! Finds the confounders of each choice.
//!
//! A [`Covariate`] is anything that was known when a choice was made. [`Covariates::new`] uses MMPC
//! (max-min parents and children) to find the covariates that each choice depended on. Those that
//! also affect the goal are confounders. [`Covariates::adjustment_for`] stratifies the trials by them,
//! the strongest first, as long as enough trials remain comparable.
//!
//! A *choice* is something that the fuzzer decides for each trial, such as the mutator, and a *hit*
//! is a trial that meets the goal.

use std::fmt;

use faultwise_bayesnet::{Data, Mmpc, MmpcAction, Test};
use serde::Serialize;

use super::strata::{OptionTable, Strata};
use crate::log::Categorical;
use crate::{FuzzError, Log};

/// Time becomes a categorical variable with this many equal periods.
const TIME_PERIODS: usize = 8;
/// With more runs than this, consecutive runs share a state.
const MAX_RUN_STATES: usize = 4000;
/// If a choice keeps its option for this many trials on average, its trials are not independent.
const MIN_LONG_STREAK: usize = 8;
/// The significance level at which a choice depends on a covariate.
const CHOICE_LEVEL: f64 = 0.001;
/// The level at which a covariate affects the goal. It is lax, because a missed confounder biases the
/// result.
const GOAL_LEVEL: f64 = 0.2;
/// Stratifying must leave a tenth of the total Mantel-Haenszel weight, or at least this much.
const SUFFICIENT_WEIGHT: f64 = 200.0;
/// The name of the goal's column in the data. The covariates' columns are named by their indices.
const HIT_COLUMN: &str = "hit";

/// Something that was already known when a choice was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "column", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Covariate {
    /// Another choice of the same trial.
    Choice(String),
    /// A choice of the previous trial.
    PreviousChoice(String),
    /// A result of the previous trial.
    PreviousResult(String),
    /// The trial's position in the campaign.
    Time,
    /// The run that the trial belongs to.
    Run,
    /// The trial's position in its run.
    TimeInRun,
}

impl fmt::Display for Covariate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(name) => f.write_str(name),
            Self::PreviousChoice(name) | Self::PreviousResult(name) => {
                write!(f, "the previous {name}")
            }
            Self::Time => f.write_str("the time"),
            Self::Run => f.write_str("the run"),
            Self::TimeInRun => f.write_str("the time in the run"),
        }
    }
}

/// A covariate with its state in each trial.
struct CovariateColumn {
    kind: Covariate,
    values: Categorical,
}

/// All covariates of a log. The choices come first, so a choice's index is also its index here.
pub(super) struct Covariates {
    columns: Vec<CovariateColumn>,
    /// The same columns and the hits, for tests of independence.
    data: Data,
    /// For each choice, the covariates that it depends on directly.
    causes: Vec<Vec<usize>>,
    /// Whether each trial is the first of its run.
    starts_run: Vec<bool>,
}

/// How the options of one choice are compared.
pub(super) struct Adjustment {
    pub depends_on: Vec<Covariate>,
    /// The confounders that the strata agree in.
    pub held_fixed: Vec<Covariate>,
    /// The confounders that would have left too few comparable trials.
    pub tied_to: Vec<Covariate>,
    pub strata: Strata,
    /// The factor by which the hits vary more than those of independent trials would.
    pub dispersion: f64,
}

impl Covariates {
    pub(super) fn new(
        log: &Log,
        variables: &[Categorical],
        is_hit: &[bool],
    ) -> Result<Self, FuzzError> {
        let starts_run: Vec<bool> =
            log.run_lengths().flat_map(|length| (0..length).map(|step| step == 0)).collect();
        let columns = covariate_columns(log, variables, &starts_run);
        let mut data_columns = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            data_columns.push(column.values.to_column(&index.to_string())?);
        }
        let data = Data::new(data_columns.clone())?;
        let mut causes = Vec::new();
        for choice in 0..log.choices.len() {
            causes.push(find_causes(&data, &columns, choice)?);
        }
        let hits = Categorical::from_codes("", 2, is_hit.iter().map(|&is_hit| usize::from(is_hit)));
        data_columns.push(hits.to_column(HIT_COLUMN)?);
        Ok(Self { columns, data: Data::new(data_columns)?, causes, starts_run })
    }

    /// Stratifies by the covariates that are associated with both the choice and the goal.
    pub(super) fn adjustment_for(
        &self,
        choice: usize,
        is_hit: &[bool],
    ) -> Result<Adjustment, FuzzError> {
        // Conditioning on another choice makes this one depend on that choice's causes too.
        let mut candidates = self.causes[choice].clone();
        for &cause in &self.causes[choice] {
            if let Some(indirect_causes) = self.causes.get(cause) {
                candidates.extend(indirect_causes);
            }
        }
        candidates.retain(|&candidate| candidate != choice);
        candidates.sort_unstable();
        candidates.dedup();

        let total_weight = |strata: &Strata| -> f64 {
            strata
                .option_tables(&self.columns[choice].values, is_hit)
                .iter()
                .map(OptionTable::weight)
                .sum()
        };
        let mut strata = Strata::single(is_hit.len());
        let min_weight = (total_weight(&strata) / 10.0).min(SUFFICIENT_WEIGHT);
        let dispersion = self.streak_dispersion(choice, is_hit);
        let mut held_fixed = Vec::new();
        let mut tied_to = Vec::new();
        while let Some(confounder) = self.take_strongest(&mut candidates, &held_fixed)? {
            let finer = strata.split(&self.columns[confounder].values);
            if total_weight(&finer) >= min_weight {
                held_fixed.push(confounder);
                strata = finer;
                continue;
            }
            match self.columns[confounder].kind {
                // Options that simply alternate are not confounded.
                Covariate::PreviousChoice(_) => {}
                // If an option had several runs, the dispersion already covers how much runs differ.
                Covariate::Run if dispersion.is_some() => {}
                _ => tied_to.push(confounder),
            }
        }
        let kinds = |indices: &[usize]| {
            indices.iter().map(|&index| self.columns[index].kind.clone()).collect()
        };
        Ok(Adjustment {
            depends_on: kinds(&self.causes[choice]),
            held_fixed: kinds(&held_fixed),
            tied_to: kinds(&tied_to),
            strata,
            dispersion: dispersion.unwrap_or(1.0),
        })
    }

    /// If the choice keeps its option for long streaks of trials, returns Pearson's estimate of the
    /// overdispersion among the streaks of each option.
    fn streak_dispersion(&self, choice: usize, is_hit: &[bool]) -> Option<f64> {
        let options = &self.columns[choice].values;
        let mut streaks = Strata { of_trial: Vec::new(), count: 0 };
        for (trial, &starts_run) in self.starts_run.iter().enumerate() {
            if starts_run || options.codes[trial] != options.codes[trial - 1] {
                streaks.count += 1;
            }
            streaks.of_trial.push(streaks.count as u32 - 1);
        }
        let by_option = Strata::by(options);
        if streaks.count == by_option.count || streaks.count > is_hit.len() / MIN_LONG_STREAK {
            return None;
        }
        let totals = by_option.counts(is_hit);
        let mut chi_squared = 0.0;
        for streak in streaks.counts(is_hit) {
            let total = totals[by_option.of_trial[streak.example_trial] as usize];
            let rate = total.hits / total.trials;
            let variance = (streak.trials * rate * (1.0 - rate)).max(1e-9);
            chi_squared += (streak.hits - streak.trials * rate).powi(2) / variance;
        }
        // With few streaks the estimate itself is uncertain, so it is raised.
        let degrees_of_freedom = (streaks.count - by_option.count) as f64;
        Some((chi_squared / degrees_of_freedom * (1.0 + 4.0 / degrees_of_freedom)).max(1.0))
    }

    /// Removes and returns the candidate that is most strongly associated with the goal, given the
    /// covariates `held_fixed`. Returns `None` if no association is significant.
    fn take_strongest(
        &self,
        candidates: &mut Vec<usize>,
        held_fixed: &[usize],
    ) -> Result<Option<usize>, FuzzError> {
        let given: Vec<String> = held_fixed.iter().map(usize::to_string).collect();
        let given: Vec<&str> = given.iter().map(String::as_str).collect();
        let mut strongest = None;
        let mut min_ln_p = GOAL_LEVEL.ln();
        for (position, candidate) in candidates.iter().enumerate() {
            let ln_p =
                Test::default().run(&self.data, HIT_COLUMN, &candidate.to_string(), &given)?.ln_p;
            if ln_p < min_ln_p {
                min_ln_p = ln_p;
                strongest = Some(position);
            }
        }
        Ok(strongest.map(|position| candidates.remove(position)))
    }
}

/// Returns the choices, all variables of the previous trial, and the variables for time and run.
fn covariate_columns(
    log: &Log,
    variables: &[Categorical],
    starts_run: &[bool],
) -> Vec<CovariateColumn> {
    let mut columns = Vec::new();
    let mut add = |kind, values| columns.push(CovariateColumn { kind, values });
    for choice in &variables[..log.choices.len()] {
        add(Covariate::Choice(choice.name.clone()), choice.clone());
    }
    let trials = log.trials();
    for (index, Categorical { name, labels, codes }) in variables.iter().enumerate() {
        // The first trial of a run has no previous one, which is an extra state.
        let previous = (0..trials)
            .map(|trial| if starts_run[trial] { labels.len() } else { codes[trial - 1] as usize });
        let kind = if index < log.choices.len() {
            Covariate::PreviousChoice(name.clone())
        } else {
            Covariate::PreviousResult(name.clone())
        };
        add(kind, Categorical::from_codes(name, labels.len() + 1, previous));
    }
    let periods = |length: usize| (0..length).map(move |step| step * TIME_PERIODS / length);
    add(Covariate::Time, Categorical::from_codes("", TIME_PERIODS, periods(trials)));
    let runs = log.runs();
    if runs > 1 {
        add(
            Covariate::TimeInRun,
            Categorical::from_codes("", TIME_PERIODS, log.run_lengths().flat_map(periods)),
        );
        let states = runs.min(MAX_RUN_STATES);
        let codes = log
            .run_lengths()
            .enumerate()
            .flat_map(|(run, length)| std::iter::repeat_n(run * states / runs, length));
        add(Covariate::Run, Categorical::from_codes("", states, codes));
    }
    columns
}

/// Returns the covariates that a choice depends on directly.
fn find_causes(
    data: &Data,
    columns: &[CovariateColumn],
    choice: usize,
) -> Result<Vec<usize>, FuzzError> {
    let name = choice.to_string();
    let mut causes = Vec::new();
    for step in Mmpc::new().alpha(CHOICE_LEVEL).max_given(2).steps(data, &name)? {
        let covariate: usize =
            step.variable.parse().expect("the columns are named by their indices");
        causes.retain(|&cause| cause != covariate);
        if step.action == MmpcAction::Added {
            causes.push(covariate);
        }
    }
    // A choice that seldom changes is predicted so well by its previous option that MMPC drops the run
    // and the time. They can still confound it, so they are tested on their own.
    let codes = &columns[choice].values.codes;
    let switches = codes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    if switches < codes.len() / MIN_LONG_STREAK {
        for (covariate, column) in columns.iter().enumerate() {
            if matches!(column.kind, Covariate::Run | Covariate::Time)
                && !causes.contains(&covariate)
                && Test::default().run(data, &name, &covariate.to_string(), &[])?.ln_p
                    < CHOICE_LEVEL.ln()
            {
                causes.push(covariate);
            }
        }
    }
    Ok(causes)
}
