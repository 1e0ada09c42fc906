//! What a runner works with: the user's command, folders of our own, and a way to start processes.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use faultwise_core::{Monitor, Progress};
use faultwise_source::SourceTree;
use tempfile::TempDir;

use super::environment::Environment;
use super::memory::MemoryGuard;
use super::plain::PlainRun;
use super::{Job, Suite, SuiteError, cache};
use crate::process::Strays;

/// The surroundings of a measured run. When it is dropped, its scratch folder is deleted, and on Linux
/// all descendants of its commands are killed.
pub struct Context<'a> {
    suite: &'a Suite,
    monitor: &'a dyn Monitor,
    words: Vec<OsString>,
    environment: Environment,
    folder: PathBuf,
    reported_folder: Option<PathBuf>,
    scratch: TempDir,
    strays: Strays,
    memory: MemoryGuard,
    max_idle_time: Duration,
}

impl<'a> Context<'a> {
    /// Creates the context for measuring `suite`.
    ///
    /// # Errors
    /// The suite's folder does not exist, or no temporary folder can be made.
    pub fn new(suite: &'a Suite, monitor: &'a dyn Monitor) -> Result<Self, SuiteError> {
        let folder = suite.folder.canonicalize();
        let folder =
            folder.map_err(|cause| SuiteError::unreadable(suite.folder.display(), cause))?;
        // Cargo splits the path of a runner at white space, and ctest splits variables at semicolons.
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
        let mut temporary = std::path::absolute(std::env::temp_dir())?;
        if !temporary.as_os_str().as_encoded_bytes().iter().all(is_plain) {
            temporary = "/tmp".into();
        }
        let (environment, words) = Environment::split_off(&suite.command);
        Ok(Self {
            suite,
            monitor,
            words,
            environment,
            folder,
            reported_folder: None,
            scratch: TempDir::with_prefix_in("faultwise-", temporary)?,
            strays: Strays::new(),
            memory: MemoryGuard::new(),
            max_idle_time: Duration::MAX,
        })
    }

    /// Adds what the plain run has shown.
    pub(super) fn after(mut self, plain: &PlainRun, max_idle_time: Duration) -> Self {
        self.reported_folder.clone_from(&plain.results.folder);
        self.max_idle_time = max_idle_time;
        self
    }

    /// The user's program and its arguments, without the variables that it sets through `env`. Each
    /// [command](Self::command) starts with those.
    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    /// Returns the value that an environment variable has for the user's runner.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.environment.variable(name)
    }

    /// Returns all environment variables that the user's runner has.
    pub fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.environment.variables().into_iter()
    }

    /// The folder in which the user's command runs, as an absolute path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The [folder](super::Results::folder) that the plain run named, if any.
    pub fn reported_folder(&self) -> Option<&Path> {
        self.reported_folder.as_deref()
    }

    /// The root of the project, if the user chose one.
    pub fn chosen_root(&self) -> Option<PathBuf> {
        self.suite.root.as_ref()?.canonicalize().ok()
    }

    /// Returns the sources below the root that the user chose, or else below `default_root`.
    pub fn sources(&self, default_root: &Path) -> SourceTree {
        SourceTree::new(self.suite.root.as_deref().unwrap_or(default_root))
    }

    /// Returns a path in a folder that is deleted after the run. The folder's path has no special
    /// characters.
    pub fn scratch(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Returns a folder for the project at `root` that lasts between runs.
    ///
    /// # Errors
    /// It cannot be created.
    pub fn cache(&self, root: &Path) -> Result<PathBuf, SuiteError> {
        Ok(cache::create_for(self.suite.cache.as_deref(), root)?)
    }

    /// Returns a command that runs in the user's folder. Start it as a [`Job`].
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        self.environment.apply_to(&mut command);
        self.strays.mark(&mut command);
        command
    }

    /// Runs a `step` such as a build, however long it takes, and returns its standard output.
    ///
    /// # Errors
    /// The step failed or was cancelled, or memory ran low.
    pub fn build(&self, step: &'static str, command: Command) -> Result<Vec<u8>, SuiteError> {
        self.run_until(step, command, false)
    }

    /// Runs a `step` that should be quick, such as listing the tests, and returns its standard output.
    ///
    /// # Errors
    /// As for [`build`](Self::build), or it took far longer than the plain run.
    pub fn query(&self, step: &'static str, command: Command) -> Result<Vec<u8>, SuiteError> {
        self.run_until(step, command, true)
    }

    fn run_until(
        &self,
        step: &'static str,
        command: Command,
        has_time_limit: bool,
    ) -> Result<Vec<u8>, SuiteError> {
        let output = tempfile::NamedTempFile::new_in(&self.scratch)?;
        let mut job = Job::start_with_output(command, File::create(&output)?)?;
        let start = Instant::now();
        while !job.poll(&mut |_| {})? {
            self.check_step(step, if has_time_limit { start.elapsed() } else { Duration::ZERO })?;
        }
        if !job.finish()?.success() {
            return Err(SuiteError::Step { step, output: job.tail() });
        }
        Ok(fs::read(&output)?)
    }

    /// Checks whether a `step` that has run for the time `elapsed` may go on.
    ///
    /// # Errors
    /// The work was cancelled, memory ran low, or the step took far longer than the plain run.
    pub fn check_step(&self, step: &'static str, elapsed: Duration) -> Result<(), SuiteError> {
        self.report(&Progress::new("tests measured", 0, None))?;
        if elapsed > self.max_idle_time || self.is_memory_low() {
            return Err(SuiteError::StepStopped { step });
        }
        Ok(())
    }

    pub(super) fn report(&self, progress: &Progress<'_>) -> Result<(), SuiteError> {
        progress.report_or(self.monitor, SuiteError::Cancelled)
    }

    pub(super) fn is_memory_low(&self) -> bool {
        self.memory.is_low()
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("suite", self.suite).finish_non_exhaustive()
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        self.strays.kill(false);
    }
}
