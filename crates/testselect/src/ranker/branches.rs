//! The tests that are red on each branch, whatever they have done elsewhere since.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::history::Run;

const MAX_BRANCHES: usize = 500;

/// Branches with their red tests, sorted. The branch that was built last comes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Branches(Vec<(String, Vec<u32>)>);

impl Branches {
    pub(super) fn red_on(&self, branch: &str) -> &[u32] {
        self.0.iter().find(|(name, _)| name == branch).map_or(&[], |(_, red)| red)
    }

    pub(super) fn update(&mut self, branch: &str, runs: &[Run]) {
        if branch.is_empty() {
            return;
        }
        let known = self.0.iter().position(|(name, _)| name == branch);
        let mut red = known.map_or(Vec::new(), |position| self.0.remove(position).1);
        red.retain(|test| {
            let run = runs.binary_search_by_key(test, |run| run.test);
            run.map_or(true, |at| runs[at].outcome == Outcome::Skipped)
        });
        red.extend(runs.iter().filter(|run| run.outcome.is_red()).map(|run| run.test));
        red.sort_unstable();
        if !red.is_empty() {
            self.0.push((branch.into(), red));
        }
        if self.0.len() > MAX_BRANCHES {
            self.0.remove(0);
        }
    }
}
