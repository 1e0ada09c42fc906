//! The files beside the matrix: names of elements, and GZoltar's list of tests.

use std::borrow::Cow;

use faultwise_io::{Line, Lines, ReadError, excerpt, unguarded};

use super::matrix::Matrix;
use super::{FormatError, layout};
use crate::Outcome;
use crate::spectrum::{MAX_ELEMENTS, MAX_TESTS, within_limit};

const MAX_NAME_BYTES: usize = 1 << 30;
/// How many lines above the header `name` of a CSV file are taken for a title.
const MAX_TITLE_LINES: usize = 5;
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
        // Only a CSV file may have been through a spreadsheet. Any other holds its names as they are.
        let csv = layout::is_csv(&list.file);
        let (title_lines, mut had_header) = (if csv { MAX_TITLE_LINES } else { 0 }, false);
        // A spreadsheet that cut the names at their commas has padded the header with its separator.
        let mut separator = None;
        while let Some(line) = lines.next_line()? {
            let text = line.text()?.trim_matches(' ');
            let bare = || text.trim_end_matches([',', ';', '\t', ' ', '"']).trim_start_matches('"');
            let is_header =
                || (if csv { bare() } else { text.trim() }).eq_ignore_ascii_case("name");
            if !had_header && list.len() <= title_lines && is_header() {
                (list, had_header) = (Self::new(&list.file), true);
                separator = text.chars().find(|it| csv && SEPARATORS.contains(it));
                continue;
            }
            let name = if csv { with_commas(rejoined(text, separator)) } else { text.into() };
            if !(name.trim().is_empty() || csv && name.chars().all(|it| SEPARATORS.contains(&it))) {
                within_limit("names", list.len() + 1, MAX_ELEMENTS)
                    .map_err(|cause| line.error(cause))?;
                list.push(name.trim(), &line)?;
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

/// A name as it was before a spreadsheet cut it at its commas, and saved the pieces with `separator`.
fn rejoined(row: &str, separator: Option<char>) -> Cow<'_, str> {
    if separator.is_none() && !row.starts_with('"') {
        return row.into();
    }
    let (mut rest, mut name) =
        (row.trim_end_matches(|last| Some(last) == separator), String::new());
    let separator = separator.unwrap_or(',');
    loop {
        let whole =
            quoted(rest).filter(|(_, after)| after.is_empty() || after.starts_with(separator));
        let (piece, after) = whole.unwrap_or_else(|| {
            let (piece, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
            (piece.into(), after)
        });
        name += &piece;
        let Some(after) = after.strip_prefix(separator) else { return name.into() };
        name.push(',');
        rest = after;
    }
}

/// A Java signature has only commas between its types, so another separator is a spreadsheet's.
fn with_commas(name: Cow<'_, str>) -> Cow<'_, str> {
    let is_java = || name.contains('#') && name.contains("):") && !name.contains([',', '/']);
    if name.contains([';', '\t']) && is_java() {
        name.replace([';', '\t'], ",").into()
    } else {
        name
    }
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
                let trace =
                    if outcome == Outcome::Failed { trace.trim_matches(SEPARATORS) } else { "" };
                let whole = quoted(trace).filter(|(_, after)| after.is_empty());
                let trace = unguarded(whole.as_ref().map_or(trace, |(trace, _)| trace));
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
        line.match_indices(SEPARATORS).filter(|&(at, _)| at >= in_name).filter_map(|(at, _)| {
            let mut fields =
                line[at + 1..].split(SEPARATORS).map(|field| field.trim().trim_matches('"'));
            let field = fields.next()?;
            let outcomes = [("PASS", Outcome::Passed), ("FAIL", Outcome::Failed)];
            let (_, outcome) =
                outcomes.into_iter().find(|(word, _)| field.eq_ignore_ascii_case(word))?;
            let timed = fields.next().is_some_and(|runtime| runtime.parse::<f64>().is_ok());
            let trace = line[at + 1..].splitn(3, SEPARATORS).nth(2).unwrap_or_default();
            Some((timed, at, outcome, trace))
        });
    let first = splits.next()?;
    let (_, at, outcome, trace) =
        [first].into_iter().chain(splits).find(|split| split.0).unwrap_or(first);
    Some((rejoined(line[..at].trim_end(), line[at..].chars().next()), outcome, trace))
}
