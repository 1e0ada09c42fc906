//! Reads a list of changed files.
//!
//! A line that could hold several paths is never split by guessing, because a wrong guess could hide
//! a build file or an edited test. Such a line marks the change as ambiguous, and every test runs.

use std::path::Path;

use faultwise_io::{ReadError, excerpt, unquote_git_path};

use super::list::ListFile;
use crate::Change;

impl Change {
    /// Reads changed paths: one per line, a JSON array, or the output of `git diff --name-only`,
    /// `git diff --name-status` or `git status --porcelain`, with or without `-z`.
    ///
    /// A plain line with a space, a comma or another possible separator is one path if that file
    /// exists. Otherwise it is an [`ambiguous_line`](Self::ambiguous_line).
    ///
    /// # Errors
    /// The file cannot be read, is not text, or has more than 2 million lines or 256 MiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let file = ListFile::open(path.as_ref())?;
        let mut list = PathList::default();
        if let Ok(paths) = serde_json::from_str::<Vec<String>>(&file.text) {
            list.tracked = paths;
        } else {
            for line in file.text.lines().filter(|line| !line.trim().is_empty()) {
                list.add_line(line, file.is_nul_separated);
            }
        }
        let change = Self::new(list.tracked).with_untracked(list.untracked);
        Ok(Self { ambiguous_line: list.ambiguous_line, ..change })
    }
}

/// The paths that have been read so far.
#[derive(Default)]
struct PathList {
    tracked: Vec<String>,
    untracked: Vec<String>,
    ambiguous_line: Option<String>,
}

impl PathList {
    /// Adds the paths in one line, in any of the formats that git writes.
    fn add_line(&mut self, line: &str, is_nul_separated: bool) {
        let line = line.trim_end();
        if line.starts_with("## ") || (is_nul_separated && is_diff_status(line)) {
            // This is the header of `git status --branch`, or a field of `--name-status -z`.
            return;
        }
        if let Some((status, paths)) = line.split_once('\t')
            && is_diff_status(status)
        {
            for path in paths.split('\t') {
                let path = self.parse_path(path, true);
                self.tracked.push(path);
            }
        } else if let Some((status, paths)) = split_short_status(line) {
            // Git quotes a path with a space here, unless it separates the entries by NUL.
            for path in paths.split(" -> ") {
                let path = self.parse_path(path, is_nul_separated);
                match status {
                    "??" | "!!" => self.untracked.push(path),
                    _ => self.tracked.push(path),
                }
            }
        } else {
            // The entries of `git status --porcelain=v2` and `git diff --raw` start with other fields.
            let has_fields =
                ["1 ", "2 ", "u ", "? ", ":"].iter().any(|start| line.starts_with(start));
            let path = self.parse_path(line.trim_start(), is_nul_separated && !has_fields);
            self.tracked.push(path);
        }
    }

    /// Unquotes a path, and notes if it is ambiguous. `is_delimited` says that the format of the list
    /// shows where the path ends.
    fn parse_path(&mut self, text: &str, is_delimited: bool) -> String {
        let unquoted = unquote_git_path(text);
        let is_delimited = is_delimited || unquoted.is_some();
        let path = unquoted.unwrap_or_else(|| text.into());
        let is_doubtful =
            path.contains(char::is_control) || (!is_delimited && has_separator(&path));
        if is_doubtful && self.ambiguous_line.is_none() && !Path::new(&path).exists() {
            self.ambiguous_line = Some(excerpt(text));
        }
        path
    }
}

/// Recognizes a status of `git diff --name-status`, such as `M` or `R100`.
fn is_diff_status(text: &str) -> bool {
    text.strip_prefix(['A', 'B', 'C', 'D', 'M', 'R', 'T', 'U', 'X'])
        .is_some_and(|score| score.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Splits a line of `git status --short` into its two status letters and the rest.
fn split_short_status(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_at_checked(2)?;
    let is_status = status != "  " && status.chars().all(|letter| " MTADRCU?!".contains(letter));
    is_status.then_some((status, rest.strip_prefix(' ')?.trim_start()))
}

/// Returns whether `text` has a character that could separate paths, or that marks a glob or a list.
fn has_separator(text: &str) -> bool {
    // The colon of a Windows drive is not a separator.
    let text = match text.split_once(':') {
        Some((drive, rest)) if drive.len() == 1 => rest,
        _ => text,
    };
    // With both kinds of slashes, a `\n` may be a line break that was not expanded.
    let has_escaped_newline = text.contains("\\n") && text.contains('/');
    has_escaped_newline || text.contains(|c: char| c.is_whitespace() || ",;:|\"'*".contains(c))
}
