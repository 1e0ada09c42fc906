//! Tests of `faultwise invariants`.

use serde_json::{Value, json};

use crate::{expect_status, faultwise};

const CLEAN: &str = "fixtures/invariants/odd-input/clean.dtrace";
/// The only invariant of the trace [`CLEAN`].
const INVARIANT: &str = "return - 2 * orig(x) - 1 == 0";

fn invariants(arguments: &[&str]) -> assert_cmd::Command {
    faultwise(&[&["invariants"], arguments].concat())
}

/// Runs `faultwise invariants` with `--format json`, checks its exit status, and parses the output.
fn invariants_json(status: i32, arguments: &[&str]) -> Value {
    serde_json::from_str(
        &expect_status(status, invariants(arguments).args(["--format", "json"])).stdout,
    )
    .unwrap()
}

#[test]
fn infer_prints_each_format() {
    let expected = json!([{"point": "f():::EXIT", "text": INVARIANT, "samples": 20}]);
    assert_eq!(invariants_json(0, &["infer", CLEAN])["invariants"], expected);
    let text = expect_status(0, &mut invariants(&["infer", CLEAN])).stdout;
    assert_eq!(text, format!("1 invariant at 1 point\n{:=<75}\nf():::EXIT\n{INVARIANT}\n", ""));
    let hostile = "=cmd\u{1b}[2J\n5\n";
    let csv = expect_status(0, invariants(&["infer", "-", "--format", "csv"]).write_stdin(hostile))
        .stdout;
    assert!(csv.starts_with("point,text,samples\n") && !csv.contains(",=cmd"), "{csv}");
    assert!(
        expect_status(0, invariants(&["infer", "-"]).write_stdin(hostile))
            .stdout
            .contains(r"=cmd\u{1b}[2J == 5")
    );
}

#[test]
fn check_reports_its_verdict_in_the_exit_status() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved.json").to_string_lossy().into_owned();
    expect_status(0, &mut invariants(&["infer", CLEAN, "-o", &saved]));
    let check = |status, case: &str| {
        expect_status(status, &mut invariants(&["check", &saved, &CLEAN.replace("clean", case)]))
    };
    assert!(check(0, "crlf").stdout.starts_with("Held: 1 tested invariant"));
    assert!(
        check(1, "near-equal-floats")
            .stdout
            .contains("false in 20 of 20, first with return = 1000.05, orig(x) = 1000.0")
    );
    assert!(check(3, "no-samples").stdout.contains("did not reach 1 point:\n  f():::EXIT"));
    assert!(check(3, "truncated-record").stderr.contains("line 371: the file is cut off"));
    assert!(check(2, "bad-number").stderr.contains("line 208"));
    let broken = invariants_json(1, &["check", &saved, &CLEAN.replace("clean", "nan")]);
    assert_eq!(broken["invariants"][0]["values"]["return"], "Double.NaN");

    let before = std::fs::read(&saved).unwrap();
    expect_status(
        2,
        &mut invariants(&["infer", &CLEAN.replace("clean", "no-samples"), "-o", &saved]),
    );
    assert_eq!(std::fs::read(&saved).unwrap(), before);
    let trace = folder.path().join("run.dtrace");
    std::fs::write(&trace, "precious").unwrap();
    assert!(
        expect_status(2, invariants(&["infer", CLEAN, "-o"]).arg(trace))
            .stderr
            .contains("would be replaced")
    );
    assert!(
        expect_status(2, &mut invariants(&["infer", CLEAN, "-o", "-"]))
            .stderr
            .contains("needs a name")
    );

    expect_status(0, invariants(&["infer", "-", "-o", &saved]).write_stdin("x,y\n1,2\n"));
    let text =
        expect_status(3, invariants(&["check", &saved, "-"]).write_stdin("x,y\n1,failed\n")).stdout;
    assert!(text.contains("but the others were not tested"), "{text}");
}

#[test]
fn rank_says_what_its_ranker_was_trained_on() {
    let heap = "fixtures/invariants/java/heap.dtrace.xz";
    assert!(
        expect_status(0, &mut invariants(&["rank", heap]))
            .stdout
            .contains("small C and Python exercises")
    );
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.json").to_string_lossy().into_owned();
    let trained = invariants_json(
        0,
        &["train", "fixtures/invariants/pairs", "-o", &model, "--method", "svr", "--about", "ours"],
    );
    assert!(trained["top_3_relevance"].as_f64() > trained["relevance"].as_f64());
    let ranking = invariants_json(0, &["rank", heap, "--model", &model, "--top", "4"]);
    assert_eq!(ranking["trained_on"], "ours (93 buggy and fixed pairs of 49 programs)");
    let scores = Vec::from_iter(
        ranking["invariants"].as_array().unwrap().iter().map(|one| one["score"].as_f64()),
    );
    assert!(scores.len() == 4 && scores.is_sorted_by(|one, next| one >= next));
    assert!(
        expect_status(2, &mut invariants(&["train", "docs", "-o", &model]))
            .stderr
            .contains("no NAME/buggy.dtrace")
    );
}
