//! Crossover operators.

use std::fmt::{self, Debug};
use std::sync::OnceLock;

use faultwise_core::{Gene, Generator, InvalidSetting};
use rand::{Rng, RngExt};

use crate::random::random_index;

/// Turns two parents into two children.
pub trait Crossover: Debug + Send + Sync {
    /// Recombines `first` and `second` in place. Each has one value per gene in `genes`.
    fn cross(&self, genes: &[Gene], first: &mut [f64], second: &mut [f64], rng: &mut Generator);

    /// Validates the operator once, before a run on `genes`.
    ///
    /// # Errors
    /// Fails if a setting is out of range or does not suit the genes.
    fn check(&self, genes: &[Gene]) -> Result<(), InvalidSetting> {
        let _ = genes;
        Ok(())
    }
}

/// Shuffle crossover: one-point crossover on a random permutation of the genes, so that their
/// positions do not matter.
#[derive(Clone, Copy, Debug)]
pub struct Shuffle;

impl Crossover for Shuffle {
    fn cross(&self, genes: &[Gene], first: &mut [f64], second: &mut [f64], rng: &mut Generator) {
        // The genes after the cut form a random subset of random size. Selection sampling draws it
        // without building the permutation.
        let mut to_swap = 1 + random_index(rng.next_u64(), genes.len() - 1);
        for (index, (a, b)) in first.iter_mut().zip(second).enumerate() {
            if random_index(rng.next_u64(), genes.len() - index) < to_swap {
                std::mem::swap(a, b);
                to_swap -= 1;
            }
        }
    }
}

/// Arithmetic crossover: for each gene, both parents move towards each other by the same uniformly
/// random fraction of their distance.
///
/// Log-scaled genes move in their logarithm, and categorical genes are either swapped or kept.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic;

impl Crossover for Arithmetic {
    fn cross(&self, genes: &[Gene], first: &mut [f64], second: &mut [f64], rng: &mut Generator) {
        for (gene, (a, b)) in genes.iter().zip(first.iter_mut().zip(second)) {
            blend(gene, a, b, rng.random());
        }
    }
}

/// Simulated binary crossover (Deb and Agrawal 1995): in about half of the genes, the children lie
/// near the parents, between or beyond them, and either child may get either value.
///
/// The spread factor is drawn from 256 quantiles of its distribution. Log-scaled and categorical
/// genes are treated as by [`Arithmetic`].
#[derive(Clone)]
pub struct SimulatedBinary {
    index: f64,
    along_line: f64,
    /// A table of equally likely fractions for [`blend`], because computing a power for each gene
    /// would be slow. Each quantile has four entries: its fraction, the same with the children
    /// swapped, and two zeros that leave the gene unchanged.
    fractions: OnceLock<Box<[f64; TABLE_SIZE]>>,
}

const TABLE_BITS: usize = 10;
const TABLE_SIZE: usize = 1 << TABLE_BITS;

impl SimulatedBinary {
    /// Creates the operator. A higher distribution `index` keeps the children nearer to the
    /// parents. Values from 0 to 20 are usual.
    pub fn new(index: f64) -> Self {
        Self { index, along_line: 0.0, fractions: OnceLock::new() }
    }

    /// Sets the fraction of pairs that use one spread factor for all genes. Their children lie on
    /// the line through the parents, and so can follow a valley that is not parallel to an axis.
    /// The default is 0.
    #[must_use]
    pub fn along_line(self, fraction: f64) -> Self {
        Self { along_line: fraction, ..self }
    }

    /// Computes the table in `fractions`.
    fn tabulate(&self) -> Box<[f64; TABLE_SIZE]> {
        let mut fractions = Box::new([0.0; TABLE_SIZE]);
        for (quantile, entries) in fractions.chunks_exact_mut(4).enumerate() {
            let probability = (quantile as f64 + 0.5) / (TABLE_SIZE / 4) as f64;
            let base =
                if probability < 0.5 { 2.0 * probability } else { 0.5 / (1.0 - probability) };
            let spread = base.powf(1.0 / (self.index + 1.0));
            entries[..2].copy_from_slice(&[(1.0 - spread) / 2.0, (1.0 + spread) / 2.0]);
        }
        fractions
    }
}

impl Debug for SimulatedBinary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SimulatedBinary")
            .field("index", &self.index)
            .field("along_line", &self.along_line)
            .finish()
    }
}

impl Crossover for SimulatedBinary {
    fn cross(&self, genes: &[Gene], first: &mut [f64], second: &mut [f64], rng: &mut Generator) {
        let fractions = self.fractions.get_or_init(|| self.tabulate());
        let gene_pairs = genes.iter().zip(first.iter_mut().zip(second));
        if rng.random::<f64>() < self.along_line {
            let fraction = fractions[4 * random_index(rng.next_u64(), TABLE_SIZE / 4)];
            for (gene, (a, b)) in gene_pairs {
                blend(gene, a, b, fraction);
            }
            return;
        }
        // One random `u64` supplies several table indices.
        let mut bits = 0;
        let mut draws_left = 0;
        for (gene, (a, b)) in gene_pairs {
            if draws_left == 0 {
                bits = rng.next_u64();
                draws_left = 64 / TABLE_BITS;
            }
            blend(gene, a, b, fractions[bits as usize % TABLE_SIZE]);
            bits >>= TABLE_BITS;
            draws_left -= 1;
        }
    }

    fn check(&self, _: &[Gene]) -> Result<(), InvalidSetting> {
        InvalidSetting::probability("along_line", self.along_line)?;
        InvalidSetting::non_negative("crossover index", self.index)
    }
}

/// Moves each of two values by `fraction` of the way towards the other.
#[inline(always)]
fn blend(gene: &Gene, a: &mut f64, b: &mut f64, fraction: f64) {
    match gene {
        Gene::Real(..) | Gene::Integer(..) => {
            let step = fraction * (*b - *a);
            (*a, *b) = (*a + step, *b - step);
        }
        Gene::Log(..) | Gene::Categorical(_) => blend_log_or_categorical(gene, a, b, fraction),
    }
}

#[inline(never)]
fn blend_log_or_categorical(gene: &Gene, a: &mut f64, b: &mut f64, fraction: f64) {
    if !gene.is_discrete() {
        let factor = (fraction * (b.ln() - a.ln())).exp();
        (*a, *b) = (*a * factor, *b / factor);
    } else if fraction > 0.5 {
        std::mem::swap(a, b);
    }
}
