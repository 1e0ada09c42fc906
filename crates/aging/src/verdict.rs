//! The three verdicts, and the reasons for them.

use std::fmt;

use serde::Serialize;

/// Whether memory leaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Memory that is never given back keeps growing.
    Leak,
    /// Memory does not keep growing, as far as a record of this length can show.
    Healthy,
    /// The record is consistent with both.
    Unsure,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Leak => "leak",
            Self::Healthy => "healthy",
            Self::Unsure => "unsure",
        })
    }
}

/// The reason for a [`Verdict`]. It displays as a sentence.
///
/// The *floor* is the level that memory falls back to after each full collection or cycle of load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the sentences below describe the variants and their fields")]
pub enum Reason {
    Rising,
    Creeping,
    RisingInEachRun { runs: usize },
    RoseToLimit,
    Flat,
    Settled,
    Shifted,
    SettlesInEachRun { runs: usize },
    TooFewSamples { found: usize, needed: usize },
    NoTime,
    FewCollections,
    UnevenRise,
    SlightCreep,
    RecentRise,
    ShortRuns { runs: usize },
    CollectionsOrRestarts,
    AtLimit,
    LittleRoom,
}

impl Reason {
    /// The verdict that follows.
    pub fn verdict(self) -> Verdict {
        use Reason::*;
        match self {
            Rising | Creeping | RisingInEachRun { .. } | RoseToLimit => Verdict::Leak,
            Flat | Settled | Shifted | SettlesInEachRun { .. } => Verdict::Healthy,
            TooFewSamples { .. } | NoTime | FewCollections | UnevenRise | RecentRise => {
                Verdict::Unsure
            }
            ShortRuns { .. } | CollectionsOrRestarts | SlightCreep => Verdict::Unsure,
            AtLimit | LittleRoom => Verdict::Unsure,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Rising => "the floor keeps rising, and shows no sign of settling",
            Self::Creeping => "the floor rises slowly, but steadily and by far more than its noise",
            Self::RoseToLimit => "the floor rose until it met the limit",
            Self::Flat => "the floor is level",
            Self::Settled => {
                "the floor rose at first, as in warm-up or a cache filling, then settled"
            }
            Self::Shifted => "the floor stepped up once, and has stayed level since",
            Self::NoTime => "all samples have the same time",
            Self::FewCollections => "memory has not come back down often enough to show its floor",
            Self::UnevenRise => {
                "the floor has risen, but too unevenly to tell a leak from a cache filling"
            }
            Self::SlightCreep => {
                "the floor still creeps up after warm-up: a small leak, or fragmentation"
            }
            Self::RecentRise => {
                "the floor rose only recently, and a new leak cannot be told from a step"
            }
            Self::AtLimit => "memory stands at or above the limit, where no growth can show",
            Self::LittleRoom => {
                "the floor may have settled, but as much growth again would take it to the limit"
            }
            Self::CollectionsOrRestarts => {
                "memory climbs and drops back a few times, which may be collections or restarts"
            }
            Self::RisingInEachRun { runs } => {
                return write!(f, "the floor keeps rising between restarts ({runs} runs)");
            }
            Self::SettlesInEachRun { runs } => {
                return write!(f, "the floor settles between restarts ({runs} runs)");
            }
            Self::ShortRuns { runs } => {
                return write!(
                    f,
                    "the {runs} runs between restarts are too short to get past warm-up"
                );
            }
            Self::TooFewSamples { found, needed } => {
                let unused = "not counting failed readings and those before a long gap";
                return write!(
                    f,
                    "too few samples: {found} can be used ({unused}), and {needed} are needed"
                );
            }
        })
    }
}
