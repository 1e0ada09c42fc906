//! The default score: a marginal likelihood that does not know beforehand what kind of table it meets.
//!
//! BDeu expects tables with many parents to be nearly deterministic, so it finds false parents of
//! skewed variables and misses weak ones. Here each family averages over eight Dirichlet priors, from
//! rows that are nearly certain to rows that barely differ from the child's overall distribution.

use std::array::from_fn;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch};

use crate::Family;
use crate::count::Index;
use crate::learn::families::Rating;
use crate::special::Rising;

const PRIORS: usize = 8;
type Lanes = [f64; PRIORS];
/// The terms of the series for large counts.
const TERMS: usize = 5;

/// The weight of a state in each prior, if the child has this many and it this `share` of the rows.
fn weights(states: f64, share: f64) -> Lanes {
    let near = |strength: f64| (strength * states).min(128.0) * share;
    [0.1 / states, 0.5 / states, 0.5, 2.0, near(0.5), near(2.0), near(8.0), near(32.0)]
}

/// `ln Γ(a + n) - ln Γ(a)` for the weight `a` of each prior.
struct Factorials {
    small: Vec<Lanes>,
    weights: Lanes,
    ln_gamma: Lanes,
    /// `ln Γ(n + a) - ln Γ(n)` is `a ln n` and these times `1/n`, `1/n²` and so on.
    series: [Lanes; TERMS],
}

impl Factorials {
    fn new(weights: Lanes, most: u32) -> Self {
        let enough = 32.0 + 8.0 * weights.iter().copied().fold(0.0, f64::max);
        let rising = weights.map(Rising::new);
        let small =
            (0..=most.min(enough as u32)).map(|n| rising.map(|rising| rising.ln(n))).collect();
        // Bernoulli's polynomials less their constants, over `k (k + 1)`, with alternating signs.
        let terms = |a: f64| {
            let (u, v) = (a * (a - 1.0), a - 0.5);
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
    fn of(&self, count: u32) -> Lanes {
        if let Some(known) = self.small.get(count as usize) {
            return *known;
        }
        let n = f64::from(count);
        let (ln, inverse) = (n.ln(), n.recip());
        let ln_gamma = crate::special::stirling(n, ln, inverse);
        from_fn(|at| {
            let series = self.series.iter().rev().fold(0.0, |sum, term| (sum + term[at]) * inverse);
            ln_gamma - self.ln_gamma[at] + self.weights[at] * ln + series
        })
    }
}

/// The factorials for each state of one child, and for a whole row.
struct Child {
    states: Vec<Factorials>,
    row: Factorials,
}

impl Child {
    fn new(totals: &[u32]) -> Self {
        let (states, rows) = (totals.len() as f64, totals.iter().sum::<u32>());
        let of_state =
            |total: u32| weights(states, (f64::from(total) + 1.0) / (f64::from(rows) + states));
        let sums = from_fn(|at| totals.iter().map(|&total| of_state(total)[at]).sum());
        let states = totals.iter().map(|&total| Factorials::new(of_state(total), total)).collect();
        Self { states, row: Factorials::new(sums, rows) }
    }

    #[inline(always)]
    fn score(&self, family: &Family<'_>) -> f64 {
        let mut sums = [0.0; PRIORS];
        for (counts, total) in family.rows() {
            sums.iter_mut().zip(self.row.of(total)).for_each(|(sum, term)| *sum -= term);
            for (state, &count) in self.states.iter().zip(counts) {
                sums.iter_mut().zip(state.of(count)).for_each(|(sum, term)| *sum += term);
            }
        }
        let top = sums.iter().copied().fold(f64::MIN, f64::max);
        let within_reach = sums.iter().filter(|&&sum| sum > top - 30.0);
        top + (within_reach.map(|sum| (sum - top).exp()).sum::<f64>() / PRIORS as f64).ln()
    }
}

pub(super) fn rating(index: &Index) -> Rating {
    let children: Vec<_> =
        (0..index.variables()).map(|v| (index.totals(v).to_vec(), OnceLock::new())).collect();
    let level = Level::new();
    Rating(Arc::new(move |child, family| {
        let (totals, tables) = &children[child];
        let tables = tables.get_or_init(|| Child::new(totals));
        Ok(dispatch!(level, _ => tables.score(family)))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_continues_the_table() {
        let weights = weights(3.0, 0.9);
        let factorials = Factorials::new(weights, u32::MAX);
        for count in (0..3000).chain([1 << 20]) {
            let exact = weights.map(|a| libm::lgamma(a + f64::from(count)) - libm::lgamma(a));
            approx::assert_abs_diff_eq!(factorials.of(count)[..], exact[..], epsilon = 1e-4);
        }
    }
}
