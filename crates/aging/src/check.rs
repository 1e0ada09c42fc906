//! The settings and the result of a check.

use faultwise_core::InvalidSetting;
use serde::Serialize;

use crate::{Reason, Sample, Series, Tracker, Verdict};

/// Tells whether a series leaks, when it will reach its limit, and whether to restart.
///
/// No unit enters: scaling times or sizes scales the answers and keeps the verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Check {
    pub(crate) limit: Option<f64>,
    pub(crate) notice: f64,
}

impl Check {
    /// A check without a limit, which gives a verdict and a rate.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most memory that may be used, by the measure of the series: a heap's maximum for the used
    /// heap, a cgroup's limit for its working set.
    #[must_use]
    pub fn limit(self, bytes: impl Into<Option<f64>>) -> Self {
        Self { limit: bytes.into(), ..self }
    }

    /// Also advises a restart once memory may run out within this time. Give it the time until the
    /// next check plus the time that a restart takes. The default is 0.
    #[must_use]
    pub fn notice(self, seconds: f64) -> Self {
        Self { notice: seconds, ..self }
    }

    /// Assesses a whole series, in time proportional to its length.
    ///
    /// # Errors
    /// A setting is out of range.
    pub fn assess(&self, series: &Series) -> Result<Assessment, InvalidSetting> {
        let mut tracker = self.tracker()?;
        series.samples().iter().for_each(|&sample| tracker.add(sample));
        Ok(tracker.assess())
    }

    /// The same check, to be fed sample by sample.
    ///
    /// # Errors
    /// A setting is out of range.
    pub fn tracker(&self) -> Result<Tracker, InvalidSetting> {
        self.limit.map_or(Ok(()), |limit| InvalidSetting::positive("limit", limit))?;
        InvalidSetting::non_negative("notice", self.notice)?;
        Ok(Tracker::new(*self))
    }
}

/// What a [`Check`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// Whether memory leaks.
    pub verdict: Verdict,
    /// Why.
    pub reason: Reason,
    /// How fast the floor grows.
    pub bytes_per_second: f64,
    /// For a healthy series, the slowest steady leak, in bytes per second, that would have been called
    /// one. It is found by adding leaks to this very series.
    pub smallest_visible_leak: Option<f64>,
    /// When memory runs out. `None` without a limit or without growth.
    pub exhaustion: Option<Exhaustion>,
    /// Whether to restart now. `None` without a limit.
    pub restart_now: Option<bool>,
    /// The floor, as one line for each run between restarts.
    pub floors: Vec<Vec<Sample>>,
}

/// The time from the last sample until memory runs out, with a 90% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Exhaustion {
    /// The best estimate.
    pub seconds: f64,
    /// The earliest.
    pub low: f64,
    /// The latest, or infinity if the growth may have stopped.
    pub high: f64,
    /// The floor at the last sample, from which the growth goes on.
    pub floor_bytes: f64,
    /// The floor at which the process is expected to fail: the limit, or less if a collector keeps
    /// part of it in reserve.
    pub usable_bytes: f64,
}

faultwise_core::approximately!(Exhaustion: seconds, low, high, floor_bytes, usable_bytes);
