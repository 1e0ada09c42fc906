//! Points with their values.

use faultwise_core::{Generator, InvalidSetting, any_float};
use serde::{Deserialize, Serialize};

use crate::EvoError;
use crate::domain::Domain;

const MAX_MEMBERS: usize = 1_000_000;
const MAX_NUMBERS: usize = 50_000_000;

/// Refuses a population that is below `least`, or would not fit in a gigabyte or two.
pub(crate) fn check_size(population: usize, least: usize, genes: usize) -> Result<(), EvoError> {
    InvalidSetting::at_least("population", population, least)?;
    InvalidSetting::at_most("population", population, MAX_MEMBERS)?;
    if population.saturating_mul(genes) > MAX_NUMBERS {
        return Err(EvoError::TooLarge { population, genes, most: MAX_NUMBERS });
    }
    Ok(())
}

/// Points, end to end, and a value for each.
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

    /// Puts member `from` of `other` in place of member `index`.
    #[inline(always)]
    pub(crate) fn replace(&mut self, index: usize, other: &Self, from: usize, dimension: usize) {
        self.points[index * dimension..][..dimension].copy_from_slice(other.point(from, dimension));
        self.values[index] = other.values[from];
    }

    /// Whether this is a population of `size`, or none yet, that can take in `pending` candidates.
    pub(crate) fn is_sound(&self, size: usize, domain: &Domain, pending: Option<usize>) -> bool {
        self.lies_in(domain)
            && [0, size].contains(&self.len())
            && pending.is_none_or(|pending| pending == size)
    }

    pub(crate) fn lies_in(&self, domain: &Domain) -> bool {
        domain.holds(&self.points, self.len())
    }
}

/// The candidates of one generation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Brood {
    pub(crate) members: Population,
    /// The members to evaluate. The others inherit a value.
    pub(crate) fresh: Vec<usize>,
}

impl Brood {
    /// Makes room for `count` members, none of them marked as fresh. Their points are arbitrary.
    pub(crate) fn open(&mut self, count: usize, dimension: usize) {
        self.members.points.resize(count * dimension, 0.0);
        self.members.values.clear();
        self.members.values.resize(count, f64::NAN);
        self.fresh.clear();
    }

    /// Fills the brood with `starts`, and with random points up to `count`.
    pub(crate) fn found(
        &mut self,
        count: usize,
        starts: &[Vec<f64>],
        domain: &Domain,
        rng: &mut Generator,
    ) {
        self.open(count, domain.dimension());
        domain.scatter(&mut self.members.points, rng);
        for (point, start) in self.members.points.chunks_exact_mut(domain.dimension()).zip(starts) {
            point.copy_from_slice(start);
        }
        self.fresh.extend(0..count);
    }
}
