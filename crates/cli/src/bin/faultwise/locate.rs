//! `faultwise locate`: ranks the lines of a program by how likely they are to cause failing tests.

mod findings;
mod page;
mod sarif;
mod source;
mod text;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use faultwise::locate::{Changes, Located, Settings, Source, Verdict};
use faultwise_core::Seed;
use faultwise_faultloc::{Granularity, Method};

use self::findings::Findings;
use crate::Status;
use crate::console::Console;
use crate::output::FileKind;
use crate::signals::Interruptions;
use crate::units::parse_time;

/// Rank lines by how likely they are to cause the failing tests
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("input").required(true).args(["spectra", "coverage", "command"]))]
pub(crate) struct Arguments {
    /// A folder that --save or GZoltar wrote; a tar archive of one; or - for such an archive on
    /// standard input. Several are merged by element name
    #[arg(value_name = "SPECTRUM")]
    spectra: Vec<PathBuf>,
    /// The command that runs the tests. A ranking needs cargo test, cargo nextest run, pytest or ctest
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// The test runner behind the command, if that is a script or is not recognized
    #[arg(long, value_name = "NAME", ignore_case = true, requires = "command", value_parser = runner_names())]
    runner: Option<String>,
    /// Per-test coverage: lcov, gcov JSON, coverage.py's database or JSON, JaCoCo or Cobertura
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "junit")]
    coverage: Vec<PathBuf>,
    /// JUnit reports with the outcomes for --coverage. With a command, the failures that --budget
    /// measures first
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "spectra")]
    junit: Vec<PathBuf>,
    /// How long one test may take [default: no limit]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// How long all tests may take, when run plainly and again when measured
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with_all = ["spectra", "coverage"])]
    budget: Option<Duration>,
    /// The project's root [default: the test runner's, or the current folder]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Treat the lines changed since REV as more suspicious [default: uncommitted changes, or else
    /// the last commit]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Do not use git's changes as evidence
    #[arg(long, conflicts_with = "base")]
    no_git: bool,
    /// Rank lines of test code too
    #[arg(long, conflicts_with = "spectra")]
    with_test_code: bool,
    /// How to rank
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    /// What to rank
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    by: RankBy,
    /// Show the first N [default: 10 as text and SARIF, 1000 as HTML, all as CSV]. JSON always has
    /// all
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Also write an HTML page with a heat map of the source
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
    /// Also write the first lines as SARIF, for a code review
    #[arg(long, value_name = "FILE", value_parser = crate::output::file_of(FileKind::Sarif))]
    sarif: Option<PathBuf>,
    /// Also write the spectrum into a folder, to rank it again or to merge it with other shards
    #[arg(long, value_name = "FOLDER", value_parser = crate::output::any_but_dash())]
    save: Option<PathBuf>,
}

#[cfg(unix)]
fn runner_names() -> Vec<&'static str> {
    faultwise_runner::suite::runners().iter().map(|runner| runner.name()).collect()
}

#[cfg(not(unix))]
fn runner_names() -> Vec<&'static str> {
    Vec::new()
}

impl Arguments {
    fn settings(&self, seed: Seed) -> Result<Settings> {
        let source = if !self.command.is_empty() {
            self.test_command()?
        } else if !self.coverage.is_empty() {
            Source::Coverage { junit: self.junit.clone(), coverage: self.coverage.clone() }
        } else {
            Source::Spectra(self.spectra.clone())
        };
        let mut settings = Settings::new(source);
        settings.root.clone_from(&self.root);
        settings.changes = match &self.base {
            Some(base) => Changes::Since(base.clone()),
            None if self.no_git => Changes::Ignored,
            None => Changes::Recent,
        };
        settings.with_test_code = self.with_test_code;
        settings.method = self.method;
        settings.seed = seed;
        settings.save.clone_from(&self.save);
        Ok(settings)
    }

    #[cfg(unix)]
    fn test_command(&self) -> Result<Source> {
        use faultwise_io::junit::{Report, Status};
        use faultwise_runner::suite::{Suite, runners};

        let mut failures = Vec::new();
        for path in &self.junit {
            let cases = Report::open(path)?.cases;
            let failed = cases.iter().filter(|case| case.status >= Status::Failed);
            failures.extend(failed.map(|case| case.id().to_string()));
        }
        let mut suite = Suite::new(&self.command)
            .timeout(self.timeout)
            .budget(self.budget)
            .known_failures(failures);
        if let Some(name) = &self.runner
            && let Some(&runner) =
                runners().iter().find(|runner| runner.name().eq_ignore_ascii_case(name))
        {
            suite = suite.runner(runner);
        }
        Ok(Source::Command(suite))
    }

    #[cfg(not(unix))]
    fn test_command(&self) -> Result<Source> {
        anyhow::bail!("running the tests needs Linux or macOS; here, give --junit and --coverage")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum RankBy {
    #[default]
    Line,
    Function,
    File,
}

const EXAMPLES: &str = "\
Examples:
  faultwise locate -- cargo test --workspace
  faultwise locate --budget 5m --html heat.html -- pytest tests/unit
  faultwise locate -- ctest --test-dir build
  faultwise locate --junit junit.xml --coverage .coverage
  faultwise locate shard-1 shard-2.tar.xz --by function --format json

With a command, the exit status is 0 if the command passes, 1 if a test fails or times out, 2 if
the command fails without a failing test, and 3 if it was stopped before any failure.";

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    let settings = arguments.settings(seed)?;
    let Some(mut located) = locate(&settings, !arguments.command.is_empty(), console)? else {
        return Ok(Status::Interrupted);
    };
    let top = arguments.top.map(NonZeroUsize::get);
    if let Some(top) = top {
        located.elements_per_cause = top;
    }
    let lines =
        Findings::new(&located, top, if located.project.is_some() { "line" } else { "element" });
    match arguments.by {
        RankBy::Line => print(&lines, console)?,
        RankBy::Function => {
            print(
                &Findings::new(&located.grouped(Granularity::Function)?, top, "function"),
                console,
            )?;
        }
        RankBy::File => {
            print(&Findings::new(&located.grouped(Granularity::File)?, top, "file"), console)?
        }
    }
    if let Some(path) = &arguments.html {
        console.save_page(path, &lines.page()?)?;
    }
    if let Some(path) = &arguments.sarif {
        let log = lines.sarif()?;
        console.save(path, FileKind::Sarif, |out| log.write(out))?;
    }
    Ok(match located.run.map(|run| run.verdict) {
        None | Some(Verdict::Passed) => Status::Done,
        Some(Verdict::Failed) => Status::Failed,
        Some(Verdict::Undecided) => Status::Undecided,
    })
}

/// Returns `None` if the user interrupted the tests.
fn locate(settings: &Settings, runs_tests: bool, console: &Console) -> Result<Option<Located>> {
    if !runs_tests {
        return faultwise::locate::locate(settings, &console.reporter()).map(Some);
    }
    let interruptions = Interruptions::catch()?;
    let result = faultwise::locate::locate(settings, &console.reporter().until(&interruptions));
    if interruptions.release() {
        return Ok(None);
    }
    // Otherwise the command's output has been shown as it came.
    #[cfg(unix)]
    if console.is_quiet()
        && let Err(error) = &result
        && let Some(error) = error.downcast_ref::<faultwise_runner::SuiteError>()
    {
        console.relay(error.output());
    }
    result.map(Some)
}

/// Prints a ranking in the format that was asked for.
fn print(findings: &Findings<'_>, console: &Console) -> Result<()> {
    console.answer(findings)?;
    // JSON and CSV have no place for these sentences, so they go to standard error.
    if !console.is_for_a_person() {
        if findings.localization.is_none() {
            console.remark(findings.headline());
        }
        for note in findings.notes() {
            console.remark(note);
        }
    }
    Ok(())
}
