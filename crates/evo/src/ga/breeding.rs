//! One generation of the genetic algorithm.

use faultwise_core::{Generator, InvalidSetting, Stop};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use super::fitness::{self, Spread};
use super::survival::Survival;
use super::{Contest, Ga, Mutation};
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
        let spread = Spread::of(fitness);
        let crosses_first = self.order.crosses_first(spread);
        let mutation_rate = self.mutation_rate.unwrap_or(1.0 / dimension.max(2) as f64);
        let mut mutator = Mutator::new(&*self.mutation, domain, rng);

        brood.open(parents.len(), dimension);
        let Brood { members: children, fresh } = brood;
        let pairs = children.points.chunks_exact_mut(2 * dimension).zip(parents.as_chunks().0);
        for (pair, &[mother, father]) in pairs {
            let (first, second) = pair.split_at_mut(dimension);
            first.copy_from_slice(members.point(mother, dimension));
            second.copy_from_slice(members.point(father, dimension));
            let factors = |fitness| self.rates.factors(fitness, spread);
            for crossing in [crosses_first, !crosses_first] {
                if !crossing {
                    mutator.mutate(first, mutation_rate * factors(fitness[mother]).1, rng);
                    mutator.mutate(second, mutation_rate * factors(fitness[father]).1, rng);
                } else if rng.random::<f64>()
                    < self.crossover_rate * factors(fitness[mother].max(fitness[father])).0
                {
                    self.crossover.cross(&domain.genes, first, second, rng);
                    domain.repair(first);
                    domain.repair(second);
                }
            }
        }

        // An odd population has no place for the last child.
        children.points.truncate(self.population * dimension);
        children.values.truncate(self.population);
        for (child, point) in children.points.chunks_exact(dimension).enumerate() {
            let is_copy = |&parent: &usize| members.point(parent, dimension) == point;
            match [parents[child], parents[child ^ 1]].into_iter().find(is_copy) {
                Some(parent) => children.values[child] = members.values[parent],
                None => fresh.push(child),
            }
        }
    }
}

/// Mutates each gene with a given chance, but draws only the distance to the next one that is hit.
struct Mutator<'a> {
    mutation: &'a dyn Mutation,
    domain: &'a Domain,
    rate: f64,
    /// `-ln(1 - rate)`: what passing over one gene takes from `patience`.
    hazard: f64,
    /// Exponentially distributed, so what one child leaves of it is as good as new for the next.
    patience: f64,
}

impl<'a> Mutator<'a> {
    fn new(mutation: &'a dyn Mutation, domain: &'a Domain, rng: &mut Generator) -> Self {
        Self { mutation, domain, rate: 0.0, hazard: 0.0, patience: rng.sample(Exp1) }
    }

    #[inline]
    fn mutate(&mut self, point: &mut [f64], rate: f64, rng: &mut Generator) {
        if rate != self.rate {
            (self.rate, self.hazard) = (rate, -(-rate).ln_1p());
        }
        let mut index = 0;
        while index < point.len() {
            let rest = self.hazard * (point.len() - index) as f64;
            if self.patience >= rest {
                self.patience -= rest;
                return;
            }
            index = (index + (self.patience / self.hazard) as usize).min(point.len() - 1);
            let gene = self.domain.genes[index];
            point[index] = gene.nearest(self.mutation.mutate(index, gene, point[index], rng));
            self.patience = rng.sample(Exp1);
            index += 1;
        }
    }
}
