//! `ctest`.
//!
//! ctest runs and judges the measured tests itself. It does so from a folder of ours whose test file
//! includes the build folder, and adds to each test's environment. So ctest's logs and gcov's counts go
//! into our folder, and the build folder stays as it is.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use faultwise_source::SourceTree;
use faultwise_suite::{LineNumbers, Outcome, TestId};
use serde::Deserialize;

use super::gcov::{Gcov, has_notes};
use super::output::{CtestOutput, ResultLine};
use crate::suite::arguments::{find_program, option_value, without};
use crate::suite::native::{self, TEST_FOLDER_VARIABLE};
use crate::suite::{
    Batch, Context, Event, Finished, Job, LineSplitter, Listener, Measure, OutputReader,
    PreparedSuite, SuiteError, TestRunner,
};

/// The switches and the options that change what ctest prints, where it writes, or how often a test runs.
const DROPPED_SWITCHES: [&str; 11] = [
    "-Q",
    "--quiet",
    "-V",
    "-VV",
    "--verbose",
    "--extra-verbose",
    "--debug",
    "--progress",
    "--rerun-failed",
    "--stop-on-failure",
    "--output-on-failure",
];
const DROPPED_OPTIONS: [&str; 13] = [
    "--test-dir",
    "--output-junit",
    "-O",
    "--output-log",
    "--repeat",
    "--repeat-until-fail",
    "--max-width",
    "-D",
    "--dashboard",
    "-M",
    "--test-model",
    "-T",
    "--test-action",
];
/// The files of the build folder that hold settings of ctest.
const SETTINGS_FILES: [&str; 3] =
    ["CTestCustom.cmake", "CTestCustom.ctest", "DartConfiguration.tcl"];
const COVERAGE_ADVICE: &str = "build with gcc and `cmake -DCMAKE_BUILD_TYPE=Debug \
                               -DCMAKE_C_FLAGS=--coverage -DCMAKE_CXX_FLAGS=--coverage`";
/// How much of the end of a failing test's output is kept.
const MAX_OUTPUT_BYTES: usize = 32 << 10;

#[derive(Debug)]
pub(crate) struct Ctest;

fn find_ctest(command: &[OsString]) -> Option<usize> {
    find_program(command, |name| name == "ctest" || name == "ctest3")
}

impl TestRunner for Ctest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    fn recognizes(&self, command: &[OsString]) -> bool {
        find_ctest(command).is_some()
    }

    fn output_reader(&self) -> Box<dyn OutputReader> {
        Box::<CtestOutput>::default()
    }

    fn prepare<'a>(
        &self,
        context: &'a Context<'a>,
        measure: Measure,
    ) -> Result<Box<dyn PreparedSuite + 'a>, SuiteError> {
        let bare = ["ctest".into()];
        let (program, arguments) = match find_ctest(context.words()) {
            Some(position) => context.words().split_at(position + 1),
            None => (&bare[..], &[][..]),
        };
        let build = match context.reported_folder() {
            Some(folder) => folder.into(),
            None => {
                context.folder().join(option_value(arguments, &["--test-dir"]).unwrap_or_default())
            }
        };
        let build = build.canonicalize()?;
        if measure == Measure::Lines && !has_notes(&build) {
            return Err(SuiteError::NoCoverage { advice: COVERAGE_ADVICE });
        }
        let settings = BuildSettings::read(&build);
        let compiler =
            settings.get("CMAKE_C_COMPILER").or(settings.get("CMAKE_CXX_COMPILER")).unwrap_or("cc");
        let flags = ["-shared", "-DSAVE_GCOV_COUNTS"];
        let mut suite = CtestSuite {
            context,
            sources: context
                .sources(settings.get("CMAKE_HOME_DIRECTORY").map_or(context.folder(), Path::new)),
            words: [program, &without(arguments, &DROPPED_SWITCHES, &DROPPED_OPTIONS)].concat(),
            // The loader splits the path of a preloaded library at spaces, so it cannot be in the cache.
            hook: native::compile_hook(context, compiler.as_ref(), &flags, &context.scratch(""))?,
            gcov: (measure == Measure::Lines).then(|| Gcov::for_compiler(context, compiler)),
            build,
            listed: Vec::new(),
            tests: Vec::new(),
        };
        suite.list_tests()?;
        Ok(Box::new(suite))
    }
}

/// The content of `CMakeCache.txt`.
struct BuildSettings(String);

impl BuildSettings {
    fn read(build: &Path) -> Self {
        let read = |folder: &Path| fs::read_to_string(folder.join("CMakeCache.txt")).ok();
        Self(build.ancestors().find_map(read).unwrap_or_default())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| {
            let (_, value) = line.strip_prefix(name)?.strip_prefix(':')?.split_once('=')?;
            Some(value)
        })
    }
}

/// The output of `ctest --show-only=json-v1`.
#[derive(Deserialize)]
struct List {
    tests: Vec<ListedTest>,
}

#[derive(Deserialize)]
struct ListedTest {
    name: String,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: serde_json::Value,
}

impl ListedTest {
    /// Returns the items of a property that is a list.
    fn items(&self, name: &str) -> Vec<&str> {
        let property = self.properties.iter().find(|property| property.name == name);
        let items = property.and_then(|property| property.value.as_array()).into_iter().flatten();
        items.filter_map(serde_json::Value::as_str).collect()
    }

    fn is_fixture(&self) -> bool {
        !self.items("FIXTURES_SETUP").is_empty() || !self.items("FIXTURES_CLEANUP").is_empty()
    }

    /// Returns the value that a variable has for this test, followed by `addition`.
    fn extended_variable(&self, context: &Context<'_>, name: &str, addition: &str) -> String {
        let own = self
            .items("ENVIRONMENT")
            .into_iter()
            .rev()
            .find_map(|entry| entry.strip_prefix(name)?.strip_prefix('=').map(String::from));
        let inherited = context.variable(name).and_then(|value| value.into_string().ok());
        format!("{name}={}:{addition}", own.or(inherited).unwrap_or_default())
    }
}

/// Returns `text` as one argument in CMake's language, whatever it holds.
fn quoted(text: &str) -> String {
    let fence = "=".repeat(text.matches('=').count() + 1);
    format!("[{fence}[{text}]{fence}]")
}

struct CtestSuite<'a> {
    context: &'a Context<'a>,
    sources: SourceTree,
    /// The user's command, without the dropped options.
    words: Vec<OsString>,
    build: PathBuf,
    hook: Option<PathBuf>,
    gcov: Option<Gcov>,
    listed: Vec<ListedTest>,
    tests: Vec<TestId>,
}

/// A test whose result has come, but whose output may not be complete.
struct Ended {
    test: usize,
    outcome: Outcome,
    output: String,
}

impl CtestSuite<'_> {
    /// Returns a call of ctest in `folder`, whose test file includes the build and then has `settings`.
    fn command(&self, folder: &Path, settings: &str) -> Result<Command, SuiteError> {
        let include = format!("subdirs({})\n", quoted(&self.build.to_string_lossy()));
        fs::write(folder.join("CTestTestfile.cmake"), include + settings)?;
        for name in SETTINGS_FILES.iter().filter(|name| self.build.join(name).is_file()) {
            fs::copy(self.build.join(name), folder.join(name))?;
        }
        let mut command = self.context.command(&self.words[0]);
        command.args(&self.words[1..]).arg("--test-dir").arg(folder);
        // Discovering the tests may run a test program too.
        command.env("GCOV_PREFIX", folder.join("discovery")).env("GCOV_PREFIX_STRIP", "0");
        Ok(command)
    }

    fn list_tests(&mut self) -> Result<(), SuiteError> {
        let folder = tempfile::tempdir_in(self.context.scratch(""))?;
        let mut command = self.command(folder.path(), "")?;
        command.arg("--show-only=json-v1");
        let output = self.context.query("listing the tests", command)?;
        let json = &output[output.iter().position(|&byte| byte == b'{').unwrap_or(0)..];
        let list: List = serde_json::from_slice(json)
            .map_err(|cause| SuiteError::unreadable("ctest's list of tests", cause))?;
        self.tests = list.tests.iter().map(|test| TestId::new("", &test.name)).collect();
        self.listed = list.tests;
        Ok(())
    }

    /// Returns the commands that disable the tests outside `batch`, and give each other its own folder.
    fn test_settings(&self, batch: &HashSet<usize>, folder: &Path) -> Result<String, SuiteError> {
        let mut settings = String::new();
        for (position, test) in self.listed.iter().enumerate() {
            let name = quoted(&test.name);
            if !batch.contains(&position) {
                if !test.is_fixture() {
                    settings += &format!("set_tests_properties({name} PROPERTIES DISABLED TRUE)\n");
                }
                continue;
            }
            let own_folder = folder.join(position.to_string());
            fs::create_dir(&own_folder)?;
            let mut environment: Vec<String> =
                test.items("ENVIRONMENT").iter().map(|entry| entry.replace(';', r"\;")).collect();
            environment.push(format!("GCOV_PREFIX={}/counts", own_folder.display()));
            if let Some(hook) = &self.hook {
                environment.extend([
                    format!("{TEST_FOLDER_VARIABLE}={}", own_folder.display()),
                    test.extended_variable(self.context, "LD_PRELOAD", &hook.to_string_lossy()),
                    test.extended_variable(
                        self.context,
                        "ASAN_OPTIONS",
                        "verify_asan_link_order=0",
                    ),
                ]);
            }
            let environment = quoted(&environment.join(";"));
            settings +=
                &format!("set_tests_properties({name} PROPERTIES ENVIRONMENT {environment})\n");
        }
        Ok(settings)
    }

    fn finish(&mut self, ended: Ended, folder: &Path) -> Result<Finished, SuiteError> {
        let Ended { test, outcome, output } = ended;
        let folder = folder.join(test.to_string());
        let mut covered = None;
        if let Some(gcov) = &mut self.gcov {
            covered =
                gcov.covered_lines(self.context, &folder.join("counts"), self.sources.root())?;
        }
        let mut details = String::new();
        if outcome.fails_build() {
            details = output + &native::read_stacks(self.context, &folder);
        }
        _ = fs::remove_dir_all(folder);
        Ok(Finished { test, outcome, details, covered, needs_stack_trace: false })
    }
}

/// Follows the output of a measured run.
struct Follower<'a> {
    positions: HashMap<&'a str, usize>,
    /// The tests that ctest has started, but whose process is not known yet.
    starting: Vec<usize>,
    /// A failed test, whose output comes after its result.
    printing: Option<Ended>,
    ended: Vec<Ended>,
}

impl Follower<'_> {
    fn read_line(&mut self, line: &str) {
        let started =
            line.trim_start().strip_prefix("Start ").and_then(|rest| rest.split_once(": "));
        let result = ResultLine::parse(line);
        if started.is_some() || result.is_some() || line.contains("% tests passed") {
            self.ended.extend(self.printing.take());
        }
        if let Some((_, name)) = started {
            self.starting.extend(self.positions.get(name));
        } else if let Some(result) = result {
            let Some(&test) = self.positions.get(result.name) else { return };
            let ended =
                Ended { test, outcome: result.outcome(), output: format!("{}\n", result.result) };
            if ended.outcome.fails_build() {
                self.printing = Some(ended);
            } else {
                self.ended.push(ended);
            }
        } else if let Some(Ended { output, .. }) = &mut self.printing {
            if output.len() > 2 * MAX_OUTPUT_BYTES {
                output.drain(..output.floor_char_boundary(MAX_OUTPUT_BYTES));
            }
            output.extend([line, "\n"]);
        }
    }
}

impl PreparedSuite for CtestSuite<'_> {
    fn sources(&self) -> &SourceTree {
        &self.sources
    }

    fn list(&self) -> &[TestId] {
        &self.tests
    }

    fn run(&mut self, batch: Batch<'_>, listener: &mut Listener<'_>) -> Result<(), SuiteError> {
        let folder = tempfile::tempdir_in(self.context.scratch(""))?;
        let folder = folder.path();
        let settings = self.test_settings(&batch.tests.iter().copied().collect(), folder)?;
        let mut command = self.command(folder, &settings)?;
        command.args(["--output-on-failure", "--output-junit"]);
        command.arg(folder.join("junit.xml")).env_remove("CTEST_PROGRESS_OUTPUT");
        if batch.is_rerun {
            command.args(["--parallel", "1"]);
        }
        let mut job = Job::start(command)?;

        let tests = self.tests.clone();
        let positions = batch.tests.iter().map(|&test| (tests[test].name(), test)).collect();
        let mut follower =
            Follower { positions, starting: Vec::new(), printing: None, ended: Vec::new() };
        let mut splitter = LineSplitter::default();
        loop {
            let has_ended =
                job.poll(&mut |chunk| splitter.push(chunk, |line| follower.read_line(line)))?;
            if has_ended {
                follower.ended.extend(follower.printing.take());
            }
            let mut events = Vec::new();
            follower.starting.retain(|&test| {
                let own_folder = folder.join(test.to_string());
                let pid = fs::read_to_string(own_folder.join("pid")).unwrap_or_default();
                let process = pid.strip_suffix('\n').and_then(|pid| pid.parse().ok());
                events.extend(process.map(|process| Event::Started { test, process }));
                process.is_none() && own_folder.is_dir()
            });
            for ended in std::mem::take(&mut follower.ended) {
                events.push(Event::Finished(self.finish(ended, folder)?));
            }
            events.push(Event::Waiting);
            if events.into_iter().try_for_each(&mut *listener).is_break() || has_ended {
                return Ok(());
            }
        }
    }

    fn lines(&self) -> LineNumbers {
        self.gcov.as_ref().map(|gcov| gcov.numbers.clone()).unwrap_or_default()
    }
}
