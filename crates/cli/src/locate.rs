//! Ranks the lines of a program by how likely they are to cause its failing tests.
//!
//! The input is a *spectrum*, which records for each test whether it failed and which elements it
//! ran. An *element* is usually a line. The *project* is the source code that the elements belong to,
//! if it can be found.

mod collect;
mod json;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use faultwise_core::Seed;
use faultwise_faultloc::coverage::{Omission, TestId};
use faultwise_faultloc::{
    Cause, Coarse, Evidence, Granularity, Localization, LocateError, Method, Project, Spectrum, Tie,
};
use faultwise_runner::Repository;
use serde::Serialize;

use crate::Reporter;

// These odds say how many times more likely a fault is among changed lines than among all lines.
// They are our judgement, and have not been measured.

/// The odds for changes that are not yet committed, or that were made since a given revision.
const RECENT_CHANGE_ODDS: f64 = 9.0;
/// The odds for the changes of the last commit.
const LAST_COMMIT_ODDS: f64 = 1.0;

/// Where the spectrum comes from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A test command. Its tests are measured only if it fails, or if the spectrum is to be saved.
    #[cfg(unix)]
    Command(faultwise_runner::Suite),
    /// Files that other tools wrote.
    Coverage {
        /// JUnit reports with the outcomes.
        junit: Vec<PathBuf>,
        /// The coverage of each test.
        coverage: Vec<PathBuf>,
    },
    /// Saved spectra, or those of GZoltar. Several are merged.
    Spectra(Vec<PathBuf>),
}

/// Which changes in git make a line more suspicious.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Changes {
    /// The uncommitted ones or, if there are none, those of the last commit.
    #[default]
    Recent,
    /// Those since this revision.
    Since(String),
    /// None.
    Ignored,
}

/// The settings of [`locate`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Where the spectrum comes from.
    pub source: Source,
    /// The project's root. By default it is that of the test runner, or the current folder.
    pub root: Option<PathBuf>,
    /// Which changes count as evidence.
    pub changes: Changes,
    /// Whether lines of test code are ranked too.
    pub with_test_code: bool,
    /// How to rank.
    pub method: Method,
    /// The seed of the neural networks.
    pub seed: Seed,
    /// A folder to save the spectrum in.
    pub save: Option<PathBuf>,
}

impl Settings {
    /// The default settings for this source.
    pub fn new(source: Source) -> Self {
        Self {
            source,
            root: None,
            changes: Changes::default(),
            with_test_code: false,
            method: Method::default(),
            seed: Seed::default(),
            save: None,
        }
    }

    fn root_or_current_folder(&self) -> &Path {
        self.root.as_deref().unwrap_or(Path::new("."))
    }

    /// Finds the errors in the settings before the tests run, which may take long.
    fn check(&self) -> Result<()> {
        if let Some(folder) = &self.save {
            Spectrum::check_destination(folder).with_context(|| cannot_save(folder))?;
            if let Source::Spectra(spectra) = &self.source {
                check_not_read_from(folder, spectra).with_context(|| cannot_save(folder))?;
            }
        }
        if let Some(root) = &self.root {
            ensure!(root.is_dir(), "the root {} is not a folder", root.display());
        }
        if let Changes::Since(base) = &self.changes {
            Repository::around(self.root_or_current_folder()).commit(base)?;
        }
        Ok(())
    }
}

/// What a test command showed when it was run plainly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The command succeeded.
    Passed,
    /// A test failed or timed out.
    Failed,
    /// The command was stopped before any test failed.
    Undecided,
}

/// The plain run of a test command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlainRun {
    /// What it showed.
    pub verdict: Verdict,
    /// If it was stopped, a clause that says why.
    pub stopped: Option<String>,
    /// The number of tests that passed, if its output tells.
    pub passed: Option<usize>,
    /// The failing tests that its output names.
    pub failures: Vec<TestId>,
    /// The time that the tests took, after the build.
    pub duration: Duration,
}

/// The result of [`locate`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Located {
    /// The spectrum that was ranked.
    pub spectrum: Spectrum,
    /// The folder that the elements' paths are relative to.
    pub root: PathBuf,
    /// The source code, if it was found.
    pub project: Option<Project>,
    /// The method that ranked.
    pub method: Method,
    /// The ranking, or `None` if there is nothing to rank.
    pub localization: Option<Localization>,
    /// The groups of failing tests that seem to fail for the same reason, if there are several.
    pub causes: Vec<Cause>,
    /// The tests that are not in the spectrum, each with the reason.
    pub left_out: Vec<(TestId, Omission)>,
    /// Sentences about evidence that is missing or doubtful.
    pub notes: Vec<String>,
    /// The plain run, if the source is a command.
    pub run: Option<PlainRun>,
    /// How many elements of each cause are serialized.
    pub elements_per_cause: usize,
}

impl Located {
    fn new(spectrum: Spectrum, root: &Path, method: Method) -> Self {
        Self {
            spectrum,
            root: root.into(),
            project: None,
            method,
            localization: None,
            causes: Vec::new(),
            left_out: Vec::new(),
            notes: Vec::new(),
            run: None,
            elements_per_cause: 10,
        }
    }

    /// Each element with the tie that it is in, most suspicious first.
    pub fn ranked(&self) -> impl Iterator<Item = (usize, Tie<'_>)> {
        self.localization.iter().flat_map(|localization| localization.ranking.iter())
    }

    /// The name of a test of the spectrum, or its number if it has none.
    pub fn test_name(&self, test: usize) -> String {
        match self.spectrum.tests()[test].name() {
            Some(name) => name.into(),
            None => format!("test {}", test + 1),
        }
    }

    /// The names of up to `count` of the most suspicious elements for one cause.
    pub fn suspects_of(&self, cause: &Cause, count: usize) -> Vec<&str> {
        let suspects = cause.ranking.iter().take(count).filter(|(_, tie)| tie.score > 0.0);
        suspects.map(|(element, _)| self.spectrum.name(element)).collect()
    }

    /// Returns the ranking of the functions or files that hold the lines.
    ///
    /// # Errors
    /// The result would exceed the limits of a spectrum.
    pub fn grouped(&self, granularity: Granularity) -> Result<Self> {
        let coarse = Coarse::new(&self.spectrum, self.project.as_ref(), granularity)?;
        let mut grouped = Self::new(coarse.spectrum().clone(), &self.root, self.method);
        if let Some(lines) = &self.localization {
            grouped.localization = Some(coarse.rank(&lines.ranking, self.method)?.into());
        }
        grouped.left_out.clone_from(&self.left_out);
        grouped.notes.clone_from(&self.notes);
        grouped.run.clone_from(&self.run);
        if granularity == Granularity::Function {
            grouped.notes.extend(self.unparsed_file().map(|path| {
                format!("No functions are known in {path}, so it is ranked as a whole.")
            }));
        }
        Ok(grouped)
    }

    /// The first file with a suspect line whose language has no parser.
    fn unparsed_file(&self) -> Option<&str> {
        let project = self.project.as_ref()?;
        let suspects =
            self.ranked().filter(|&(element, _)| self.spectrum.counts(element).failed > 0);
        let mut files = suspects.filter_map(|(element, _)| Some(project.location(element)?.file));
        Some(files.find(|file| !file.is_parsed())?.path())
    }
}

/// Obtains a spectrum, and ranks its elements.
///
/// # Errors
/// A file cannot be read or saved, the test command failed without a failing test, or `reporter`
/// cancelled.
pub fn locate(settings: &Settings, reporter: &dyn Reporter) -> Result<Located> {
    settings.check()?;
    let (mut located, sources) = collect::collect(settings, reporter)?;
    if let Some(folder) = &settings.save {
        if located.run.is_some() && located.spectrum.tests().is_empty() {
            reporter.warning(&format!("{}: no test was measured", cannot_save(folder)));
        } else {
            located.spectrum.save(folder).with_context(|| cannot_save(folder))?;
        }
    }
    if located.spectrum.failing() == 0 {
        return Ok(located);
    }

    if let Some(project) = Project::open(&located.spectrum, sources) {
        located.project = Some(with_changes(project, &located.root, &settings.changes)?);
    }
    let evidence = Evidence::new(&located.spectrum, located.project.as_ref());
    let localizer = settings.method.localizer(settings.seed);
    match localizer.localize(evidence, reporter) {
        // The tests ran no line of the project.
        Err(LocateError::NoElements) if !matches!(settings.source, Source::Spectra(_)) => {}
        result => {
            located.localization = Some(result?);
            located.causes = localizer.find_causes(evidence)?;
        }
    }
    Ok(located)
}

fn with_changes(project: Project, root: &Path, changes: &Changes) -> Result<Project> {
    let repository = Repository::around(root);
    match changes {
        Changes::Ignored => {}
        Changes::Since(base) => {
            return Ok(project.with_changes(&repository.changed_lines(base)?, RECENT_CHANGE_ODDS));
        }
        Changes::Recent => {
            for (base, odds) in [("HEAD", RECENT_CHANGE_ODDS), ("HEAD~1", LAST_COMMIT_ODDS)] {
                // An error is ignored, because the project need not be in git or have two commits.
                if let Ok(changes) = repository.changed_lines(base)
                    && project.is_touched_by(&changes)
                {
                    return Ok(project.with_changes(&changes, odds));
                }
            }
        }
    }
    Ok(project)
}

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
