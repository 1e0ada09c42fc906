//! Tracks the tests that are failing on each branch, even if they have since passed on another.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::result::Run;

/// Beyond this many branches, the one that was built longest ago is forgotten.
const MAX_BRANCHES: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Branch {
    name: String,
    /// The ids of the failing tests, sorted.
    failing: Vec<u32>,
}

/// The branches that have failing tests, from the least to the most recently built.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Branches(Vec<Branch>);

impl Branches {
    pub(super) fn failing_on(&self, name: &str) -> &[u32] {
        self.0.iter().find(|branch| branch.name == name).map_or(&[], |branch| &branch.failing)
    }

    /// Adds a build of the branch. A test counts as failing until it runs again. The entry for a
    /// whole suite appears in a report only when the suite fails, so it is cleared by the next
    /// build that lacks it.
    pub(super) fn update(&mut self, name: &str, runs: &[Run], is_suite: impl Fn(u32) -> bool) {
        if name.is_empty() {
            return;
        }
        let mut failing = match self.0.iter().position(|branch| branch.name == name) {
            Some(index) => self.0.remove(index).failing,
            None => Vec::new(),
        };
        failing.retain(|&test| match runs.binary_search_by_key(&test, |run| run.test) {
            Ok(row) => runs[row].outcome == Outcome::Skipped,
            Err(_) => !is_suite(test),
        });
        failing.extend(runs.iter().filter(|run| run.outcome.fails_build()).map(|run| run.test));
        failing.sort_unstable();
        if !failing.is_empty() {
            self.0.push(Branch { name: name.into(), failing });
        }
        if self.0.len() > MAX_BRANCHES {
            self.0.remove(0);
        }
    }
}
