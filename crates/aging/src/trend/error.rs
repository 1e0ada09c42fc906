//! The error of the trend statistics.

use faultwise_core::InvalidSetting;

/// Why a series has no trend statistic.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TrendError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("a trend needs two samples from different times (and the same season, if seasonal)")]
    NoPairs,
}
