//! Scores tests by what happened when similar files changed before.
//!
//! A change is a set of locations: its files and all folders above them. Two changes are compared by
//! the cosine of those sets, with rarely changed locations weighted most (IDF). Each stored change
//! then votes for the tests that it broke, in proportion to its similarity to the current change.

use std::collections::VecDeque;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::id_map::IdMap;
use crate::names::stable_hash;
use crate::sample::evenly_spaced;

/// The number of past changes that are kept.
const MAX_STORED_CHANGES: usize = 600;
/// A larger change is represented by this many of its paths, evenly spaced.
const MAX_PATHS: usize = 100;
/// Only this many of the folders above a file count.
const MAX_FOLDER_DEPTH: usize = 16;
/// A change that affects more tests than this says little about any one of them.
const MAX_AFFECTED_TESTS: usize = 300;
/// A location that changed more often than this is weighted as if it had changed this often.
const MAX_TABULATED_COUNT: u32 = 255;

/// A past change that affected some tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PastChange {
    /// Its files and their folders, as indices into [`PastChanges::change_counts`].
    locations: Vec<u32>,
    /// The tests that started to fail.
    broken_tests: Vec<u32>,
    /// The tests that are named after its files.
    named_tests: Vec<u32>,
}

/// The recent changes that affected tests, and how often each location has ever changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PastChanges {
    /// How often each file and folder has changed, by the hash of its path.
    change_counts: IndexMap<u64, u32, RandomState>,
    total_changes: u32,
    recent: VecDeque<PastChange>,
}

/// What past changes say about one test.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CoChangeScore {
    /// How often the test broke when the same files changed.
    pub broken_by_same_files: f32,
    /// The summed similarity of the changes that broke the test.
    pub broken_by_similar: f32,
    /// The summed similarity of the changes to files that the test is named after.
    pub named_in_similar: f32,
}

/// A file or folder, identified by the hash of its path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Location {
    hash: u64,
    is_file: bool,
}

/// The weights of a location of the current change. Other locations have 0.
#[derive(Clone, Copy, Default)]
struct LocationWeight {
    idf: f32,
    /// For a file, the smoothed reciprocal of the number of its changes.
    per_change: f32,
}

/// The changed files and the folders above them, without repeats.
fn locations(paths: &[String]) -> Vec<Location> {
    let mut locations = Vec::new();
    for (_, path) in evenly_spaced(paths, MAX_PATHS) {
        locations.push(Location { hash: stable_hash(path), is_file: true });
        for (slash, _) in path.rmatch_indices('/').take(MAX_FOLDER_DEPTH) {
            locations.push(Location { hash: stable_hash(&path[..=slash]), is_file: false });
        }
    }
    locations.sort_unstable();
    locations.dedup();
    locations
}

impl PastChanges {
    /// Records a change, with the tests that it broke and those that are named after its files.
    pub(super) fn add(&mut self, paths: &[String], broken_tests: &[u32], named_tests: &[u32]) {
        if paths.is_empty() {
            return;
        }
        self.total_changes += 1;
        let mut indices = Vec::new();
        for location in locations(paths) {
            let entry = self.change_counts.entry(location.hash);
            indices.push(entry.index() as u32);
            *entry.or_default() += 1;
        }
        let keep_if_few = |tests: &[u32]| {
            if tests.len() > MAX_AFFECTED_TESTS { Vec::new() } else { tests.to_vec() }
        };
        let change = PastChange {
            locations: indices,
            broken_tests: keep_if_few(broken_tests),
            named_tests: keep_if_few(named_tests),
        };
        if !change.broken_tests.is_empty() || !change.named_tests.is_empty() {
            self.recent.push_back(change);
        }
        if self.recent.len() > MAX_STORED_CHANGES {
            // Changes that broke a test are rare, so an old one that broke none is evicted first.
            let mut older_half = self.recent.iter().take(MAX_STORED_CHANGES / 2);
            let evicted = older_half.position(|change| change.broken_tests.is_empty());
            self.recent.remove(evicted.unwrap_or(0));
        }
    }

    /// Returns a score for each of `tests`. All stored test ids are below `test_count`.
    pub(super) fn scores(
        &self,
        paths: &[String],
        tests: &[u32],
        test_count: usize,
    ) -> Vec<CoChangeScore> {
        if paths.is_empty() {
            return vec![CoChangeScore::default(); tests.len()];
        }
        let idf = |count: u32| ((self.total_changes as f32 + 2.0) / (count as f32 + 1.0)).ln();
        let mut weights = vec![LocationWeight::default(); self.change_counts.len()];
        let mut current_idf = 1e-6;
        for location in locations(paths) {
            if let Some((index, _, &count)) = self.change_counts.get_full(&location.hash) {
                let per_change = f32::from(location.is_file) / (count as f32 + 2.0);
                weights[index] = LocationWeight { idf: idf(count), per_change };
                current_idf += idf(count);
            } else {
                current_idf += idf(0);
            }
        }

        let idf_table: Vec<f32> = (0..=MAX_TABULATED_COUNT).map(idf).collect();
        let mut scores =
            IdMap::<CoChangeScore>::new(test_count, tests.len() + 16 * self.recent.len());
        for past in &self.recent {
            let mut shared = LocationWeight::default();
            for &location in &past.locations {
                shared.idf += weights[location as usize].idf;
                shared.per_change += weights[location as usize].per_change;
            }
            if shared.idf <= 0.0 {
                continue;
            }
            let mut past_idf: f32 = 0.0;
            for &location in &past.locations {
                let count = self.change_counts[location as usize];
                past_idf += idf_table[count.min(MAX_TABULATED_COUNT) as usize];
            }
            let squared_cosine = shared.idf * shared.idf / (current_idf * past_idf.max(shared.idf));
            // The larger a past change was, the less likely it is that the shared files were the cause.
            let blame = shared.per_change / (past.locations.len() as f32).sqrt();
            for &test in &past.broken_tests {
                let score = scores.entry(test);
                score.broken_by_same_files += blame / past.broken_tests.len() as f32;
                score.broken_by_similar += squared_cosine / past.broken_tests.len() as f32;
            }
            for &test in &past.named_tests {
                scores.entry(test).named_in_similar +=
                    squared_cosine / past.named_tests.len() as f32;
            }
        }
        tests.iter().map(|&test| scores.get(test).copied().unwrap_or_default()).collect()
    }

    /// Returns whether all stored indices and test ids are in range.
    pub(super) fn is_valid(&self, test_count: usize) -> bool {
        let all_below = |ids: &[u32], limit: usize| ids.iter().all(|&id| (id as usize) < limit);
        self.recent.iter().all(|change| {
            all_below(&change.locations, self.change_counts.len())
                && all_below(&change.broken_tests, test_count)
                && all_below(&change.named_tests, test_count)
        })
    }
}
