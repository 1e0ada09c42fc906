//! A check that takes samples as they arrive, and downsamples them to stay within bounded memory.

use crate::analysis;
use crate::assessment::Assessment;
use crate::series::{Sample, SeriesError};

/// The maximum number of buckets, each of which summarizes some consecutive samples. It must be
/// even, and is large enough that a bucket is far shorter than any pattern that affects a verdict.
const MAX_BUCKETS: usize = 2048;

/// Follows a running process in 64 KiB, and gives the same result as [`Check::assess`](crate::Check::assess).
///
/// It keeps all of the first 4,096 samples. After that it keeps the lowest and the highest sample in
/// each of up to 2,048 buckets, which double in size as needed.
///
/// ```
/// use faultwise_aging::{Check, Verdict};
///
/// let mut tracker = Check::new().limit(4e9).tracker()?;
/// for second in 0..1_000_000 {
///     let garbage = f64::from(second % 60) * 5e6;
///     tracker.push(f64::from(second), 1e9 + 1e3 * f64::from(second) + garbage)?;
/// }
/// let assessment = tracker.assess();
/// assert_eq!((assessment.verdict, assessment.restart_now), (Verdict::Leak, Some(false)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tracker {
    limit: Option<f64>,
    notice: f64,
    buckets: Vec<Extremes>,
    /// The number of samples in a full bucket.
    bucket_size: usize,
    /// The number of samples with a size above zero.
    valid_samples: usize,
    all_samples: usize,
    /// The times of the first and the last sample.
    times: Option<(f64, f64)>,
}

/// The lowest and the highest sample of a bucket, in their order of time.
#[derive(Clone, Copy, Debug)]
struct Extremes([Sample; 2]);

impl Extremes {
    /// Combines the extremes of two adjacent buckets.
    fn merge(self, later: Self) -> Self {
        let all = [self.0[0], self.0[1], later.0[0], later.0[1]];
        let order = |a: &usize, b: &usize| all[*a].bytes.total_cmp(&all[*b].bytes);
        let low = (0..4).min_by(order).unwrap_or(0);
        let high = (0..4).max_by(order).unwrap_or(0);
        Self([all[low.min(high)], all[low.max(high)]])
    }
}

impl Tracker {
    pub(crate) fn new(limit: Option<f64>, notice: f64) -> Self {
        Self {
            limit,
            notice,
            buckets: Vec::new(),
            bucket_size: 2,
            valid_samples: 0,
            all_samples: 0,
            times: None,
        }
    }

    /// Adds the next sample. A size of zero or less counts as a failed reading, and is skipped.
    ///
    /// # Errors
    /// A number is not finite, or the time lies before the previous sample's. The tracker is unchanged.
    pub fn push(&mut self, seconds: f64, bytes: f64) -> Result<(), SeriesError> {
        let index = self.all_samples;
        let sample = Sample::checked(index, seconds, bytes)?;
        if let Some((_, previous)) = self.times.filter(|&(_, last)| seconds < last) {
            return Err(SeriesError::OutOfOrder { index, seconds, previous });
        }
        self.add(sample);
        Ok(())
    }

    /// Adds a sample that is known to be finite and in order.
    pub(crate) fn add(&mut self, sample: Sample) {
        self.all_samples += 1;
        self.times = Some((self.times.map_or(sample.seconds, |(first, _)| first), sample.seconds));
        if sample.bytes <= 0.0 {
            return;
        }
        if self.valid_samples == self.bucket_size * MAX_BUCKETS {
            self.buckets = self.buckets.chunks(2).map(|pair| pair[0].merge(pair[1])).collect();
            self.bucket_size *= 2;
        }
        let single = Extremes([sample; 2]);
        match self.buckets.last_mut() {
            Some(open) if !self.valid_samples.is_multiple_of(self.bucket_size) => {
                *open = open.merge(single)
            }
            _ => self.buckets.push(single),
        }
        self.valid_samples += 1;
    }

    /// The number of samples that were pushed.
    pub fn sample_count(&self) -> usize {
        self.all_samples
    }

    /// The time from the first sample to the last.
    pub fn span(&self) -> f64 {
        self.times.map_or(0.0, |(first, last)| last - first)
    }

    /// The samples that are kept, oldest first. Drawn as a line, they look like the whole series.
    pub fn outline(&self) -> Vec<Sample> {
        let mut samples: Vec<Sample> = self.buckets.iter().flat_map(|pair| pair.0).collect();
        // A bucket with one sample holds it twice.
        if self.valid_samples % self.bucket_size == 1 {
            samples.pop();
        }
        samples
    }

    /// Assesses the samples so far. It uses only the [`outline`](Self::outline), so its cost is bounded too.
    pub fn assess(&self) -> Assessment {
        analysis::assess(
            &self.outline(),
            self.times.map_or(0.0, |(_, last)| last),
            self.limit,
            self.notice,
        )
    }
}
