//! What git says has changed.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Why git could not answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Start(io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("git knows no commit {revision:?}; a shallow clone may have to fetch it first")]
    UnknownRevision { revision: String },
    #[error("{revision:?} and HEAD share no commit; a shallow clone has to fetch more history")]
    NoCommonAncestor { revision: String },
}

/// The git repository that holds a folder. It is only read, by running `git`.
#[derive(Clone, Debug)]
pub struct Repository {
    folder: PathBuf,
}

impl Repository {
    /// The repository around `folder`. Whether there is one shows when it is asked something.
    pub fn around(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The full hash of the commit that `revision` names.
    ///
    /// # Errors
    /// There is no git, no repository or no such commit.
    pub fn commit(&self, revision: &str) -> Result<String, GitError> {
        let commit = format!("{revision}^{{commit}}");
        let hash = self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?;
        // `^main` is also accepted, and answered with a negated hash.
        let hash = hash.filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
        hash.ok_or_else(|| GitError::UnknownRevision { revision: revision.into() })
    }

    /// The branch that is checked out, if any.
    ///
    /// # Errors
    /// There is no git or no repository.
    pub fn branch(&self) -> Result<Option<String>, GitError> {
        self.line(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    /// The files that differ between the working tree and the last commit that it shares with
    /// `base`: committed or not, and new ones too unless they are ignored. A renamed file comes
    /// under both names. Paths are sorted, and relative to the repository's root.
    ///
    /// # Errors
    /// As for [`commit`](Self::commit), or `base` shares no history with HEAD.
    pub fn changed_files(&self, base: &str) -> Result<Vec<String>, GitError> {
        let fork = self.line(&["merge-base", &self.commit(base)?, "HEAD"])?;
        let fork = fork.ok_or_else(|| GitError::NoCommonAncestor { revision: base.into() })?;
        let tracked = ["diff", "--name-only", "-z", "--no-renames", "--no-relative", &fork, "--"];
        let new = ["ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/"];
        let mut paths = Vec::new();
        for arguments in [&tracked[..], &new] {
            let listed = self.run(arguments)?.unwrap_or_default();
            paths.extend(listed.split_terminator('\0').map(String::from));
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    fn line(&self, arguments: &[&str]) -> Result<Option<String>, GitError> {
        Ok(self.run(arguments)?.map(|output| output.trim_end().to_owned()))
    }

    /// Git's output, or `None` if it ends with 1, which is how these commands find nothing.
    fn run(&self, arguments: &[&str]) -> Result<Option<String>, GitError> {
        let mut git = Command::new("git");
        git.arg("--no-optional-locks").args(arguments).current_dir(&self.folder);
        let output = git.stdin(Stdio::null()).output().map_err(GitError::Start)?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned())),
            Some(1) if !matches!(arguments[0], "diff" | "ls-files") => Ok(None),
            _ => {
                let message = String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ");
                Err(GitError::Failed { command: arguments[0].into(), message })
            }
        }
    }
}
