//! Sampling of categorical genes, which a Gaussian cannot model because their values have no order.

use faultwise_core::{Gene, Generator};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::domain::{Domain, other_choice};
use crate::population::Population;
use crate::random::random_index;

/// The expected number of categorical genes per sample that switch to a random other choice.
const EXPLORATION_RATE: f64 = 0.25;
/// The pool holds the best quarter of each of this many recent generations.
const POOL_GENERATIONS: usize = 6;

/// A pool of recent good samples. Each categorical gene of a new sample is copied from a random
/// member. The pool thus represents a learned distribution, in a size that does not depend on the
/// number of choices.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct CategoricalPool {
    /// The points, concatenated, oldest first. It is empty if no gene is categorical.
    pool: Vec<f64>,
}

/// Returns the index and the number of choices of each categorical gene.
fn categorical_genes(domain: &Domain) -> impl Iterator<Item = (usize, usize)> {
    domain.non_real.iter().filter_map(|&(index, gene)| match gene {
        Gene::Categorical(choices) => Some((index, choices)),
        _ => None,
    })
}

/// The number of points in the pool, which is 0 if no gene is categorical.
fn pool_size(domain: &Domain, population: usize) -> usize {
    let has_categorical = categorical_genes(domain).next().is_some();
    if has_categorical { POOL_GENERATIONS * population.div_ceil(4) } else { 0 }
}

impl CategoricalPool {
    /// Creates a random pool. If there is a starting point `origin`, half the members are copies of
    /// it.
    pub(super) fn new(
        domain: &Domain,
        population: usize,
        origin: Option<&[f64]>,
        rng: &mut Generator,
    ) -> Self {
        let mut pool = vec![0.0; pool_size(domain, population) * domain.dimension()];
        domain.fill_random(&mut pool, rng);
        if let Some(origin) = origin {
            for point in pool.chunks_exact_mut(origin.len()).step_by(2) {
                point.copy_from_slice(origin);
            }
        }
        Self { pool }
    }

    /// Overwrites the categorical genes of the concatenated `points`.
    pub(super) fn sample(&self, domain: &Domain, points: &mut [f64], rng: &mut Generator) {
        let dimension = domain.dimension();
        let probability = EXPLORATION_RATE / categorical_genes(domain).count() as f64;
        for (index, choices) in categorical_genes(domain) {
            for point in points.chunks_exact_mut(dimension) {
                let winner = random_index(rng.next_u64(), self.pool.len() / dimension);
                point[index] = self.pool[winner * dimension + index];
                if rng.random::<f64>() < probability {
                    point[index] = other_choice(point[index], choices, rng);
                }
            }
        }
    }

    /// Replaces the oldest points in the pool with the best of `members`.
    pub(super) fn learn(&mut self, members: &Population, best_first: &[usize], dimension: usize) {
        let winners = self.pool.len() / dimension / POOL_GENERATIONS;
        self.pool.drain(..winners * dimension);
        for &winner in &best_first[..winners] {
            self.pool.extend_from_slice(members.point(winner, dimension));
        }
    }

    /// Whether a loaded pool has the right number of points, all within the space.
    pub(super) fn is_valid(&self, domain: &Domain, population: usize) -> bool {
        domain.contains_points(&self.pool, pool_size(domain, population))
    }
}
