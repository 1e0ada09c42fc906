//! `ctest`, on a build by gcc with `--coverage`.
//!
//! ctest itself runs and judges each test. It does so from a folder of ours that merely includes the
//! build folder, so that its logs go elsewhere, as do gcov's counts.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use faultwise_io::Input;
use faultwise_io::coverage::{Ending, LineSet, Omission, read_gcov};
use faultwise_io::junit::{Report, Status};
use serde::Deserialize;

use super::SuiteError;
use super::arguments::{option_value, without};
use super::job::{Job, tail};
use super::schedule::{Attempt, Harness, Planned, cores, run_all};
use super::session::{Exit, Session};

/// With any of these, tests are not simply run side by side.
const ORDERING: [&str; 6] = [
    "RUN_SERIAL",
    "RESOURCE_LOCK",
    "RESOURCE_GROUPS",
    "PROCESSORS",
    "DEPENDS",
    "FIXTURES_REQUIRED",
];
const BUILD_WITH_COVERAGE: &str = "build with gcc and `cmake -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=--coverage -DCMAKE_CXX_FLAGS=--coverage`";

#[derive(Deserialize)]
struct List {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: serde_json::Value,
}

impl Test {
    fn names(&self, property: &str) -> impl Iterator<Item = &str> {
        self.property(property)
            .and_then(serde_json::Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(serde_json::Value::as_str)
    }

    fn property(&self, name: &str) -> Option<&serde_json::Value> {
        self.properties
            .iter()
            .find(|property| property.name == name)
            .map(|property| &property.value)
    }
}

/// Each test after those that it depends on, and without the fixtures that others require, since ctest
/// runs those around each such test.
fn in_order(mut waiting: Vec<Test>) -> Vec<Test> {
    let required: HashSet<String> =
        waiting.iter().flat_map(|test| test.names("FIXTURES_REQUIRED")).map(Into::into).collect();
    waiting.retain(|test| {
        !test
            .names("FIXTURES_SETUP")
            .chain(test.names("FIXTURES_CLEANUP"))
            .any(|name| required.contains(name))
    });
    let mut ordered = Vec::new();
    loop {
        let (unfinished, before): (HashSet<String>, _) =
            (waiting.iter().map(|test| test.name.clone()).collect(), ordered.len());
        ordered.extend(
            waiting.extract_if(.., |test| {
                !test.names("DEPENDS").any(|name| unfinished.contains(name))
            }),
        );
        if ordered.len() == before {
            ordered.append(&mut waiting);
            return ordered;
        }
    }
}

struct Ctest<'a> {
    session: &'a Session<'a>,
    build: PathBuf,
    tests: Vec<Test>,
    gcov: OsString,
}

pub(super) fn run(session: &Session<'_>) -> Result<PathBuf, SuiteError> {
    let arguments = &session.suite.command[1..];
    for (option, advice) in [
        ("--preset", "name its build folder with --test-dir"),
        ("-N", "it runs no test"),
        ("--rerun-failed", "the passing tests are needed too"),
    ] {
        if option_value(arguments, &[option]).is_some() {
            return Err(SuiteError::Unsupported { option: option.into(), advice });
        }
    }
    let build = session.folder.join(option_value(arguments, &["--test-dir"]).unwrap_or_default());
    if !build.join("CTestTestfile.cmake").is_file() {
        return Err(SuiteError::NoTests {
            command: session.shown_command(),
            hint: ", or name the build folder with --test-dir",
        });
    }
    let build = build.canonicalize()?;
    let settings = build
        .ancestors()
        .find_map(|folder| fs::read_to_string(folder.join("CMakeCache.txt")).ok())
        .unwrap_or_default();
    let setting = |name: &str| {
        settings
            .lines()
            .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.split_once('=')?.1))
    };
    let compiler = setting("CMAKE_C_COMPILER").or(setting("CMAKE_CXX_COMPILER")).unwrap_or("cc");
    let mut ctest = Ctest { session, build, tests: Vec::new(), gcov: gcov_of(compiler) };

    let mut list = ctest.command(&session.scratch("list"), "")?;
    list.args(without(arguments, &[], &["--test-dir", "--output-junit", "-O", "--output-log"]))
        .arg("--show-only=json-v1");
    let list = session.prepare("listing the tests", &mut list)?;
    let json = &list[list.iter().position(|&byte| byte == b'{').unwrap_or(0)..];
    let list: List = serde_json::from_slice(json)
        .map_err(|cause| SuiteError::unreadable("ctest's list of tests", cause))?;
    ctest.tests = in_order(list.tests);

    fs::write(session.scratch("dump.c"), include_str!("dump_on_signal.c"))?;
    let mut compile = session.command(compiler);
    compile
        .args(["-shared", "-fPIC", "-x", "c", "-o"])
        .args([session.scratch("dump.so"), session.scratch("dump.c")]);
    session.prepare("compiling a signal handler", &mut compile)?;

    let asked = option_value(arguments, &["-j", "--parallel"])
        .map(Into::into)
        .or(env::var("CTEST_PARALLEL_LEVEL").ok());
    let ordered =
        ctest.tests.iter().any(|test| ORDERING.iter().any(|name| test.property(name).is_some()));
    let threads = asked
        .filter(|_| !ordered)
        .map_or(1, |count: String| count.parse().ok().filter(|&it| it > 0).unwrap_or(cores()));
    let plan: Vec<_> =
        ctest.tests.iter().map(|test| Planned { name: test.name.clone(), group: 0 }).collect();
    run_all(session, &ctest, &plan, threads)?;

    let recording = session.recording();
    let unseen =
        |omission: &Omission| matches!(omission, Omission::NoCoverage | Omission::FailedUnseen);
    if recording.tests.is_empty() && recording.left_out.iter().any(|(_, omission)| unseen(omission))
    {
        return Err(SuiteError::NoCoverage { advice: BUILD_WITH_COVERAGE });
    }
    Ok(setting("CMAKE_HOME_DIRECTORY")
        .and_then(|home| Path::new(home).canonicalize().ok())
        .unwrap_or(session.folder.clone()))
}

/// gcov reads only the files of its own version of gcc: `gcc-13` goes with `gcov-13`.
fn gcov_of(compiler: &str) -> OsString {
    let path = Path::new(compiler).canonicalize().unwrap_or(compiler.into());
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace("g++", "gcov")
        .replace("gcc", "gcov");
    let beside =
        Some(path.with_file_name(&name)).filter(|path| name.contains("gcov") && path.is_file());
    env::var_os("GCOV").or(beside.map(Into::into)).unwrap_or("gcov".into())
}

/// `text` as one argument in CMake's language, whatever it holds.
fn quoted(text: &str) -> String {
    let fence = "=".repeat(text.matches('=').count() + 1);
    format!("[{fence}[{text}]{fence}]")
}

impl Ctest<'_> {
    /// ctest, in a new `folder` that includes the build's tests and then has these `lines`.
    fn command(&self, folder: &Path, lines: &str) -> io::Result<Command> {
        fs::create_dir_all(folder)?;
        let include = format!("subdirs({})\n{lines}", quoted(&self.build.to_string_lossy()));
        fs::write(folder.join("CTestTestfile.cmake"), include)?;
        let mut command = self.session.command(&self.session.suite.command[0]);
        // Listing may run a test program too, to discover its tests.
        command
            .arg("--test-dir")
            .arg(folder)
            .env("GCOV_PREFIX", folder.join("counts"))
            .env("GCOV_PREFIX_STRIP", "0");
        Ok(command)
    }
}

impl Harness for Ctest<'_> {
    fn run(&self, test: usize, folder: &Path, _: Option<&str>) -> Result<Attempt, SuiteError> {
        let (test, arguments) = (&self.tests[test], &self.session.suite.command[1..]);
        // ctest would end a test with a signal that cannot be caught, so its limit becomes ours.
        let seconds = test.property("TIMEOUT").and_then(serde_json::Value::as_f64);
        let seconds =
            seconds.or(option_value(arguments, &["--timeout"]).and_then(|it| it.parse().ok()));
        let limit =
            seconds.filter(|&it| it > 0.0).and_then(|it| Duration::try_from_secs_f64(it).ok());
        let mut command = self.command(
            folder,
            &format!("set_tests_properties({} PROPERTIES TIMEOUT 1000000)\n", quoted(&test.name)),
        )?;
        let pattern: String = test
            .name
            .chars()
            .flat_map(|it| "\\^$.|?*+()[]{}".contains(it).then_some('\\').into_iter().chain([it]))
            .collect();
        let (log, junit) = (folder.join("log"), folder.join("junit.xml"));
        command
            .args(["--output-on-failure", "-R", &format!("^{pattern}$"), "--output-junit"])
            .arg(&junit);
        for names in [
            ["-C", "--build-config"],
            ["-FA", "--fixture-exclude-any"],
            ["-FS", "--fixture-exclude-setup"],
            ["-FC", "--fixture-exclude-cleanup"],
        ] {
            command.args(
                option_value(arguments, &names).into_iter().flat_map(|value| [names[0], value]),
            );
        }
        let after =
            |name, ours: OsString| [env::var_os(name).unwrap_or_default(), ours].join(":".as_ref());
        command.env("LD_PRELOAD", after("LD_PRELOAD", self.session.scratch("dump.so").into()));
        command.env("ASAN_OPTIONS", after("ASAN_OPTIONS", "verify_asan_link_order=0".into()));

        let exit = self.session.supervise(&mut command, &log, limit)?;
        let is_skipped = || {
            Report::open(&junit).is_ok_and(|it| {
                it.cases.iter().any(|case| case.name == test.name && case.status == Status::Skipped)
            })
        };
        Ok(match exit {
            Exit::Stopped(omission) => Err(omission),
            Exit::Hung => Ok((Ending::TimedOut, tail(&log)?)),
            Exit::Itself(status) if !status.success() => {
                let said = tail(&log)?;
                let printed = said
                    .lines()
                    .skip_while(|line| !line.contains("***"))
                    .take_while(|line| !line.contains("% tests passed"));
                let printed = printed.collect::<Vec<_>>().join("\n");
                Ok((
                    Ending::Failed,
                    printed.split_once("***").map_or(&said[..], |(_, verdict)| verdict).into(),
                ))
            }
            Exit::Itself(_) if is_skipped() => Err(Omission::Skipped),
            Exit::Itself(_) => Ok((Ending::Passed, String::new())),
        })
    }

    fn coverage(&self, _: usize, folder: &Path) -> Result<Option<LineSet>, SuiteError> {
        let (prefix, mut counts) = (folder.join("counts"), Vec::new());
        for entry in walkdir::WalkDir::new(&prefix).into_iter().flatten() {
            // gcov looks for the compiler's notes beside the counts.
            let notes = entry.path().with_extension("gcno");
            let original = Path::new("/").join(notes.strip_prefix(&prefix).unwrap_or(&notes));
            if entry.path().extension().is_some_and(|ending| ending == "gcda") && original.is_file()
            {
                counts.push((entry.into_path(), notes, original));
            }
        }
        let (mut covered, log, json) = (None, folder.join("gcov.log"), folder.join("gcov.json"));
        for counts in counts.chunks(500) {
            counts
                .iter()
                .try_for_each(|(_, notes, original)| std::os::unix::fs::symlink(original, notes))?;
            let mut gcov = self.session.command(&self.gcov);
            gcov.current_dir(folder)
                .args(["--json-format", "--stdout"])
                .args(counts.iter().map(|count| &count.0));
            if !self.session.succeeds(Job::start(&mut gcov, &log, Some(&json))?)? {
                let advice = "set GCOV to the gcov of the compiler, which has to be gcc";
                return Err(SuiteError::unreadable(
                    "the counts",
                    format_args!("{}; {advice}", tail(&log)?.trim()),
                ));
            }
            let add = |_: &str, lines| {
                *covered.get_or_insert_with(LineSet::new) |= lines;
                Ok(())
            };
            Input::open(&json)
                .and_then(|json| read_gcov(json, &mut self.session.recording().lines, add))
                .map_err(|cause| SuiteError::unreadable("gcov's output", cause))?;
        }
        Ok(covered)
    }
}
