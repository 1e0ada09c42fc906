//! Tests of which tests a changed file causes to run.

use faultwise_testselect::{
    Caution, Change, Goal, Outcome, Plan, Predictor, Ranker, Reason, Request, TestResult,
};

use crate::{TINY_BUDGET, numbered_tests, plan, results, selected, trained_on, trained_on_passes};

fn edited_tests(plan: &Plan) -> Vec<&str> {
    let edited = plan.tests.iter().filter(|test| matches!(test.reason, Reason::Edited { .. }));
    edited.map(|test| test.name.as_str()).collect()
}

fn passed_in_file(name: &str, file: &str) -> TestResult {
    TestResult { file: file.into(), ..TestResult::new(name, Outcome::Passed, 1.0) }
}

#[test]
fn an_edit_is_traced_to_its_tests_in_each_language() {
    let tests_and_files = [
        ("tests.unit.test_cart#test_adds[1]", "tests/unit/test_cart.py"),
        ("tests.test_user.TestLogin.TestTwice#test_it", "backend/tests/test_user.py"),
        ("tests.test_old.lower_case#test_it", "tests/test_old.py"),
        ("tests.py3.12.test_new#test_it", "tests/py3.12/test_new.py"),
        ("tests.test_api.v2#test_it", "tests/test_api.v2.py"),
        ("tests.test_e\u{301}te\u{301}#test_it", "tests/test_été.py"),
        ("test_flat#test_it", "python/test_flat.py"),
        ("docs.guide.rst#guide.rst", "docs/guide.rst"),
        ("com.shop.PriceTest$Rounding#up", "core/src/test/java/com/shop/PriceTest.java"),
        ("org.spark.JoinSuite", "sql/src/test/scala/elsewhere/JoinSuite.scala"),
        ("Acceptance\\MailCest#sends", "tests/Acceptance/MailCest.php"),
        ("shop#index::tests::finds", "src/index.rs"),
        ("shop#store::tests::saves", "src/store/tests/mod.rs"),
        ("shop#parser::tests::reads", "src/parser.rs"),
        ("shop#net::http::tests::gets", "crates/shop/src/net/http/tests.rs"),
        ("shop#lexer::test::case_1", "src/lexer/mod.rs"),
        ("shop#tests::at_root", "src/lib.rs"),
        ("shop::test#works", "tests/test.rs"),
        ("shop::main#works", "tests/main.rs"),
        ("shop::end-to-end#orders", "tests/end-to-end.rs"),
        ("shop::cli#help::shows", "tests/cli/help.rs"),
        ("shop::bin/serve#listens", "src/bin/serve.rs"),
        ("example.com/shop/stock#TestTakes", "stock/take_test.go"),
        ("web/basket.test.ts#adds", "web/basket.test.ts"),
        ("auth/login.spec.ts#expires", "e2e/auth/login.spec.ts"),
        ("/ci/web/mail.test.ts#delivers", "web/mail.test.ts"),
        ("tests/ui/casts.rs", "tests/ui/casts.stderr"),
        ("Article#is valid", "spec/models/article_spec.rb"),
    ];
    let mut results = results(&tests_and_files.map(|(test, _)| test), &[]);
    *results.last_mut().unwrap() =
        passed_in_file("Article#is valid", "./spec/models/article_spec.rb");
    let ranker = trained_on(&results);
    for (test, file) in tests_and_files {
        let plan = plan(&ranker, &[file], TINY_BUDGET);
        let edited = edited_tests(&plan);
        assert_eq!(plan.caution, None);
        assert!(edited.contains(&test), "{file}");
        assert!(edited.len() == 1 || file == "src/lib.rs", "{file}: {edited:?}");
    }
}

#[test]
fn an_edit_is_traced_to_a_test_that_moved() {
    let mut ranker = Ranker::new();
    for file in ["spec/old.rb", "spec/new.rb"] {
        ranker.learn(&Change::default(), &[passed_in_file("Article#saves", file)]);
        assert_eq!(edited_tests(&plan(&ranker, &[file], Goal::Everything)), ["Article#saves"]);
    }
}

#[test]
fn a_test_file_whose_tests_are_unknown_runs_everything() {
    let ranker =
        trained_on_passes(&["Tax rounds", "QueueTest#Pops", "tests.test_a#b", "a.BTest#m"]);
    for path in [
        "src/tax.test.js",
        "web/tax.spec.tsx",
        "src/__tests__/tax.js",
        "lib/tax_spec.rb",
        "features/tax.feature",
        // The file may have other suites beside QueueTest.
        "queue_test.cc",
        "tests/helpers.py",
        "tests/common/mod.rs",
        "src/test/java/a/Base.java",
        "Shop.Tests/Builders.cs",
        "tests/data/input.txt",
        "testdata/prices.json",
        "tests/expected.md",
        "tests/fixtures/docs/index.md",
        "tests/fixtures/docs/logo.png",
        "tests/fixtures/proj/README.md",
        "tests/fixtures/proj/tests/README.md",
        "tests/fixtures/LICENSE",
        "golden/cart.txt",
    ] {
        let plan = plan(&ranker, &[path], TINY_BUDGET);
        assert_eq!(plan.caution, Some(Caution::UntracedTestFile(path.into())));
        assert_eq!(plan.left_out().count(), 0);
    }
}

#[test]
fn a_build_file_of_any_ecosystem_runs_everything() {
    let ranker = trained_on_passes(&numbered_tests(10));
    let paths = "Cargo.lock build.rs .cargo/config.toml a/pom.xml build.gradle.kts buildSrc/Versions.kt \
        project/Dependencies.scala make/flags.mk CMakeLists.txt Justfile requirements/dev.txt \
        t/conftest.py noxfile.py web/package-lock.json vitest.config.mts karma.conf.js .mocharc.cjs \
        jest.setup.js tsconfig.base.json phpunit.xml.dist .rspec pubspec.yaml mix.exs Package.swift \
        flake.nix .env.test .github/workflows/ci.yml vendor/zlib data/words.txt settings.unheard-of";
    for path in paths.split_whitespace() {
        let plan = plan(&ranker, &[path], TINY_BUDGET);
        assert_eq!(plan.caution, Some(Caution::BuildFile(path.into())));
        assert_eq!(plan.left_out().count(), 0);
    }
}

#[test]
fn documents_and_product_code_make_no_test_run() {
    let ranker = trained_on_passes(&["tests.test_cart#a", "shop.CartTest#b", "tests#c"]);
    let paths = "docs/tests.md tests.rst docs/CartTest.md docs/tests/test_cart.html tests/README.md LICENSE \
        docs/requirements.md src/latest.py src/config.js src/main/java/spec/ColumnSpec.java ui/logo.png";
    for path in paths.split_whitespace() {
        let plan = plan(&ranker, &[path], TINY_BUDGET);
        assert_eq!(plan.caution, None);
        assert!(edited_tests(&plan).is_empty(), "{path}");
    }
}

#[test]
fn an_unknown_change_runs_everything() {
    let request = Request::default().goal(TINY_BUDGET);
    let plan = trained_on_passes(&numbered_tests(10)).predict(&request).unwrap();
    assert_eq!(plan.left_out().count(), 0);
    assert_eq!(plan.caution, Some(Caution::UnknownChange));
}

#[test]
fn an_edit_runs_the_tests_that_may_share_its_code() {
    let cases: [(&str, &[&str], &str); 3] = [
        (
            "tests/test_cart.py",
            &[
                "tests.test_cart.TestCart#test_total[1]",
                "tests.test_gift.TestGift#test_total[2]",
                "tests.test_gift.TestGift#test_wraps",
            ],
            "tests.test_mail.TestMail#test_sends",
        ),
        (
            "src/test/kotlin/shop/CartTest.kt",
            &["shop.CartTest#adds", "shop.CartTotalsTest$Tax#rounds"],
            "mail.MailTest#sends",
        ),
        ("tests/common/mod.rs", &["shop::it#common::t", "shop::it#orders"], "shop::api#gets"),
    ];
    for (path, affected, unaffected) in cases {
        let ranker = trained_on_passes(&[affected, &[unaffected]].concat());
        assert_eq!(selected(&plan(&ranker, &[path], TINY_BUDGET)), affected, "{path}");
    }
}

#[test]
fn a_file_with_a_similar_path_does_not_show_that_the_tests_are_known() {
    let path = "src/b/index.test.js";
    for other in ["index.test.js", "lib/b/index.test.js", "src/b/index.test.ts"] {
        let ranker = trained_on(&[passed_in_file("adds", other)]);
        let caution = plan(&ranker, &[path], TINY_BUDGET).caution;
        assert_eq!(caution, Some(Caution::UntracedTestFile(path.into())), "{other}");
    }
}

#[test]
fn untracked_data_counts_outside_the_places_for_output() {
    let inputs =
        ["src/report/page.html", "tests/cases/b.json", "tests/reports/junit.xml", "web/a.csv"];
    let outputs = ["test-results/a.xml", "tests/__pycache__/a.pyc", "web/junit.xml"];
    assert_eq!(Change::default().with_untracked(outputs.iter().chain(&inputs)).paths(), inputs);
}
