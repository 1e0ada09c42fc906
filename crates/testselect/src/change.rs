//! The change that a build tests.

use std::path::Path;

use crate::{file_kind, paths};

/// The changed files and the branch of a build.
///
/// A change without files, such as the default, counts as unknown. No test is left out for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub(crate) paths: Vec<String>,
    pub(crate) branch: String,
    pub(crate) ambiguous_line: Option<String>,
}

impl Change {
    /// Creates a change to these files. Paths are relative to the repository's root.
    pub fn new(paths: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::default().with_paths(paths)
    }

    /// Adds files that version control does not track. Reports, logs and plans are dropped, because
    /// running the tests leaves such files behind.
    #[must_use]
    pub fn with_untracked(self, paths: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.with_paths(paths.into_iter().filter(|path| !file_kind::is_output(path.as_ref())))
    }

    /// Makes the absolute paths that lie below `root` relative to it.
    #[must_use]
    pub fn relative_to(mut self, root: &Path) -> Self {
        let prefix = paths::normalize(&root.to_string_lossy()) + "/";
        let paths = std::mem::take(&mut self.paths);
        self.with_paths(paths.iter().map(|path| path.strip_prefix(&prefix).unwrap_or(path)))
    }

    /// Sets the branch. A test that fails on a branch is selected in every build of that branch
    /// until it passes on it.
    #[must_use]
    pub fn on_branch(self, branch: impl Into<String>) -> Self {
        Self { branch: branch.into(), ..self }
    }

    /// Returns the changed files, sorted.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// If the change was read from a list, returns the first line that may not be a single path.
    /// No test is left out for such a change.
    pub fn ambiguous_line(&self) -> Option<&str> {
        self.ambiguous_line.as_deref()
    }

    fn with_paths(mut self, paths: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.paths.extend(paths.into_iter().map(|path| paths::normalize(path.as_ref())));
        self.paths.retain(|path| !path.is_empty());
        self.paths.sort_unstable();
        self.paths.dedup();
        self
    }
}
