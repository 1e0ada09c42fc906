//! The methods that the planner is compared with.
//!
//! A *choice* is a setting of a trial, such as the mutator, and an *option* is one of its values.
//! An *arm* is what a bandit picks from: an option, or a combination of options.

use std::collections::BTreeMap;

use faultwise_core::{Generator, Seed};
use rand::RngExt;
use rand_distr::Beta;

/// Chooses the options of each trial.
pub(crate) trait Method {
    /// Returns the index of an option for each choice.
    fn ask(&mut self) -> &[usize];

    /// Receives the outcome of the last trial, and whether it was new.
    fn tell(&mut self, outcome: &str, is_new: bool);
}

/// Picks every option with the same probability.
pub(crate) struct Uniform {
    option_counts: Vec<usize>,
    options: Vec<usize>,
    rng: Generator,
}

impl Uniform {
    pub(crate) fn new(option_counts: &[usize], seed: Seed) -> Self {
        Self { option_counts: option_counts.into(), options: option_counts.into(), rng: seed.rng() }
    }
}

impl Method for Uniform {
    fn ask(&mut self) -> &[usize] {
        for (option, &size) in self.options.iter_mut().zip(&self.option_counts) {
            *option = self.rng.random_range(0..size);
        }
        &self.options
    }

    fn tell(&mut self, _: &str, _: bool) {}
}

/// How often an arm found a new outcome, and how often it did not.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    wins: u32,
    losses: u32,
}

/// Thompson sampling with a flat Beta prior, in which a new outcome is a win.
struct Bandit {
    /// Arms with the same record have the same posterior. Grouping them keeps sampling fast when there
    /// are very many.
    arms_by_record: BTreeMap<Record, Vec<usize>>,
    /// The arm that is being played, which is not in the map, and its record.
    current_arm: usize,
    current_record: Record,
}

impl Bandit {
    fn new(arm_count: usize) -> Self {
        let arms_by_record = [(Record::default(), (0..arm_count).collect())].into();
        Self { arms_by_record, current_arm: 0, current_record: Record::default() }
    }

    /// Draws from each arm's posterior, and returns the arm with the highest draw.
    fn play(&mut self, rng: &mut Generator) -> usize {
        let mut max_sample = -1.0;
        for (&record, arms) in &self.arms_by_record {
            let alpha = f64::from(record.wins + 1);
            let beta = f64::from(record.losses + 1);
            let sample = if record.wins == 0 {
                // The maximum of many samples from Beta(1, β) can be drawn by inverting its distribution.
                1.0 - (-(rng.random::<f64>().ln() / arms.len() as f64).exp_m1()).powf(1.0 / beta)
            } else {
                let posterior = Beta::new(alpha, beta).expect("both parameters are positive");
                arms.iter().map(|_| rng.sample(posterior)).fold(0.0, f64::max)
            };
            if sample > max_sample {
                max_sample = sample;
                self.current_record = record;
            }
        }
        let arms = self.arms_by_record.get_mut(&self.current_record).expect("some record was best");
        self.current_arm = arms.swap_remove(rng.random_range(0..arms.len()));
        if arms.is_empty() {
            self.arms_by_record.remove(&self.current_record);
        }
        self.current_arm
    }

    /// Records the result of the arm that was played last.
    fn reward(&mut self, won: bool) {
        let Record { wins, losses } = self.current_record;
        let record = Record { wins: wins + u32::from(won), losses: losses + u32::from(!won) };
        self.arms_by_record.entry(record).or_default().push(self.current_arm);
    }
}

/// A bandit for each choice, or one over all combinations.
pub(crate) struct Thompson {
    bandits: Vec<Bandit>,
    option_counts: Vec<usize>,
    options: Vec<usize>,
    rng: Generator,
}

impl Thompson {
    pub(crate) fn for_each_choice(option_counts: &[usize], seed: Seed) -> Self {
        let bandits = option_counts.iter().copied().map(Bandit::new).collect();
        Self {
            bandits,
            option_counts: option_counts.into(),
            options: option_counts.into(),
            rng: seed.rng(),
        }
    }

    pub(crate) fn over_combinations(option_counts: &[usize], seed: Seed) -> Self {
        let bandits = vec![Bandit::new(option_counts.iter().product())];
        Self { bandits, ..Self::for_each_choice(option_counts, seed) }
    }
}

impl Method for Thompson {
    fn ask(&mut self) -> &[usize] {
        // A single bandit's arm encodes all options, as the digits of a mixed-radix number.
        let mut rest = 0;
        for (choice, &size) in self.option_counts.iter().enumerate() {
            if let Some(bandit) = self.bandits.get_mut(choice) {
                rest = bandit.play(&mut self.rng);
            }
            self.options[choice] = rest % size;
            rest /= size;
        }
        &self.options
    }

    fn tell(&mut self, _: &str, is_new: bool) {
        for bandit in &mut self.bandits {
            bandit.reward(is_new);
        }
    }
}
