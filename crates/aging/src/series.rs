//! Memory use over time.

use serde::Serialize;

/// Beyond this, squares and products of samples could overflow.
const MAX_MAGNITUDE: f64 = 1e100;

/// One reading of memory use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sample {
    /// The time, from any origin.
    pub seconds: f64,
    /// The memory in use.
    pub bytes: f64,
}

impl Sample {
    /// Creates a sample, unless a number is too large or NaN. `index` is used only in the error.
    pub(crate) fn checked(index: usize, seconds: f64, bytes: f64) -> Result<Self, SeriesError> {
        if seconds.abs() <= MAX_MAGNITUDE && bytes.abs() <= MAX_MAGNITUDE {
            Ok(Self { seconds, bytes })
        } else {
            Err(SeriesError::NotFinite { index, seconds, bytes })
        }
    }
}

/// Why samples do not form a valid series. Samples count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SeriesError {
    #[error("sample {index} is {bytes:e} bytes at {seconds:e} s, but both must be within ±1e100")]
    NotFinite { index: usize, seconds: f64, bytes: f64 },
    #[error("sample {index} is from {seconds} s, before the previous one from {previous} s")]
    OutOfOrder { index: usize, seconds: f64, previous: f64 },
}

/// Finite samples in order of time. Times may be uneven and may repeat.
///
/// The units are called seconds and bytes, but no method here depends on them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series(Vec<Sample>);

impl Series {
    /// Sorts `(seconds, bytes)` pairs by time. Those of equal time keep their order.
    ///
    /// # Errors
    /// A number is not finite.
    pub fn new(samples: impl IntoIterator<Item = (f64, f64)>) -> Result<Self, SeriesError> {
        let checked = |(index, (seconds, bytes))| Sample::checked(index, seconds, bytes);
        let mut samples: Vec<_> =
            samples.into_iter().enumerate().map(checked).collect::<Result<_, _>>()?;
        if !samples.is_sorted_by_key(|sample| sample.seconds) {
            samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        }
        Ok(Self(samples))
    }

    /// Creates a series with its values at the times 0, 1, 2 and so on.
    ///
    /// # Errors
    /// A value is not finite.
    pub fn evenly_spaced(values: impl IntoIterator<Item = f64>) -> Result<Self, SeriesError> {
        Self::new(values.into_iter().enumerate().map(|(row, value)| (row as f64, value)))
    }

    /// The samples, oldest first.
    pub fn samples(&self) -> &[Sample] {
        &self.0
    }

    /// The values alone, oldest first.
    pub fn values(&self) -> Vec<f64> {
        self.0.iter().map(|sample| sample.bytes).collect()
    }

    /// The time from the first sample to the last.
    pub fn span(&self) -> f64 {
        span(&self.0)
    }

    /// The oldest `count` samples, or all if there are fewer.
    #[must_use]
    pub fn prefix(&self, count: usize) -> Self {
        Self(self.0[..count.min(self.0.len())].to_vec())
    }
}

/// The time from the first sample to the last, or 0 if there are none.
pub(crate) fn span(samples: &[Sample]) -> f64 {
    samples.first().zip(samples.last()).map_or(0.0, |(first, last)| last.seconds - first.seconds)
}

/// The median of at least one value.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let count = values.len();
    let (below, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        upper
    } else {
        below.iter().copied().fold(f64::MIN, f64::max).midpoint(upper)
    }
}
