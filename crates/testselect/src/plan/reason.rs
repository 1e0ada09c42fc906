//! Why a test stands where it does.

use std::fmt;

use crate::ranker::assessment::{Assessment, Must};
use crate::ranker::features::{COUNT, Evidence, KINDS};
use crate::{Change, Ranker};

/// Evidence that raises the odds by less than a third goes unmentioned.
const MIN_EVIDENCE: f64 = 0.3;

/// The strongest reason to run a test. Displaying it gives a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named by their variants' docs")]
pub enum Reason {
    /// The history does not know it. It always runs.
    New,
    /// The file that seems to define it changed. It always runs.
    Edited { path: String },
    /// It failed in its last run, here or on this branch. It always runs.
    JustFailed,
    /// It has not run for this many builds, or was skipped. It always runs.
    Overdue { builds: u32 },
    /// It failed in some of its runs, and has passed this often since.
    Failures { failures: u32, runs: u32, since: u32 },
    /// It has run only this often.
    Young { runs: u32 },
    /// Its name is like that of a changed file.
    NamedLike { path: String },
    /// It broke when these or like files changed before.
    PastChanges,
    /// The tests beside it fail, or are tied to such changes.
    Neighbours,
    /// Nothing points to it, but it takes less time than most.
    Quick,
    /// Nothing points to it.
    Nothing,
}

impl Reason {
    /// Whether the test runs whatever the goal.
    pub fn always_runs(&self) -> bool {
        matches!(self, Self::New | Self::Edited { .. } | Self::JustFailed | Self::Overdue { .. })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("new"),
            Self::Edited { path } => write!(f, "edited in {path}"),
            Self::JustFailed => f.write_str("just failed"),
            Self::Overdue { builds: 1 } => f.write_str("did not run last time"),
            Self::Overdue { builds } => write!(f, "has not run for {builds} builds"),
            Self::Failures { failures, runs, since } => {
                write!(f, "failed {failures} of {runs} runs, the last {} ago", since + 1)
            }
            Self::Young { runs: 1 } => f.write_str("has run only once"),
            Self::Young { runs } => write!(f, "has run only {runs} times"),
            Self::NamedLike { path } => write!(f, "named like {path}"),
            Self::PastChanges => f.write_str("broke when such files changed"),
            Self::Neighbours => f.write_str("tests beside it are at risk"),
            Self::Quick => f.write_str("quick"),
            Self::Nothing => f.write_str("no sign of risk"),
        }
    }
}

/// A reason for each test of `assessed`: the kind of evidence that lifts it most above the others.
pub(super) fn explain(ranker: &Ranker, change: &Change, assessed: &Assessment) -> Vec<Reason> {
    let (described, count) = (&assessed.described, assessed.tests.len() as f64);
    let mut means = [0.0; COUNT];
    for row in &described.rows {
        means.iter_mut().zip(row).for_each(|(mean, &value)| *mean += f64::from(value) / count);
    }
    let mean_seconds = assessed.total_seconds() / count;
    let explain = |row: usize| {
        let record = ranker.memory.record(assessed.tests[row]);
        let path = |position: Option<u32>| {
            change.paths[position.unwrap_or(described.likeness[row].nearest) as usize].clone()
        };
        match assessed.musts[row] {
            Some(Must::New) => return Reason::New,
            Some(Must::Edited) => return Reason::Edited { path: path(described.edited[row]) },
            Some(Must::JustFailed) => return Reason::JustFailed,
            Some(Must::Overdue) => {
                return Reason::Overdue {
                    builds: ranker.memory.builds.saturating_sub(record.last_run),
                };
            }
            None => {}
        }
        let values = &described.rows[row];
        let lift = |at: usize| ranker.weights()[at] * (f64::from(values[at]) - means[at]);
        // A negative weight can lift a test for what it lacks, and that is no reason.
        let present = KINDS.into_iter().filter(|(kind, features)| match kind {
            Evidence::Failures => record.failures > 0,
            Evidence::Youth => f64::from(values[features.start + 1]) < means[features.start + 1],
            Evidence::Name => {
                described.namesakes[row].is_some() || described.likeness[row].cosine > 0.0
            }
            _ => values[features.clone()].iter().any(|&value| value > 0.0),
        });
        let lifts = present.map(|(kind, features)| (kind, features.map(lift).sum::<f64>()));
        let strongest = lifts.filter(|it| it.1 > MIN_EVIDENCE).max_by(|a, b| a.1.total_cmp(&b.1));
        let (failures, runs, since) = (record.failures, record.runs, record.passes_in_a_row);
        match strongest.map(|(kind, _)| kind) {
            Some(Evidence::Failures) => Reason::Failures { failures, runs, since },
            Some(Evidence::Youth) => Reason::Young { runs },
            Some(Evidence::Name) => Reason::NamedLike { path: path(described.namesakes[row]) },
            Some(Evidence::PastChanges) => Reason::PastChanges,
            Some(Evidence::Neighbours) => Reason::Neighbours,
            None if f64::from(described.seconds[row]) < mean_seconds / 2.0 => Reason::Quick,
            None => Reason::Nothing,
        }
    };
    (0..assessed.tests.len()).map(explain).collect()
}
