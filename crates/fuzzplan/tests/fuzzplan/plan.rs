//! Tests of the planner on simulated targets, and of its stored form.

use faultwise_core::strategies::damaged;
use faultwise_fuzzplan::strategies::{planning, seeded};
use faultwise_fuzzplan::{Goal, Planner, Planning, Seed, model_file};
use proptest::prelude::{prop_assert, prop_assert_eq, proptest};
use rand::RngExt;

use crate::simulate;

const VERSION_1: &str = include_str!("../stored/planner-1.json");

/// Returns a planner whose choices have these numbers of options.
fn planner_with_sizes(sizes: &[usize], seed: u64) -> Planner {
    let mut planning = Planning::new().seed(seed);
    for (index, &size) in sizes.iter().enumerate() {
        planning = planning.choice(index.to_string(), 0..size);
    }
    planning.start().unwrap()
}

/// Runs trials whose findings depend on their options, and returns those options.
fn run_trials(planner: &mut Planner, trials: usize) -> Vec<Vec<usize>> {
    let step = |number: usize| {
        let trial = planner.ask();
        planner.tell(&trial, (number % (1 + 7 * trial[0])).to_string()).unwrap();
        trial.options().to_vec()
    };
    (0..trials).map(step).collect()
}

#[test]
fn the_planner_finds_the_one_pair_with_many_findings() {
    let mut planner = planner_with_sizes(&[8, 8, 3], 1);
    let mut rng = Seed(1).derive(1).rng();
    for _ in 0..4000 {
        let trial = planner.ask();
        let kinds = if trial.options()[..2] == [2, 5] { 500 } else { 3 };
        planner.tell(&trial, rng.random_range(0..kinds).to_string()).unwrap();
    }
    // Uniform choice gives that pair 62 trials.
    assert!(planner.findings() > 350, "{}", planner.findings());
}

#[test]
fn the_planner_moves_on_from_a_failure_that_is_no_longer_new() {
    let mut planner = planner_with_sizes(&[5], 2);
    let share_after_crashes = |planner: &mut Planner, crash: fn(usize) -> String| {
        for number in 0..1500 {
            let trial = planner.ask();
            planner
                .tell(&trial, if trial[0] == 3 { crash(number) } else { String::new() })
                .unwrap();
        }
        planner.shares()[0][3]
    };
    assert!(share_after_crashes(&mut planner.clone(), |number| number.to_string()) > 0.8);
    assert!(share_after_crashes(&mut planner, |_| "the same".into()) < 0.25);
}

#[test]
fn the_planner_keeps_exploring_and_follows_a_target_that_changes() {
    let mut planner = planner_with_sizes(&[6, 4], 3);
    let mut rng = Seed(3).derive(1).rng();
    for (best, trials) in [([1, 2], 3000), ([4, 0], 6000)] {
        for _ in 0..trials {
            let trial = planner.ask();
            planner
                .tell_hit(&trial, rng.random_bool(if trial.options() == best { 0.3 } else { 0.02 }))
                .unwrap();
        }
        let combinations = planner.top_combinations(24);
        let (top_trial, top_share) = &combinations[0];
        let (_, min_share) = combinations[23];
        assert!(top_trial.options() == best && *top_share > 0.8, "{combinations:?}");
        assert!(min_share >= 0.1 / 24.0 - 1e-12);
    }
}

#[test]
fn among_millions_of_combinations_the_network_finds_the_choices_that_act_together() {
    let mut planner = planner_with_sizes(&[6; 9], 4);
    let mut rng = Seed(4).derive(1).rng();
    let mut late_hits = 0;
    for number in 0..15000 {
        let trial = planner.ask();
        // No option is better than another on its own.
        let hit = rng.random_bool(if trial[2] == trial[7] { 0.5 } else { 0.02 });
        planner.tell_hit(&trial, hit).unwrap();
        late_hits += usize::from(hit && number >= 5000);
    }
    assert!(late_hits > 400, "{late_hits}");
}

#[test]
fn a_log_gives_a_plan_for_hits_or_for_new_findings() {
    // Option 0 has the most hits, but all with the same signature.
    let log = simulate(3000, 5, |trial, rng| {
        let a = rng.random_range(0..3);
        ([a, rng.random_range(0..2)], rng.random_bool([0.5, 0.1, 0.01][a]), trial * a)
    });
    let best_option = |goal: Goal| {
        let planner =
            Planning::new().choice("A", ["0", "1", "2", "untried"]).resume(&log, &goal).unwrap();
        assert!(planner.trials() == 3000 && planner.shares()[0][3] >= 0.025 - 1e-12);
        let (trial, _) = &planner.top_combinations(1)[0];
        trial[0]
    };
    let goal: Goal = "goal=yes".parse().unwrap();
    assert_eq!(best_option(goal.clone()), 0);
    assert_ne!(best_option(goal.distinct_by("state")), 0);
}

#[test]
fn bad_settings_and_mismatched_trials_are_refused() {
    let one = || Planning::new().choice("a", ["x"]);
    for (planning, message) in [
        (Planning::new(), "no choices"),
        (one().choice("b", [""; 0]), r#""b" has no options"#),
        (one().choice("a", ["y"]), r#""a" occurs twice"#),
        (one().choice("b", ["y", "y"]), r#""y" occurs twice"#),
        (one().choice("b", 0..1025), "the limit is 1024"),
        (one().exploration(f64::NAN), "exploration"),
    ] {
        assert!(planning.start().unwrap_err().to_string().contains(message), "{message}");
    }
    let mut planner = planner_with_sizes(&[2], 0);
    let larger = planner_with_sizes(&[3], 0);
    assert!(planner.tell(&larger.trial(&["2"]).unwrap(), "x").is_err());
    assert!(planner.trial(&["2"]).is_err() && planner.trial(&[]).is_err());
    assert_eq!((planner.trials(), planner.findings()), (0, 0));
}

#[test]
fn a_planner_of_version_1_opens() {
    let mut planner: Planner = model_file::from_bytes(VERSION_1.as_bytes()).unwrap();
    assert_eq!((planner.trials(), planner.findings()), (20, 2));
    let trial = planner.trial(&["grammar", "flip"]).unwrap();
    assert_eq!(
        ["crash", "hang"].map(|finding| planner.tell(&trial, finding).unwrap()),
        [false, true]
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_loaded_planner_continues_like_the_saved_one(planning in planning(1..=7), before in 0..1300_usize) {
        let mut planner = planning.start().unwrap();
        run_trials(&mut planner, before);
        let mut loaded: Planner = model_file::from_bytes(&model_file::to_bytes(&planner).unwrap()).unwrap();
        prop_assert_eq!(run_trials(&mut loaded, 300), run_trials(&mut planner, 300));
        for shares in planner.shares() {
            prop_assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_planner_is_refused_or_works(file in damaged([VERSION_1])) {
        if let Ok(mut planner) = model_file::from_bytes::<Planner>(&file) {
            prop_assert_eq!(run_trials(&mut planner, 40).len(), 40);
            prop_assert!(model_file::to_bytes(&planner).is_ok());
        }
    }
}
