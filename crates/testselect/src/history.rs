//! Builds: what changed, and how each test ended.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::names::enclosing;

/// The least that a test costs, in seconds.
pub(crate) const MIN_SECONDS: f32 = 0.001;
const MAX_SECONDS: f64 = 1e9;

/// How a test ended in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// It did not run. That says only that it exists.
    Skipped,
    /// It passed.
    Passed,
    /// It passed when the runner tried it again.
    Flaky,
    /// It failed.
    Failed,
    /// It both failed and passed, as in a job that was run again, or on two platforms. That counts
    /// as flakiness, but the test always runs next time.
    Mixed,
}

impl Outcome {
    /// The outcome of a test that ended both ways in one build, in either order.
    fn with(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Passed | Self::Flaky, Self::Failed) => Self::Mixed,
            (_, greater) => greater,
        }
    }

    /// Whether it turned its build red.
    pub(crate) fn is_red(self) -> bool {
        self >= Self::Failed
    }
}

/// One test's result.
#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    /// The test. A JUnit case is called `CLASS#NAME`. A failure called just `CLASS`, as when a class
    /// cannot be set up, counts for each test of that class.
    pub name: String,
    /// Its source file, or empty if that is not known.
    pub file: String,
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took. What is not a positive number counts as 0.
    pub seconds: f64,
}

impl TestResult {
    /// A result without a file.
    pub fn new(name: impl Into<String>, outcome: Outcome, seconds: f64) -> Self {
        Self { name: name.into(), file: String::new(), outcome, seconds }
    }
}

/// What a build is testing. The default is a change of which nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub(crate) paths: Vec<String>,
    pub(crate) branch: String,
}

impl Change {
    /// A change to these files, named from the repository's root.
    pub fn new(paths: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let tidy = |path: &str| path.replace('\\', "/").trim_start_matches("./").to_owned();
        let mut paths: Vec<String> = paths.into_iter().map(|path| tidy(path.as_ref())).collect();
        paths.retain(|path| !path.is_empty());
        paths.sort_unstable();
        paths.dedup();
        Self { paths, branch: String::new() }
    }

    /// Names the branch. A test that fails on it always runs there until it passes there.
    #[must_use]
    pub fn on_branch(self, branch: impl Into<String>) -> Self {
        Self { branch: branch.into(), ..self }
    }

    /// The changed files, sorted.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }
}

/// A test's result, with the test as its position in [`Tests`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Run {
    pub test: u32,
    pub outcome: Outcome,
    pub seconds: f32,
}

impl Run {
    pub(crate) fn new(test: u32, outcome: Outcome, seconds: f64) -> Self {
        let seconds = if seconds > 0.0 { seconds.min(MAX_SECONDS) as f32 } else { 0.0 };
        Self { test, outcome, seconds }
    }

    pub(crate) fn cost(self) -> f32 {
        self.seconds.max(MIN_SECONDS)
    }
}

/// Sorts `runs` by test, and joins those of one test.
pub(crate) fn settle(runs: &mut Vec<Run>) {
    runs.sort_by_key(|run| run.test);
    runs.dedup_by(|later, kept| {
        let same = later.test == kept.test;
        if same {
            kept.outcome = kept.outcome.with(later.outcome);
            kept.seconds = kept.seconds.max(later.seconds);
        }
        same
    });
}

/// Each test's name and file, in the order that they were first seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tests(IndexMap<String, String, RandomState>);

impl Tests {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn find(&self, name: &str) -> Option<u32> {
        self.0.get_index_of(name).map(|test| test as u32)
    }

    /// Whether `file` is given, and is not the one that `test` has.
    pub(crate) fn has_moved(&self, test: u32, file: &str) -> bool {
        !file.is_empty() && self.file(test) != file
    }

    /// The test's position. It keeps the last file that it was given.
    pub(crate) fn add(&mut self, name: &str, file: &str) -> u32 {
        let test = self.0.get_index_of(name);
        let test = test.unwrap_or_else(|| self.0.insert_full(name.into(), String::new()).0);
        if self.has_moved(test as u32, file) {
            self.0[test] = file.into();
        }
        test as u32
    }

    pub(crate) fn name(&self, test: u32) -> &str {
        self.0.get_index(test as usize).map_or("", |(name, _)| name)
    }

    pub(crate) fn file(&self, test: u32) -> &str {
        &self.0[test as usize]
    }

    /// `results`, with the failure of a whole class as a failure of each of its tests. Under the
    /// class's own name it could never pass again, and would make none of them run.
    pub(crate) fn itemized<'a>(&self, results: &'a [TestResult]) -> Cow<'a, [TestResult]> {
        let wholes = results.iter().filter(|it| it.outcome.is_red() && !it.name.contains('#'));
        let wholes: foldhash::HashMap<_, _> = wholes.map(|it| (&*it.name, it)).collect();
        if wholes.is_empty() {
            return results.into();
        }
        let mut replaced = foldhash::HashSet::default();
        let mut whole_of = |name: &str| {
            let whole = *enclosing(name).find_map(|class| wholes.get(class))?;
            replaced.insert(&whole.name);
            Some(whole)
        };
        let (mut itemized, mut absent) = (results.to_vec(), vec![true; self.len()]);
        for result in &mut itemized {
            if let Some(test) = self.find(&result.name) {
                absent[test as usize] = false;
            }
            if let Some(whole) = whole_of(&result.name)
                && matches!(result.outcome, Outcome::Passed | Outcome::Flaky)
            {
                result.outcome = whole.outcome;
            }
        }
        for (name, _) in self.0.keys().zip(absent).filter(|&(_, absent)| absent) {
            itemized.extend(whole_of(name).map(|it| TestResult::new(name, it.outcome, it.seconds)));
        }
        // A known test may merely share its name with a class, as a ctest program does.
        itemized.retain(|it| !replaced.contains(&it.name) || self.find(&it.name).is_some());
        itemized.into()
    }

    /// Adds the tests of `results`, and gives one run for each.
    pub(crate) fn runs_of(&mut self, results: &[TestResult]) -> Vec<Run> {
        let results = self.itemized(results);
        let run = |it: &TestResult| Run::new(self.add(&it.name, &it.file), it.outcome, it.seconds);
        let mut runs = results.iter().map(run).collect();
        settle(&mut runs);
        runs
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Build {
    pub id: String,
    /// When it began, in microseconds since 1970, or 0 if that is not known.
    pub time: i64,
    pub change: Change,
    /// Sorted by test, with each test once.
    pub runs: Vec<Run>,
}

/// Builds in the order that they ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub(crate) tests: Tests,
    pub(crate) builds: Vec<Build>,
}

impl History {
    /// A history without builds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a build after all others. A test that `results` lacks did not run.
    pub fn push(&mut self, id: impl Into<String>, change: Change, results: &[TestResult]) {
        let runs = self.tests.runs_of(results);
        self.builds.push(Build { id: id.into(), time: 0, change, runs });
    }

    /// Each build's id, change and results.
    pub fn builds(&self) -> impl ExactSizeIterator<Item = (&str, &Change, Vec<TestResult>)> {
        let result = |run: &Run| TestResult {
            file: self.tests.file(run.test).into(),
            ..TestResult::new(self.tests.name(run.test), run.outcome, run.seconds.into())
        };
        let builds = self.builds.iter();
        builds
            .map(move |build| (&*build.id, &build.change, build.runs.iter().map(result).collect()))
    }

    /// The number of different tests.
    pub fn test_count(&self) -> usize {
        self.tests.len()
    }
}
