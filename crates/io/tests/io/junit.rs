//! Tests of reading JUnit reports: reference counts, dialects, encodings and broken files.

use std::collections::HashSet;
use std::path::Path;

use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::junit::{Report, Status, Totals};
use faultwise_io::{Input, ReadError};
use proptest::prelude::*;
use serde_json::Value;

fn read(xml: &str) -> Result<Report, ReadError> {
    Report::read(Input::new("report.xml", xml.as_bytes())?)
}

/// Checks the files that the folder's `expected.json` lists, and returns their number.
fn check_folder(folder: &Path) -> usize {
    let expected = std::fs::read(folder.join("expected.json")).unwrap();
    let expected: serde_json::Map<String, Value> = serde_json::from_slice(&expected).unwrap();
    for (file, expected) in &expected {
        let report = Report::open(folder.join(file));
        if expected["invalid"] == true {
            assert!(report.unwrap_err().to_string().contains(file));
            continue;
        }
        let cases = report.unwrap().cases;
        let Totals { tests, failures, errors, skips, flaky, seconds, .. } = cases.iter().collect();
        let distinct: HashSet<_> = cases.iter().map(|case| (&case.class, &case.name)).collect();
        let keys = ["tests", "failures", "errors", "skips", "flaky", "distinct"];
        let wanted = keys.map(|key| expected[key].as_u64().unwrap() as usize);
        assert_eq!([tests, failures, errors, skips, flaky, distinct.len()], wanted, "{file}");
        assert!((seconds - expected["seconds"].as_f64().unwrap()).abs() < 1e-6, "{file}");
    }
    expected.len()
}

#[test]
fn our_reports_give_their_reference_counts() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/testselect/junit");
    assert_eq!(check_folder(&folder), 3);
}

#[test]
#[ignore = "needs FAULTWISE_DATA: other projects' JUnit reports"]
fn public_reports_give_their_reference_counts() {
    let data = std::env::var("FAULTWISE_DATA").unwrap();
    assert_eq!(check_folder(&Path::new(&data).join("testselect/public/junit")), 26);
}

#[test]
fn times_are_read_in_any_locale() {
    let seconds = |times: &[&str]| -> Vec<f64> {
        let cases: String = times.iter().map(|time| format!("<testcase time='{time}'/>")).collect();
        let report = read(&format!("<testsuite>{cases}</testsuite>")).unwrap();
        report.cases.iter().map(|case| case.seconds).collect()
    };
    assert_eq!(seconds(&["0,03", "1,234", "1.234,5", "-4", ""]), [0.03, 1.234, 1234.5, 0.0, 0.0]);
    assert_eq!(seconds(&["1,234", "1,234.56", "1e-3", "NaN"]), [1234.0, 1234.56, 0.001, 0.0]);
    assert_eq!(seconds(&["2.5s", "250 ms"]), [2.5, 0.25]);
    assert_eq!(seconds(&["n/a", "-", "?", "None", "Infinity", "1.7e12"]), [0.0; 6]);
}

#[test]
fn a_case_has_its_suite_and_the_text_of_its_failures() {
    let xml = r#"<testsuite name="outer" file="a.php"><testsuite><testcase name="a&#10;&amp;">
        <failure message="one">x &lt; <![CDATA[<y>]]></failure><system-out>noise</system-out>
        <error message="two">z</error></testcase></testsuite></testsuite>"#;
    let case = &read(xml).unwrap().cases[0];
    assert_eq!([&case.suite, &case.file, &case.name], ["outer", "a.php", "a\n&"]);
    assert_eq!([&case.message, &case.details], ["one\ntwo", "x < <y>\nz"]);
    assert_eq!(case.status, Status::Error);
}

/// Returns the status and the marked status of a report's only case.
fn statuses(attributes: &str, children: &str) -> [Status; 2] {
    let xml = format!(
        "<testsuite><testcase classname='t' name='t' {attributes}>{children}</testcase></testsuite>"
    );
    let case = &read(&xml).unwrap().cases[0];
    [case.status, case.marked_status]
}

#[test]
fn a_status_attribute_counts_without_a_child_element() {
    for (words, status) in [
        ("run passed OK Success completed", Status::Passed),
        ("notrun disabled pending Ignored untested", Status::Skipped),
        ("fail FAILED failure", Status::Failed),
        ("error errored broken timedout TIMEOUT crashed aborted panicked", Status::Error),
    ] {
        for word in words.split(' ') {
            assert_eq!(statuses(&format!("status='{word}'"), ""), [status; 2], "{word}");
            assert_eq!(statuses(&format!("result='{word}'"), ""), [status; 2], "{word}");
        }
    }
}

#[test]
fn an_unknown_status_is_reported_and_is_not_a_pass() {
    let report = read("<testsuite><testcase status='odd'/></testsuite>").unwrap();
    assert_eq!(report.cases[0].status, Status::Skipped);
    assert_eq!(report.unknown_statuses, ["odd"]);
}

#[test]
fn a_test_that_ctest_could_not_start_has_failed() {
    let not_run = |message| statuses("status='notrun'", &format!("<skipped message='{message}'/>"));
    for message in ["Required Files Missing", "Fixture dependency failed"] {
        assert_eq!(not_run(message), [Status::Error, Status::Skipped]);
    }
    for message in ["SKIP_RETURN_CODE=4", "SKIP_REGULAR_EXPRESSION_MATCHED"] {
        assert_eq!(not_run(message), [Status::Skipped; 2]);
    }
}

#[test]
fn a_failing_todo_has_not_failed() {
    for children in ["<skipped type='todo'/><failure/>", "<failure/><skipped type='todo'/>"] {
        assert_eq!(statuses("", children), [Status::Skipped, Status::Failed]);
    }
    assert_eq!(statuses("", "<skipped/><failure/>"), [Status::Failed; 2]);
}

#[test]
fn the_error_of_a_suite_counts_as_an_error_but_not_as_a_test() {
    let xml = "<testsuites errors='2'><testsuite name='a'><error message='m'/></testsuite>
        <testsuite name='b' errors='1'/><testsuite errors='1'><testcase/></testsuite></testsuites>";
    let cases = read(xml).unwrap().cases;
    let totals: Totals = cases.iter().collect();
    assert_eq!([totals.tests, totals.errors], [1, 2]);
    assert_eq!([&cases[0].name, &cases[0].message, &cases[1].name], ["a", "m", "b"]);
}

#[test]
fn classes_and_files_are_found_in_other_dialects() {
    let xml = "<testsuites><testsuite file='a.cy.js'/><testsuite><testcase class='A'/></testsuite>
        <testsuite file='b.cy.js'/><testsuite name='x'><testsuite name='y'>
        <testcase classname='test'/></testsuite></testsuite></testsuites>";
    let cases = read(xml).unwrap().cases;
    assert_eq!([&cases[0].class, &cases[0].file], ["A", "a.cy.js"]);
    assert_eq!([&cases[1].class, &cases[1].file], ["x > y", "b.cy.js"]);
}

#[test]
fn captured_output_affects_neither_the_report_nor_its_names() {
    for declaration in ["", "<?xml version='1.0' encoding='UTF-8'?>"] {
        let start =
            format!("{declaration}<testsuite><testcase name='é'><failure message='a&#0;&lt;'>");
        let xml =
            [start.as_bytes(), b"\xFF\xE9\0\x1B & </failure></testcase></testsuite>"].concat();
        let case = &Report::read(Input::new("f", xml.as_slice()).unwrap()).unwrap().cases[0];
        assert_eq!([&case.name, &case.message], ["é", "a\u{FFFD}<"]);
    }
}

#[test]
fn broken_reports_are_refused_with_the_place_and_the_cause() {
    let declared = "<!DOCTYPE t [<!ENTITY e 'text'>]>\n<testsuite>";
    for (xml, expected) in [
        ("", "line 1: it is not a JUnit report"),
        ("ok 1 - adds", "line 1: it is not a JUnit report"),
        ("<html/>", "line 1: it is not a JUnit report: its root is <html>"),
        ("<testsuite>\n<testcase/>", "line 2: it is cut off"),
        ("<testsuite>\n<testcase></testsuite>", "line 2: the XML is broken"),
        ("<testsuite>\n\n<testcase time='1.2.3'/>", "line 3: the time \"1.2.3\""),
        (&format!("{declared}&e;</testsuite>"), "line 2: it uses the entity &e;"),
        (
            &format!("{declared}<testcase name='&e;'/></testsuite>"),
            "line 2: an attribute is broken",
        ),
        (&"<testsuite>".repeat(101), "line 1: it nests deeper"),
    ] {
        let error = read(xml).unwrap_err().to_string();
        assert!(error.starts_with(&format!("report.xml, {expected}")), "{error}");
    }
}

#[test]
fn a_declared_encoding_counts_unless_the_file_was_saved_again() {
    let xml =
        "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='é'/></testsuite>";
    for bytes in [xml.chars().map(|letter| letter as u8).collect(), xml.as_bytes().to_vec()] {
        assert_eq!(Report::read(Input::new("f", &bytes[..]).unwrap()).unwrap().cases[0].name, "é");
    }
}

#[test]
fn text_that_cases_inherit_counts_against_the_limit() {
    let xml = format!(
        "<testsuite name='{0}' file='{0}'>{1}",
        "x".repeat(4096),
        "<testcase/>".repeat(70_000)
    );
    assert!(read(&xml).unwrap_err().to_string().ends_with("the limit of 512 MiB"));
}

const PYTEST: &str = include_str!("../../../../fixtures/testselect/junit/pytest-reruns.xml");
const SMALL_REPORT: &str = "<testsuites><testsuite name='s'><testcase name='a&amp;' time='1,5'>\
    <failure message='m'><![CDATA[x]]>&#65;</failure></testcase></testsuite></testsuites>";

#[test]
fn a_report_cut_anywhere_is_refused() {
    assert!(read(SMALL_REPORT).is_ok());
    assert!((0..SMALL_REPORT.len()).all(|length| read(&SMALL_REPORT[..length]).is_err()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_report_is_read_or_refused(file in damaged([SMALL_REPORT, PYTEST])) {
        match Input::new("report.xml", &file[..]).and_then(Report::read) {
            Ok(report) => prop_assert!(report.cases.iter().all(|case| (0.0..1e9).contains(&case.seconds))),
            Err(error) => prop_assert!(error.file == "report.xml" && error.line.is_some()),
        }
    }
}
