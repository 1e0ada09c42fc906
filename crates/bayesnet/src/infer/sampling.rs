//! Approximate inference by likelihood weighting, for networks that are too large for exact
//! inference.
//!
//! Each sample draws the unobserved variables, parents first, and keeps the observed ones fixed.
//! Its weight is the probability of the observed states given their parents. The estimate for a
//! state is the share of the total weight that falls on samples with that state.

use faultwise_core::{InvalidSetting, Monitor, Seed};
use rand::RngExt;
use rayon::prelude::*;
use serde::Serialize;

use super::{Marginals, Posteriors, Query};
use crate::BayesError;
use crate::error::report_progress;
use crate::variable::MISSING;

/// Samples are drawn in blocks that each have their own seed, and are summed in a fixed order. The
/// result then does not depend on the threads.
const BLOCK: usize = 1024;
const BLOCKS_AT_ONCE: usize = 32;

/// Posteriors estimated from samples, with their standard errors.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate<'a> {
    /// The estimates.
    #[serde(flatten)]
    pub posteriors: Posteriors<'a>,
    /// The standard error of each probability. It is at least `1 / (effective_samples + 1)`,
    /// because a state that no sample showed may still be about that likely.
    pub standard_errors: Marginals<'a>,
    /// The standard error of `ln_p_evidence`.
    pub ln_p_evidence_error: f64,
    /// The effective sample size: the number of equally weighted samples that would be as
    /// informative. Below about 100, the standard errors are unreliable too.
    pub effective_samples: f64,
}

/// The sums of the sample weights and of their squares, in units of `exp(ln_unit)`. There is one
/// pair per state of each target, and a last pair for all samples.
struct WeightSums {
    ln_unit: f64,
    sums: Vec<[f64; 2]>,
}

impl WeightSums {
    fn new(states: usize) -> Self {
        Self { ln_unit: f64::MIN, sums: vec![[0.0; 2]; states + 1] }
    }

    /// Raises the unit to at least `exp(ln_weight)`, and returns that weight in the new unit.
    fn rescale_for(&mut self, ln_weight: f64) -> f64 {
        if ln_weight > self.ln_unit {
            let shrink = (std::mem::replace(&mut self.ln_unit, ln_weight) - ln_weight).exp();
            for sum in &mut self.sums {
                *sum = [sum[0] * shrink, sum[1] * shrink * shrink];
            }
        }
        (ln_weight - self.ln_unit).exp()
    }

    fn add(&mut self, index: usize, weight: f64, sums: [f64; 2]) {
        self.sums[index][0] += weight * sums[0];
        self.sums[index][1] += weight * weight * sums[1];
    }
}

impl<'a> Query<'a> {
    /// Estimates the posterior of each of `targets` by likelihood weighting with this many samples.
    /// `None` means all variables that are not in the evidence. It needs almost no memory, but
    /// needs many samples if the evidence is unlikely.
    ///
    /// # Errors
    /// Fails if a target is unknown, no sample agrees with the evidence, or the monitor cancels.
    pub fn estimate(
        &self,
        targets: Option<&[&str]>,
        samples: usize,
        seed: impl Into<Seed>,
        monitor: &dyn Monitor,
    ) -> Result<Estimate<'a>, BayesError> {
        InvalidSetting::at_least("samples", samples, 1)?;
        let targets = match targets {
            Some(names) => self.targets(names)?,
            None => self.unobserved(),
        };
        let network = self.network;
        let seed = seed.into();
        let nodes = self.relevant(&targets);
        let states: usize = targets.iter().map(|&node| network.state_count(node)).sum();
        let mut total = WeightSums::new(states);
        let blocks = samples.div_ceil(BLOCK);
        for first in (0..blocks).step_by(BLOCKS_AT_ONCE) {
            report_progress(monitor, "samples", first * BLOCK, Some(samples))?;
            let block = |block: usize| {
                let count = BLOCK.min(samples - block * BLOCK);
                self.draw(
                    &nodes,
                    &targets,
                    WeightSums::new(states),
                    count,
                    seed.derive(block as u64),
                )
            };
            let batch = (first..blocks.min(first + BLOCKS_AT_ONCE)).into_par_iter().map(block);
            for weight_sums in batch.collect::<Vec<_>>() {
                let weight = total.rescale_for(weight_sums.ln_unit);
                for (index, sums) in weight_sums.sums.into_iter().enumerate() {
                    total.add(index, weight, sums);
                }
            }
        }

        let [total_weight, squares] = total.sums[states];
        if total_weight == 0.0 {
            return Err(BayesError::NoSampleAgrees { samples });
        }
        let effective_samples = total_weight * total_weight / squares;
        let mut means = Vec::new();
        let mut errors = Vec::new();
        let mut sums = total.sums.iter();
        for node in targets {
            let floor =
                if self.states[node] == MISSING { (effective_samples + 1.0).recip() } else { 0.0 };
            let estimate = |&[state_weight, state_squares]: &[f64; 2]| {
                let p = state_weight / total_weight;
                let variance = state_squares * (1.0 - 2.0 * p) + squares * p * p;
                (p, (variance.max(0.0).sqrt() / total_weight).max(floor))
            };
            let (mean, error) = sums.by_ref().take(network.state_count(node)).map(estimate).unzip();
            means.push((&network.variables[node], mean));
            errors.push((&network.variables[node], error));
        }
        let ln_p_evidence = total.ln_unit + (total_weight / samples as f64).ln();
        Ok(Estimate {
            posteriors: Posteriors { ln_p_evidence, marginals: Marginals(means) },
            standard_errors: Marginals(errors),
            ln_p_evidence_error: (effective_samples.recip() - (samples as f64).recip())
                .max(0.0)
                .sqrt(),
            effective_samples,
        })
    }

    /// Draws `count` samples of `nodes`, and adds their weights to `weight_sums`.
    fn draw(
        &self,
        nodes: &[usize],
        targets: &[usize],
        mut weight_sums: WeightSums,
        count: usize,
        seed: Seed,
    ) -> WeightSums {
        let network = self.network;
        let mut rng = seed.rng();
        let mut states = self.states.clone();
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
            let weight = weight_sums.rescale_for(ln_weight);
            let mut first = 0;
            for &node in targets {
                weight_sums.add(first + usize::from(states[node]), weight, [1.0; 2]);
                first += network.state_count(node);
            }
            weight_sums.add(first, weight, [1.0; 2]);
        }
        weight_sums
    }
}
