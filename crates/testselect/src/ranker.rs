//! The default ranker: what it remembers, and how it learns.

pub(crate) mod assessment;
mod branches;
mod calibration;
mod episodes;
pub(crate) mod features;
mod model;
mod prior;
mod record;

use faultwise_core::{InvalidSetting, Learner};
use serde::{Deserialize, Serialize};

use self::assessment::Assessment;
use self::branches::Branches;
use self::calibration::Calibration;
use self::episodes::Episodes;
use self::model::Model;
use self::record::{Company, Record};
use crate::history::{Run, Tests};
use crate::names::NameIndex;
use crate::{Change, History, Outcome, TestResult};

/// With fewer builds than this, nothing is left out.
pub(crate) const MIN_BUILDS: u32 = 5;
/// The share of a build's lesson that goes to its new failures alone, since they are the news.
const NOVELTY: f64 = 0.1;

/// Fits a [`Ranker`] to a [`History`].
#[derive(Clone, Debug, PartialEq)]
pub struct RankerTraining {
    start: Vec<f64>,
}

impl Default for RankerTraining {
    fn default() -> Self {
        Self { start: prior::WEIGHTS.into() }
    }
}

impl RankerTraining {
    /// Starts from weights learned on six public projects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts from other [`weights`](Ranker::weights), such as those of a sister project.
    #[must_use]
    pub fn start_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { start: weights.into() }
    }

    /// A ranker that knows the names of `tests`, and no build.
    pub(crate) fn begin(&self, tests: Tests) -> Result<Ranker, InvalidSetting> {
        let (count, expected) = (self.start.len(), features::COUNT);
        let wanted = format_args!("{expected} numbers");
        InvalidSetting::require("start_weights", count as f64, count == expected, wanted)?;
        for &weight in &self.start {
            InvalidSetting::require("start_weights", weight, weight.abs() <= 100.0, "within ±100")?;
        }
        Ok(Ranker::from_parts(tests, Memory::new(&self.start)))
    }
}

impl Learner<History> for RankerTraining {
    type Model = Ranker;
    type Error = InvalidSetting;

    fn fit(&self, history: &History) -> Result<Ranker, InvalidSetting> {
        let mut ranker = self.begin(history.tests.clone())?;
        history.builds.iter().for_each(|build| ranker.absorb(&build.change, &build.runs, None));
        Ok(ranker)
    }
}

/// All that builds have taught. Tests are positions in [`Tests`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub builds: u32,
    /// Tests beyond the end have not been seen.
    records: Vec<Record>,
    /// At least the tests that are not overdue, once they were asked for. A long history has many others.
    #[serde(skip)]
    current: Option<Vec<u32>>,
    episodes: Episodes,
    branches: Branches,
    model: Model,
    pub calibration: Calibration,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new(&prior::WEIGHTS)
    }
}

impl Memory {
    fn new(weights: &[f64]) -> Self {
        let (records, episodes, branches, calibration) = Default::default();
        Self {
            builds: 0,
            records,
            current: None,
            episodes,
            branches,
            model: Model::new(weights.into()),
            calibration,
        }
    }

    pub(crate) fn record(&self, test: u32) -> Record {
        self.records.get(test as usize).copied().unwrap_or_default()
    }

    /// Whether a memory that was read from somewhere can be used with this many tests.
    pub(crate) fn is_sound(&self, tests: usize) -> bool {
        self.records.len() <= tests
            && self.episodes.is_sound(self.records.len())
            && self.model.is_sound()
    }
}

/// Knows which tests a change is likely to break, and makes [`Plan`](crate::Plan)s.
///
/// It learns from each test's failures, from what broke when like files changed, from the likeness
/// of names, and from times. Its serialized form is a cache for one release: keep the history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Ranker {
    pub(crate) tests: Tests,
    pub(crate) memory: Memory,
    #[serde(skip)]
    pub(crate) names: NameIndex,
}

#[derive(Deserialize)]
struct Saved {
    tests: Tests,
    memory: Memory,
}

impl TryFrom<Saved> for Ranker {
    type Error = &'static str;

    fn try_from(Saved { tests, memory }: Saved) -> Result<Self, Self::Error> {
        let sound = memory.is_sound(tests.len());
        sound
            .then(|| Self::from_parts(tests, memory))
            .ok_or("the ranker's parts do not fit together")
    }
}

impl Ranker {
    /// A ranker that has seen no build.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_parts(tests: Tests, memory: Memory) -> Self {
        let mut names = NameIndex::default();
        names.extend(&tests);
        Self { tests, memory, names }
    }

    /// Learns from one more build. A test that `results` lacks did not run.
    pub fn learn(&mut self, change: &Change, results: &[TestResult]) {
        let has_moved = |it: &TestResult| {
            self.tests.find(&it.name).is_some_and(|test| self.tests.has_moved(test, &it.file))
        };
        if results.iter().any(has_moved) {
            self.names = NameIndex::default();
        }
        let runs = self.tests.runs_of(results);
        self.names.extend(&self.tests);
        self.absorb(change, &runs, None);
    }

    /// The number of builds that it has learned from.
    pub fn build_count(&self) -> usize {
        self.memory.builds as usize
    }

    /// The weight of each feature. Their number and meaning may change between releases.
    pub fn weights(&self) -> &[f64] {
        &self.memory.model.weights
    }

    /// Learns from a build. `assessed` is the assessment of just its tests, if one is at hand.
    pub(crate) fn absorb(&mut self, change: &Change, runs: &[Run], assessed: Option<Assessment>) {
        let (memory, names) = (&mut self.memory, &self.names);
        let Some(last) = runs.last() else { return };
        memory.records.resize(memory.records.len().max(last.test as usize + 1), Record::default());
        let tests: Vec<u32> = runs.iter().map(|run| run.test).collect();
        let failing: Vec<usize> =
            (0..runs.len()).filter(|&row| runs[row].outcome == Outcome::Failed).collect();
        let mut broken: Vec<u32> = failing.iter().map(|&row| tests[row]).collect();
        broken.retain(|&test| !memory.record(test).failed_last());

        // Only a build in which some tests failed and some passed tells one order from another.
        if !failing.is_empty() && runs.iter().any(|run| run.outcome == Outcome::Passed) {
            let assessed = assessed.unwrap_or_else(|| memory.assess(names, change, tests.clone()));
            let weigh = |&row: &usize| {
                let record = memory.record(tests[row]);
                let news = if record.failed_last() { 0.0 } else { NOVELTY / broken.len() as f64 };
                let weight = (1.0 - NOVELTY) / failing.len() as f64 + news;
                (row, weight * f64::from(1.0 - record.flakiness()))
            };
            let failures: Vec<(usize, f64)> = failing.iter().map(weigh).collect();
            memory.model.update(&assessed.described.rows, &failures);
            if memory.was_selected(names, change, &tests) {
                memory.calibration.pass_over();
            } else if memory.builds >= MIN_BUILDS {
                memory.calibration.add(&assessed, &failing);
            }
        }

        let namesakes = names.namesakes(&change.paths, &tests);
        let touched: Vec<u32> =
            tests.iter().zip(namesakes).filter_map(|(&test, path)| path.and(Some(test))).collect();
        let onsets = broken.len();
        broken.retain(|&test| memory.record(test).flakiness() < 0.5);
        memory.episodes.add(&change.paths, &broken, &touched);
        memory.branches.update(&change.branch, runs);
        memory.note_as_current(&tests);
        memory.builds = memory.builds.saturating_add(1);
        let failing_share = failing.len() as f32 / runs.len() as f32;
        let company = Company { build: memory.builds, failing_share, onsets };
        runs.iter().for_each(|&run| memory.records[run.test as usize].update(run, company));
    }
}
