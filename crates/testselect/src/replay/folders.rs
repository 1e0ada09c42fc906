//! The paper's perceptron on a real history: folders are its methods, and tests its modules.

use std::collections::BTreeMap;

use faultwise_core::{Learner, Predictor, Seed};

use crate::history::Build;
use crate::names::folder_and_file;
use crate::{Change, ChangeRisk, Observations, RiskError, RiskModel};

const MAX_FOLDERS: usize = 64;
const MAX_TESTS: usize = 2000;
const MIN_RISK: f32 = 1e-4;

#[derive(Debug, Default)]
pub(super) struct FolderNet {
    fitted_builds: usize,
    folders: Vec<String>,
    /// Each test that has failed, with its output.
    outputs: BTreeMap<u32, usize>,
    model: Option<RiskModel>,
}

/// The `most` items that come most often.
fn commonest<T: Ord>(items: impl Iterator<Item = T>, most: usize) -> impl Iterator<Item = T> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    let mut counts: Vec<(T, usize)> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().take(most).map(|(item, _)| item)
}

fn folders(change: &Change) -> Vec<&str> {
    let mut folders: Vec<&str> = change.paths.iter().map(|path| folder_and_file(path).0).collect();
    folders.sort_unstable();
    folders.dedup();
    folders
}

fn failed(build: &Build) -> impl Iterator<Item = u32> {
    build.runs.iter().filter(|run| run.outcome.is_red()).map(|run| run.test)
}

impl FolderNet {
    /// The risks of `tests`. The net is fitted again whenever `past` has grown by a quarter.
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
        let risks = model.predict(&self.inputs(change)[..])?;
        let risk = |test| self.outputs.get(test).map_or(0.0, |&output| risks[output] as f32);
        Ok(tests.iter().map(|test| risk(test) + MIN_RISK).collect())
    }

    /// The last input is always off, so that a history without paths still has one.
    fn inputs(&self, change: &Change) -> Vec<bool> {
        let changed = folders(change);
        self.folders.iter().map(|it| changed.binary_search(&&**it).is_ok()).chain([false]).collect()
    }

    fn fit(&mut self, past: &[Build], seed: Seed) -> Result<(), RiskError> {
        self.fitted_builds = past.len();
        let changed = past.iter().flat_map(|build| folders(&build.change));
        self.folders = commonest(changed, MAX_FOLDERS).map(String::from).collect();
        self.outputs = commonest(past.iter().flat_map(failed), MAX_TESTS).zip(0..).collect();
        if self.outputs.is_empty() {
            return Ok(());
        }
        let mut table = Observations::new(self.folders.len() + 1, self.outputs.len());
        for build in past {
            let mut defects = vec![false; self.outputs.len()];
            failed(build)
                .filter_map(|test| self.outputs.get(&test))
                .for_each(|&at| defects[at] = true);
            table.add(&self.inputs(&build.change), &defects)?;
        }
        self.model = Some(ChangeRisk::new().iterations(60).seed(seed).fit(&table)?);
        Ok(())
    }
}
