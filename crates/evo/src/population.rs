//! Collections of points with their objective values.

use faultwise_core::{Generator, InvalidSetting, any_float};
use serde::{Deserialize, Serialize};

use crate::EvoError;
use crate::domain::Domain;

/// The maximum size of a population.
const MAX_MEMBERS: usize = 1_000_000;
/// The maximum number of members times genes.
const MAX_COORDINATES: usize = 50_000_000;

/// Rejects a population that is smaller than `min`, or so large that it would need more than a
/// gigabyte or two.
pub(crate) fn check_size(population: usize, min: usize, genes: usize) -> Result<(), EvoError> {
    InvalidSetting::at_least("population", population, min)?;
    InvalidSetting::at_most("population", population, MAX_MEMBERS)?;
    if population.saturating_mul(genes) > MAX_COORDINATES {
        return Err(EvoError::TooLarge { population, genes, max: MAX_COORDINATES });
    }
    Ok(())
}

/// Points, concatenated into one vector, and the objective value of each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Population {
    pub(crate) points: Vec<f64>,
    #[serde(with = "any_float::vec")]
    pub(crate) values: Vec<f64>,
}

impl Population {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub(crate) fn point(&self, index: usize, dimension: usize) -> &[f64] {
        &self.points[index * dimension..][..dimension]
    }

    /// Replaces member `index` with member `from` of `other`.
    #[inline(always)]
    pub(crate) fn replace(&mut self, index: usize, other: &Self, from: usize, dimension: usize) {
        self.points[index * dimension..][..dimension].copy_from_slice(other.point(from, dimension));
        self.values[index] = other.values[from];
    }

    /// Whether this population lies in the space and is either empty or of `size`, and whether any
    /// `pending` generation has that size too.
    pub(crate) fn is_valid(&self, size: usize, domain: &Domain, pending: Option<usize>) -> bool {
        self.lies_in(domain)
            && [0, size].contains(&self.len())
            && pending.is_none_or(|pending| pending == size)
    }

    /// Whether every point is a valid point of the space.
    pub(crate) fn lies_in(&self, domain: &Domain) -> bool {
        domain.contains_points(&self.points, self.len())
    }
}

/// The candidates of one generation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Offspring {
    pub(crate) members: Population,
    /// The indices of the members that need an evaluation. The others inherit a known value.
    #[serde(rename = "fresh")]
    pub(crate) to_evaluate: Vec<usize>,
}

impl Offspring {
    /// Resizes to `count` members with arbitrary points, none of them marked for evaluation.
    pub(crate) fn reset(&mut self, count: usize, dimension: usize) {
        self.members.points.resize(count * dimension, 0.0);
        self.members.values.clear();
        self.members.values.resize(count, f64::NAN);
        self.to_evaluate.clear();
    }

    /// Creates a first generation of `count` members: the `starts`, followed by random points.
    pub(crate) fn initialize(
        &mut self,
        count: usize,
        starts: &[Vec<f64>],
        domain: &Domain,
        rng: &mut Generator,
    ) {
        self.reset(count, domain.dimension());
        domain.fill_random(&mut self.members.points, rng);
        for (point, start) in self.members.points.chunks_exact_mut(domain.dimension()).zip(starts) {
            point.copy_from_slice(start);
        }
        self.to_evaluate.extend(0..count);
    }
}
