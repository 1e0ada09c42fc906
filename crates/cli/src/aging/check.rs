//! Judges memory use that was recorded in files.

use std::path::PathBuf;

use anyhow::Result;
use faultwise_aging::read::{Measured, Reader};
use faultwise_core::Progress;

use super::{Finding, Findings, Limits, map_series};
use crate::Reporter;

/// Classifies each series in `files` as a leak, healthy or unsure.
///
/// # Errors
/// A file cannot be read, or a limit is invalid.
pub fn check(
    files: &[PathBuf],
    reader: &Reader,
    limits: Limits,
    reporter: &dyn Reporter,
) -> Result<Findings> {
    let mut findings = Findings { series: Vec::new(), process: None, is_input_incomplete: false };
    for (done, file) in (0..).zip(files) {
        if files.len() > 1 {
            _ = reporter.report(&Progress::new("files", done, Some(files.len() as u64)));
        }
        let judge = |measured: Measured| {
            if let Some(given) = limits.bytes {
                warn_if_unit_seems_missing(given, &measured, reporter);
            }
            let limit = limits.given_or(measured.limit);
            let mut tracker = limits.leak_check(limit.as_ref()).tracker()?;
            for sample in measured.series.samples() {
                tracker.push(sample.seconds, sample.bytes)?;
            }
            let file = Some(file.display().to_string());
            Ok(Finding::new(&tracker, file, measured.name, measured.metric, limit))
        };
        let in_file = reader.read(crate::reporter::open(file, reporter)?)?;
        findings.is_input_incomplete |= in_file.iter().any(Measured::is_incomplete);
        findings.series.extend(map_series(in_file, reporter, judge)?);
    }
    Ok(findings)
}

/// Warns about a limit under a hundredth of every sample, which is most likely `512` typed for
/// `512MiB`.
fn warn_if_unit_seems_missing(limit: f64, measured: &Measured, reporter: &dyn Reporter) {
    let samples = measured.series.samples().iter().map(|sample| sample.bytes);
    let smallest = samples.filter(|&bytes| bytes > 0.0).fold(f64::INFINITY, f64::min);
    if smallest.is_finite() && 100.0 * limit < smallest {
        reporter.warning(&format!(
            "the limit of {limit} bytes is far below every sample; does it lack its unit?"
        ));
    }
}
