//! `pytest`, in the user's own environment, with a plugin of ours.
//!
//! All tests run in one pytest, as they always do. If one hangs or crashes, its marks are read from
//! the plugin's file, and a new pytest takes up the rest.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, io};

use faultwise_io::coverage::{Ending, LineSet, Omission, TestRun};
use serde::Deserialize;

use super::SuiteError;
use super::job::{Job, tail};
use super::session::{POLL, Session, cache_of};

/// pytest's status when it found no test.
const NO_TESTS: i32 = 5;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Root {
        folder: PathBuf,
    },
    Probes {
        file: PathBuf,
        first: usize,
        lines: Vec<Vec<u32>>,
    },
    Unloaded {
        name: String,
        failed: bool,
    },
    Collected {
        names: Vec<String>,
    },
    /// The tests are done, and a copy of the process waits for those to run again.
    Finished {},
    Started {
        name: String,
    },
    Ended {
        marks: Vec<usize>,
        outcomes: Vec<String>,
        details: String,
        seconds: f64,
    },
}

/// One Python process, of which xdist starts several.
struct Worker {
    events: BufReader<File>,
    unfinished_line: Vec<u8>,
    /// The numbers of each probe's lines.
    probes: Vec<Vec<u32>>,
    running: Option<(String, Instant)>,
}

/// What the launches of pytest have shown so far.
#[derive(Default)]
struct Findings {
    root: Option<PathBuf>,
    collected: Option<Vec<String>>,
    done: HashSet<String>,
    unloaded: BTreeMap<String, bool>,
    failures: Vec<(Duration, String)>,
    passed_again: HashSet<String>,
}

/// What a launch of pytest is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    List,
    Record,
    RunAgain,
}

struct Launch<'a> {
    session: &'a Session<'a>,
    purpose: Purpose,
    /// Whether the tests that end now have run before.
    running_again: bool,
    folder: PathBuf,
    workers: BTreeMap<PathBuf, Worker>,
    found: &'a mut Findings,
}

pub(super) fn run(session: &Session<'_>, at: usize) -> Result<PathBuf, SuiteError> {
    fs::create_dir_all(session.scratch("plugin"))?;
    fs::write(session.scratch("plugin/faultwise_pytest.py"), include_str!("faultwise_pytest.py"))?;
    let (mut found, mut launches, mut waiting) = (Findings::default(), 0.., None);
    let mut launch = |found: &mut Findings, purpose, only: Option<&[String]>| {
        let folder = session.scratch(launches.next().unwrap_or_default().to_string());
        let running_again = purpose == Purpose::RunAgain;
        Launch { session, purpose, running_again, folder, workers: BTreeMap::new(), found }
            .run(at, only)
    };
    if session.suite.budget.is_some() {
        launch(&mut found, Purpose::List, None)?;
        let names: Vec<&str> = found.collected.iter().flatten().map(String::as_str).collect();
        waiting =
            Some(session.order(&names).into_iter().map(|test| names[test].to_owned()).collect());
    }
    while waiting
        .as_ref()
        .is_none_or(|waiting: &Vec<String>| !waiting.is_empty() && session.pace().halt().is_none())
    {
        launch(&mut found, Purpose::Record, waiting.as_deref())?;
        let waiting = waiting.get_or_insert_with(|| found.collected.clone().unwrap_or_default());
        let before = waiting.len();
        waiting.retain(|name| !found.done.contains(name));
        if waiting.len() == before && before > 0 && session.pace().halt().is_none() {
            return Err(SuiteError::unreadable(
                "the remaining tests",
                "pytest gives them other names each time, or does not run them",
            ));
        }
    }
    let reruns = session.pace().worth_rerunning(std::mem::take(&mut found.failures));
    if !reruns.is_empty() && session.pace().halt().is_none() {
        launch(&mut found, Purpose::RunAgain, Some(&reruns))?;
    }

    let halt = session.pace().halt().unwrap_or(Omission::OverBudget);
    let recording = &mut *session.recording();
    let flaky = recording.tests.extract_if(.., |test| found.passed_again.contains(&test.name));
    recording.left_out.extend(flaky.map(|test| (test.name, Omission::Flaky)));
    recording.left_out.extend(waiting.into_iter().flatten().map(|name| (name, halt)));
    let unloaded =
        |(name, failed)| (name, if failed { Omission::FailedUnseen } else { Omission::Skipped });
    recording.left_out.extend(found.unloaded.into_iter().map(unloaded));
    Ok(found.root.unwrap_or(session.folder.clone()))
}

impl Launch<'_> {
    fn start(&self, at: usize, only: Option<&[String]>) -> Result<Job, SuiteError> {
        let (session, (program, arguments)) =
            (self.session, self.session.suite.command.split_at(at + 1));
        fs::create_dir_all(&self.folder)?;
        let plan = serde_json::json!({ "only": only, "again": self.purpose == Purpose::RunAgain });
        fs::write(self.folder.join("plan.json"), plan.to_string())?;
        let paths = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = paths.iter().flat_map(env::split_paths).chain([session.scratch("plugin")]);

        let mut pytest = session.command(&program[0]);
        pytest.args(&program[1..]).args(["-p", "faultwise_pytest", "--tb=short", "--color=no"]);
        pytest.arg(format!(
            "--override-ini=cache_dir={}",
            cache_of(&session.folder)?.join("pytest").display()
        ));
        pytest.args((self.purpose == Purpose::List).then_some("--collect-only")).args(arguments);
        pytest
            .env("PYTHONPATH", env::join_paths(paths).map_err(io::Error::other)?)
            .env("PYTHONDONTWRITEBYTECODE", "1");
        // The project's settings may turn these tools on, and they would write into it.
        pytest
            .env("COVERAGE_FILE", self.folder.join("coverage"))
            .env("HYPOTHESIS_STORAGE_DIRECTORY", session.scratch("hypothesis"));
        Job::start(pytest.env("FAULTWISE_PYTEST", &self.folder), &self.folder.join("log"), None)
    }

    fn run(mut self, at: usize, only: Option<&[String]>) -> Result<(), SuiteError> {
        let (session, mut job, done) = (self.session, self.start(at, only)?, self.found.done.len());
        let mut stopped = None;
        while stopped.is_none() && !job.has_ended(POLL / 2) {
            self.read_events()?;
            session.go_on()?;
            stopped = self.workers.values().find_map(|worker| {
                let (name, start) = worker.running.as_ref()?;
                Some((name.clone(), session.pace().verdict(start.elapsed(), None)?))
            });
        }
        let (status, log) = (job.finish()?, self.folder.join("log"));
        self.read_events()?;
        if self.purpose == Purpose::RunAgain {
            return Ok(());
        }
        let mut interrupted = stopped.is_some();
        for (path, worker) in std::mem::take(&mut self.workers) {
            let Some((name, start)) = worker.running.clone().filter(|_| !self.running_again) else {
                continue;
            };
            interrupted = true;
            let (ending, details) = match &stopped {
                None => (
                    Ok(Ending::Failed),
                    format!("Python ended with {status}\n{}", crash_report(&tail(&log)?)),
                ),
                Some((slow, verdict)) if *slow == name => {
                    (verdict.map(|()| Ending::TimedOut), String::new())
                }
                Some(_) => continue,
            };
            let marks = fs::read(path.with_extension("marks"))?;
            let covered = worker.lines(memchr::memchr_iter(1, &marks));
            self.record(name, ending, details, covered, start.elapsed());
        }
        let ran = self.found.done.len() > done || stopped.is_some();
        let listed =
            status.success() && (self.purpose == Purpose::List || !self.found.done.is_empty());
        match status.code() {
            _ if ran || listed => {
                // A fixture or a plugin may end the session, or fail it, without any test failing.
                let any_failed =
                    session.recording().tests.iter().any(|test| test.ending != Ending::Passed);
                if !(status.success() || interrupted || any_failed) {
                    self.found
                        .unloaded
                        .insert(format!("pytest itself, which ended with {status}"), true);
                }
                Ok(())
            }
            Some(0 | NO_TESTS) => {
                Err(SuiteError::NoTests { command: session.shown_command(), hint: "" })
            }
            _ => Err(session.broken("loading the tests", &log)),
        }
    }

    fn read_events(&mut self) -> Result<(), SuiteError> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension().is_none_or(|ending| ending != "events") {
                continue;
            }
            let mut worker = self.workers.remove(&path).map_or_else(|| Worker::open(&path), Ok)?;
            while worker.events.read_until(b'\n', &mut worker.unfinished_line)? > 0
                && worker.unfinished_line.ends_with(b"\n")
            {
                let event = serde_json::from_slice(&std::mem::take(&mut worker.unfinished_line));
                self.take(
                    &mut worker,
                    event.map_err(|cause| {
                        SuiteError::unreadable("the pytest plugin's events", cause)
                    })?,
                )?;
            }
            self.workers.insert(path, worker);
        }
        Ok(())
    }

    fn take(&mut self, worker: &mut Worker, event: Event) -> io::Result<()> {
        match event {
            Event::Root { folder } => self.found.root = Some(folder),
            // A copy of the process may number some again, but none are left out.
            Event::Probes { first, .. } if first > worker.probes.len() => {
                return Err(io::Error::other("the pytest plugin's events have a gap"));
            }
            Event::Probes { file, first, lines } => {
                let numbers = &mut self.session.recording().lines;
                let file = numbers.file(&file);
                worker.probes.resize(worker.probes.len().max(first + lines.len()), Vec::new());
                for (probe, lines) in worker.probes[first..].iter_mut().zip(lines) {
                    probe.extend(lines.into_iter().map(|line| numbers.line(file, line)));
                }
            }
            Event::Unloaded { name, failed } => drop(self.found.unloaded.insert(name, failed)),
            Event::Collected { names } => drop(self.found.collected.get_or_insert(names)),
            Event::Finished {} => {
                let reruns =
                    self.session.pace().worth_rerunning(std::mem::take(&mut self.found.failures));
                fs::write(self.folder.join("again"), serde_json::json!(reruns).to_string())?;
                fs::rename(self.folder.join("again"), self.folder.join("again.json"))?;
                self.running_again = true;
            }
            Event::Started { name } => {
                self.session.expect_tests(self.found.collected.as_ref().map_or(0, Vec::len));
                worker.running = Some((name, Instant::now()));
            }
            Event::Ended { marks, outcomes, details, seconds } => {
                let Some((name, _)) = worker.running.take() else { return Ok(()) };
                let has = |outcome: &str| outcomes.iter().any(|found| found == outcome);
                let ending = match () {
                    () if has("failed") => Ok(Ending::Failed),
                    () if has("rerun") => Err(Omission::Flaky),
                    // A test that passes has three phases that do, whatever its subtests skip.
                    () if outcomes.iter().filter(|&found| found == "passed").count() < 3 => {
                        Err(Omission::Skipped)
                    }
                    () => Ok(Ending::Passed),
                };
                let time = Duration::try_from_secs_f64(seconds).unwrap_or_default();
                if !self.running_again {
                    self.session.pace().note_finished(time);
                    self.record(name, ending, details, worker.lines(marks), time);
                } else if ending == Ok(Ending::Passed) {
                    self.found.passed_again.insert(name);
                }
            }
        }
        Ok(())
    }

    fn record(
        &mut self,
        name: String,
        ending: Result<Ending, Omission>,
        details: String,
        covered: LineSet,
        time: Duration,
    ) {
        self.session.count_test();
        self.found.done.insert(name.clone());
        if ending == Ok(Ending::Failed) {
            self.found.failures.push((time, name.clone()));
        }
        match ending {
            Ok(ending) => {
                self.session.recording().tests.push(TestRun { name, ending, details, covered })
            }
            Err(omission) => self.session.recording().left_out.push((name, omission)),
        }
    }
}

impl Worker {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            events: BufReader::new(File::open(path)?),
            unfinished_line: Vec::new(),
            probes: Vec::new(),
            running: None,
        })
    }

    fn lines(&self, marks: impl IntoIterator<Item = usize>) -> LineSet {
        let mut lines: LineSet =
            marks.into_iter().filter_map(|mark| self.probes.get(mark)).flatten().collect();
        lines.optimize();
        lines
    }
}

/// The frames that Python prints as it crashes, turned round so that the innermost is last, as in any
/// other traceback.
fn crash_report(log: &str) -> String {
    let report = log.rsplit_once("(most recent call first):").map_or("", |(_, report)| report);
    let frames: Vec<&str> = report.lines().filter(|line| line.starts_with("  File ")).collect();
    frames.into_iter().rev().collect::<Vec<_>>().join("\n")
}
