//! Properties that hold for any settings on any space.

use faultwise_core::conformance::check_search;
use faultwise_evo::model_file::{from_bytes, to_bytes};
use faultwise_evo::{AskTell, Seed, Space, strategies};
use proptest::prelude::*;

use crate::for_each_optimizer;

/// A quadratic bowl around a corner of the space. A hash of the point makes some values NaN,
/// infinite or constant.
fn difficult_objective(space: &Space, point: &[f64]) -> f64 {
    let units = space.genes().iter().zip(point).map(|(gene, &x)| gene.to_unit(x));
    match point.iter().fold(Seed(0), |seed, x| seed.derive(x.to_bits())).0 % 12 {
        0 => f64::NAN,
        1 => f64::INFINITY,
        2 => 0.5,
        _ => units.map(|unit| unit * unit).sum::<f64>() - 1.0,
    }
}

fn tell(run: &mut impl AskTell, space: &Space, points: &[Vec<f64>]) {
    let values: Vec<f64> = points.iter().map(|point| difficult_objective(space, point)).collect();
    run.tell(&values).unwrap();
}

#[test]
fn every_optimizer_conforms() {
    for_each_optimizer!(|optimizer| {
        check_search(&optimizer().evaluations(1500)).unwrap();
    });
}

macro_rules! property_tests {
    ($strategy:ident) => {
        mod $strategy {
            use super::*;

            proptest! {
                #![proptest_config(strategies::seeded(96))]

                #[test]
                fn bounds_and_budgets_hold(
                    optimizer in strategies::$strategy(),
                    space in strategies::space(1..=9),
                    budget in 1..2000_u64,
                ) {
                    let mut run = optimizer.evaluations(budget).start(&space).unwrap();
                    let mut count = 0;
                    let mut lowest = f64::NAN;
                    while let Some(points) = run.ask() {
                        prop_assert!(!points.is_empty() && points.iter().all(|x| space.contains(x)));
                        count += points.len() as u64;
                        lowest = points.iter().map(|x| difficult_objective(&space, x)).fold(lowest, f64::min);
                        tell(&mut run, &space, &points);
                    }
                    prop_assert!(count <= budget && count == run.evaluations());
                    let expected = (!lowest.is_nan()).then_some(lowest);
                    prop_assert_eq!(run.best().map(|(point, _)| difficult_objective(&space, point)), expected);
                }

                #[test]
                fn a_resumed_run_equals_an_uninterrupted_one(
                    optimizer in strategies::$strategy(),
                    space in strategies::space(1..=6),
                    first_budget in 1..1500_u64,
                    extra_budget in 1..500_u64,
                    with_start in any::<bool>(),
                ) {
                    let start = space.sample(&mut Seed(first_budget).rng());
                    let optimizer = if with_start { optimizer.start_at(start) } else { optimizer };
                    let objective = |x: &[f64]| difficult_objective(&space, x);
                    let full_budget = optimizer.clone().evaluations(first_budget + extra_budget);
                    let mut uninterrupted = full_budget.start(&space).unwrap();
                    let expected = uninterrupted.minimize(objective);

                    let mut run = optimizer.evaluations(first_budget).start(&space).unwrap();
                    let _ = run.minimize(objective);
                    let reload = |bytes: Vec<u8>| full_budget.resume(from_bytes(&bytes).unwrap()).unwrap();
                    run = reload(to_bytes(run.state()).unwrap());
                    for _ in 0..3 {
                        let Some(points) = run.ask() else { break };
                        run = reload(to_bytes(run.state()).unwrap());
                        prop_assert_eq!(run.clone().ask(), Some(points.clone()));
                        tell(&mut run, &space, &points);
                    }
                    prop_assert_eq!(run.minimize(objective), expected);
                    prop_assert_eq!(to_bytes(run.state()).unwrap(), to_bytes(uninterrupted.state()).unwrap());
                }
            }
        }
    };
}

property_tests!(ga);
property_tests!(de);
property_tests!(cma_es);

proptest! {
    #![proptest_config(strategies::seeded(96))]

    #[test]
    fn the_best_member_never_worsens_under_elitism(ga in strategies::ga(), space in strategies::space(1..=6)) {
        let mut run = ga.generations(40).start(&space).unwrap();
        while let Some(points) = run.ask() {
            tell(&mut run, &space, &points);
            let best_member = run.population().map(|(_, value)| value).filter(|value| !value.is_nan()).reduce(f64::min);
            prop_assert_eq!(best_member, run.best().map(|(_, value)| value));
            prop_assert!(run.population().all(|(x, value)| difficult_objective(&space, x).total_cmp(&value).is_eq()));
        }
    }
}
