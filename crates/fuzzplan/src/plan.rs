//! Chooses the options of the next trial.
//!
//! A [`Planner`] is a bandit over combinations of options. It splits its choices into [`Group`]s, each
//! with a probability for every combination of its options, and draws from each group independently.
//! Usually one group holds all choices. If that would be too large, [`grouping`] picks the choices that
//! interact.
//!
//! Telling the planner about a trial only updates counts and the [`Findings`]. The probabilities are
//! refitted from those at growing intervals, so that the average cost of a trial stays small.

mod findings;
mod group;
mod grouping;
mod settings;
mod stored;

use std::ops::Index;

use faultwise_core::Generator;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use self::findings::Findings;
use self::group::Group;
use self::grouping::{EarlyTrials, TrialResult};
pub use self::settings::Planning;
use crate::FuzzError;

/// The interval between two fits is the number of trials so far, divided by this.
const REFIT_DIVISOR: u64 = 6;
const MIN_REFIT_INTERVAL: u64 = 16;
/// The interval is longer only if fitting would otherwise exceed [`OPERATIONS_PER_TRIAL`].
const MAX_REFIT_INTERVAL: u64 = 4096;
/// The number of arithmetic operations that fitting may take, on average, for each trial.
const OPERATIONS_PER_TRIAL: usize = 48;

/// Something that a fuzzer decides for each trial.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Choice {
    name: String,
    options: Vec<String>,
}

/// One option for each choice. `trial[i]` is the index of the option of the choice with index `i`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trial(Vec<usize>);

impl Trial {
    /// Returns the index of each choice's option.
    pub fn options(&self) -> &[usize] {
        &self.0
    }
}

impl Index<usize> for Trial {
    type Output = usize;

    fn index(&self, choice: usize) -> &usize {
        &self.0[choice]
    }
}

/// Chooses trials, and learns from what they find. Create one with [`Planning`].
///
/// Several trials may be in progress at once, and their results may be told in any order. A planner is
/// a [`Stored`](faultwise_core::model_file::Stored) model, and a loaded one continues exactly as the
/// saved one would have.
///
/// Each distinct finding gives a reward of 1, which is shared among the trials that produced it. So a
/// combination that keeps producing the same failure earns less and less for each trial. The planner
/// fits the reward per trial as a product of factors, for each option, each pair of options and each
/// combination. It draws a combination in proportion to a power of that rate, and the exponent grows
/// with the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Planner {
    choices: Vec<Choice>,
    exploration: f64,
    groups: Vec<Group>,
    findings: Findings,
    /// The trials so far, which are kept only while the groups may still change.
    #[serde(rename = "opening")]
    early_trials: Option<EarlyTrials>,
    #[serde(rename = "told")]
    trial_count: u64,
    /// The numbers of trials at the last fit and at the next.
    #[serde(rename = "rounds")]
    fit_schedule: [u64; 2],
    rng: Generator,
}

impl Planner {
    /// Draws the options for the next trial.
    pub fn ask(&mut self) -> Trial {
        let mut options = vec![0; self.choices.len()];
        for group in &self.groups {
            group.decode_cell(group.draw(self.rng.random()), &mut options);
        }
        Trial(options)
    }

    /// Records what a trial found, and returns whether that is new. A finding is any text or bytes, such
    /// as the kind of an error or the hash of a stack. An empty one means that there was no finding.
    ///
    /// # Errors
    /// The trial comes from a planner with other choices.
    pub fn tell(&mut self, trial: &Trial, finding: impl AsRef<[u8]>) -> Result<bool, FuzzError> {
        Ok(self.tell_all(trial, [finding])? > 0)
    }

    /// Records a trial with several findings, such as the branches that it covered, and returns how
    /// many of them are new.
    ///
    /// # Errors
    /// The trial comes from a planner with other choices.
    pub fn tell_all(
        &mut self,
        trial: &Trial,
        findings: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<usize, FuzzError> {
        self.check_trial(trial)?;
        let mut new_count = 0;
        // The count and the result of the trial's rarest finding.
        let mut rarest = (u64::MAX, TrialResult::Miss);
        for finding in findings.into_iter().filter(|finding| !finding.as_ref().is_empty()) {
            let (index, count) = self.findings.add(finding.as_ref(), &trial.0);
            if count == 1 {
                new_count += 1;
            }
            rarest = rarest.min((count, TrialResult::Finding(index)));
        }
        let (_, result) = rarest;
        self.add_trial(trial, result)?;
        Ok(new_count)
    }

    /// Records whether a trial was a hit. Use this instead of [`tell`](Self::tell) if repeated hits are
    /// as valuable as the first. The planner then maximizes the chance of a hit, and weights recent
    /// trials more than old ones.
    ///
    /// # Errors
    /// The trial comes from a planner with other choices.
    pub fn tell_hit(&mut self, trial: &Trial, hit: bool) -> Result<(), FuzzError> {
        self.check_trial(trial)?;
        self.add_trial(trial, if hit { TrialResult::Hit } else { TrialResult::Miss })
    }

    /// Returns the trial with these options, for recording a trial that was chosen elsewhere.
    ///
    /// # Errors
    /// `options` does not have exactly one known option for each choice.
    pub fn trial(&self, options: &[&str]) -> Result<Trial, FuzzError> {
        if options.len() != self.choices.len() {
            return Err(FuzzError::WrongCount {
                what: "choices",
                expected: self.choices.len(),
                found: options.len(),
            });
        }
        let mut indices = Vec::with_capacity(options.len());
        for (choice, &option) in self.choices.iter().zip(options) {
            let Some(index) = choice.options.iter().position(|known| known == option) else {
                return Err(FuzzError::UnknownOption {
                    choice: choice.name.clone(),
                    option: option.into(),
                    options: choice.options.clone(),
                });
            };
            indices.push(index);
        }
        Ok(Trial(indices))
    }

    /// Returns the names of a trial's options.
    ///
    /// # Panics
    /// The trial comes from a planner with other choices.
    pub fn names(&self, trial: &Trial) -> Vec<&str> {
        self.choices
            .iter()
            .zip(&trial.0)
            .map(|(choice, &option)| choice.options[option].as_str())
            .collect()
    }

    /// Returns each choice's name and options.
    pub fn choices(&self) -> impl ExactSizeIterator<Item = (&str, &[String])> {
        self.choices.iter().map(|choice| (choice.name.as_str(), choice.options.as_slice()))
    }

    /// Returns the number of trials that have been recorded.
    pub fn trials(&self) -> u64 {
        self.trial_count
    }

    /// Returns the number of distinct findings.
    pub fn findings(&self) -> usize {
        self.findings.len()
    }

    /// Returns, for each choice, the probability of each of its options in the next trial.
    pub fn shares(&self) -> Vec<Vec<f64>> {
        let mut shares: Vec<Vec<f64>> =
            self.choices.iter().map(|choice| vec![0.0; choice.options.len()]).collect();
        let mut options = vec![0; self.choices.len()];
        for group in &self.groups {
            for (cell, probability) in group.probabilities().enumerate() {
                group.decode_cell(cell, &mut options);
                for &choice in &group.choices {
                    shares[choice][options[choice]] += probability;
                }
            }
        }
        shares
    }

    /// Returns the `count` most probable combinations with their probabilities, in decreasing order.
    pub fn top_combinations(&self, count: usize) -> Vec<(Trial, f64)> {
        fn keep_most_probable<T>(items: &mut Vec<(T, f64)>, count: usize) {
            items.sort_by(|(_, a), (_, b)| b.total_cmp(a));
            items.truncate(count);
        }
        // The groups are independent, so the best combinations can be extended one group at a time.
        let mut best = vec![(Trial(vec![0; self.choices.len()]), 1.0)];
        for group in &self.groups {
            let mut cells: Vec<(usize, f64)> = group.probabilities().enumerate().collect();
            keep_most_probable(&mut cells, count);
            let mut extended = Vec::new();
            for (rank, (trial, probability)) in best.iter().enumerate() {
                // A pair with the ranks i and j, counted from 1, is at best in place i × j.
                for &(cell, cell_probability) in cells.iter().take(count / (rank + 1)) {
                    let mut trial = trial.clone();
                    group.decode_cell(cell, &mut trial.0);
                    extended.push((trial, probability * cell_probability));
                }
            }
            best = extended;
            keep_most_probable(&mut best, count);
        }
        best
    }

    fn check_trial(&self, trial: &Trial) -> Result<(), FuzzError> {
        let is_valid = trial.0.len() == self.choices.len()
            && self
                .choices
                .iter()
                .zip(&trial.0)
                .all(|(choice, &option)| option < choice.options.len());
        if is_valid { Ok(()) } else { Err(FuzzError::MismatchedTrial) }
    }

    fn add_trial(&mut self, trial: &Trial, result: TrialResult) -> Result<(), FuzzError> {
        for group in &mut self.groups {
            group.add_trial(&trial.0, result == TrialResult::Hit);
        }
        self.trial_count = self.trial_count.saturating_add(1);
        let [_, next_fit] = self.fit_schedule;
        let mut needs_fit = self.trial_count >= next_fit;
        if let Some(early_trials) = &mut self.early_trials {
            early_trials.push(&trial.0, result);
            if early_trials.is_regrouping_due() {
                self.groups = early_trials.learn_groups(&self.choices, &self.findings)?;
                if early_trials.is_complete() {
                    self.early_trials = None;
                }
                needs_fit = true;
            }
        }
        if needs_fit {
            self.fit();
        }
        Ok(())
    }

    /// Refits the probabilities of all groups, and schedules the next fit.
    fn fit(&mut self) {
        // When seeking hits, old counts decay so that a trial's weight is proportional to its number.
        // Findings need no decay, because a finding's reward already falls as it repeats.
        let [last_fit, _] = self.fit_schedule;
        let mut decay = 1.0;
        if self.findings.len() == 0 {
            decay = (last_fit as f64 / self.trial_count as f64).clamp(0.5, 1.0);
        }
        let choice_count = self.choices.len();
        let mut operations = 0;
        for group in &mut self.groups {
            let mut rewards = vec![0.0; group.cell_count()];
            for (options, reward) in self.findings.rewards(choice_count) {
                rewards[group.encode_cell(options)] += reward;
            }
            group.fit(rewards, self.exploration);
            group.decay(decay);
            operations +=
                group.fit_cost() + self.findings.scan_cost(choice_count) * group.choices.len();
        }
        let interval = (self.trial_count / REFIT_DIVISOR)
            .clamp(MIN_REFIT_INTERVAL, MAX_REFIT_INTERVAL)
            .max((operations / OPERATIONS_PER_TRIAL) as u64);
        self.fit_schedule = [self.trial_count, self.trial_count.saturating_add(interval)];
    }
}
