//! Reads gcov's JSON output, which has one document for each data (`.gcda`) file.

use std::path::PathBuf;

use serde::Deserialize;

use super::limits::{number_file, number_line};
use super::{LineNumbers, LineSet, json};
use crate::{Input, ReadError, excerpt};

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    current_working_directory: PathBuf,
    #[serde(default)]
    data_file: String,
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    file: PathBuf,
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    line_number: u32,
    count: f64,
}

/// Reads what `gcov --json-format --stdout` prints, and calls `on_test` with the path of each data
/// file and the lines that ran according to it.
///
/// # Errors
/// It is not gcov's JSON, has more than 1 GiB, nests over 100 deep, or `on_test` returns an error.
pub fn read_gcov(
    input: Input<'_>,
    numbers: &mut LineNumbers,
    mut on_test: impl FnMut(&str, LineSet) -> Result<(), String>,
) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let text = json::read_text(input)?;
    let mut add = |document: Document| {
        let mut covered = LineSet::new();
        for File { file, lines } in document.files {
            let file = number_file(numbers, &document.current_working_directory.join(file))?;
            for line in lines.iter().filter(|line| line.count > 0.0) {
                covered.insert(number_line(numbers, file, line.line_number)?);
            }
        }
        on_test(&document.data_file, covered)
    };
    for document in serde_json::Deserializer::from_str(&text).into_iter() {
        let document = document.map_err(|error| {
            let cause = format!("it is not gcov's JSON: {}", excerpt(error.to_string()));
            ReadError::new(&name, cause).at_line(error.line() as u64)
        })?;
        add(document).map_err(|cause| ReadError::new(&name, cause))?;
    }
    Ok(())
}
