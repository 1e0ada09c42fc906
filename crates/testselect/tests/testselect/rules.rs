//! Tests of the rules that make a test run whatever the budget or confidence.

use std::collections::HashMap;

use faultwise_testselect::{
    Caution, Change, Goal, Outcome, Predictor, Ranker, Reason, Request, TestResult,
};

use crate::{
    TINY_BUDGET, numbered_tests, plan, results, selected, trained_on_passes, unrelated_change,
};

#[test]
fn only_a_goal_leaves_tests_out() {
    let ranker = trained_on_passes(&numbered_tests(10));
    assert_eq!(plan(&ranker, &[], Goal::Everything).left_out().count(), 0);
    assert_eq!(plan(&ranker, &[], Goal::Share(0.2)).left_out().count(), 8);
    assert_eq!(plan(&ranker, &[], Goal::Seconds(3.5)).left_out().count(), 7);
    assert_eq!(plan(&ranker, &[], TINY_BUDGET).left_out().count(), 9);
}

#[test]
fn new_edited_and_failing_tests_run_past_the_budget() {
    let tests = ["b.OldTest#y", "a.EditedTest#x", "a.FailingTest#x"];
    let mut ranker = trained_on_passes(&tests);
    ranker.learn(&Change::default(), &results(&tests, &["a.FailingTest#x"]));
    let change = Change::new(["src/test/java/a/EditedTest.java"]);
    let request = Request::new(change).tests(tests.into_iter().chain(["a.NewTest#x"]));
    let plan = ranker.predict(&request.goal(TINY_BUDGET)).unwrap();
    assert_eq!(selected(&plan), ["a.EditedTest#x", "a.FailingTest#x", "a.NewTest#x"]);
}

#[test]
fn the_failure_of_a_whole_class_makes_its_tests_run() {
    let tests = ["a.B#m", "a.B$Inner#m", "a.BC#m", "t.test_a#x", "t.test_a.TestK#x", "t.test_ab#x"];
    for (reported, class, expected) in [
        (&["a.B"][..], "a.B", &tests[..2]),
        (&["a.B#m", "a.B"], "a.B", &tests[..2]),
        (&["t.test_a"], "t.test_a", &tests[3..5]),
    ] {
        let mut ranker = trained_on_passes(&tests);
        ranker.learn(&Change::default(), &results(reported, &[class]));
        assert_eq!(selected(&plan(&ranker, &[], TINY_BUDGET)), expected);
        ranker.learn(&Change::default(), &results(&tests, &[]));
        assert!(
            plan(&ranker, &[], TINY_BUDGET).tests.iter().all(|test| !test.reason.always_runs())
        );
    }
}

#[test]
fn a_test_that_is_named_like_a_class_keeps_its_failure() {
    let tests = ["Queue", "Queue#pops", "Stack"];
    let mut ranker = trained_on_passes(&tests);
    ranker.learn(&Change::default(), &results(&tests, &["Queue"]));
    assert_eq!(selected(&plan(&ranker, &[], TINY_BUDGET)), tests[..2]);
}

#[test]
fn a_failure_is_not_forgotten_when_another_branch_passes() {
    let tests = numbered_tests(10);
    let mut ranker = trained_on_passes(&tests);
    let on_branch = |branch| Change::default().on_branch(branch);
    let has_failure = |ranker: &Ranker, branch| {
        let plan = ranker.predict(&Request::new(on_branch(branch))).unwrap();
        plan.tests.iter().any(|test| test.reason == Reason::JustFailed)
    };
    ranker.learn(&on_branch("topic"), &results(&tests, &["t4"]));
    ranker.learn(&on_branch("main"), &results(&tests, &[]));
    ranker.learn(&on_branch("topic"), &[TestResult::new("t4", Outcome::Skipped, 0.0)]);
    assert!(has_failure(&ranker, "topic") && !has_failure(&ranker, "main"));
    ranker.learn(&on_branch("topic"), &results(&tests, &[]));
    assert!(!has_failure(&ranker, "topic"));
}

#[test]
fn a_failure_lasts_until_the_test_runs_again() {
    let tests = numbered_tests(10);
    let mut ranker = trained_on_passes(&tests);
    ranker.learn(&Change::default(), &results(&tests, &["t0"]));
    ranker.learn(&Change::default(), &results(&tests[1..], &[]));
    assert_eq!(selected(&plan(&ranker, &[], TINY_BUDGET)), ["t0"]);
}

#[test]
fn everything_runs_while_the_history_is_short() {
    let tests = numbered_tests(10);
    let caution = plan(&trained_on_passes(&tests), &[], Goal::Confidence(0.95)).caution;
    assert_eq!(caution, Some(Caution::FewFailures(0)));
    let mut ranker = Ranker::new();
    ranker.learn(&Change::default(), &results(&tests, &[]));
    assert_eq!(plan(&ranker, &[], TINY_BUDGET).caution, Some(Caution::FewBuilds(1)));
}

#[test]
fn no_test_is_left_out_for_more_than_fifty_builds() {
    let tests = numbered_tests(100);
    let unlisted = Request::new(unrelated_change()).goal(TINY_BUDGET);
    for request in [unlisted.clone(), unlisted.tests(&tests)] {
        let mut ranker = trained_on_passes(&tests);
        let mut last_runs = HashMap::new();
        for build in 1..200 {
            let plan = ranker.predict(&request).unwrap();
            let is_run = |name: &&String| plan.left_out().all(|test| test.name != **name);
            let ran: Vec<&String> = tests.iter().filter(is_run).collect();
            assert!(ran.len() < 20, "the overdue tests are spread over the builds");
            last_runs.extend(ran.iter().map(|&test| (test, build)));
            ranker.learn(&Change::default(), &results(&ran, &[]));
            assert!(tests.iter().all(|test| build - last_runs.get(test).unwrap_or(&0) <= 50));
        }
    }
}

#[test]
fn listed_names_are_matched_to_reported_names() {
    let reported_and_listed = [
        ("shop::cli#help::shows", "shop::cli help::shows"),
        ("tests.test_a.TestB#test_c[x::y/z.py]", "tests/test_a.py::TestB::test_c[x::y/z.py]"),
        ("test_é#test_a", "test_e\u{301}.py::test_a"),
        ("a.BTest#m", "a.BTest.m"),
        ("ctest name", "ctest name"),
    ];
    let ranker = trained_on_passes(&reported_and_listed.map(|(reported, _)| reported));
    let listed_twice = reported_and_listed.map(|(_, listed)| listed).repeat(2);
    let plan = ranker.predict(&Request::default().tests(listed_twice)).unwrap();
    assert_eq!(plan.tests.len(), reported_and_listed.len());
    for test in &plan.tests {
        assert!(reported_and_listed.contains(&(&test.name, test.listed_name())), "{test:?}");
    }
}
