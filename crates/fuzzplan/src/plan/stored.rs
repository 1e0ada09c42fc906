//! Saves a planner, and validates one as it is loaded.
//!
//! `Planner` derives its serde code with `remote = "Self"`, which makes that code inherent functions.
//! The trait implementations here wrap them, so that no invalid planner can be deserialized.

use faultwise_core::model_file::Stored;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::group::Group;
use super::settings::validate_settings;
use super::{Choice, Planner};

/// No real count comes near this, and sums of such counts stay finite.
const MAX_COUNT: f64 = 1e20;

impl Stored for Planner {
    const KIND: &'static str = "fuzzplan/planner";
    const VERSION: u32 = 1;
}

impl Serialize for Planner {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Planner {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut planner = Self::deserialize(deserializer)?;
        validate_settings(&planner.choices, planner.exploration).map_err(Error::custom)?;
        let mut grouped_choices: Vec<usize> =
            planner.groups.iter().flat_map(|group| &group.choices).copied().collect();
        grouped_choices.sort_unstable();
        if !grouped_choices.into_iter().eq(0..planner.choices.len()) {
            return Err(Error::custom("each choice must be in one group"));
        }
        for group in &mut planner.groups {
            *group = restore_group(group, &planner.choices).map_err(Error::custom)?;
        }
        if !has_valid_trials(&planner) {
            return Err(Error::custom("a trial needs one known option for each choice"));
        }
        Ok(planner)
    }
}

/// Validates a loaded group, and returns it with the fields that are not stored.
fn restore_group(stored: &Group, choices: &[Choice]) -> Result<Group, &'static str> {
    let mut group = Group::new(stored.choices.clone(), choices).ok_or("a group is too large")?;
    let sums = &stored.cumulative_probabilities;
    for table in [&stored.trials, &stored.hits, sums] {
        if table.len() != group.cell_count()
            || !table.iter().all(|value| (0.0..MAX_COUNT).contains(value))
        {
            return Err("a group needs one non-negative count for each combination");
        }
    }
    if !sums.is_sorted() || (sums[sums.len() - 1] - 1.0).abs() > 1e-6 {
        return Err("a group's summed shares must rise to 1");
    }
    group.trials.clone_from(&stored.trials);
    group.hits.clone_from(&stored.hits);
    group.cumulative_probabilities.clone_from(sums);
    Ok(group)
}

/// Checks the options of the trials that the planner remembers.
fn has_valid_trials(planner: &Planner) -> bool {
    let choices = &planner.choices;
    let are_valid = |options: &[u16], trial_count: u64| {
        let mut with_choices = options.iter().zip(choices.iter().cycle());
        options.len() as u64 == trial_count.saturating_mul(choices.len() as u64)
            && with_choices.all(|(&option, choice)| usize::from(option) < choice.options.len())
    };
    let findings_are_valid = planner
        .findings
        .iter()
        .all(|finding| finding.options.is_empty() || are_valid(&finding.options, finding.count));
    let early_trials_are_valid = planner.early_trials.as_ref().is_none_or(|trials| {
        are_valid(&trials.options, trials.results.len() as u64) && !trials.is_complete()
    });
    findings_are_valid && early_trials_are_valid
}
