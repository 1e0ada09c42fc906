//! Detects two different builds that have the same id.
//!
//! Build numbers restart in another pipeline or export. Merging such builds would make a test that
//! failed in one and passed in the other look flaky.

use crate::Outcome;
use crate::history::Build;

/// Shards and retries of one build start within a day of each other.
const MAX_MICROSECONDS_APART: u64 = 24 * 3600 * 1_000_000;

/// How an import checks that two builds with the same id really are one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildCheck {
    /// The id alone decides.
    None,
    /// The builds may be shards or retries. If their id is a number, their changes must overlap.
    Shards,
    /// The builds are exports of the same data. Their paths, dates and outcomes must agree.
    Exports,
}

impl BuildCheck {
    /// Returns a phrase for the difference that shows `stored` and `new` to be different builds.
    pub(super) fn difference(self, stored: &Build, new: &Build) -> Option<&'static str> {
        let stored_paths = &stored.change.paths;
        let new_paths = &new.change.paths;
        let has_paths = !stored_paths.is_empty() && !new_paths.is_empty();
        match self {
            Self::None => None,
            Self::Shards => {
                let is_number = new.id.parse::<u64>().is_ok();
                let overlap = new_paths.iter().any(|path| stored_paths.binary_search(path).is_ok());
                (is_number && has_paths && !overlap).then_some("other changed files")
            }
            Self::Exports if has_paths && stored_paths != new_paths => Some("other changed files"),
            Self::Exports if dates_differ(stored, new) => Some("another date"),
            Self::Exports if outcomes_conflict(stored, new) => Some("other outcomes"),
            Self::Exports => None,
        }
    }
}

fn dates_differ(a: &Build, b: &Build) -> bool {
    a.has_date() && b.has_date() && a.time.abs_diff(b.time) > MAX_MICROSECONDS_APART
}

/// Returns whether some test passed in one build and failed in the other.
fn outcomes_conflict(stored: &Build, new: &Build) -> bool {
    new.runs.iter().any(|run| {
        let Ok(row) = stored.runs.binary_search_by_key(&run.test, |stored| stored.test) else {
            return false;
        };
        matches!(
            (stored.runs[row].outcome, run.outcome),
            (Outcome::Passed, Outcome::Failed) | (Outcome::Failed, Outcome::Passed)
        )
    })
}
