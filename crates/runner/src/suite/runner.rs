//! The traits that each test runner implements.

use std::ffi::OsString;
use std::fmt::Debug;
use std::ops::ControlFlow;

use faultwise_source::SourceTree;
use faultwise_suite::{LineNumbers, LineSet, Outcome, TestId};

use super::{Context, OutputReader, SuiteError};

/// A program that runs tests, such as pytest.
///
/// An implementation should ask that program to do the work, or hook into it, and not imitate it. It
/// needs no time limits, reruns or budgets, because the scheduler has those.
pub trait TestRunner: Debug + Send + Sync {
    /// The name by which users choose it.
    fn name(&self) -> &'static str;

    /// Whether `command`, which is a program and its arguments, starts this runner.
    fn recognizes(&self, command: &[OsString]) -> bool;

    /// Returns a reader for the output of a plain run.
    fn output_reader(&self) -> Box<dyn OutputReader>;

    /// Builds and lists the tests of the context's command. This must not write in the project.
    ///
    /// # Errors
    /// The tests cannot be built, listed or measured, or the work was cancelled.
    fn prepare<'a>(
        &self,
        context: &'a Context<'a>,
        measure: Measure,
    ) -> Result<Box<dyn PreparedSuite + 'a>, SuiteError>;
}

/// What is recorded about each test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// Only how it ends.
    Nothing,
    /// Also the lines that it runs.
    Lines,
}

/// Tests that are built, and can be run any number of times.
pub trait PreparedSuite {
    /// The source files of the project.
    fn sources(&self) -> &SourceTree;

    /// The tests that the user's command selects, in the runner's order.
    fn list(&self) -> &[TestId];

    /// Runs some of the tests, even after failures, and reports to `listener`.
    ///
    /// It may return before all have run, as when a test crashes the runner. It must send
    /// [`Event::Waiting`] several times a second, and return soon after `listener` breaks.
    ///
    /// # Errors
    /// The runner cannot be started, or its results cannot be read.
    fn run(&mut self, batch: Batch<'_>, listener: &mut Listener<'_>) -> Result<(), SuiteError>;

    /// What the numbers in [`Finished::covered`] stand for.
    fn lines(&self) -> LineNumbers;

    /// Sentences for the user about why coverage may be missing.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Some tests to run.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// Their positions in [`PreparedSuite::list`], in the preferred order.
    pub tests: &'a [usize],
    /// Whether they have run before, with a doubtful result. They should then run one at a time, and be
    /// disturbed as little as possible, even if that is slow.
    pub is_rerun: bool,
    /// Whether failures should print their stack traces, even if that is slow.
    pub with_stack_traces: bool,
}

/// Receives the events of a run, and breaks to end it.
pub type Listener<'a> = dyn FnMut(Event) -> ControlFlow<()> + 'a;

/// Something that happened while tests ran.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A test has started. If it exceeds a limit, the scheduler sends SIGURG to the threads of its
    /// process, so that a hook can write their stack traces, and then ends the process.
    Started {
        /// Its position in the list.
        test: usize,
        /// The id of the process that it runs in.
        process: u32,
    },
    /// A test has ended, in whatever way.
    Finished(Finished),
    /// Time has passed.
    Waiting,
}

/// How a test ended.
#[derive(Clone, Debug)]
pub struct Finished {
    /// Its position in the list.
    pub test: usize,
    /// Its outcome.
    pub outcome: Outcome,
    /// If it failed, its message and its stack trace.
    pub details: String,
    /// The lines that it ran, or `None` if those are not known.
    pub covered: Option<LineSet>,
    /// Whether a rerun would show better where it failed.
    pub needs_stack_trace: bool,
}
