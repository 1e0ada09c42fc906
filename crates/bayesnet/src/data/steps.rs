//! Orders the rows of a table in time.
//!
//! A *sequence* is a series of rows that follow each other in time. A *step* is one moment in it.

use faultwise_io::ReadError;

use super::sheet::Sheet;

/// Observations may span this many steps, or `MAX_STEPS_PER_ROW` per row if that is more. A skipped
/// step costs as much as a row, so a mistyped number must not create millions of them.
const MAX_STEPS: usize = 20_000;
const MAX_STEPS_PER_ROW: usize = 100;

/// The rows of a table in time order.
pub(super) struct Sequences {
    pub rows: Vec<usize>,
    /// The positions in `rows` at which a sequence starts.
    pub starts: Vec<usize>,
    /// The positions `i` at which `rows[i]` is exactly one step after `rows[i - 1]`.
    pub successors: Vec<usize>,
}

/// The place of a row in time. The derived order sorts by sequence and then by step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowKey<'a> {
    sequence: &'a str,
    step: i64,
    row: usize,
}

/// Returns the key of each row in time order. Fails if a sequence has the same step twice.
fn sorted_keys(
    sheet: &Sheet,
    sequence_column: Option<usize>,
    step_column: Option<usize>,
) -> Result<Vec<RowKey<'_>>, ReadError> {
    let table = &sheet.table;
    let numbers = step_column
        .map(|column| table.numbers(column))
        .transpose()
        .map_err(|error| sheet.error(error))?;
    let step_of = |row: usize| {
        let Some(numbers) = &numbers else { return Ok(row as i64) };
        match numbers[row] {
            Some(step) if step.fract() == 0.0 && step.abs() < 1e15 => Ok(step as i64),
            _ => Err(sheet.error_in(row, "the step must be a whole number")),
        }
    };
    let key_of = |row: usize| {
        let step = step_of(row)?;
        match sequence_column.map(|column| table.cell(row, column)) {
            Some("") => Err(sheet.error_in(row, "the sequence has no name")),
            name => Ok(RowKey { sequence: name.unwrap_or_default(), step, row }),
        }
    };
    let mut keys: Vec<_> = (0..table.row_count()).map(key_of).collect::<Result<_, _>>()?;
    keys.sort_unstable();
    for (first, second) in keys.iter().zip(keys.iter().skip(1)) {
        if first.sequence == second.sequence && first.step == second.step {
            let cause = format!(
                "step {} of this sequence is also in line {}",
                first.step,
                table.line(first.row)
            );
            return Err(sheet.error_in(second.row, cause));
        }
    }
    Ok(keys)
}

/// Sorts the rows by sequence and step, and finds which of them are consecutive in time.
pub(super) fn sequences(
    sheet: &Sheet,
    sequence_column: Option<usize>,
    step_column: Option<usize>,
) -> Result<Sequences, ReadError> {
    let keys = sorted_keys(sheet, sequence_column, step_column)?;
    // The gap to the previous row is `None` at the start of a sequence.
    let gap = |index: usize| {
        let continues_sequence = index > 0 && keys[index].sequence == keys[index - 1].sequence;
        continues_sequence.then(|| keys[index].step - keys[index - 1].step)
    };
    // Steps may be numbered 0, 10, 20, so the smallest gap counts as one step.
    let stride = (0..keys.len()).filter_map(gap).min();
    let follows =
        |&index: &usize| gap(index).is_some() && (step_column.is_none() || gap(index) == stride);
    let starts: Vec<usize> = (0..keys.len()).filter(|&index| gap(index).is_none()).collect();
    let successors: Vec<usize> = (0..keys.len()).filter(follows).collect();
    // At least half of the gaps must be one step. Otherwise most rows would have no predecessor to
    // learn from.
    if 2 * successors.len() < keys.len() - starts.len() {
        return Err(sheet.error("the steps are unevenly spaced; number them 0, 1, 2 and so on"));
    }
    Ok(Sequences { rows: keys.into_iter().map(|key| key.row).collect(), starts, successors })
}

/// Returns the row of each step of a single sequence, or `None` for a step without one.
pub(super) fn timeline(
    sheet: &Sheet,
    text: &str,
    step_column: Option<usize>,
) -> Result<Vec<Option<usize>>, ReadError> {
    if step_column.is_none() {
        return Ok(with_empty_rows(sheet, text));
    }
    let keys = sorted_keys(sheet, None, step_column)?;
    let first_step = keys[0].step;
    let last_key = keys[keys.len() - 1];
    let steps = last_key.step - first_step + 1;
    let max_steps = MAX_STEPS.max(MAX_STEPS_PER_ROW * keys.len());
    if steps > max_steps as i64 {
        let cause = format!(
            "the steps skip too many numbers: {} rows span {steps}, and the limit is {max_steps}",
            keys.len()
        );
        return Err(sheet.error_in(last_key.row, cause));
    }
    let mut rows = vec![None; steps as usize];
    for key in keys {
        rows[(key.step - first_step) as usize] = Some(key.row);
    }
    Ok(rows)
}

/// Restores the rows of empty cells that `Table` skips, because each is a step here. A blank line
/// counts as a step only in a table with one column, and not at the end of the file.
fn with_empty_rows(sheet: &Sheet, text: &str) -> Vec<Option<usize>> {
    let table = &sheet.table;
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> = text.trim_end_matches([' ', '\n', '\r']).split(['\n', '\r']).collect();
    let has_no_text = |line: &str| line.chars().all(|c| " \t,;|\"".contains(c));
    let is_step = |line: &str| table.header().len() == 1 || !line.trim_matches(' ').is_empty();
    let empty_steps_before = |end: usize| {
        let empty_lines = lines[..end].iter().rev().take_while(|line| has_no_text(line));
        std::iter::repeat_n(None, empty_lines.filter(|line| is_step(line)).count())
    };
    let mut rows = Vec::new();
    for row in 0..table.row_count() {
        let line_index = (table.line(row) as usize - 1).min(lines.len());
        rows.extend(empty_steps_before(line_index));
        rows.push(Some(row));
    }
    rows.extend(empty_steps_before(lines.len()));
    rows
}
