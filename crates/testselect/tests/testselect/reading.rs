//! Reports, lists and tables.

use std::fs;

use faultwise_core::strategies::{damaged, seeded};
use faultwise_testselect::junit::Report;
use faultwise_testselect::{Change, History, Outcome, TestResult, open_test_list};
use proptest::prelude::*;

use crate::fixture;

#[test]
fn retries_become_one_result_and_what_did_not_run_is_no_pass() {
    for (file, test, outcome) in [
        ("pytest-reruns.xml", "test_ledger#test_passes", Outcome::Passed),
        ("pytest-reruns.xml", "test_ledger#test_flaky", Outcome::Flaky),
        ("pytest-reruns.xml", "test_ledger#test_always_fails", Outcome::Failed),
        ("pytest-reruns.xml", "test_ledger#test_fails_then_teardown_error", Outcome::Failed),
        ("ctest.xml", "disabled", Outcome::Skipped),
        ("ctest.xml", "missing_program", Outcome::Skipped),
    ] {
        let results = TestResult::from_junit(&Report::open(fixture("junit").join(file)).unwrap());
        let found: Vec<_> =
            results.iter().filter(|it| it.name == test).map(|it| it.outcome).collect();
        assert_eq!(found, [outcome], "{test}");
    }
}

#[test]
fn the_failure_of_a_whole_class_is_named_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("junit.xml");
    for (class, name, message) in [
        ("a.B", "a.B", ""),
        ("a.B", "", ""),
        ("a.B", "initializationError", ""),
        ("", "a.B", "collection failure"),
    ] {
        let case = format!(
            "<testcase classname='{class}' name='{name}'><error message='{message}'/></testcase>"
        );
        fs::write(&path, format!("<testsuite name='s'>{case}<testcase/></testsuite>")).unwrap();
        let results = TestResult::from_junit(&Report::open(&path).unwrap());
        assert_eq!(results, [TestResult::new("a.B", Outcome::Failed, 0.0)]);
    }
}

fn history(changes: impl AsRef<[u8]>, results: impl AsRef<[u8]>) -> Result<History, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("changes.csv"), changes).unwrap();
    fs::write(folder.path().join("results.csv"), results).unwrap();
    History::open(folder.path()).map_err(|error| error.to_string())
}

const CHANGES: &str = "build,path\n2,a.rs\n10,\n2,b.rs\n";

#[test]
fn the_order_and_spelling_of_rows_do_not_matter() {
    let clean =
        history(CHANGES, "build,test,outcome,seconds\n2,a,pass,0.5\n2,b,fail,1\n10,a,skip,\n")
            .unwrap();
    let untidy = "Results\n\nTest;Build;Seconds;Outcome\r\nb;2;1;FAILED\r\na;1.00E+01;;Skipped\r\n\r\na;2;0,5;Pass\r\n";
    assert_eq!(history(CHANGES, untidy).unwrap(), clean);
    let builds: Vec<_> = clean
        .builds()
        .map(|(id, change, results)| (id, change.paths().len(), results.len()))
        .collect();
    assert_eq!(builds, [("2", 2, 2), ("10", 0, 1)]);
}

#[test]
fn a_bad_row_is_refused_with_its_file_and_line() {
    for (row, cause) in [
        ("3,a,pass,1", "is not in changes.csv"),
        ("x,a,pass,1", "is not a whole number"),
        ("2,a,pas,1", "is not pass, fail"),
        ("2,,pass,1", "has no name"),
        ("2,a,pass", "has no seconds"),
        ("2,a,pass,soon", "is not a number"),
    ] {
        let error = history(CHANGES, format!("build,test,outcome,seconds\n2,b,pass,1\n{row}\n"))
            .unwrap_err();
        assert!(
            error.contains("results.csv") && error.contains("line 3") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn lists_are_read_as_git_and_pytest_print_them() {
    let folder = tempfile::tempdir().unwrap();
    let file = |text: &str| {
        let path = folder.path().join("list.txt");
        fs::write(&path, text).map(|()| path).unwrap()
    };
    let change =
        Change::open(file("./a.rs\r\n\n\"caf\\303\\251 \\\"x\\\".py\"\nR100\tb\tc\nd\\e\0"))
            .unwrap();
    assert_eq!(change.paths(), ["a.rs", "b", "c", "café \"x\".py", "d/e"]);

    assert_eq!(
        Change::open(file(" M a\n?? b\nR  c -> d\n")).unwrap().paths(),
        ["a", "b", "c", "d"]
    );
    for list in ["a.md b/c.py make\n", "a.md,b/c.py,make", r#"["a.md", "b/c.py", "make"]"#] {
        assert_eq!(Change::open(file(list)).unwrap().paths(), ["a.md", "b/c.py", "make"]);
    }
    assert_eq!(Change::open(file("v1.2 notes, old.md")).unwrap().paths(), ["v1.2 notes, old.md"]);
    let spaced = ["docs/Node.js guide.md", "src/ASP.NET Core/Startup.cs"];
    assert_eq!(Change::open(file(&spaced.join("\n"))).unwrap().paths(), spaced);
    assert_eq!(Change::open(file("a\0b\0\n\0")).unwrap_err().line, Some(2));

    let collected = "t.py::a\nt.py::b[ ]\n\n=== warnings summary ===\nt.py::a: old\n2 tests collected in 0.01s\n";
    assert_eq!(open_test_list(file(collected)).unwrap(), ["t.py::a", "t.py::b[ ]"]);
    for bad in ["\n", "t.py::a\n\nERROR u.py\n1 test collected, 1 error in 0.1s\n"] {
        assert!(open_test_list(file(bad)).unwrap_err().to_string().contains("list.txt"));
    }
}

#[test]
fn the_spelling_of_times_does_not_matter_unless_it_is_unclear() {
    let at = |time| {
        history(
            format!("build;timestamp;path\n2;{time};a.rs\n"),
            "build,test,outcome,seconds\n2,a,pass,1\n",
        )
    };
    for time in ["31.01.2024 10:00", "1/31/2024 10:00 AM", "1706695200", "1706695200000"] {
        assert_eq!(at(time), at("2024-01-31T10:00:00Z"));
    }
    assert_eq!(at("45322,5"), at("2024-01-31 12:00"));
    assert_ne!(at(""), at("2024-01-31"));
    assert!(at("01/02/2024").unwrap_err().contains("ambiguous"));
}

const RESULTS: &str = "build,test,outcome,seconds\n2,a,pass,0.5\n2,b,fail,1\n10,a,skip,\n";

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damaged_tables_are_read_or_refused_by_name(
        changes in damaged([CHANGES, "build;timestamp;path\n2;31.01.2024;a\n10;01.02.2024;\n"]),
        results in damaged([RESULTS]),
    ) {
        for read in [history(&changes, RESULTS), history(CHANGES, &results)] {
            match read {
                Ok(history) => prop_assert!(history.builds().flat_map(|it| it.2).all(|it| it.seconds.is_finite())),
                Err(message) => prop_assert!(message.contains(".csv"), "{}", message),
            }
        }
    }

    #[test]
    fn damaged_lists_are_read_or_refused_by_name(list in damaged([
        "\"caf\\303\\251.py\"\nR100\tb\tc\n M d\ne\0f\0",
        "t.py::a\nt.py::b[1]\n\n=== warnings ===\n2 tests collected in 0.01s\n",
    ])) {
        let file = tempfile::NamedTempFile::with_suffix(".list").unwrap();
        fs::write(&file, list).unwrap();
        let errors = [Change::open(&file).err(), open_test_list(&file).err()];
        prop_assert!(errors.iter().flatten().all(|error| error.file.ends_with(".list")));
    }
}
