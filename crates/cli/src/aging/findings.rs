//! The results of checking or watching memory use.

use faultwise_aging::read::Limit;
use faultwise_aging::{Exhaustion, Sample, Tracker, Verdict};
use serde::Serialize;

/// The result of [`check`](super::check) or [`watch`](super::watch).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// The verdict on each series.
    pub series: Vec<Finding>,
    /// How the process ended, if one was watched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<Process>,
    #[serde(skip)]
    pub(super) is_input_incomplete: bool,
}

/// What the findings mean for a gate in CI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// All series are healthy.
    Passed,
    /// A series leaks, or the process crashed.
    Failed,
    /// The verdict on a series is unsure.
    Unsure,
    /// All series are healthy, but too much of a file could not be used.
    IncompleteInput,
}

impl Findings {
    /// Decides a gate.
    pub fn gate(&self) -> Gate {
        let any = |verdict| self.series.iter().any(|finding| finding.verdict == verdict);
        if any(Verdict::Leak) || self.process.as_ref().is_some_and(|process| process.crashed) {
            Gate::Failed
        } else if any(Verdict::Unsure) {
            Gate::Unsure
        } else if self.is_input_incomplete {
            Gate::IncompleteInput
        } else {
            Gate::Passed
        }
    }
}

/// How a watched process ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Process {
    /// Whether it failed or was killed.
    pub crashed: bool,
    /// The rest of a sentence that starts with "The process".
    pub ending: String,
}

/// The verdict on one series, with the figures behind it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the series.
    pub name: String,
    /// The file that it is in.
    pub file: Option<String>,
    /// What was measured, such as the heap or the resident memory.
    pub metric: String,
    /// The number of samples.
    pub samples: usize,
    /// The time from the first sample to the last.
    pub span_seconds: f64,
    /// Whether it leaks.
    pub verdict: Verdict,
    /// The reason for that verdict.
    pub reason: String,
    /// How fast it grows.
    pub bytes_per_second: f64,
    /// The slowest leak that this record would have revealed.
    pub smallest_visible_bytes_per_second: Option<f64>,
    /// The limit that it is judged against.
    pub limit: Option<Limit>,
    /// Whether a restart is advised. It is `None` without a limit.
    pub restart_now: Option<bool>,
    /// When the memory is expected to run out.
    pub exhaustion: Option<Exhaustion>,
    /// A thinned copy of the samples, for a chart.
    #[serde(skip)]
    pub outline: Vec<Sample>,
    /// The memory that stayed in use beneath the rises and falls, with one line for each run of the
    /// program.
    #[serde(skip)]
    pub floors: Vec<Vec<Sample>>,
}

impl Finding {
    pub(super) fn new(
        tracker: &Tracker,
        file: Option<String>,
        name: String,
        metric: String,
        limit: Option<Limit>,
    ) -> Self {
        let assessment = tracker.assess();
        Self {
            name,
            file,
            metric,
            samples: tracker.sample_count(),
            span_seconds: tracker.span(),
            verdict: assessment.verdict,
            reason: assessment.reason.to_string(),
            bytes_per_second: assessment.bytes_per_second,
            smallest_visible_bytes_per_second: assessment.smallest_visible_leak,
            limit,
            restart_now: assessment.restart_now,
            exhaustion: assessment.exhaustion,
            outline: tracker.outline(),
            floors: assessment.floors,
        }
    }
}
