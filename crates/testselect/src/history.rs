//! A sequence of builds, each with its change and its test results.

use crate::catalog::Catalog;
use crate::change::Change;
use crate::result::{Run, TestResult};

/// One run of the test suite, and the change that it tested.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Build {
    pub id: String,
    /// The start of the build in microseconds since 1970, or 0 if that is unknown. A history in CSV
    /// without timestamps has small numbers here, which only give the order.
    pub time: i64,
    pub change: Change,
    /// One run for each test, sorted by test.
    pub runs: Vec<Run>,
}

impl Build {
    /// Returns whether the time is a real date, which means one after 1972.
    pub(crate) fn has_date(&self) -> bool {
        self.time >= 100_000_000_000_000
    }
}

/// Builds in the order in which they ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub(crate) tests: Catalog,
    pub(crate) builds: Vec<Build>,
}

impl History {
    /// Creates a history without builds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a build. A test that is not in `results` did not run.
    pub fn push(&mut self, id: impl Into<String>, change: Change, results: &[TestResult]) {
        let runs = self.tests.add_results(results);
        self.builds.push(Build { id: id.into(), time: 0, change, runs });
    }

    /// Puts `prefix` in front of each build's id, to keep the builds apart from those of another
    /// history. When they are imported, builds without a date come after all existing ones.
    #[must_use]
    pub fn with_id_prefix(mut self, prefix: &str) -> Self {
        for build in &mut self.builds {
            build.id.insert_str(0, prefix);
            if !build.has_date() {
                build.time = 0;
            }
        }
        self
    }

    /// Returns each build's id, change and results.
    pub fn builds(&self) -> impl ExactSizeIterator<Item = (&str, &Change, Vec<TestResult>)> {
        self.builds.iter().map(|build| {
            let results = build.runs.iter().map(|run| self.result_of(run)).collect();
            (build.id.as_str(), &build.change, results)
        })
    }

    /// Returns each build's change.
    pub fn changes(&self) -> impl ExactSizeIterator<Item = &Change> {
        self.builds.iter().map(|build| &build.change)
    }

    /// Returns the number of distinct tests.
    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    /// Expands a run into a result with the test's name and file.
    fn result_of(&self, run: &Run) -> TestResult {
        TestResult {
            name: self.tests.name(run.test).into(),
            file: self.tests.file(run.test).into(),
            outcome: run.outcome,
            seconds: run.seconds.into(),
        }
    }
}
