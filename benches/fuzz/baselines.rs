//! The ways of choosing that the planner is compared with.

use std::collections::BTreeMap;

use faultwise_core::{Generator, Seed};
use rand::RngExt;
use rand_distr::Beta;

/// Chooses the options of each trial.
pub(crate) trait Method {
    fn ask(&mut self) -> &[usize];

    /// Hears the outcome of the last trial, and whether it was new.
    fn tell(&mut self, outcome: &str, new: bool);
}

pub(crate) struct Uniform {
    sizes: Vec<usize>,
    options: Vec<usize>,
    rng: Generator,
}

impl Uniform {
    pub(crate) fn new(sizes: &[usize], seed: Seed) -> Self {
        Self { sizes: sizes.into(), options: sizes.into(), rng: seed.rng() }
    }
}

impl Method for Uniform {
    fn ask(&mut self) -> &[usize] {
        for (option, &size) in self.options.iter_mut().zip(&self.sizes) {
            *option = self.rng.random_range(0..size);
        }
        &self.options
    }

    fn tell(&mut self, _: &str, _: bool) {}
}

/// Thompson sampling with a flat Beta prior. A new outcome is a win.
struct Bandit {
    /// The arms, by their wins and losses.
    arms: BTreeMap<(u32, u32), Vec<usize>>,
    /// The record of the arm that is being played.
    played: (u32, u32),
    arm: usize,
}

impl Bandit {
    fn new(arms: usize) -> Self {
        Self { arms: [((0, 0), (0..arms).collect())].into(), played: (0, 0), arm: 0 }
    }

    fn play(&mut self, rng: &mut Generator) -> usize {
        let mut best = -1.0;
        for (&(wins, losses), arms) in &self.arms {
            let (a, b) = (f64::from(wins + 1), f64::from(losses + 1));
            let beta = Beta::new(a, b).expect("both are positive");
            let draw = match wins {
                // The largest of many draws from Beta(1, b), by inverting its distribution.
                0 => 1.0 - (-(rng.random::<f64>().ln() / arms.len() as f64).exp_m1()).powf(1.0 / b),
                _ => arms.iter().map(|_| rng.sample(beta)).fold(0.0, f64::max),
            };
            if draw > best {
                (best, self.played) = (draw, (wins, losses));
            }
        }
        let equals = self.arms.get_mut(&self.played).expect("some arm was best");
        self.arm = equals.swap_remove(rng.random_range(0..equals.len()));
        if equals.is_empty() {
            self.arms.remove(&self.played);
        }
        self.arm
    }

    fn reward(&mut self, won: bool) {
        let record = (self.played.0 + u32::from(won), self.played.1 + u32::from(!won));
        self.arms.entry(record).or_default().push(self.arm);
    }
}

/// A bandit for each choice, or one over all combinations.
pub(crate) struct Thompson {
    bandits: Vec<Bandit>,
    sizes: Vec<usize>,
    options: Vec<usize>,
    rng: Generator,
}

impl Thompson {
    pub(crate) fn for_each_choice(sizes: &[usize], seed: Seed) -> Self {
        let bandits = sizes.iter().copied().map(Bandit::new).collect();
        Self { bandits, sizes: sizes.into(), options: sizes.into(), rng: seed.rng() }
    }

    pub(crate) fn over_combinations(sizes: &[usize], seed: Seed) -> Self {
        let bandits = vec![Bandit::new(sizes.iter().product())];
        Self { bandits, ..Self::for_each_choice(sizes, seed) }
    }
}

impl Method for Thompson {
    fn ask(&mut self) -> &[usize] {
        let mut rest = 0;
        for (choice, &size) in self.sizes.iter().enumerate() {
            rest = self.bandits.get_mut(choice).map_or(rest, |bandit| bandit.play(&mut self.rng));
            (self.options[choice], rest) = (rest % size, rest / size);
        }
        &self.options
    }

    fn tell(&mut self, _: &str, new: bool) {
        self.bandits.iter_mut().for_each(|bandit| bandit.reward(new));
    }
}
