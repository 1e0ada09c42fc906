//! The files beside the matrix: names of elements, and GZoltar's list of tests.

use std::borrow::Cow;

use faultwise_io::{Line, Lines, ReadError, excerpt, unguarded};

use super::matrix::Matrix;
use super::{FormatError, layout};
use crate::Outcome;
use crate::spectrum::{MAX_ELEMENTS, MAX_TESTS, within_limit};

const MAX_NAME_BYTES: usize = 1 << 30;
const MAX_TRACE_BYTES: usize = 64 << 10;
const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// A name on each line. Java names hold commas, and GZoltar does not quote them.
pub(super) struct Names {
    pub file: String,
    /// The names, end to end.
    text: String,
    /// Where each name ends in `text`, and its line.
    ends: Vec<(u32, u32)>,
}

impl Names {
    fn new(file: &str) -> Self {
        Self { file: file.to_owned(), text: String::new(), ends: Vec::new() }
    }

    pub(super) fn read(mut lines: Lines<'_>) -> Result<Self, ReadError> {
        let mut list = Self::new(lines.name());
        let is_csv = layout::is_csv(&list.file);
        let mut is_first = true;
        while let Some(line) = lines.next_line()? {
            let untrimmed = line.text()?;
            let text = untrimmed.trim();
            if text.is_empty() {
                continue;
            }
            let name = if is_csv { unquote(text) } else { text.into() };
            if is_csv && is_split_into_columns(untrimmed.trim_matches(' ')) {
                return Err(line.error(FormatError::SavedBySpreadsheet));
            }
            let is_header = is_first && name.eq_ignore_ascii_case("name");
            is_first = false;
            if !is_header {
                within_limit("names", list.len() + 1, MAX_ELEMENTS)
                    .map_err(|cause| line.error(cause))?;
                list.push(&name, &line)?;
            }
        }
        Ok(list)
    }

    fn push(&mut self, name: &str, line: &Line<'_>) -> Result<(), ReadError> {
        if self.text.len() + name.len() > MAX_NAME_BYTES {
            return Err(line.error(FormatError::NamesTooLong));
        }
        let room = self.text.try_reserve(name.len()).and(self.ends.try_reserve(1));
        room.map_err(|cause| line.error(cause))?;
        self.text.push_str(name);
        self.ends.push((self.text.len() as u32, line.number.try_into().unwrap_or(u32::MAX)));
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Each name, with its line.
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        let mut start = 0;
        self.ends.iter().map(move |&(end, line)| {
            (&self.text[std::mem::replace(&mut start, end as usize)..end as usize], line.into())
        })
    }
}

/// The cell in quotes that `text` starts with, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix('"')?;
    let mut end = inside.find('"')?;
    while inside[end + 1..].starts_with('"') {
        end += 2 + inside[end + 2..].find('"')?;
    }
    Some((inside[..end].replace("\"\"", "\""), &inside[end + 1..]))
}

/// Removes the quotes of a `text` that is one quoted CSV cell. Any other text is returned as it is.
fn unquote(text: &str) -> Cow<'_, str> {
    match quoted(text) {
        Some((cell, "")) => cell.into(),
        _ => text.into(),
    }
}

/// Whether a line of `spectra.csv` shows that a spreadsheet has split the names at their commas: it
/// is padded with empty cells, a Java signature has another separator, or a quoted cell is followed by
/// another.
fn is_split_into_columns(line: &str) -> bool {
    let unpadded = line.trim_end_matches(SEPARATORS);
    let is_padded_header = unpadded.len() < line.len() && unpadded.eq_ignore_ascii_case("name");
    let is_java_method = line.contains('#') && line.contains("):") && !line.contains([',', '/']);
    is_padded_header
        || (is_java_method && line.contains([';', '\t']))
        || unpadded.is_empty()
        || quoted(line).is_some_and(|(_, rest)| rest.starts_with(SEPARATORS))
}

/// `tests.csv`: `name,outcome,runtime,stacktrace`. It is no real CSV, since names and traces hold
/// commas, quotes and line breaks as they come. So a test is a line with a field PASS or FAIL.
pub(super) struct TestList {
    names: Names,
    traces: Names,
    outcomes: Vec<Outcome>,
    /// The first line that is neither a test nor the header. It is blamed only if tests are
    /// missing, since it may be part of a trace.
    stray: Option<ReadError>,
}

impl TestList {
    pub(super) fn read(mut lines: Lines<'_>) -> Result<Self, ReadError> {
        let [names, traces] = [(); 2].map(|()| Names::new(lines.name()));
        let mut list = Self { names, traces, outcomes: Vec::new(), stray: None };
        while let Some(line) = lines.next_line()? {
            let text = String::from_utf8_lossy(line.bytes);
            if let Some((name, outcome, trace)) = split_test(text.trim()) {
                within_limit("tests", list.outcomes.len() + 1, MAX_TESTS)
                    .map_err(|cause| line.error(cause))?;
                list.names.push(&unguarded(&name), &line)?;
                let trace = unquote(if outcome == Outcome::Failed { trace.trim() } else { "" });
                let trace = unguarded(&trace);
                // GZoltar and we both write the lines of a trace with tabs between them.
                let trace = trace[..trace.floor_char_boundary(MAX_TRACE_BYTES)].replace('\t', "\n");
                list.traces.push(&trace, &line)?;
                list.outcomes.push(outcome);
            } else if list.stray.is_none()
                && !text.trim().is_empty()
                && !(list.outcomes.is_empty() && text.to_ascii_lowercase().contains("outcome"))
            {
                list.stray = Some(line.error(FormatError::TestOutcome { found: excerpt(&*text) }));
            }
        }
        Ok(list)
    }

    /// Gives each row its name. This also finds a matrix that was cut off between two rows.
    pub(super) fn name_rows(self, matrix: &mut Matrix) -> Result<(), ReadError> {
        let (rows, tests, file) = (matrix.runs.tests.len(), self.names.len(), &self.names.file);
        if rows != tests {
            return Err(self.stray.filter(|_| tests < rows).unwrap_or_else(|| {
                let cause = FormatError::TestCount { rows, tests, tests_file: file.clone() };
                ReadError::new(&matrix.file, cause).at_line(matrix.last_line)
            }));
        }
        let listed = self.names.iter().zip(self.traces.iter());
        for (row, (test, ((name, line), (trace, _)))) in
            matrix.runs.tests.iter_mut().zip(listed).enumerate()
        {
            if test.outcome != self.outcomes[row] {
                let cause = FormatError::OutcomesDiffer { name: excerpt(name), row: row + 1 };
                return Err(ReadError::new(file, cause).at_line(line));
            }
            (test.name, test.details) = (Some(name.into()), trace.into());
        }
        Ok(())
    }
}

/// A test's parameters and its trace may hold such a field too. So the first that is followed by a
/// runtime counts, or else the first of all.
fn split_test(line: &str) -> Option<(Cow<'_, str>, Outcome, &str)> {
    let in_name = quoted(line).map_or(0, |(_, after)| line.len() - after.len());
    let mut splits =
        line.match_indices(',').filter(|&(at, _)| at >= in_name).filter_map(|(at, _)| {
            let mut fields = line[at + 1..].split(',').map(|field| field.trim().trim_matches('"'));
            let field = fields.next()?;
            let outcomes = [("PASS", Outcome::Passed), ("FAIL", Outcome::Failed)];
            let (_, outcome) =
                outcomes.into_iter().find(|(word, _)| field.eq_ignore_ascii_case(word))?;
            let timed = fields.next().is_some_and(|runtime| runtime.parse::<f64>().is_ok());
            let trace = line[at + 1..].splitn(3, ',').nth(2).unwrap_or_default();
            Some((timed, at, outcome, trace))
        });
    let first = splits.next()?;
    let (_, at, outcome, trace) =
        [first].into_iter().chain(splits).find(|split| split.0).unwrap_or(first);
    Some((unquote(line[..at].trim_end()), outcome, trace))
}
