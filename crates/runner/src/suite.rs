//! Runs a project's tests, and records the lines that each of them runs.
//!
//! [`Suite::run`] has two steps.
//!
//! 1. The *plain run* is the user's command, unchanged. It alone gives the [`Verdict`]. The runner's
//!    [`OutputReader`] finds the failing tests in its output.
//! 2. The *measured run* runs the tests again with coverage. The [`TestRunner`] prepares it, and one
//!    scheduler drives it for all runners, with limits that come from the plain run. A test that ends
//!    differently than in the plain run is left out, so measuring can lose evidence but never changes
//!    the verdict.
//!
//! To add a runner, implement [`TestRunner`] and pass it to [`Suite::runner`].

pub mod arguments;
pub(crate) mod cache;
mod context;
mod environment;
mod error;
mod job;
mod known_failures;
mod limits;
mod memory;
pub(crate) mod native;
pub(crate) mod output;
mod plain;
mod reconcile;
mod runner;
mod scheduler;
mod worktree;

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use faultwise_core::Monitor;
pub use faultwise_source::SourceTree;
use faultwise_suite::{Recording, TestId};

pub use self::context::Context;
pub use self::error::SuiteError;
pub use self::job::Job;
pub use self::output::{ChildRole, LineSplitter, OutputReader, Phase, Results};
pub use self::plain::{Notice, Stop};
pub use self::runner::{Batch, Event, Finished, Listener, Measure, PreparedSuite, TestRunner};
pub use self::worktree::Worktree;
use crate::ecosystem::RUNNERS;

/// The runners that this crate knows.
pub fn runners() -> &'static [&'static dyn TestRunner] {
    RUNNERS
}

/// A test command, such as `cargo test`, `cargo nextest run`, `pytest` or `ctest`, with any arguments.
///
/// The project needs no preparation, except that C and C++ must be built with `--coverage`. Only the
/// command itself and the tests write in the project.
///
/// ```no_run
/// use faultwise_runner::{Silent, Suite};
///
/// let run = Suite::new(["cargo", "test", "--workspace"]).folder("my-project").run(&Silent)?;
/// println!("{} tests ran under {}", run.recording.tests.len(), run.root.display());
/// # Ok::<(), faultwise_runner::SuiteError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Suite {
    command: Vec<OsString>,
    folder: PathBuf,
    root: Option<PathBuf>,
    cache: Option<PathBuf>,
    runner: Option<&'static dyn TestRunner>,
    timeout: Option<Duration>,
    budget: Option<Duration>,
    known_failures: Vec<String>,
    measure_if_green: bool,
}

/// What the plain run of a command showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The command succeeded.
    Passed,
    /// A test failed, or exceeded the [timeout](Suite::timeout).
    Failed,
    /// We stopped the command before any test failed.
    Undecided,
}

/// The result of running a [`Suite`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SuiteRun {
    /// What the plain run showed.
    pub verdict: Verdict,
    /// Why we stopped the plain run, if we did.
    pub stop: Option<Stop>,
    /// The number of tests that the plain run reported as passed, if its output tells.
    pub passed: Option<usize>,
    /// The tests that the plain run reported as failed. Its output may not name them all.
    pub failures: Vec<TestId>,
    /// The project's top folder.
    pub root: PathBuf,
    /// The source files below the root. Some are parsed already.
    pub sources: SourceTree,
    /// The measured tests and their lines. If measuring failed, its notes say why.
    pub recording: Recording,
    /// The time that the tests took in the plain run, after the build.
    pub duration: Duration,
}

impl SuiteRun {
    /// Whether the command did not succeed.
    pub fn is_red(&self) -> bool {
        self.verdict != Verdict::Passed
    }
}

impl Suite {
    /// The suite that this program and its arguments run in the current folder.
    pub fn new(command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            folder: ".".into(),
            root: None,
            cache: None,
            runner: None,
            timeout: None,
            budget: None,
            known_failures: Vec::new(),
            measure_if_green: true,
        }
    }

    /// The folder in which the command runs.
    #[must_use]
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// The folder whose code is measured. By default the runner chooses it.
    #[must_use]
    pub fn root(self, root: impl Into<PathBuf>) -> Self {
        Self { root: Some(root.into()), ..self }
    }

    /// The folder that keeps the instrumented builds between runs. By default it is `faultwise` in
    /// `$XDG_CACHE_HOME`, or in `~/.cache`.
    #[must_use]
    pub fn cache(self, cache: impl Into<PathBuf>) -> Self {
        Self { cache: Some(cache.into()), ..self }
    }

    /// The runner behind the command. By default it is recognized among the [`runners`].
    #[must_use]
    pub fn runner(self, runner: &'static dyn TestRunner) -> Self {
        Self { runner: Some(runner), ..self }
    }

    /// How long one test may take. By default there is no limit.
    #[must_use]
    pub fn timeout(self, timeout: impl Into<Option<Duration>>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    /// How long all tests may take after the build, in each of the two runs. The measured run then
    /// starts with the failing tests, and goes on with those whose names are most like theirs.
    #[must_use]
    pub fn budget(self, budget: impl Into<Option<Duration>>) -> Self {
        Self { budget: budget.into(), ..self }
    }

    /// More tests that are known to fail, and so are measured first under a budget. A suffix of a
    /// test's name is enough to match.
    #[must_use]
    pub fn known_failures(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { known_failures: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether the tests are measured even if the plain run passes, as they are by default.
    #[must_use]
    pub fn measure_if_green(self, measure_if_green: bool) -> Self {
        Self { measure_if_green, ..self }
    }

    /// Returns the runner that was given, or else the one that recognizes the command.
    pub fn find_runner(&self) -> Option<&'static dyn TestRunner> {
        self.runner
            .or_else(|| RUNNERS.iter().copied().find(|runner| runner.recognizes(&self.command)))
    }

    /// Runs the command plainly, and then measures its tests.
    ///
    /// # Errors
    /// The command cannot be started, it failed without a failing test, as when the build breaks, or
    /// `monitor` cancelled. A failure to measure is only a note in the recording.
    pub fn run(&self, monitor: &dyn Monitor) -> Result<SuiteRun, SuiteError> {
        self.run_with(monitor, &mut |_| {})
    }

    /// Does the same as [`run`](Self::run), and passes the command's output to `notify` as it comes.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_with(
        &self,
        monitor: &dyn Monitor,
        notify: &mut dyn FnMut(Notice<'_>),
    ) -> Result<SuiteRun, SuiteError> {
        let runner = self.find_runner();
        let plain = plain::run(self, runner, monitor, notify)?;
        let sources = SourceTree::new(self.root.as_ref().unwrap_or(&self.folder));
        let mut run = SuiteRun {
            verdict: plain.verdict,
            stop: plain.stop,
            passed: plain.results.passed,
            failures: plain.results.failures().cloned().collect(),
            root: sources.root().into(),
            sources,
            recording: Recording::default(),
            duration: plain.test_time,
        };
        let known_failures = known_failures::load(self);
        let is_wanted = match (plain.verdict, plain.stop) {
            (Verdict::Passed, _) => self.measure_if_green,
            (Verdict::Undecided, Some(Stop::Budget(_))) => !known_failures.is_empty(),
            _ => self.measure_if_green || !plain.results.has_only_unmeasurable_failures(),
        };
        if is_wanted {
            notify(Notice::Measuring);
            match self.measure(runner, &plain, &known_failures, monitor, &mut run) {
                Ok(()) => known_failures::save(self, &run.recording),
                Err(SuiteError::Cancelled) => return Err(SuiteError::Cancelled),
                Err(error) => {
                    notify(Notice::Output(error.output().as_bytes()));
                    run.recording.notes.push(format!("The tests could not be measured: {error}."));
                    reconcile::leave_out_failures(&plain.results, &mut run.recording);
                }
            }
        } else if run.is_red() {
            reconcile::leave_out_failures(&plain.results, &mut run.recording);
        }
        Ok(run)
    }

    /// Fills in the recording of `run`, and where its sources are.
    fn measure(
        &self,
        runner: Option<&dyn TestRunner>,
        plain: &plain::PlainRun,
        known_failures: &[String],
        monitor: &dyn Monitor,
        run: &mut SuiteRun,
    ) -> Result<(), SuiteError> {
        let runner =
            runner.ok_or_else(|| SuiteError::UnknownRunner { command: self.to_string() })?;
        let limits = limits::Limits::new(self, plain);
        let context = Context::new(self, monitor)?.after(plain, limits.idle_time);
        let mut prepared = runner.prepare(&context, Measure::Lines)?;
        let measured = scheduler::run(&mut *prepared, &context, &limits, plain, known_failures)?;
        // The output of the plain run did not show whether it was a test that kept it silent.
        if matches!(plain.stop, Some(Stop::Silence(_))) && measured.any_exceeded_timeout {
            run.verdict = Verdict::Failed;
        }
        run.recording = measured.recording;
        run.sources = prepared.sources().clone();
        run.root = run.sources.root().into();
        Ok(())
    }
}

/// A suite is displayed as its command.
impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.command.join(" ".as_ref()).display())
    }
}
