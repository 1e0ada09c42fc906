//! A search space in the layout that the inner loops need.
//!
//! A *gene* is one coordinate of the space, with its type and bounds.

use faultwise_core::{Gene, Generator, Space};
use rand::RngExt;

/// The number of genes that a SIMD loop processes at a time.
pub(crate) const BLOCK: usize = 4;

/// A space with its bounds in arrays, so that real genes need no branch on their kind.
#[derive(Clone, Debug)]
pub struct Domain {
    pub(crate) genes: Vec<Gene>,
    /// The bounds, padded to whole blocks.
    pub(crate) low: Vec<f64>,
    pub(crate) high: Vec<f64>,
    /// The genes that are not [`Gene::Real`], with their positions.
    pub(crate) non_real: Vec<(usize, Gene)>,
    /// The number of points in the space, saturating at `u64::MAX`, or `None` if a gene is
    /// continuous.
    pub(crate) size: Option<u64>,
}

impl Domain {
    pub(crate) fn new(space: &Space) -> Self {
        let genes = space.genes().to_vec();
        let bounds = genes.iter().map(|gene| gene.bounds()).cycle();
        let (low, high) = bounds.take(genes.len().next_multiple_of(BLOCK)).unzip();
        let is_non_real = |(_, gene): &(usize, Gene)| !matches!(gene, Gene::Real(..));
        let non_real = genes.iter().copied().enumerate().filter(is_non_real).collect();
        let size = genes.iter().try_fold(1_u64, |size, gene| {
            let (low, high) = gene.bounds();
            let values = (high - low) as u64;
            (gene.is_discrete() || low == high).then(|| size.saturating_mul(values + 1))
        });
        Self { genes, low, high, non_real, size }
    }

    #[inline(always)]
    pub(crate) fn dimension(&self) -> usize {
        self.genes.len()
    }

    /// Clamps and rounds the concatenated `points` into the space. NaN becomes the lower bound.
    pub(crate) fn repair(&self, points: &mut [f64]) {
        for point in points.chunks_exact_mut(self.dimension()) {
            for (x, (&low, &high)) in point.iter_mut().zip(self.low.iter().zip(&self.high)) {
                let raised = if *x > low { *x } else { low };
                *x = if raised < high { raised } else { high };
            }
            for &(index, gene) in &self.non_real {
                point[index] = gene.nearest(point[index]);
            }
        }
    }

    /// Overwrites the concatenated `points` with uniformly random points.
    pub(crate) fn fill_random(&self, points: &mut [f64], rng: &mut Generator) {
        for (x, gene) in points.iter_mut().zip(self.genes.iter().cycle()) {
            *x = gene.from_unit(rng.random());
        }
    }

    /// Whether `points` is a concatenation of exactly `count` points of the space.
    pub(crate) fn contains_points(&self, points: &[f64], count: usize) -> bool {
        Some(points.len()) == count.checked_mul(self.dimension())
            && points.iter().zip(self.genes.iter().cycle()).all(|(&x, gene)| gene.nearest(x) == x)
    }
}

/// Draws uniformly from the `choices` values of a categorical gene, excluding `choice`.
pub(crate) fn other_choice(choice: f64, choices: usize, rng: &mut Generator) -> f64 {
    if choices < 2 {
        return choice;
    }
    ((choice as usize + rng.random_range(1..choices)) % choices) as f64
}

/// Returns the integer next to `value` in the direction of `sign`, or in the opposite direction if
/// `value` is at that bound.
pub(crate) fn neighbour(value: f64, gene: Gene, sign: f64) -> f64 {
    let stepped = gene.nearest(value + sign.signum());
    if stepped == value { gene.nearest(value - sign.signum()) } else { stepped }
}
