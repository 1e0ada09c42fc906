//! The Mann-Kendall test.

use std::f64::consts::SQRT_2;

use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex64;
use serde::Serialize;
use statrs::function::erf::erfc;

use super::error::TrendError;
use super::seasons::{Seasons, groups};
use super::sen::Sen;
use super::slopes::Slopes;
use super::ties::{Ties, two_sided_z};
use crate::{Sample, Series};

/// Tests whether later samples tend to be higher, or lower, than earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MannKendall(Variant);

/// Which version of the test to run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Variant {
    #[default]
    Plain,
    /// The variance is corrected for autocorrelation, up to this many lags if given.
    HamedRao(Option<usize>),
    Seasonal(Seasons),
}

/// The outcome of a [`MannKendall`] test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trend {
    /// The number of rising pairs minus that of falling ones. Pairs with the same time count as neither.
    pub s: i64,
    /// The variance of `s` without a trend. Hamed and Rao's correction can make it negative.
    pub variance: f64,
    /// Kendall's tau-a: `s` over the number of pairs from different times.
    pub tau: f64,
}

faultwise_core::approximately!(Trend: s, variance, tau);

impl Trend {
    /// The normal score, with continuity correction. A negative variance has none.
    pub fn z(&self) -> Option<f64> {
        match self.s {
            0 => Some(0.0),
            s => (self.variance > 0.0).then(|| (s - s.signum()) as f64 / self.variance.sqrt()),
        }
    }

    /// The two-sided p-value of [`z`](Self::z).
    pub fn p(&self) -> Option<f64> {
        self.z().map(|z| erfc(z.abs() / SQRT_2))
    }
}

impl MannKendall {
    /// The plain test, which takes the samples to be independent.
    pub fn new() -> Self {
        Self::default()
    }

    /// The test of Hamed and Rao (1998). It corrects the variance for those autocorrelations of the
    /// detrended ranks that are significant at 5%, up to `lags` samples apart or else at every lag.
    pub fn hamed_rao(lags: Option<usize>) -> Self {
        Self(Variant::HamedRao(lags))
    }

    /// The seasonal test of Hirsch, Slack and Smith (1982). It cuts each cycle of `period` seconds
    /// into `seasons`, and compares samples of the same season only.
    pub fn seasonal(period: f64, seasons: usize) -> Self {
        Self(Variant::Seasonal(Seasons { period, count: seasons }))
    }

    /// Tests `series`.
    ///
    /// # Errors
    /// A setting is out of range, or there are no samples to compare.
    pub fn test(&self, series: &Series) -> Result<Trend, TrendError> {
        let seasons = if let Variant::Seasonal(seasons) = self.0 { Some(seasons) } else { None };
        let groups = groups(series, seasons)?;
        let slopes = Slopes::within(&groups);
        if slopes.count() == 0 {
            return Err(TrendError::NoPairs);
        }
        let s = slopes.kendall_s();
        let mut variance = groups.iter().map(|group| variance(group)).sum();
        if let Variant::HamedRao(lags) = self.0 {
            variance *= correction(series, lags.unwrap_or(usize::MAX))?;
        }
        Ok(Trend { s, variance, tau: s as f64 / slopes.count() as f64 })
    }
}

/// Kendall's variance of S with ties in both times and values.
fn variance(group: &[Sample]) -> f64 {
    let [all, times, values] = Ties::of_group(group);
    all.variance() - times.variance() - values.variance()
        + times.pairs * values.pairs / (2.0 * all.pairs.max(1.0))
        + times.triples * values.triples / (9.0 * all.triples.max(1.0))
}

/// Hamed and Rao's factor for the variance: the sample size divided by the effective sample size.
fn correction(series: &Series, lags: usize) -> Result<f64, TrendError> {
    let slope = Sen::new().line(series)?.slope;
    let samples = series.samples();
    let residual =
        |sample: &Sample| sample.bytes - (sample.seconds - samples[0].seconds + 1.0) * slope;
    let covariances = autocovariances(&centred_ranks(samples.iter().map(residual)));
    let significant = two_sided_z(0.95) / (samples.len() as f64).sqrt();
    let triples = |lag: usize| Ties::of_size(samples.len() - lag).triples;
    let sum: f64 = (1..samples.len())
        .take(lags)
        .map(|lag| (lag, covariances[lag] / covariances[0]))
        .filter(|(_, correlation)| correlation.abs() > significant)
        .map(|(lag, correlation)| triples(lag) * correlation)
        .sum();
    Ok(1.0 + 2.0 * sum / triples(0).max(1.0))
}

/// Each value's rank minus the mean rank. Equal values share the mean of their ranks.
fn centred_ranks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<(usize, f64)> = values.enumerate().collect();
    sorted.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let mut ranks = vec![0.0; sorted.len()];
    let mut start = -(sorted.len() as f64) / 2.0;
    for run in sorted.chunk_by(|a, b| a.1 == b.1) {
        for &(index, _) in run {
            ranks[index] = start + run.len() as f64 / 2.0;
        }
        start += run.len() as f64;
    }
    ranks
}

/// The autocovariance at each lag, up to a common factor, computed by FFT.
fn autocovariances(values: &[f64]) -> Vec<f64> {
    let mut padded: Vec<Complex64> = values.iter().map(Complex64::from).collect();
    padded.resize((2 * values.len()).next_power_of_two(), Complex64::ZERO);
    let fft = FftPlannerScalar::new().plan_fft_forward(padded.len());
    fft.process(&mut padded);
    // The power spectrum is real and symmetric, so the forward transform also inverts it.
    for value in &mut padded {
        *value = value.norm_sqr().into();
    }
    fft.process(&mut padded);
    padded[..values.len()].iter().map(|value| value.re).collect()
}
