//! Reads gcov's JSON output, which has one document for each data (`.gcda`) file.

use std::path::PathBuf;

use serde::Deserialize;

use super::{LineNumbers, LineSet};
use crate::text::count_line_endings;
use crate::{Input, ReadError, excerpt};

const MAX_DEPTH: usize = 100;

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

/// Reads what `gcov --json-format --stdout` prints, and calls `found` with the path of each data
/// file and the lines that ran according to it.
///
/// # Errors
/// It is not gcov's JSON, has more than 1 GiB, nests over 100 deep, or `found` returns an error.
pub fn read_gcov(
    input: Input<'_>,
    numbers: &mut LineNumbers,
    mut found: impl FnMut(&str, LineSet) -> Result<(), String>,
) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let text = input.into_text()?;
    if let Some(at) = too_deep(text.as_bytes()) {
        let cause = format!("it nests deeper than the limit of {MAX_DEPTH}");
        return Err(
            ReadError::new(name, cause).at_line(count_line_endings(&text.as_bytes()[..at]) + 1)
        );
    }
    let mut take = |document: Document| {
        let mut covered = LineSet::new();
        for File { file, lines } in document.files {
            let file = numbers.file_named(&document.current_working_directory.join(file))?;
            for line in lines.iter().filter(|line| line.count > 0.0) {
                covered.insert(numbers.line_within_limit(file, line.line_number)?);
            }
        }
        found(&document.data_file, covered)
    };
    for document in serde_json::Deserializer::from_str(&text).into_iter() {
        let document = document.map_err(|error| {
            let cause = format!("it is not gcov's JSON: {}", excerpt(error.to_string()));
            ReadError::new(&name, cause).at_line(error.line() as u64)
        })?;
        take(document).map_err(|cause| ReadError::new(&name, cause))?;
    }
    Ok(())
}

/// Returns the offset at which `json` first nests deeper than [`MAX_DEPTH`]. serde's own limit does
/// not apply within the fields that it skips.
fn too_deep(json: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(byte) = json.get(at) {
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return Some(at),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => loop {
                at += 1 + memchr::memchr2(b'"', b'\\', json.get(at + 1..)?)?;
                if json[at] == b'"' {
                    break;
                }
                at += 1;
            },
            _ => {}
        }
        at += 1;
    }
    None
}
