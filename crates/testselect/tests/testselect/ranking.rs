//! Tests that each kind of evidence moves a test up in the order, and is given as the reason.

use faultwise_testselect::{
    Change, Goal, History, Outcome, Ranker, Reason, Replay, Seed, TestResult,
};
use rand::RngExt;

use crate::{numbered_tests, plan, results, trained_on_passes};

#[test]
fn a_name_helps_from_the_first_build() {
    let tests = ["a.UserStoreTest#saves", "a.PriceListTest#rounds", "a.MailQueueTest#sends"];
    let mut ranker = Ranker::new();
    ranker.learn(&Change::default(), &results(&tests, &[]));
    let first = &plan(&ranker, &["src/a/price_list.kt"], Goal::Everything).tests[0];
    assert_eq!(first.name, tests[1]);
    assert_eq!(first.reason, Reason::NamedLike { path: "src/a/price_list.kt".into() });
}

#[test]
fn a_file_is_tied_to_the_test_that_it_broke() {
    let tests = numbered_tests(30);
    let mut ranker = Ranker::new();
    let causes = [("db/schema.sql", "t3"), ("ui/theme.json", "t17")];
    for round in 0..12 {
        let (path, test) = causes[round % 2];
        ranker.learn(&Change::new([path]), &results(&tests, &[test]));
        ranker.learn(&Change::new(["docs/notes.md"]), &results(&tests, &[]));
    }
    for (path, test) in causes {
        assert_eq!(plan(&ranker, &[path], Goal::Everything).tests[0].name, test);
    }
}

#[test]
fn the_quicker_of_two_equally_risky_tests_comes_first() {
    let mut ranker = Ranker::new();
    let timed = [("slow", 60.0), ("quick", 0.0), ("medium", 2.0)];
    ranker.learn(
        &Change::default(),
        &timed.map(|(name, seconds)| TestResult::new(name, Outcome::Passed, seconds)),
    );
    let order = plan(&ranker, &[], Goal::Everything).tests;
    assert!(order.iter().map(|test| &test.name).eq(["quick", "medium", "slow"]));
    assert_eq!(order[0].reason, Reason::Quick);
}

#[test]
fn a_flaky_test_is_discounted() {
    let tests = numbered_tests(20);
    let mut ranker = trained_on_passes(&tests);
    for build in 0..30 {
        let mut results = results(&tests, if build % 6 == 2 { &["t0", "t1"] } else { &[] });
        if build % 2 == 1 {
            results[0].outcome = Outcome::Flaky;
        }
        ranker.learn(&Change::default(), &results);
    }
    let order = plan(&ranker, &[], Goal::Everything).tests;
    let flaky = order.iter().find(|test| test.name == "t0").unwrap();
    assert_eq!(order[0].name, "t1");
    assert_eq!(order[0].reason, Reason::Failures { failures: 5, runs: 35, since: 3 });
    assert!(flaky.flakiness > 0.5 && flaky.risk < order[0].risk / 3.0, "{flaky:?}");
}

/// Returns a history in which a change to a module usually breaks one of that module's tests.
fn modular_history(seed: u64) -> History {
    let tests = numbered_tests(100);
    let mut rng = Seed(seed).rng();
    let mut history = History::new();
    for build in 0..600 {
        let module = rng.random_range(0..10);
        let test_of_module = 10 * module + rng.random_range(0..10);
        let test = if rng.random_bool(0.8) { test_of_module } else { rng.random_range(0..100) };
        let failing = if build % 2 == 0 { vec![&*tests[test]] } else { Vec::new() };
        let path = format!("src/{}.c", char::from(b'a' + module as u8));
        history.push(build.to_string(), Change::new([path]), &results(&tests, &failing));
    }
    history
}

#[test]
fn a_confidence_is_met_even_without_full_runs() {
    for selected_only in [false, true] {
        let replay = Replay::new().goals([Goal::Confidence(0.9)]).selected_only(selected_only);
        let mut caught = 0.0;
        let mut time = 0.0;
        for seed in 0..8 {
            let saving = replay.run(&modular_history(seed)).unwrap().savings.remove(0);
            caught += saving.builds.share().unwrap() / 8.0;
            time += saving.time_share().unwrap() / 8.0;
        }
        assert!(caught > 0.87 && time < 0.8, "{caught} in {time}");
    }
}
