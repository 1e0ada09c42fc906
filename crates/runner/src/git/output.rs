//! Parses the output of git commands.

use std::ops::RangeInclusive;

use faultwise_io::unquote_git_path;

/// The output of `git status --porcelain=v2 -z --branch`.
#[derive(Default)]
pub(super) struct Status<'a> {
    pub commit: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub edited: Vec<&'a str>,
}

pub(super) fn parse_status(text: &str) -> Status<'_> {
    let mut status = Status::default();
    for entry in text.split_terminator('\0') {
        if let Some(commit) = entry.strip_prefix("# branch.oid ") {
            status.commit = (commit != "(initial)").then_some(commit);
        } else if let Some(branch) = entry.strip_prefix("# branch.head ") {
            status.branch = (branch != "(detached)").then_some(branch);
        } else if !entry.starts_with('#') {
            // The path is the last field. A file with a merge conflict has two more fields.
            let field_count = if entry.starts_with('u') { 11 } else { 9 };
            if let Some(path) = entry.splitn(field_count, ' ').last() {
                status.edited.push(path);
            }
        }
    }
    status
}

/// The relevant entries of `git ls-files -z -v --stage --others`.
#[derive(Default)]
pub(super) struct FileList<'a> {
    pub untracked: Vec<&'a str>,
    pub unchecked: Vec<UncheckedFile<'a>>,
}

/// A file that is marked assume-unchanged or skip-worktree, so that git does not check it for edits.
pub(super) struct UncheckedFile<'a> {
    pub path: &'a str,
    /// The hash of its content in the index.
    pub hash: &'a str,
    pub is_skip_worktree: bool,
}

pub(super) fn parse_file_list(text: &str) -> FileList<'_> {
    let mut list = FileList::default();
    for entry in text.split_terminator('\0') {
        match entry.split_once(' ') {
            Some(("?", path)) => list.untracked.push(path),
            // A tag in lower case means assume-unchanged. The rest is `MODE HASH STAGE<tab>PATH`.
            Some((tag @ ("h" | "s" | "S"), rest)) => {
                if let Some((fields, path)) = rest.split_once('\t')
                    && let Some(hash) = fields.split(' ').nth(1)
                {
                    list.unchecked.push(UncheckedFile { path, hash, is_skip_worktree: tag != "h" });
                }
            }
            _ => {}
        }
    }
    list
}

/// Returns the file and the new lines of each hunk of `git diff -U0 --no-prefix`. For a hunk that
/// only deletes, it returns the line before and the line after.
pub(super) fn parse_hunks(diff: &str) -> Vec<(String, RangeInclusive<u32>)> {
    let mut hunks = Vec::new();
    let mut file = String::new();
    let mut in_header = false;
    for line in diff.lines() {
        if line.starts_with("diff ") {
            in_header = true;
        } else if in_header && let Some(name) = line.strip_prefix("+++ ") {
            let name = name.trim_end_matches('\t');
            file = unquote_git_path(name).unwrap_or_else(|| name.into());
            in_header = false;
        } else if let Some(lines) = new_lines_of_hunk(line) {
            hunks.push((file.clone(), lines));
        }
    }
    hunks
}

/// Parses a hunk header such as `@@ -2 +2,3 @@`.
fn new_lines_of_hunk(header: &str) -> Option<RangeInclusive<u32>> {
    let range = header.strip_prefix("@@ ")?.split(' ').nth(1)?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: u32 = first.parse().ok()?;
    match count.parse::<u32>().ok()? {
        0 => Some(first..=first.saturating_add(1)),
        count => Some(first..=first.saturating_add(count - 1)),
    }
}

#[cfg(test)]
mod tests {
    use faultwise_core::strategies::{damaged, seeded};

    use super::*;

    const STATUS: &str =
        "# branch.oid 12ab\0# branch.head topic\x001 .M N... 100644 100644 100644 1a 2b a b\0";
    const FILES: &str = "? new\0H 100644 1a 0\ta\0h 100644 2b 0\tb c\0";
    const DIFF: &str =
        "diff --git a a\n--- a\n+++ a\n@@ -2 +2,2 @@ fn f\n+++ b\n+c\n@@ -5 +5,0 @@\n-d\n";

    proptest::proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn damaged_output_gives_only_what_it_contains(file in damaged([STATUS, FILES, DIFF])) {
            let text = String::from_utf8_lossy(&file);
            assert!(parse_status(&text).edited.iter().all(|path| text.contains(path)));
            assert!(parse_file_list(&text).unchecked.len() <= text.matches('\t').count());
            let hunks = parse_hunks(&text);
            assert!(hunks.len() <= text.matches("@@ ").count());
            assert!(hunks.iter().all(|(_, lines)| !lines.is_empty()));
        }
    }
}
