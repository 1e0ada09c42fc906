//! The settings of a check for leaks.

use faultwise_core::InvalidSetting;

use crate::assessment::Assessment;
use crate::series::Series;
use crate::tracker::Tracker;

/// Tells whether a series leaks, when it will reach its limit, and whether to restart.
///
/// The result does not depend on units: scaling times or sizes scales the estimates and keeps the verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Check {
    limit: Option<f64>,
    notice: f64,
}

impl Check {
    /// Creates a check without a limit, which gives a verdict and a rate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the maximum memory, in the same metric as the series: for example the maximum heap size for
    /// the used heap, or a cgroup's limit for its working set.
    #[must_use]
    pub fn limit(self, bytes: impl Into<Option<f64>>) -> Self {
        Self { limit: bytes.into(), ..self }
    }

    /// Also advises a restart once memory may run out within this many seconds. Pass the time until
    /// the next check plus the time that a restart takes. The default is 0.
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
        for &sample in series.samples() {
            tracker.add(sample);
        }
        Ok(tracker.assess())
    }

    /// Creates a tracker, which runs the same check on samples as they arrive.
    ///
    /// # Errors
    /// A setting is out of range.
    pub fn tracker(&self) -> Result<Tracker, InvalidSetting> {
        if let Some(limit) = self.limit {
            InvalidSetting::positive("limit", limit)?;
        }
        InvalidSetting::non_negative("notice", self.notice)?;
        Ok(Tracker::new(self.limit, self.notice))
    }
}
