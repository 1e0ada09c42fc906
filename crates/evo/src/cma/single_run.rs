//! One run of CMA-ES, from its start until the next restart.

use faultwise_core::{Generator, Stop};
use serde::{Deserialize, Serialize};

use super::axes::Axis;
use super::categorical::CategoricalPool;
use super::gaussian::Gaussian;
use super::integers;
use super::parameters::StrategyParameters;
use super::stagnation::StagnationCheck;
use crate::domain::Domain;
use crate::ordering::sort_key;
use crate::population::{Offspring, Population};

/// The distributions that one run samples from, and its stopping criteria.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SingleRun {
    population: usize,
    /// `None` if all genes are categorical or constant.
    gaussian: Option<Gaussian>,
    /// The distribution of the categorical genes.
    choices: CategoricalPool,
    #[serde(rename = "patience")]
    stagnation: StagnationCheck,
    #[serde(skip)]
    derived: Option<Derived>,
}

/// Data that is not saved, because it can be recomputed after loading.
#[derive(Clone, Debug)]
struct Derived {
    axes: Vec<Axis>,
    parameters: StrategyParameters,
    /// A buffer for the indices of the samples, sorted from best to worst.
    best_first: Vec<usize>,
}

impl Derived {
    fn new(domain: &Domain, population: usize) -> Self {
        let axes = Axis::all(domain);
        Self {
            parameters: StrategyParameters::new(axes.len(), population),
            axes,
            best_first: Vec::new(),
        }
    }
}

impl SingleRun {
    pub(super) fn new(
        domain: &Domain,
        population: usize,
        origin: Option<&[f64]>,
        spread: f64,
        rng: &mut Generator,
    ) -> Self {
        let derived = Derived::new(domain, population);
        let axes = &derived.axes;
        let gaussian =
            (!axes.is_empty()).then(|| Gaussian::new(axes, population, origin, spread, rng));
        let choices = CategoricalPool::new(domain, population, origin, rng);
        Self {
            population,
            gaussian,
            choices,
            stagnation: StagnationCheck::new(),
            derived: Some(derived),
        }
    }

    /// The best value of this run so far.
    pub(super) fn best(&self) -> f64 {
        self.stagnation.best
    }

    /// Fills `offspring` with the samples of the next generation.
    pub(super) fn sample(
        &mut self,
        domain: &Domain,
        offspring: &mut Offspring,
        rng: &mut Generator,
    ) {
        let Derived { axes, .. } =
            self.derived.get_or_insert_with(|| Derived::new(domain, self.population));
        let dimension = domain.dimension();
        offspring.reset(self.population, dimension);
        offspring.to_evaluate.extend(0..self.population);
        let points = &mut offspring.members.points;
        if axes.len() < dimension {
            // Starting from the lower bounds gives the constant genes their values.
            for point in points.chunks_exact_mut(dimension) {
                point.copy_from_slice(&domain.low[..dimension]);
            }
            self.choices.sample(domain, points, rng);
        }
        if let Some(gaussian) = &mut self.gaussian {
            gaussian.sample(axes, points.chunks_exact_mut(dimension), rng);
            integers::perturb_frozen(gaussian, axes, points, dimension, rng);
        }
    }

    /// Updates the distributions from the evaluated samples. Returns the reason if the run has
    /// ended.
    pub(super) fn learn(
        &mut self,
        domain: &Domain,
        members: &Population,
        previous_best: f64,
    ) -> Option<Stop> {
        let Derived { axes, parameters, best_first } =
            self.derived.get_or_insert_with(|| Derived::new(domain, self.population));
        let key = |member: usize| sort_key(members.values[member]);
        best_first.clear();
        best_first.extend(0..self.population);
        best_first.sort_by_key(|&member| key(member));
        let best = best_first[0];
        let worst = best_first[self.population - 1];

        self.choices.learn(members, best_first, domain.dimension());
        let is_flat = key(best) == key(worst);
        let mut collapsed = None;
        if let Some(gaussian) = &mut self.gaussian {
            integers::follow_best(gaussian, axes, best, members.point(best, domain.dimension()));
            collapsed = gaussian.learn(axes, parameters, best_first, is_flat);
        }
        self.stagnation.observe(members.values[best], previous_best, parameters).or(collapsed)
    }

    /// Whether a loaded run is consistent. `pending` is the size of the generation that is being
    /// evaluated, if any.
    pub(super) fn is_valid(
        &self,
        domain: &Domain,
        population: usize,
        pending: Option<usize>,
    ) -> bool {
        let axes = Axis::all(domain).len();
        self.population == population
            && pending.is_none_or(|pending| pending == population)
            && self
                .gaussian
                .as_ref()
                .map_or(axes == 0, |gaussian| gaussian.is_valid(axes, population))
            && self.choices.is_valid(domain, population)
    }
}
