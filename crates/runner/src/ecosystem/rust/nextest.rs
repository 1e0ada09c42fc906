//! `cargo nextest run`.
//!
//! nextest already gives each test a process, so it runs and judges the measured tests itself, with the
//! user's test groups, scripts and limits. The shim only gives each process a folder for its files.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;

use faultwise_source::SourceTree;
use faultwise_suite::{LineNumbers, TestId};
use nextest_metadata::TestListSummary;

use super::ended::{Ended, backtrace_setting};
use super::invocation::Invocation;
use super::llvm::Mappings;
use super::nextest_output::{NextestOutput, StatusLine};
use super::workspace::{CargoCommand, Workspace};
use crate::suite::arguments::{option_value, option_values, without};
use crate::suite::{
    Batch, Context, Event, Job, LineSplitter, Listener, Measure, OutputReader, PreparedSuite,
    SuiteError, TestRunner,
};

const SUBCOMMANDS: &[&[&str]] = &[&["nextest", "run"], &["nextest", "r"]];
const THREAD_OPTIONS: [&str; 3] = ["-j", "--jobs", "--test-threads"];
const FILTER_OPTIONS: [&str; 4] = ["-E", "--filterset", "--filter-expr", "--partition"];
/// The switches and the options that `list` does not take, or that the measured run sets itself.
const DROPPED_SWITCHES: [&str; 9] = [
    "--fail-fast",
    "--ff",
    "--no-fail-fast",
    "--nff",
    "--no-capture",
    "--nocapture",
    "--hide-progress-bar",
    "--no-output-indent",
    "--no-input-handler",
];
const DROPPED_OPTIONS: [&str; 19] = [
    "-R",
    "--rerun",
    "--config-file",
    "--debugger",
    "--failure-output",
    "--final-status-level",
    "--flaky-result",
    "--max-fail",
    "--max-progress-running",
    "--message-format",
    "--message-format-version",
    "--no-tests",
    "--retries",
    "--show-progress",
    "--status-level",
    "--stress-count",
    "--stress-duration",
    "--success-output",
    "--tracer",
];
/// How much of the end of a test's errors is read.
const MAX_ERROR_BYTES: u64 = 32 << 10;

#[derive(Debug)]
pub(crate) struct Nextest;

impl TestRunner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn recognizes(&self, command: &[OsString]) -> bool {
        CargoCommand::parse(command, SUBCOMMANDS).is_some()
    }

    fn output_reader(&self) -> Box<dyn OutputReader> {
        Box::<NextestOutput>::default()
    }

    fn prepare<'a>(
        &self,
        context: &'a Context<'a>,
        measure: Measure,
    ) -> Result<Box<dyn PreparedSuite + 'a>, SuiteError> {
        let command =
            CargoCommand::parse(context.words(), SUBCOMMANDS).unwrap_or_else(CargoCommand::bare);
        let workspace = Workspace::open(context, command, measure, "run")?;
        let (own, passed_on) = workspace.arguments();
        let mut arguments =
            without(&without(own, &DROPPED_SWITCHES, &DROPPED_OPTIONS), &[], &THREAD_OPTIONS);
        if let Some(copy) = copy_config(context, &workspace)? {
            arguments.extend(["--config-file".into(), copy.into()]);
        }
        let mut list = workspace.cargo(&["nextest", "list"], &arguments);
        list.args(["--message-format", "json"]).args(passed_on);
        let output = context.build("the build with coverage", list)?;
        let summary = TestListSummary::parse_json(String::from_utf8_lossy(&output))
            .map_err(|cause| SuiteError::unreadable("nextest's list of tests", cause))?;

        let mut tests = Vec::new();
        let mut programs = HashMap::new();
        for (id, listed) in summary.rust_suites {
            let chosen = listed.test_cases.iter().filter(|(_, test)| test.filter_match.is_match());
            tests.extend(chosen.map(|(name, _)| TestId::new(id.as_str(), name.as_str())));
            programs.insert(listed.binary.binary_path.into_std_path_buf(), id.to_string());
        }
        Ok(Box::new(NextestSuite {
            context,
            sources: context.sources(workspace.root()),
            workspace,
            arguments,
            positions: tests.iter().cloned().zip(0..).collect(),
            tests,
            programs,
            mappings: Mappings::default(),
        }))
    }
}

/// Writes the configuration for the measured run, if the user has one. It must not replace the plain
/// run's JUnit report, and must let the shim run outside any wrapper script.
fn copy_config(
    context: &Context<'_>,
    workspace: &Workspace<'_>,
) -> Result<Option<PathBuf>, SuiteError> {
    let (own, _) = workspace.arguments();
    let path = match option_value(own, &["--config-file"]) {
        Some(path) => context.folder().join(path),
        None => workspace.root().join(".config/nextest.toml"),
    };
    let Ok(text) = fs::read_to_string(&path) else { return Ok(None) };
    let mut config: toml::Table =
        text.parse().map_err(|cause| SuiteError::unreadable(path.display(), cause))?;
    for profile in tables_in(config.get_mut("profile")) {
        profile.remove("junit");
    }
    for wrapper in
        tables_in(config.get_mut("scripts").and_then(|scripts| scripts.get_mut("wrapper")))
    {
        wrapper.insert("target-runner".into(), "around-wrapper".into());
    }
    let copy = context.scratch("nextest.toml");
    fs::write(&copy, config.to_string())?;
    Ok(Some(copy))
}

fn tables_in(value: Option<&mut toml::Value>) -> impl Iterator<Item = &mut toml::Table> {
    let entries = value.and_then(toml::Value::as_table_mut).into_iter().flatten();
    entries.filter_map(|(_, value)| value.as_table_mut())
}

struct NextestSuite<'a> {
    context: &'a Context<'a>,
    sources: SourceTree,
    workspace: Workspace<'a>,
    /// The user's arguments that both `list` and `run` get.
    arguments: Vec<OsString>,
    tests: Vec<TestId>,
    positions: HashMap<TestId, usize>,
    /// The id of each test program, by its path.
    programs: HashMap<PathBuf, String>,
    mappings: Mappings,
}

/// A test whose process the shim has seen.
struct Started {
    program: PathBuf,
    folder: PathBuf,
}

impl NextestSuite<'_> {
    fn command(&self, batch: Batch<'_>) -> Command {
        let is_subset = batch.tests.len() < self.tests.len();
        let arguments =
            without(&self.arguments, &[], if is_subset { &FILTER_OPTIONS } else { &[] });
        let mut command = self.workspace.cargo(&["nextest", "run"], &arguments);
        command.args([
            "--no-fail-fast",
            "--retries=0",
            "--status-level=pass",
            "--final-status-level=none",
        ]);
        command.args(["--failure-output=never", "--success-output=never"]);
        if is_subset {
            for test in batch.tests.iter().map(|&test| &self.tests[test]) {
                let filter = format!(
                    "binary_id(={}) & test(={})",
                    escaped(test.class()),
                    escaped(test.name())
                );
                command.args(["-E", &filter]);
            }
        }
        let (own, passed_on) = self.workspace.arguments();
        // `--no-capture` also makes the tests take turns.
        if batch.is_rerun || own.iter().any(|word| word == "--no-capture" || word == "--nocapture")
        {
            command.arg("--test-threads=1");
        } else {
            command.args(
                option_values(own, &THREAD_OPTIONS)
                    .pop()
                    .map(|count| format!("--test-threads={count}")),
            );
        }
        command.args(passed_on).env("RUST_BACKTRACE", backtrace_setting(batch));
        command.env_remove("NEXTEST_MESSAGE_FORMAT");
        command
    }

    /// Returns the test that `invocation` runs, and its program. A wrapper may come before that.
    fn identify(&self, invocation: &Invocation) -> Option<(usize, PathBuf)> {
        let mut words = invocation.words.iter();
        let (program, id) = words.find_map(|word| self.programs.get_key_value(Path::new(word)))?;
        let name = words.skip_while(|word| *word != "--exact").nth(1)?.to_str()?;
        Some((*self.positions.get(&TestId::new(id, name))?, program.clone()))
    }
}

/// Escapes the characters that have a meaning in a filterset.
fn escaped(name: &str) -> String {
    let escape = |character: char| match character {
        ')' | ',' | '\\' | '/' | ' ' => character.escape_unicode().to_string(),
        _ => character.into(),
    };
    name.chars().map(escape).collect()
}

impl PreparedSuite for NextestSuite<'_> {
    fn sources(&self) -> &SourceTree {
        &self.sources
    }

    fn list(&self) -> &[TestId] {
        &self.tests
    }

    fn run(&mut self, batch: Batch<'_>, listener: &mut Listener<'_>) -> Result<(), SuiteError> {
        let mut job = Job::start(self.command(batch))?;
        let mut splitter = LineSplitter::default();
        let mut running = HashMap::new();
        let mut any_finished = false;
        loop {
            let mut results = Vec::new();
            let has_ended = job.poll(&mut |chunk| {
                splitter.push(chunk, |line| {
                    results.extend(StatusLine::parse(line).and_then(|line| line.result()))
                });
            })?;
            let mut events = Vec::new();
            for (path, invocation) in Invocation::take_all(&self.workspace.starts)? {
                let process = path.file_stem().and_then(|pid| pid.to_str()?.parse().ok());
                if let (Some((test, program)), Some(process)) =
                    (self.identify(&invocation), process)
                {
                    running.insert(test, Started { program, folder: path.with_extension("files") });
                    events.push(Event::Started { test, process });
                }
            }
            for (id, outcome) in results {
                if let Some(&test) = self.positions.get(&id)
                    && let Some(Started { program, folder }) = running.remove(&test)
                {
                    let output = read_end(&folder.join("errors"))?;
                    let ended = Ended { test, outcome, output, program: &program, folder: &folder };
                    events.push(Event::Finished(ended.finish(self.context, &self.mappings)?));
                    any_finished = true;
                }
            }
            events.push(Event::Waiting);
            if events.into_iter().try_for_each(&mut *listener).is_break()
                || (has_ended && any_finished)
            {
                return Ok(());
            }
            if has_ended {
                return Err(SuiteError::Step {
                    step: "nextest's run with coverage",
                    output: job.tail(),
                });
            }
        }
    }

    fn lines(&self) -> LineNumbers {
        self.mappings.line_numbers()
    }
}

fn read_end(path: &Path) -> std::io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_ERROR_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(MAX_ERROR_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
