//! The options that say what has changed: `--base`, `--changed` and `--branch`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_runner::{Head, Repository};
use faultwise_testselect::Change;

#[derive(Debug, clap::Args)]
pub(super) struct ChangeOptions {
    /// Take the change from git: everything that differs from the merge base of this revision and
    /// HEAD, committed or not
    #[arg(long, value_name = "REV", conflicts_with = "changed")]
    base: Option<String>,
    /// Take the change from this file: one path per line, a JSON array, or the output of `git diff
    /// --name-status` or `git status --porcelain`
    #[arg(long, value_name = "FILE")]
    pub changed: Option<PathBuf>,
    /// The branch. A test that failed on it runs there until it passes [default: the current branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl ChangeOptions {
    /// Returns whether the user said where to take the change from.
    pub(super) fn is_given(&self) -> bool {
        self.base.is_some() || self.changed.is_some()
    }

    /// Returns the state of the checkout, which is empty outside a repository, and the change.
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

    /// Reads the changed files from git or from `--changed`. Without either, the change is empty.
    fn read_paths(&self) -> Result<Change> {
        if let Some(base) = &self.base {
            let mut files =
                Repository::around(".").changed_files(base).context("--base cannot be used")?;
            files.tracked.retain(|path| !path.contains(".faultwise/"));
            Ok(Change::new(files.tracked).with_untracked(files.untracked))
        } else if let Some(file) = &self.changed {
            Ok(Change::open(file)?.relative_to(&std::env::current_dir()?))
        } else {
            Ok(Change::default())
        }
    }
}
