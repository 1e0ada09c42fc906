//! Splits trials into strata: groups that agree in some variables.
//!
//! Options are compared within each stratum, so that those variables cannot confound the
//! comparison. A *hit* is a trial that meets the goal.

use foldhash::HashMap;

use crate::log::Categorical;

/// A partition of the trials.
#[derive(Clone, Debug)]
pub(super) struct Strata {
    /// The stratum of each trial. Strata are numbered in order of first appearance.
    pub of_trial: Vec<u32>,
    /// The number of strata.
    pub count: usize,
}

/// The numbers of trials and of hits in a set of trials.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HitCount {
    pub trials: f64,
    pub hits: f64,
    /// Any one of the trials, for looking up the values that they share.
    pub example_trial: usize,
}

/// The 2×2 table of one option in one stratum: its trials, and the stratum's other trials.
#[derive(Clone, Copy, Debug)]
pub(super) struct OptionTable {
    pub with_option: HitCount,
    pub without_option: HitCount,
}

impl OptionTable {
    /// Returns the Mantel-Haenszel weight, which is roughly the size of the smaller side.
    pub(super) fn weight(&self) -> f64 {
        let with = self.with_option.trials;
        let without = self.without_option.trials;
        with * without / (with + without)
    }
}

impl Strata {
    /// Puts all trials in one stratum.
    pub(super) fn single(trials: usize) -> Self {
        Self { of_trial: vec![0; trials], count: 1 }
    }

    /// Makes one stratum for each state of `variable`.
    pub(super) fn by(variable: &Categorical) -> Self {
        Self::single(variable.codes.len()).split(variable)
    }

    /// Splits each stratum by the states of `variable`.
    pub(super) fn split(&self, variable: &Categorical) -> Self {
        let mut ids = HashMap::default();
        let mut of_trial = Vec::with_capacity(self.of_trial.len());
        for (&stratum, &code) in self.of_trial.iter().zip(&variable.codes) {
            let next_id = ids.len() as u32;
            of_trial.push(*ids.entry((stratum, code)).or_insert(next_id));
        }
        Self { of_trial, count: ids.len() }
    }

    /// Counts the trials and hits of each stratum.
    pub(super) fn counts(&self, is_hit: &[bool]) -> Vec<HitCount> {
        let mut counts = vec![HitCount::default(); self.count];
        for (trial, (&stratum, &is_hit)) in self.of_trial.iter().zip(is_hit).enumerate() {
            let count = &mut counts[stratum as usize];
            count.trials += 1.0;
            count.hits += f64::from(is_hit);
            count.example_trial = trial;
        }
        counts
    }

    /// Returns a table for each option of `choice` in each stratum that also has other options.
    pub(super) fn option_tables(&self, choice: &Categorical, is_hit: &[bool]) -> Vec<OptionTable> {
        let totals = self.counts(is_hit);
        let mut tables = Vec::new();
        for with_option in self.split(choice).counts(is_hit) {
            let total = totals[self.of_trial[with_option.example_trial] as usize];
            if total.trials > with_option.trials {
                let trials = total.trials - with_option.trials;
                let hits = total.hits - with_option.hits;
                tables.push(OptionTable {
                    with_option,
                    without_option: HitCount { trials, hits, ..total },
                });
            }
        }
        tables
    }
}
