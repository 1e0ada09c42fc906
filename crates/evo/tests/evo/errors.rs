//! Tests that invalid settings and misuse give clear errors.

use faultwise_evo::ga::{Gaussian, Polynomial, SimulatedBinary, Tournament};
use faultwise_evo::{
    AskTell, Bounded, CmaEs, De, Ga, Gene, Search, Silent, Space, SpaceError, TellError,
};

use crate::{cube, for_each_optimizer, sphere};

#[track_caller]
fn assert_rejected(optimizer: impl Search, dimension: usize, message: &str) {
    let error = optimizer.search(&Bounded::new(cube(dimension), sphere), &Silent).unwrap_err();
    assert_eq!(error.to_string(), message);
}

#[test]
fn invalid_spaces_are_rejected() {
    assert_eq!(Space::new([]), Err(SpaceError::Empty));
    assert!(matches!(
        Space::new([Gene::Real(1.0, 0.0)]),
        Err(SpaceError::Reversed { gene: 0, .. })
    ));
    assert_eq!(
        Space::cube(usize::MAX, 0.0, 1.0),
        Err(SpaceError::TooManyGenes { most: 1_000_000 })
    );
}

#[test]
fn invalid_shared_settings_are_rejected() {
    for_each_optimizer!(|optimizer| {
        assert_rejected(optimizer().evaluations(0), 2, "evaluations is 0, but must be at least 1");
        assert_rejected(optimizer().generations(0), 2, "generations is 0, but must be at least 1");
        assert_rejected(
            optimizer().target(f64::NAN),
            2,
            "target is NaN, but must be a finite number",
        );
        let short = "starting point 0 has 1 coordinates, but the space has 2 genes";
        assert_rejected(optimizer().start_at([0.0]), 2, short);
        let outside = "starting point 0 has the value NaN, which gene 1 does not allow";
        assert_rejected(optimizer().start_at([0.0, f64::NAN]), 2, outside);
        let many = "population is 4000000000, but must be at most 1000000";
        assert_rejected(optimizer().population(4_000_000_000), 2, many);
        let large = "a population of 1000000 with 51 genes each has more than 50000000 numbers";
        assert_rejected(optimizer().population(1_000_000), 51, large);
    });
}

#[test]
fn invalid_method_settings_are_rejected() {
    assert_rejected(Ga::new().population(1), 2, "population is 1, but must be at least 2");
    assert_rejected(
        Ga::new().crossover_rate(1.5),
        2,
        "crossover_rate is 1.5, but must be from 0 to 1",
    );
    assert_rejected(
        Ga::new().mutation_rate(-1.0),
        2,
        "mutation_rate is -1, but must be from 0 to 1",
    );
    assert_rejected(
        Ga::gl2_dnn([1.0]),
        2,
        "the number of steps is 1, but must be 2, one for each gene",
    );
    let crowded = Ga::new().population(2).start_at([0.0]).start_at([1.0]).start_at([2.0]);
    assert_rejected(
        crowded,
        1,
        "population is 2, but must be at least the number of starting points, 3",
    );
    for ga in [
        Ga::new().selection(Tournament::new(0)),
        Ga::new().crossover(SimulatedBinary::new(-1.0)),
        Ga::new().crossover(SimulatedBinary::new(1.0).along_line(2.0)),
        Ga::new().mutation(Gaussian::new(0.0)),
        Ga::new().mutation(Polynomial::new(f64::NAN)),
        Ga::new().stretching(0.0, 0.9),
        Ga::new().stretching(1.0, 2.0),
    ] {
        assert!(ga.start(&cube(2)).is_err(), "{ga:?}");
    }
    assert_rejected(De::new().population(3), 2, "population is 3, but must be at least 4");
    assert_rejected(De::new().greed(2.0), 2, "greed is 2, but must be from 0 to 1");
    assert_rejected(
        CmaEs::new().spread(0.0),
        2,
        "spread is 0, but must be above 0 and at most 0.2",
    );
    let wide = "CMA-ES takes at most 5000 genes, not 5001: use differential evolution or the GA";
    assert_rejected(CmaEs::new(), 5001, wide);
}

#[test]
fn a_rejected_tell_changes_nothing() {
    for_each_optimizer!(|optimizer| {
        let mut run = optimizer().population(4).start(&cube(2)).unwrap();
        assert_eq!(run.tell(&[1.0; 4]), Err(TellError::NotAsked));
        assert!(run.minimum().is_err());
        let points = run.ask();
        assert_eq!(run.tell(&[1.0; 3]), Err(TellError::WrongCount { asked: 4, told: 3 }));
        assert_eq!(run.ask(), points);
        assert_eq!(run.tell(&[1.0; 4]), Ok(()));
        assert_eq!(run.tell(&[1.0; 4]), Err(TellError::NotAsked));
        assert_eq!(run.evaluations(), 4);
    });
}
