//! Tests of `faultwise locate --junit --coverage`, and of the files that it writes.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Printed, expect_status, faultwise};

/// A project in which `bad` fails, and is the only test to run line 3.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let lcov = |test, line| {
        format!(
            "TN:{test}\nSF:/ci/checkout/my [lib].c\nDA:1,1\nDA:2,1\nDA:{line},1\nDA:5,1\nend_of_record\n"
        )
    };
    let junit = |case| format!("<testsuite><testcase {case}</testcase></testsuite>");
    for (name, text) in [
        ("my [lib].c", "int f(int x) {\n  if (x)\n    return x < 1; // </code><script>\x1B[2J\n  return 0;\n}\n".into()),
        ("bad.info", lcov("bad", 3)),
        ("good.info", lcov("good", 4)),
        ("bad.xml", junit(r#"name="bad"><failure message="[see](x) {0}"/>"#)),
        ("good.xml", junit(r#"name="good">"#)),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn locate(folder: &TempDir, status: i32, arguments: &str) -> Printed {
    expect_status(status, faultwise(&["locate"]).args(arguments.split(' ')).current_dir(folder))
}

/// The arguments that read both tests of the project.
const BOTH_TESTS: &str = "--junit bad.xml good.xml --coverage bad.info good.info";

#[test]
fn the_first_line_is_shown_in_its_source_and_stays_text() {
    let folder = project();
    let text =
        locate(&folder, 0, &format!("{BOTH_TESTS} --html heat.html --sarif review.sarif")).stdout;
    assert!(
        text.starts_with("Read my [lib].c:3 first.\n")
            && text.contains(">    3 |     return x < 1;")
            && !text.contains('\x1B'),
        "{text}"
    );
    let page = fs::read_to_string(folder.path().join("heat.html")).unwrap();
    assert!(page.contains("rgb(255 70 40 / 0.60)") && !page.contains("<script"));

    let log: Value =
        serde_json::from_slice(&fs::read(folder.path().join("review.sarif")).unwrap()).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let location = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (results.len(), &location["artifactLocation"]["uri"], &location["region"]["startLine"]),
        (3, &"my%20%5Blib%5D.c".into(), &3.into())
    );
    assert!(results[0]["message"]["text"].as_str().unwrap().ends_with(r"\[see\](x) {{0}}"));
    assert!(
        locate(&folder, 2, &format!("{BOTH_TESTS} --sarif bad.xml"))
            .stderr
            .contains("is not a SARIF")
    );
}

#[test]
fn saved_shards_merge_into_the_ranking_of_the_whole() {
    let folder = project();
    for shard in ["bad", "good"] {
        locate(&folder, 0, &format!("--junit {shard}.xml --coverage {shard}.info --save {shard}"));
    }
    assert_eq!(locate(&folder, 0, "bad good").stdout, locate(&folder, 0, BOTH_TESTS).stdout);
    assert!(
        locate(&folder, 0, "bad good --by function")
            .stdout
            .starts_with("Read my [lib].c#f:1 first.")
    );
    assert!(locate(&folder, 2, "--coverage bad.info").stderr.contains("--junit"));
}
