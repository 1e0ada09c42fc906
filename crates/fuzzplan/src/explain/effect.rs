//! What each choice does to the chance of the goal.

use std::collections::BTreeMap;

use serde::Serialize;

use super::circumstances::Comparison;
use super::contrast::{Contrast, Strata, Tally};
use super::{Circumstance, Estimate};
use crate::log::States;

/// The chance that any option in a whole log is wrongly said to stand out.
const LEVEL_ALONE: f64 = 0.04;
/// The same for an option together with one of another choice.
const LEVEL_WITH_PARTNER: f64 = 0.01;
/// A choice is irrelevant if it changes the chance by less than this share of it.
const SLIGHT_SHARE: f64 = 0.5;
/// A larger change matters, however high the chance is.
const LARGEST_SLIGHT_CHANGE: f64 = 0.1;
const COMBINATIONS: usize = 10;

/// Whether a choice bears on the goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Some option changes the chance, alone or together with another choice.
    Matters,
    /// It goes with the goal, but the log cannot tell it from what it is [tied to](Effect::tied_to).
    Confounded,
    /// It shows no effect on its own trial, but one on the next, and the network has a path for that.
    Delayed,
    /// No option on its own changes the chance by half of it, nor by ten points.
    Irrelevant,
    /// It shows no effect, but the log is too small to rule one out.
    Unsure,
}

/// What one choice does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The choice.
    pub choice: String,
    /// Whether it bears on the goal.
    pub verdict: Verdict,
    /// Its options, from the most helpful to the least.
    pub options: Vec<OptionEffect>,
    /// The largest change of the chance that any option's interval allows.
    pub largest_change: f64,
    /// If it matters only together with another choice, that one.
    pub together_with: Option<String>,
    /// What its options depended on. This is empty if they seem to have been drawn at random.
    pub depends_on: Vec<Circumstance>,
    /// Options are compared only among trials that agree in these.
    pub held_fixed: Vec<Circumstance>,
    /// What should have been held fixed too, but left next to nothing to compare.
    pub tied_to: Vec<Circumstance>,
}

/// One option against the other options of its choice.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OptionEffect {
    /// The option.
    pub option: String,
    /// The trials that took it.
    pub trials: usize,
    /// Those of them that were hits.
    pub hits: usize,
    /// The chance of a hit with it, where other options were tried too. Without such trials, this is
    /// the plain share of its hits.
    pub chance: Estimate,
    /// By how much that exceeds the chance with the others, if they can be compared.
    pub change: Option<Estimate>,
    /// The chance of so large a difference if the choice made none.
    pub p_value: f64,
    /// Whether that is too small for luck, given how many options the log has, and the interval of
    /// `change` excludes zero.
    pub stands_out: bool,
}

/// An option of each choice that matters, and how those did together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Combination {
    /// The option of each of those choices.
    pub options: BTreeMap<String, String>,
    /// The trials that took them.
    pub trials: usize,
    /// Those of them that were hits.
    pub hits: usize,
    /// The plain share of hits. The best of many combinations owe some of it to luck.
    pub chance: Estimate,
}

impl Effect {
    /// Judges `choices[at]`. The network says whether it `acts_later`.
    pub(super) fn of(
        choices: &[States],
        at: usize,
        comparison: Comparison,
        hits: &[bool],
        acts_later: bool,
    ) -> Self {
        let Comparison { depends_on, held_fixed, tied_to, strata, inflation } = comparison;
        let choice = &choices[at];
        let contrasts = contrasts_of(choice, &strata, hits);
        let level = LEVEL_ALONE / (choices.len() * contrasts.len()) as f64;
        let option = |tally: Tally| {
            let contrast = contrasts[choice.codes[tally.example] as usize];
            let (chances, p_value) = (contrast.chances(inflation), contrast.p_value(inflation));
            OptionEffect {
                option: choice.label(tally.example).into(),
                trials: tally.trials as usize,
                hits: tally.hits as usize,
                chance: chances.map_or_else(|| plain(tally), |chances| chances[0]),
                change: chances.map(|[with, without]| with.minus(without)),
                p_value,
                stands_out: contrast.is_significant(level, inflation),
            }
        };
        let tallies = Strata::one(hits.len()).split(choice).tallies(hits);
        let mut options: Vec<_> = tallies.into_iter().map(option).collect();
        let change = |it: &OptionEffect| it.change.map_or(f64::MIN, |change| change.value);
        options
            .sort_by(|a, b| change(b).total_cmp(&change(a)).then_with(|| a.option.cmp(&b.option)));

        let alone = options.iter().any(|option| option.stands_out);
        let together_with =
            if alone { None } else { partner(choices, at, &strata, hits, inflation) };
        let reach =
            |it: &OptionEffect| it.change.map_or(1.0, |change| change.high.max(-change.low));
        let largest_change = options.iter().map(reach).fold(0.0, f64::max);
        let chance = hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64;
        let slight = (SLIGHT_SHARE * chance.min(1.0 - chance)).min(LARGEST_SLIGHT_CHANGE);
        // The network knows no time, so a drift can give it such a path too.
        let shows_next = || {
            let next = [&hits[1..], &[false]].concat();
            contrasts_of(choice, &strata, &next)
                .iter()
                .any(|contrast| contrast.is_significant(level, inflation))
        };
        // In a log that is sorted by its goal, what is held fixed leaves the choice nothing to decide.
        let was_open = || {
            let variance = |all: &[Contrast]| all.iter().map(|it| it.variance).sum::<f64>();
            variance(&contrasts)
                > 0.05 * variance(&contrasts_of(choice, &Strata::one(hits.len()), hits))
        };
        let verdict = match (alone || together_with.is_some(), tied_to.is_empty()) {
            (true, true) => Verdict::Matters,
            (true, false) => Verdict::Confounded,
            _ if acts_later && shows_next() => Verdict::Delayed,
            (_, true) if largest_change < slight && was_open() => Verdict::Irrelevant,
            _ => Verdict::Unsure,
        };
        let choice = choice.name.clone();
        Self {
            choice,
            verdict,
            options,
            largest_change,
            together_with,
            depends_on,
            held_fixed,
            tied_to,
        }
    }
}

/// For each option.
fn contrasts_of(choice: &States, strata: &Strata, hits: &[bool]) -> Vec<Contrast> {
    let mut contrasts = vec![Contrast::default(); choice.labels.len()];
    for pair in strata.pairs(choice, hits) {
        contrasts[choice.codes[pair[0].example] as usize].add(pair);
    }
    contrasts
}

fn plain(tally: Tally) -> Estimate {
    Estimate::share(tally.hits / tally.trials, tally.trials)
}

/// The choice under one of whose options an option of `choices[at]` stands out most, if any does.
fn partner(
    choices: &[States],
    at: usize,
    strata: &Strata,
    hits: &[bool],
    inflation: f64,
) -> Option<String> {
    let least_p = |other: &States| {
        let mut contrasts = BTreeMap::<_, Contrast>::new();
        for pair in strata.split(other).pairs(&choices[at], hits) {
            let key = [other, &choices[at]].map(|choice| choice.codes[pair[0].example]);
            contrasts.entry(key).or_default().add(pair);
        }
        let least = contrasts
            .values()
            .filter(|contrast| contrast.interval_excludes_zero(inflation))
            .map(|contrast| contrast.p_value(inflation))
            .fold(1.0, f64::min);
        least * (contrasts.len().max(1) * choices.len() * (choices.len() - 1)) as f64
    };
    let others = choices.iter().enumerate().filter(|other| other.0 != at);
    let best =
        others.map(|(_, other)| (least_p(other), other)).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.0 < LEVEL_WITH_PARTNER).then(|| best.1.name.clone())
}

/// The combinations of these choices whose chance is most surely high.
pub(super) fn best_combinations(choices: &[&States], hits: &[bool]) -> Vec<Combination> {
    let strata =
        choices.iter().fold(Strata::one(hits.len()), |strata, choice| strata.split(choice));
    let mut tallies = strata.tallies(hits);
    tallies.retain(|tally| tally.hits > 0.0);
    tallies.sort_by(|a, b| plain(*b).low.total_cmp(&plain(*a).low));
    let combination = |tally: Tally| {
        let option = |it: &&States| (it.name.clone(), it.label(tally.example).to_owned());
        let (trials, hits) = (tally.trials as usize, tally.hits as usize);
        Combination {
            options: choices.iter().map(option).collect(),
            trials,
            hits,
            chance: plain(tally),
        }
    };
    tallies.into_iter().take(COMBINATIONS).map(combination).collect()
}
