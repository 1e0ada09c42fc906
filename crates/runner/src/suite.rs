//! Running a project's tests, and recording the lines that each of them runs.

mod arguments;
mod cargo;
mod cargo_config;
mod ctest;
mod error;
mod job;
mod libtest;
mod llvm;
mod nextest;
mod pace;
mod pytest;
mod schedule;
mod session;
mod workspace;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use faultwise_core::Monitor;
use faultwise_io::coverage::{Ending, Recording};

pub use self::error::SuiteError;
use self::session::Session;

/// A test command: `cargo test`, `cargo nextest run`, `pytest` or `ctest`, with any arguments.
///
/// The project needs no preparation, except that C and C++ have to be built with `--coverage`. Its
/// files and its build folder stay as they are, and no process outlives the run.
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
    timeout: Duration,
    budget: Option<Duration>,
    first: Vec<String>,
}

/// What a suite's run recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SuiteRun {
    /// The project's top folder, as its runner sees it.
    pub root: PathBuf,
    /// The tests and their lines.
    pub recording: Recording,
    /// The time that the tests took, after the build.
    pub duration: Duration,
}

impl SuiteRun {
    /// Whether any test failed or timed out, be it only once.
    pub fn is_red(&self) -> bool {
        is_red(&self.recording)
    }
}

fn is_red(recording: &Recording) -> bool {
    recording.tests.iter().any(|test| test.ending != Ending::Passed)
        || recording.left_out.iter().any(|(_, omission)| omission.is_failure())
}

impl Suite {
    /// The suite that this program and its arguments run in the current folder.
    pub fn new(command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let command = command.into_iter().map(Into::into).collect();
        Self {
            command,
            folder: ".".into(),
            timeout: Duration::from_secs(60),
            budget: None,
            first: Vec::new(),
        }
    }

    /// The folder in which the command is given.
    #[must_use]
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// How long one test may take. The default is a minute.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long all tests may take, after the build. Those that failed last time then go first, and
    /// after them those with names like theirs.
    #[must_use]
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// More tests that are known to fail, and so go first under a budget. The ends of their names do.
    #[must_use]
    pub fn known_failures(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { first: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Builds and runs the tests. Those that fail are run again, and set aside if they then pass.
    ///
    /// # Errors
    /// The command is of no known runner, the build failed, no test ran, or `monitor` cancelled.
    pub fn run(&self, monitor: &dyn Monitor) -> Result<SuiteRun, SuiteError> {
        let stem = |word: &OsString| {
            Path::new(word).file_name().and_then(|name| name.to_str()).map(str::to_owned)
        };
        let words: Vec<String> =
            self.command.iter().map(|word| stem(word).unwrap_or_default()).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        // A toolchain or options may come before cargo's command.
        let verb = words.iter().position(|word| ["test", "t", "nextest"].contains(word));
        let pytest = words.iter().position(|word| ["pytest", "py.test", "pytest-3"].contains(word));
        let session = Session::open(self, monitor)?;
        let root = match (words.first().copied(), verb.map(|at| (at, &words[at..])), pytest) {
            (Some("cargo"), Some((at, ["nextest", "run" | "r", ..])), _) => {
                nextest::run(&session, at)?
            }
            (Some("cargo"), Some((at, ["test" | "t", ..])), _) => cargo::run(&session, at)?,
            (Some("ctest"), ..) => ctest::run(&session)?,
            (.., Some(at)) => pytest::run(&session, at)?,
            _ => return Err(SuiteError::UnknownRunner { command: session.shown_command() }),
        };
        session.finish(root)
    }
}
