//! `cargo test`.

use std::fs;

use super::{Project, failing, left_out};
use crate::workspace;

#[test]
fn the_status_is_that_of_cargo_and_the_readme_shows_the_ranking() {
    let project = Project::new("rust");
    let output = project.locate(1, "--quiet --top 3 -- cargo test").stdout;
    let shown = format!("$ faultwise locate --quiet --top 3 -- cargo test\n{output}```");
    assert!(
        fs::read_to_string(workspace().join("README.md")).unwrap().contains(&shown),
        "{output}"
    );

    assert!(
        project
            .agrees_with_plain_run(1, "cargo test -q --lib")
            .stdout
            .starts_with("Read src/lib.rs:5")
    );
    assert!(
        project.agrees_with_plain_run(0, "cargo test --lib nothing").stdout.contains("ran no test")
    );
    assert_eq!(
        project.json(0, "-- cargo test -q --lib -- --skip march --test-threads 1")["tests"],
        3
    );
    let json =
        project.json(1, "-- env RUSTC_WRAPPER= CARGO_TARGET_DIR=target cargo test --verbose --lib");
    assert_eq!(failing(&json, "src/lib.rs:5"), 1);
    project.append("src/lib.rs", "fn broken() -> u8 { \"\" }\n");
    let error = project.agrees_with_plain_run(2, "cargo test").stderr;
    assert!(error.contains("mismatched types") && error.contains("the build failed"), "{error}");
}

#[test]
fn a_green_run_is_measured_only_to_save_its_spectrum() {
    let project = Project::new("rust");
    project.locate(0, "-- cargo test --lib february");
    assert!(!project.0.path().join("faultwise").exists());
    project.locate(0, "--save ../green -- cargo test --lib february");
    assert!(
        fs::read_to_string(project.0.path().join("green/spectra"))
            .unwrap()
            .contains("src/lib.rs:7")
    );
}

/// Tests that abort, are flaky, are ignored, start a program, and hang with an orphaned child.
const ENDINGS: &str = r#"
fn note(name: &str) -> std::path::PathBuf { std::path::Path::new(&std::env::var("NOTES").unwrap()).join(name) }
#[test] fn a_flaky() { assert!(std::fs::create_dir(note("seen")).is_err()) }
#[test] fn b_hangs() {
    let mut sleep = std::process::Command::new("sleep");
    let orphan = std::os::unix::process::CommandExt::process_group(sleep.arg("600"), 0).spawn().unwrap();
    std::fs::write(note("orphan"), orphan.id().to_string()).unwrap();
    calendar::more::wait();
}
#[test] fn c_aborts() { calendar::days_in(1, 1); std::process::abort() }
#[test] #[ignore] fn d_ignored() {}
#[test] fn e_starts_the_program() {
    let program = || std::process::Command::new(env!("CARGO_BIN_EXE_calendar"));
    program().env_clear().status().unwrap();
    assert!(!program().status().unwrap().success())
}
#[test] fn f_panics_in_a_loop() { calendar::more::count(b"a"); }
"#;
const MORE: &str = "pub fn wait() {
    loop { std::thread::park() }
}
pub fn count(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(&byte) = text.get(length) {
        if byte == 0 { break }
        let step = 1;
        length -= step;
    }
    length
}";

#[test]
fn tests_keep_their_coverage_however_they_end() {
    let project = Project::new("rust");
    project.append("tests/endings.rs", ENDINGS);
    project.append("src/lib.rs", "pub mod more;\n");
    project.append("src/more.rs", MORE);
    project.append("src/main.rs", "fn main() {\n    calendar::is_leap(7);\n}\n");
    project.append("tests/no_harness.rs", "fn main() { calendar::is_leap(1); }");
    project.append("Cargo.toml", "[[test]]\nname = \"no_harness\"\nharness = false\n");
    let command = "cargo test --test endings --test no_harness -- --test-threads 1";
    let json = project.json(1, &format!("--timeout 2s --save ../saved -- {command}"));
    assert_eq!((&json["tests"], &json["failing"]), (&5.into(), &4.into()), "{json}");
    for line in
        ["src/more.rs:2", "src/lib.rs:14", "src/main.rs:2", "src/more.rs:8", "src/more.rs:9"]
    {
        assert_eq!(failing(&json, line), 1, "{line}");
    }
    assert_eq!(
        left_out(&json),
        ["calendar::endings::a_flaky flaky", "calendar::endings::d_ignored skipped"]
    );
    project.assert_process_ends("orphan");

    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        let tests = fs::read_to_string(project.0.path().join("saved/tests.csv")).unwrap();
        let hung = tests.lines().find(|line| line.contains("b_hangs")).unwrap();
        assert!(hung.contains("still running after") && hung.contains("src/more.rs:2"), "{hung}");
    }
}

#[test]
fn a_measured_test_gets_the_runner_and_the_environment_of_a_plain_one() {
    let project = Project::new("rust");
    project.append(
        ".cargo/config.toml",
        "[target.'cfg(any(unix, windows))']\nrunner = 'env BY-RUNNER=1'\n",
    );
    let test = "#[test] fn wrapped() { std::env::var(\"BY-RUNNER\").unwrap(); \
                assert!(std::env::var(\"CARGO_TARGET_DIR\").is_err()); }\n";
    project.append("src/lib.rs", test);
    let json = project.json(1, "-- cargo test --lib");
    assert_eq!((&json["tests"], &json["failing"], left_out(&json)), (&5.into(), &1.into(), vec![]));
}

#[test]
fn a_failing_doc_test_fails_the_run_and_is_named() {
    let project = Project::new("rust");
    project.append(
        "src/lib.rs",
        "/// ```\n/// assert!(calendar::is_leap(1));\n/// ```\npub fn documented() {}\n",
    );
    let output = project.locate(1, "-- cargo test --doc").stdout;
    assert!(output.contains("failed without coverage): src/lib.rs - documented"), "{output}");
}
