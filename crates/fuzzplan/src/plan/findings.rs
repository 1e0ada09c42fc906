//! Counts each distinct finding, and remembers the trials that produced it.
//!
//! A *finding* is a distinct failure, identified by bytes such as a stack hash. Each finding is
//! worth a reward of 1, which is divided among the trials that produced it.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A finding that has occurred more often than this gives no reward, and its trials are forgotten.
const MAX_REWARDED_COUNT: u64 = 200;

/// One distinct finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Finding {
    /// The number of trials that produced it.
    pub count: u64,
    /// The options of all trials that produced it, concatenated.
    pub options: Vec<u16>,
}

/// The findings by the hash of their bytes, in the order of their discovery.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Findings(
    #[serde(with = "indexmap::map::serde_seq")] IndexMap<u64, Finding, RandomState>,
);

impl Findings {
    /// Adds an occurrence of a finding. Returns the finding's index and its count, including this one.
    pub(super) fn add(&mut self, finding: &[u8], options: &[usize]) -> (usize, u64) {
        let entry = self.0.entry(xxh3_64(finding));
        let index = entry.index();
        let finding = entry.or_default();
        finding.count = finding.count.saturating_add(1);
        if finding.count <= MAX_REWARDED_COUNT {
            finding.options.extend(options.iter().map(|&option| option as u16));
        } else if !finding.options.is_empty() {
            finding.options = Vec::new();
        }
        (index, finding.count)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, index: usize) -> Option<&Finding> {
        self.0.get_index(index).map(|(_, finding)| finding)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.0.values()
    }

    /// Returns the options of each remembered trial, with its share of the reward of its finding.
    pub(super) fn rewards(&self, choice_count: usize) -> impl Iterator<Item = (&[u16], f64)> {
        self.iter().flat_map(move |finding| {
            let reward = 1.0 / finding.count as f64;
            finding.options.chunks_exact(choice_count).map(move |options| (options, reward))
        })
    }

    /// Returns the number of steps that iterating over [`rewards`](Self::rewards) takes.
    pub(super) fn scan_cost(&self, choice_count: usize) -> usize {
        self.iter().map(|finding| 1 + finding.options.len() / choice_count).sum()
    }
}
