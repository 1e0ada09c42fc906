//! Tests of every optimizer on unusual spaces and objectives.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use faultwise_evo::Gene::{Categorical, Integer, Log, Real};
use faultwise_evo::{Bounded, EvoError, Optimizer, Stop, model_file};

use crate::{cube, for_each_optimizer, problem, sphere};

#[test]
fn mixed_genes_all_reach_their_optimum() {
    let genes = [
        Integer(1, 300),
        Integer(0, 1),
        Categorical(7),
        Log(1e-9, 1.0),
        Real(-5.0, 5.0),
        Real(2.0, 2.0),
    ];
    let costs = [1.0, 3.0, 0.5, 4.0, 0.0, 5.0, 2.0];
    let mixed = problem(genes, |x| {
        (x[0] - 42.0).abs()
            + x[1]
            + costs[x[2] as usize]
            + (x[3] / 1e-7).ln().powi(2)
            + sphere(&x[4..5])
    });
    for_each_optimizer!(|optimizer| {
        for seed in 0..5 {
            let best = optimizer().seed(seed).target(1e-3).minimize(&mixed).unwrap();
            assert_eq!(
                (best.stop, &best.point[..3], best.point[5]),
                (Stop::Target, &[42.0, 0.0, 4.0][..], 2.0)
            );
        }
    });
}

#[test]
fn an_optimum_on_the_bounds_is_found() {
    let slope = problem([Real(1.0, 5.0), Real(-3.0, 2.0), Log(1.0, 1e3), Integer(1, 99)], |x| {
        (x[0] - 1.0) + (2.0 - x[1]) + x[2].ln() + (99.0 - x[3])
    });
    for_each_optimizer!(|optimizer| {
        assert_eq!(optimizer().target(1e-8).minimize(&slope).unwrap().stop, Stop::Target);
    });
}

#[test]
fn one_gene_is_enough() {
    for_each_optimizer!(|optimizer| {
        for gene in [Real(-5.0, 5.0), Log(1e-3, 1e3), Integer(-500, 500), Categorical(40)] {
            assert!(
                optimizer().minimize(&problem([gene], sphere)).unwrap().value < 1e-4,
                "{gene:?}"
            );
        }
    });
}

#[test]
fn extreme_ranges_stay_finite_and_storable() {
    let huge = 1 << 53;
    let genes = [
        Real(-8e307, 8e307),
        Real(0.0, 1e-320),
        Log(1e-308, 1e308),
        Integer(-huge, huge),
        Categorical(1 << 30),
    ];
    let space = faultwise_evo::Space::new(genes).unwrap();
    for_each_optimizer!(|optimizer| {
        let mut run = optimizer().start(&space).unwrap();
        let outwards = |x: &[f64]| {
            assert!(space.contains(x));
            -x.iter().map(|x| x.abs().ln_1p()).sum::<f64>()
        };
        assert!(run.minimize(outwards).unwrap().point[0].abs() > 7e307);
        model_file::to_bytes(run.state()).unwrap();
    });
}

#[test]
fn a_small_discrete_space_ends_the_run_and_no_point_is_evaluated_twice() {
    for_each_optimizer!(|optimizer| {
        let unlimited = optimizer().time(Duration::MAX);
        let best = unlimited.minimize(&problem([Real(2.0, 2.0), Categorical(1)], sphere)).unwrap();
        assert_eq!((best.evaluations, best.stop), (1, Stop::Converged));
        let best = unlimited.minimize(&problem([Integer(-1, 2), Categorical(3)], sphere)).unwrap();
        assert_eq!((best.evaluations, best.stop, best.value), (12, Stop::Converged, 0.0));

        let seen = Mutex::new(HashSet::new());
        let no_repeats = problem([Integer(-7, 7); 3], |x| {
            assert!(seen.lock().unwrap().insert(format!("{x:?}")));
            sphere(x)
        });
        assert_eq!(unlimited.minimize(&no_repeats).unwrap().value, 0.0);
    });
}

#[test]
fn flat_failing_and_infinite_objectives_give_correct_results() {
    for_each_optimizer!(|optimizer| {
        let constant = |value: f64| {
            optimizer().evaluations(900).minimize(&Bounded::new(cube(3), move |_| value))
        };
        assert_eq!(constant(f64::NAN), Err(EvoError::NoValue { evaluations: 900 }));
        assert_eq!(constant(f64::INFINITY).unwrap().value, f64::INFINITY);
        assert_eq!(constant(f64::NEG_INFINITY).unwrap().stop, Stop::Target);
        assert_eq!(constant(7.0).unwrap().history.len(), 1);

        // The objective is NaN on more than 99% of the space.
        let island = |x: &[f64]| if sphere(x) < 1.5 { sphere(x) } else { f64::NAN };
        assert!(optimizer().minimize(&Bounded::new(cube(3), island)).unwrap().value < 1e-4);
    });
}

#[test]
fn the_scale_of_the_values_does_not_matter() {
    for_each_optimizer!(|optimizer| {
        let point = |scale: f64| {
            let scaled = Bounded::new(cube(3), move |x| scale * (1.0 + sphere(x)));
            optimizer().minimize(&scaled).unwrap().point
        };
        assert_eq!(point(2.0_f64.powi(-200)), point(2.0_f64.powi(200)));
    });
}

#[test]
fn a_starting_point_is_evaluated_first_and_searched_from() {
    let optimum = [4.9, -4.9, 4.9, -4.9, 4.9, -4.9];
    let needle = |x: &[f64]| {
        let distance = x.iter().zip(optimum).map(|(x, optimum)| (x - optimum).powi(2)).sum::<f64>();
        if distance < 9.0 { distance - 9.0 } else { sphere(x) }
    };
    let problem = Bounded::new(cube(6), needle);
    let start = optimum.map(|x| 0.9 * x);
    for_each_optimizer!(|optimizer| {
        let optimizer = optimizer().start_at(start).start_at([0.0; 6]);
        assert_eq!(optimizer.clone().evaluations(1).minimize(&problem).unwrap().point, start);
        assert!(optimizer.minimize(&problem).unwrap().value < -8.99);
    });
}
