//! The plain run: the user's command, unchanged, in the user's folder.
//!
//! We only read its output and watch its processes. It is stopped at the user's limits, and before it
//! exhausts the memory.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use faultwise_core::{Monitor, Progress};

use super::memory::MemoryGuard;
use super::output::UnknownOutput;
use super::{
    ChildRole, Job, LineSplitter, OutputReader, Phase, Results, Suite, SuiteError, TestRunner,
    Verdict,
};
use crate::process::{Signal, Strays, Tree};

/// The first silence that is reported. Each further report waits for twice the time.
const LONG_SILENCE: Duration = Duration::from_secs(60);
/// What is added to the timeout while the runner loads the tests, or writes its reports.
const LOADING_TIME: Duration = Duration::from_secs(60);
/// What is added to the timeout while the runner may already be in its first test.
const START_UP_TIME: Duration = Duration::from_secs(10);
const MIN_SCAN_INTERVAL: Duration = Duration::from_millis(50);
/// Listing the system's processes may take one part in this many of the time.
const SCAN_INTERVAL_FACTOR: u32 = 100;
/// When memory is low, a command that holds less than this share of it is not the cause.
const MIN_MEMORY_SHARE: f64 = 0.25;

/// Something that happens during [`Suite::run_with`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// The command printed this, or a step of measuring did before it failed.
    Output(&'a [u8]),
    /// The command has printed nothing for this long.
    Silence(Duration),
    /// The plain run is over, and measuring begins.
    Measuring,
}

/// Why we stopped a plain run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// A test exceeded this timeout.
    Timeout(Duration),
    /// A timeout was given, and the runner was silent for this long outside any known test.
    Silence(Duration),
    /// The tests exceeded this budget.
    Budget(Duration),
    /// Memory was about to run out, and the command held this many bytes.
    Memory(u64),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timeout(time) => write!(f, "a test ran for longer than the timeout of {time:?}"),
            Self::Silence(time) => write!(f, "it printed nothing for {time:?}"),
            Self::Budget(time) => write!(f, "it used up the budget of {time:?}"),
            Self::Memory(bytes) => {
                write!(f, "it held {} MiB, and memory was running out", bytes >> 20)
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct PlainRun {
    pub(super) verdict: Verdict,
    pub(super) stop: Option<Stop>,
    pub(super) results: Results,
    /// The time from the end of the build on.
    pub(super) test_time: Duration,
    /// The part of that time before the last sign of progress.
    pub(super) busy_time: Duration,
    /// The largest resident size that was seen while tests ran.
    pub(super) peak_bytes: u64,
}

pub(super) fn run(
    suite: &Suite,
    runner: Option<&dyn TestRunner>,
    monitor: &dyn Monitor,
    notify: &mut dyn FnMut(Notice<'_>),
) -> Result<PlainRun, SuiteError> {
    let Some((program, arguments)) = suite.command.split_first() else {
        return Err(SuiteError::unreadable("the test command", "it is empty"));
    };
    if !suite.folder.is_dir() {
        return Err(SuiteError::unreadable(suite.folder.display(), "it is not a folder"));
    }
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&suite.folder);
    let strays = Strays::new();
    strays.mark(&mut command);
    // The system suspends a process group that reads from a terminal which it does not control.
    let input = if io::stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() };
    let mut job = Job::start_with_input(command, input)?;

    let reader = runner.map_or_else(|| Box::new(UnknownOutput) as _, TestRunner::output_reader);
    let mut observer = Observer::new(suite, reader);
    let ending = observer.follow(&mut job, monitor, notify);
    let has_ended_by_itself = matches!(ending, Ok(None));
    if has_ended_by_itself {
        job.tree().exclude_daemons();
    }
    let is_urgent = matches!(ending, Ok(Some(Stop::Memory(_))));
    let test_time = observer.tests_started.map_or(Duration::ZERO, |start| start.elapsed());
    let status = job.finish_with(if is_urgent { Signal::Kill } else { Signal::Terminate })?;
    strays.kill(has_ended_by_itself);

    let stop = ending?;
    let Observer { reader, mut results, tests_started, last_progress, peak_bytes, .. } = observer;
    let verdict = match stop {
        Some(Stop::Timeout(_)) => Verdict::Failed,
        Some(_) if results.any_failed => Verdict::Failed,
        Some(_) => Verdict::Undecided,
        None if status.success() => Verdict::Passed,
        None => match reader.explain_failure(status, &results) {
            Ok(()) => Verdict::Failed,
            Err(reason) => {
                let command = suite.to_string();
                return Err(SuiteError::NoFailingTest {
                    command,
                    status,
                    reason,
                    output: job.tail(),
                });
            }
        },
    };
    if verdict == Verdict::Passed {
        // What looked like a failure was printed by a test.
        results.tests.retain(|(_, outcome)| !outcome.fails_build());
        results.unmeasurable_failures.clear();
    }
    results.is_complete = verdict == Verdict::Passed || (results.is_complete && stop.is_none());
    let busy_time = match (stop, tests_started) {
        (Some(Stop::Timeout(_)), Some(start)) => last_progress.saturating_duration_since(start),
        _ => test_time,
    };
    Ok(PlainRun { verdict, stop, results, test_time, busy_time, peak_bytes })
}

/// Follows a plain run, and decides when to stop it.
struct Observer<'a> {
    suite: &'a Suite,
    reader: Box<dyn OutputReader>,
    splitter: LineSplitter,
    results: Results,
    memory: MemoryGuard,
    peak_bytes: u64,
    tests_started: Option<Instant>,
    last_output: Instant,
    /// When a test last ended, or the phase changed.
    last_progress: Instant,
    next_silence_report: Duration,
    next_scan: Instant,
    /// The children of the runner that run tests, and when each was first seen.
    test_processes: HashMap<u32, (ChildRole, Instant)>,
    /// Whether each test is known to have a process, whose age then tells more than the output.
    has_process_per_test: bool,
}

impl<'a> Observer<'a> {
    fn new(suite: &'a Suite, reader: Box<dyn OutputReader>) -> Self {
        let now = Instant::now();
        Self {
            suite,
            results: Results { phase: reader.first_phase(), ..Results::default() },
            reader,
            splitter: LineSplitter::default(),
            memory: MemoryGuard::new(),
            peak_bytes: 0,
            tests_started: None,
            last_output: now,
            last_progress: now,
            next_silence_report: LONG_SILENCE,
            next_scan: now + MIN_SCAN_INTERVAL,
            test_processes: HashMap::new(),
            has_process_per_test: false,
        }
    }

    /// Returns when the command has ended, or with the reason to stop it.
    fn follow(
        &mut self,
        job: &mut Job,
        monitor: &dyn Monitor,
        notify: &mut dyn FnMut(Notice<'_>),
    ) -> Result<Option<Stop>, SuiteError> {
        self.note_start_of_tests();
        loop {
            let has_ended = job.poll(&mut |chunk| {
                notify(Notice::Output(chunk));
                self.read(chunk);
            })?;
            if has_ended {
                self.read(b"\n");
                return Ok(None);
            }
            Progress::new("tests", self.results.progress, None)
                .report_or(monitor, SuiteError::Cancelled)?;
            if self.last_output.elapsed() >= self.next_silence_report {
                notify(Notice::Silence(self.next_silence_report));
                self.next_silence_report *= 2;
            }
            if Instant::now() >= self.next_scan {
                self.scan(job.tree());
            }
            if let Some(stop) = self.check_memory(job.tree()).or_else(|| self.check_time()) {
                return Ok(Some(stop));
            }
        }
    }

    fn read(&mut self, chunk: &[u8]) {
        let Self { reader, splitter, results, .. } = self;
        let before = (results.phase, results.progress);
        let mut any_line_in_tests = false;
        splitter.push(chunk, |line| {
            reader.read_line(line, results);
            any_line_in_tests |= results.phase != Phase::Building;
        });
        if !chunk.ends_with(b"\n") {
            splitter.with_current_line(|text| reader.read_partial_line(text, results));
        }
        self.last_output = Instant::now();
        self.next_silence_report = LONG_SILENCE;
        if before != (self.results.phase, self.results.progress) {
            self.last_progress = self.last_output;
        }
        if any_line_in_tests {
            self.tests_started.get_or_insert(self.last_output);
        }
    }

    fn phase(&self) -> Phase {
        if self.test_processes.is_empty() { self.results.phase } else { Phase::Testing }
    }

    fn note_start_of_tests(&mut self) {
        if self.phase() != Phase::Building {
            self.tests_started.get_or_insert_with(Instant::now);
        }
    }

    /// Looks at the command's processes.
    fn scan(&mut self, tree: &mut Tree) {
        let start = Instant::now();
        tree.refresh();
        let known = std::mem::take(&mut self.test_processes);
        for child in tree.children() {
            let pid = child.pid;
            let role = self.reader.role_of_child(&child.parent_program, &child.words);
            if role == ChildRole::Other {
                continue;
            }
            if role == ChildRole::ManyTests && !known.contains_key(&pid) {
                self.last_progress = start;
            }
            self.has_process_per_test |= role == ChildRole::OneTest;
            self.test_processes.insert(pid, known.get(&pid).copied().unwrap_or((role, start)));
        }
        self.note_start_of_tests();
        if self.phase() != Phase::Building {
            self.peak_bytes = self.peak_bytes.max(tree.resident_bytes());
        }
        self.next_scan = start + (SCAN_INTERVAL_FACTOR * start.elapsed()).max(MIN_SCAN_INTERVAL);
    }

    fn check_memory(&self, tree: &mut Tree) -> Option<Stop> {
        let total = self.memory.low_total()?;
        tree.refresh();
        let held = tree.resident_bytes();
        (held as f64 >= MIN_MEMORY_SHARE * total as f64).then_some(Stop::Memory(held))
    }

    fn check_time(&self) -> Option<Stop> {
        if let Some(timeout) = self.suite.timeout
            && let Some(stop) = self.check_timeout(timeout)
        {
            return Some(stop);
        }
        let budget = self.suite.budget?;
        (self.tests_started?.elapsed() > budget).then_some(Stop::Budget(budget))
    }

    fn check_timeout(&self, timeout: Duration) -> Option<Stop> {
        if self.has_process_per_test {
            let is_overdue = |(&pid, (_, seen)): (&u32, &(ChildRole, Instant))| {
                seen.elapsed() > timeout && crate::process::is_running(pid)
            };
            return self.test_processes.iter().any(is_overdue).then_some(Stop::Timeout(timeout));
        }
        let allowed_silence = match self.phase() {
            Phase::Building => return None,
            Phase::Testing => {
                return (self.last_progress.elapsed() > timeout).then_some(Stop::Timeout(timeout));
            }
            Phase::Loading => timeout.saturating_add(LOADING_TIME),
            Phase::LoadingOrTesting => timeout.saturating_add(START_UP_TIME),
        };
        (self.last_output.elapsed() > allowed_silence).then_some(Stop::Silence(allowed_silence))
    }
}
