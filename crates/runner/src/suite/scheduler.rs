//! Drives the measured run for every runner: the order, the limits, the budget and the reruns.
//!
//! The scheduler asks the [`PreparedSuite`] to run a batch, and asks again for whatever is left, until
//! all tests have an [`Attempt`]. It stops a test that exceeds the [`Limits`] by ending its process.
//! Then it reruns the tests whose result the plain run does not confirm.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use faultwise_core::Progress;
use faultwise_suite::{Omission, Outcome, Recording, TestIndex};

use super::known_failures::sort_by_likeness;
use super::limits::Limits;
use super::plain::PlainRun;
use super::reconcile::{self, Attempt, Exceeded, Expected, History};
use super::{Batch, Context, Event, Finished, PreparedSuite, SuiteError};
use crate::process::{self, Signal, Tree};

/// After this many tests have been stopped, the rest of the suite is not worth waiting for.
const MAX_STOPS: usize = 15;
/// This many doubtful tests are always rerun. More are if they fit in a quarter of the suite's time.
const MIN_RERUNS: usize = 10;
/// This many failures are rerun only for their stack traces, which are slow to print.
const MAX_STACK_TRACES: usize = 4;
/// A test that its runner had stopped in the plain run is stopped after this share of that time, so
/// that it can still save its coverage and its stack.
const RUNNER_TIMEOUT_SHARE: f64 = 0.8;
/// How long a stopped test gets to save its coverage.
const TERMINATION_TIME: Duration = Duration::from_secs(1);
/// How long one thread gets to write its stack.
const STACK_TIME: Duration = Duration::from_millis(30);
const MAX_STACKS: usize = 8;
const MEMORY_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Measured {
    pub(super) recording: Recording,
    pub(super) any_exceeded_timeout: bool,
}

pub(super) fn run(
    suite: &mut dyn PreparedSuite,
    context: &Context<'_>,
    limits: &Limits,
    plain: &PlainRun,
    known_failures: &[String],
) -> Result<Measured, SuiteError> {
    let tests = suite.list().to_vec();
    if tests.is_empty() {
        return Err(SuiteError::NoTests);
    }
    let index = TestIndex::new(&tests);
    let expected = Expected::new(&plain.results, &tests, &index);
    let mut scheduler = Scheduler {
        context,
        limits,
        expected: &expected,
        histories: vec![History::default(); tests.len()],
        running: HashMap::new(),
        start: Instant::now(),
        last_event: Instant::now(),
        finished: 0,
        stops: 0,
        halt: None,
    };

    let mut all: Vec<usize> = (0..tests.len()).collect();
    if limits.budget.is_some() {
        let mut failing: Vec<usize> = expected.failing().collect();
        failing.extend(known_failures.iter().flat_map(|name| index.find(name)));
        failing.sort_unstable();
        failing.dedup();
        scheduler.run_batch(suite, first_run_of(&failing))?;
        sort_by_likeness(&mut all, &failing, &tests);
    }
    scheduler.run_batch(suite, first_run_of(&all))?;
    let tests_to_trace = scheduler.failures_without_trace();
    scheduler.run_batch(
        suite,
        Batch { tests: &tests_to_trace, is_rerun: true, with_stack_traces: true },
    )?;
    let doubtful = scheduler.doubtful_tests();
    scheduler
        .run_batch(suite, Batch { tests: &doubtful, is_rerun: true, with_stack_traces: false })?;

    let Scheduler { histories, halt, .. } = scheduler;
    let any_exceeded_timeout = histories.iter().any(History::has_exceeded_timeout);
    let mut recording =
        Recording { lines: suite.lines(), notes: suite.notes(), ..Recording::default() };
    let unrun = halt.unwrap_or(Omission::NotRun);
    reconcile::record(tests, histories, &expected, plain, unrun, &mut recording);
    Ok(Measured { recording, any_exceeded_timeout })
}

fn first_run_of(tests: &[usize]) -> Batch<'_> {
    Batch { tests, is_rerun: false, with_stack_traces: false }
}

struct Scheduler<'a> {
    context: &'a Context<'a>,
    limits: &'a Limits,
    expected: &'a Expected,
    histories: Vec<History>,
    running: HashMap<usize, Running>,
    start: Instant,
    last_event: Instant,
    /// The number of tests that have a first attempt.
    finished: usize,
    stops: usize,
    /// Why no more tests are run, once that is so.
    halt: Option<Omission>,
}

/// A test that has started.
struct Running {
    process: u32,
    start: Instant,
    last_memory_check: Instant,
    /// The limit that it exceeded, and when it was asked to end.
    stop: Option<(Exceeded, Instant)>,
}

impl Scheduler<'_> {
    /// Runs those tests of `batch` that do not have this attempt yet.
    fn run_batch(
        &mut self,
        suite: &mut dyn PreparedSuite,
        batch: Batch<'_>,
    ) -> Result<(), SuiteError> {
        let is_rerun = batch.is_rerun;
        let mut waiting = batch.tests.to_vec();
        let mut waited_before = usize::MAX;
        loop {
            waiting.retain(|&test| self.histories[test].attempt_mut(is_rerun).is_none());
            if waiting.is_empty() || waiting.len() == waited_before || self.halt.is_some() {
                return Ok(());
            }
            waited_before = waiting.len();
            self.running.clear();
            self.last_event = Instant::now();
            let mut result = Ok(());
            suite.run(Batch { tests: &waiting, ..batch }, &mut |event| {
                self.take(event, is_rerun);
                if result.is_ok() {
                    result = self.supervise();
                }
                if result.is_err() || self.halt.is_some() {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })?;
            result?;
        }
    }

    fn take(&mut self, event: Event, is_rerun: bool) {
        let now = Instant::now();
        match event {
            Event::Started { test, process } => {
                self.running.insert(
                    test,
                    Running { process, start: now, last_memory_check: now, stop: None },
                );
            }
            Event::Finished(finished) => self.add_attempt(finished, is_rerun),
            Event::Waiting => return,
        }
        self.last_event = now;
    }

    fn add_attempt(&mut self, finished: Finished, is_rerun: bool) {
        let running = self.running.remove(&finished.test);
        let time = running.as_ref().map_or(Duration::ZERO, |running| running.start.elapsed());
        // The test may have passed just before the signal came.
        let exceeded = match running {
            Some(Running { stop: Some((exceeded, _)), .. })
                if finished.outcome != Outcome::Passed =>
            {
                Some(exceeded)
            }
            _ => None,
        };
        // A runner may run more than it was asked to, such as a fixture.
        if let Some(history) = self.histories.get_mut(finished.test)
            && let slot @ None = history.attempt_mut(is_rerun)
        {
            *slot = Some(Attempt { finished, exceeded, time, order: self.finished });
            self.finished += usize::from(!is_rerun);
        }
    }

    /// Stops the tests that exceed a limit, and decides whether to go on at all.
    fn supervise(&mut self) -> Result<(), SuiteError> {
        let total = Some(self.histories.len() as u64);
        self.context.report(&Progress::new("tests measured", self.finished as u64, total))?;
        for (&test, running) in &mut self.running {
            if let Some((_, asked)) = running.stop {
                if asked.elapsed() > TERMINATION_TIME {
                    signal_tree(running.process, Signal::Kill);
                }
                continue;
            }
            let runner_timeout = self.expected.timeout_of(test);
            if let Some(exceeded) =
                running.exceeded_limit(self.limits, runner_timeout, self.context)
            {
                request_stacks(running.process);
                signal_tree(running.process, Signal::Terminate);
                running.stop = Some((exceeded, Instant::now()));
                self.stops += 1;
            }
        }
        let is_stuck =
            self.last_event.elapsed() > self.limits.idle_time.saturating_add(self.limits.test_time);
        if self.limits.budget.is_some_and(|budget| self.start.elapsed() > budget) {
            self.halt = Some(Omission::OverBudget);
        } else if is_stuck || self.stops > MAX_STOPS {
            self.halt = Some(Omission::NotRun);
        }
        Ok(())
    }

    fn first_attempts(&self) -> impl Iterator<Item = &Attempt> {
        self.histories.iter().filter_map(|history| history.first.as_ref())
    }

    fn failures_without_trace(&self) -> Vec<usize> {
        let attempts = self
            .first_attempts()
            .filter(|attempt| attempt.finished.needs_stack_trace && attempt.exceeded.is_none());
        attempts.take(MAX_STACK_TRACES).map(|attempt| attempt.finished.test).collect()
    }

    /// Returns the tests that are worth a second attempt. Among very many failures, a wrong one hardly
    /// moves a ranking, so only the quickest are rerun.
    fn doubtful_tests(&self) -> Vec<usize> {
        let mut doubtful: Vec<&Attempt> =
            self.first_attempts().filter(|attempt| self.expected.is_doubtful(attempt)).collect();
        doubtful.sort_by_key(|attempt| attempt.time);
        let mut time_left = self.first_attempts().map(|attempt| attempt.time).sum::<Duration>() / 4;
        let mut reruns = Vec::new();
        for attempt in doubtful {
            if reruns.len() >= MIN_RERUNS && attempt.time > time_left {
                break;
            }
            time_left = time_left.saturating_sub(attempt.time);
            reruns.push(attempt.finished.test);
        }
        reruns.sort_unstable();
        reruns
    }
}

impl Running {
    fn exceeded_limit(
        &mut self,
        limits: &Limits,
        runner_timeout: Option<Duration>,
        context: &Context<'_>,
    ) -> Option<Exceeded> {
        let before_runner = runner_timeout.map(|time| time.mul_f64(RUNNER_TIMEOUT_SHARE));
        let max_time = limits.test_time.min(before_runner.unwrap_or(Duration::MAX));
        // The event of a test's end may still be on its way.
        if self.start.elapsed() > max_time && process::is_running(self.process) {
            let is_timeout = limits.timeout == Some(max_time);
            return Some(Exceeded::Time { limit: max_time, is_timeout });
        }
        if self.last_memory_check.elapsed() < MEMORY_INTERVAL {
            return None;
        }
        self.last_memory_check = Instant::now();
        let bytes = tree_of(self.process).resident_bytes();
        let is_too_large = bytes > limits.test_bytes || (bytes > 0 && context.is_memory_low());
        is_too_large.then_some(Exceeded::Memory { bytes })
    }
}

fn tree_of(process: u32) -> Tree {
    let mut tree = Tree::under(process);
    tree.refresh();
    tree
}

/// Asks each thread of a test to write its stack. Linux gives a signal to the thread whose id it was
/// sent to.
fn request_stacks(process: u32) {
    let mut threads = tree_of(process).threads();
    if threads.is_empty() {
        threads.push(process);
    }
    for thread in threads.into_iter().take(MAX_STACKS) {
        process::send(thread, Signal::WriteStack);
        std::thread::sleep(STACK_TIME);
    }
}

fn signal_tree(process: u32, signal: Signal) {
    for pid in tree_of(process).pids().filter(|&pid| pid != process).chain([process]) {
        process::send(pid, signal);
    }
}
