//! gcov's JSON: a document for each data file.

use std::io::{BufReader, Read};
use std::path::PathBuf;

use serde::Deserialize;

use super::{LineNumbers, LineSet};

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

/// Reads what `gcov --json-format --stdout` prints, and hands over each data file's path and the lines
/// that it shows to have run.
///
/// # Errors
/// It is not gcov's JSON, or `found` refused something.
pub fn read_gcov(
    json: impl Read,
    numbers: &mut LineNumbers,
    mut found: impl FnMut(&str, LineSet) -> Result<(), String>,
) -> Result<(), String> {
    for document in
        serde_json::Deserializer::from_reader(BufReader::new(json)).into_iter::<Document>()
    {
        let document = document.map_err(|error| format!("it is not gcov's JSON: {error}"))?;
        let mut covered = LineSet::new();
        for File { file, lines } in document.files {
            let file = numbers.file(&document.current_working_directory.join(file));
            let run = lines.iter().filter(|line| line.count > 0.0);
            covered.extend(run.map(|line| numbers.line(file, line.line_number)));
        }
        found(&document.data_file, covered)?;
    }
    Ok(())
}
