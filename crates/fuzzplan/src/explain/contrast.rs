//! Comparing an option with the others, among trials that are otherwise alike.

use foldhash::HashMap;

use super::Estimate;
use crate::log::States;

/// Groups of trials that agree in some variables.
#[derive(Clone, Debug)]
pub(super) struct Strata {
    /// Each trial's group, numbered as they first come.
    pub of_trial: Vec<u32>,
    pub count: usize,
}

/// The trials of one group.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub trials: f64,
    pub hits: f64,
    /// One of them.
    pub example: usize,
}

impl Strata {
    pub(super) fn one(trials: usize) -> Self {
        Self { of_trial: vec![0; trials], count: 1 }
    }

    /// The groups that also agree in `variable`.
    pub(super) fn split(&self, variable: &States) -> Self {
        let mut numbers = HashMap::default();
        let number = |pair: (&u32, &u32)| {
            let next = numbers.len() as u32;
            *numbers.entry((*pair.0, *pair.1)).or_insert(next)
        };
        let of_trial = self.of_trial.iter().zip(&variable.codes).map(number).collect();
        Self { of_trial, count: numbers.len() }
    }

    pub(super) fn tallies(&self, hits: &[bool]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.count];
        for (trial, (&group, &hit)) in self.of_trial.iter().zip(hits).enumerate() {
            let tally = &mut tallies[group as usize];
            (tally.trials, tally.example) = (tally.trials + 1.0, trial);
            tally.hits += f64::from(hit);
        }
        tallies
    }

    /// Each option's trials in each group, beside the group's other trials, if it has any.
    pub(super) fn pairs(&self, choice: &States, hits: &[bool]) -> Vec<[Tally; 2]> {
        let groups = self.tallies(hits);
        let beside = |own: Tally| {
            let all = groups[self.of_trial[own.example] as usize];
            let rest = Tally { trials: all.trials - own.trials, hits: all.hits - own.hits, ..all };
            (rest.trials > 0.0).then_some([own, rest])
        };
        self.split(choice).tallies(hits).into_iter().filter_map(beside).collect()
    }
}

/// Mantel and Haenszel's weight of a comparison: about the number of trials that it rests on.
pub(super) fn weight([own, rest]: &[Tally; 2]) -> f64 {
    own.trials * rest.trials / (own.trials + rest.trials)
}

/// A weighted mean of shares.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    weight: f64,
    sum: f64,
    /// The squared weights of all trials, and of the hits.
    squares: [f64; 2],
}

impl Mean {
    fn add(&mut self, Tally { trials, hits, .. }: Tally, weight: f64) {
        let each = weight / trials;
        (self.weight, self.sum) = (self.weight + weight, self.sum + each * hits);
        self.squares[0] += each * each * trials;
        self.squares[1] += each * each * hits;
    }

    /// Uneven weights leave fewer trials in effect, and fewer still if the hits weigh most.
    fn estimate(&self, inflation: f64) -> Estimate {
        let by_hits = self.weight * self.sum / self.squares[1];
        Estimate::share(
            self.sum / self.weight,
            by_hits.min(self.weight.powi(2) / self.squares[0]) / inflation,
        )
    }
}

/// One option against the rest, summed over groups.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Contrast {
    means: [Mean; 2],
    /// The option's hits that could have fallen to another option, and the mean and variance of that
    /// number if the choice made no difference.
    observed: f64,
    expected: f64,
    pub variance: f64,
}

impl Contrast {
    pub(super) fn add(&mut self, pair: [Tally; 2]) {
        let ([own, rest], weight) = (pair, weight(&pair));
        self.means.iter_mut().zip(pair).for_each(|(mean, tally)| mean.add(tally, weight));
        let (trials, hits) = (own.trials + rest.trials, own.hits + rest.hits);
        let forced = (hits - rest.trials).max(0.0);
        self.observed += own.hits - forced;
        self.expected += own.trials * hits / trials - forced;
        self.variance += weight * hits * (trials - hits) / (trials * (trials - 1.0));
    }

    /// The chance of a hit with the option and without it, if they were ever compared.
    pub(super) fn chances(&self, inflation: f64) -> Option<[Estimate; 2]> {
        (self.means[0].weight > 0.0).then(|| self.means.map(|mean| mean.estimate(inflation)))
    }

    /// Whether the option differs from the others at the significance `level`. The test and the
    /// interval are different approximations, so both must rule out a change of zero.
    pub(super) fn is_significant(&self, level: f64, inflation: f64) -> bool {
        self.p_value(inflation) < level && self.interval_excludes_zero(inflation)
    }

    /// Whether the 95% interval of the change in the chance lies on one side of zero.
    pub(super) fn interval_excludes_zero(&self, inflation: f64) -> bool {
        self.chances(inflation).is_some_and(|[with, without]| {
            let change = with.minus(without);
            change.low > 0.0 || change.high < 0.0
        })
    }

    /// The two-sided p-value. A normal curve would be far too sure of a handful of hits, so the tails
    /// are those of the binomial distribution with the same mean and variance.
    pub(super) fn p_value(&self, inflation: f64) -> f64 {
        if self.variance < 1e-9 {
            return 1.0;
        }
        let chance = (1.0 - self.variance / self.expected).clamp(1e-9, 1.0 - 1e-9);
        let draws = self.expected / chance;
        // The signed root of the deviance, half a hit towards the mean, is very nearly normal.
        let gap = self.observed - self.expected;
        let hits = (self.observed - gap.clamp(-0.5, 0.5)).clamp(0.0, draws);
        let part =
            |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
        let half_deviance = part(hits, self.expected) + part(draws - hits, draws - self.expected);
        libm::erfc((half_deviance / inflation).max(0.0).sqrt())
    }
}
