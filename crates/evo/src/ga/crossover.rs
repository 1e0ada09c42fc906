//! Mixing two parents.

use std::fmt::{self, Debug};
use std::sync::OnceLock;

use faultwise_core::{Gene, Generator, InvalidSetting};
use rand::{Rng, RngExt};

use crate::random::below;

/// Turns two parents into two children.
pub trait Crossover: Debug + Send + Sync {
    /// Mixes `first` and `second`, which have a value for each of `genes`, in place.
    fn cross(&self, genes: &[Gene], first: &mut [f64], second: &mut [f64], rng: &mut Generator);

    /// Called once, before a run on `genes`.
    ///
    /// # Errors
    /// A setting is out of range, or does not suit the genes.
    fn check(&self, genes: &[Gene]) -> Result<(), InvalidSetting> {
        let _ = genes;
        Ok(())
    }
}

/// One-point crossover of the genes in a shuffled order, so that their positions do not matter.
#[derive(Clone, Copy, Debug)]
pub struct Shuffle;

impl Crossover for Shuffle {
    fn cross(&self, genes: &[Gene], first: &mut [f64], second: &mut [f64], rng: &mut Generator) {
        // The genes after the cut are a random subset of random size, which is drawn directly.
        let mut to_swap = 1 + below(rng.next_u64(), genes.len() - 1);
        for (index, (a, b)) in first.iter_mut().zip(second).enumerate() {
            if below(rng.next_u64(), genes.len() - index) < to_swap {
                std::mem::swap(a, b);
                to_swap -= 1;
            }
        }
    }
}

/// In each gene, both parents move towards the other by the same, uniformly random share.
///
/// Log-scaled genes move in their logarithm, and categorical ones are swapped or left.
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
    /// Equally likely shares for [`blend`], since a power for each gene would be slow. Each
    /// quantile has four: its own, the same with the children swapped, and two zeros.
    shares: OnceLock<Box<[f64; SHARES]>>,
}

const SHARE_BITS: usize = 10;
const SHARES: usize = 1 << SHARE_BITS;

impl SimulatedBinary {
    /// The higher the distribution `index`, the nearer the children. From 0 to 20 is usual.
    pub fn new(index: f64) -> Self {
        Self { index, along_line: 0.0, shares: OnceLock::new() }
    }

    /// The share of pairs that use one spread factor for all genes. Their children lie on the line
    /// through the parents, and so can follow a valley that runs across the genes. The default is 0.
    #[must_use]
    pub fn along_line(self, share: f64) -> Self {
        Self { along_line: share, ..self }
    }

    fn tabulate(&self) -> Box<[f64; SHARES]> {
        let mut shares = Box::new([0.0; SHARES]);
        for (quantile, four) in shares.chunks_exact_mut(4).enumerate() {
            let chance = (quantile as f64 + 0.5) / (SHARES / 4) as f64;
            let base = if chance < 0.5 { 2.0 * chance } else { 0.5 / (1.0 - chance) };
            let spread = base.powf(1.0 / (self.index + 1.0));
            four[..2].copy_from_slice(&[(1.0 - spread) / 2.0, (1.0 + spread) / 2.0]);
        }
        shares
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
        let shares = self.shares.get_or_init(|| self.tabulate());
        let places = genes.iter().zip(first.iter_mut().zip(second));
        if rng.random::<f64>() < self.along_line {
            let share = shares[4 * below(rng.next_u64(), SHARES / 4)];
            return places.for_each(|(gene, (a, b))| blend(gene, a, b, share));
        }
        let (mut bits, mut left) = (0, 0);
        for (gene, (a, b)) in places {
            if left == 0 {
                (bits, left) = (rng.next_u64(), 64 / SHARE_BITS);
            }
            blend(gene, a, b, shares[bits as usize % SHARES]);
            (bits, left) = (bits >> SHARE_BITS, left - 1);
        }
    }

    fn check(&self, _: &[Gene]) -> Result<(), InvalidSetting> {
        InvalidSetting::probability("along_line", self.along_line)?;
        InvalidSetting::non_negative("crossover index", self.index)
    }
}

/// Moves each of two values by `share` of the way to the other.
#[inline(always)]
fn blend(gene: &Gene, a: &mut f64, b: &mut f64, share: f64) {
    match gene {
        Gene::Real(..) | Gene::Integer(..) => {
            let step = share * (*b - *a);
            (*a, *b) = (*a + step, *b - step);
        }
        Gene::Log(..) | Gene::Categorical(_) => blend_unevenly(gene, a, b, share),
    }
}

#[inline(never)]
fn blend_unevenly(gene: &Gene, a: &mut f64, b: &mut f64, share: f64) {
    if !gene.is_discrete() {
        let factor = (share * (b.ln() - a.ln())).exp();
        (*a, *b) = (*a * factor, *b / factor);
    } else if share > 0.5 {
        std::mem::swap(a, b);
    }
}
