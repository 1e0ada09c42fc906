//! One generation of the genetic algorithm.
//!
//! Selection picks the parents, and each child starts as a copy of one. Crossover and mutation then
//! change the children in place. A child that still equals one of its parents inherits that
//! parent's value instead of being evaluated.

use faultwise_core::{Generator, InvalidSetting, Stop};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use super::fitness::{self, FitnessStats};
use super::survival::Survival;
use super::{Contest, Ga};
use crate::EvoError;
use crate::domain::Domain;
use crate::method::{Algorithm, MethodState};
use crate::population::{Offspring, Population, check_size};
use crate::settings::Settings;

/// The state of a genetic algorithm between generations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GaState {
    size: usize,
    /// It is empty until the first generation has been evaluated.
    pub(super) members: Population,
    #[serde(skip)]
    buffers: Buffers,
}

/// Scratch space that is reused in every generation.
#[derive(Clone, Debug, Default)]
struct Buffers {
    fitness: Vec<f64>,
    stretched: Vec<f64>,
    parents: Vec<usize>,
    survival: Survival,
}

impl MethodState for GaState {
    fn size(&self) -> usize {
        self.size
    }

    fn is_valid(&self, domain: &Domain, pending: Option<usize>) -> bool {
        self.members.is_valid(self.size, domain, pending)
    }
}

impl Algorithm for Ga {
    type MethodState = GaState;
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

    fn initial_state(&self, _: &Domain) -> GaState {
        GaState {
            size: self.population,
            members: Population::default(),
            buffers: Buffers::default(),
        }
    }

    fn propose(
        &self,
        state: &mut GaState,
        domain: &Domain,
        finished_generations: u64,
        offspring: &mut Offspring,
        rng: &mut Generator,
    ) {
        if state.members.len() == 0 {
            offspring.initialize(self.population, &self.settings.starts, domain, rng);
        } else {
            self.select(state, finished_generations, rng);
            self.breed(state, domain, offspring, rng);
        }
    }

    fn update(&self, state: &mut GaState, _: &Domain, offspring: &Offspring) -> Option<Stop> {
        if state.members.len() == 0 {
            state.members = offspring.members.clone();
        } else {
            state.buffers.survival.merge(&mut state.members, &offspring.members, self.elites);
        }
        None
    }
}

impl Ga {
    /// Computes each member's fitness and selects the parents, leaving both in the buffers.
    fn select(&self, state: &mut GaState, finished_generations: u64, rng: &mut Generator) {
        let Buffers { fitness, stretched, parents, .. } = &mut state.buffers;
        let values = &state.members.values;
        fitness::compute(values, fitness);
        let fitness = match self.stretching {
            Some((temperature, cooling)) => {
                fitness::stretch(
                    fitness,
                    temperature * cooling.powf(finished_generations as f64 - 1.0),
                    stretched,
                );
                stretched
            }
            None => fitness,
        };
        parents.resize(self.population.next_multiple_of(2), 0);
        self.selection.select(&Contest { values, fitness }, parents, rng);
    }

    /// Fills `offspring` with the children of the selected parents.
    fn breed(
        &self,
        state: &GaState,
        domain: &Domain,
        offspring: &mut Offspring,
        rng: &mut Generator,
    ) {
        let members = &state.members;
        let Buffers { fitness, parents, .. } = &state.buffers;
        let dimension = domain.dimension();
        offspring.reset(parents.len(), dimension);
        let Offspring { members: children, to_evaluate } = offspring;
        for (child, &parent) in children.points.chunks_exact_mut(dimension).zip(parents) {
            child.copy_from_slice(members.point(parent, dimension));
        }

        let stats = FitnessStats::new(fitness);
        let factors = |child: usize| self.rates.factors(fitness[parents[child]], stats);
        let crossover_factor = |child| factors(child).crossover;
        let mutation_factor = |child| factors(child).mutation;
        if self.order.crosses_first(stats) {
            self.cross(domain, &mut children.points, crossover_factor, rng);
            self.mutate(domain, &mut children.points, mutation_factor, rng);
        } else {
            self.mutate(domain, &mut children.points, mutation_factor, rng);
            self.cross(domain, &mut children.points, crossover_factor, rng);
        }

        // Children come in pairs, so an odd population drops the last one.
        children.points.truncate(self.population * dimension);
        children.values.truncate(self.population);
        for (child, point) in children.points.chunks_exact(dimension).enumerate() {
            let is_copy = |&parent: &usize| equal_points(members.point(parent, dimension), point);
            match [parents[child], parents[child ^ 1]].into_iter().find(is_copy) {
                Some(parent) => children.values[child] = members.values[parent],
                None => to_evaluate.push(child),
            }
        }
    }

    /// Crosses adjacent pairs of `children`. The probability is the crossover rate times the lower
    /// `factor` of the two.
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

    /// Mutates the genes of `children`. The probability is the mutation rate times the child's
    /// `factor`, which is at most 1.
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
        // The gaps between mutated genes are geometrically distributed. Drawing the gaps takes one
        // random number per mutation instead of one per gene.
        let mean_gap = (-rate).ln_1p().recip().abs();
        let mut position = 0_usize;
        loop {
            position = position.saturating_add((mean_gap * rng.sample::<f64, _>(Exp1)) as usize);
            let Some(value) = children.get_mut(position) else { break };
            let factor = factor(position / dimension);
            let index = position % dimension;
            if factor == 1.0 || rng.random::<f64>() < factor {
                let gene = domain.genes[index];
                *value = gene.nearest(self.mutation.mutate(index, gene, *value, rng));
            }
            position += 1;
        }
    }
}

/// Compares 16 genes at a time without branching. Related points share genes at random, so stopping
/// at the first difference would cause branch mispredictions.
#[inline(always)]
fn equal_points(a: &[f64], b: &[f64]) -> bool {
    let equal = |(a, b): (&[f64], &[f64])| a.iter().zip(b).fold(true, |all, (a, b)| all & (a == b));
    a.chunks(16).zip(b.chunks(16)).all(equal)
}
