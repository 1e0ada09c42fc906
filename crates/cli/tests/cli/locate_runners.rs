//! Tests of `faultwise locate -- COMMAND`, with the real test runners.
//!
//! The tests within the projects leave marker files in the folder named by `$NOTES`.

mod cargo;
mod ctest;
mod nextest;
mod pytest;
mod unknown;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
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
        for (path, content) in files(&original) {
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
        let mut command = self.program(env!("CARGO_BIN_EXE_faultwise"));
        command.arg("locate").args(arguments.split(' '));
        command
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env("XDG_CACHE_HOME", self.0.path())
            .env("NOTES", self.0.path());
        for name in ["CLICOLOR_FORCE", "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            command.env_remove(name);
        }
        command
    }

    /// Runs `locate`, and checks its exit status and that it left the project unchanged.
    fn locate(&self, status: i32, arguments: &str) -> Printed {
        let before = files(&self.root());
        let output = expect_status(status, &mut self.command(arguments).into());
        assert!(files(&self.root()) == before);
        output
    }

    /// Checks that `locate` exits with `status`, and with 0 exactly if `command` does by itself.
    fn agrees_with_plain_run(&self, status: i32, command: &str) -> Printed {
        let words: Vec<&str> = command.split(' ').collect();
        let plain = self.program(words[0]).args(&words[1..]).output().unwrap();
        assert_eq!(plain.status.success(), status == 0, "{plain:?}");
        self.locate(status, &format!("-- {command}"))
    }

    fn replace(&self, name: &str, old: &str, new: &str) {
        let path = self.root().join(name);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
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

/// Returns the relative path and the content of each file below `root`, except for those that the
/// plain commands write.
fn files(root: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let is_written_plainly = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_str().unwrap();
        ["target", "Cargo.lock", "__pycache__", ".pytest_cache", "Testing"].contains(&name)
            || name.ends_with(".gcda")
            || name == "report.xml"
    };
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !is_written_plainly(entry)).map(Result::unwrap);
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

/// Returns the names of the ranked elements that a failing test ran, sorted.
fn suspects(json: &Value) -> Vec<&str> {
    let rows = json["ranking"].as_array().unwrap().iter().filter(|row| row["failing"] != 0);
    let mut names: Vec<&str> = rows.map(|row| row["element"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

/// Returns the name of each test that was left out, followed by the first word of the reason.
fn left_out(json: &Value) -> Vec<String> {
    let describe = |test: &Value| {
        let reason = test["reason"].as_str().unwrap().split([',', ' ']).next().unwrap();
        format!("{} {reason}", test["test"].as_str().unwrap())
    };
    json["left_out"].as_array().into_iter().flatten().map(describe).collect()
}
