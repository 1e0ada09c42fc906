//! Tests of converting JUnit reports to results, and of which tests their failures cause to run.

use faultwise_testselect::junit::Report;
use faultwise_testselect::{
    Caution, Input, Outcome, Predictor, Request, Store, Submission, TestResult,
};

use crate::{
    TINY_BUDGET, fixture, plan, results, selected, trained_on, trained_on_passes, unrelated_change,
};

fn report(suites: &str) -> Report {
    let xml = format!("<testsuites>{suites}</testsuites>");
    Report::read(Input::new("junit.xml", xml.as_bytes()).unwrap()).unwrap()
}

fn read(suites: &str) -> Vec<TestResult> {
    TestResult::from_junit(&report(suites))
}

fn names(results: &[TestResult]) -> Vec<&str> {
    results.iter().map(|result| result.name.as_str()).collect()
}

fn suite(name: &str, content: &str) -> String {
    format!("<testsuite name='{name}'>{content}</testsuite>")
}

#[test]
fn real_reports_give_one_result_for_each_test() {
    for (file, test, outcome) in [
        ("pytest-reruns.xml", "test_ledger#test_passes", Outcome::Passed),
        ("pytest-reruns.xml", "test_ledger#test_flaky", Outcome::Flaky),
        ("pytest-reruns.xml", "test_ledger#test_always_fails", Outcome::Failed),
        ("pytest-reruns.xml", "test_ledger#test_fails_then_teardown_error", Outcome::Failed),
        ("ctest.xml", "disabled", Outcome::Skipped),
        ("ctest.xml", "skips", Outcome::Skipped),
        ("ctest.xml", "missing_program", Outcome::Failed),
    ] {
        let mut results =
            TestResult::from_junit(&Report::open(fixture("junit").join(file)).unwrap());
        results.retain(|result| result.name == test);
        assert_eq!(results.len(), 1, "{test}");
        assert_eq!(results[0].outcome, outcome, "{test}");
    }
}

#[test]
fn the_failure_of_a_whole_class_is_named_after_it() {
    for (class, name, message, expected) in [
        ("a.B", "a.B", "", "a.B"),
        ("a.B", "", "", "a.B#<suite>"),
        ("a.B", "initializationError", "", "a.B#<suite>"),
        ("a/b", "[setup failed]", "", "a/b#<suite>"),
        ("", "TestMain", "", "s#<suite>"),
        ("a.B", "(It is not a test it is a sbt.testing.SuiteSelector)", "", "a.B#<suite>"),
        ("a.B", "@BeforeClass setUp", "", "a.B#<suite>"),
        ("", "a.b", "collection failure", "a.b#<suite>"),
        ("x", "tax &quot;before all&quot; hook", "", "s#<suite>"),
        ("Test suite failed to run", "tax.test.js", "", "s#<suite>"),
        ("@setup-script:db", "db", "", "s#<suite>"),
    ] {
        let case = format!(
            "<testcase classname='{class}' name='{name}'><error message='{message}'/></testcase>"
        );
        let results = read(&suite("s", &format!("{case}<testcase/>")));
        assert_eq!(results, [TestResult::new(expected, Outcome::Failed, 0.0)]);
    }
}

#[test]
fn a_setup_script_that_passes_is_not_a_test() {
    assert_eq!(read(&suite("s", "<testcase classname='@setup-script:db' name='db'/>")), []);
}

#[test]
fn tests_with_one_name_in_different_places_stay_apart() {
    let case = "<testcase classname='spec' name='adds'/>";
    let nested = suite("tax", &suite("empty", case)) + &suite("mail", &suite("empty", case));
    assert_eq!(
        names(&read(&nested)),
        ["spec#adds <in tax > empty>", "spec#adds <in mail > empty>"]
    );

    let in_files = "<testcase name='adds' file='a.rb'/><testcase name='adds' file='b.rb'/>";
    assert_eq!(names(&read(&suite("s", in_files))), ["s#adds <in a.rb>", "s#adds <in b.rb>"]);

    let reports = [report(&suite("tax", case)), report(&suite("mail", case))];
    let results = TestResult::from_junit_reports(&reports).concat();
    assert_eq!(names(&results), ["spec#adds <in tax>", "spec#adds <in mail>"]);
}

#[test]
fn a_qualified_name_is_one_test_on_every_platform() {
    let cases = "<testcase classname='a.B' name='m'/><testcase classname='zip' name='zip'/>";
    let reports = [report(&suite("Linux", cases)), report(&suite("Darwin", cases))];
    assert_eq!(
        names(&TestResult::from_junit_reports(&reports).concat()),
        ["a.B#m", "zip", "a.B#m", "zip"]
    );
}

#[test]
fn node_and_jest_tests_with_one_title_stay_apart() {
    let node = "<testcase classname='test' name='adds'/>".repeat(2);
    assert_eq!(
        names(&read(&suite("tax", &suite("eu", &node)))),
        ["tax > eu#adds", "tax > eu#adds (2)"]
    );
    assert_eq!(names(&read(&suite("pytest", &node))), ["test#adds"]);
    let jest = "<testcase classname='tax adds' name='tax adds'/>".repeat(2);
    assert_eq!(names(&read(&suite("tax", &jest))), ["tax adds", "tax adds (2)"]);
}

#[test]
fn a_failure_in_a_partial_run_counts_for_the_tests_that_share_its_name() {
    let case = "<testcase classname='spec' name='adds'/>";
    let other = "<testcase classname='spec' name='other'/>";
    let mut ranker = trained_on(&read(&(suite("tax", case) + &suite("mail", case) + other)));
    ranker.learn(&unrelated_change(), &results(&["spec#adds"], &["spec#adds"]));
    let expected = ["spec#adds", "spec#adds <in mail>", "spec#adds <in tax>"];
    assert_eq!(selected(&plan(&ranker, &[], TINY_BUDGET)), expected);
}

#[test]
fn the_error_of_a_suite_makes_its_tests_run() {
    let tests = ["a.B#m", "a.B#n", "a.C#m", "a.D#m"];
    for failed_suite in [
        "<testsuite name='a.B'><failure/></testsuite>",
        "<testsuite name='a.B' tests='0' errors='1'/>",
        "<testsuite name='any'><testcase classname='a.B' name='m'/><error/></testsuite>",
    ] {
        let mut ranker = trained_on_passes(&tests);
        ranker.learn(&unrelated_change(), &read(failed_suite));
        assert_eq!(selected(&plan(&ranker, &[], TINY_BUDGET)), tests[..2], "{failed_suite}");
    }
}

#[test]
fn everything_runs_once_after_a_suite_with_unknown_tests_failed() {
    let tests = ["a.B#m", "a.C#m"];
    let mut ranker = trained_on_passes(&tests);
    let on_topic = unrelated_change().on_branch("topic");
    let request = Request::new(on_topic.clone()).goal(TINY_BUDGET);
    ranker.learn(&on_topic, &read(&suite("Checkout", "<error/>")));
    let caution = Some(Caution::SuiteFailed("Checkout".into()));
    assert_eq!(plan(&ranker, &[], TINY_BUDGET).caution, caution);

    ranker.learn(&unrelated_change().on_branch("main"), &results(&tests, &[]));
    assert_eq!(ranker.predict(&request).unwrap().caution, caution);

    ranker.learn(&on_topic, &results(&tests, &[]));
    let plan = ranker.predict(&request).unwrap();
    assert_eq!((plan.caution, plan.tests.len()), (None, 2));
}

#[test]
fn a_suite_that_is_named_after_its_file_gives_the_file() {
    let results = read(&suite("web/tax.test.js", "<testcase classname='tax' name='adds'/>"));
    assert_eq!(results[0].file, "web/tax.test.js");
}

#[test]
fn a_qualified_name_in_different_files_of_two_reports_is_two_tests() {
    let reports = ["a/t.py", "b/t.py"].map(|file| {
        report(&suite("s", &format!("<testcase classname='a.t' name='m' file='{file}'/>")))
    });
    let results = TestResult::from_junit_reports(&reports).concat();
    assert_eq!(names(&results), ["a.t#m <in a/t.py>", "a.t#m <in b/t.py>"]);
}

#[test]
fn both_unicode_forms_of_a_name_are_one_test_unless_a_report_has_both() {
    let composed = "c#caf\u{e9}";
    let decomposed = "c#cafe\u{301}";
    for (first, second) in [(composed, decomposed), (decomposed, composed)] {
        let mut ranker = trained_on_passes(&[first]);
        ranker.learn(&unrelated_change(), &results(&[second], &[second]));
        assert_eq!(selected(&plan(&ranker, &[], TINY_BUDGET)), [first]);

        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::create(folder.path().join("tests.db")).unwrap();
        let builds = [("1", &[first][..], 1), ("2", &[second], 1), ("3", &[first, second], 2)];
        for (build, tests, count) in builds {
            let report = Submission::new(results(tests, &[]));
            store.record(build, &unrelated_change(), &[report]).unwrap();
            assert_eq!(store.history().unwrap().test_count(), count);
        }
    }
}

#[test]
fn captured_output_in_another_encoding_leaves_the_names_intact() {
    let start = "<testsuite><testcase classname='c' name='café'><system-out>";
    let xml =
        [start.as_bytes(), b"\x93d\xE9j\xE0\x94</system-out></testcase></testsuite>"].concat();
    let report = Report::read(Input::new("junit.xml", xml.as_slice()).unwrap()).unwrap();
    assert_eq!(names(&TestResult::from_junit(&report)), ["c#café"]);
}
