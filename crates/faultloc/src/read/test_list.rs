//! Reading GZoltar's `tests.csv`, whose columns are `name,outcome,runtime,stacktrace`.
//!
//! The file is not valid CSV, because GZoltar does not quote the commas, quotes and line breaks in
//! names and stack traces. So a line counts as a test if it has a field that is PASS or FAIL.

use std::borrow::Cow;

use faultwise_io::{Lines, ReadError, excerpt, unguarded};

use super::FormatError;
use super::matrix::Matrix;
use super::names::{StringList, split_quoted_cell, unquote};
use crate::Outcome;
use crate::spectrum::{MAX_TESTS, check_limit};

/// A longer stack trace is truncated.
const MAX_TRACE_BYTES: usize = 64 << 10;

/// The name, outcome and stack trace of each test, in the order of the matrix's rows.
pub(super) struct TestList {
    names: StringList,
    traces: StringList,
    outcomes: Vec<Outcome>,
    /// The error for the first line that is neither a test nor the header. It is reported only if
    /// tests turn out to be missing, since the line may be part of a stack trace.
    first_unrecognized_line: Option<ReadError>,
}

/// The fields of one line.
struct TestLine<'a> {
    name: Cow<'a, str>,
    outcome: Outcome,
    trace: &'a str,
}

impl TestList {
    pub(super) fn read(mut lines: Lines<'_>) -> Result<Self, ReadError> {
        let mut list = Self {
            names: StringList::new(lines.name()),
            traces: StringList::new(lines.name()),
            outcomes: Vec::new(),
            first_unrecognized_line: None,
        };
        while let Some(line) = lines.next_line()? {
            // Stack traces may hold any bytes, so invalid ones are replaced rather than refused.
            let text = String::from_utf8_lossy(line.bytes);
            let Some(test) = parse_line(text.trim()) else {
                let is_header =
                    list.outcomes.is_empty() && text.to_ascii_lowercase().contains("outcome");
                if list.first_unrecognized_line.is_none() && !text.trim().is_empty() && !is_header {
                    let cause = FormatError::TestOutcome { found: excerpt(&*text) };
                    list.first_unrecognized_line = Some(line.error(cause));
                }
                continue;
            };
            check_limit("tests", list.outcomes.len() + 1, MAX_TESTS)
                .map_err(|cause| line.error(cause))?;
            let trace =
                unquote(if test.outcome == Outcome::Failed { test.trace.trim() } else { "" });
            let trace = unguarded(&trace);
            // Both GZoltar and `Spectrum::save` write tabs between the lines of a stack trace.
            let trace = trace[..trace.floor_char_boundary(MAX_TRACE_BYTES)].replace('\t', "\n");
            list.names.push(&unguarded(&test.name), &line)?;
            list.traces.push(&trace, &line)?;
            list.outcomes.push(test.outcome);
        }
        Ok(list)
    }

    /// Gives each row of `matrix` its name and stack trace. The number of rows and their outcomes
    /// must agree with this list, which also detects a matrix that was cut off between two rows.
    pub(super) fn annotate(self, matrix: &mut Matrix) -> Result<(), ReadError> {
        let rows = matrix.runs.tests.len();
        let tests = self.names.len();
        let file = &self.names.file;
        if tests < rows
            && let Some(error) = self.first_unrecognized_line
        {
            return Err(error);
        }
        if rows != tests {
            let cause = FormatError::TestCount { rows, tests, tests_file: file.clone() };
            return Err(ReadError::new(&matrix.file, cause).at_line(matrix.last_line));
        }
        for (row, ((name, line), (trace, _))) in
            self.names.iter().zip(self.traces.iter()).enumerate()
        {
            let test = &mut matrix.runs.tests[row];
            if test.outcome != self.outcomes[row] {
                let cause = FormatError::OutcomesDiffer { name: excerpt(name), row: row + 1 };
                return Err(ReadError::new(file, cause).at_line(line));
            }
            test.name = Some(name.into());
            test.details = trace.into();
        }
        Ok(())
    }
}

/// Splits a line at its outcome.
///
/// The parameters in a test's name, or its stack trace, may contain PASS or FAIL too. So the first
/// outcome that is followed by a runtime is taken, or else the first of all.
fn parse_line(line: &str) -> Option<TestLine<'_>> {
    let quoted_name_length = split_quoted_cell(line).map_or(0, |(_, rest)| line.len() - rest.len());
    let mut first_match = None;
    for (comma, _) in line.match_indices(',').filter(|&(comma, _)| comma >= quoted_name_length) {
        let mut fields = line[comma + 1..].splitn(3, ',');
        let mut next_field = || fields.next().unwrap_or_default().trim().trim_matches('"');
        let outcome = match next_field() {
            field if field.eq_ignore_ascii_case("PASS") => Outcome::Passed,
            field if field.eq_ignore_ascii_case("FAIL") => Outcome::Failed,
            _ => continue,
        };
        let has_runtime = next_field().parse::<f64>().is_ok();
        if has_runtime || first_match.is_none() {
            let trace = fields.next().unwrap_or_default();
            let test = TestLine { name: unquote(line[..comma].trim_end()), outcome, trace };
            if has_runtime {
                return Some(test);
            }
            first_match = Some(test);
        }
    }
    first_match
}
