//! What git says has changed.

mod output;

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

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

/// What is checked out.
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

    /// What is checked out.
    ///
    /// # Errors
    /// There is no git or no repository.
    pub fn head(&self) -> Result<Head, GitError> {
        let options = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uno";
        let status = self.run(&options.split(' ').collect::<Vec<_>>())?.unwrap_or_default();
        let (mut head, edited) = output::status(&status);
        if !edited.is_empty() {
            let root =
                PathBuf::from(self.line(&["rev-parse", "--show-toplevel"])?.unwrap_or_default());
            head.edited = edited.iter().map(|path| root.join(path)).collect();
        }
        Ok(head)
    }

    /// The files that differ between the working tree and the last commit that it shares with
    /// `base`: committed or not, and new ones too unless they are ignored. A renamed file comes
    /// under both names. Paths are sorted, and relative to the repository's root.
    ///
    /// # Errors
    /// As for [`commit`](Self::commit), or `base` shares no history with HEAD.
    pub fn changed_files(&self, base: &str) -> Result<Vec<String>, GitError> {
        let diff = |since: &[&str]| {
            let options = ["diff", "--name-only", "-z", "--no-renames", "--no-relative"];
            self.run(&[&options, since, &["--"]].concat())
        };
        // One process does for three, unless git is old, or the history has several forks or none.
        let is_plain = !base.starts_with(['-', '^']) && !base.contains("..");
        let at_once = || diff(&["--merge-base", &format!("{base}^{{commit}}")]).ok();
        let new = ["ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/"];
        let listing = self.start(&new)?;
        let tracked =
            is_plain.then(at_once).flatten().map_or_else(|| diff(&[&self.fork(base)?]), Ok);
        let new = finish(listing, "ls-files");
        let listed = [tracked?, new?].map(Option::unwrap_or_default);
        let mut paths: Vec<String> = listed
            .iter()
            .flat_map(|paths| paths.split_terminator('\0'))
            .map(String::from)
            .collect();
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    /// The lines of the working tree that differ from the last commit that it shares with `base`, by
    /// file. Deleted lines count as a change of their two neighbours, and a new file has all lines
    /// that there can be. Only files below the folder count, and paths are relative to it.
    ///
    /// # Errors
    /// As for [`changed_files`](Self::changed_files).
    pub fn changed_lines(
        &self,
        base: &str,
    ) -> Result<Vec<(String, RangeInclusive<u32>)>, GitError> {
        let options = [
            "-U0",
            "--inter-hunk-context=0",
            "--relative",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--no-prefix",
            "-M",
        ];
        let diff = self
            .run(&[&["diff"], &options[..], &[&self.fork(base)?, "--"]].concat())?
            .unwrap_or_default();
        let mut changes = output::hunks(&diff);
        let new =
            self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?.unwrap_or_default();
        changes.extend(new.split_terminator('\0').map(|file| (file.to_owned(), 1..=u32::MAX)));
        Ok(changes)
    }

    fn fork(&self, base: &str) -> Result<String, GitError> {
        let fork = self.line(&["merge-base", &self.commit(base)?, "HEAD"])?;
        fork.ok_or_else(|| GitError::NoCommonAncestor { revision: base.into() })
    }

    fn line(&self, arguments: &[&str]) -> Result<Option<String>, GitError> {
        Ok(self.run(arguments)?.map(|output| output.trim_end().to_owned()))
    }

    fn run(&self, arguments: &[&str]) -> Result<Option<String>, GitError> {
        finish(self.start(arguments)?, arguments[0])
    }

    fn start(&self, arguments: &[&str]) -> Result<Child, GitError> {
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "-c", "core.quotePath=false"]).args(arguments);
        git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        git.current_dir(&self.folder).spawn().map_err(GitError::Start)
    }
}

/// Git's output, or `None` if it ends with 1, which is how these commands find nothing.
fn finish(git: Child, command: &str) -> Result<Option<String>, GitError> {
    let output = git.wait_with_output().map_err(GitError::Start)?;
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned())),
        Some(1) if !matches!(command, "diff" | "ls-files") => Ok(None),
        _ => {
            let message = String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ");
            Err(GitError::Failed { command: command.into(), message })
        }
    }
}
