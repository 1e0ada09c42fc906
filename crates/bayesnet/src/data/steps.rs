//! The order in time of a table's rows.

use faultwise_io::ReadError;

use super::read::Sheet;

/// A run of observations may span this many steps, or so many for each row. Each step costs as much as
/// a row, so a mistyped number must not make millions.
const MAX_STEPS: usize = 20_000;
const MAX_STEPS_A_ROW: usize = 100;

/// The rows in order, and the positions among them that start a run or follow their predecessor.
pub(super) struct Runs {
    pub rows: Vec<usize>,
    pub starts: Vec<usize>,
    pub successors: Vec<usize>,
}

/// Each row's sequence, step and position, sorted.
fn sorted(
    sheet: &Sheet,
    sequence: Option<usize>,
    step: Option<usize>,
) -> Result<Vec<(&str, i64, usize)>, ReadError> {
    let table = &sheet.table;
    let numbers = step.map(|step| table.numbers(step)).transpose().map_err(|e| sheet.error(e))?;
    let key = |row: usize| {
        let step = match numbers.as_ref().map(|numbers| numbers[row]) {
            None => row as i64,
            Some(Some(step)) if step.fract() == 0.0 && step.abs() < 1e15 => step as i64,
            Some(_) => return Err(sheet.error_in(row, "the step must be a whole number")),
        };
        match sequence.map(|column| table.cell(row, column)) {
            Some("") => Err(sheet.error_in(row, "the sequence has no name")),
            name => Ok((name.unwrap_or_default(), step, row)),
        }
    };
    let mut keys: Vec<_> = (0..table.row_count()).map(key).collect::<Result<_, _>>()?;
    keys.sort_unstable();
    match keys.windows(2).find(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
        Some(&[(_, step, first), (.., second)]) => {
            let line = table.line(first);
            Err(sheet
                .error_in(second, format!("step {step} of this sequence is also in line {line}")))
        }
        _ => Ok(keys),
    }
}

pub(super) fn runs(
    sheet: &Sheet,
    sequence: Option<usize>,
    step: Option<usize>,
) -> Result<Runs, ReadError> {
    let keys = sorted(sheet, sequence, step)?;
    let gap =
        |at: usize| (at > 0 && keys[at].0 == keys[at - 1].0).then(|| keys[at].1 - keys[at - 1].1);
    // Steps may count in tens.
    let stride = (0..keys.len()).filter_map(gap).min();
    let follows = |&at: &usize| gap(at).is_some() && (step.is_none() || gap(at) == stride);
    let starts: Vec<usize> = (0..keys.len()).filter(|&at| gap(at).is_none()).collect();
    let successors: Vec<usize> = (0..keys.len()).filter(follows).collect();
    if 2 * successors.len() < keys.len() - starts.len() {
        return Err(sheet.error("the steps are unevenly spaced; number them 0, 1, 2 and so on"));
    }
    Ok(Runs { rows: keys.into_iter().map(|key| key.2).collect(), starts, successors })
}

/// For each step of one run, its row if it has one.
pub(super) fn timeline(
    sheet: &Sheet,
    text: &str,
    step: Option<usize>,
) -> Result<Vec<Option<usize>>, ReadError> {
    if step.is_none() {
        return Ok(with_empty_rows(sheet, text));
    }
    let keys = sorted(sheet, None, step)?;
    let (first, last) = (keys[0].1, keys[keys.len() - 1]);
    let (steps, most) = (last.1 - first + 1, MAX_STEPS.max(MAX_STEPS_A_ROW * keys.len()));
    if steps > most as i64 {
        let cause = format!(
            "the steps skip too many numbers: {} rows span {steps}, and the limit is {most}",
            keys.len()
        );
        return Err(sheet.error_in(last.2, cause));
    }
    let mut rows = vec![None; steps as usize];
    keys.into_iter().for_each(|(_, step, row)| rows[(step - first) as usize] = Some(row));
    Ok(rows)
}

/// A table passes over rows of empty cells, but here each is a step. A blank line is one only in a
/// table of one column, and not at its end.
fn with_empty_rows(sheet: &Sheet, text: &str) -> Vec<Option<usize>> {
    let table = &sheet.table;
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> = text.trim_end_matches([' ', '\n', '\r']).split(['\n', '\r']).collect();
    let is_empty = |line: &&&str| line.chars().all(|c| " \t,;|\"".contains(c));
    let is_step = |line: &&&str| table.header().len() == 1 || !line.trim_matches(' ').is_empty();
    let mut rows = Vec::new();
    for row in (0..table.row_count()).map(Some).chain([None]) {
        let end = row.map_or(lines.len(), |row| (table.line(row) as usize - 1).min(lines.len()));
        rows.extend(lines[..end].iter().rev().take_while(is_empty).filter(is_step).map(|_| None));
        rows.extend(row.map(Some));
    }
    rows
}
