//! What the readers make of a runner's output, on which the time limits rest.

use faultwise_runner::Suite;
use faultwise_runner::suite::{ChildRole, OutputReader, Phase, Results};

fn reader(command: &str) -> Box<dyn OutputReader> {
    Suite::new(command.split(' ')).find_runner().unwrap().output_reader()
}

/// Reads `output`, whose last line is not complete.
fn read(command: &str, output: &str) -> Results {
    let mut reader = reader(command);
    let mut results = Results::default();
    results.phase = reader.first_phase();
    let (lines, rest) = output.rsplit_once('\n').unwrap();
    lines.lines().for_each(|line| reader.read_line(line, &mut results));
    if !rest.is_empty() {
        reader.read_partial_line(rest, &mut results);
    }
    results
}

const PYTEST_START: &str = "== test session starts ==\ntestpaths: .\n";

fn pytest(output: &str) -> Results {
    read(
        "pytest",
        &format!("{PYTEST_START}collected 3 items / 1 deselected / 2 selected\n{output}"),
    )
}

#[test]
fn verbose_cargo_is_testing_only_while_a_test_program_runs() {
    let build = "   Compiling a v0.1.0\n     Running `rustc --crate-name a`\n";
    assert_eq!(read("cargo test", build).phase, Phase::Building);
    let tests = format!(
        "{build}    Finished `test` profile\n     Running `/t/deps/a-0123456789abcdef --skip x-y`\ntest b ... ok\n"
    );
    let results = read("cargo test", &tests);
    assert_eq!((results.phase, &*results.tests[0].0.to_string()), (Phase::Testing, "a::b"));
    let docs = format!("{tests}   Doc-tests a\n     Running `rustdoc --test`\n");
    assert_eq!(read("cargo test", &docs).phase, Phase::Building);
}

#[test]
fn what_a_test_prints_is_no_progress() {
    assert_eq!(read("cargo test", "running 9 tests\niteration\n... waiting\n").progress, 0);
    assert_eq!(read("cargo test", "running 9 tests\n.iteration\n.i").progress, 3);
    assert_eq!(pytest("t.py::a\nERROR    root:t.py:5 retrying...\nwaiting\n").progress, 0);
    assert_eq!(pytest("t.py hello\n.hello\n").progress, 1);
    // In a plugin's own format, any line may be a result.
    assert_eq!(pytest("Dates\n [x] leap years\n").progress, 2);
}

#[test]
fn pytest_is_testing_from_the_collection_to_the_last_result() {
    assert_eq!(read("pytest", PYTEST_START).phase, Phase::Loading);
    assert_eq!(read("pytest", "2 workers [2 items]\n..").phase, Phase::Loading);
    for output in ["t.py .", "t.py . [ 50%]\n", "t.py::a PASSED [1/2]\n", "t.py hello\n."] {
        assert_eq!(pytest(output).phase, Phase::Testing, "{output}");
    }
    for output in [
        "t.py .. [100%]",
        "t.py .s [2/2]",
        "t.py hello\n.hello\n.",
        "t.py::a PASSED\nt.py::b hi\nPASSED",
    ] {
        assert_eq!(pytest(output).phase, Phase::Loading, "{output}");
    }
}

#[test]
fn only_a_status_of_pytest_is_a_failure() {
    for output in [
        "t.py::a[404 ERROR] PASSED [ 50%]",
        "t.py::a XFAIL (known ERROR) [ 50%]",
        "t.py a\ngrade: F\n",
    ] {
        assert!(!pytest(output).any_failed, "{output}");
    }
    for output in
        ["t.py F", "my tests/t.py E [ 50%]", "t.py::a[1/2] FAILED", "[gw0] [ 50%] FAILED t.py::a"]
    {
        assert!(pytest(output).any_failed, "{output}");
    }
}

#[test]
fn a_step_of_a_script_is_no_test_of_ctest() {
    let roles =
        ["sh", "ctest"].map(|parent| reader("ctest").role_of_child(parent, &["make".into()]));
    assert_eq!(roles, [ChildRole::Other, ChildRole::OneTest]);
}
