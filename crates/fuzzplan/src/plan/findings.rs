//! What has been found, how often, and by which trials.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A finding that was met more often than this is worth nothing, and its trials are forgotten.
const STALE: u64 = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Finding {
    pub count: u64,
    /// The options of each trial that met it, end to end.
    pub options: Vec<u16>,
}

/// By the hash of their bytes, in the order in which they were found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Findings(
    #[serde(with = "indexmap::map::serde_seq")] pub IndexMap<u64, Finding, RandomState>,
);

impl Findings {
    /// Returns the finding's number, and how often it has now been met.
    pub(super) fn add(&mut self, finding: &[u8], options: &[usize]) -> (usize, u64) {
        let entry = self.0.entry(xxh3_64(finding));
        let (number, finding) = (entry.index(), entry.or_default());
        finding.count = finding.count.saturating_add(1);
        if finding.count <= STALE {
            finding.options.extend(options.iter().map(|&option| option as u16));
        } else if !finding.options.is_empty() {
            finding.options = Vec::new();
        }
        (number, finding.count)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Each trial that met a finding which is not stale, with its share of that finding's worth.
    pub(super) fn sightings(&self, choices: usize) -> impl Iterator<Item = (&[u16], f64)> {
        self.0.values().flat_map(move |Finding { count, options }| {
            let worth = 1.0 / *count as f64;
            options.chunks_exact(choices).map(move |options| (options, worth))
        })
    }

    /// The steps that going through the sightings takes.
    pub(super) fn work(&self, choices: usize) -> usize {
        self.0.values().map(|finding| 1 + finding.options.len() / choices).sum()
    }
}
