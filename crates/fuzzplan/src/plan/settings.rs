//! Creates a planner, from scratch or from a log.

use faultwise_core::{InvalidSetting, Seed};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::findings::Findings;
use super::group::Group;
use super::grouping::{EarlyTrials, with_single_choice_groups};
use super::{Choice, MIN_REFIT_INTERVAL, Planner, Trial};
use crate::limits::{check_choice_count, check_distinct, check_option_count};
use crate::{FuzzError, Goal, Log};

/// The settings of a [`Planner`].
#[derive(Clone, Debug, PartialEq)]
pub struct Planning {
    choices: Vec<Choice>,
    exploration: f64,
    seed: Seed,
}

impl Default for Planning {
    fn default() -> Self {
        Self { choices: Vec::new(), exploration: 0.1, seed: Seed::default() }
    }
}

impl Planning {
    /// Creates settings without any choices.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a choice with up to 1,024 options. There may be up to 64 choices.
    #[must_use]
    pub fn choice(
        mut self,
        name: impl Into<String>,
        options: impl IntoIterator<Item: ToString>,
    ) -> Self {
        let options = options.into_iter().map(|option| option.to_string()).collect();
        self.choices.push(Choice { name: name.into(), options });
        self
    }

    /// Sets the fraction of trials that is drawn uniformly, whatever has been learned. The default is 0.1.
    #[must_use]
    pub fn exploration(self, exploration: f64) -> Self {
        Self { exploration, ..self }
    }

    /// Sets the seed of the planner's random draws.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Creates a planner that has not seen any trial.
    ///
    /// # Errors
    /// There are no choices or options, or too many, a name occurs twice, or a setting is out of range.
    pub fn start(&self) -> Result<Planner, FuzzError> {
        let Self { choices, exploration, seed } = self.clone();
        validate_settings(&choices, exploration)?;
        let joint = Group::new((0..choices.len()).collect(), &choices);
        Ok(Planner {
            early_trials: joint.is_none().then(EarlyTrials::default),
            groups: with_single_choice_groups(joint, &choices),
            choices,
            exploration,
            findings: Findings::default(),
            trial_count: 0,
            fit_schedule: [0, MIN_REFIT_INTERVAL],
            rng: seed.rng(),
        })
    }

    /// Creates a planner that has learned from every trial of `log`. It has the log's choices. Each has
    /// the options that were given here, followed by the other options in the log.
    ///
    /// The planner seeks new findings if `goal` tells them apart, and hits otherwise. Continue with
    /// [`tell`](Planner::tell) in the first case, and with [`tell_hit`](Planner::tell_hit) in the second.
    ///
    /// # Errors
    /// As for [`start`](Self::start), or the log lacks a column, has too few trials, or has no hit.
    pub fn resume(&self, log: &Log, goal: &Goal) -> Result<Planner, FuzzError> {
        let hits = goal.hits(log)?;
        let mut option_sets = vec![IndexSet::<String, RandomState>::default(); log.choices.len()];
        for given in &self.choices {
            option_sets[log.choice_index(&given.name)?].extend(given.options.iter().cloned());
        }
        let mut choices = Vec::new();
        // For each choice, this maps the log's code of an option to the planner's index of it.
        let mut option_of_code: Vec<Vec<usize>> = Vec::new();
        for (column, mut options) in log.choices.iter().zip(option_sets) {
            option_of_code.push(
                column.values.iter().map(|value| options.insert_full(value.clone()).0).collect(),
            );
            choices
                .push(Choice { name: column.name.clone(), options: options.into_iter().collect() });
        }

        let mut planner = Self { choices, ..*self }.start()?;
        let mut trial = Trial(vec![0; log.choices.len()]);
        for row in log.chronological() {
            for (choice, column) in log.choices.iter().enumerate() {
                trial.0[choice] = option_of_code[choice][column.codes[row] as usize];
            }
            if let Some(findings) = &hits.findings {
                let signature =
                    if findings.has_finding[row] { findings.signatures.value(row) } else { "" };
                planner.tell(&trial, signature)?;
            } else {
                planner.tell_hit(&trial, hits.is_hit[row])?;
            }
        }
        if let Some(early_trials) = &planner.early_trials {
            planner.groups = early_trials.learn_groups(&planner.choices, &planner.findings)?;
        }
        planner.fit();
        Ok(planner)
    }
}

pub(super) fn validate_settings(choices: &[Choice], exploration: f64) -> Result<(), FuzzError> {
    InvalidSetting::probability("exploration", exploration)?;
    check_choice_count(choices.len())?;
    check_distinct(choices.iter().map(|choice| choice.name.as_str()))?;
    for choice in choices {
        check_option_count(&choice.name, choice.options.len())?;
        check_distinct(choice.options.iter().map(String::as_str))?;
    }
    Ok(())
}
