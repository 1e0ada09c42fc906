//! Tests that each method solves the kind of problem it is meant for. The comparison with other
//! libraries is a benchmark.

use faultwise_evo::Gene::{Integer, Real};
use faultwise_evo::{Bounded, CmaEs, De, Optimizer, Stop};

use crate::{cube, problem, sphere};

/// An ellipsoid with condition number 1e6. A Householder reflection turns its axes away from the
/// coordinate axes.
fn rotated_ellipsoid(x: &[f64]) -> f64 {
    let n = x.len() as f64;
    let shift = 2.0 * x.iter().map(|x| x - 1.0).sum::<f64>() / n;
    x.iter()
        .enumerate()
        .map(|(i, x)| 1e6_f64.powf(i as f64 / (n - 1.0)) * (x - 1.0 - shift).powi(2))
        .sum()
}

/// Rastrigin's function has a local minimum near every integer point, and its global one at 0.
fn rastrigin(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x + 10.0 * (1.0 - (std::f64::consts::TAU * x).cos())).sum()
}

#[test]
fn cma_es_learns_a_rotated_ellipsoid() {
    let valley = Bounded::new(cube(10), rotated_ellipsoid);
    for seed in 0..5 {
        let best =
            CmaEs::new().seed(seed).target(1e-8).evaluations(5000).minimize(&valley).unwrap();
        assert_eq!(best.stop, Stop::Target);
    }
}

#[test]
fn cma_es_converges_and_restarts_escape_local_minima() {
    let multimodal = Bounded::new(cube(4), rastrigin);
    let cma_es = CmaEs::new().target(1e-8).evaluations(200_000);
    let without_restarts = cma_es.clone().restarts(0).minimize(&multimodal).unwrap();
    assert!(without_restarts.stop == Stop::Converged && without_restarts.value > 0.9);
    assert_eq!(cma_es.minimize(&multimodal).unwrap().stop, Stop::Target);
}

#[test]
fn cma_es_leaves_an_integer_plateau_that_it_starts_frozen_on() {
    let stairs = problem([Integer(-20, 20), Real(-5.0, 5.0), Integer(0, 1)], sphere);
    let frozen = CmaEs::new().start_at([-9.0, 1.0, 0.0]).spread(1e-6).restarts(0);
    assert_eq!(frozen.target(1e-8).minimize(&stairs).unwrap().stop, Stop::Target);
}

#[test]
fn cma_es_resolves_a_small_optimum_in_a_wide_range() {
    let wide = problem([Real(-1e9, 1e9), Real(0.0, 1e6)], sphere);
    assert_eq!(CmaEs::new().target(1e-16).minimize(&wide).unwrap().stop, Stop::Target);
}

#[test]
fn differential_evolution_adapts_to_a_separable_multimodal_function() {
    for de in [De::new(), De::jde()] {
        let best = de.target(1e-8).evaluations(30_000).minimize(&Bounded::new(cube(10), rastrigin));
        assert_eq!(best.unwrap().stop, Stop::Target);
    }
}
