//! Reads the output of `cargo test`, with or without `--quiet`.

use std::process::ExitStatus;

use faultwise_suite::{Outcome, TestId};

use crate::suite::output::count_before;
use crate::suite::{ChildRole, OutputReader, Phase, Results};

#[derive(Default)]
pub(super) struct CargoOutput {
    /// The crate name of the current test program. It is empty under `--quiet`.
    program: String,
    /// The names in the current program's list of failures. This is `None` before its failures.
    listed_failures: Option<Vec<String>>,
    /// Whether the current program has printed its result line.
    has_result: bool,
    /// The number of dots and letters in the current line, of which `--quiet` prints one for each test.
    marks: usize,
    /// Whether the build has finished, and the doc tests have not begun. `--verbose` also prints
    /// `Running` for the compiler and for rustdoc.
    is_starting_programs: bool,
    /// Whether a program failed without naming its failures, as when it aborts.
    has_unnamed_failure: bool,
}

/// Finds the test program in a `Running` line, by the hash of 16 digits that cargo adds to its name.
fn crate_name_in(line: &str) -> Option<&str> {
    line.split([' ', '`', '\'', '(', ')']).find_map(|word| {
        let (name, suffix) = word.rsplit('/').next()?.rsplit_once('-')?;
        let hash = suffix.split('.').next()?;
        (hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(name)
    })
}

impl CargoOutput {
    fn add(&self, name: &str, outcome: Outcome, results: &mut Results) {
        let is_doc_test = name.contains(" - ") && name.contains("(line ");
        if !is_doc_test {
            results.add(TestId::new(&self.program, name), outcome);
            return;
        }
        results.progress += 1;
        let test = TestId::new("", name);
        if outcome.fails_build() && !results.unmeasurable_failures.contains(&test) {
            results.any_failed = true;
            results.unmeasurable_failures.push(test);
        }
    }

    /// Reads a line from between `running N tests` and the list of failures.
    fn read_progress(&mut self, line: &str, results: &mut Results) {
        if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
        {
            let name = name
                .trim_end()
                .trim_end_matches(" - should panic")
                .trim_end_matches(" - compile fail");
            match result.split([' ', ',']).next() {
                Some("ok") => self.add(name, Outcome::Passed, results),
                Some("FAILED") => self.add(name, Outcome::Failed, results),
                Some("ignored") => self.add(name, Outcome::Skipped, results),
                // Under `--nocapture`, the test's own output comes before its result.
                _ => results.progress += 1,
            }
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            self.add(name, Outcome::Failed, results);
        } else if line == "FAILED" {
            results.any_failed = true;
        } else {
            self.read_partial_line(line, results);
        }
    }
}

impl OutputReader for CargoOutput {
    fn first_phase(&self) -> Phase {
        Phase::Building
    }

    fn read_line(&mut self, line: &str, results: &mut Results) {
        if line.starts_with("test result: ") {
            for name in self.listed_failures.take().unwrap_or_default() {
                self.add(&name, Outcome::Failed, results);
            }
            *results.passed.get_or_insert(0) += count_before(line, "passed");
            self.has_result = true;
            // Compiling the doc tests may come next.
            results.phase = Phase::Building;
        } else if line == "failures:" {
            // The failures' output comes under the first such line, and their names under the last.
            self.listed_failures = Some(Vec::new());
        } else if line.starts_with("error: test failed")
            || line.starts_with("error: doctest failed")
        {
            results.any_failed = true;
            self.has_unnamed_failure |= !self.has_result;
            self.listed_failures = None;
            results.phase = Phase::Building;
        } else if let Some(names) = &mut self.listed_failures {
            names.extend(line.strip_prefix("    ").map(Into::into));
        } else if line.starts_with("error: ")
            && line.ends_with(" failed:")
            && line.contains(" target")
        {
            // Only `--no-fail-fast` prints this list, after running all programs.
            results.is_complete = !self.has_unnamed_failure;
        } else if line.starts_with("    Finished ") {
            self.is_starting_programs = true;
        } else if line.starts_with("   Compiling ") {
            self.is_starting_programs = false;
        } else if let Some(command) = line.strip_prefix("     Running ")
            && (self.is_starting_programs || !command.starts_with('`'))
        {
            self.program = crate_name_in(command).unwrap_or_default().into();
            self.has_result = false;
            results.phase = Phase::Testing;
            results.progress += 1;
        } else if line.starts_with("   Doc-tests ") {
            self.is_starting_programs = false;
            results.phase = Phase::Building;
        } else if line.starts_with("running ")
            && (line.ends_with(" tests") || line.ends_with(" test"))
        {
            self.has_result = false;
            results.phase = Phase::Testing;
        } else if results.phase == Phase::Testing {
            self.read_progress(line, results);
        }
        self.marks = 0;
    }

    fn read_partial_line(&mut self, text: &str, results: &mut Results) {
        // Under `--nocapture` a test's own output may follow the marks, and may start with an `i`.
        let leading = &text[..text.len() - text.trim_start_matches(['.', 'i']).len()];
        let is_row = leading.len() == text.len();
        if text.starts_with("... ") {
            // A full row has many more dots before its counter, so this is a test's own ellipsis.
            return;
        }
        let marks = if is_row { leading.len() } else { leading.trim_end_matches('i').len() };
        if marks > self.marks && results.phase == Phase::Testing {
            results.progress += (marks - self.marks) as u64;
            self.marks = marks;
        }
    }

    fn role_of_child(&self, parent: &str, words: &[String]) -> ChildRole {
        let is_test_program = words.first().is_some_and(|program| program.contains("/deps/"));
        if parent == "cargo" && is_test_program { ChildRole::ManyTests } else { ChildRole::Other }
    }

    fn explain_failure(&self, _: ExitStatus, results: &Results) -> Result<(), &'static str> {
        if results.any_failed {
            Ok(())
        } else if results.phase == Phase::Testing || self.has_result {
            Err("it was stopped, or something else failed after the tests had started")
        } else {
            Err("the build failed, or cargo refused the command")
        }
    }
}
