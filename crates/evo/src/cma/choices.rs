//! Categorical genes, which have no order for a Gaussian to follow.

use faultwise_core::{Gene, Generator};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::domain::{Domain, other_choice};
use crate::population::Population;
use crate::random::below;

/// The share of samples in which a categorical gene tries a choice at random.
const EXPLORATION: f64 = 0.25;
/// The best quarter of a generation replaces this share of the pool.
const TURNOVER: usize = 6;

/// Recent winners. Each categorical gene of a sample copies one of them, so the pool stands for a
/// learnt distribution, whose size does not depend on the number of choices.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Choices {
    /// Whole points, end to end, oldest first. Empty if no gene is categorical.
    pool: Vec<f64>,
}

fn categorical(domain: &Domain) -> impl Iterator<Item = (usize, usize)> {
    domain.special.iter().filter_map(|&(index, gene)| match gene {
        Gene::Categorical(choices) => Some((index, choices)),
        _ => None,
    })
}

fn pool_size(domain: &Domain, population: usize) -> usize {
    categorical(domain).next().map_or(0, |_| TURNOVER * population.div_ceil(4))
}

impl Choices {
    /// A random pool, half of which is the `origin` if there is one.
    pub(super) fn new(
        domain: &Domain,
        population: usize,
        origin: Option<&[f64]>,
        rng: &mut Generator,
    ) -> Self {
        let mut pool = vec![0.0; pool_size(domain, population) * domain.dimension()];
        domain.scatter(&mut pool, rng);
        if let Some(origin) = origin {
            pool.chunks_exact_mut(origin.len()).step_by(2).for_each(|x| x.copy_from_slice(origin));
        }
        Self { pool }
    }

    /// Overwrites the categorical genes of `points`, which lie end to end.
    pub(super) fn sample(&self, domain: &Domain, points: &mut [f64], rng: &mut Generator) {
        let dimension = domain.dimension();
        let chance = EXPLORATION / categorical(domain).count() as f64;
        for (index, choices) in categorical(domain) {
            for point in points.chunks_exact_mut(dimension) {
                let winner = below(rng.next_u64(), self.pool.len() / dimension);
                point[index] = self.pool[winner * dimension + index];
                if rng.random::<f64>() < chance {
                    point[index] = other_choice(point[index], choices, rng);
                }
            }
        }
    }

    /// Replaces the oldest of the pool by the first of `best_first`.
    pub(super) fn learn(&mut self, members: &Population, best_first: &[usize], dimension: usize) {
        let winners = self.pool.len() / dimension / TURNOVER;
        self.pool.drain(..winners * dimension);
        for &winner in &best_first[..winners] {
            self.pool.extend_from_slice(members.point(winner, dimension));
        }
    }

    pub(super) fn is_sound(&self, domain: &Domain, population: usize) -> bool {
        domain.holds(&self.pool, pool_size(domain, population))
    }
}
