//! Lists with one name to a line.

use std::path::Path;

use faultwise_io::{Input, ReadError};

use crate::Change;
use crate::names::listed::from_node_id;

/// Reads changed paths, one to a line, as `git diff --name-only` prints them, with or without `-z`.
///
/// # Errors
/// The file cannot be read, or is not text.
pub fn read_change(path: impl AsRef<Path>) -> Result<Change, ReadError> {
    let text = Input::open(path)?.into_text()?;
    // A tab parts the columns of `--name-status`. In a path, git would have escaped it.
    let lines = text.split(['\n', '\r', '\0']).map(str::trim);
    let paths = lines.flat_map(|line| line.split('\t').skip(line.contains('\t').into()));
    Ok(Change::new(paths.map(unquoted)))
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
/// The file cannot be read, lists no test, or shows that pytest could not collect them all.
pub fn read_test_list(path: impl AsRef<Path>) -> Result<Vec<String>, ReadError> {
    let input = Input::open(path)?;
    let name = input.name().to_owned();
    let text = input.into_text()?;
    let lines = || text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    let summary = lines().rfind(|line| !line.is_empty()).filter(|line| {
        line.contains(" collected") && line.contains(" in ") && from_node_id(line).is_none()
    });
    if summary.is_some_and(|summary| summary.contains("error")) {
        return Err(ReadError::new(
            name,
            "pytest could not collect all tests; mend its errors first",
        ));
    }
    let tests: Vec<String> = match summary {
        // Warnings follow the tests, and may name some again.
        Some(_) => {
            let listed =
                lines().take_while(|line| !line.starts_with("===") || from_node_id(line).is_some());
            listed.filter(|line| line.contains("::")).map(String::from).collect()
        }
        None => lines().filter(|line| !line.is_empty()).map(String::from).collect(),
    };
    if tests.is_empty() {
        return Err(ReadError::new(name, "it lists no test; with pytest, use `--collect-only -q`"));
    }
    Ok(tests)
}
