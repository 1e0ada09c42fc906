//! `faultwise locate`

mod findings;
mod gather;
mod json;
mod page;
mod source;
mod text;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use faultwise_core::Seed;
use faultwise_faultloc::{Coarse, Grain, LocateError, Located, Method, Project, Ranker, Spectrum};
use faultwise_runner::Repository;

use self::findings::Findings;
use self::gather::Gathered;
use crate::Status;
use crate::console::Console;
use crate::output::FileKind;
use crate::units::parse_time;

/// How many times likelier a fault is among changed lines than anywhere: those not yet committed or
/// on the branch that was named, and those of the last commit. These are judgements, not measurements.
const FRESH_CHANGE_ODDS: f64 = 9.0;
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
    /// Coverage of single tests: lcov, gcov JSON, coverage.py's database, JaCoCo or Cobertura
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "junit")]
    coverage: Vec<PathBuf>,
    /// The outcomes that go with --coverage; or, with a command, failures for --budget to run first
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "spectra")]
    junit: Vec<PathBuf>,
    /// How long one test may take
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_time)]
    timeout: Duration,
    /// How long all tests may take. Known failures then run first
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with_all = ["spectra", "coverage"])]
    budget: Option<Duration>,
    /// The project's top folder [default: as the test runner sees it, or this folder]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Suspect the lines changed since REV [default: those not committed, or else the last commit]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Take no evidence from git
    #[arg(long, conflicts_with = "base")]
    no_git: bool,
    /// Rank the lines of tests too
    #[arg(long, conflicts_with = "spectra")]
    with_test_code: bool,
    /// How to rank
    #[arg(long, value_name = "NAME", default_value = Method::default().name(), ignore_case = true,
          value_parser = crate::method::parser(Method::ALL, Method::name))]
    method: Method,
    /// What to rank
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    by: By,
    /// Show the first N [default: 10 as text and SARIF, 1000 as HTML, all as CSV]. JSON always has all
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Also write a page, with a heat map of the source
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
    /// Also write the first lines as SARIF, for a code review
    #[arg(long, value_name = "FILE", value_parser = crate::output::file_of(FileKind::Sarif))]
    sarif: Option<PathBuf>,
    /// Also write the spectrum into a folder, to rank it again or to merge it with other shards
    #[arg(long, value_name = "FOLDER", value_parser = crate::output::not_standard())]
    save: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum By {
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
    // What can be refused is refused before the tests take their time.
    let unsaved = |folder: &PathBuf| format!("cannot save the spectrum in {}", folder.display());
    if let Some(folder) = &arguments.save {
        Spectrum::check_destination(folder).with_context(|| unsaved(folder))?;
        check_not_read_from(folder, &arguments.spectra).with_context(|| unsaved(folder))?;
    }
    if let Some(root) = &arguments.root {
        ensure!(root.is_dir(), "--root {} is not a folder", root.display());
    }
    if let Some(base) = &arguments.base {
        Repository::around(arguments.root.clone().unwrap_or(".".into())).commit(base)?;
    }
    let Some(gathered) = Gathered::from(arguments, console)? else {
        return Ok(Status::Interrupted);
    };
    let Gathered { spectrum, root, .. } = &gathered;
    if let Some(folder) = &arguments.save {
        spectrum.save(folder).with_context(|| unsaved(folder))?;
    }

    let project = Project::open(spectrum, root)
        .map(|project| add_changes(project, root, arguments))
        .transpose()?;
    let (project, method, ranker) = (project.as_ref(), arguments.method, Ranker::pretrained());
    let located = match method {
        Method::Learned => ranker.rank(spectrum, project).map(Located::from),
        _ => method.locate(spectrum, seed, &console.progress()),
    };
    let located = match located {
        Err(LocateError::NoFailingTest) => None,
        Err(LocateError::NoElements) if arguments.spectra.is_empty() => None,
        result => Some(result?),
    };
    let causes = if located.is_some() && method == Method::Learned {
        ranker.causes(spectrum, project)?
    } else {
        Vec::new()
    };
    let top = arguments.top.map(NonZeroUsize::get);
    let noun = if project.is_some() { "line" } else { "element" };
    let lines = Findings {
        spectrum,
        gathered: &gathered,
        project,
        method,
        located: located.as_ref(),
        causes: &causes,
        top,
        noun,
    };

    let answer = |findings: &Findings<'_>| {
        console.answer(findings)?;
        if !console.is_for_a_person() {
            findings
                .located
                .is_none()
                .then(|| findings.headline())
                .into_iter()
                .chain(findings.omissions())
                .for_each(|it| console.remark(it));
        }
        anyhow::Ok(())
    };
    match arguments.by {
        By::Line => answer(&lines)?,
        by => {
            let (grain, noun) =
                if by == By::File { (Grain::File, "file") } else { (Grain::Function, "function") };
            let coarse = Coarse::new(spectrum, project, grain)?;
            let located = located
                .as_ref()
                .map(|it| coarse.rank(&it.ranking, method).map(Located::from))
                .transpose()?;
            answer(&Findings {
                spectrum: coarse.spectrum(),
                project: None,
                located: located.as_ref(),
                causes: &[],
                noun,
                ..lines
            })?;
        }
    }
    if let Some(path) = &arguments.html {
        console.save_page(path, &lines.page()?)?;
    }
    if let Some(path) = &arguments.sarif {
        lines.save_sarif(path, console)?;
    }
    Ok(if gathered.is_red { Status::Failed } else { Status::Done })
}

/// Checks that none of `spectra` names `folder` or a file in it.
fn check_not_read_from(folder: &std::path::Path, spectra: &[PathBuf]) -> Result<()> {
    let Ok(folder) = folder.canonicalize() else { return Ok(()) };
    let is_in_folder =
        |input: &PathBuf| input.canonicalize().is_ok_and(|input| input.starts_with(&folder));
    ensure!(!spectra.iter().any(is_in_folder), "it is an input too; name another folder");
    Ok(())
}

fn add_changes(project: Project, root: &std::path::Path, arguments: &Arguments) -> Result<Project> {
    let repository = Repository::around(root);
    if let Some(base) = &arguments.base {
        return Ok(project.with_changes(&repository.changed_lines(base)?, FRESH_CHANGE_ODDS));
    }
    // A project need not be in git, nor have a commit before its last.
    let since = |base| {
        Some(repository.changed_lines(base).ok()?).filter(|changes| project.is_touched_by(changes))
    };
    let tries = [("HEAD", FRESH_CHANGE_ODDS), ("HEAD~1", LAST_COMMIT_ODDS)]
        .into_iter()
        .filter(|_| !arguments.no_git);
    Ok(match tries.into_iter().find_map(|(base, odds)| Some((since(base)?, odds))) {
        Some((changes, odds)) => project.with_changes(&changes, odds),
        None => project,
    })
}
