//! The tests that are known to fail, which are measured first under a budget.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;

use faultwise_suite::{Recording, TestId};

use super::{Suite, cache};

const FILE_NAME: &str = "failures";

fn last_failures(suite: &Suite) -> BTreeSet<String> {
    let text = cache::path_for(suite.cache.as_deref(), &suite.folder)
        .and_then(|cache| fs::read_to_string(cache.join(FILE_NAME)));
    text.unwrap_or_default().lines().map(Into::into).collect()
}

/// Returns the failures that the user named, and those of earlier runs.
pub(super) fn load(suite: &Suite) -> Vec<String> {
    suite.known_failures.iter().cloned().chain(last_failures(suite)).collect()
}

/// Remembers the failures of `recording`. An earlier failure stays known until its test is measured.
pub(super) fn save(suite: &Suite, recording: &Recording) {
    let mut failures = last_failures(suite);
    for test in &recording.tests {
        if test.outcome.fails_build() {
            failures.insert(test.id.to_string());
        } else {
            failures.remove(&test.id.to_string());
        }
    }
    let text = Vec::from_iter(failures).join("\n");
    // The file only orders the next run, so this run has not failed if it cannot be written.
    _ = cache::create_for(suite.cache.as_deref(), &suite.folder).and_then(|cache| {
        faultwise_core::write_whole(cache.join(FILE_NAME), |out| out.write_all(text.as_bytes()))
    });
}

/// Sorts `positions` so that those tests come first whose names share the longest prefix with one of
/// the `failing` tests. They are the most likely to run the same code.
pub(super) fn sort_by_likeness(positions: &mut [usize], failing: &[usize], tests: &[TestId]) {
    let mut failing: Vec<String> = failing.iter().map(|&test| tests[test].to_string()).collect();
    failing.sort_unstable();
    positions.sort_by_cached_key(|&test| {
        let name = tests[test].to_string();
        let shared_length =
            |other: &String| name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        // Among sorted names, one of the two neighbours shares the longest prefix.
        let next = failing.partition_point(|other| *other < name);
        Reverse(failing[next.saturating_sub(1)..].iter().take(2).map(shared_length).max())
    });
}
