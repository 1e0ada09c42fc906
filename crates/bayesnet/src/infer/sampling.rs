//! Likelihood weighting, for networks too large for exact answers.

use faultwise_core::{InvalidSetting, Monitor, Seed};
use rand::RngExt;
use rayon::prelude::*;
use serde::Serialize;

use super::{Marginals, Posteriors, Query};
use crate::BayesError;
use crate::error::go_on;
use crate::variable::MISSING;

/// Samples are drawn in blocks with seeds of their own, and summed in a fixed order.
const BLOCK: usize = 1024;
const BLOCKS_AT_ONCE: usize = 32;

/// Posteriors from samples, and how far to trust them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate<'a> {
    /// The estimates.
    #[serde(flatten)]
    pub posteriors: Posteriors<'a>,
    /// The standard error of each probability. It is never below `1 / (effective_samples + 1)`,
    /// since a state that no sample showed may still be about that likely.
    pub standard_errors: Marginals<'a>,
    /// The standard error of `ln_p_evidence`.
    pub ln_p_evidence_error: f64,
    /// How many samples of equal weight would be as good. Below about 100, the errors themselves are
    /// not to be trusted.
    pub effective_samples: f64,
}

/// Sums of weights and of their squares, in units of `exp(ln_unit)`: for each state of each target,
/// and last for all samples.
struct Tally {
    ln_unit: f64,
    sums: Vec<[f64; 2]>,
}

impl Tally {
    fn new(states: usize) -> Self {
        Self { ln_unit: f64::MIN, sums: vec![[0.0; 2]; states + 1] }
    }

    /// Makes the unit at least `exp(ln_weight)`, and gives that weight in it.
    fn admit(&mut self, ln_weight: f64) -> f64 {
        if ln_weight > self.ln_unit {
            let shrink = (std::mem::replace(&mut self.ln_unit, ln_weight) - ln_weight).exp();
            self.sums.iter_mut().for_each(|sum| *sum = [sum[0] * shrink, sum[1] * shrink * shrink]);
        }
        (ln_weight - self.ln_unit).exp()
    }

    fn add(&mut self, at: usize, weight: f64, sums: [f64; 2]) {
        self.sums[at][0] += weight * sums[0];
        self.sums[at][1] += weight * weight * sums[1];
    }
}

impl<'a> Query<'a> {
    /// Estimates the distribution of each of `targets`, or with `None` of all variables that are not
    /// in the evidence, from this many samples weighted by the likelihood of the evidence. It needs
    /// next to no memory, but many samples if the evidence is unlikely.
    ///
    /// # Errors
    /// A target is unknown, no sample agrees with the evidence, or the monitor cancelled.
    pub fn estimate(
        &self,
        targets: Option<&[&str]>,
        samples: usize,
        seed: impl Into<Seed>,
        monitor: &dyn Monitor,
    ) -> Result<Estimate<'a>, BayesError> {
        InvalidSetting::at_least("samples", samples, 1)?;
        let targets = targets.map_or_else(|| Ok(self.unobserved()), |names| self.targets(names))?;
        let (network, seed, nodes) = (self.network, seed.into(), self.relevant(&targets));
        let states: usize = targets.iter().map(|&node| network.size(node)).sum();
        let (mut total, blocks) = (Tally::new(states), samples.div_ceil(BLOCK));
        for first in (0..blocks).step_by(BLOCKS_AT_ONCE) {
            go_on(monitor, "samples", first * BLOCK, Some(samples))?;
            let block = |block: usize| {
                let count = BLOCK.min(samples - block * BLOCK);
                self.draw(&nodes, &targets, Tally::new(states), count, seed.derive(block as u64))
            };
            let some = (first..blocks.min(first + BLOCKS_AT_ONCE)).into_par_iter().map(block);
            for tally in some.collect::<Vec<_>>() {
                let weight = total.admit(tally.ln_unit);
                tally
                    .sums
                    .into_iter()
                    .enumerate()
                    .for_each(|(at, sums)| total.add(at, weight, sums));
            }
        }

        let [all, squares] = total.sums[states];
        if all == 0.0 {
            return Err(BayesError::NoSampleAgrees { samples });
        }
        let effective_samples = all * all / squares;
        let (mut means, mut errors, mut sums) = (Vec::new(), Vec::new(), total.sums.iter());
        for node in targets {
            let floor =
                if self.states[node] == MISSING { (effective_samples + 1.0).recip() } else { 0.0 };
            let estimate = |&[own, own_squares]: &[f64; 2]| {
                let p = own / all;
                let variance = own_squares * (1.0 - 2.0 * p) + squares * p * p;
                (p, (variance.max(0.0).sqrt() / all).max(floor))
            };
            let (mean, error) = sums.by_ref().take(network.size(node)).map(estimate).unzip();
            means.push((&network.variables[node], mean));
            errors.push((&network.variables[node], error));
        }
        let ln_p_evidence = total.ln_unit + (all / samples as f64).ln();
        Ok(Estimate {
            posteriors: Posteriors { ln_p_evidence, marginals: Marginals(means) },
            standard_errors: Marginals(errors),
            ln_p_evidence_error: (effective_samples.recip() - (samples as f64).recip())
                .max(0.0)
                .sqrt(),
            effective_samples,
        })
    }

    fn draw(
        &self,
        nodes: &[usize],
        targets: &[usize],
        mut tally: Tally,
        count: usize,
        seed: Seed,
    ) -> Tally {
        let (network, mut rng, mut states) = (self.network, seed.rng(), self.states.clone());
        'samples: for _ in 0..count {
            let mut ln_weight = 0.0;
            for &node in nodes {
                if self.states[node] == MISSING {
                    states[node] = network.draw(node, |parent| states[parent], rng.random());
                    continue;
                }
                let cell =
                    network.row_start(node, |parent| states[parent]) + usize::from(states[node]);
                ln_weight += network.tables[node][cell].ln();
                if ln_weight == f64::NEG_INFINITY {
                    continue 'samples;
                }
            }
            let (weight, mut first) = (tally.admit(ln_weight), 0);
            for &node in targets {
                tally.add(first + usize::from(states[node]), weight, [1.0; 2]);
                first += network.size(node);
            }
            tally.add(first, weight, [1.0; 2]);
        }
        tally
    }
}
