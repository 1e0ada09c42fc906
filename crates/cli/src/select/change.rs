//! Finds out what has changed.

use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_runner::{Head, Repository};
use faultwise_testselect::Change;

/// Where the list of changed files comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ChangeSource {
    /// Nowhere, so the change is unknown.
    #[default]
    Unknown,
    /// Git: all that differs from the merge base of this revision and HEAD, committed or not.
    Base(String),
    /// A file with one path on each line, a JSON array, or the output of git.
    File(PathBuf),
}

/// The state of the code in the current folder.
#[derive(Clone, Debug, Default)]
pub struct Checkout {
    /// Where the changed files come from.
    pub changes: ChangeSource,
    /// The branch. By default it is the one that git has checked out.
    pub branch: Option<String>,
}

impl Checkout {
    /// Returns the state in git, which is empty outside a repository, and the change.
    pub(super) fn read(&self) -> Result<(Head, Change)> {
        // A small job spends most of its time waiting for git, so git's processes run in parallel.
        let (head, change) = std::thread::scope(|scope| {
            let head = scope.spawn(|| Repository::around(".").head().unwrap_or_default());
            let change = self.read_paths();
            (head.join().unwrap_or_default(), change)
        });
        let branch = self.branch.clone().or_else(|| head.branch.clone()).unwrap_or_default();
        Ok((head, change?.on_branch(branch)))
    }

    /// The file that lists the changes, if there is one.
    pub(super) fn list(&self) -> Option<&PathBuf> {
        if let ChangeSource::File(path) = &self.changes { Some(path) } else { None }
    }

    fn read_paths(&self) -> Result<Change> {
        match &self.changes {
            ChangeSource::Unknown => Ok(Change::default()),
            ChangeSource::Base(base) => {
                let mut files =
                    Repository::around(".").changed_files(base).context("--base cannot be used")?;
                files.tracked.retain(|path| !path.contains(".faultwise/"));
                Ok(Change::new(files.tracked).with_untracked(files.untracked))
            }
            ChangeSource::File(file) => {
                Ok(Change::open(file)?.relative_to(&std::env::current_dir()?))
            }
        }
    }
}
