//! The limits of the measured run, which follow from what the plain run needed.

use std::time::Duration;

use super::plain::PlainRun;
use super::{Stop, Suite};

/// One measured test may take this many times as long as all tests of the plain run did.
const TIME_FACTOR: u32 = 5;
const MIN_TIME: Duration = Duration::from_secs(2);
/// It may hold this many times as much memory as the whole plain run did.
const MEMORY_FACTOR: u64 = 3;
const MIN_BYTES: u64 = 1 << 30;
/// Besides that, a runner gets this long to load the tests, or to end.
const LOADING_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// How long one test may run.
    pub(super) test_time: Duration,
    /// How much memory the processes of one test may hold.
    pub(super) test_bytes: u64,
    /// How long a runner may go on while no test runs.
    pub(super) idle_time: Duration,
    /// The user's limit on one test.
    pub(super) timeout: Option<Duration>,
    /// The user's limit on all tests.
    pub(super) budget: Option<Duration>,
}

impl Limits {
    pub(super) fn new(suite: &Suite, plain: &PlainRun) -> Self {
        let hung_time: Duration = plain.results.timeouts.iter().map(|&(_, time)| time).sum();
        let relative_time = (TIME_FACTOR * plain.busy_time.saturating_sub(hung_time)).max(MIN_TIME);
        let test_bytes = match plain.stop {
            Some(Stop::Memory(held)) => held / 4,
            _ => (MEMORY_FACTOR * plain.peak_bytes).max(MIN_BYTES),
        };
        Self {
            test_time: relative_time.min(suite.timeout.unwrap_or(Duration::MAX)),
            test_bytes,
            idle_time: relative_time + LOADING_TIME,
            timeout: suite.timeout,
            budget: suite.budget,
        }
    }
}
