//! JUnit reports against reference counts, and broken ones.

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

/// Checks the files that the folder's `expected.json` lists, and counts them.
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
        let wanted = ["tests", "failures", "errors", "skips", "flaky", "distinct"];
        let wanted = wanted.map(|count| expected[count].as_u64().unwrap() as usize);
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
}

#[test]
fn a_failure_keeps_its_words_and_a_case_its_suite() {
    let xml = r#"<testsuite name="outer" file="a.php"><testsuite><testcase name="a&#10;&amp;">
        <failure message="one">x &lt; <![CDATA[<y>]]></failure><system-out>noise</system-out>
        <error message="two">z</error></testcase></testsuite></testsuite>"#;
    let case = &read(xml).unwrap().cases[0];
    assert_eq!([&case.suite, &case.file, &case.name], ["outer", "a.php", "a\n&"]);
    assert_eq!([&case.message, &case.details], ["one\ntwo", "x < <y>\nz"]);
    assert_eq!(case.status, Status::Error);
}

#[test]
fn broken_reports_are_refused_with_the_place_and_the_cause() {
    let declared = "<!DOCTYPE t [<!ENTITY e 'text'>]>\n<testsuite>";
    for (xml, expected) in [
        ("", "line 1: it is no JUnit report"),
        ("ok 1 - adds", "line 1: it is no JUnit report"),
        ("<html/>", "line 1: it is no JUnit report: its root is <html>"),
        ("<testsuite>\n<testcase/>", "line 2: it is cut off"),
        ("<testsuite>\n<testcase></testsuite>", "line 2: the XML is broken"),
        ("<testsuite>\n\n<testcase time='soon'/>", "line 3: the time \"soon\""),
        ("<testsuite><testcase time='inf'/></testsuite>", "line 1: the time \"inf\""),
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
fn what_cases_inherit_counts_against_the_limit() {
    let xml = format!(
        "<testsuite name='{0}' file='{0}'>{1}",
        "x".repeat(4096),
        "<testcase/>".repeat(70_000)
    );
    assert!(read(&xml).unwrap_err().to_string().ends_with("the limit of 512 MiB"));
}

const PYTEST: &str = include_str!("../../../../fixtures/testselect/junit/pytest-reruns.xml");
const WHOLE: &str = "<testsuites><testsuite name='s'><testcase name='a&amp;' time='1,5'>\
    <failure message='m'><![CDATA[x]]>&#65;</failure></testcase></testsuite></testsuites>";

#[test]
fn a_report_cut_anywhere_is_refused() {
    assert!(read(WHOLE).is_ok());
    assert!((0..WHOLE.len()).all(|length| read(&WHOLE[..length]).is_err()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_report_is_read_or_refused(file in damaged([WHOLE, PYTEST])) {
        match Input::new("report.xml", &file[..]).and_then(Report::read) {
            Ok(report) => prop_assert!(report.cases.iter().all(|case| (0.0..1e9).contains(&case.seconds))),
            Err(error) => prop_assert!(error.file == "report.xml" && error.line.is_some()),
        }
    }
}
