//! Starting a planner, afresh or from a log.

use faultwise_core::{InvalidSetting, Seed};
use indexmap::IndexSet;

use super::findings::Findings;
use super::group::Group;
use super::opening::{Opening, with_singles};
use super::{Choice, Planner, SHORTEST_INTERVAL, Trial};
use crate::goal::Hits;
use crate::limits::{check_choices, check_distinct, check_options};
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
    /// Without choices.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a choice with up to 1,024 options. There may be 64 choices.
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

    /// The share of trials that is drawn uniformly, whatever has been learned. The default is 0.1.
    #[must_use]
    pub fn exploration(self, exploration: f64) -> Self {
        Self { exploration, ..self }
    }

    /// The seed of its draws.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// A planner that knows nothing yet.
    ///
    /// # Errors
    /// There are no choices or options, or too many, a name comes twice, or a setting is out of range.
    pub fn start(&self) -> Result<Planner, FuzzError> {
        let Self { choices, exploration, seed } = self.clone();
        check(&choices, exploration)?;
        let joint = Group::new((0..choices.len()).collect(), &choices);
        Ok(Planner {
            opening: joint.is_none().then(Opening::default),
            groups: with_singles(joint, &choices),
            choices,
            exploration,
            findings: Findings::default(),
            told: 0,
            rounds: [0, SHORTEST_INTERVAL],
            rng: seed.rng(),
        })
    }

    /// A planner that has been told every trial of `log`. It has the log's choices, each with the
    /// options given here and then the log's others.
    ///
    /// It seeks new findings if `goal` tells them apart, and otherwise hits. Go on with
    /// [`tell`](Planner::tell) in the first case, and with [`tell_hit`](Planner::tell_hit) in the second.
    ///
    /// # Errors
    /// As for [`start`](Self::start), or the log lacks a column, has too few trials, or has no hit.
    pub fn resume(&self, log: &Log, goal: &Goal) -> Result<Planner, FuzzError> {
        let Hits { hits, findings, .. } = goal.hits(log)?;
        let mut options =
            vec![IndexSet::<String, foldhash::fast::RandomState>::default(); log.choices.len()];
        for given in &self.choices {
            options[log.choice(&given.name)?].extend(given.options.iter().cloned());
        }
        let (mut choices, mut positions) = (Vec::new(), Vec::new());
        for (column, mut options) in log.choices.iter().zip(options) {
            let position = |value: &String| options.insert_full(value.clone()).0;
            positions.push(column.values.iter().map(position).collect::<Vec<_>>());
            choices
                .push(Choice { name: column.name.clone(), options: options.into_iter().collect() });
        }

        let mut planner = Self { choices, ..*self }.start()?;
        let mut trial = Trial(Vec::new());
        for row in log.in_time() {
            let columns = log.choices.iter().zip(&positions);
            trial.0.splice(
                ..,
                columns.map(|(column, positions)| positions[column.codes[row] as usize]),
            );
            match &findings {
                Some((column, counted)) => {
                    _ = planner.tell_all(&trial, counted[row].then(|| column.value(row)))?;
                }
                None => planner.tell_hit(&trial, hits[row])?,
            }
        }
        if let Some(opening) = &planner.opening {
            planner.groups = opening.groups(&planner.choices, &planner.findings)?;
        }
        planner.learn();
        Ok(planner)
    }
}

pub(super) fn check(choices: &[Choice], exploration: f64) -> Result<(), FuzzError> {
    InvalidSetting::probability("exploration", exploration)?;
    check_choices(choices.len())?;
    check_distinct(choices.iter().map(|choice| &*choice.name))?;
    choices.iter().try_for_each(|Choice { name, options }| {
        check_options(name, options.len())?;
        check_distinct(options.iter().map(String::as_str))
    })
}
