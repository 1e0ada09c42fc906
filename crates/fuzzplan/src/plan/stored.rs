//! A planner's file, which is checked as it is loaded.

use faultwise_core::model_file::Stored;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Planner;
use super::group::Group;
use super::settings::check;

/// No count comes near this, and sums of such counts stay finite.
const LARGEST: f64 = 1e20;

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
        let planner = Self::deserialize(deserializer)?;
        check(&planner.choices, planner.exploration).map_err(serde::de::Error::custom)?;
        restored(planner).map_err(serde::de::Error::custom)
    }
}

fn restored(mut planner: Planner) -> Result<Planner, &'static str> {
    let choices = &planner.choices;
    let mut grouped: Vec<usize> = planner.groups.iter().flat_map(|it| it.choices.clone()).collect();
    grouped.sort_unstable();
    if !grouped.into_iter().eq(0..choices.len()) {
        return Err("each choice must be in one group");
    }
    for stored in &mut planner.groups {
        let mut group =
            Group::new(stored.choices.clone(), choices).ok_or("a group is too large")?;
        let fits = |table: &&Vec<f64>| {
            table.len() == group.cells() && table.iter().all(|it| (0.0..LARGEST).contains(it))
        };
        if ![&stored.trials, &stored.hits, &stored.summed_shares].iter().all(fits) {
            return Err("a group needs one count, not below zero, for each combination");
        }
        if !stored.summed_shares.is_sorted()
            || (stored.summed_shares[group.cells() - 1] - 1.0).abs() > 1e-6
        {
            return Err("a group's summed shares must rise to 1");
        }
        group.trials.clone_from(&stored.trials);
        group.hits.clone_from(&stored.hits);
        group.summed_shares.clone_from(&stored.summed_shares);
        *stored = group;
    }

    let are_trials = |options: &[u16], count: u64| {
        let mut known = options.iter().zip(choices.iter().cycle());
        options.len() as u64 == count.saturating_mul(choices.len() as u64)
            && known.all(|(&option, choice)| usize::from(option) < choice.options.len())
    };
    let mut findings = planner.findings.0.values();
    let mut opening = planner.opening.iter();
    if findings.all(|it| it.options.is_empty() || are_trials(&it.options, it.count))
        && opening.all(|it| are_trials(&it.options, it.marks.len() as u64) && !it.is_over())
    {
        Ok(planner)
    } else {
        Err("a trial needs one known option for each choice")
    }
}
