//! What every runner works with: folders of our own, the clock, and the recording so far.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs};

use faultwise_core::{Monitor, Progress};
use faultwise_io::coverage::{Ending, Omission, Recording};
use tempfile::TempDir;

use super::job::{self, Job};
use super::pace::Pace;
use super::{Suite, SuiteError, SuiteRun};

/// How often a running process is looked after.
pub(super) const POLL: Duration = Duration::from_millis(25);
/// A test that prints more is taken to hang, before it fills the disk.
const MAX_LOG_BYTES: u64 = 1 << 30;
/// Set for every process that we start, so that strays can be found.
const MARK: &str = "FAULTWISE_RUN";

pub(super) struct Session<'a> {
    pub(super) suite: &'a Suite,
    pub(super) folder: PathBuf,
    monitor: &'a dyn Monitor,
    scratch: TempDir,
    pace: Mutex<Pace>,
    recording: Mutex<Recording>,
    /// The tests done, and how many there are.
    progress: Mutex<(u64, Option<u64>)>,
}

/// How a test's process ended.
pub(super) enum Exit {
    Itself(ExitStatus),
    Hung,
    Stopped(Omission),
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Our lasting folder for the project in `folder`, which may be deleted at any time between runs.
pub(super) fn cache_of(folder: &Path) -> std::io::Result<PathBuf> {
    let own = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = own.or_else(|| Some(env::home_dir()?.join(".cache")));
    let base =
        base.ok_or_else(|| std::io::Error::other("there is no home folder; set XDG_CACHE_HOME"))?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(folder);
    let cache = base.join(format!("faultwise/projects/{hash:016x}"));
    fs::create_dir_all(&cache).map(|()| cache)
}

impl<'a> Session<'a> {
    pub(super) fn open(suite: &'a Suite, monitor: &'a dyn Monitor) -> Result<Self, SuiteError> {
        let folder = suite
            .folder
            .canonicalize()
            .map_err(|cause| SuiteError::unreadable(suite.folder.display(), cause))?;
        let scratch = TempDir::with_prefix("faultwise-")?;
        let pace = Mutex::new(Pace::new(suite.timeout, suite.budget));
        Ok(Self {
            suite,
            folder,
            monitor,
            scratch,
            pace,
            recording: Mutex::default(),
            progress: Mutex::default(),
        })
    }

    pub(super) fn shown_command(&self) -> String {
        self.suite.command.join(" ".as_ref()).display().to_string()
    }

    /// A path that is gone after the run.
    pub(super) fn scratch(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub(super) fn pace(&self) -> MutexGuard<'_, Pace> {
        lock(&self.pace)
    }

    pub(super) fn recording(&self) -> MutexGuard<'_, Recording> {
        lock(&self.recording)
    }

    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env(MARK, self.scratch.path());
        command
    }

    pub(super) fn expect_tests(&self, count: usize) {
        self.pace().start();
        lock(&self.progress).1.get_or_insert(count as u64);
    }

    pub(super) fn count_test(&self) {
        lock(&self.progress).0 += 1;
    }

    /// Tells the monitor how far we are.
    pub(super) fn go_on(&self) -> Result<(), SuiteError> {
        let progress = match *lock(&self.progress) {
            (done, total @ Some(_)) => Progress::new("tests", done, total),
            _ => Progress::new("tests so far, as they are being built", 0, None),
        };
        progress.report_or(self.monitor, SuiteError::Cancelled)
    }

    /// Runs a `step` that has to succeed before any test can run, and gives its output.
    pub(super) fn prepare(
        &self,
        step: &'static str,
        command: &mut Command,
    ) -> Result<Vec<u8>, SuiteError> {
        let (log, output) = (self.scratch("step.log"), self.scratch("step.out"));
        if self.succeeds(Job::start(command, &log, Some(&output))?)? {
            Ok(fs::read(output)?)
        } else {
            Err(self.broken(step, &log))
        }
    }

    /// Waits for a job, however long it takes.
    pub(super) fn succeeds(&self, mut job: Job) -> Result<bool, SuiteError> {
        while !job.has_ended(POLL) {
            self.go_on()?;
        }
        Ok(job.finish()?.success())
    }

    pub(super) fn broken(&self, step: &'static str, log: &Path) -> SuiteError {
        SuiteError::Build {
            step,
            command: self.shown_command(),
            output: job::tail(log).unwrap_or_default(),
        }
    }

    /// Runs a test's process for as long as it may take, which is at most its `own_limit`.
    pub(super) fn supervise(
        &self,
        command: &mut Command,
        log: &Path,
        own_limit: Option<Duration>,
    ) -> Result<Exit, SuiteError> {
        self.go_on()?;
        let (start, mut job) = (Instant::now(), Job::start(command, log, None)?);
        while !job.has_ended(POLL) {
            self.go_on()?;
            let flooding = fs::metadata(log).is_ok_and(|log| log.len() > MAX_LOG_BYTES);
            let verdict = self.pace().verdict(start.elapsed(), own_limit);
            if let Some(verdict) = verdict.or(flooding.then_some(Ok(()))) {
                return Ok(verdict.map_or_else(Exit::Stopped, |()| Exit::Hung));
            }
        }
        Ok(Exit::Itself(job.finish()?))
    }

    fn failures_file(&self) -> std::io::Result<PathBuf> {
        Ok(cache_of(&self.folder)?.join("failures"))
    }

    fn last_failures(&self) -> Vec<String> {
        let text = self.failures_file().and_then(fs::read_to_string).unwrap_or_default();
        text.lines().map(Into::into).collect()
    }

    /// The order in which to run tests of these names. Under a budget, the known failures come first,
    /// and then the tests that share most of a name with one, as those clear most of its lines.
    pub(super) fn order(&self, names: &[&str]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..names.len()).collect();
        if self.suite.budget.is_some() {
            let last = self.last_failures();
            let known: HashSet<&str> =
                last.iter().chain(&self.suite.first).map(String::as_str).collect();
            let is_known = |name: &&str| {
                let mut ends = name.match_indices([':', ' ', '.']).map(|(at, _)| &name[at + 1..]);
                known.contains(name) || ends.any(|end| known.contains(end))
            };
            let mut failing: Vec<&str> = names.iter().copied().filter(is_known).collect();
            failing.sort_unstable();
            let likeness = |name: &str, other: &str| match name == other {
                true => usize::MAX,
                false => name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count(),
            };
            order.sort_by_cached_key(|&test| {
                // Of sorted names, the two neighbours share most with it.
                let at = failing.partition_point(|other| *other < names[test]);
                let neighbours = failing[at.saturating_sub(1)..].iter().take(2);
                std::cmp::Reverse(neighbours.map(|other| likeness(names[test], other)).max())
            });
        }
        order
    }

    pub(super) fn finish(self, root: PathBuf) -> Result<SuiteRun, SuiteError> {
        let mut recording = std::mem::take(&mut *self.recording());
        recording.tests.sort_by(|a, b| a.name.cmp(&b.name));
        recording.left_out.sort();
        let run = SuiteRun { root, recording, duration: self.pace().elapsed() };
        if run.recording.tests.is_empty() && !run.is_red() {
            let has =
                |reason| run.recording.left_out.iter().any(|(_, omission)| *omission == reason);
            let hint = match () {
                () if has(Omission::OverBudget) => ", or raise the budget",
                () if has(Omission::Skipped) => " (all that it found were skipped)",
                () if has(Omission::DocTests) => " (doc tests cannot be measured)",
                () => "",
            };
            return Err(SuiteError::NoTests { command: self.shown_command(), hint });
        }
        // A failure stays known until its test is run again.
        let tests = &run.recording.tests;
        let mut failures = self.last_failures();
        failures.retain(|name| tests.binary_search_by(|test| test.name.cmp(name)).is_err());
        failures.extend(
            tests.iter().filter(|test| test.ending != Ending::Passed).map(|test| test.name.clone()),
        );
        // It only orders the next run, so this one is not lost for it.
        _ = self.failures_file().and_then(|file| {
            faultwise_core::write_whole(file, |out| out.write_all(failures.join("\n").as_bytes()))
        });
        Ok(run)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        job::kill_marked(&format!("{MARK}={}", self.scratch.path().display()));
    }
}
