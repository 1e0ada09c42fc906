//! Reading the files that list one element name on each line: `spectra` and `faults`.

use std::borrow::Cow;

use faultwise_io::{Line, Lines, ReadError, plain_name};

use super::FormatError;
use crate::spectrum::{MAX_ELEMENTS, check_limit};

const MAX_TOTAL_BYTES: usize = 1 << 30;
/// The characters that spreadsheets put between cells.
const CELL_SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Strings from a file, each with its line number. They share one buffer, since there may be
/// millions.
pub(super) struct StringList {
    pub file: String,
    /// All the strings, concatenated.
    text: String,
    entries: Vec<Entry>,
}

struct Entry {
    /// Where the string ends in the buffer.
    end: u32,
    line: u32,
}

impl StringList {
    pub(super) fn new(file: &str) -> Self {
        Self { file: file.to_owned(), text: String::new(), entries: Vec::new() }
    }

    pub(super) fn push(&mut self, string: &str, line: &Line<'_>) -> Result<(), ReadError> {
        if self.text.len() + string.len() > MAX_TOTAL_BYTES {
            return Err(line.error(FormatError::NamesTooLong));
        }
        self.text.try_reserve(string.len()).map_err(|cause| line.error(cause))?;
        self.entries.try_reserve(1).map_err(|cause| line.error(cause))?;
        self.text.push_str(string);
        let line = line.number.try_into().unwrap_or(u32::MAX);
        self.entries.push(Entry { end: self.text.len() as u32, line });
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns each string with its line number.
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        let mut start = 0;
        self.entries.iter().map(move |entry| {
            let string = &self.text[start..entry.end as usize];
            start = entry.end as usize;
            (string, entry.line.into())
        })
    }
}

/// Reads a name from each line that is not empty. A first line `name` is a header.
///
/// Even `spectra.csv` is not split at commas, because Java names have them and GZoltar does not
/// quote them.
pub(super) fn read_names(mut lines: Lines<'_>) -> Result<StringList, ReadError> {
    let mut names = StringList::new(lines.name());
    let is_csv = plain_name(&names.file).ends_with(".csv");
    let mut is_first = true;
    while let Some(line) = lines.next_line()? {
        let text = line.text()?;
        if text.trim().is_empty() {
            continue;
        }
        if is_csv && is_split_into_columns(text.trim_matches(' ')) {
            return Err(line.error(FormatError::SavedBySpreadsheet));
        }
        let name = if is_csv { unquote(text.trim()) } else { text.trim().into() };
        let is_header = is_first && name.eq_ignore_ascii_case("name");
        is_first = false;
        if !is_header {
            check_limit("names", names.len() + 1, MAX_ELEMENTS)
                .map_err(|cause| line.error(cause))?;
            names.push(&name, &line)?;
        }
    }
    Ok(names)
}

/// If `text` starts with a quoted CSV cell, returns the cell's content and the text after it.
pub(super) fn split_quoted_cell(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix('"')?;
    let mut end = inside.find('"')?;
    // Two quotes in a row stand for one quote within the cell.
    while inside[end + 1..].starts_with('"') {
        end += 2 + inside[end + 2..].find('"')?;
    }
    Some((inside[..end].replace("\"\"", "\""), &inside[end + 1..]))
}

/// Removes the quotes of a `text` that is one quoted CSV cell. Any other text is returned as it is.
pub(super) fn unquote(text: &str) -> Cow<'_, str> {
    match split_quoted_cell(text) {
        Some((cell, "")) => cell.into(),
        _ => text.into(),
    }
}

/// Whether a line of `spectra.csv` shows that a spreadsheet has split the names at their commas.
fn is_split_into_columns(line: &str) -> bool {
    let unpadded = line.trim_end_matches(CELL_SEPARATORS);
    let is_only_padding = unpadded.is_empty();
    let is_padded_header = unpadded.len() < line.len() && unpadded.eq_ignore_ascii_case("name");
    let is_java_signature_with_other_separator = line.contains([';', '\t'])
        && line.contains('#')
        && line.contains("):")
        && !line.contains([',', '/']);
    let has_cell_after_quoted_cell =
        split_quoted_cell(line).is_some_and(|(_, rest)| rest.starts_with(CELL_SEPARATORS));
    is_only_padding
        || is_padded_header
        || is_java_signature_with_other_separator
        || has_cell_after_quoted_cell
}
