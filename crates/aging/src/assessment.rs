//! The result of a check.

use serde::Serialize;

use crate::series::Sample;
use crate::verdict::{Reason, Verdict};

/// What a [`Check`](crate::Check) found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// Whether memory leaks.
    pub verdict: Verdict,
    /// The reason for the verdict.
    pub reason: Reason,
    /// How fast the floor grows. The floor is the level that memory falls back to after collections.
    pub bytes_per_second: f64,
    /// For a healthy series, the slowest steady leak that would have been detected, in bytes per second.
    /// It is found by adding simulated leaks to the series. This is an estimate: where memory follows cycles
    /// of load, a somewhat faster leak is occasionally missed.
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
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval, or infinity if the growth may have stopped.
    pub high: f64,
    /// The floor at the last sample, from which the growth is extrapolated.
    pub floor_bytes: f64,
    /// The floor at which the process is expected to fail: the limit, or less if a collector keeps
    /// part of it in reserve.
    pub usable_bytes: f64,
}

faultwise_core::approximately!(Exhaustion: seconds, low, high, floor_bytes, usable_bytes);
