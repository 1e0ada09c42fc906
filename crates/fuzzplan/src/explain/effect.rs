//! Estimates the effect of each choice on the chance of a hit, and gives a verdict.
//!
//! Each option is tested against the others, with a Bonferroni correction for all options of the log.
//! If none is significant, the test is repeated within each option of each other choice, to find
//! interactions. A choice is called irrelevant only if its intervals also rule out a sizeable effect.
//!
//! A *choice* is something that the fuzzer decides for each trial, and its *options* are the
//! alternatives. A *hit* is a trial that meets the goal. *Strata* are groups of trials that agree
//! in the confounders.

use std::collections::BTreeMap;

use serde::Serialize;

use super::contrast::Contrast;
use super::covariates::{Adjustment, Covariate};
use super::estimate::Estimate;
use super::strata::{HitCount, Strata};
use crate::log::Categorical;

/// The probability that any option of a log is wrongly found to have an effect of its own.
const MAIN_EFFECT_LEVEL: f64 = 0.04;
/// The probability that any two choices are wrongly found to interact. The two levels add up to 5%.
const INTERACTION_LEVEL: f64 = 0.01;
/// A change is negligible if it is below this fraction of the chance itself, and below
/// [`MAX_NEGLIGIBLE_CHANGE`].
const NEGLIGIBLE_FRACTION: f64 = 0.5;
const MAX_NEGLIGIBLE_CHANGE: f64 = 0.1;
/// If the strata keep less than this fraction of the variance, they almost determine the hits.
const MIN_VARIANCE_KEPT: f64 = 0.05;
const MAX_COMBINATIONS: usize = 10;

/// Whether a choice affects the goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Some option changes the chance, alone or together with another choice.
    Matters,
    /// The choice is associated with the goal, but the log cannot separate it from what it is
    /// [tied to](Effect::tied_to).
    Confounded,
    /// The choice shows no effect on its own trial, but one on the next, and the network has a path
    /// for that.
    Delayed,
    /// No option on its own changes the chance by half of its value, or by ten percentage points.
    Irrelevant,
    /// The choice shows no effect, but the log is too small to rule one out.
    Unsure,
}

/// The effect of one choice.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The name of the choice.
    pub choice: String,
    /// Whether it affects the goal.
    pub verdict: Verdict,
    /// Its options, from the most to the least helpful.
    pub options: Vec<OptionEffect>,
    /// The largest change of the chance, up or down, that lies within any option's interval.
    pub largest_change: f64,
    /// The other choice, if this one matters only in interaction with another.
    pub together_with: Option<String>,
    /// What the choice depended on. This is empty if its options seem to have been drawn at random.
    pub depends_on: Vec<Covariate>,
    /// Options are compared only among trials that agree in these covariates.
    pub held_fixed: Vec<Covariate>,
    /// The confounders that could not be held fixed, because too few comparable trials would remain.
    pub tied_to: Vec<Covariate>,
}

/// The effect of one option, compared with the other options of its choice.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OptionEffect {
    /// The name of the option.
    pub option: String,
    /// The number of trials with this option.
    pub trials: usize,
    /// The number of hits among them.
    pub hits: usize,
    /// The chance of a hit with this option, in the strata where other options were tried too. If there
    /// are no such strata, this is its unadjusted rate of hits.
    pub chance: Estimate,
    /// How much higher that is than the chance with the other options, if they can be compared.
    pub change: Option<Estimate>,
    /// The probability of so large a difference if the choice had no effect.
    pub p_value: f64,
    /// Whether the p-value is significant after correcting for the number of options in the log, and
    /// the interval of `change` excludes zero.
    pub stands_out: bool,
}

/// A combination of one option from each choice that matters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Combination {
    /// The option of each of those choices.
    pub options: BTreeMap<String, String>,
    /// The number of trials with these options.
    pub trials: usize,
    /// The number of hits among them.
    pub hits: usize,
    /// The unadjusted rate of hits. For the best of many combinations it is optimistic.
    pub chance: Estimate,
}

impl Effect {
    /// Estimates the effect of `choices[index]`. `has_delayed_path` says whether the network has a path
    /// from that choice to the goal of a later trial.
    pub(super) fn estimate(
        choices: &[Categorical],
        index: usize,
        adjustment: Adjustment,
        is_hit: &[bool],
        has_delayed_path: bool,
    ) -> Self {
        let choice = &choices[index];
        let Adjustment { ref strata, dispersion, .. } = adjustment;
        let contrasts = option_contrasts(choice, strata, is_hit);
        let level = MAIN_EFFECT_LEVEL / (choices.len() * contrasts.len()) as f64;

        let mut options = Vec::new();
        let mut largest_change: f64 = 0.0;
        for count in Strata::by(choice).counts(is_hit) {
            let contrast = contrasts[choice.codes[count.example_trial] as usize];
            let change = contrast.change(dispersion);
            largest_change =
                largest_change.max(change.map_or(1.0, |change| change.high.max(-change.low)));
            options.push(OptionEffect {
                option: choice.label(count.example_trial).into(),
                trials: count.trials as usize,
                hits: count.hits as usize,
                chance: contrast.chance(dispersion).unwrap_or_else(|| unadjusted_rate(count)),
                change,
                p_value: contrast.p_value(dispersion),
                stands_out: contrast.is_significant(level, dispersion),
            });
        }
        let change_of =
            |option: &OptionEffect| option.change.map_or(f64::MIN, |change| change.value);
        options.sort_by(|a, b| {
            change_of(b).total_cmp(&change_of(a)).then_with(|| a.option.cmp(&b.option))
        });

        let has_main_effect = options.iter().any(|option| option.stands_out);
        let together_with = if has_main_effect {
            None
        } else {
            interacting_choice(choices, index, &adjustment, is_hit)
        };
        // The network has no variable for time, so a drift alone can give it a delayed path. The
        // effect must therefore also show in a stratified test.
        let affects_next_trial = || {
            let next_is_hit = [&is_hit[1..], &[false]].concat();
            let contrasts = option_contrasts(choice, strata, &next_is_hit);
            contrasts.iter().any(|contrast| contrast.is_significant(level, dispersion))
        };
        // In a log that is sorted by its goal, the strata determine the hits, and no effect could show.
        let could_show_effect = || {
            let unadjusted = option_contrasts(choice, &Strata::single(is_hit.len()), is_hit);
            total_variance(&contrasts) > MIN_VARIANCE_KEPT * total_variance(&unadjusted)
        };
        let is_tied = !adjustment.tied_to.is_empty();
        let verdict = if has_main_effect || together_with.is_some() {
            if is_tied { Verdict::Confounded } else { Verdict::Matters }
        } else if has_delayed_path && affects_next_trial() {
            Verdict::Delayed
        } else if !is_tied && largest_change < negligible_change(is_hit) && could_show_effect() {
            Verdict::Irrelevant
        } else {
            Verdict::Unsure
        };
        Self {
            choice: choice.name.clone(),
            verdict,
            options,
            largest_change,
            together_with,
            depends_on: adjustment.depends_on,
            held_fixed: adjustment.held_fixed,
            tied_to: adjustment.tied_to,
        }
    }
}

/// Returns a contrast for each option of `choice`, by its code.
fn option_contrasts(choice: &Categorical, strata: &Strata, is_hit: &[bool]) -> Vec<Contrast> {
    let mut contrasts = vec![Contrast::default(); choice.labels.len()];
    for table in strata.option_tables(choice, is_hit) {
        contrasts[choice.codes[table.with_option.example_trial] as usize].add(table);
    }
    contrasts
}

fn total_variance(contrasts: &[Contrast]) -> f64 {
    contrasts.iter().map(|contrast| contrast.variance).sum()
}

/// The size below which a change in the chance of a hit does not matter.
fn negligible_change(is_hit: &[bool]) -> f64 {
    let chance = is_hit.iter().filter(|&&is_hit| is_hit).count() as f64 / is_hit.len() as f64;
    (NEGLIGIBLE_FRACTION * chance.min(1.0 - chance)).min(MAX_NEGLIGIBLE_CHANGE)
}

/// The plain fraction of hits, without regard to confounders.
fn unadjusted_rate(count: HitCount) -> Estimate {
    Estimate::proportion(count.hits / count.trials, count.trials)
}

/// Returns the name of the choice that has the most significant interaction with `choices[index]`, if
/// any is significant.
fn interacting_choice(
    choices: &[Categorical],
    index: usize,
    adjustment: &Adjustment,
    is_hit: &[bool],
) -> Option<String> {
    let choice = &choices[index];
    let mut best = None;
    let mut best_p_value = INTERACTION_LEVEL;
    for (other_index, other) in choices.iter().enumerate() {
        if other_index == index {
            continue;
        }
        let mut contrasts = BTreeMap::<(u32, u32), Contrast>::new();
        for table in adjustment.strata.split(other).option_tables(choice, is_hit) {
            let trial = table.with_option.example_trial;
            contrasts.entry((other.codes[trial], choice.codes[trial])).or_default().add(table);
        }
        let min_p_value = contrasts
            .values()
            .filter(|contrast| contrast.interval_excludes_zero(adjustment.dispersion))
            .map(|contrast| contrast.p_value(adjustment.dispersion))
            .fold(1.0, f64::min);
        let test_count = contrasts.len().max(1) * choices.len() * (choices.len() - 1);
        let corrected_p_value = min_p_value * test_count as f64;
        if corrected_p_value < best_p_value {
            best_p_value = corrected_p_value;
            best = Some(other.name.clone());
        }
    }
    best
}

/// Returns the combinations of these choices whose rates of hits have the highest lower bounds.
pub(super) fn best_combinations(choices: &[&Categorical], is_hit: &[bool]) -> Vec<Combination> {
    let mut strata = Strata::single(is_hit.len());
    for choice in choices {
        strata = strata.split(choice);
    }
    let mut counts = strata.counts(is_hit);
    counts.retain(|count| count.hits > 0.0);
    counts.sort_by(|&a, &b| unadjusted_rate(b).low.total_cmp(&unadjusted_rate(a).low));
    counts.truncate(MAX_COMBINATIONS);
    let to_combination = |count: HitCount| Combination {
        options: choices
            .iter()
            .map(|choice| (choice.name.clone(), choice.label(count.example_trial).to_owned()))
            .collect(),
        trials: count.trials as usize,
        hits: count.hits as usize,
        chance: unadjusted_rate(count),
    };
    counts.into_iter().map(to_combination).collect()
}
