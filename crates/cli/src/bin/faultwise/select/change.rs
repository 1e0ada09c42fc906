//! The options that say what has changed: `--base`, `--changed` and `--branch`.

use std::path::PathBuf;

use faultwise::select::{ChangeSource, Checkout};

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

    pub(super) fn checkout(&self) -> Checkout {
        let changes = match (&self.base, &self.changed) {
            (Some(base), _) => ChangeSource::Base(base.clone()),
            (None, Some(file)) => ChangeSource::File(file.clone()),
            (None, None) => ChangeSource::Unknown,
        };
        Checkout { changes, branch: self.branch.clone() }
    }
}
