//! `faultwise locate`: ranks the lines of a program by how likely they are to cause failing tests.
//!
//! The input is a *spectrum*, which records for each test whether it failed and which elements it
//! ran. An *element* is a line, or under `--by` a function or a file. The *project* is the source
//! code that the elements belong to, if it can be found.

mod collect;
mod findings;
mod json;
mod page;
mod sarif;
mod source;
mod text;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use faultwise_core::Seed;
use faultwise_faultloc::{
    Coarse, Granularity, Localization, LocateError, Method, Project, Ranker, Spectrum,
};
use faultwise_runner::Repository;

use self::collect::Collected;
use self::findings::Findings;
use crate::Status;
use crate::console::Console;
use crate::output::FileKind;
use crate::units::parse_time;

// These odds say how many times more likely a fault is among changed lines than among all lines.
// They are our judgement, and have not been measured.

/// The odds for changes that are not yet committed, or that were made since `--base`.
const RECENT_CHANGE_ODDS: f64 = 9.0;
/// The odds for the changes of the last commit.
const LAST_COMMIT_ODDS: f64 = 1.0;

/// Rank lines by how likely they are to cause the failing tests
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("input").required(true).args(["spectra", "coverage", "command"]))]
pub(crate) struct Arguments {
    /// A folder that --save or GZoltar wrote; a tar archive of one; or - for such an archive on
    /// standard input. Several are merged by element name
    #[arg(value_name = "SPECTRUM")]
    spectra: Vec<PathBuf>,
    /// The command that runs the tests: cargo test, cargo nextest run, pytest or ctest
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Per-test coverage: lcov, gcov JSON, coverage.py's database, JaCoCo or Cobertura
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "junit")]
    coverage: Vec<PathBuf>,
    /// JUnit reports with the outcomes for --coverage. With a command, the failures that --budget
    /// runs first
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "spectra")]
    junit: Vec<PathBuf>,
    /// How long one test may take
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_time)]
    timeout: Duration,
    /// How long all tests may take. Known failures then run first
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

impl Arguments {
    fn root_or_current_folder(&self) -> PathBuf {
        self.root.clone().unwrap_or(".".into())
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

With a command, the exit status is 1 if any test failed or timed out.";

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    check_arguments(arguments)?;
    let Some(collected) = collect::collect(arguments, console)? else {
        return Ok(Status::Interrupted);
    };
    let Collected { spectrum, root, .. } = &collected;
    if let Some(folder) = &arguments.save {
        spectrum.save(folder).with_context(|| cannot_save(folder))?;
    }

    let project = match Project::open(spectrum, root) {
        Some(project) => Some(with_git_changes(project, root, arguments)?),
        None => None,
    };
    let project = project.as_ref();
    let method = arguments.method;
    let result = match method {
        Method::Learned => Ranker::pretrained().rank(spectrum, project).map(Localization::from),
        _ => method.locate(spectrum, seed, &console.progress()),
    };
    let localization = match result {
        Err(LocateError::NoFailingTest) => None,
        // The tests ran no line of the project, which the headline explains.
        Err(LocateError::NoElements) if arguments.spectra.is_empty() => None,
        result => Some(result?),
    };
    let causes = if localization.is_some() && method == Method::Learned {
        Ranker::pretrained().causes(spectrum, project)?
    } else {
        Vec::new()
    };
    let findings = Findings {
        spectrum,
        collected: &collected,
        project,
        method,
        localization: localization.as_ref(),
        causes: &causes,
        top: arguments.top.map(NonZeroUsize::get),
        noun: if project.is_some() { "line" } else { "element" },
    };

    match arguments.by {
        RankBy::Line => print(&findings, console)?,
        RankBy::Function => print_grouped(&findings, Granularity::Function, "function", console)?,
        RankBy::File => print_grouped(&findings, Granularity::File, "file", console)?,
    }
    if let Some(path) = &arguments.html {
        console.save_page(path, &findings.page()?)?;
    }
    if let Some(path) = &arguments.sarif {
        let log = findings.sarif()?;
        console.save(path, FileKind::Sarif, |out| log.write(out))?;
    }
    Ok(if collected.any_test_failed { Status::Failed } else { Status::Done })
}

/// Finds the errors in the arguments before the tests run, which may take long.
fn check_arguments(arguments: &Arguments) -> Result<()> {
    if let Some(folder) = &arguments.save {
        Spectrum::check_destination(folder).with_context(|| cannot_save(folder))?;
        check_not_read_from(folder, &arguments.spectra).with_context(|| cannot_save(folder))?;
    }
    if let Some(root) = &arguments.root {
        ensure!(root.is_dir(), "--root {} is not a folder", root.display());
    }
    if let Some(base) = &arguments.base {
        Repository::around(arguments.root_or_current_folder()).commit(base)?;
    }
    Ok(())
}

/// Returns the start of an error message about `--save`.
fn cannot_save(folder: &Path) -> String {
    format!("cannot save the spectrum in {}", folder.display())
}

/// Checks that none of `spectra` names `folder` or a file in it.
fn check_not_read_from(folder: &Path, spectra: &[PathBuf]) -> Result<()> {
    let Ok(folder) = folder.canonicalize() else { return Ok(()) };
    let is_in_folder =
        |input: &PathBuf| input.canonicalize().is_ok_and(|input| input.starts_with(&folder));
    ensure!(!spectra.iter().any(is_in_folder), "it is an input too; name another folder");
    Ok(())
}

/// Marks the lines that changed since `--base`. By default it marks the uncommitted changes or, if
/// there are none, those of the last commit.
fn with_git_changes(project: Project, root: &Path, arguments: &Arguments) -> Result<Project> {
    if arguments.no_git {
        return Ok(project);
    }
    let repository = Repository::around(root);
    if let Some(base) = &arguments.base {
        return Ok(project.with_changes(&repository.changed_lines(base)?, RECENT_CHANGE_ODDS));
    }
    for (base, odds) in [("HEAD", RECENT_CHANGE_ODDS), ("HEAD~1", LAST_COMMIT_ODDS)] {
        // An error is ignored, because the project need not be in git or have two commits.
        if let Ok(changes) = repository.changed_lines(base)
            && project.is_touched_by(&changes)
        {
            return Ok(project.with_changes(&changes, odds));
        }
    }
    Ok(project)
}

/// Prints a ranking in the format that was asked for.
fn print(findings: &Findings<'_>, console: &Console) -> Result<()> {
    console.answer(findings)?;
    // JSON and CSV have no place for these sentences, so they go to standard error.
    if !console.is_for_a_person() {
        if findings.localization.is_none() {
            console.remark(findings.headline());
        }
        for note in findings.omission_notes() {
            console.remark(note);
        }
    }
    Ok(())
}

/// Prints a ranking of functions or files, derived from the ranking of `lines`.
fn print_grouped(
    lines: &Findings<'_>,
    granularity: Granularity,
    noun: &'static str,
    console: &Console,
) -> Result<()> {
    let coarse = Coarse::new(lines.spectrum, lines.project, granularity)?;
    let localization = match lines.localization {
        Some(localization) => Some(coarse.rank(&localization.ranking, lines.method)?.into()),
        None => None,
    };
    let findings = Findings {
        spectrum: coarse.spectrum(),
        project: None,
        localization: localization.as_ref(),
        causes: &[],
        noun,
        ..*lines
    };
    print(&findings, console)
}
