//! Selection operators, which pick the parents.

use std::fmt::Debug;
use std::hint::select_unpredictable;

use faultwise_core::{Generator, InvalidSetting};
use rand::{Rng, RngExt};

use crate::ordering::is_better;
use crate::random::random_index;

/// The members that a [`Selection`] picks from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Contest<'a> {
    /// Each member's value. Lower is better, and NaN is worst.
    pub values: &'a [f64],
    /// Each member's fitness after any stretching, from 0 to 1. The best member has 1.
    ///
    /// Fitness is `s / (s + value - best)`. If the best value is positive, `s` is that value, so
    /// fitness is proportional to `1 / value`. Otherwise `s` is the mean of `value - best`. A
    /// failed evaluation has fitness 0, unless all failed.
    pub fitness: &'a [f64],
}

/// Picks the parents of a generation.
pub trait Selection: Debug + Send + Sync {
    /// Overwrites `parents` with indices of members. Adjacent entries mate: 0 with 1, 2 with 3, and
    /// so on. An index that is out of range makes the run panic.
    fn select(&self, contest: &Contest<'_>, parents: &mut [usize], rng: &mut Generator);

    /// Validates the operator once, before a run.
    ///
    /// # Errors
    /// Fails if a setting is out of range.
    fn check(&self) -> Result<(), InvalidSetting> {
        Ok(())
    }
}

/// Tournament selection: each parent is the best of a few members, drawn with replacement.
#[derive(Clone, Copy, Debug)]
pub struct Tournament {
    size: usize,
}

impl Tournament {
    /// Creates tournaments of `size` members, from 1 to 1,000.
    pub fn new(size: usize) -> Self {
        Self { size }
    }
}

impl Selection for Tournament {
    fn select(&self, contest: &Contest<'_>, parents: &mut [usize], rng: &mut Generator) {
        let values = contest.values;
        for parent in parents {
            *parent = random_index(rng.next_u64(), values.len());
            for _ in 1..self.size {
                let rival = random_index(rng.next_u64(), values.len());
                *parent =
                    select_unpredictable(is_better(values[rival], values[*parent]), rival, *parent);
            }
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::at_least("tournament size", self.size, 1)?;
        InvalidSetting::at_most("tournament size", self.size, 1000)
    }
}

/// Roulette-wheel selection: each parent is drawn with a probability proportional to its
/// [fitness](Contest::fitness).
#[derive(Clone, Copy, Debug)]
pub struct Roulette;

impl Selection for Roulette {
    fn select(&self, contest: &Contest<'_>, parents: &mut [usize], rng: &mut Generator) {
        let mut total = 0.0;
        let running_total = |fitness: &f64| {
            total += fitness;
            total
        };
        let cumulative: Vec<f64> = contest.fitness.iter().map(running_total).collect();
        for parent in parents {
            let draw = rng.random::<f64>() * total;
            *parent = cumulative[..cumulative.len() - 1].partition_point(|&end| end <= draw);
        }
    }
}

#[cfg(test)]
mod tests {
    use faultwise_core::Seed;

    use super::*;

    fn assert_frequencies(selection: &dyn Selection, expected: [f64; 4]) {
        let contest =
            Contest { values: &[2.0, f64::NAN, 1.0, 4.0], fitness: &[0.5, 0.0, 1.0, 0.25] };
        let mut parents = vec![0; 100_000];
        selection.select(&contest, &mut parents, &mut Seed(1).rng());
        for (member, expected) in expected.into_iter().enumerate() {
            let frequency = parents.iter().filter(|&&parent| parent == member).count() as f64 / 1e5;
            assert!((frequency - expected).abs() < 0.005, "member {member} has {frequency}");
        }
    }

    #[test]
    fn members_are_picked_as_often_as_theory_says() {
        assert_frequencies(&Roulette, [2.0, 0.0, 4.0, 1.0].map(|weight| weight / 7.0));
        assert_frequencies(&Tournament::new(2), [5.0, 1.0, 7.0, 3.0].map(|wins| wins / 16.0));
    }
}
