//! Tells whether memory leaks, and when it will run out.
//!
//! A *series* is one sequence of memory samples, such as a column of a file.

mod check;
mod findings;
mod forecast;
mod watch;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use faultwise_aging::Check;
use faultwise_aging::read::{Limit, Measured};
use faultwise_core::{Monitor, Progress};
use rayon::prelude::*;

pub use self::check::check;
pub use self::findings::{Finding, Findings, Gate, Process};
pub use self::forecast::{Forecasts, SeriesForecast, forecast};
pub use self::watch::{Watched, watch};

/// What memory use is judged against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The maximum memory use. By default it is the limit that the file or the process has, if any.
    pub bytes: Option<f64>,
    /// A restart is also advised if memory may run out within this time.
    pub notice: Duration,
}

impl Limits {
    /// Returns the given limit, or else the one that was `found` in the file or the process.
    fn given_or(&self, found: Option<Limit>) -> Option<Limit> {
        self.bytes.map(|bytes| Limit { bytes, source: "--limit".into() }).or(found)
    }

    fn leak_check(&self, limit: Option<&Limit>) -> Check {
        Check::new().limit(limit.map(|limit| limit.bytes)).notice(self.notice.as_secs_f64())
    }
}

/// Runs `work` on each series in parallel. Returns the results in order, or the first error.
fn map_series<T: Send>(
    all: Vec<Measured>,
    monitor: &dyn Monitor,
    work: impl Fn(Measured) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let total = all.len() as u64;
    let done = AtomicU64::new(0);
    if total == 1 {
        return all.into_iter().map(work).collect();
    }
    let work_with_progress = |measured| {
        _ = monitor.report(&Progress::new(
            "series",
            done.fetch_add(1, Ordering::Relaxed),
            Some(total),
        ));
        work(measured)
    };
    faultwise_core::all_or_first_error(all.into_par_iter().map(work_with_progress))
}
