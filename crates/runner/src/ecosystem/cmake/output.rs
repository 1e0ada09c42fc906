//! Reads the output of `ctest`.

use std::process::ExitStatus;
use std::time::Duration;

use faultwise_suite::{Outcome, TestId};

use crate::suite::{ChildRole, OutputReader, Phase, Results};

/// The bit of ctest's exit status that stands for failed tests.
const TEST_ERRORS: i32 = 8;

/// A line such as `2/4 Test #2: leap_year ........***Failed    0.01 sec`.
pub(super) struct ResultLine<'a> {
    /// Whether it is the result of the last of all tests.
    is_last: bool,
    pub(super) name: &'a str,
    pub(super) result: &'a str,
    time: Duration,
}

impl<'a> ResultLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        // A repetition under `--repeat` has no counter.
        let (counter, rest) = line.split_once(" Test ")?;
        let (number, rest) = rest.trim_start().strip_prefix('#')?.split_once(": ")?;
        number.parse::<u32>().ok()?;
        let (rest, seconds) = rest.strip_suffix(" sec")?.rsplit_once(' ')?;
        let (name, result) = rest.rsplit_once(" ..")?;
        Some(Self {
            is_last: counter.trim().split_once('/').is_some_and(|(done, total)| done == total),
            name,
            result: result.trim_matches(['.', '*', ' ']),
            time: Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?,
        })
    }

    pub(super) fn outcome(&self) -> Outcome {
        match self.result {
            "Passed" => Outcome::Passed,
            "Skipped" | "Not Run (Disabled)" => Outcome::Skipped,
            _ => Outcome::Failed,
        }
    }
}

#[derive(Default)]
pub(super) struct CtestOutput {
    has_output: bool,
}

impl OutputReader for CtestOutput {
    fn first_phase(&self) -> Phase {
        Phase::LoadingOrTesting
    }

    fn read_line(&mut self, line: &str, results: &mut Results) {
        if let Some(folder) = line.strip_prefix("Test project ") {
            self.has_output = true;
            results.folder.get_or_insert(folder.into());
        } else if line.trim_start().starts_with("Start ") {
            results.phase = Phase::Testing;
        } else if let Some(line) = ResultLine::parse(line) {
            let test = TestId::new("", line.name);
            if line.result == "Timeout" {
                results.timeouts.push((test.clone(), line.time));
            }
            *results.passed.get_or_insert(0) += usize::from(line.outcome() == Outcome::Passed);
            results.is_complete |= line.is_last;
            results.add(test, line.outcome());
        }
    }

    fn role_of_child(&self, parent: &str, words: &[String]) -> ChildRole {
        let is_ctest = words.first().is_some_and(|program| program.ends_with("ctest"));
        if parent.starts_with("ctest") && !is_ctest { ChildRole::OneTest } else { ChildRole::Other }
    }

    fn explain_failure(&self, status: ExitStatus, results: &Results) -> Result<(), &'static str> {
        let has_test_errors = status.code().is_some_and(|code| code & TEST_ERRORS != 0);
        if results.any_failed || (has_test_errors && !self.has_output) {
            Ok(())
        } else {
            Err("it ran no test; check its filters, and name the build folder with --test-dir")
        }
    }
}
