//! `cargo test`.
//!
//! Cargo runs all tests of a program in one process, where their coverage would mix. So the shim only
//! writes down how cargo starts each program. We then start it in that way once for each test.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use cargo_metadata::{Artifact, Message, Metadata, TargetKind};
use faultwise_source::SourceTree;
use faultwise_suite::{LineNumbers, Outcome, TestId};
use nextest_metadata::{RustBinaryId, RustTestBinaryKind};

use super::cargo_output::CargoOutput;
use super::ended::{Ended, backtrace_setting};
use super::invocation::Invocation;
use super::llvm::Mappings;
use super::workspace::{CargoCommand, Workspace};
use crate::suite::arguments::{option_value, without};
use crate::suite::native::TEST_FOLDER_VARIABLE;
use crate::suite::{
    Batch, Context, Event, Job, Listener, Measure, OutputReader, PreparedSuite, SuiteError,
    TestRunner,
};

const SUBCOMMANDS: &[&[&str]] = &[&["test"], &["t"]];
const WAITING_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub(crate) struct CargoTest;

impl TestRunner for CargoTest {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn recognizes(&self, command: &[OsString]) -> bool {
        CargoCommand::parse(command, SUBCOMMANDS).is_some()
    }

    fn output_reader(&self) -> Box<dyn OutputReader> {
        Box::<CargoOutput>::default()
    }

    fn prepare<'a>(
        &self,
        context: &'a Context<'a>,
        measure: Measure,
    ) -> Result<Box<dyn PreparedSuite + 'a>, SuiteError> {
        let command =
            CargoCommand::parse(context.words(), SUBCOMMANDS).unwrap_or_else(CargoCommand::bare);
        let workspace = Workspace::open(context, command, measure, "record")?;
        let mut suite = CargoSuite {
            context,
            sources: context.sources(workspace.root()),
            programs: build(context, &workspace)?,
            runner: workspace.runner,
            tests: Vec::new(),
            program_of_test: Vec::new(),
            mappings: Mappings::default(),
        };
        suite.list_tests()?;
        Ok(Box::new(suite))
    }
}

/// A test program.
struct Program {
    /// The name that nextest would give it.
    id: String,
    path: PathBuf,
    invocation: Invocation,
    /// Whether it takes the options of Rust's test harness. If not, it is a single test.
    has_harness: bool,
}

/// Builds the test programs, and returns them in the order in which cargo runs them.
fn build(context: &Context<'_>, workspace: &Workspace<'_>) -> Result<Vec<Program>, SuiteError> {
    let (own, passed_on) = workspace.arguments();
    let mut cargo = workspace.cargo(&["test"], &without(own, &[], &["--message-format"]));
    cargo.arg("--message-format=json-render-diagnostics").args(passed_on);
    let output = context.build("the build with coverage", cargo)?;
    let mut ids = HashMap::new();
    for message in Message::parse_stream(&output[..]) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(path) = &artifact.executable
        {
            ids.insert(path.as_std_path().to_owned(), program_id(&artifact, &workspace.metadata));
        }
    }
    let mut programs = Vec::new();
    for (_, invocation) in Invocation::take_all(&workspace.starts)? {
        let path = invocation.folder.join(&invocation.words[0]);
        if let Some(id) = ids.remove(&path) {
            let has_harness = path.with_extension("harness").is_file();
            programs.push(Program { id, path, invocation, has_harness });
        }
    }
    Ok(programs)
}

fn program_id(artifact: &Artifact, metadata: &Metadata) -> String {
    let target = &artifact.target;
    let kind = match target.kind.first() {
        Some(TargetKind::Test) => RustTestBinaryKind::TEST,
        Some(TargetKind::Bin) => RustTestBinaryKind::BIN,
        Some(TargetKind::Bench) => RustTestBinaryKind::BENCH,
        Some(TargetKind::Example) => RustTestBinaryKind::EXAMPLE,
        _ => RustTestBinaryKind::LIB,
    };
    let package = metadata.packages.iter().find(|package| package.id == artifact.package_id);
    let package = package.map_or(target.name.as_str(), |package| package.name.as_str());
    RustBinaryId::from_parts(package, &kind, &target.name).to_string()
}

impl Program {
    fn arguments(&self) -> &[OsString] {
        &self.invocation.words[1..]
    }

    fn threads(&self) -> usize {
        let asked = option_value(self.arguments(), &["--test-threads"])
            .or(self.invocation.variable("RUST_TEST_THREADS"));
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        asked.and_then(|count| count.parse().ok()).unwrap_or_else(cores)
    }
}

struct CargoSuite<'a> {
    context: &'a Context<'a>,
    sources: SourceTree,
    programs: Vec<Program>,
    runner: Vec<OsString>,
    tests: Vec<TestId>,
    program_of_test: Vec<usize>,
    mappings: Mappings,
}

impl CargoSuite<'_> {
    /// Returns the command that starts `program` as cargo would, but without arguments.
    fn command(&self, program: &Program) -> Command {
        let words = [&self.runner[..], &[program.path.clone().into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&program.invocation.folder);
        command.env_clear().envs(program.invocation.environment.iter().cloned());
        command.env("LLVM_PROFILE_FILE", "/dev/null");
        command
    }

    /// Finds the tests that the user's filters leave.
    fn list_tests(&mut self) -> Result<(), SuiteError> {
        for (position, program) in self.programs.iter().enumerate() {
            if program.has_harness {
                let mut command = self.command(program);
                command.args(without(
                    program.arguments(),
                    &["-q", "--quiet"],
                    &["--format", "--logfile"],
                ));
                command.args(["--list", "--format", "terse"]);
                let output = self.context.query("listing the tests", command)?;
                for line in String::from_utf8_lossy(&output).lines() {
                    let name = line.strip_suffix(": test").or(line.strip_suffix(": benchmark"));
                    self.tests.extend(name.map(|name| TestId::new(&program.id, name)));
                }
            } else {
                self.tests.push(TestId::new("", &program.id));
            }
            self.program_of_test.resize(self.tests.len(), position);
        }
        Ok(())
    }

    /// Runs tests of one program side by side. Returns whether the listener wants more.
    fn run_program(
        &self,
        batch: Batch<'_>,
        listener: &mut Listener<'_>,
    ) -> Result<bool, SuiteError> {
        let tests = batch.tests;
        let program = &self.programs[self.program_of_test[tests[0]]];
        let threads = if batch.is_rerun { 1 } else { program.threads().clamp(1, tests.len()) };
        let next = AtomicUsize::new(0);
        let is_cancelled = AtomicBool::new(false);
        let (sender, events) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; threads] {
                let next = &next;
                let is_cancelled = &is_cancelled;
                scope.spawn(move || {
                    while !is_cancelled.load(Ordering::Relaxed)
                        && let Some(&test) = tests.get(next.fetch_add(1, Ordering::Relaxed))
                    {
                        if let Err(error) = self.run_test(test, batch, &sender, is_cancelled) {
                            _ = sender.send(Err(error));
                        }
                    }
                });
            }
            let result = loop {
                let event = match events.recv_timeout(WAITING_INTERVAL) {
                    Ok(Ok(event)) => event,
                    Ok(Err(error)) => break Err(error),
                    Err(RecvTimeoutError::Timeout) => Event::Waiting,
                    Err(RecvTimeoutError::Disconnected) => break Ok(true),
                };
                if listener(event).is_break() {
                    break Ok(false);
                }
            };
            is_cancelled.store(true, Ordering::Relaxed);
            result
        })
    }

    fn run_test(
        &self,
        test: usize,
        batch: Batch<'_>,
        events: &Sender<Result<Event, SuiteError>>,
        is_cancelled: &AtomicBool,
    ) -> Result<(), SuiteError> {
        let program = &self.programs[self.program_of_test[test]];
        let folder = self.context.scratch(format!("test-{test}"));
        fs::create_dir_all(&folder)?;
        let mut job = Job::start(self.test_command(test, &folder, batch))?;
        // Sending fails only after the run was cancelled.
        _ = events.send(Ok(Event::Started { test, process: job.id() }));
        while !job.poll(&mut |_| {})? {
            if is_cancelled.load(Ordering::Relaxed) {
                return Ok(());
            }
        }
        let status = job.finish()?;
        let output = job.tail();
        // A test that calls `exit(0)` prints no result, and cargo lets it pass.
        let result = output.lines().rfind(|line| line.starts_with("test result: "));
        let outcome = match result {
            _ if !status.success() => Outcome::Failed,
            Some(result) if program.has_harness && result.contains(" 0 passed;") => {
                Outcome::Skipped
            }
            _ => Outcome::Passed,
        };
        let ended = Ended { test, outcome, output, program: &program.path, folder: &folder };
        _ = events.send(Ok(Event::Finished(ended.finish(self.context, &self.mappings)?)));
        Ok(())
    }

    fn test_command(&self, test: usize, folder: &Path, batch: Batch<'_>) -> Command {
        let program = &self.programs[self.program_of_test[test]];
        let mut command = self.command(program);
        if program.has_harness {
            command.args(["--exact", self.tests[test].name()]);
            if program
                .arguments()
                .iter()
                .any(|word| word == "--ignored" || word == "--include-ignored")
            {
                command.arg("--include-ignored");
            }
        } else {
            command.args(program.arguments());
        }
        command.env("LLVM_PROFILE_FILE", folder.join("%p-%m%c.profraw"));
        command.env(TEST_FOLDER_VARIABLE, folder).env("RUST_BACKTRACE", backtrace_setting(batch));
        command
    }
}

impl PreparedSuite for CargoSuite<'_> {
    fn sources(&self) -> &SourceTree {
        &self.sources
    }

    fn list(&self) -> &[TestId] {
        &self.tests
    }

    fn run(&mut self, batch: Batch<'_>, listener: &mut Listener<'_>) -> Result<(), SuiteError> {
        // As under cargo, the tests of two programs never run at the same time.
        for tests in
            batch.tests.chunk_by(|&a, &b| self.program_of_test[a] == self.program_of_test[b])
        {
            if !self.run_program(Batch { tests, ..batch }, listener)? {
                break;
            }
        }
        Ok(())
    }

    fn lines(&self) -> LineNumbers {
        self.mappings.line_numbers()
    }
}
