//! Mutation operators.

use std::fmt::Debug;

use faultwise_core::{Gene, Generator, InvalidSetting};
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use crate::domain::{neighbour, other_choice};

/// Changes one gene. The GA chooses which genes to change, according to the mutation rate.
pub trait Mutation: Debug + Send + Sync {
    /// Returns a new value for `gene`, which is at `index` in the space and now has `value`.
    fn mutate(&self, index: usize, gene: Gene, value: f64, rng: &mut Generator) -> f64;

    /// Validates the operator once, before a run on `genes`.
    ///
    /// # Errors
    /// Fails if a setting is out of range or does not suit the genes.
    fn check(&self, genes: &[Gene]) -> Result<(), InvalidSetting> {
        let _ = genes;
        Ok(())
    }
}

/// Replaces the gene with a uniformly random value.
#[derive(Clone, Copy, Debug)]
pub struct Uniform;

impl Mutation for Uniform {
    fn mutate(&self, _: usize, gene: Gene, _: f64, rng: &mut Generator) -> f64 {
        gene.from_unit(rng.random())
    }
}

/// Adds a uniformly random step, in the gene's natural units even if it is log-scaled.
///
/// An integer gene takes integer steps, and a categorical gene switches to another choice.
#[derive(Clone, Debug)]
pub struct Step {
    sizes: Vec<f64>,
    absolute: bool,
}

impl Step {
    /// Creates the operator, with steps of at most `sizes[i]` in either direction for gene `i`.
    pub fn new(sizes: impl Into<Vec<f64>>) -> Self {
        Self { sizes: sizes.into(), absolute: false }
    }

    /// Takes the absolute value after the step, as GL2-DNN does.
    #[must_use]
    pub fn absolute(self) -> Self {
        Self { absolute: true, ..self }
    }
}

impl Mutation for Step {
    fn mutate(&self, index: usize, gene: Gene, value: f64, rng: &mut Generator) -> f64 {
        let size = self.sizes[index];
        let moved = match gene {
            Gene::Categorical(choices) => other_choice(value, choices, rng),
            Gene::Integer(..) => value + rng.random_range(-(size as i64)..=size as i64) as f64,
            Gene::Real(..) | Gene::Log(..) => value + size * rng.random_range(-1.0..1.0),
        };
        if self.absolute { moved.abs() } else { moved }
    }

    fn check(&self, genes: &[Gene]) -> Result<(), InvalidSetting> {
        let count = self.sizes.len();
        let expected = format_args!("{}, one for each gene", genes.len());
        InvalidSetting::require(
            "the number of steps",
            count as f64,
            count == genes.len(),
            expected,
        )?;
        for &size in &self.sizes {
            InvalidSetting::non_negative("a step", size)?;
        }
        Ok(())
    }
}

/// Adds a normally distributed step.
///
/// A log-scaled gene moves in its logarithm, an integer one by at least 1, and a categorical one to
/// another choice.
#[derive(Clone, Copy, Debug)]
pub struct Gaussian {
    deviation: f64,
}

impl Gaussian {
    /// Creates the operator with this standard `deviation`, as a fraction of the gene's range.
    pub fn new(deviation: f64) -> Self {
        Self { deviation }
    }
}

impl Mutation for Gaussian {
    fn mutate(&self, _: usize, gene: Gene, value: f64, rng: &mut Generator) -> f64 {
        shift(gene, value, self.deviation * rng.sample::<f64, _>(StandardNormal), rng)
    }

    fn check(&self, _: &[Gene]) -> Result<(), InvalidSetting> {
        InvalidSetting::positive("mutation deviation", self.deviation)
    }
}

/// Polynomial mutation (Deb and Goyal 1996): mostly small steps, and rarely one across the range.
///
/// Genes that are not real are treated as by [`Gaussian`].
#[derive(Clone, Copy, Debug)]
pub struct Polynomial {
    index: f64,
}

impl Polynomial {
    /// Creates the operator. The mean step is `1 / (index + 2)` of the gene's range, and an `index`
    /// of 20 is usual.
    pub fn new(index: f64) -> Self {
        Self { index }
    }
}

impl Mutation for Polynomial {
    fn mutate(&self, _: usize, gene: Gene, value: f64, rng: &mut Generator) -> f64 {
        // The formula needs u^(1 / (index + 1)) for a uniform u. Since u = exp(-e) for an
        // exponentially distributed e, one `exp` replaces the slower `powf`.
        let size = 1.0 - (-rng.sample::<f64, _>(Exp1) / (self.index + 1.0)).exp();
        shift(gene, value, size.copysign(rng.random::<f64>() - 0.5), rng)
    }

    fn check(&self, _: &[Gene]) -> Result<(), InvalidSetting> {
        InvalidSetting::non_negative("mutation index", self.index)
    }
}

/// Moves `value` by `fraction` of the gene's range. A discrete gene always changes if it can.
#[inline]
fn shift(gene: Gene, value: f64, fraction: f64, rng: &mut Generator) -> f64 {
    let (low, high) = gene.bounds();
    match gene {
        Gene::Real(..) => value + fraction * (high - low),
        Gene::Log(..) => value * (fraction * (high.ln() - low.ln())).exp(),
        Gene::Categorical(choices) => other_choice(value, choices, rng),
        Gene::Integer(..) => {
            let moved = gene.nearest(value + fraction * (high - low));
            if moved == value { neighbour(value, gene, fraction) } else { moved }
        }
    }
}
