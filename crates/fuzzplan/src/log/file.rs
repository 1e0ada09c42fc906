//! Logs as CSV.

use std::io;
use std::path::Path;

use faultwise_core::BoxError;
use faultwise_io::table::{Table, TableError, is_missing};
use faultwise_io::{Input, ReadError, guarded};

use super::{Column, Log};
use crate::Goal;

/// What the columns that order the trials are called, unless others are named.
const SEQUENCE: [&str; 2] = ["sequence", "run"];
const STEP: [&str; 2] = ["step", "trial"];

/// Reads a [`Log`] from a table with a row for each trial, in any separator and encoding.
///
/// Every column but the choices is a result. A column called `sequence` or `run` tells the runs apart,
/// and one called `step` or `trial` orders the trials of each. Without these, the rows are one run, in
/// their order. Where a step comes twice in a sequence, the rows keep their order, and a step that
/// falls starts a run.
#[derive(Clone, Debug, PartialEq)]
pub struct LogReader {
    choices: Vec<String>,
    sequence: Option<String>,
    step: Option<String>,
    dropped: Vec<String>,
    goal: Option<Goal>,
}

impl LogReader {
    /// For a log whose choices are these columns, in any letter case.
    pub fn new(choices: impl IntoIterator<Item: Into<String>>) -> Self {
        let choices = choices.into_iter().map(Into::into).collect();
        Self { choices, sequence: None, step: None, dropped: Vec::new(), goal: None }
    }

    /// The column that tells the runs apart.
    #[must_use]
    pub fn sequence(self, column: impl Into<String>) -> Self {
        Self { sequence: Some(column.into()), ..self }
    }

    /// The column that numbers the trials of a run.
    #[must_use]
    pub fn step(self, column: impl Into<String>) -> Self {
        Self { step: Some(column.into()), ..self }
    }

    /// Leaves a column out.
    #[must_use]
    pub fn drop(mut self, column: impl Into<String>) -> Self {
        self.dropped.push(column.into());
        self
    }

    /// Reads for this goal. Its columns are then results, even if they are called `run` or `step`, and a
    /// signature such as `NA` or `-` is none.
    #[must_use]
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Reads a file, or standard input if that is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or it cannot be opened.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Log, ReadError> {
        self.read(Input::open(path)?)
    }

    /// Reads a stream.
    ///
    /// # Errors
    /// It holds no table, lacks a column or a choice, or has a step that is no number.
    pub fn read(&self, input: Input<'_>) -> Result<Log, ReadError> {
        let name = input.name().to_owned();
        self.log(&Table::read(input)?).map_err(|cause| ReadError::new(name, cause))
    }

    fn log(&self, table: &Table) -> Result<Log, BoxError> {
        let find = |names: &[String]| names.iter().map(|name| table.column(name)).collect();
        let choices: Result<Vec<usize>, TableError> = find(&self.choices);
        let choices = choices?;
        let mut taken = [choices.clone(), find(&self.dropped)?].concat();
        let of_goal = |name: Option<&String>| table.column(name?).ok();
        let wanted = of_goal(self.goal.as_ref().map(|goal| &goal.column));
        let signature = of_goal(self.goal.as_ref().and_then(|goal| goal.distinct_by.as_ref()));
        let mut ordering = |named: &Option<String>, usual: [&str; 2]| {
            let usual = usual.into_iter().filter_map(|name| table.column(name).ok());
            let mut usual = usual.filter(|&column| ![wanted, signature].contains(&Some(column)));
            let named = named.as_deref().map(|name| table.column(name)).transpose()?;
            let column = named.or_else(|| usual.find(|column| !taken.contains(column)));
            taken.extend(column);
            Ok::<_, TableError>(column)
        };
        let (sequence, step) = (ordering(&self.sequence, SEQUENCE)?, ordering(&self.step, STEP)?);
        let last = choices.iter().copied().max().unwrap_or(0);
        if let Some(row) = (0..table.row_count()).find(|&row| table.row_length(row) <= last) {
            return Err(format!("line {} ends before its choices", table.line(row)).into());
        }
        let is_result = |at: &usize| !taken.contains(at) && !table.is_unnamed(*at);
        let results: Vec<usize> = (0..table.header().len()).filter(is_result).collect();

        let names =
            |columns: &[usize]| columns.iter().map(|&at| &table.header()[at]).collect::<Vec<_>>();
        let mut log = Log::new(names(&choices), names(&results))?;
        let steps = match step.map(|column| table.numbers(column)) {
            // A column that is merely called so may name the trials.
            Some(Err(_)) if self.step.is_none() => None,
            steps => steps.transpose()?,
        };
        let rows;
        (rows, log.starts) = in_order(table, sequence, steps.as_deref());
        if !rows.is_sorted() && log.starts.len() > 1 {
            let ends = log.starts[1..].iter().copied().chain([rows.len()]);
            if log.starts.iter().zip(ends).all(|(&start, end)| rows[start..end].is_sorted()) {
                log.turns = (0..rows.len()).collect();
                log.turns.sort_unstable_by_key(|&trial| rows[trial]);
            }
        }
        let columns = log.choices.iter_mut().chain(&mut log.results);
        for (column, &at) in columns.zip(choices.iter().chain(&results)) {
            for cell in rows.iter().map(|&row| table.cell(row, at)) {
                column.push(if Some(at) == signature && is_missing(cell) { "" } else { cell });
            }
        }
        for (column, &at) in log.results.iter_mut().zip(&results) {
            read_odd_numbers(column, table, at, &rows);
        }
        Ok(log)
    }
}

/// The rows in order of time, and the positions among them at which runs start.
fn in_order(
    table: &Table,
    sequence: Option<usize>,
    steps: Option<&[Option<f64>]>,
) -> (Vec<usize>, Vec<usize>) {
    let mut runs = Column::new("");
    (0..table.row_count()).for_each(|row| runs.push(sequence.map_or("", |at| table.cell(row, at))));
    if runs.values.len() == table.row_count() {
        // It numbers the trials.
        runs.codes.fill(0);
    }
    let steps = steps.filter(|steps| !steps.contains(&None));
    let step = |row: usize| steps.and_then(|steps| steps[row]).unwrap_or(row as f64);
    let order =
        |a: usize, b: usize| runs.codes[a].cmp(&runs.codes[b]).then(step(a).total_cmp(&step(b)));
    let mut rows: Vec<usize> = (0..table.row_count()).collect();
    rows.sort_by(|&a, &b| order(a, b));
    if rows.windows(2).any(|pair| order(pair[0], pair[1]).is_eq()) {
        rows.sort_unstable_by_key(|&row| (runs.codes[row], row));
    }
    let follows = |a: usize, b: usize| runs.codes[a] == runs.codes[b] && step(a) <= step(b);
    let starts = (1..rows.len()).filter(|&at| !follows(rows[at - 1], rows[at]));
    let starts = [0].into_iter().chain(starts).collect();
    (rows, starts)
}

/// Notes what a column's values mean, if they are numbers with a decimal comma, marks between the
/// thousands, or gaps such as `n/a`. Their text stays, since `1,1` and `1,10` may be two places.
fn read_odd_numbers(column: &mut Column, table: &Table, at: usize, rows: &[usize]) {
    let is_odd = |value: &String| !value.is_empty() && value.parse::<f64>().is_err();
    match column.values.iter().any(is_odd).then(|| table.numbers(at)) {
        Some(Ok(numbers)) => {
            let mut spelt = vec![None; column.values.len()];
            column
                .codes
                .iter()
                .zip(rows)
                .for_each(|(&code, &row)| spelt[code as usize] = numbers[row]);
            column.spelt = Ok(spelt);
        }
        Some(Err(ambiguous @ TableError::Ambiguous { .. })) => {
            column.spelt = Err(ambiguous.to_string())
        }
        _ => {}
    }
}

impl Log {
    /// Writes the log as CSV, whole or not at all. Several runs are told apart by a column `sequence`.
    ///
    /// # Errors
    /// The file cannot be written, or that column is needed and its name is taken.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let sequence = (self.runs() > 1).then_some(SEQUENCE[0]);
        if let Some(taken) =
            sequence.filter(|it| self.names().any(|name| name.eq_ignore_ascii_case(it)))
        {
            return Err(io::Error::other(format!(
                "a column is called {taken:?}, which the runs need"
            )));
        }
        faultwise_core::write_whole(path.as_ref(), |out| {
            let mut csv = csv::Writer::from_writer(out);
            let mut write = |cells: &mut dyn Iterator<Item = &str>| {
                for cell in cells {
                    csv.write_field(&*guarded(cell))?;
                }
                csv.write_record(None::<&str>)
            };
            write(&mut sequence.into_iter().chain(self.names()))?;
            let runs = self
                .run_lengths()
                .zip(1..)
                .flat_map(|(length, run)| std::iter::repeat_n(run, length));
            for (trial, run) in runs.enumerate() {
                let run = sequence.map(|_| u64::to_string(&run));
                write(&mut run.as_deref().into_iter().chain(self.trial(trial)))?;
            }
            csv.flush()
        })
    }
}
