//! Tests of `faultwise locate` on saved spectra.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Printed, expect_status, faultwise};

const TCAS: &str = "fixtures/faultloc/tcas-v1";

/// Writes a spectrum into a new folder. `matrix` has a row for each test: 0 or 1 for each element,
/// then `+` if it passed or `-` if it failed. `names` has a line for each element.
fn spectrum(matrix: &str, names: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("matrix"), matrix).unwrap();
    fs::write(folder.path().join("spectra"), names).unwrap();
    folder
}

fn locate(folder: &TempDir, options: &[&str]) -> assert_cmd::Command {
    let mut command = faultwise(&["locate"]);
    command.arg(folder.path()).args(options);
    command
}

fn json_of(command: &mut assert_cmd::Command) -> Value {
    serde_json::from_str(&expect_status(0, command.args(["--format", "json"])).stdout).unwrap()
}

#[test]
fn the_manual_shows_the_real_output() {
    let Printed { stdout: output, stderr: remarks } =
        expect_status(0, &mut faultwise(&["locate", TCAS, "--top", "5"]));
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/locate.md");
    let shown = format!("$ faultwise locate {TCAS} --top 5\n{output}```");
    assert!(fs::read_to_string(manual).unwrap().contains(&shown), "{output}");
    assert_eq!(remarks, "");
}

#[test]
fn json_lists_every_element_and_holds_infinity_as_a_number() {
    let folder = spectrum("1 1 1 0 -\n1 0 0 1 +\n", "a\nb\nc\nd\n");
    let expected = json!({"tests": 2, "failing": 1, "method": "dstar", "ranking": [
        {"element": "b", "rank": 1.5, "score": f64::MAX, "failing": 1, "passing": 0},
        {"element": "c", "rank": 1.5, "score": f64::MAX, "failing": 1, "passing": 0},
        {"element": "a", "rank": 3.0, "score": 1.0, "failing": 1, "passing": 1},
        {"element": "d", "rank": 4.0, "score": 0.0, "failing": 0, "passing": 1},
    ]});
    assert_eq!(json_of(&mut locate(&folder, &["--method", "DStar", "--top", "1"])), expected);
}

#[test]
fn a_tie_that_top_cuts_through_is_reported() {
    let folder = spectrum("1 1 1 0 -\n", "a\nb\nc\nd\n");
    let cut = expect_status(0, &mut locate(&folder, &["--method", "ochiai", "--top", "2"])).stdout;
    assert!(
        cut.ends_with("Rank 1-3 is shared with 1 more element; --top 3 shows the whole tie.\n")
    );
    assert!(!expect_status(0, &mut locate(&folder, &["--top", "3"])).stdout.contains("shared"));
}

#[test]
fn without_a_failing_test_nothing_is_ranked() {
    let folder = spectrum("1 +\n0 +\n", "a\n");
    let message = "No test failed, so there is nothing to rank (2 tests passed).\n";
    assert_eq!(expect_status(0, &mut locate(&folder, &[])).stdout, message);
    assert_eq!(expect_status(0, &mut locate(&folder, &["--format", "csv"])).stderr, message);
    assert_eq!(expect_status(0, &mut locate(&folder, &["--format", "csv", "--quiet"])).stderr, "");
    assert_eq!(json_of(&mut locate(&folder, &[]))["ranking"], json!([]));
}

#[test]
fn an_uninformative_ranking_says_so() {
    for (matrix, start) in [
        (
            "0 0 -\n1 0 +\n",
            "No failing test ran any element, so the ranking says little.\nThe spectrum",
        ),
        (
            "1 1 -\n1 1 +\n",
            "The learned ranker cannot tell any of the elements apart.\nThe spectrum has 1 failing",
        ),
        ("0 1 -\n", "Read b first.\nIt ran in 1 of 1 failing test. No test passed"),
    ] {
        let text = expect_status(0, &mut locate(&spectrum(matrix, "a\nb\n"), &[])).stdout;
        assert!(text.starts_with(start), "{text}");
    }
}

#[test]
fn a_line_that_no_failing_test_ran_is_not_recommended() {
    let folder = spectrum("1 0 -\n0 0 -\n1 0 +\n", "a\nb\n");
    let text = expect_status(0, &mut locate(&folder, &["--method", "bpn"])).stdout;
    assert!(text.starts_with("No failing test ran what BPN puts first"), "{text}");
}

#[test]
fn the_page_says_what_its_plot_leaves_out() {
    let folder = spectrum("1 1 -\n1 0 +\n", "a\nb\n");
    let page = folder.path().join("page.html");
    expect_status(0, locate(&folder, &["--method", "dstar", "--html"]).arg(&page));
    assert!(fs::read_to_string(page).unwrap().contains("leaves out 1 element with an infinite"));
}

#[test]
fn bad_input_exits_with_2_and_names_the_line() {
    let Printed { stdout: output, stderr: error } =
        expect_status(2, &mut locate(&spectrum("1 -\n1 \x1B[2J\n", "a\n"), &[]));
    assert!(output.is_empty() && error.contains(r"matrix, line 2: the outcome is `\u{1b}[2J`"));
    assert!(
        expect_status(2, &mut faultwise(&["locate", "nowhere"]))
            .stderr
            .starts_with("error: nowhere: ")
    );
}

#[test]
fn an_archive_on_standard_input_is_merged_with_a_folder() {
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all(".", spectrum("1 1 +\n", "c\na\n")).unwrap();
    let folder = spectrum("1 1 -\n", "a\nb\n");
    let mut command = locate(&folder, &["-", "--method", "ochiai", "--format", "csv"]);
    let csv = expect_status(0, command.write_stdin(archive.into_inner().unwrap())).stdout;
    let expected =
        "element,rank,score,failing,passing\nb,1,1,1,0\na,2,0.7071067811865476,1,1\nc,3,0,0,1\n";
    assert_eq!(csv, expected);
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = spectrum("1 -\n", "=f(<b>,\x1B[2J)\n");
    let page = folder.path().join("page.html");
    let text = expect_status(0, locate(&folder, &["--html"]).arg(&page)).stdout;
    assert!(text.starts_with(r"Read =f(<b>,\u{1b}[2J) first."));
    let html = fs::read_to_string(page).unwrap();
    assert!(html.contains("=f(&#60;b&#62;") && html.contains("<svg") && !html.contains("<b>"));
    let csv = expect_status(0, &mut locate(&folder, &["--format", "csv"])).stdout;
    assert!(csv.contains(r#""'=f(<b>,\u{1b}[2J)""#));
    assert_eq!(json_of(&mut locate(&folder, &[]))["ranking"][0]["element"], "=f(<b>,\x1B[2J)");
}

#[test]
fn a_page_replaces_a_page_but_no_data() {
    let folder = spectrum("1 -\n", "a\n");
    let page = folder.path().join("page");
    let matrix = folder.path().join("matrix");
    expect_status(0, locate(&folder, &["--html"]).arg(&page));
    expect_status(0, locate(&folder, &["--html"]).arg(&page));
    assert!(
        expect_status(2, locate(&folder, &["--html"]).arg(&matrix))
            .stderr
            .contains("is not a page")
    );
    assert_eq!(fs::read_to_string(matrix).unwrap(), "1 -\n");
}

#[test]
fn no_color_turns_styles_off() {
    let mut command = faultwise(&["locate", TCAS]);
    assert!(expect_status(0, command.env("CLICOLOR_FORCE", "1")).stdout.contains('\x1B'));
    assert!(!expect_status(0, command.env("NO_COLOR", "1")).stdout.contains('\x1B'));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let names: String = (0..5000).map(|line| format!("main.c:{line}\n")).collect();
    let folder = spectrum(&("1 ".repeat(5000) + "-"), &names);
    for format in ["text", "json", "csv"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultwise"));
        command.arg("locate").arg(folder.path()).args(["--top", "5000", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{format}: {output:?}");
    }
}

#[test]
fn gl2_dnn_depends_on_the_seed_and_not_on_the_threads() {
    let folder = spectrum("1 1 0 -\n1 0 1 +\n1 0 0 +\n", "a\nb\nc\n");
    let run = |seed, threads| {
        json_of(&mut locate(
            &folder,
            &["--method", "gl2-dnn", "--seed", seed, "--threads", threads],
        ))
    };
    let first = run("1", "1");
    assert_eq!(first["ranking"][0]["element"], "b");
    assert_eq!(first, run("1", "3"));
    assert_ne!(first["tuning"], run("2", "1")["tuning"]);
}
