//! The default score: the marginal likelihood of a child given its parents, averaged over a mixture
//! of priors.
//!
//! The usual score, BDeu, has a single uniform prior. It expects tables with many parents to be
//! nearly deterministic, so it finds false parents of skewed variables and misses weak ones. This
//! score averages over eight Dirichlet priors. They range from nearly deterministic rows to rows
//! that barely differ from the child's marginal distribution.

use std::array::from_fn;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch};

use crate::Family;
use crate::count::BitIndex;
use crate::learn::problem::FamilyScorer;
use crate::special::LnRisingFactorial;

const PRIORS: usize = 8;
type PerPrior = [f64; PRIORS];
/// The number of terms in the asymptotic series for large counts.
const TERMS: usize = 5;

/// Returns a state's pseudo-count under each prior, given the child's number of `states` and this
/// state's `frequency`. The first four priors treat all states alike, and the last four pull each
/// row ever more strongly towards the child's marginal distribution.
fn weights(states: f64, frequency: f64) -> PerPrior {
    let near_marginal = |strength: f64| (strength * states).min(128.0) * frequency;
    [
        0.1 / states,
        0.5 / states,
        0.5,
        2.0,
        near_marginal(0.5),
        near_marginal(2.0),
        near_marginal(8.0),
        near_marginal(32.0),
    ]
}

/// Computes `ln Γ(a + n) - ln Γ(a)` for each prior's pseudo-count `a`: from a table for small `n`,
/// and by an asymptotic series for large `n`.
struct LnRisingFactorials {
    small: Vec<PerPrior>,
    weights: PerPrior,
    ln_gamma: PerPrior,
    /// The coefficients of `1/n`, `1/n²` and so on in `ln Γ(n + a) - ln Γ(n) - a ln n`.
    series: [PerPrior; TERMS],
}

impl LnRisingFactorials {
    fn new(weights: PerPrior, max_count: u32) -> Self {
        let series_start = 32.0 + 8.0 * weights.iter().copied().fold(0.0, f64::max);
        let rising = weights.map(LnRisingFactorial::new);
        let small = (0..=max_count.min(series_start as u32))
            .map(|n| rising.map(|rising| rising.ln(n)))
            .collect();
        // These are the Bernoulli polynomials without their constant terms, divided by k (k + 1),
        // with alternating signs.
        let terms = |a: f64| {
            let u = a * (a - 1.0);
            let v = a - 0.5;
            [
                u / 2.0,
                -u * v / 6.0,
                u * u / 12.0,
                -u * v * (u - 1.0 / 3.0) / 20.0,
                u * u * (u - 0.5) / 30.0,
            ]
        };
        let series = from_fn(|k| weights.map(|a| terms(a)[k]));
        Self { small, weights, ln_gamma: weights.map(libm::lgamma), series }
    }

    #[inline(always)]
    fn get(&self, count: u32) -> PerPrior {
        if let Some(known) = self.small.get(count as usize) {
            return *known;
        }
        let n = f64::from(count);
        let ln = n.ln();
        let inverse = n.recip();
        let ln_gamma = crate::special::stirling(n, ln, inverse);
        from_fn(|prior| {
            let series =
                self.series.iter().rev().fold(0.0, |sum, term| (sum + term[prior]) * inverse);
            ln_gamma - self.ln_gamma[prior] + self.weights[prior] * ln + series
        })
    }
}

/// The precomputed terms for each state of one child, and for a row's total.
struct ChildTables {
    states: Vec<LnRisingFactorials>,
    row: LnRisingFactorials,
}

impl ChildTables {
    fn new(totals: &[u32]) -> Self {
        let states = totals.len() as f64;
        let rows = totals.iter().sum::<u32>();
        let state_weights =
            |total: u32| weights(states, (f64::from(total) + 1.0) / (f64::from(rows) + states));
        let sums = from_fn(|prior| totals.iter().map(|&total| state_weights(total)[prior]).sum());
        let states = totals
            .iter()
            .map(|&total| LnRisingFactorials::new(state_weights(total), total))
            .collect();
        Self { states, row: LnRisingFactorials::new(sums, rows) }
    }

    /// The logarithm of the family's marginal likelihood, averaged over the priors.
    #[inline(always)]
    fn score(&self, family: &Family<'_>) -> f64 {
        let mut sums = [0.0; PRIORS];
        for (counts, total) in family.rows() {
            for (sum, term) in sums.iter_mut().zip(self.row.get(total)) {
                *sum -= term;
            }
            for (state, &count) in self.states.iter().zip(counts) {
                for (sum, term) in sums.iter_mut().zip(state.get(count)) {
                    *sum += term;
                }
            }
        }
        let max = sums.iter().copied().fold(f64::MIN, f64::max);
        // A term below exp(-30) of the largest is negligible, so its exponential is not computed.
        let significant = sums.iter().filter(|&&sum| sum > max - 30.0);
        max + (significant.map(|sum| (sum - max).exp()).sum::<f64>() / PRIORS as f64).ln()
    }
}

/// Returns the mixture score. Each child's tables are built on first use.
pub(super) fn scorer(index: &BitIndex) -> FamilyScorer {
    let children: Vec<_> = (0..index.variables())
        .map(|variable| (index.totals(variable).to_vec(), OnceLock::new()))
        .collect();
    let level = Level::new();
    FamilyScorer(Arc::new(move |child, family| {
        let (totals, tables) = &children[child];
        let tables = tables.get_or_init(|| ChildTables::new(totals));
        Ok(dispatch!(level, _ => tables.score(family)))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_continues_the_table() {
        let weights = weights(3.0, 0.9);
        let factorials = LnRisingFactorials::new(weights, u32::MAX);
        for count in (0..3000).chain([1 << 20]) {
            let exact = weights.map(|a| libm::lgamma(a + f64::from(count)) - libm::lgamma(a));
            approx::assert_abs_diff_eq!(factorials.get(count)[..], exact[..], epsilon = 1e-4);
        }
    }
}
