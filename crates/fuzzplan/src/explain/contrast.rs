//! Compares one option, such as `splice`, with the other options of its choice, such as `mutator`.
//!
//! The trials are split into *strata*, groups that agree in the confounders. In each stratum, a 2×2
//! table counts the hits and misses with and without the option. A [`Contrast`] sums those tables
//! with Mantel-Haenszel weights. That gives the adjusted chances of a hit with and without the
//! option, and a Cochran-Mantel-Haenszel test of their difference.
//!
//! The `dispersion` that the methods take is the factor by which the hits vary more than those of
//! independent trials would. It is at least 1, and widens the intervals.

use super::estimate::Estimate;
use super::strata::{HitCount, OptionTable};

/// A weighted mean of hit rates, with the sums that its effective sample size needs.
#[derive(Clone, Copy, Debug, Default)]
struct WeightedRate {
    weight: f64,
    weighted_hits: f64,
    /// The sums of the squared weights of all trials, and of the hits only.
    squared_trial_weights: f64,
    squared_hit_weights: f64,
}

impl WeightedRate {
    fn add(&mut self, count: HitCount, weight: f64) {
        let trial_weight = weight / count.trials;
        self.weight += weight;
        self.weighted_hits += trial_weight * count.hits;
        self.squared_trial_weights += trial_weight * trial_weight * count.trials;
        self.squared_hit_weights += trial_weight * trial_weight * count.hits;
    }

    /// Returns the rate with its interval. Unequal weights reduce the effective sample size (Kish's
    /// formula). It is smaller still if the hits have the largest weights, so the smaller of two
    /// versions is used.
    fn estimate(&self, dispersion: f64) -> Estimate {
        let size_by_trials = self.weight.powi(2) / self.squared_trial_weights;
        let size_by_hits = self.weight * self.weighted_hits / self.squared_hit_weights;
        Estimate::proportion(
            self.weighted_hits / self.weight,
            size_by_hits.min(size_by_trials) / dispersion,
        )
    }
}

/// One option against the others, summed over the strata.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Contrast {
    with_option: WeightedRate,
    without_option: WeightedRate,
    /// The option's hits, not counting the minimum that the tables' margins force on it.
    observed: f64,
    /// The mean and the variance of that number if the choice has no effect.
    expected: f64,
    pub variance: f64,
}

impl Contrast {
    /// Adds the table of one stratum.
    pub(super) fn add(&mut self, table: OptionTable) {
        let OptionTable { with_option, without_option } = table;
        let weight = table.weight();
        self.with_option.add(with_option, weight);
        self.without_option.add(without_option, weight);

        let trials = with_option.trials + without_option.trials;
        let hits = with_option.hits + without_option.hits;
        let min_hits = (hits - without_option.trials).max(0.0);
        self.observed += with_option.hits - min_hits;
        self.expected += with_option.trials * hits / trials - min_hits;
        self.variance += weight * hits * (trials - hits) / (trials * (trials - 1.0));
    }

    /// Returns the adjusted chance of a hit with the option, if it was ever compared with another.
    pub(super) fn chance(&self, dispersion: f64) -> Option<Estimate> {
        (self.with_option.weight > 0.0).then(|| self.with_option.estimate(dispersion))
    }

    /// Returns how much higher the chance is with the option than without it.
    pub(super) fn change(&self, dispersion: f64) -> Option<Estimate> {
        Some(self.chance(dispersion)?.minus(self.without_option.estimate(dispersion)))
    }

    /// Returns whether the option differs from the others at the significance `level`. The test and
    /// the interval are different approximations, so both must rule out a change of zero.
    pub(super) fn is_significant(&self, level: f64, dispersion: f64) -> bool {
        self.p_value(dispersion) < level && self.interval_excludes_zero(dispersion)
    }

    pub(super) fn interval_excludes_zero(&self, dispersion: f64) -> bool {
        self.change(dispersion).is_some_and(|change| change.low > 0.0 || change.high < 0.0)
    }

    /// Returns the two-sided p-value. The normal approximation is far too confident for a handful of
    /// hits, so the tails are those of a binomial distribution with the same mean and variance.
    pub(super) fn p_value(&self, dispersion: f64) -> f64 {
        if self.variance < 1e-9 {
            return 1.0;
        }
        let probability = (1.0 - self.variance / self.expected).clamp(1e-9, 1.0 - 1e-9);
        let draws = self.expected / probability;
        // With a continuity correction, the signed root of the deviance is very nearly normal.
        let correction = (self.observed - self.expected).clamp(-0.5, 0.5);
        let hits = (self.observed - correction).clamp(0.0, draws);
        let term = |observed: f64, expected: f64| {
            if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 }
        };
        let half_deviance = term(hits, self.expected) + term(draws - hits, draws - self.expected);
        libm::erfc((half_deviance / dispersion).max(0.0).sqrt())
    }
}
