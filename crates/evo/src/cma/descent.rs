//! One run of the strategy, from a start to the next restart.

use faultwise_core::{Generator, Stop};
use serde::{Deserialize, Serialize};

use super::axes::Axis;
use super::choices::Choices;
use super::gaussian::Gaussian;
use super::integers;
use super::patience::Patience;
use super::plan::Plan;
use crate::domain::Domain;
use crate::population::{Brood, Population};
use crate::rank::rank;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Descent {
    population: usize,
    /// None if no gene is ordered.
    gaussian: Option<Gaussian>,
    choices: Choices,
    patience: Patience,
    #[serde(skip)]
    derived: Option<Derived>,
}

/// What is worked out again after loading.
#[derive(Clone, Debug)]
struct Derived {
    axes: Vec<Axis>,
    plan: Plan,
    best_first: Vec<usize>,
}

impl Derived {
    fn new(domain: &Domain, population: usize) -> Self {
        let axes = Axis::all(domain);
        Self { plan: Plan::new(axes.len(), population), axes, best_first: Vec::new() }
    }
}

impl Descent {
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
        let choices = Choices::new(domain, population, origin, rng);
        Self { population, gaussian, choices, patience: Patience::new(), derived: Some(derived) }
    }

    pub(super) fn best(&self) -> f64 {
        self.patience.best
    }

    pub(super) fn sample(&mut self, domain: &Domain, brood: &mut Brood, rng: &mut Generator) {
        let Derived { axes, .. } =
            self.derived.get_or_insert_with(|| Derived::new(domain, self.population));
        let dimension = domain.dimension();
        brood.open(self.population, dimension);
        brood.fresh.extend(0..self.population);
        let points = &mut brood.members.points;
        if axes.len() < dimension {
            // This sets the constant genes.
            points
                .chunks_exact_mut(dimension)
                .for_each(|x| x.copy_from_slice(&domain.low[..dimension]));
            self.choices.sample(domain, points, rng);
        }
        if let Some(gaussian) = &mut self.gaussian {
            gaussian.sample(axes, points.chunks_exact_mut(dimension), rng);
            integers::jolt(gaussian, axes, points, dimension, rng);
        }
    }

    /// Learns from the evaluated samples, and says why the descent is over if it is.
    pub(super) fn learn(
        &mut self,
        domain: &Domain,
        members: &Population,
        to_beat: f64,
    ) -> Option<Stop> {
        let Derived { axes, plan, best_first } =
            self.derived.get_or_insert_with(|| Derived::new(domain, self.population));
        let rank = |member: usize| rank(members.values[member]);
        best_first.clear();
        best_first.extend(0..self.population);
        best_first.sort_by_key(|&member| rank(member));
        let (best, worst) = (best_first[0], best_first[self.population - 1]);

        self.choices.learn(members, best_first, domain.dimension());
        let is_flat = rank(best) == rank(worst);
        let collapsed = self.gaussian.as_mut().and_then(|gaussian| {
            integers::follow(gaussian, axes, best, members.point(best, domain.dimension()));
            gaussian.learn(axes, plan, best_first, is_flat)
        });
        self.patience.observe(members.values[best], to_beat, plan).or(collapsed)
    }

    pub(super) fn is_sound(
        &self,
        domain: &Domain,
        population: usize,
        pending: Option<usize>,
    ) -> bool {
        let axes = Axis::all(domain).len();
        self.population == population
            && pending.is_none_or(|pending| pending == population)
            && self.gaussian.as_ref().map_or(axes == 0, |g| g.is_sound(axes, population))
            && self.choices.is_sound(domain, population)
    }
}
