//! Proptest strategies for valid spaces and optimizers. The optimizers suit any space.

pub use faultwise_core::strategies::{gene, seeded, space};
use proptest::prelude::*;
use proptest::sample::select;

use crate::ga::{
    Arithmetic, Gaussian, Order, Polynomial, Rates, Roulette, Shuffle, SimulatedBinary, Tournament,
    Uniform,
};
use crate::{CmaEs, De, Ga};

/// Generates a genetic algorithm with any mix of operators, at least one elite, and the default
/// budget.
pub fn ga() -> impl Strategy<Value = Ga> {
    let with_sizes = (any::<u64>(), 2..24_usize, 1..30_usize)
        .prop_map(|(seed, size, elites)| Ga::new().seed(seed).population(size).elites(elites));
    let rates = select(&[Rates::Fixed, Rates::ByFitness, Rates::ByAngle]);
    let order = select(&[Order::CrossoverFirst, Order::MutationFirst, Order::ByAngle]);
    let with_rates = (with_sizes, 0.0..=1.0, 0.0..=1.0, rates, order).prop_map(
        |(ga, crossover, mutation, rates, order)| {
            ga.crossover_rate(crossover).mutation_rate(mutation).rates(rates).order(order)
        },
    );
    (with_rates, 0..3, 0..3, 0..3).prop_map(|(ga, selection, crossover, mutation)| {
        let ga = match selection {
            0 => ga.selection(Tournament::new(3)),
            1 => ga.selection(Roulette),
            _ => ga.selection(Roulette).stretching(0.5, 0.9),
        };
        let ga = match crossover {
            0 => ga.crossover(Shuffle),
            1 => ga.crossover(Arithmetic),
            _ => ga.crossover(SimulatedBinary::new(2.0)),
        };
        match mutation {
            0 => ga.mutation(Uniform),
            1 => ga.mutation(Gaussian::new(0.3)),
            _ => ga.mutation(Polynomial::new(20.0)),
        }
    })
}

/// Generates differential evolution with any settings and the default budget.
pub fn de() -> impl Strategy<Value = De> {
    (any::<u64>(), 4..24_usize, prop_oneof![Just(0.0), 0.0..=1.0])
        .prop_map(|(seed, size, greed)| De::new().seed(seed).population(size).greed(greed))
}

/// Generates CMA-ES with any settings and the default budget.
pub fn cma_es() -> impl Strategy<Value = CmaEs> {
    (any::<u64>(), 4..24_usize, 1e-3..=0.2, 0..4_u32).prop_map(|(seed, size, spread, restarts)| {
        CmaEs::new().seed(seed).population(size).spread(spread).restarts(restarts)
    })
}
