//! How long tests may take, and which failures are run again.

use std::time::{Duration, Instant};

use faultwise_io::coverage::Omission;

/// After this many hangs, one fault is probably hanging many tests, and waiting for each tells little.
const PATIENT_HANGS: usize = 2;
/// After this many more are stopped, the rest of the suite is not worth waiting for.
const MAX_STOPS: usize = 15;
/// So many failures are always run again.
const MIN_RERUNS: usize = 10;

#[derive(Debug)]
pub(super) struct Pace {
    timeout: Duration,
    budget: Option<Duration>,
    start: Option<Instant>,
    slowest: Duration,
    total: Duration,
    hangs: usize,
    stops: usize,
}

impl Pace {
    pub(super) fn new(timeout: Duration, budget: Option<Duration>) -> Self {
        Self {
            timeout,
            budget,
            start: None,
            slowest: Duration::ZERO,
            total: Duration::ZERO,
            hangs: 0,
            stops: 0,
        }
    }

    /// Starts the clock, unless it runs.
    pub(super) fn start(&mut self) {
        self.start.get_or_insert_with(Instant::now);
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.start.map_or(Duration::ZERO, |start| start.elapsed())
    }

    /// Why no further test is to be started, if that is so.
    pub(super) fn halt(&self) -> Option<Omission> {
        let spent = self.budget.is_some_and(|budget| self.elapsed() >= budget);
        spent
            .then_some(Omission::OverBudget)
            .or((self.stops >= MAX_STOPS).then_some(Omission::Slow))
    }

    pub(super) fn note_finished(&mut self, time: Duration) {
        (self.slowest, self.total) = (self.slowest.max(time), self.total + time);
    }

    /// Whether a test that has run for `time` is to be stopped: as hung, or to be left out.
    pub(super) fn verdict(
        &mut self,
        time: Duration,
        own_limit: Option<Duration>,
    ) -> Option<Result<(), Omission>> {
        if time >= own_limit.map_or(self.timeout, |limit| limit.min(self.timeout)) {
            self.hangs += 1;
            Some(Ok(()))
        } else if let Some(omission) = self.halt() {
            Some(Err(omission))
        } else {
            let impatient = self.hangs >= PATIENT_HANGS
                && time >= (10 * self.slowest).max(Duration::from_secs(1));
            self.stops += usize::from(impatient);
            impatient.then_some(Err(Omission::Slow))
        }
    }

    /// Of failures with their times, the quickest ten and as many more as take a quarter of the suite's
    /// time. Among more failures than that, a flaky one hardly moves a ranking.
    pub(super) fn worth_rerunning<T>(&self, mut failures: Vec<(Duration, T)>) -> Vec<T> {
        failures.sort_by_key(|failure| failure.0);
        let mut spent = Duration::ZERO;
        let affordable = failures.into_iter().enumerate().take_while(|(index, (time, _))| {
            spent += *time;
            *index < MIN_RERUNS || spent <= self.total / 4
        });
        affordable.map(|(_, (_, failure))| failure).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patience_runs_out_as_tests_hang() {
        let (mut pace, second) = (Pace::new(Duration::from_secs(60), None), Duration::from_secs(1));
        pace.note_finished(second / 2);
        for _ in 0..PATIENT_HANGS {
            assert_eq!(
                (pace.verdict(59 * second, None), pace.verdict(60 * second, None)),
                (None, Some(Ok(())))
            );
        }
        for _ in 0..MAX_STOPS {
            assert_eq!((pace.halt(), pace.verdict(4 * second, None)), (None, None));
            assert_eq!(pace.verdict(5 * second, None), Some(Err(Omission::Slow)));
        }
        assert_eq!(pace.halt(), Some(Omission::Slow));
    }
}
