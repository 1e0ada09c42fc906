//! Lists with one name to a line.

use std::path::Path;

use faultwise_io::{Input, Line, ReadError};

use crate::Change;
use crate::names::listed::from_node_id;

const MAX_NAMES: usize = 2_000_000;
const MAX_BYTES: usize = 256 << 20;

/// The names of a list.
#[derive(Default)]
struct List {
    names: Vec<String>,
    bytes: usize,
}

impl List {
    fn push(&mut self, name: String, line: &Line<'_>) -> Result<(), ReadError> {
        self.bytes += name.len();
        if self.names.len() == MAX_NAMES || self.bytes > MAX_BYTES {
            return Err(
                line.error("the list is longer than the limit of 2 million names or 256 MiB")
            );
        }
        self.names.extend((!name.is_empty()).then_some(name));
        Ok(())
    }
}

impl Change {
    /// Reads changed paths, one to a line, as `git diff --name-only` prints them, with or without `-z`,
    /// or as `git diff --name-status` or `git status --short` does. They may also be a list on one line.
    ///
    /// # Errors
    /// The file cannot be read, is not text, or has more than 2 million paths or 256 MiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let mut lines = Input::open(path)?.into_lines();
        let (mut list, mut first_line) = (List::default(), List::default());
        while let Some(line) = lines.next_line()? {
            // Zero bytes part the paths of `-z`, but none is empty, as in UTF-16 without its mark.
            let parted = str::from_utf8(line.bytes)
                .ok()
                .filter(|it| !it.starts_with('\0') && !it.contains("\0\0"));
            let entries = parted.map_or_else(|| line.text(), Ok)?.split_terminator('\0');
            for path in entries.flat_map(paths).map(str::trim) {
                if list.names.is_empty() {
                    apart(path)
                        .into_iter()
                        .try_for_each(|it| first_line.push(unquoted(it), &line))?;
                }
                list.push(unquoted(path), &line)?;
            }
        }
        Ok(Self::new(if list.names.len() == 1 { first_line.names } else { list.names }))
    }
}

/// The paths of an entry, without the status that may come before them.
fn paths(entry: &str) -> impl Iterator<Item = &str> {
    let is_status = |code: &str| code.len() == 2 && code.chars().all(|it| " MTADRCU?".contains(it));
    let short = entry.split_at_checked(2).filter(|(code, _)| is_status(code));
    let entry = short.and_then(|(_, rest)| rest.strip_prefix(' ')).unwrap_or(entry).trim();
    // A tab parts the columns of `--name-status`. In a path, git would have escaped it.
    entry.split('\t').skip(entry.contains('\t').into()).flat_map(|paths| paths.split(" -> "))
}

/// The paths of a list on one line, as `echo $FILES` or JSON gives it. Spaces and commas may also lie
/// within one path, but hardly after a file's ending.
fn apart(text: &str) -> Vec<&str> {
    let words = text.split([' ', ',']).map(|word| word.trim_matches(['"', '[', ']']));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let has_ending = |word: &&str| {
        let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
        ending.starts_with(char::is_alphabetic) && ending.chars().all(char::is_alphanumeric)
    };
    let is_list = text.starts_with("[\"") || words.iter().rev().skip(1).any(has_ending);
    if is_list { words } else { vec![text] }
}

/// Undoes the C-style quoting that git gives to unusual paths.
fn unquoted(path: &str) -> String {
    let Some(quoted) = path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return path.into();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Reads tests, one to a line: names from the history, or what `cargo nextest list
/// --message-format oneline` or `pytest --collect-only -q` prints.
///
/// # Errors
/// The file cannot be read, lists no test or more than 2 million, or shows that pytest could not collect them all.
pub fn open_test_list(path: impl AsRef<Path>) -> Result<Vec<String>, ReadError> {
    let (mut lines, mut list) = (Input::open(path)?.into_lines(), List::default());
    while let Some(line) = lines.next_line()? {
        list.push(line.text()?.trim().into(), &line)?;
    }
    let (name, mut tests) = (lines.name(), list.names);
    let summary = tests.last().filter(|line| {
        line.contains(" collected") && line.contains(" in ") && from_node_id(line).is_none()
    });
    if summary.is_some_and(|summary| summary.contains("error")) {
        return Err(ReadError::new(
            name,
            "pytest could not collect all tests; mend its errors first",
        ));
    }
    if summary.is_some() {
        // Warnings follow the tests, and may name some again.
        let is_heading = |line: &String| line.starts_with("===") && from_node_id(line).is_none();
        tests.truncate(tests.iter().position(is_heading).unwrap_or(tests.len()));
        tests.retain(|line| line.contains("::"));
    }
    if tests.is_empty() {
        return Err(ReadError::new(name, "it lists no test; with pytest, use `--collect-only -q`"));
    }
    Ok(tests)
}
