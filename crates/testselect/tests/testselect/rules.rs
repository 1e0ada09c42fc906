//! What runs whatever the goal.

use std::collections::HashMap;

use faultwise_testselect::{
    Caution, Change, Goal, Outcome, Predictor, Ranker, Reason, Request, TestResult,
};

use crate::{TINY, numbered, plan, results, selected, settled};

#[test]
fn nothing_is_left_out_without_a_goal() {
    let ranker = settled(&numbered(10));
    assert_eq!(plan(&ranker, &[], Goal::Everything).left_out().count(), 0);
    assert_eq!(plan(&ranker, &[], Goal::Share(0.2)).left_out().count(), 8);
    assert_eq!(plan(&ranker, &[], Goal::Seconds(3.5)).left_out().count(), 7);
    assert_eq!(plan(&ranker, &[], TINY).left_out().count(), 9);
}

#[test]
fn new_edited_and_red_tests_run_past_the_budget() {
    let tests = ["a.OldTest#x", "a.EditedTest#x", "a.RedTest#x"];
    let mut ranker = settled(&tests);
    ranker.learn(&Change::default(), &results(&tests, &["a.RedTest#x"]));
    let change = Change::new(["src/test/java/a/EditedTest.java"]);
    let request = Request::new(change).tests(tests.into_iter().chain(["a.NewTest#x"]));
    let plan = ranker.predict(&request.goal(TINY)).unwrap();
    assert_eq!(selected(&plan), ["a.EditedTest#x", "a.NewTest#x", "a.RedTest#x"]);
}

#[test]
fn an_edit_is_traced_to_its_tests_in_each_language() {
    let homes = [
        ("tests.unit.test_cart#test_adds[1]", "tests/unit/test_cart.py"),
        ("tests.test_user.TestLogin.TestTwice#test_it", "backend/tests/test_user.py"),
        ("tests.test_old.lower_case#test_it", "tests/test_old.py"),
        ("shop#index::tests::finds", "src/index.rs"),
        ("shop#store::tests::saves", "src/store/tests/mod.rs"),
        ("shop::test#works", "tests/test.rs"),
        ("shop::main#works", "tests/main.rs"),
        ("test_flat#test_it", "python/test_flat.py"),
        ("com.shop.PriceTest$Rounding#up", "core/src/test/java/com/shop/PriceTest.java"),
        ("org.spark.JoinSuite", "sql/src/test/scala/elsewhere/JoinSuite.scala"),
        ("shop#parser::tests::reads", "src/parser.rs"),
        ("shop#net::http::tests::gets", "crates/shop/src/net/http/tests.rs"),
        ("shop#lexer::test::case_1", "src/lexer/mod.rs"),
        ("shop#tests::at_root", "src/lib.rs"),
        ("shop::end-to-end#orders", "tests/end-to-end.rs"),
        ("shop::cli#help::shows", "tests/cli/help.rs"),
        ("shop::bin/serve#listens", "src/bin/serve.rs"),
        ("example.com/shop/stock#TestTakes", "stock/take_test.go"),
        ("web/basket.test.ts#adds", "web/basket.test.ts"),
        ("QueueTest#Pops", "test/queue_test.cc"),
        ("tests/ui/casts.rs", "tests/ui/casts.rs"),
        ("Article#is valid", "spec/models/article_spec.rb"),
    ];
    let mut all = results(&homes.map(|(test, _)| test), &[]);
    all[homes.len() - 1].file = "./spec/models/article_spec.rb".into();
    let mut ranker = Ranker::new();
    ranker.learn(&Change::default(), &all);
    let edited = |path| -> Vec<String> {
        let tests = plan(&ranker, &[path], Goal::Everything).tests.into_iter();
        tests
            .filter(|test| matches!(test.reason, Reason::Edited { .. }))
            .map(|test| test.name)
            .collect()
    };
    for (test, path) in homes {
        assert!(edited(path).contains(&test.into()), "{path}");
        assert!(edited(path).len() == 1 || path == "src/lib.rs", "{path}: {:?}", edited(path));
    }
    assert_eq!(edited("docs/shop.md"), [""; 0]);
}

#[test]
fn an_edit_is_traced_to_a_test_that_moved() {
    let mut ranker = Ranker::new();
    for file in ["spec/old.rb", "spec/new.rb"] {
        let result = TestResult::new("Article#saves", Outcome::Passed, 1.0);
        ranker.learn(&Change::default(), &[TestResult { file: file.into(), ..result }]);
        assert_eq!(
            plan(&ranker, &[file], TINY).tests[0].reason,
            Reason::Edited { path: file.into() }
        );
    }
}

#[test]
fn the_failure_of_a_whole_class_makes_its_tests_run() {
    let tests = ["a.B#m", "a.B$Inner#m", "a.BC#m", "t.test_a#x", "t.test_a.TestK#x", "t.test_ab#x"];
    for (ran, whole, red) in [
        (&["a.B"][..], "a.B", &tests[..2]),
        (&["a.B#m", "a.B"], "a.B", &tests[..2]),
        (&["t.test_a"], "t.test_a", &tests[3..5]),
    ] {
        let mut ranker = settled(&tests);
        ranker.learn(&Change::default(), &results(ran, &[whole]));
        assert_eq!(selected(&plan(&ranker, &[], TINY)), red);
        ranker.learn(&Change::default(), &results(&tests, &[]));
        assert!(plan(&ranker, &[], TINY).tests.iter().all(|test| !test.reason.always_runs()));
    }
}

#[test]
fn a_test_that_is_named_like_a_class_keeps_its_failure() {
    let tests = ["Queue", "Queue#pops", "Stack"];
    let mut ranker = settled(&tests);
    ranker.learn(&Change::default(), &results(&tests, &["Queue"]));
    assert_eq!(selected(&plan(&ranker, &[], TINY)), tests[..2]);
}

#[test]
fn a_failure_is_not_forgotten_when_another_branch_passes() {
    let tests = numbered(10);
    let (mut ranker, on) = (settled(&tests), |branch| Change::default().on_branch(branch));
    let is_red = |ranker: &Ranker, branch| {
        let plan = ranker.predict(&Request::new(on(branch))).unwrap();
        plan.tests.iter().any(|test| test.reason == Reason::JustFailed)
    };
    ranker.learn(&on("topic"), &results(&tests, &["t4"]));
    ranker.learn(&on("main"), &results(&tests, &[]));
    ranker.learn(&on("topic"), &[TestResult::new("t4", Outcome::Skipped, 0.0)]);
    assert!(is_red(&ranker, "topic") && !is_red(&ranker, "main"));
    ranker.learn(&on("topic"), &results(&tests, &[]));
    assert!(!is_red(&ranker, "topic"));
}

#[test]
fn a_test_that_did_not_run_stays_red() {
    let tests = numbered(10);
    let mut ranker = settled(&tests);
    ranker.learn(&Change::default(), &results(&tests, &["t0"]));
    ranker.learn(&Change::default(), &results(&tests[1..], &[]));
    assert_eq!(selected(&plan(&ranker, &[], TINY)), ["t0"]);
}

#[test]
fn everything_runs_for_a_build_file_or_a_short_history() {
    let tests = numbered(10);
    let ranker = settled(&tests);
    for path in [
        "Cargo.lock",
        "a/pom.xml",
        "make/flags.mk",
        "requirements/dev.txt",
        "web/package-lock.json",
        "t/conftest.py",
    ] {
        let plan = plan(&ranker, &["README.md", path], TINY);
        assert_eq!(
            (plan.left_out().count(), plan.caution),
            (0, Some(Caution::BuildFile(path.into())))
        );
    }
    assert_eq!(plan(&ranker, &[], Goal::Confidence(0.95)).caution, Some(Caution::FewFailures(0)));
    let mut young = Ranker::new();
    young.learn(&Change::default(), &results(&tests, &[]));
    assert_eq!(plan(&young, &[], TINY).caution, Some(Caution::FewBuilds(1)));
}

#[test]
fn no_test_is_left_out_for_more_than_fifty_builds() {
    let tests = numbered(100);
    for listed in [false, true] {
        let (mut ranker, mut last_runs) = (settled(&tests), HashMap::new());
        for build in 1..200 {
            let request = Request::default().goal(TINY);
            let plan =
                ranker.predict(&if listed { request.tests(&tests) } else { request }).unwrap();
            let ran: Vec<_> =
                tests.iter().filter(|it| plan.left_out().all(|out| out.name != **it)).collect();
            assert!(ran.len() < 20, "the overdue tests are spread out");
            last_runs.extend(ran.iter().map(|&test| (test, build)));
            ranker.learn(&Change::default(), &results(&ran, &[]));
            assert!(tests.iter().all(|test| build - last_runs.get(test).unwrap_or(&0) <= 50));
        }
    }
}

#[test]
fn runners_lists_are_matched_to_their_reports() {
    let known = [
        "shop::cli#help::shows",
        "tests.test_a.TestB#test_c[x::y/z.py]",
        "a.BTest#m",
        "ctest name",
    ];
    let listed = [
        "shop::cli help::shows",
        "tests/test_a.py::TestB::test_c[x::y/z.py]",
        "a.BTest.m",
        "ctest name",
    ];
    let request = Request::default().tests(listed.into_iter().chain(listed));
    let plan = settled(&known).predict(&request).unwrap();
    assert_eq!(plan.tests.len(), 4);
    for test in &plan.tests {
        assert_eq!(
            listed[known.iter().position(|it| *it == test.name).unwrap()],
            test.listed_name()
        );
    }
}
