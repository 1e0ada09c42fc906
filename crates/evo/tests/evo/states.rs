//! Tests of saved runs: old files still open, and damaged ones are either rejected or harmless.

use faultwise_core::strategies::damaged;
use faultwise_evo::Gene::{Categorical, Integer, Log, Real};
use faultwise_evo::model_file::{from_bytes, to_bytes};
use faultwise_evo::strategies::seeded;
use faultwise_evo::{AskTell, CmaEs, De, EvoError, Ga, Space, State, Stop};
use serde_json::{Value, json};

use crate::{cube, for_each_optimizer, sphere};

/// Checks that a saved run opens and continues. Each file was saved between ask and tell, after 12
/// evaluations of which some failed.
macro_rules! assert_opens {
    ($optimizer:expr, $file:literal) => {
        let state = from_bytes(include_bytes!(concat!("../states/", $file))).unwrap();
        let mut run = $optimizer.population(6).evaluations(600).resume(state).unwrap();
        let genes = [Real(-5.0, 5.0), Log(0.1, 10.0), Integer(-3, 4), Categorical(3)];
        assert_eq!(run.state().space().genes(), genes);
        assert_eq!((run.evaluations(), run.generations()), (12, 2));
        let (point, saved) = run.best().unwrap();
        assert_eq!(sphere(point), saved);
        let best = run.minimize(sphere).unwrap();
        assert!(best.stop == Stop::Evaluations && best.value < saved / 2.0);
    };
}

#[test]
fn files_of_version_1_open() {
    assert_opens!(Ga::new(), "ga-1.json");
    assert_opens!(De::new(), "de-1.json");
    assert_opens!(CmaEs::new(), "cma-es-1.json");
}

macro_rules! assert_damage_is_harmless {
    ($optimizer:expr, $file:literal) => {
        let sample = include_bytes!(concat!("../states/", $file));
        proptest::proptest!(seeded(1_000), |(file in damaged([sample]))| {
            let optimizer = $optimizer.population(6).evaluations(60);
            if let Some(mut run) = from_bytes(&file).ok().and_then(|state| optimizer.resume(state).ok()) {
                let space = run.state().space().clone();
                _ = run.minimize(|x| {
                    assert!(space.contains(x));
                    sphere(x)
                });
            }
        });
    };
}

#[test]
fn a_damaged_file_is_refused_or_runs_within_its_space() {
    assert_damage_is_harmless!(Ga::new(), "ga-1.json");
    assert_damage_is_harmless!(De::new(), "de-1.json");
    assert_damage_is_harmless!(CmaEs::new(), "cma-es-1.json");
}

#[test]
fn another_method_or_population_is_refused() {
    let bytes = to_bytes(De::new().start(&cube(2)).unwrap().state()).unwrap();
    let error = from_bytes::<State<Ga>>(&bytes).unwrap_err().to_string();
    assert_eq!(error, r#"it holds a model of kind "evo/de", where "evo/ga" was expected"#);
    let error = De::new().population(9).resume(from_bytes(&bytes).unwrap()).unwrap_err();
    assert_eq!(error, EvoError::PopulationMismatch { saved: 50, asked: 9 });
}

/// Returns copies of `value` that each have one part, at any depth, replaced, shortened or
/// lengthened.
fn edits(value: &Value) -> Vec<Value> {
    let mut edited = vec![
        json!(null),
        json!([]),
        json!(0),
        json!(5),
        json!(u64::MAX),
        json!(-1e308),
        json!("nan"),
    ];
    let mut add_parts = |index: &dyn serde_json::value::Index| {
        for part in edits(&value[index]) {
            let mut whole = value.clone();
            whole[index] = part;
            edited.push(whole);
        }
    };
    match value {
        Value::Object(fields) => {
            for key in fields.keys() {
                add_parts(key);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            add_parts(&0_usize);
            add_parts(&(items.len() - 1));
            edited.extend([json!(items[1..]), json!([&items[..], &items[..1]].concat())]);
        }
        _ => {}
    }
    edited
}

#[test]
fn an_edited_file_is_refused_or_runs_within_its_space() {
    for first in [Real(-5.0, 5.0), Integer(0, 90)] {
        let space = Space::new([first, Integer(-3, 4), Categorical(3)]).unwrap();
        for_each_optimizer!(|optimizer| {
            let mut run = optimizer().population(6).evaluations(14).start(&space).unwrap();
            run.minimize(sphere).unwrap();
            let longer = optimizer().population(6).evaluations(60);
            let mut run = longer.resume(run.state().clone()).unwrap();
            run.ask().unwrap();
            let mut refused = 0;
            let mut ran = 0;
            for edit in edits(&serde_json::to_value(run.state()).unwrap()) {
                let resumed =
                    serde_json::from_value(edit).ok().and_then(|state| longer.resume(state).ok());
                let Some(mut run) = resumed else {
                    refused += 1;
                    continue;
                };
                let space = run.state().space().clone();
                let best = run.minimize(|x| {
                    assert!(space.contains(x));
                    sphere(x)
                });
                assert!(space.contains(&best.unwrap().point));
                ran += 1;
            }
            assert!(refused > 200 && ran > 20, "{refused} refused, {ran} ran");
        });
    }
}
