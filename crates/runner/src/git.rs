//! Asks git what has changed.
//!
//! Git has several settings that hide changes from `git diff`. A missed change can make a caller
//! skip a test, so the commands here override those settings.

mod output;

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// Shows a changed submodule whatever `diff.ignoreSubmodules` and `submodule.NAME.ignore` say. Only
/// untracked files inside a submodule are ignored, as they are by default.
const SHOW_SUBMODULES: &str = "--ignore-submodules=untracked";
/// The number of paths in one command, which keeps it below the length limit of Windows.
const MAX_PATH_ARGUMENTS: usize = 100;

/// The reason why git could not answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum GitError {
    #[error("cannot run git")]
    Start(#[source] io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("git knows no commit {revision:?}; a shallow clone may have to fetch it first")]
    UnknownRevision { revision: String },
    #[error("{revision:?} and HEAD share no commit; a shallow clone has to fetch more history")]
    NoCommonAncestor { revision: String },
}

/// The state of the checkout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Head {
    /// The commit's full hash, unless there is no commit yet.
    pub commit: Option<String>,
    /// The branch, if any.
    pub branch: Option<String>,
    /// The tracked files that differ from the commit, as absolute paths.
    pub edited: Vec<PathBuf>,
}

/// The files that differ from a commit. Paths are sorted, and relative to the repository's root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangedFiles {
    /// Added, edited and deleted files. A renamed file is listed under both names.
    pub tracked: Vec<String>,
    /// Files that git neither tracks nor ignores.
    pub untracked: Vec<String>,
}

/// The git repository that contains a folder. It is only read, by running `git`.
#[derive(Clone, Debug)]
pub struct Repository {
    folder: PathBuf,
}

impl Repository {
    /// Refers to the repository that contains `folder`. The other methods fail if there is none.
    pub fn around(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Returns the full hash of the commit that `revision` names.
    ///
    /// # Errors
    /// Git, the repository or the commit does not exist.
    pub fn commit(&self, revision: &str) -> Result<String, GitError> {
        let commit = format!("{revision}^{{commit}}");
        let output =
            self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?;
        let hash = output.trim_end();
        // Git also accepts `^main`, and prints a negated hash for it.
        if hash.is_empty() || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(GitError::UnknownRevision { revision: revision.into() });
        }
        Ok(hash.into())
    }

    /// Returns the path of the folder from the top of the repository. It is empty or ends in `/`.
    ///
    /// # Errors
    /// Git or the repository does not exist.
    pub fn prefix(&self) -> Result<String, GitError> {
        Ok(self.run(&["rev-parse", "--show-prefix"])?.trim_end_matches('\n').into())
    }

    /// Returns the state of the checkout.
    ///
    /// # Errors
    /// Git or the repository does not exist.
    pub fn head(&self) -> Result<Head, GitError> {
        let text = self.run(&[
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=no",
            SHOW_SUBMODULES,
        ])?;
        let status = output::parse_status(&text);
        let mut edited = Vec::new();
        if !status.edited.is_empty() {
            let root = self.root()?;
            edited.extend(status.edited.iter().map(|path| root.join(path)));
        }
        Ok(Head {
            commit: status.commit.map(String::from),
            branch: status.branch.map(String::from),
            edited,
        })
    }

    /// Returns the files that differ between the working tree and the merge base of `base` and HEAD,
    /// whether the changes are committed or not.
    ///
    /// # Errors
    /// As for [`commit`](Self::commit), or `base` shares no history with HEAD.
    pub fn changed_files(&self, base: &str) -> Result<ChangedFiles, GitError> {
        // This process runs while the other one computes the diff.
        let listing = self.spawn(&[
            "ls-files",
            "-z",
            "-v",
            "--stage",
            "--others",
            "--exclude-standard",
            "--full-name",
            ":/",
        ])?;
        let diff = self.diff_names(base);
        let listing = wait_for_output(listing, "ls-files");

        let mut tracked: Vec<String> = diff?.split_terminator('\0').map(String::from).collect();
        let listing = listing?;
        let files = output::parse_file_list(&listing);
        tracked.extend(self.edited_among(&files.unchecked)?);
        tracked.sort_unstable();
        tracked.dedup();
        let mut untracked: Vec<String> = files.untracked.into_iter().map(String::from).collect();
        untracked.sort_unstable();
        Ok(ChangedFiles { tracked, untracked })
    }

    /// Returns the lines of the working tree that differ from the merge base of `base` and HEAD, with
    /// their files. Deleted lines count as a change of their two neighbours, and an untracked file
    /// has the range `1..=u32::MAX`. Only files below the folder count, and paths are relative to it.
    ///
    /// # Errors
    /// As for [`changed_files`](Self::changed_files).
    pub fn changed_lines(
        &self,
        base: &str,
    ) -> Result<Vec<(String, RangeInclusive<u32>)>, GitError> {
        let diff = self.run(&[
            "diff",
            "-U0",
            "--inter-hunk-context=0",
            "--relative",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--no-prefix",
            "-M",
            &self.merge_base(base)?,
            "--",
        ])?;
        let mut changes = output::parse_hunks(&diff);
        let untracked = self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        changes.extend(untracked.split_terminator('\0').map(|file| (file.into(), 1..=u32::MAX)));
        Ok(changes)
    }

    /// Returns the paths that differ from the merge base, separated by NUL.
    fn diff_names(&self, base: &str) -> Result<String, GitError> {
        let diff = |revision: &[&str]| {
            let command =
                ["diff", "--name-only", "-z", "--no-renames", "--no-relative", SHOW_SUBMODULES];
            self.run(&[&command, revision, &["--"]].concat())
        };
        // `--merge-base` saves two processes. It fails if git is old, or if there is not exactly one
        // merge base.
        let is_single_revision = !base.starts_with(['-', '^']) && !base.contains("..");
        if is_single_revision
            && let Ok(names) = diff(&["--merge-base", &format!("{base}^{{commit}}")])
        {
            return Ok(names);
        }
        diff(&[&self.merge_base(base)?])
    }

    /// Compares files that `git diff` does not look at with the index, and returns those that differ.
    fn edited_among(&self, files: &[output::UncheckedFile<'_>]) -> Result<Vec<String>, GitError> {
        let mut edited = Vec::new();
        if files.is_empty() {
            return Ok(edited);
        }
        let root = Self::around(self.root()?);
        let mut present = Vec::new();
        for file in files {
            match root.folder.join(file.path).symlink_metadata() {
                Ok(metadata) if metadata.is_file() => present.push(file),
                // A sparse checkout leaves out the files that are marked skip-worktree.
                Err(_) if !file.is_skip_worktree => edited.push(file.path.into()),
                _ => {}
            }
        }
        for chunk in present.chunks(MAX_PATH_ARGUMENTS) {
            let mut command = vec!["hash-object", "--"];
            command.extend(chunk.iter().map(|file| file.path));
            for (file, hash) in chunk.iter().zip(root.run(&command)?.lines()) {
                if hash != file.hash {
                    edited.push(file.path.into());
                }
            }
        }
        Ok(edited)
    }

    fn root(&self) -> Result<PathBuf, GitError> {
        Ok(self.run(&["rev-parse", "--show-toplevel"])?.trim_end().into())
    }

    fn merge_base(&self, base: &str) -> Result<String, GitError> {
        match self.run(&["merge-base", &self.commit(base)?, "HEAD"])?.trim_end() {
            "" => Err(GitError::NoCommonAncestor { revision: base.into() }),
            hash => Ok(hash.into()),
        }
    }

    fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        wait_for_output(self.spawn(arguments)?, arguments[0])
    }

    fn spawn(&self, arguments: &[&str]) -> Result<Child, GitError> {
        Command::new("git")
            .args(["--no-optional-locks", "-c", "core.quotePath=false"])
            .args(arguments)
            // With this variable, the pathspec `:/` would match no file.
            .env_remove("GIT_LITERAL_PATHSPECS")
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(GitError::Start)
    }
}

/// Waits for git and returns its standard output.
fn wait_for_output(git: Child, command: &str) -> Result<String, GitError> {
    let output = git.wait_with_output().map_err(GitError::Start)?;
    match output.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        // These two commands exit with 1 when they find nothing.
        Some(1) if matches!(command, "rev-parse" | "merge-base") => Ok(String::new()),
        _ => {
            let message = String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ");
            Err(GitError::Failed { command: command.into(), message })
        }
    }
}
