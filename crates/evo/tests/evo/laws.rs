//! What holds for any settings on any space.

use faultwise_core::conformance::check_search;
use faultwise_evo::model_file::{from_bytes, to_bytes};
use faultwise_evo::{AskTell, Seed, Space, strategies};
use proptest::prelude::*;

use crate::for_each_optimizer;

/// A bowl around a corner of the space, with failures, infinities and a plateau.
fn hostile(space: &Space, point: &[f64]) -> f64 {
    let units = space.genes().iter().zip(point).map(|(gene, &x)| gene.to_unit(x));
    match point.iter().fold(Seed(0), |seed, x| seed.derive(x.to_bits())).0 % 12 {
        0 => f64::NAN,
        1 => f64::INFINITY,
        2 => 0.5,
        _ => units.map(|unit| unit * unit).sum::<f64>() - 1.0,
    }
}

fn tell(run: &mut impl AskTell, space: &Space, points: &[Vec<f64>]) {
    let values: Vec<f64> = points.iter().map(|point| hostile(space, point)).collect();
    run.tell(&values).unwrap();
}

#[test]
fn every_optimizer_conforms() {
    for_each_optimizer!(|optimizer| {
        check_search(&optimizer().evaluations(1500)).unwrap();
    });
}

macro_rules! laws {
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
                    let (mut count, mut lowest) = (0, f64::NAN);
                    while let Some(points) = run.ask() {
                        prop_assert!(!points.is_empty() && points.iter().all(|x| space.contains(x)));
                        count += points.len() as u64;
                        lowest = points.iter().map(|x| hostile(&space, x)).fold(lowest, f64::min);
                        tell(&mut run, &space, &points);
                    }
                    prop_assert!(count <= budget && count == run.evaluations());
                    let expected = (!lowest.is_nan()).then_some(lowest);
                    prop_assert_eq!(run.best().map(|(point, _)| hostile(&space, point)), expected);
                }

                #[test]
                fn a_resumed_run_equals_an_unbroken_one(
                    optimizer in strategies::$strategy(),
                    space in strategies::space(1..=6),
                    first in 1..1500_u64,
                    more in 1..500_u64,
                    with_start in any::<bool>(),
                ) {
                    let start = space.sample(&mut Seed(first).rng());
                    let optimizer = if with_start { optimizer.start_at(start) } else { optimizer };
                    let objective = |x: &[f64]| hostile(&space, x);
                    let whole = optimizer.clone().evaluations(first + more);
                    let mut unbroken = whole.start(&space).unwrap();
                    let expected = unbroken.minimize(objective);

                    let mut run = optimizer.evaluations(first).start(&space).unwrap();
                    let _ = run.minimize(objective);
                    let reload = |bytes: Vec<u8>| whole.resume(from_bytes(&bytes).unwrap()).unwrap();
                    run = reload(to_bytes(run.state()).unwrap());
                    for _ in 0..3 {
                        let Some(points) = run.ask() else { break };
                        run = reload(to_bytes(run.state()).unwrap());
                        prop_assert_eq!(run.clone().ask(), Some(points.clone()));
                        tell(&mut run, &space, &points);
                    }
                    prop_assert_eq!(run.minimize(objective), expected);
                    prop_assert_eq!(to_bytes(run.state()).unwrap(), to_bytes(unbroken.state()).unwrap());
                }
            }
        }
    };
}

laws!(ga);
laws!(de);
laws!(cma_es);

proptest! {
    #![proptest_config(strategies::seeded(96))]

    #[test]
    fn the_best_member_never_worsens_under_elitism(ga in strategies::ga(), space in strategies::space(1..=6)) {
        let mut run = ga.generations(40).start(&space).unwrap();
        while let Some(points) = run.ask() {
            tell(&mut run, &space, &points);
            let best_member = run.population().map(|(_, value)| value).filter(|value| !value.is_nan()).reduce(f64::min);
            prop_assert_eq!(best_member, run.best().map(|(_, value)| value));
            prop_assert!(run.population().all(|(x, value)| hostile(&space, x).total_cmp(&value).is_eq()));
        }
    }
}
