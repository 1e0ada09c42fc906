//! Reads and writes logs as CSV.

use std::io::{self, Write};
use std::path::Path;

use faultwise_core::BoxError;
use faultwise_io::table::{Table, TableError, is_missing};
use faultwise_io::{Input, ReadError, guarded};

use crate::log::Column;
use crate::{Goal, Log};

/// The default names of the column that identifies the run.
const SEQUENCE_NAMES: [&str; 2] = ["sequence", "run"];
/// The default names of the column that orders the trials of a run.
const STEP_NAMES: [&str; 2] = ["step", "trial"];

/// Reads a [`Log`] from a table with a row for each trial, in any separator and encoding.
///
/// Every column that is not a choice is a result. A column called `sequence` or `run` identifies the
/// runs, and one called `step` or `trial` orders the trials of each run. Without these, the rows are one
/// run, in their own order. If a step occurs twice in a run, the rows keep their order, and a step that
/// is lower than the previous one starts a new run.
#[derive(Clone, Debug, PartialEq)]
pub struct LogReader {
    choices: Vec<String>,
    sequence: Option<String>,
    step: Option<String>,
    dropped: Vec<String>,
    goal: Option<Goal>,
}

/// The roles of a table's columns, by index.
struct Layout {
    choices: Vec<usize>,
    results: Vec<usize>,
    sequence: Option<usize>,
    step: Option<usize>,
    /// The column that tells the goal's findings apart.
    signature: Option<usize>,
}

impl LogReader {
    /// Creates a reader for a log whose choices are these columns, in any letter case.
    pub fn new(choices: impl IntoIterator<Item: Into<String>>) -> Self {
        let choices = choices.into_iter().map(Into::into).collect();
        Self { choices, sequence: None, step: None, dropped: Vec::new(), goal: None }
    }

    /// Sets the column that identifies the runs.
    #[must_use]
    pub fn sequence(self, column: impl Into<String>) -> Self {
        Self { sequence: Some(column.into()), ..self }
    }

    /// Sets the column that numbers the trials of a run.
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

    /// Sets the goal that the log is read for. Its columns are then results even if they are called
    /// `run` or `step`, and a signature such as `NA` or `-` counts as empty.
    #[must_use]
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// Reads the file at `path`, or standard input if `path` is `-`.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or the file cannot be opened.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Log, ReadError> {
        self.read(Input::open(path)?)
    }

    /// Reads an open input.
    ///
    /// # Errors
    /// The input is not a table, lacks a column or a choice, or has a step that is not a number.
    pub fn read(&self, input: Input<'_>) -> Result<Log, ReadError> {
        let name = input.name().to_owned();
        self.convert(&Table::read(input)?).map_err(|cause| ReadError::new(name, cause))
    }

    /// Finds the role of each of the table's columns.
    fn layout(&self, table: &Table) -> Result<Layout, TableError> {
        let find_all = |names: &[String]| -> Result<Vec<usize>, TableError> {
            names.iter().map(|name| table.column(name)).collect()
        };
        let choices = find_all(&self.choices)?;
        let mut non_results = [choices.clone(), find_all(&self.dropped)?].concat();
        let goal = self.goal.as_ref();
        let goal_column = goal.and_then(|goal| table.column(&goal.column).ok());
        let signature = goal.and_then(|goal| table.column(goal.distinct_by.as_ref()?).ok());

        let mut take_column = |given: &Option<String>, default_names: [&str; 2]| {
            let column = match given {
                Some(name) => Some(table.column(name)?),
                None => default_names.into_iter().filter_map(|name| table.column(name).ok()).find(
                    |&column| {
                        !non_results.contains(&column)
                            && Some(column) != goal_column
                            && Some(column) != signature
                    },
                ),
            };
            non_results.extend(column);
            Ok::<_, TableError>(column)
        };
        let sequence = take_column(&self.sequence, SEQUENCE_NAMES)?;
        let step = take_column(&self.step, STEP_NAMES)?;
        let is_result =
            |column: &usize| !non_results.contains(column) && !table.is_unnamed(*column);
        let results = (0..table.header().len()).filter(is_result).collect();
        Ok(Layout { choices, results, sequence, step, signature })
    }

    /// Converts a table to a log, with its trials sorted by run and step.
    fn convert(&self, table: &Table) -> Result<Log, BoxError> {
        let layout = self.layout(table)?;
        let last_choice = layout.choices.iter().copied().max().unwrap_or(0);
        if let Some(row) = (0..table.row_count()).find(|&row| table.row_length(row) <= last_choice)
        {
            return Err(format!("line {} ends before its choices", table.line(row)).into());
        }
        let name = |&column: &usize| &table.header()[column];
        let mut log = Log::new(layout.choices.iter().map(name), layout.results.iter().map(name))?;

        let steps = match layout.step.map(|column| table.numbers(column)) {
            // A column that only has a default name may hold the trials' ids instead of numbers.
            Some(Err(_)) if self.step.is_none() => None,
            steps => steps.transpose()?,
        };
        let TrialOrder { rows, run_starts } =
            order_trials(table, layout.sequence, steps.as_deref());
        log.run_starts = run_starts;

        let columns = log.choices.iter_mut().chain(&mut log.results);
        for (column, &index) in columns.zip(layout.choices.iter().chain(&layout.results)) {
            let is_signature = Some(index) == layout.signature;
            for &row in &rows {
                let cell = table.cell(row, index);
                column.push(if is_signature && is_missing(cell) { "" } else { cell });
            }
        }
        for (column, &index) in log.results.iter_mut().zip(&layout.results) {
            parse_local_numbers(column, table, index, &rows);
        }
        // If each run is in order but the runs are interleaved, the file's order is the order of time.
        if !rows.is_sorted() && log.run_ranges().all(|run| rows[run].is_sorted()) {
            log.time_order = (0..rows.len()).collect();
            log.time_order.sort_unstable_by_key(|&trial| rows[trial]);
        }
        Ok(log)
    }
}

/// The order in which a table's rows become trials.
struct TrialOrder {
    /// The table's row of each trial.
    rows: Vec<usize>,
    /// The first trial of each run.
    run_starts: Vec<usize>,
}

/// Sorts the rows by run, and then by step.
fn order_trials(
    table: &Table,
    sequence: Option<usize>,
    steps: Option<&[Option<f64>]>,
) -> TrialOrder {
    let mut runs = Column::new("");
    for row in 0..table.row_count() {
        runs.push(sequence.map_or("", |column| table.cell(row, column)));
    }
    // A column with a different value in each row numbers the trials, and not the runs.
    if runs.values.len() == table.row_count() {
        runs.codes.fill(0);
    }
    let run = |row: usize| runs.codes[row];
    let steps = steps.filter(|steps| !steps.contains(&None));
    let step = |row: usize| steps.and_then(|steps| steps[row]).unwrap_or(row as f64);

    let compare = |a: usize, b: usize| run(a).cmp(&run(b)).then(step(a).total_cmp(&step(b)));
    let mut rows: Vec<usize> = (0..table.row_count()).collect();
    rows.sort_by(|&a, &b| compare(a, b));
    let has_repeated_step = rows.windows(2).any(|pair| compare(pair[0], pair[1]).is_eq());
    if has_repeated_step {
        rows.sort_unstable_by_key(|&row| (run(row), row));
    }

    let mut run_starts = vec![0];
    for trial in 1..rows.len() {
        let previous = rows[trial - 1];
        let continues_run =
            run(previous) == run(rows[trial]) && step(previous) <= step(rows[trial]);
        if !continues_run {
            run_starts.push(trial);
        }
    }
    TrialOrder { rows, run_starts }
}

/// Stores the numbers of a column that has decimal commas, thousands separators or gaps such as `n/a`.
/// The values keep their text, because `1,1` and `1,10` may also be two positions in a file.
fn parse_local_numbers(column: &mut Column, table: &Table, index: usize, rows: &[usize]) {
    if column.values.iter().all(|value| value.is_empty() || value.parse::<f64>().is_ok()) {
        return;
    }
    match table.numbers(index) {
        Ok(numbers) => {
            let mut number_of_code = vec![None; column.values.len()];
            for (&code, &row) in column.codes.iter().zip(rows) {
                number_of_code[code as usize] = numbers[row];
            }
            column.parsed_numbers = Ok(number_of_code);
        }
        Err(error @ TableError::Ambiguous { .. }) => column.parsed_numbers = Err(error.to_string()),
        // The column is text.
        Err(_) => {}
    }
}

impl Log {
    /// Writes the log as CSV, atomically. A log with several runs gets a column `sequence` for them.
    ///
    /// # Errors
    /// The file cannot be written, or that column is needed and the log already has one of that name.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let sequence_name = (self.runs() > 1).then_some(SEQUENCE_NAMES[0]);
        if let Some(reserved) = sequence_name
            && self.names().any(|name| name.eq_ignore_ascii_case(reserved))
        {
            return Err(io::Error::other(format!(
                "a column is called {reserved:?}, which the runs need"
            )));
        }
        faultwise_core::write_whole(path.as_ref(), |out| {
            let mut csv = csv::Writer::from_writer(out);
            write_row(&mut csv, sequence_name.into_iter().chain(self.names()))?;
            for (index, run) in self.run_ranges().enumerate() {
                let run_number = (index + 1).to_string();
                let sequence_cell = sequence_name.map(|_| run_number.as_str());
                for trial in run {
                    write_row(&mut csv, sequence_cell.into_iter().chain(self.trial(trial)))?;
                }
            }
            csv.flush()
        })
    }
}

fn write_row<'a>(
    csv: &mut csv::Writer<impl Write>,
    cells: impl Iterator<Item = &'a str>,
) -> csv::Result<()> {
    for cell in cells {
        csv.write_field(&*guarded(cell))?;
    }
    csv.write_record(None::<&str>)
}
