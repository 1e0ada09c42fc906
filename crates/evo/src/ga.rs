//! The genetic algorithm and its operators.
//!
//! In each generation, a [`Selection`] picks parents, a [`Crossover`] recombines each pair, and a
//! [`Mutation`] changes single genes. The children then compete with the elites of the old
//! population. You can implement any of these traits yourself. Whatever an operator returns is
//! rounded and clamped into the space.
//!
//! ```
//! use faultwise_evo::ga::{Mutation, Roulette};
//! use faultwise_evo::rand::RngExt;
//! use faultwise_evo::{Bounded, Ga, Gene, Generator, Optimizer, Space};
//!
//! #[derive(Debug)]
//! struct HalveOrDouble;
//!
//! impl Mutation for HalveOrDouble {
//!     fn mutate(&self, _: usize, _: Gene, value: f64, rng: &mut Generator) -> f64 {
//!         if rng.random() { value / 2.0 } else { value * 2.0 }
//!     }
//! }
//!
//! let problem = Bounded::new(Space::cube(3, 1.0, 1e6)?, |x| x.iter().sum());
//! let best = Ga::new().selection(Roulette).mutation(HalveOrDouble).minimize(&problem)?;
//! assert_eq!(best.point, [1.0; 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod breeding;
mod crossover;
mod fitness;
mod mutation;
mod presets;
mod selection;
mod survival;

use std::sync::Arc;

pub use self::crossover::{Arithmetic, Crossover, Shuffle, SimulatedBinary};
pub use self::fitness::{Order, Rates};
pub use self::mutation::{Gaussian, Mutation, Polynomial, Step, Uniform};
pub use self::selection::{Contest, Roulette, Selection, Tournament};
use crate::Run;
use crate::settings::{Settings, optimizer};

/// A real-coded genetic algorithm. See [the module](crate::ga) for its operators.
#[derive(Clone, Debug)]
pub struct Ga {
    settings: Settings,
    population: usize,
    elites: usize,
    selection: Arc<dyn Selection>,
    crossover: Arc<dyn Crossover>,
    mutation: Arc<dyn Mutation>,
    crossover_rate: f64,
    mutation_rate: Option<f64>,
    rates: Rates,
    order: Order,
    /// The initial temperature and the cooling factor of fitness stretching.
    stretching: Option<(f64, f64)>,
}

impl Default for Ga {
    fn default() -> Self {
        Self::new()
    }
}

impl Ga {
    /// Creates a general-purpose GA with 50 members, tournaments of two, and polynomial mutation
    /// with index 20. All parents compete with the children, which reduces diversity quickly. To
    /// compensate, the simulated binary crossover is wide: its index is 0, and 30% of the pairs are
    /// crossed [along a line](SimulatedBinary::along_line).
    pub fn new() -> Self {
        Self {
            settings: Settings::default(),
            population: 50,
            elites: usize::MAX,
            selection: Arc::new(Tournament::new(2)),
            crossover: Arc::new(SimulatedBinary::new(0.0).along_line(0.3)),
            mutation: Arc::new(Polynomial::new(20.0)),
            crossover_rate: 1.0,
            mutation_rate: None,
            rates: Rates::Fixed,
            order: Order::CrossoverFirst,
            stretching: None,
        }
    }

    /// Sets the number of members, which is also the number of children per generation: from 2 to a
    /// million.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// Sets how many of the best members compete with the children for places in the next
    /// generation. With 0 the children replace all members, and with 1 the best point always
    /// survives. By default all members compete.
    #[must_use]
    pub fn elites(self, elites: usize) -> Self {
        Self { elites, ..self }
    }

    /// Sets the operator that picks parents.
    #[must_use]
    pub fn selection(self, selection: impl Selection + 'static) -> Self {
        Self { selection: Arc::new(selection), ..self }
    }

    /// Sets the operator that recombines two parents.
    #[must_use]
    pub fn crossover(self, crossover: impl Crossover + 'static) -> Self {
        Self { crossover: Arc::new(crossover), ..self }
    }

    /// Sets the operator that changes a gene.
    #[must_use]
    pub fn mutation(self, mutation: impl Mutation + 'static) -> Self {
        Self { mutation: Arc::new(mutation), ..self }
    }

    /// Sets the probability that a pair is crossed. The default is 1.
    #[must_use]
    pub fn crossover_rate(self, crossover_rate: f64) -> Self {
        Self { crossover_rate, ..self }
    }

    /// Sets the probability that a gene mutates. The default is `1 / genes`, and at most 0.5.
    #[must_use]
    pub fn mutation_rate(self, rate: f64) -> Self {
        Self { mutation_rate: Some(rate), ..self }
    }

    /// Sets whether the crossover and mutation rates are fixed, or are the maxima of adaptive
    /// rates.
    #[must_use]
    pub fn rates(self, rates: Rates) -> Self {
        Self { rates, ..self }
    }

    /// Sets whether crossover or mutation comes first.
    #[must_use]
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Enables fitness stretching (Boltzmann scaling). Selection then uses `exp(fitness / T)`,
    /// where `T` starts at `temperature` and is multiplied by `cooling` in each generation, so
    /// selection pressure rises over time. This affects [`Roulette`], but not [`Tournament`], which
    /// only compares values.
    #[must_use]
    pub fn stretching(self, temperature: f64, cooling: f64) -> Self {
        Self { stretching: Some((temperature, cooling)), ..self }
    }
}

optimizer!(Ga);

impl Run<Ga> {
    /// Returns the members and their values after the last finished generation.
    pub fn population(&self) -> impl Iterator<Item = (&[f64], f64)> {
        let (state, domain) = self.method_state();
        let members = &state.members;
        members.points.chunks_exact(domain.dimension()).zip(members.values.iter().copied())
    }
}
