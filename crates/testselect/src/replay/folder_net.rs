//! Applies the change-risk perceptron to a real history.
//!
//! In Danilov and Mugatina (2018), the inputs are changed methods, and the outputs are modules.
//! Here the inputs are the most often changed folders, and the outputs are the tests that have
//! failed most often.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use faultwise_core::{Learner, Predictor, Seed};

use crate::history::Build;
use crate::paths::split_folder;
use crate::{Change, ChangeRisk, Observations, RiskError, RiskModel};

const MAX_FOLDERS: usize = 64;
const MAX_TESTS: usize = 2000;
const MAX_ITERATIONS: usize = 60;
/// Added to every risk, so that tests that never failed are still ordered by their duration.
const MIN_RISK: f32 = 1e-4;

/// A perceptron that predicts from the changed folders which tests will fail.
#[derive(Debug, Default)]
pub(super) struct FolderNet {
    /// The number of builds that the model was fitted to.
    fitted_builds: usize,
    input_folders: Vec<String>,
    /// The index of the output for each test that has one.
    output_of_test: BTreeMap<u32, usize>,
    model: Option<RiskModel>,
}

impl FolderNet {
    /// Returns the risks of `tests`. The net is refitted whenever `past` has grown by a quarter.
    pub(super) fn risks(
        &mut self,
        past: &[Build],
        change: &Change,
        tests: &[u32],
        seed: Seed,
    ) -> Result<Vec<f32>, RiskError> {
        if 4 * past.len() > 5 * self.fitted_builds {
            self.fit(past, seed)?;
        }
        let Some(model) = &self.model else { return Ok(vec![1.0; tests.len()]) };
        let outputs = model.predict(self.inputs(change).as_slice())?;
        let risk = |test| self.output_of_test.get(test).map_or(0.0, |&index| outputs[index] as f32);
        Ok(tests.iter().map(|test| risk(test) + MIN_RISK).collect())
    }

    /// For each input folder, whether `change` touches it.
    fn inputs(&self, change: &Change) -> Vec<bool> {
        let changed = changed_folders(change);
        let is_changed = |folder: &String| changed.binary_search(&folder.as_str()).is_ok();
        let mut inputs: Vec<bool> = self.input_folders.iter().map(is_changed).collect();
        // A net needs at least one input, even for a history without paths.
        inputs.push(false);
        inputs
    }

    fn fit(&mut self, past: &[Build], seed: Seed) -> Result<(), RiskError> {
        self.fitted_builds = past.len();
        let folders = past.iter().flat_map(|build| changed_folders(&build.change));
        self.input_folders = most_frequent(folders, MAX_FOLDERS).map(String::from).collect();
        let failures = past.iter().flat_map(failed_tests);
        self.output_of_test = most_frequent(failures, MAX_TESTS).zip(0..).collect();
        if self.output_of_test.is_empty() {
            return Ok(());
        }
        let mut table = Observations::new(self.input_folders.len() + 1, self.output_of_test.len());
        for build in past {
            let mut defects = vec![false; self.output_of_test.len()];
            for test in failed_tests(build) {
                if let Some(&index) = self.output_of_test.get(&test) {
                    defects[index] = true;
                }
            }
            table.add(&self.inputs(&build.change), &defects)?;
        }
        self.model = Some(ChangeRisk::new().iterations(MAX_ITERATIONS).seed(seed).fit(&table)?);
        Ok(())
    }
}

/// Returns up to `max_count` distinct items, the most frequent first.
fn most_frequent<T: Ord>(
    items: impl Iterator<Item = T>,
    max_count: usize,
) -> impl Iterator<Item = T> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    let mut counts: Vec<(T, usize)> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().take(max_count).map(|(item, _)| item)
}

/// Returns the folders of the changed files, sorted.
fn changed_folders(change: &Change) -> Vec<&str> {
    let mut folders: Vec<&str> = change.paths.iter().map(|path| split_folder(path).0).collect();
    folders.sort_unstable();
    folders.dedup();
    folders
}

fn failed_tests(build: &Build) -> impl Iterator<Item = u32> {
    build.runs.iter().filter(|run| run.outcome.fails_build()).map(|run| run.test)
}
