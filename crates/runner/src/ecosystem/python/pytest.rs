//! Starts pytest with our plugin, and follows its workers.
//!
//! pytest takes long to start. So the process that lists the tests waits for a *plan*, which names the
//! tests to run, and then serves the first batch. Each later batch gets a new process.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

use faultwise_source::SourceTree;
use faultwise_suite::{LineNumbers, LineSet, Outcome, TestId};
use serde_json::json;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::events::{Worker, WorkerEvent};
use super::output::PytestOutput;
use super::statements::Statements;
use crate::process;
use crate::suite::arguments::{find_program, program_name};
use crate::suite::{
    Batch, Context, Event, Finished, Job, Listener, Measure, OutputReader, PreparedSuite,
    SuiteError, TestRunner,
};

const MODULES: [(&str, &str); 3] = [
    ("faultwise_probes.py", include_str!("faultwise_probes.py")),
    ("faultwise_pytest.py", include_str!("faultwise_pytest.py")),
    ("sitecustomize.py", include_str!("sitecustomize.py")),
];
const PROGRAM_NAMES: [&str; 3] = ["pytest", "py.test", "pytest-3"];
const LOADING: &str = "loading the tests with probes";

#[derive(Debug)]
pub(crate) struct Pytest;

fn is_python(name: &str) -> bool {
    name.starts_with("python") || name.starts_with("pypy")
}

impl TestRunner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn recognizes(&self, command: &[OsString]) -> bool {
        let Some(start) =
            find_program(command, |name| is_python(name) || PROGRAM_NAMES.contains(&name))
        else {
            return false;
        };
        command[start..]
            .iter()
            .any(|word| PROGRAM_NAMES.contains(&program_name(word)) || word == "-mpytest")
    }

    fn output_reader(&self) -> Box<dyn OutputReader> {
        Box::<PytestOutput>::default()
    }

    fn prepare<'a>(
        &self,
        context: &'a Context<'a>,
        measure: Measure,
    ) -> Result<Box<dyn PreparedSuite + 'a>, SuiteError> {
        fs::create_dir_all(context.scratch("python"))?;
        for (name, source) in MODULES {
            fs::write(context.scratch("python").join(name), source)?;
        }
        copy_hypothesis_examples(context)?;

        let mut launch = Launch::start(context, measure, None)?;
        let (root, node_ids) = launch.wait_for_list(context)?;
        let mut positions = HashMap::new();
        let mut tests = Vec::new();
        for node_id in node_ids {
            positions.entry(node_id).or_insert_with_key(|node_id| {
                tests.push(TestId::from_node_id(node_id));
                tests.len() - 1
            });
        }
        Ok(Box::new(PytestSuite {
            context,
            measure,
            tests,
            positions,
            statements: Statements::new(context.sources(&root)),
            waiting_launch: Some(launch),
            outdated_file: None,
            has_unlisted_tests: false,
        }))
    }
}

/// Hypothesis replays the failing examples that it has saved, and must not save any while we measure.
fn copy_hypothesis_examples(context: &Context<'_>) -> io::Result<()> {
    let storage = context.variable("HYPOTHESIS_STORAGE_DIRECTORY").unwrap_or(".hypothesis".into());
    let storage = context.folder().join(storage);
    for entry in WalkDir::new(&storage).into_iter().flatten() {
        let relative = entry.path().strip_prefix(&storage).map_err(io::Error::other)?;
        let copy = context.scratch("hypothesis").join(relative);
        if entry.path().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Returns the user's command without the options of Python that make it ignore `PYTHONPATH`.
fn without_isolation(command: &[OsString]) -> Vec<OsString> {
    let mut words = command.to_vec();
    if let Some(python) = find_program(command, is_python) {
        for word in words[python + 1..].iter_mut().take_while(|word| *word != "-m") {
            if let Some(flags) = word.to_str().and_then(|word| word.strip_prefix('-'))
                && flags.chars().all(|flag| "bBdEIOPqsSuvm".contains(flag))
            {
                *word = format!("-{}", flags.replace('I', "s").replace('E', "B")).into();
            }
        }
    }
    words
}

/// Returns the value of a variable with `addition` at its start.
fn prepended(
    context: &Context<'_>,
    name: &str,
    addition: impl Into<OsString>,
    separator: &str,
) -> OsString {
    match context.variable(name).filter(|value| !value.is_empty()) {
        Some(value) => [addition.into(), value].join(separator.as_ref()),
        None => addition.into(),
    }
}

/// One start of the user's command.
struct Launch {
    job: Job,
    workers: Vec<Follower>,
    folder: TempDir,
}

/// A worker, and what it has said so far.
struct Follower {
    worker: Worker,
    /// The position of each file's first mark, and the number of that file.
    files: Vec<(usize, u32)>,
    running: Option<usize>,
}

impl Launch {
    /// `rerun` names the tests, if they have run before.
    fn start(
        context: &Context<'_>,
        measure: Measure,
        rerun: Option<&[String]>,
    ) -> Result<Self, SuiteError> {
        let folder = tempfile::tempdir_in(context.scratch(""))?;
        let method = match (measure, rerun) {
            (Measure::Nothing, _) => "nothing",
            (Measure::Lines, None) => "probes",
            (Measure::Lines, Some(_)) => "tracing",
        };
        let original = ["PYTEST_ADDOPTS", "PYTEST_PLUGINS"]
            .map(|name| (name, context.variable(name).and_then(|value| value.into_string().ok())));
        let root = context.chosen_root().map(|root| root.to_string_lossy().into_owned());
        let settings = json!({ "method": method, "root": root, "rerun": rerun, "original_variables": original });
        fs::write(folder.path().join("settings.json"), settings.to_string())?;

        let words = without_isolation(context.words());
        let mut command = context.command(&words[0]);
        command
            .args(&words[1..])
            .env("FAULTWISE_PYTEST", folder.path())
            .env_remove("FAULTWISE_MARKS");
        command.env("PYTHONPATH", prepended(context, "PYTHONPATH", context.scratch("python"), ":"));
        command
            .env("PYTEST_PLUGINS", prepended(context, "PYTEST_PLUGINS", "faultwise_pytest", ","));
        // Each of these would otherwise write in the project.
        let cache = format!("-o cache_dir={}", context.scratch("pytest-cache").display());
        command.env("PYTEST_ADDOPTS", prepended(context, "PYTEST_ADDOPTS", cache, " "));
        command
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .env("COVERAGE_FILE", folder.path().join("coverage"));
        command.env("HYPOTHESIS_STORAGE_DIRECTORY", context.scratch("hypothesis"));
        Ok(Self { job: Job::start(command)?, workers: Vec::new(), folder })
    }

    /// Waits briefly, and notices new workers. Returns whether the command has ended.
    fn poll(&mut self) -> Result<bool, SuiteError> {
        let has_ended = self.job.poll(&mut |_| {})?;
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if !self.workers.iter().any(|known| known.worker.path() == path)
                && let Some(worker) = Worker::open(&path)?
            {
                self.workers.push(Follower { worker, files: Vec::new(), running: None });
            }
        }
        Ok(has_ended)
    }

    /// Returns the project's root, and the node id of each test.
    fn wait_for_list(
        &mut self,
        context: &Context<'_>,
    ) -> Result<(PathBuf, Vec<String>), SuiteError> {
        let start = Instant::now();
        loop {
            let has_ended = self.poll()?;
            for follower in &mut self.workers {
                // This is the first event of each worker.
                if let Some(WorkerEvent::Collected { root, tests }) =
                    follower.worker.next_event()?
                {
                    return Ok((root, tests));
                }
            }
            if has_ended {
                let output = self.job.tail();
                if output.contains("No module named 'faultwise_pytest'") {
                    let cause = "it replaces PYTHONPATH; let it add to that variable instead";
                    return Err(SuiteError::unreadable("the test command", cause));
                }
                return Err(SuiteError::Step { step: LOADING, output });
            }
            context.check_step(LOADING, start.elapsed())?;
        }
    }

    fn send_plan(&self, node_ids: &[String]) -> io::Result<()> {
        // The plan must not be seen before it is complete.
        let partial = self.folder.path().join("plan.partial");
        fs::write(&partial, json!(node_ids).to_string())?;
        fs::rename(partial, self.folder.path().join("plan.json"))
    }
}

impl Follower {
    fn read_files(&mut self, statements: &mut Statements) -> Result<(), SuiteError> {
        while let Some((path, first_mark)) = self.worker.next_file()? {
            self.files.push((first_mark, statements.add_file(&path)));
        }
        Ok(())
    }

    fn covered_lines(&self, marks: &[usize], statements: &mut Statements) -> LineSet {
        statements.covered_lines(marks.iter().filter_map(|&mark| {
            let following = self.files.partition_point(|&(first_mark, _)| first_mark <= mark);
            let (first_mark, file) = self.files[following.checked_sub(1)?];
            Some((file, (mark - first_mark) as u32))
        }))
    }
}

struct PytestSuite<'a> {
    context: &'a Context<'a>,
    measure: Measure,
    tests: Vec<TestId>,
    /// The position of each test, by its node id.
    positions: HashMap<String, usize>,
    statements: Statements,
    waiting_launch: Option<Launch>,
    /// A file of the project whose installed copy differs from it.
    outdated_file: Option<PathBuf>,
    /// Whether a later start of pytest collected tests that the first one did not.
    has_unlisted_tests: bool,
}

impl PytestSuite<'_> {
    /// Turns what a worker has written since the last call into `events`.
    fn follow(
        &mut self,
        follower: &mut Follower,
        has_ended: bool,
        events: &mut Vec<Event>,
    ) -> Result<(), SuiteError> {
        // This must be known first, or the worker's last events could be missed.
        let has_died = has_ended || !process::is_running(follower.worker.pid);
        while let Some(event) = follower.worker.next_event()? {
            match event {
                WorkerEvent::Collected { tests, .. } => {
                    self.has_unlisted_tests |=
                        tests.iter().any(|test| !self.positions.contains_key(test));
                }
                WorkerEvent::Outdated { path } => self.outdated_file = Some(path),
                WorkerEvent::Started { test } => {
                    follower.running = self.positions.get(&test).copied();
                    let process = follower.worker.pid;
                    events.extend(follower.running.map(|test| Event::Started { test, process }));
                }
                WorkerEvent::Ended { outcomes, details, marks } => {
                    follower.read_files(&mut self.statements)?;
                    events.extend(self.finish(follower, outcome_of(&outcomes), details, &marks));
                }
            }
        }
        follower.read_files(&mut self.statements)?;
        if has_died && follower.running.is_some() {
            let marks = follower.worker.current_marks()?;
            let details = follower.worker.last_words();
            events.extend(self.finish(follower, Outcome::Failed, details, &marks));
        }
        Ok(())
    }

    fn finish(
        &mut self,
        follower: &mut Follower,
        outcome: Outcome,
        details: String,
        marks: &[usize],
    ) -> Option<Event> {
        let test = follower.running.take()?;
        let covered = (self.measure == Measure::Lines)
            .then(|| follower.covered_lines(marks, &mut self.statements));
        Some(Event::Finished(Finished {
            test,
            outcome,
            details,
            covered,
            needs_stack_trace: false,
        }))
    }
}

/// Combines the outcomes of a test's phases, subtests and retries.
fn outcome_of(outcomes: &[String]) -> Outcome {
    let distinct: HashSet<&str> = outcomes.iter().map(String::as_str).collect();
    if distinct.contains("failed") {
        Outcome::Failed
    } else if distinct.contains("rerun") {
        Outcome::Flaky
    } else if outcomes.iter().filter(|outcome| *outcome == "passed").count() >= 3 {
        // Its setup, its call and its teardown have passed, whatever its subtests skipped.
        Outcome::Passed
    } else {
        Outcome::Skipped
    }
}

impl PreparedSuite for PytestSuite<'_> {
    fn sources(&self) -> &SourceTree {
        &self.statements.sources
    }

    fn list(&self) -> &[TestId] {
        &self.tests
    }

    fn run(&mut self, batch: Batch<'_>, listener: &mut Listener<'_>) -> Result<(), SuiteError> {
        let node_ids: Vec<String> =
            batch.tests.iter().map(|&test| self.tests[test].to_string()).collect();
        let mut launch = match self.waiting_launch.take() {
            Some(launch) if !batch.is_rerun => launch,
            _ => Launch::start(self.context, self.measure, batch.is_rerun.then_some(&node_ids))?,
        };
        launch.send_plan(&node_ids)?;
        loop {
            let has_ended = launch.poll()?;
            let mut events = Vec::new();
            for follower in &mut launch.workers {
                self.follow(follower, has_ended, &mut events)?;
            }
            events.push(Event::Waiting);
            if events.into_iter().try_for_each(&mut *listener).is_break() || has_ended {
                return Ok(());
            }
        }
    }

    fn lines(&self) -> LineNumbers {
        self.statements.numbers.clone()
    }

    fn notes(&self) -> Vec<String> {
        let describe = |path: &Path| {
            format!(
                "The tests import an installed copy of {} that differs from it, so it was not measured. \
                 Install the project again.",
                path.strip_prefix(self.sources().root()).unwrap_or(path).display()
            )
        };
        let mut notes = Vec::from_iter(self.outdated_file.as_deref().map(describe));
        if self.has_unlisted_tests {
            notes.push(
                "pytest was started again and found other tests, which were not measured. If a script \
                 calls pytest several times, put `faultwise locate --` before each call."
                    .into(),
            );
        }
        notes
    }
}
