//! Reading what git prints.

use std::ops::RangeInclusive;

use super::Head;

/// The commit and the branch in `git status --porcelain=v2 -z --branch`, and the files that it lists.
pub(super) fn status(text: &str) -> (Head, Vec<&str>) {
    let (mut head, mut edited) = (Head::default(), Vec::new());
    for entry in text.split_terminator('\0') {
        if let Some(commit) = entry.strip_prefix("# branch.oid ") {
            head.commit = (commit != "(initial)").then(|| commit.into());
        } else if let Some(branch) = entry.strip_prefix("# branch.head ") {
            head.branch = (branch != "(detached)").then(|| branch.into());
        } else if !entry.starts_with('#') {
            // The path comes last, and a file with a conflict has two more fields before it.
            let fields = if entry.starts_with('u') { 11 } else { 9 };
            edited.extend(entry.splitn(fields, ' ').last());
        }
    }
    (head, edited)
}

/// The file and the new lines of each hunk of `git diff -U0 --no-prefix`. A hunk that only deletes has
/// the lines on both sides.
pub(super) fn hunks(diff: &str) -> Vec<(String, RangeInclusive<u32>)> {
    let (mut changes, mut file, mut in_header) = (Vec::new(), String::new(), false);
    for line in diff.lines() {
        if line.starts_with("diff ") {
            in_header = true;
        } else if let Some(name) = line.strip_prefix("+++ ").filter(|_| in_header) {
            (file, in_header) = (unquoted(name.trim_end_matches('\t')), false);
        } else if let Some(new) = line.strip_prefix("@@ ").and_then(|hunk| hunk.split(' ').nth(1)) {
            let (first, count) = new.split_once(',').unwrap_or((new, "1"));
            if let (Ok(first), Ok(count)) = (first.parse::<u32>(), count.parse::<u32>()) {
                let last = first.saturating_add(count.checked_sub(1).unwrap_or(1));
                changes.push((file.clone(), first..=last));
            }
        }
    }
    changes
}

/// Git quotes a path that has a quote, a backslash or a tab in it.
fn unquoted(path: &str) -> String {
    match path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) => {
            let pieces = inside.split(r"\\").map(|piece| piece.replace(r#"\""#, "\""));
            pieces.map(|piece| piece.replace(r"\t", "\t")).collect::<Vec<_>>().join(r"\")
        }
        None => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use faultwise_core::strategies::{damaged, seeded};

    use super::*;

    const STATUS: &str =
        "# branch.oid 12ab\0# branch.head topic\x001 .M N... 100644 100644 100644 1a 2b a b\0";
    const DIFF: &str =
        "diff --git a a\n--- a\n+++ a\n@@ -2 +2,2 @@ fn f\n+++ b\n+c\n@@ -5 +5,0 @@\n-d\n";

    proptest::proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn damaged_output_gives_no_more_than_it_holds(file in damaged([STATUS, DIFF])) {
            let text = String::from_utf8_lossy(&file);
            assert!(status(&text).1.iter().all(|path| text.contains(path)));
            let hunks = hunks(&text);
            assert!(hunks.len() <= text.matches("@@ ").count());
            assert!(hunks.iter().all(|(_, lines)| !lines.is_empty()));
        }
    }
}
