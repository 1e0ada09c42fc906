//! The genetic algorithm, and the parts that it is made of.
//!
//! Each generation, a [`Selection`] picks parents, a [`Crossover`] mixes each pair, a [`Mutation`]
//! changes single genes, and the children compete with the elite of the old population. A part may
//! be your own type. Whatever it returns is rounded and clamped into the space.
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

/// A real-coded genetic algorithm. See [the module](crate::ga) for its parts.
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
    /// The first temperature, and its factor from one generation to the next.
    stretching: Option<(f64, f64)>,
}

impl Default for Ga {
    fn default() -> Self {
        Self::new()
    }
}

impl Ga {
    /// A general-purpose GA: 50 members, tournaments of two, and polynomial mutation of index 20.
    /// All parents compete against their children. That narrows the population quickly, so the
    /// simulated binary crossover is wide: index 0, and along the line for 0.3 of the pairs.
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

    /// The number of members, and of children in each generation: from 2 to a million.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// How many of the best members compete with the children for the next generation's places.
    /// With 0 the children replace them all, and with 1 the best always survives. The default is
    /// all of them.
    #[must_use]
    pub fn elites(self, elites: usize) -> Self {
        Self { elites, ..self }
    }

    /// How parents are picked.
    #[must_use]
    pub fn selection(self, selection: impl Selection + 'static) -> Self {
        Self { selection: Arc::new(selection), ..self }
    }

    /// How two parents are mixed.
    #[must_use]
    pub fn crossover(self, crossover: impl Crossover + 'static) -> Self {
        Self { crossover: Arc::new(crossover), ..self }
    }

    /// How a gene is changed.
    #[must_use]
    pub fn mutation(self, mutation: impl Mutation + 'static) -> Self {
        Self { mutation: Arc::new(mutation), ..self }
    }

    /// The chance that a pair is crossed. The default is 1.
    #[must_use]
    pub fn crossover_rate(self, crossover_rate: f64) -> Self {
        Self { crossover_rate, ..self }
    }

    /// The chance that a gene mutates. The default is one over the number of genes, and at most 0.5.
    #[must_use]
    pub fn mutation_rate(self, rate: f64) -> Self {
        Self { mutation_rate: Some(rate), ..self }
    }

    /// Whether the two rates are fixed, or the upper limits of rates that adapt.
    #[must_use]
    pub fn rates(self, rates: Rates) -> Self {
        Self { rates, ..self }
    }

    /// Whether crossover or mutation comes first.
    #[must_use]
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Selects on `exp(fitness / T)`, where `T` starts at `temperature` and is multiplied by
    /// `cooling` in each generation: flat early, sharp late. It matters to [`Roulette`], and not to
    /// [`Tournament`], which only compares.
    #[must_use]
    pub fn stretching(self, temperature: f64, cooling: f64) -> Self {
        Self { stretching: Some((temperature, cooling)), ..self }
    }
}

optimizer!(Ga);

impl Run<Ga> {
    /// The members and their values, as the last finished generation left them.
    pub fn population(&self) -> impl Iterator<Item = (&[f64], f64)> {
        let (memory, domain) = self.memory();
        let members = &memory.members;
        members.points.chunks_exact(domain.dimension()).zip(members.values.iter().copied())
    }
}
