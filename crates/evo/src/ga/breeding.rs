//! One generation of the genetic algorithm.

use faultwise_core::{Generator, InvalidSetting, Stop};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use super::fitness::{self, Spread};
use super::survival::Survival;
use super::{Contest, Ga};
use crate::EvoError;
use crate::domain::Domain;
use crate::method::{Memory, Steps};
use crate::population::{Brood, Population, check_size};
use crate::settings::Settings;

/// The population of a genetic algorithm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Herd {
    size: usize,
    /// Empty until the first generation is evaluated.
    pub(super) members: Population,
    #[serde(skip)]
    buffers: Buffers,
}

#[derive(Clone, Debug, Default)]
struct Buffers {
    fitness: Vec<f64>,
    stretched: Vec<f64>,
    parents: Vec<usize>,
    survival: Survival,
}

impl Memory for Herd {
    fn size(&self) -> usize {
        self.size
    }

    fn is_sound(&self, domain: &Domain, pending: Option<usize>) -> bool {
        self.members.is_sound(self.size, domain, pending)
    }
}

impl Steps for Ga {
    type Memory = Herd;
    const KIND: &'static str = "evo/ga";

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn check(&self, domain: &Domain) -> Result<(), EvoError> {
        check_size(self.population, 2, domain.dimension())?;
        self.settings.check_starts_fit(self.population)?;
        InvalidSetting::probability("crossover_rate", self.crossover_rate)?;
        InvalidSetting::probability("mutation_rate", self.mutation_rate.unwrap_or(0.0))?;
        if let Some((temperature, cooling)) = self.stretching {
            InvalidSetting::positive("stretching temperature", temperature)?;
            InvalidSetting::probability("stretching cooling", cooling)?;
        }
        self.selection.check()?;
        self.crossover.check(&domain.genes)?;
        Ok(self.mutation.check(&domain.genes)?)
    }

    fn size(&self, _: &Domain) -> usize {
        self.population
    }

    fn begin(&self, _: &Domain) -> Herd {
        Herd { size: self.population, members: Population::default(), buffers: Buffers::default() }
    }

    fn propose(
        &self,
        herd: &mut Herd,
        domain: &Domain,
        finished: u64,
        brood: &mut Brood,
        rng: &mut Generator,
    ) {
        if herd.members.len() == 0 {
            brood.found(self.population, &self.settings.starts, domain, rng);
        } else {
            self.select(herd, finished, rng);
            self.breed(herd, domain, brood, rng);
        }
    }

    fn absorb(&self, herd: &mut Herd, _: &Domain, brood: &Brood) -> Option<Stop> {
        if herd.members.len() == 0 {
            herd.members = brood.members.clone();
        } else {
            herd.buffers.survival.merge(&mut herd.members, &brood.members, self.elites);
        }
        None
    }
}

impl Ga {
    /// Fills the buffers with each member's fitness, and with the parents.
    fn select(&self, herd: &mut Herd, finished: u64, rng: &mut Generator) {
        let Buffers { fitness, stretched, parents, .. } = &mut herd.buffers;
        let values = &herd.members.values;
        fitness::rate(values, fitness);
        let fitness = match self.stretching {
            Some((first, cooling)) => {
                fitness::stretch(fitness, first * cooling.powf(finished as f64 - 1.0), stretched);
                stretched
            }
            None => fitness,
        };
        parents.resize(self.population.next_multiple_of(2), 0);
        self.selection.select(&Contest { values, fitness }, parents, rng);
    }

    fn breed(&self, herd: &Herd, domain: &Domain, brood: &mut Brood, rng: &mut Generator) {
        let (members, Buffers { fitness, parents, .. }) = (&herd.members, &herd.buffers);
        let dimension = domain.dimension();
        brood.open(parents.len(), dimension);
        let Brood { members: children, fresh } = brood;
        for (child, &parent) in children.points.chunks_exact_mut(dimension).zip(parents) {
            child.copy_from_slice(members.point(parent, dimension));
        }

        let spread = Spread::of(fitness);
        let factors = |child: usize| self.rates.factors(fitness[parents[child]], spread);
        let crosses_first = self.order.crosses_first(spread);
        for crossing in [crosses_first, !crosses_first] {
            if crossing {
                self.cross(domain, &mut children.points, |child| factors(child).0, rng);
            } else {
                self.mutate(domain, &mut children.points, |child| factors(child).1, rng);
            }
        }

        // An odd population has no place for the last child.
        children.points.truncate(self.population * dimension);
        children.values.truncate(self.population);
        for (child, point) in children.points.chunks_exact(dimension).enumerate() {
            let is_copy = |&parent: &usize| same(members.point(parent, dimension), point);
            match [parents[child], parents[child ^ 1]].into_iter().find(is_copy) {
                Some(parent) => children.values[child] = members.values[parent],
                None => fresh.push(child),
            }
        }
    }

    /// Crosses neighbouring `children`, at the rate times the lower `factor` of the two.
    fn cross(
        &self,
        domain: &Domain,
        children: &mut [f64],
        factor: impl Fn(usize) -> f64,
        rng: &mut Generator,
    ) {
        let dimension = domain.dimension();
        for (index, pair) in children.chunks_exact_mut(2 * dimension).enumerate() {
            let rate = self.crossover_rate * factor(2 * index).min(factor(2 * index + 1));
            if rng.random::<f64>() < rate {
                let (first, second) = pair.split_at_mut(dimension);
                self.crossover.cross(&domain.genes, first, second, rng);
            }
        }
        domain.repair(children);
    }

    /// Mutates each gene of `children` at the rate times its child's `factor`, which is at most 1.
    fn mutate(
        &self,
        domain: &Domain,
        children: &mut [f64],
        factor: impl Fn(usize) -> f64,
        rng: &mut Generator,
    ) {
        let dimension = domain.dimension();
        let rate = self.mutation_rate.unwrap_or(1.0 / dimension.max(2) as f64);
        if rate == 0.0 {
            return;
        }
        // The gaps between hits are geometric, so there is one draw for each hit, not for each gene.
        let mean_gap = (-rate).ln_1p().recip().abs();
        let mut position = 0_usize;
        loop {
            position = position.saturating_add((mean_gap * rng.sample::<f64, _>(Exp1)) as usize);
            let Some(value) = children.get_mut(position) else { break };
            let (factor, index) = (factor(position / dimension), position % dimension);
            if factor == 1.0 || rng.random::<f64>() < factor {
                let gene = domain.genes[index];
                *value = gene.nearest(self.mutation.mutate(index, gene, *value, rng));
            }
            position += 1;
        }
    }
}

/// Relatives share genes at random, so a test that stopped at the first difference would mispredict.
#[inline(always)]
fn same(a: &[f64], b: &[f64]) -> bool {
    let equal =
        |(a, b): (&[f64], &[f64])| a.iter().zip(b).fold(true, |same, (a, b)| same & (a == b));
    a.chunks(16).zip(b.chunks(16)).all(equal)
}
