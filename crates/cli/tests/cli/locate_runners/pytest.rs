//! `pytest`.

use std::fs;

use super::{Project, failing, left_out, ranking_row, suspects};

/// The fixture, with a module `more.py` and its tests in `tests/test_more.py`.
fn project_with(module: &str, tests: &str) -> Project {
    let project = Project::new("python");
    project.append("more.py", module);
    project.append("tests/test_more.py", &format!("import os, sys, time, pytest, more\n{tests}"));
    project
}

#[test]
#[ignore = "needs pytest"]
fn the_status_is_that_of_pytest_at_any_verbosity() {
    let project = Project::new("python");
    for options in [
        "-x -p no:cacheprovider --strict-config",
        "-qq -rN --tb=no",
        "-v --color=yes -s",
        "-p no:terminal",
    ] {
        let output = project.agrees_with_plain_run(1, &format!("pytest {options}")).stdout;
        assert!(output.starts_with("Read dates.py:6") && !output.contains("Left out"), "{output}");
    }
    project.agrees_with_plain_run(0, "pytest -k april");
    assert!(project.agrees_with_plain_run(2, "pytest -k nothing").stderr.contains("ran no test"));
    project.append("conftest.py", "def pytest_sessionfinish(session): session.exitstatus = 1\n");
    assert!(project.agrees_with_plain_run(2, "pytest -k april").stderr.contains("a plugin failed"));
    project.append("dates.py", "def broken(:\n");
    let error = project.agrees_with_plain_run(2, "pytest").stderr;
    assert!(error.contains("SyntaxError") && error.contains("loading the tests failed"), "{error}");
}

#[test]
#[ignore = "needs pytest"]
fn a_script_is_measured_once_its_runner_is_named_and_keeps_its_report() {
    let project = Project::new("python");
    project.append("conftest.py", "import pytest\npytest.register_assert_rewrite('dates')\n");
    project.append("check.sh", "pytest -x --junitxml report.xml");
    assert_eq!(failing(&project.json(1, "--runner pytest -- sh check.sh"), "dates.py:6"), 1);
    assert!(!fs::read_to_string(project.root().join("report.xml")).unwrap().contains("april"));
}

#[test]
#[ignore = "needs pytest"]
fn variables_set_through_env_are_kept_and_do_not_replace_ours() {
    let project =
        project_with("", "def test_variable(): assert os.environ['PYTHONPATH'].endswith('own')\n");
    let json = project.json(1, "-- env -u PYTEST_PLUGINS PYTHONPATH=own pytest");
    assert_eq!((failing(&json, "dates.py:6"), left_out(&json).len()), (1, 0));
}

#[test]
#[ignore = "needs pytest"]
fn a_script_that_cannot_be_measured_in_full_is_told_why() {
    let project = Project::new("python");
    project.append("twice.sh", "pytest -k april; pytest");
    let output = project.locate(1, "--runner pytest -- sh twice.sh");
    assert!((output.stdout + &output.stderr).contains("before each call"));
    project.append("path.sh", "PYTHONPATH=own pytest");
    let output = project.locate(1, "--runner pytest -- sh path.sh");
    assert!((output.stdout + &output.stderr).contains("it replaces PYTHONPATH"));
}

#[test]
#[ignore = "needs pytest"]
fn a_constant_counts_for_the_tests_that_use_it() {
    let module = "from rates import RATES as R\nFREE = 0\nclass Cart:\n    fee = 2\n    def total(self, FREE):\n        return R['low'] + self.fee + FREE\n";
    let project = project_with(module, "def test_total(): assert more.Cart().total(0) == 4\n");
    project.append("rates.py", "BASE = 3\nRATES = {'low': BASE,\n         'high': 9}\nprice = 1\n");
    assert_eq!(
        suspects(&project.json(1, "-- pytest tests/test_more.py")),
        ["more.py:4", "more.py:5", "more.py:6", "rates.py:1", "rates.py:2", "rates.py:3"]
    );
}

#[test]
#[ignore = "needs pytest"]
fn code_after_the_failure_does_not_count_and_a_shared_fixture_does() {
    let module = "class Box:\n    def __repr__(self):\n        return 'box'\ndef make():\n    return Box()\ndef close():\n    return 0\n";
    let tests = "import unittest\n@pytest.fixture(scope='module')\ndef box():\n    yield more.make()\n    more.close()\n\
                 def test_first(box): pass\ndef test_second(box): assert box is None, box\n\
                 class Case(unittest.TestCase):\n    def tearDown(self): more.close()\n    def test_third(self): self.assertEqual(more.make(), 1)\n";
    let json = project_with(module, tests).json(1, "-- pytest tests/test_more.py");
    assert_eq!((suspects(&json), failing(&json, "more.py:5")), (vec!["more.py:4", "more.py:5"], 2));
}

#[test]
#[ignore = "needs pytest"]
fn child_processes_count_for_their_test() {
    let tests = "import subprocess\ndef test_child():\n    subprocess.run([sys.executable, 'more.py'], check=True)\n";
    let project = project_with(
        "import dates\nif __name__ == '__main__':\n    assert not dates.is_leap(2200)\n",
        tests,
    );
    let json = project.json(1, "-- pytest tests/test_more.py");
    assert_eq!(["dates.py:6", "more.py:3"].map(|line| failing(&json, line)), [1; 2]);
}

#[test]
#[ignore = "needs pytest"]
fn an_installed_copy_counts_as_its_source_unless_it_differs() {
    let project = Project::new("python");
    let installed = project.0.path().join("site-packages");
    fs::create_dir(&installed).unwrap();
    fs::copy(project.root().join("dates.py"), installed.join("dates.py")).unwrap();
    let command = "-- pytest -o pythonpath=../site-packages";
    assert_eq!(failing(&project.json(1, command), "dates.py:6"), 1);
    project.append("dates.py", "# edited\n");
    assert!(
        project.locate(1, command).stdout.contains("an installed copy of dates.py that differs")
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_the_probes_break_is_traced_instead() {
    let tests =
        "def test_bytecode(): assert more.double.__code__.co_names == () and more.double(2) == 4\n";
    let json = project_with("def double(x):\n    return 2 * x\n", tests).json(1, "-- pytest");
    assert_eq!((&json["failing"], left_out(&json)), (&1.into(), vec![]));
    assert_eq!(ranking_row(&json, "more.py:2")["passing"], 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_measuring_changes_is_left_out_and_changes_no_verdict() {
    let tests = "def test_plain(): assert 'FAULTWISE_PYTEST' not in os.environ\ndef test_measured(): assert 'FAULTWISE_PYTEST' in os.environ\n";
    let json = project_with("", tests).json(1, "-- pytest tests/test_more.py");
    assert_eq!(
        left_out(&json),
        ["tests/test_more.py::test_measured flaky", "tests/test_more.py::test_plain changed"]
    );
}

#[test]
#[ignore = "needs pytest"]
fn tests_may_hang_or_crash() {
    let module = "def crash(os):\n    os.abort()\ndef hang(time):\n    time.sleep(600)\n";
    let project = project_with(
        module,
        "def test_hang(): more.hang(time)\ndef test_crash(): more.crash(os)\ndef test_last(): pass\n",
    );
    let json = project.json(1, "--timeout 2s -- pytest");
    assert_eq!((&json["tests"], &json["failing"]), (&7.into(), &3.into()));
    assert_eq!(["more.py:2", "more.py:4"].map(|line| failing(&json, line)), [1; 2]);
    let output = project.locate(1, "--timeout 2s -- pytest -k hang").stdout;
    assert!(output.contains("test_hang failed here: still running after 2.0s"), "{output}");
    assert!(
        project.locate(1, "-- pytest -q -k crash").stdout.contains("test_crash failed here: Fatal")
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_the_plain_run_never_reached_is_limited_by_that_run() {
    let module = "def hang(time):\n    time.sleep(600)\ndef eat(time):\n    food = b'x' * (1100 << 20)\n    time.sleep(600)\n";
    let project =
        project_with(module, "def test_hang(): more.hang(time)\ndef test_eat(): more.eat(time)\n");
    let json = project.json(1, "-- pytest -x");
    assert_eq!(
        left_out(&json),
        ["tests/test_more.py::test_eat stopped", "tests/test_more.py::test_hang stopped"]
    );
    assert!(json["notes"][0].as_str().unwrap().ends_with("more.py:2."), "{json}");
}

#[test]
#[ignore = "needs pytest"]
fn a_budget_fails_the_run_only_after_a_failure() {
    let project = project_with("", "def test_slow(): time.sleep(600)\n");
    project.locate(3, "--budget 3s -- pytest tests/test_more.py tests/test_dates.py");
    assert_eq!(failing(&project.json(1, "--budget 3s -- pytest"), "dates.py:6"), 1);
}

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn tests_may_run_in_parallel() {
    let json = Project::new("python").json(1, "-- pytest -n 2");
    assert_eq!((&json["tests"], failing(&json, "dates.py:6")), (&4.into(), 1));
}

#[test]
#[ignore = "needs pytest and git"]
fn an_uncommitted_change_makes_its_line_more_suspicious() {
    let project = Project::new("python");
    project.run_tool(&["git", "init"]);
    project.run_tool(&["git", "add", "."]);
    let commit =
        "git -c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m Start";
    project.run_tool(&commit.split(' ').collect::<Vec<_>>());
    project.replace("dates.py", "28 + is_leap(year)", "is_leap(year) + 28");

    let score =
        |options| ranking_row(&project.json(1, options), "dates.py:12")["score"].as_f64().unwrap();
    assert!(score("-- pytest") > 5.0 * score("--no-git -- pytest"));
}
