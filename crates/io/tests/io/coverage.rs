//! Other tools' coverage, joined with JUnit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::coverage::{Joiner, Omission, Outcome, Recording, TestId};
use faultwise_io::junit::Report;
use faultwise_io::{Input, ReadError};
use proptest::prelude::*;
use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/faultloc/coverage").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// A report in which the first of these tests fails.
fn report(names: &[&str]) -> String {
    let case = |(index, name): (usize, &&str)| {
        let (class, name) = name.split_once(' ').unwrap_or(("", name));
        format!(
            r#"<testcase classname="{class}" name="{name}">{}</testcase>"#,
            if index == 0 { "<failure/>" } else { "" }
        )
    };
    format!("<testsuite>{}</testsuite>", names.iter().enumerate().map(case).collect::<String>())
}

fn join(junit: impl AsRef<[u8]>, files: &[(&str, &[u8])]) -> Result<Recording, ReadError> {
    let mut joiner = Joiner::new([Report::read(Input::new("junit.xml", junit.as_ref())?)?]);
    files.iter().try_for_each(|&(name, content)| joiner.read(Input::new(name, content)?))?;
    joiner.finish()
}

/// The lines of each test, in files of this name.
fn lines(recording: &Recording, file: &str) -> BTreeMap<String, Vec<u32>> {
    let of = |covered: &faultwise_io::coverage::LineSet| {
        let places = covered.iter().map(|number| recording.lines.get(number));
        let mut lines: Vec<u32> =
            places.filter(|(path, _)| path.ends_with(file)).map(|(_, line)| line).collect();
        lines.sort_unstable();
        lines
    };
    recording.tests.iter().map(|test| (test.id.to_string(), of(&test.covered))).collect()
}

#[test]
fn coverage_py_in_both_modes_gives_the_reference_join() {
    let expected: Vec<Value> = serde_json::from_slice(&bytes("py-mid.spectrum.json")).unwrap();
    let counting = expected
        .iter()
        .filter(|test| !["skip", "xfail"].contains(&test["outcome"].as_str().unwrap()));
    let of = |test: &Value| {
        serde_json::from_value(test["lines"]["sample.py"].clone()).unwrap_or_default()
    };
    let expected: BTreeMap<String, Vec<u32>> =
        counting.map(|test| (test["test"].as_str().unwrap().into(), of(test))).collect();
    for name in ["py-mid.coverage", "py-mid-branch.coverage"] {
        let recording = join(bytes("py-mid.junit.xml"), &[(name, &bytes(name))]).unwrap();
        assert_eq!(lines(&recording, "sample.py"), expected);
        assert_eq!(
            recording.tests.iter().filter(|test| test.outcome == Outcome::Failed).count(),
            2
        );
        assert!(recording.left_out.iter().map(|test| test.1).eq([Omission::Skipped; 2]));
    }
}

#[test]
fn the_json_of_coverage_py_is_read_with_its_keys_in_any_order() {
    let mut members = [
        r#""meta": {"format": 3}"#,
        r#""files": {"m.py": {"contexts": {"1": [""], "2": ["t.py::a|run", "t.py::b|run"], "3": ["t.py::b|run"]}}}"#,
        r#""totals": {"covered_lines": 3}"#,
    ];
    for _ in 0..members.len() {
        let json = format!("{{\n  {}\n}}", members.join(",\n  "));
        let recording = join(report(&["t a", "t b"]), &[("c.json", json.as_bytes())]).unwrap();
        let expected = BTreeMap::from([("t::a".into(), vec![2]), ("t::b".into(), vec![2, 3])]);
        assert_eq!(lines(&recording, "m.py"), expected, "{json}");
        members.rotate_left(1);
    }
}

#[test]
fn lcov_and_gcov_agree() {
    let junit = report(&["mid_213", "mid_123", "mid_321", "mid_335", "mid_555"]);
    let [lcov, gcov] = ["c-mid.info", "c-mid.gcov.jsonl"]
        .map(|name| lines(&join(&junit, &[(name, &bytes(name))]).unwrap(), "mid.c"));
    assert_eq!((&lcov, lcov.len()), (&gcov, 5));
    assert_eq!(lcov["mid_213"], [4, 5, 6, 7, 9, 10, 15, 18, 19, 21, 22, 24]);
}

#[test]
fn a_file_of_one_test_is_named_by_its_session_its_name_or_its_folder() {
    let (jacoco, cobertura) = (bytes("java-mid_213.jacoco.xml"), bytes("py-mid.cobertura.xml"));
    let files = [
        ("a.xml", &jacoco[..]),
        ("cov-MidTest.other.xml", &cobertura),
        ("out/third/coverage.xml", &cobertura),
        ("b.xml", &cobertura),
    ];
    let recording = join(
        report(&["MidTest mid_213()", "MidTest other", "MidTest third", "MidTest fourth"]),
        &files,
    )
    .unwrap();
    assert!(lines(&recording, "Mid.java")["MidTest::mid_213()"].contains(&9));
    assert!(lines(&recording, "sample.py").values().map(Vec::len).eq([0, 15, 15]));
    assert_eq!(
        recording.left_out,
        [
            (TestId::new("MidTest", "fourth"), Omission::NoCoverage),
            (TestId::new("", "b"), Omission::NoOutcome)
        ]
    );
}

#[test]
fn what_cannot_be_joined_says_why() {
    let record = "SF:a.c\nDA:1,1\nend_of_record\n";
    for (content, cause) in [
        (format!("TN:same\n{record}"), "\"same\" could be any of 2 tests"),
        (
            format!("TN:\n{record}"),
            "goes by the name \"all\", but the reports have tests like \"same\"",
        ),
        ("TN:A_same\nSF:a.c\nDA:1,1\n".into(), "cut off"),
        ("TN:A_same\nSF:a.c\nDA:x\n".into(), "line 3: \"DA:x\" is not"),
        ("name,line\n".into(), "line 1: \"name,line\" is not a line of a coverage file"),
        ("<testsuite/>".into(), "neither JaCoCo's nor Cobertura's"),
        ("<report><package name=\"&secret;\"/></report>".into(), "line 1: an attribute is broken"),
        (format!("{{\"\\\"{0}\":\n{0}", "[".repeat(101)), "line 2: it nests deeper"),
        ("<coverage>".repeat(101), "nests deeper"),
        (format!("SF:{}", "a".repeat(5000)), "line 1: a path is longer"),
        ("{\"files\": [".into(), "not gcov's JSON"),
        ("SQLite format 3\0".into(), "not a database of coverage.py"),
    ] {
        let message = join(report(&["A same", "B same"]), &[("all.info", content.as_bytes())])
            .unwrap_err()
            .to_string();
        assert!(message.starts_with("all.info") && message.contains(cause), "{message}");
    }
}

#[test]
fn paths_from_windows_get_slashes() {
    let lcov =
        b"TN:a\r\nSF:C:\\work\\a.c\r\nDA:3,10\r\nDA:4,00\r\nDA:5,1e3,sum\r\nend_of_record\r\n";
    let recording = join(report(&["a"]), &[("a.info", lcov)]).unwrap();
    assert_eq!(lines(&recording, "work/a.c")["a"], [3, 5]);
}

#[test]
fn a_database_may_not_compute_its_rows() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let view = "CREATE VIEW coverage_schema AS SELECT 7 AS version";
    rusqlite::Connection::open(&file).unwrap().execute_batch(view).unwrap();
    let error = join(report(&["a"]), &[("f", &std::fs::read(file).unwrap())]).unwrap_err();
    assert!(error.to_string().contains("not a database of coverage.py"), "{error}");
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_file_is_read_or_refused_by_name(
        file in damaged(["c-mid.info", "c-mid.gcov.jsonl", "java-mid_213.jacoco.xml", "py-mid.cobertura.xml", "py-mid.coverage"].map(bytes)),
    ) {
        let refused = join(report(&["mid_213", "mid"]), &[("mid", &file[..])]).err();
        prop_assert!(refused.is_none_or(|error| error.file == "mid"));
    }
}
