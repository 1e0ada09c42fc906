//! Reads a list of the tests that exist.
//!
//! A runner's settings can change what its list command prints. A layout that does not name one test
//! per line is refused, because a plan made from it would not run the real tests.

use std::path::Path;

use faultwise_io::{ReadError, excerpt};

use super::list::ListFile;
use crate::listed::from_node_id;

const HOW_TO_LIST: &str = "list the tests with `cargo nextest list --message-format oneline`, or \
    with `pytest --collect-only --verbosity=-1`, which overrides a -q or -v in addopts";

/// Reads one test per line: names as the test history stores them, or the output of `cargo nextest
/// list --message-format oneline` or `pytest --collect-only -q`.
///
/// # Errors
/// The file cannot be read, has another layout, lists no test or more than 2 million, or shows that
/// pytest could not collect all tests.
pub fn open_test_list(path: impl AsRef<Path>) -> Result<Vec<String>, ReadError> {
    let file = ListFile::open(path.as_ref())?;
    let is_pytest = file.text.lines().any(is_pytest_summary);
    if file.text.lines().any(is_pytest_error) {
        let cause = "pytest could not collect all tests; fix its errors first";
        return Err(ReadError::new(file.name, cause));
    }
    let mut tests = Vec::new();
    let mut previous_line = "";
    for (line, number) in file.text.lines().zip(1..) {
        let text = line.trim();
        // pytest's warnings follow the tests, and may name some of them again.
        if is_pytest && text.starts_with("===") && !tests.is_empty() {
            break;
        }
        if is_other_layout(line, previous_line) {
            let cause = format!("{:?} is not the name of a test; {HOW_TO_LIST}", excerpt(text));
            return Err(ReadError::new(file.name, cause).at_line(number));
        }
        previous_line = line;
        if text.is_empty() || (is_pytest && !text.contains("::")) {
            continue;
        }
        // With `--verbose`, nextest appends details, and also lists the tests that it would skip.
        match text.split_once(" [bin: ") {
            Some((_, details)) if details.ends_with("(skipped)") => {}
            Some((name, _)) => tests.push(name.to_owned()),
            None => tests.push(text.to_owned()),
        }
    }
    if tests.is_empty() {
        return Err(ReadError::new(file.name, format!("it lists no test; {HOW_TO_LIST}")));
    }
    Ok(tests)
}

/// Recognizes a line such as `2/3 tests collected (1 deselected) in 0.01s`.
fn is_pytest_summary(line: &str) -> bool {
    let line = line.trim_matches(['=', ' ']);
    let Some((_, rest)) = line.split_once(' ') else { return false };
    let is_summary =
        ["test collected", "tests collected"].iter().any(|text| rest.starts_with(text));
    is_summary && rest.contains(" in ") && from_node_id(line).is_none()
}

/// Recognizes the lines in which pytest says that it could not collect some tests.
fn is_pytest_error(line: &str) -> bool {
    (is_pytest_summary(line) && line.contains("error"))
        || (line.starts_with('!') && line.contains("during collection"))
        || (line.starts_with('_') && line.contains(" ERROR collecting "))
}

/// Whether `text` is the part of a pytest node ID that names the file.
fn is_pytest_file(text: &str) -> bool {
    !text.contains("::") && from_node_id(&format!("{text}::case")).is_some()
}

/// Returns whether a line shows that the list does not name one test per line.
fn is_other_layout(line: &str, previous_line: &str) -> bool {
    let text = line.trim();
    // Very quiet pytest prints `FILE: COUNT`, and verbose pytest prints a tree.
    let is_count = text
        .rsplit_once(": ")
        .is_some_and(|(file, count)| is_pytest_file(file) && count.parse::<u32>().is_ok());
    let is_tree = ["<Dir ", "<Package ", "<Module "].iter().any(|node| text.starts_with(node));
    // nextest on a terminal and GoogleTest indent the tests below their binary or suite.
    let is_indented = line.starts_with("  ")
        && previous_line.ends_with([':', '.'])
        && !previous_line.contains(' ');
    let is_json = text.starts_with("{\"") || text == "{";
    let is_ctest = text.starts_with("Test project ");
    // A name of the form `suite#case` comes from a JUnit report, and may end in any words.
    let is_libtest = text.ends_with(": test") && !text.contains('#');
    is_count || is_tree || is_indented || is_json || is_ctest || is_libtest
}
