//! A check that is fed sample by sample, in bounded memory.

use crate::{Assessment, Check, Sample, SeriesError, analysis};

/// Even, and enough that a stretch is far shorter than anything a verdict rests on.
const MAX_STRETCHES: usize = 2048;

/// Follows a running process in 64 KiB, and answers exactly as [`Check::assess`] would.
///
/// It keeps the first 4,096 samples whole. After that it keeps the lowest and the highest sample of
/// each of up to 2,048 stretches, which double in length as needed.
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
    check: Check,
    stretches: Vec<Extremes>,
    /// The number of samples in a full stretch.
    width: usize,
    kept: usize,
    seen: usize,
    /// The times of the first and the last sample.
    times: Option<(f64, f64)>,
}

/// The lowest and the highest sample of a stretch, in the order that they came.
#[derive(Clone, Copy, Debug)]
struct Extremes([Sample; 2]);

impl Extremes {
    fn then(self, later: Self) -> Self {
        let all = [self.0[0], self.0[1], later.0[0], later.0[1]];
        let order = |a: &usize, b: &usize| all[*a].bytes.total_cmp(&all[*b].bytes);
        let (low, high) = ((0..4).min_by(order).unwrap_or(0), (0..4).max_by(order).unwrap_or(0));
        Self([all[low.min(high)], all[low.max(high)]])
    }
}

impl Tracker {
    pub(crate) fn new(check: Check) -> Self {
        Self { check, stretches: Vec::new(), width: 2, kept: 0, seen: 0, times: None }
    }

    /// Adds the next sample. A size of zero or less is taken for a failed reading, and passed over.
    ///
    /// # Errors
    /// A number is not finite, or the time lies before the previous sample's. The tracker is unchanged.
    pub fn push(&mut self, seconds: f64, bytes: f64) -> Result<(), SeriesError> {
        let index = self.seen;
        let sample = Sample::checked(index, seconds, bytes)?;
        if let Some((_, previous)) = self.times.filter(|&(_, last)| seconds < last) {
            return Err(SeriesError::OutOfOrder { index, seconds, previous });
        }
        self.add(sample);
        Ok(())
    }

    pub(crate) fn add(&mut self, sample: Sample) {
        self.seen += 1;
        self.times = Some((self.times.map_or(sample.seconds, |(first, _)| first), sample.seconds));
        if sample.bytes <= 0.0 {
            return;
        }
        if self.kept == self.width * MAX_STRETCHES {
            self.stretches = self.stretches.chunks(2).map(|pair| pair[0].then(pair[1])).collect();
            self.width *= 2;
        }
        let alone = Extremes([sample; 2]);
        match self.stretches.last_mut() {
            Some(open) if !self.kept.is_multiple_of(self.width) => *open = open.then(alone),
            _ => self.stretches.push(alone),
        }
        self.kept += 1;
    }

    /// How many samples have come.
    pub fn sample_count(&self) -> usize {
        self.seen
    }

    /// The time from the first sample to the last.
    pub fn span(&self) -> f64 {
        self.times.map_or(0.0, |(first, last)| last - first)
    }

    /// The samples that are kept, oldest first. Drawn as a line, they look like the whole series.
    pub fn outline(&self) -> Vec<Sample> {
        let mut samples: Vec<Sample> = self.stretches.iter().flat_map(|pair| pair.0).collect();
        samples.truncate(samples.len() - usize::from(self.kept % self.width == 1));
        samples
    }

    /// Assesses what has come so far. It looks only at the outline, so its cost is bounded too.
    pub fn assess(&self) -> Assessment {
        analysis::assess(&self.outline(), self.times.map_or(0.0, |(_, last)| last), &self.check)
    }
}
