//! Tests of the genetic algorithm's operators and presets.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use faultwise_core::conformance::check_search;
use faultwise_evo::ga::{
    Contest, Crossover, Gaussian, Mutation, Order, Polynomial, Selection, Shuffle, SimulatedBinary,
    Step,
};
use faultwise_evo::{AskTell, Bounded, Ga, Gene, Generator, Optimizer, Seed, Stop};

use crate::{cube, sphere};

#[test]
fn every_preset_conforms() {
    let gl2_dnn = Ga::gl2_dnn([0.5, 0.5, 2.0, 1.0, 0.0]);
    for ga in [Ga::classic(), Ga::aga(), Ga::ngsa(), Ga::nagsa(), gl2_dnn] {
        check_search(&ga.generations(20)).unwrap();
    }
}

#[test]
fn roulette_presets_differ_and_make_progress_whatever_the_sign_of_the_values() {
    let fixed = [Order::CrossoverFirst, Order::MutationFirst].map(|order| Ga::nagsa().order(order));
    let presets = [Ga::classic(), Ga::aga(), Ga::ngsa(), Ga::nagsa()].into_iter().chain(fixed);
    let mut results = HashSet::new();
    for ga in presets {
        for offset in [0.0, -20.0, -1000.0] {
            let best = ga.minimize(&Bounded::new(cube(8), |x| sphere(x) + offset)).unwrap();
            assert_eq!(best.stop, Stop::Iterations);
            assert!(best.value - offset < 0.2 * (best.value_after(1).unwrap() - offset), "{ga:?}");
            assert!(offset != 0.0 || results.insert(best.value.to_bits()), "{ga:?}");
        }
    }
}

#[test]
fn unchanged_children_are_not_evaluated_again() {
    let ga = Ga::new().population(7).crossover_rate(0.0).mutation_rate(0.0);
    let best = ga.minimize(&Bounded::new(cube(3), sphere)).unwrap();
    assert_eq!((best.evaluations, best.stop), (7, Stop::Stalled));
}

/// A custom operator of every kind. It logs each call as a letter, and returns values outside the
/// space.
#[derive(Clone, Debug, Default)]
struct Spy(Arc<Mutex<String>>);

impl Selection for Spy {
    fn select(&self, _: &Contest<'_>, parents: &mut [usize], _: &mut Generator) {
        self.0.lock().unwrap().push('s');
        parents.fill(1);
    }
}

impl Crossover for Spy {
    fn cross(&self, _: &[Gene], first: &mut [f64], second: &mut [f64], _: &mut Generator) {
        self.0.lock().unwrap().push('c');
        (first[0], second[0]) = (f64::NAN, 1e9);
    }
}

impl Mutation for Spy {
    fn mutate(&self, _: usize, _: Gene, _: f64, _: &mut Generator) -> f64 {
        self.0.lock().unwrap().push('m');
        f64::INFINITY
    }
}

fn ga_with_spy(spy: &Spy) -> Ga {
    Ga::new().selection(spy.clone()).crossover(spy.clone()).mutation(spy.clone()).generations(2)
}

#[test]
fn custom_operators_run_in_the_order_asked_for_and_cannot_leave_the_space() {
    let orders =
        [(Order::CrossoverFirst, "scmm", [5.0, 5.0]), (Order::MutationFirst, "smmc", [-5.0, 5.0])];
    for (order, calls, children) in orders {
        let spy = Spy::default();
        let ga =
            ga_with_spy(&spy).population(2).crossover_rate(1.0).mutation_rate(1.0).order(order);
        let mut run = ga.start(&cube(1)).unwrap();
        run.ask().unwrap();
        run.tell(&[1.0, 2.0]).unwrap();
        assert_eq!(run.ask().unwrap().concat(), children);
        assert_eq!(*spy.0.lock().unwrap(), calls);
    }
}

#[test]
fn operators_are_applied_at_their_rates() {
    let spy = Spy::default();
    let ga = ga_with_spy(&spy).population(20_000).crossover_rate(0.6).mutation_rate(0.02);
    ga.minimize(&Bounded::new(cube(25), sphere)).unwrap();
    let calls = |operator: char| spy.0.lock().unwrap().matches(operator).count();
    assert!(calls('c').abs_diff(6000) < 200 && calls('m').abs_diff(10_000) < 400);
}

/// Mutates the same value 40,000 times.
fn mutated_values(mutation: &dyn Mutation, gene: Gene, value: f64) -> Vec<f64> {
    let mut rng = Seed(1).rng();
    (0..40_000).map(|_| mutation.mutate(0, gene, value, &mut rng)).collect()
}

#[test]
fn mutations_have_the_sizes_that_they_state() {
    let mean_step = |mutation: &dyn Mutation| {
        mutated_values(mutation, Gene::Real(-5.0, 5.0), 0.0).iter().map(|x| x.abs()).sum::<f64>()
            / 4e4
    };
    assert!((mean_step(&Polynomial::new(18.0)) - 0.5).abs() < 0.01);
    assert!((mean_step(&Gaussian::new(0.1)) - (2.0 / std::f64::consts::PI).sqrt()).abs() < 0.01);
    assert!((mean_step(&Step::new([3.0])) - 1.5).abs() < 0.02);

    let widths = mutated_values(&Step::new([20.0]).absolute(), Gene::Integer(1, 300), 5.0);
    let fraction = |width| widths.iter().filter(|&&drawn| drawn == width).count() as f64 / 4e4;
    assert!(
        (fraction(15.0) - 2.0 / 41.0).abs() < 0.005 && (fraction(25.0) - 1.0 / 41.0).abs() < 0.005
    );
    assert!(widths.iter().all(|width| (0.0..=25.0).contains(width) && width.fract() == 0.0));
    assert!(!mutated_values(&Polynomial::new(20.0), Gene::Integer(0, 1), 1.0).contains(&1.0));
}

/// Crosses a parent of zeros with a parent of ones many times, and returns each first child.
fn first_children(crossover: &dyn Crossover) -> impl Iterator<Item = [f64; 4]> {
    let mut rng = Seed(1).rng();
    (0..10_000).map(move |_| {
        let mut first = [0.0; 4];
        let mut second = [1.0; 4];
        crossover.cross(cube(4).genes(), &mut first, &mut second, &mut rng);
        assert!(first.iter().zip(second).all(|(a, b)| (a + b - 1.0).abs() < 1e-12));
        first
    })
}

#[test]
fn shuffle_swaps_any_proper_subset() {
    let subsets: HashSet<_> =
        first_children(&Shuffle).map(|child| child.map(|x| x == 1.0)).collect();
    assert_eq!(subsets.len(), 14);
    assert!(!subsets.contains(&[true; 4]) && !subsets.contains(&[false; 4]));
}

#[test]
fn simulated_binary_spreads_as_published() {
    let crossover = SimulatedBinary::new(2.0);
    let moved = first_children(&crossover).flatten().filter(|&x| x != 0.0);
    let spreads: Vec<f64> = moved.map(|x| (1.0 - 2.0 * x).abs()).collect();
    assert!(spreads.len().abs_diff(20_000) < 400);
    for (spread, expected) in [(0.5, 0.0625), (1.0, 0.5), (2.0, 0.9375)] {
        let fraction =
            spreads.iter().filter(|&&drawn| drawn < spread).count() as f64 / spreads.len() as f64;
        assert!((fraction - expected).abs() < 0.01, "{fraction} lie below {spread}");
    }
}

#[test]
fn children_along_the_line_move_equally_in_all_genes() {
    let crossover = SimulatedBinary::new(2.0).along_line(1.0);
    assert!(first_children(&crossover).all(|child| child[0] != 0.0 && child == [child[0]; 4]));
}
