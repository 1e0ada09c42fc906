//! The files beside the matrix: names of elements, and GZoltar's list of tests.

use faultwise_io::{Line, Lines, ReadError, excerpt};

use super::matrix::Matrix;
use super::{FormatError, layout};
use crate::Outcome;
use crate::spectrum::within_limit;

const MOST_NAME_BYTES: usize = 1 << 30;
/// How many lines above the header `name` of a CSV file are taken for a title.
const MOST_TITLE_LINES: usize = 5;
const MOST_TRACE_BYTES: usize = 64 << 10;
const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// A name on each line. Java names hold commas, and GZoltar does not quote them.
pub(super) struct Names {
    pub file: String,
    pub names: Vec<Box<str>>,
    pub lines: Vec<u64>,
    bytes: usize,
}

impl Names {
    fn new(file: &str) -> Self {
        Self { file: file.to_owned(), names: Vec::new(), lines: Vec::new(), bytes: 0 }
    }

    pub(super) fn read(mut lines: Lines<'_>) -> Result<Self, ReadError> {
        let mut list = Self::new(lines.name());
        // Only a CSV file may have been through a spreadsheet. Any other holds its names as they are.
        let csv = layout::is_csv(&list.file);
        let (title_lines, mut had_header) = (if csv { MOST_TITLE_LINES } else { 0 }, false);
        while let Some(line) = lines.next_line()? {
            let text = line.text()?;
            let name = if csv { unquoted(text) } else { text.trim().into() };
            if !had_header && list.names.len() <= title_lines && name.eq_ignore_ascii_case("name") {
                (list, had_header) = (Self::new(&list.file), true);
            } else if !name.is_empty() {
                list.push(name, &line)?;
            }
        }
        Ok(list)
    }

    fn push(&mut self, name: Box<str>, line: &Line<'_>) -> Result<(), ReadError> {
        within_limit("names", self.names.len() + 1).map_err(|cause| line.error(cause))?;
        self.bytes += name.len();
        if self.bytes > MOST_NAME_BYTES {
            return Err(line.error(FormatError::NamesTooLong));
        }
        self.names.push(name);
        self.lines.push(line.number);
        Ok(())
    }
}

/// A name without what a spreadsheet adds when it cuts the name at its commas and saves the pieces:
/// quotes, and empty cells at the end.
fn unquoted(field: &str) -> Box<str> {
    let field = field.trim().trim_end_matches(SEPARATORS).trim_end();
    let inside = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.map_or_else(
        || field.into(),
        |inside| inside.replace("\",\"", ",").replace("\"\"", "\"").into(),
    )
}

/// `tests.csv`: `name,outcome,runtime,stacktrace`. It is no real CSV, since names and traces hold
/// commas, quotes and line breaks as they come. So a test is a line with a field PASS or FAIL.
pub(super) struct TestList {
    names: Names,
    outcomes: Vec<(Outcome, Box<str>)>,
    /// The first line that is neither a test nor the header. It is blamed only if tests are
    /// missing, since it may be part of a trace.
    stray: Option<ReadError>,
}

impl TestList {
    pub(super) fn read(mut lines: Lines<'_>) -> Result<Self, ReadError> {
        let mut list = Self { names: Names::new(lines.name()), outcomes: Vec::new(), stray: None };
        while let Some(line) = lines.next_line()? {
            let text = String::from_utf8_lossy(line.bytes);
            if let Some((name, outcome, trace)) = split_test(&text) {
                list.names.push(unquoted(name), &line)?;
                // GZoltar and we both write the lines of a trace with tabs between them.
                let trace = if outcome == Outcome::Failed {
                    &trace[..trace.floor_char_boundary(MOST_TRACE_BYTES)]
                } else {
                    ""
                };
                list.outcomes
                    .push((outcome, trace.trim_matches(SEPARATORS).replace('\t', "\n").into()));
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
    pub(super) fn name_rows(mut self, matrix: &mut Matrix) -> Result<(), ReadError> {
        let Names { file, names, lines, .. } = self.names;
        let (rows, tests) = (matrix.runs.tests.len(), names.len());
        if rows != tests {
            return Err(self.stray.filter(|_| tests < rows).unwrap_or_else(|| {
                let cause = FormatError::TestCount { rows, tests, tests_file: file };
                ReadError::new(&matrix.file, cause).at_line(matrix.last_line)
            }));
        }
        for (row, (test, name)) in matrix.runs.tests.iter_mut().zip(names).enumerate() {
            if test.outcome != self.outcomes[row].0 {
                let cause = FormatError::OutcomesDiffer { name: excerpt(&*name), row: row + 1 };
                return Err(ReadError::new(file, cause).at_line(lines[row]));
            }
            (test.name, test.details) = (Some(name), std::mem::take(&mut self.outcomes[row].1));
        }
        Ok(())
    }
}

/// A test's parameters and its trace may hold such a field too. So the first that is followed by a
/// runtime counts, or else the first of all.
fn split_test(line: &str) -> Option<(&str, Outcome, &str)> {
    let splits = line.match_indices(SEPARATORS).filter_map(|(at, _)| {
        let mut fields =
            line[at + 1..].split(SEPARATORS).map(|field| field.trim().trim_matches('"'));
        let field = fields.next()?;
        let outcomes = [("PASS", Outcome::Passed), ("FAIL", Outcome::Failed)];
        let (_, outcome) =
            outcomes.into_iter().find(|(word, _)| field.eq_ignore_ascii_case(word))?;
        let timed = fields.next().is_some_and(|runtime| runtime.parse::<u64>().is_ok());
        let trace = line[at + 1..].splitn(3, SEPARATORS).nth(2).unwrap_or_default();
        Some((timed, (&line[..at], outcome, trace)))
    });
    splits.min_by_key(|(timed, _)| !timed).map(|(_, test)| test)
}
