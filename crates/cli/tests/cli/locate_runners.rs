//! Tests of `faultwise locate -- COMMAND`, with the real test runners.
//!
//! The tests within the projects leave marker files in the folder named by `$NOTES`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Printed, expect_status, workspace};

/// A copy of one of the faulty projects, with a cache of its own beside it.
struct Project(TempDir);

impl Project {
    fn new(language: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let original = workspace().join("fixtures/faultloc/projects").join(language);
        for (path, content) in
            files(&original).into_iter().filter(|(path, _)| !path.starts_with("target"))
        {
            project.append(path, &String::from_utf8(content).unwrap());
        }
        project
    }

    /// Returns the project's folder. Its name has a space and resembles `site-packages`, since
    /// neither must confuse `locate`.
    fn root(&self) -> PathBuf {
        self.0.path().join("my own-packages")
    }

    fn append(&self, name: impl AsRef<Path>, text: &str) {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_faultwise"));
        command.arg("locate").args(arguments.split(' ')).current_dir(self.root());
        command
            .env("XDG_CACHE_HOME", self.0.path())
            .env("NOTES", self.0.path())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// Runs `locate`, and checks its exit status and that it left the project unchanged.
    fn locate(&self, status: i32, arguments: &str) -> Printed {
        let before = files(&self.root());
        let output = expect_status(status, &mut self.command(arguments).into());
        assert!(files(&self.root()) == before);
        output
    }

    fn json(&self, status: i32, arguments: &str) -> Value {
        serde_json::from_str(&self.locate(status, &format!("--format json {arguments}")).stdout)
            .unwrap()
    }

    fn run_tool(&self, words: &[&str]) {
        let output =
            Command::new(words[0]).args(&words[1..]).current_dir(self.root()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Waits for the end of the process whose id a test wrote to the marker file `note`.
    fn assert_process_ends(&self, note: &str) {
        let status = format!(
            "/proc/{}/status",
            fs::read_to_string(self.0.path().join(note)).unwrap().trim()
        );
        wait_until(|| !fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")));
    }
}

/// Returns the relative path and the content of each file below `root`.
fn files(root: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| {
            (entry.path().strip_prefix(root).unwrap().into(), fs::read(entry.path()).unwrap())
        })
        .collect()
}

fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition did not hold within two minutes");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn ranking_row<'a>(json: &'a Value, element: &str) -> &'a Value {
    json["ranking"].as_array().unwrap().iter().find(|row| row["element"] == element).unwrap()
}

/// How many failing tests ran an element.
fn failing(json: &Value, element: &str) -> u64 {
    ranking_row(json, element)["failing"].as_u64().unwrap()
}

/// Returns the name of each test that was left out, followed by the first word of the reason.
fn left_out(json: &Value) -> Vec<String> {
    let describe = |test: &Value| {
        format!(
            "{} {}",
            test["test"].as_str().unwrap(),
            test["reason"].as_str().unwrap().split([',', ' ']).next().unwrap()
        )
    };
    json["left_out"].as_array().into_iter().flatten().map(describe).collect()
}

#[test]
fn the_readme_shows_what_cargo_test_gives() {
    let project = Project::new("rust");
    let output = project.locate(1, "--top 3 -- cargo test").stdout;
    let shown = format!("$ faultwise locate --top 3 -- cargo test\n{output}```");
    assert!(
        fs::read_to_string(workspace().join("README.md")).unwrap().contains(&shown),
        "{output}"
    );

    assert_eq!(
        project.json(0, "-- cargo test -q --lib -- --skip march --test-threads 1")["tests"],
        3
    );
    assert!(project.locate(2, "-- cargo test nothing").stderr.contains("ran no test"));
    assert!(project.locate(2, "-- make check").stderr.contains("is not cargo test"));
    project.append("src/lib.rs", "fn broken() -> u8 { \"\" }\n");
    let error = project.locate(2, "-- cargo test").stderr;
    assert!(error.contains("mismatched types") && error.contains("the build failed"), "{error}");
}

/// Rust tests that abort, are flaky, are ignored, start a program, and hang with an orphaned child.
const ENDINGS: &str = r#"
fn note(name: &str) -> std::path::PathBuf { std::path::Path::new(&std::env::var("NOTES").unwrap()).join(name) }
#[test] fn aborts() { calendar::days_in(1, 1); std::process::abort() }
#[test] fn flaky() { assert!(std::fs::create_dir(note("seen")).is_err()) }
#[test] #[ignore] fn ignored() {}
#[test] fn starts_the_program() { assert!(!std::process::Command::new(env!("CARGO_BIN_EXE_calendar")).status().unwrap().success()) }
#[test] fn hangs() {
    calendar::days_in(1, 4);
    let mut sleep = std::process::Command::new("sleep");
    let orphan = std::os::unix::process::CommandExt::process_group(sleep.arg("600"), 0).spawn().unwrap();
    std::fs::write(note("orphan"), orphan.id().to_string()).unwrap();
    loop { std::thread::park() }
}
"#;

#[test]
fn rust_tests_keep_their_coverage_however_they_end() {
    let project = Project::new("rust");
    project.append("tests/endings.rs", ENDINGS);
    project.append("src/main.rs", "fn main() {\n    calendar::is_leap(7);\n}\n");
    project.append("tests/bare.rs", "fn main() { calendar::is_leap(1); }");
    project.append("Cargo.toml", "[[test]]\nname = \"bare\"\nharness = false\n");
    let json = project.json(1, "--timeout 3s -- cargo test --test endings --test bare");
    assert_eq!((&json["tests"], &json["failing"]), (&4.into(), &3.into()));
    assert_eq!(
        ["src/lib.rs:14", "src/lib.rs:13", "src/main.rs:2", "src/lib.rs:7"]
            .map(|line| failing(&json, line)),
        [1; 4]
    );
    assert_eq!(
        left_out(&json),
        ["calendar::endings flaky flaky", "calendar::endings ignored skipped"]
    );
    project.assert_process_ends("orphan");

    fs::remove_dir(project.0.path().join("seen")).unwrap();
    assert!(
        project
            .locate(1, "-- cargo test flaky")
            .stdout
            .starts_with("Only tests that were left out failed")
    );
}

#[test]
fn the_users_runner_is_kept_and_a_failing_doc_test_fails_the_run() {
    let project = Project::new("rust");
    project.append(".cargo/config.toml", "[target.'cfg(unix)']\nrunner = 'env BY_RUNNER=1'\n");
    project
        .append("src/lib.rs", "#[test] fn wrapped() { std::env::var(\"BY_RUNNER\").unwrap(); }\n");
    project.locate(0, "-- cargo test -- --skip march");
    project.append(
        "src/lib.rs",
        "/// ```\n/// assert!(calendar::is_leap(1));\n/// ```\npub fn documented() {}\n",
    );
    assert!(
        project.locate(1, "-- cargo test -- --skip march").stdout.contains("cargo test as a whole")
    );
}

#[test]
fn the_block_that_panics_has_run() {
    let project = Project::new("rust");
    let source = "pub fn count(text: &[u8]) -> usize {\nlet mut length = 0;\nwhile let Some(&byte) = text.get(length) {\n\
                  if byte == 0 { break }\nlet step = 1;\nlength -= step;\n}\nlength\n}\n#[test] fn counts() { count(b\"a\"); }\n";
    project.append("src/lib.rs", "mod more;\n");
    project.append("src/more.rs", source);
    let json = project.json(1, "-- cargo test counts");
    assert_eq!(["src/more.rs:5", "src/more.rs:6"].map(|line| failing(&json, line)), [1; 2]);
}

#[test]
fn ctrl_c_leaves_no_process_and_no_file() {
    let project = Project::new("rust");
    project
        .append("tests/endings.rs", &ENDINGS.replace("env!(\"CARGO_BIN_EXE_calendar\")", "\"\""));
    let before = files(&project.root());
    let mut run = project.command("-- cargo test hangs").stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| fs::metadata(project.0.path().join("orphan")).is_ok_and(|note| note.len() > 0));
    project.run_tool(&["sh", "-c", &format!("kill -INT {}", run.id())]);
    assert_eq!(run.wait().unwrap().code(), Some(130));
    project.assert_process_ends("orphan");
    assert!(files(&project.root()) == before);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_chooses_the_tests_and_its_test_groups_are_respected() {
    let project = Project::new("rust");
    let alone = "fn alone() { let lock = std::env::var(\"NOTES\").unwrap() + \"/lock\"; std::fs::create_dir(&lock).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(200)); std::fs::remove_dir(lock).unwrap() }
        #[test] fn first() { alone() } #[test] fn second() { alone() }";
    project.append("tests/apart.rs", alone);
    project.append(".config/nextest.toml", "[test-groups]\none = { max-threads = 1 }\n[[profile.default.overrides]]\nfilter = 'binary(apart)'\ntest-group = 'one'\n");
    let json = project.json(1, "-- cargo nextest run --no-fail-fast -j2 -E not(test(new_year))");
    assert_eq!(
        (&json["tests"], &json["ranking"][0]["element"], left_out(&json)),
        (&5.into(), &"src/lib.rs:5".into(), vec![])
    );
    project.append(
        ".config/nextest.toml",
        "[profile.hasty]\nslow-timeout = { period = '20ms', terminate-after = 2 }\n",
    );
    project.locate(1, "-- cargo nextest run -P hasty first");
}

#[test]
#[ignore = "needs pytest"]
fn a_python_constant_counts_for_the_tests_that_use_it() {
    let project = Project::new("python");
    project.append("rates.py", "BASE = 3\nRATES = {'low': BASE,\n         'high': 9}\nprice = 1\n");
    let source = "from rates import RATES as R\nFREE = 0\nclass Cart:\n    fee = 2\n    def total(self, FREE):\n        return R['low'] + self.fee + FREE\n";
    project.append("cart.py", source);
    project.append(
        "tests/test_cart.py",
        "import cart\ndef test_total(): assert cart.Cart().total(0) == 4\n",
    );
    let json = project.json(1, "-- pytest tests/test_cart.py");
    let mut ranked: Vec<_> = json["ranking"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["element"].as_str().unwrap())
        .collect();
    ranked.sort_unstable();
    assert_eq!(
        ranked,
        ["cart.py:4", "cart.py:5", "cart.py:6", "rates.py:1", "rates.py:2", "rates.py:3"]
    );
}

#[test]
#[ignore = "needs pytest"]
fn pytest_needs_no_plugin() {
    let project = Project::new("python");
    let output =
        project.locate(1, "--top 2 -- pytest -x -p no:cacheprovider --strict-config").stdout;
    assert!(output.contains(">    6 |"), "{output}");
    assert!(project.locate(2, "-- pytest -k nothing").stderr.contains("ran no test"));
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
    let source = project.root().join("dates.py");
    let original = fs::read_to_string(&source).unwrap();
    fs::write(&source, original.replace("28 + is_leap(year)", "is_leap(year) + 28")).unwrap();

    let score =
        |options| ranking_row(&project.json(1, options), "dates.py:12")["score"].as_f64().unwrap();
    assert!(score("-- pytest") > 5.0 * score("--no-git -- pytest"));
}

#[test]
#[ignore = "needs pytest"]
fn python_tests_may_crash_hang_or_depend_on_each_other() {
    let project = Project::new("python");
    project.append(
        "more.py",
        "def crash(os):\n    os.abort()\ndef hang(time):\n    time.sleep(600)\n",
    );
    let tests = "import os, time, more\nseen = []\ndef test_crash(): more.crash(os)\ndef test_hang(): more.hang(time)\n\
                 def test_pollute(): seen.append(1)\ndef test_polluted(): assert not seen\n";
    project.append("tests/test_endings.py", tests);
    let json = project.json(1, "--timeout 2s -- pytest");
    assert_eq!((&json["tests"], &json["failing"]), (&7.into(), &3.into()));
    assert_eq!(["more.py:2", "more.py:4"].map(|line| failing(&json, line)), [1; 2]);
    assert_eq!(left_out(&json), ["tests/test_endings.py::test_polluted flaky"]);

    // A budget runs the earlier failures first: the February test, and then the hang, which uses it
    // up.
    let json = project.json(1, "--budget 2s -- pytest -k february\tor\thang");
    assert_eq!((&json["tests"], &json["failing"]), (&1.into(), &1.into()));
    assert_eq!(left_out(&json).len(), 3);
}

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn pytest_may_run_its_tests_in_parallel() {
    let json = Project::new("python").json(1, "-- pytest -n 2 tests/test_dates.py");
    assert_eq!((&json["tests"], failing(&json, "dates.py:6")), (&4.into(), 1));
}

#[test]
#[ignore = "needs pytest"]
fn a_conftest_may_rewrite_asserts_and_set_the_exit_status() {
    let project = Project::new("python");
    project.append("conftest.py", "import pytest\npytest.register_assert_rewrite('dates')\ndef pytest_sessionfinish(session): session.exitstatus = 1\n");
    assert_eq!(failing(&project.json(1, "-- pytest -k 2200"), "dates.py:6"), 1);
    assert!(
        project.locate(1, "-- pytest -k april").stdout.contains("pytest itself, which ended with")
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_python_syntax_error_is_shown() {
    let project = Project::new("python");
    project.append("dates.py", "def broken(:\n");
    let error = project.locate(2, "-- pytest").stderr;
    assert!(error.contains("SyntaxError") && error.contains("loading the tests failed"), "{error}");
}

#[test]
#[ignore = "needs cmake and gcc"]
fn ctest_keeps_the_counts_of_a_test_that_aborts_or_hangs() {
    let project = Project::new("c");
    let build = |flags: &str| {
        project.run_tool(&["cmake", "-B", "build", &format!("-DCMAKE_C_FLAGS={flags}")]);
        project.run_tool(&["cmake", "--build", "build"]);
    };
    build("");
    assert!(project.locate(2, "-- ctest --test-dir build").stderr.contains("--coverage"));
    assert!(project.locate(2, "-- ctest").stderr.contains("--test-dir"));
    build("--coverage");
    assert!(
        project.locate(1, "--top 2 -- ctest --test-dir build -j 2").stdout.contains(">    5 |")
    );

    project.append(
        "tests/hang.c",
        "int days_in(int, int);\nint pause(void);\nint main(void) { days_in(1, 1); pause(); }\n",
    );
    let more = "add_executable(hang tests/hang.c dates.c)\nadd_test(NAME [[it hangs (a+b)]] COMMAND hang)\n\
                set_tests_properties([[it hangs (a+b)]] PROPERTIES TIMEOUT 2)\nset_tests_properties(april_1900 PROPERTIES DISABLED ON)\n";
    project.append("CMakeLists.txt", more);
    build("--coverage");
    let json = project.json(1, "-- ctest --test-dir build -E 2200");
    assert_eq!(
        (&json["tests"], failing(&json, "dates.c:12"), left_out(&json)),
        (&3.into(), 1, vec!["april_1900 skipped".into()])
    );

    let ordered = "add_test(NAME z_reads COMMAND sh -c [[test -e $NOTES/made && ./test_dates 1 1 31]])\n\
add_test(NAME z_makes COMMAND sh -c [[touch $NOTES/made]])\nset_tests_properties(z_reads PROPERTIES DEPENDS z_makes)\n\
add_test(NAME lone COMMAND test_dates 1 1 1)\nset_tests_properties(lone PROPERTIES FIXTURES_SETUP unused)\n";
    project.append("CMakeLists.txt", ordered);
    build("--coverage");
    project.locate(0, "-- ctest --test-dir build -R z_");
    project.locate(1, "-- ctest --test-dir build -R z_|lone");
}
