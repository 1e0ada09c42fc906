//! A search space, laid out for the inner loops.

use faultwise_core::{Gene, Generator, Space};
use rand::RngExt;

/// The number of genes that a vector loop takes at a time.
pub(crate) const BLOCK: usize = 4;

/// A space with its bounds in arrays, so that real genes need no branch on their kind.
#[derive(Clone, Debug)]
pub struct Domain {
    pub(crate) genes: Vec<Gene>,
    /// The bounds, padded to whole blocks.
    pub(crate) low: Vec<f64>,
    pub(crate) high: Vec<f64>,
    /// The genes that are not [`Gene::Real`], with their positions.
    pub(crate) special: Vec<(usize, Gene)>,
    /// The number of points, if no gene is continuous. It saturates.
    pub(crate) size: Option<u64>,
}

impl Domain {
    pub(crate) fn new(space: &Space) -> Self {
        let genes = space.genes().to_vec();
        let bounds = genes.iter().map(|gene| gene.bounds()).cycle();
        let (low, high) = bounds.take(genes.len().next_multiple_of(BLOCK)).unzip();
        let is_special = |(_, gene): &(usize, Gene)| !matches!(gene, Gene::Real(..));
        let special = genes.iter().copied().enumerate().filter(is_special).collect();
        let size = genes.iter().try_fold(1_u64, |size, gene| {
            let (low, high) = gene.bounds();
            let values = (high - low) as u64;
            (gene.is_discrete() || low == high).then(|| size.saturating_mul(values + 1))
        });
        Self { genes, low, high, special, size }
    }

    #[inline(always)]
    pub(crate) fn dimension(&self) -> usize {
        self.genes.len()
    }

    /// Moves `points`, which lie end to end, into the space. NaN goes to the lower bound.
    pub(crate) fn repair(&self, points: &mut [f64]) {
        for point in points.chunks_exact_mut(self.dimension()) {
            for (x, (&low, &high)) in point.iter_mut().zip(self.low.iter().zip(&self.high)) {
                let raised = if *x > low { *x } else { low };
                *x = if raised < high { raised } else { high };
            }
            for &(index, gene) in &self.special {
                point[index] = gene.nearest(point[index]);
            }
        }
    }

    /// Overwrites `points`, which lie end to end, with uniformly random ones.
    pub(crate) fn scatter(&self, points: &mut [f64], rng: &mut Generator) {
        for (x, gene) in points.iter_mut().zip(self.genes.iter().cycle()) {
            *x = gene.from_unit(rng.random());
        }
    }

    /// Whether `points` is exactly `count` points of the space, end to end.
    pub(crate) fn holds(&self, points: &[f64], count: usize) -> bool {
        Some(points.len()) == count.checked_mul(self.dimension())
            && points.iter().zip(self.genes.iter().cycle()).all(|(&x, gene)| gene.nearest(x) == x)
    }
}

/// Another choice than `choice`, each as likely, of a categorical gene with this many `choices`.
pub(crate) fn other_choice(choice: f64, choices: usize, rng: &mut Generator) -> f64 {
    if choices < 2 {
        return choice;
    }
    ((choice as usize + rng.random_range(1..choices)) % choices) as f64
}

/// The whole number next to `value` in the direction of `sign`, or the other one at a bound.
pub(crate) fn neighbour(value: f64, gene: Gene, sign: f64) -> f64 {
    let ahead = gene.nearest(value + sign.signum());
    if ahead == value { gene.nearest(value - sign.signum()) } else { ahead }
}
