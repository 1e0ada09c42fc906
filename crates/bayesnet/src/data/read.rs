//! Reads data sets from CSV files.

use std::collections::HashSet;
use std::path::Path;

use faultwise_core::{BoxError, Rows, quoted_list};
use faultwise_io::table::Table;
use faultwise_io::{Input, ReadError, excerpt, normalize};
use rayon::prelude::*;

use super::sheet::Sheet;
use super::{Column, StateEncoder, bin_codes, steps, translate};
use crate::limits::{MAX_STATES, MAX_VARIABLES};
use crate::variable::{MISSING, Names};
use crate::{BayesError, Data, Evidence, Sequences, Variable, bins};

/// A numeric column with more distinct values than this counts as measurements.
const MAX_NUMERIC_STATES: usize = 32;
/// With fewer cells than this, ids cannot be told apart from states.
const MIN_CELLS_TO_DETECT_IDS: usize = 20;

/// Names the columns that do not hold discrete states. It is the cause of a [`ReadError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub struct ColumnError {
    /// Columns in which most values are unique, or that number the rows.
    pub ids: Vec<String>,
    /// Columns with many distinct numbers, which could be cut into bins.
    pub measurements: Vec<String>,
}

impl ColumnError {
    fn message(&self) -> String {
        let part = |names: &[String], what: &str| match names {
            [] => None,
            [name] => Some(format!("the column {name:?} holds {what}, not states")),
            _ => Some(format!("the columns {} hold {what}, not states", quoted_list(names))),
        };
        let parts = [part(&self.ids, "ids"), part(&self.measurements, "raw measurements")];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", and ")
    }
}

/// Reads a CSV file with one column per variable. The file may be compressed, and may use any
/// separator and encoding.
///
/// An empty cell is a missing value. Any other text is a state, even `NA` and `None`. A column of
/// ids or raw measurements is rejected with a [`ColumnError`], unless it is dropped, binned or
/// kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CsvReader {
    dropped: Vec<String>,
    kept: Vec<String>,
    missing: Vec<String>,
    bins: Option<usize>,
    known: Option<Vec<Variable>>,
}

impl CsvReader {
    /// Creates a reader that treats every column as states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Skips a column.
    #[must_use]
    pub fn drop(mut self, column: impl Into<String>) -> Self {
        self.dropped.push(column.into());
        self
    }

    /// Treats a column's values as states even if there are many, up to 4,096.
    #[must_use]
    pub fn keep(mut self, column: impl Into<String>) -> Self {
        self.kept.push(column.into());
        self
    }

    /// Treats cells with this text as missing values.
    #[must_use]
    pub fn missing(mut self, text: impl Into<String>) -> Self {
        self.missing.push(normalize(&text.into()).into_owned());
        self
    }

    /// Cuts each column of measurements into this many bins, as [`Column::binned`] does.
    #[must_use]
    pub fn bins(self, count: usize) -> Self {
        Self { bins: Some(count), ..self }
    }

    /// Reads the columns as these variables, such as those of a network. Any other column or state
    /// is an error. A variable whose states are bins also accepts numbers.
    #[must_use]
    pub fn variables(self, variables: &[Variable]) -> Self {
        Self { known: Some(variables.into()), ..self }
    }

    /// Reads independent rows from a file, or from standard input if that is `-`.
    ///
    /// # Errors
    /// Fails if the file cannot be read, has no rows, or has a column that is unknown or not
    /// discrete.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Data, ReadError> {
        self.read(Input::open(path)?)
    }

    /// Reads independent rows from an open input. Its listener is told about any skipped lines.
    ///
    /// # Errors
    /// Fails in the same cases as [`open`](Self::open).
    pub fn read(&self, input: Input<'_>) -> Result<Data, ReadError> {
        self.data(&Sheet::read(input)?, &[])
    }

    /// Reads sequences of time steps. The column `sequence` identifies each row's sequence, and
    /// without it there is only one. The column `step` numbers the steps, and rows with a gap
    /// between them do not form a transition. Without it, the steps follow the order of the file.
    ///
    /// # Errors
    /// Fails like [`open`](Self::open), or if a step number is not an integer or is repeated.
    pub fn open_sequences(
        &self,
        path: impl AsRef<Path>,
        sequence: Option<&str>,
        step: Option<&str>,
    ) -> Result<Sequences, ReadError> {
        self.read_sequences(Input::open(path)?, sequence, step)
    }

    /// Does the same as [`open_sequences`](Self::open_sequences) for an open file.
    ///
    /// # Errors
    /// Fails in the same cases as [`open_sequences`](Self::open_sequences).
    pub fn read_sequences(
        &self,
        input: Input<'_>,
        sequence: Option<&str>,
        step: Option<&str>,
    ) -> Result<Sequences, ReadError> {
        let sheet = Sheet::read(input)?;
        let sequence = sequence.map(|name| sheet.column(name)).transpose()?;
        let step = step.map(|name| sheet.column(name)).transpose()?;
        let data = self.data(&sheet, &sequence.into_iter().chain(step).collect::<Vec<_>>())?;
        let steps::Sequences { rows, starts, successors } =
            steps::sequences(&sheet, sequence, step)?;
        Ok(Sequences { data: data.select_rows(&rows), starts, successors })
    }

    /// Reads the observations at each step of one sequence. A column called `step` numbers the
    /// rows, unless it is a variable or is dropped, and a skipped number is a step without
    /// observations. Without that column, a row of empty cells is such a step.
    ///
    /// # Errors
    /// Fails in the same cases as [`open_sequences`](Self::open_sequences).
    pub fn open_observations(&self, path: impl AsRef<Path>) -> Result<Vec<Evidence>, ReadError> {
        self.read_observations(Input::open(path)?)
    }

    /// Does the same as [`open_observations`](Self::open_observations) for an open file.
    ///
    /// # Errors
    /// Fails in the same cases as [`open_sequences`](Self::open_sequences).
    pub fn read_observations(&self, mut input: Input<'_>) -> Result<Vec<Evidence>, ReadError> {
        let text = input.read_text()?;
        let table = Table::parse(&text).map_err(|cause| ReadError::new(input.name(), cause))?;
        for note in table.notes() {
            input.note(note);
        }
        let sheet = Sheet { name: input.name().to_owned(), table };
        let step_is_variable =
            self.known.iter().flatten().any(|variable| variable.name.eq_ignore_ascii_case("step"));
        let dropped = sheet.columns(&self.dropped)?;
        let step = sheet
            .table
            .column("step")
            .ok()
            .filter(|index| !step_is_variable && !dropped.contains(index));
        let data = self.data(&sheet, step.as_slice())?;
        let observed = |row: usize| {
            let codes: Vec<u16> = data.columns.iter().map(|column| column[row]).collect();
            Evidence::decode(&data.variables, &codes)
        };
        Ok(steps::timeline(&sheet, &text, step)?
            .into_iter()
            .map(|row| row.map(observed).unwrap_or_default())
            .collect())
    }

    /// Converts a table to a data set. The `reserved` columns order the rows, and are left out.
    fn data(&self, sheet: &Sheet, reserved: &[usize]) -> Result<Data, ReadError> {
        let table = &sheet.table;
        if table.row_count() == 0 {
            return Err(sheet.error("it has no rows below its header"));
        }
        let dropped = sheet.columns(&self.dropped)?;
        let kept = sheet.columns(&self.kept)?;
        let wanted = |column: &usize| !dropped.contains(column) && !reserved.contains(column);
        let wanted: Vec<usize> = (0..table.header().len()).filter(wanted).collect();
        if wanted.len() > MAX_VARIABLES {
            let found = wanted.len();
            let max = MAX_VARIABLES;
            return Err(sheet.error(BayesError::TooManyVariables { found, max }));
        }
        let names = self
            .known
            .as_deref()
            .map(Names::from_variables)
            .transpose()
            .map_err(|error| sheet.error(error))?;

        let mut columns = Vec::new();
        let mut ids = Vec::new();
        let mut measurements = Vec::new();
        for (&index, encoder) in wanted.iter().zip(self.encode_columns(table, &wanted)) {
            let name = table.header()[index].clone();
            let states = encoder.known.len();
            let cells = table.row_count() - super::count_missing(&encoder.codes);
            if table.is_unnamed(index) {
                // This is a column of row names as R and pandas write them, or the empty column
                // after a trailing separator.
                if states == cells {
                    continue;
                }
                return Err(sheet.error(format!("column {} has no name", index + 1)));
            }
            if let Some((names, known)) = names.as_ref().zip(self.known.as_ref()) {
                let variable = &known[names.find(&name).map_err(|cause| sheet.error(cause))?];
                columns.push(self.known_column(sheet, index, encoder, variable)?);
                continue;
            }
            let mostly_unique =
                states > MAX_STATES || (cells >= MIN_CELLS_TO_DETECT_IDS && 2 * states > cells);
            let may_not_be_discrete =
                !kept.contains(&index) && (mostly_unique || states > MAX_NUMERIC_STATES);
            let values = may_not_be_discrete.then(|| self.numbers(table, index));
            // `Err` holds the list of rejected columns that this column belongs in.
            let column = match (values, self.bins) {
                (Some(Ok(values)), _) if is_row_number(&values) => Err(&mut ids),
                (Some(Ok(values)), Some(count)) => Ok(Column::binned(&name, &values, count)),
                (Some(Ok(_)), None) => Err(&mut measurements),
                // A few cells such as `?` or `<5` do not turn measurements into states.
                (Some(Err(cause)), Some(_)) if mostly_numbers(&encoder) => {
                    return Err(sheet.error(cause));
                }
                (Some(Err(_)), None) if mostly_numbers(&encoder) => Err(&mut measurements),
                (Some(Err(_)), _) if mostly_unique => Err(&mut ids),
                _ => Ok(encoder.finish(name.clone())),
            };
            match column {
                Ok(column) => columns.push(column.map_err(|cause| sheet.error(cause))?),
                Err(rejected) => rejected.push(excerpt(name)),
            }
        }
        if !(ids.is_empty() && measurements.is_empty()) {
            return Err(sheet.error(ColumnError { ids, measurements }));
        }
        Data::new(columns).map_err(|cause| sheet.error(cause))
    }

    /// Encodes the columns in blocks of rows, because the table is stored row by row.
    fn encode_columns(&self, table: &Table, columns: &[usize]) -> Vec<StateEncoder> {
        const BLOCK: usize = 256;
        let group = |columns: &[usize]| {
            let mut encoders: Vec<StateEncoder> =
                columns.iter().map(|_| StateEncoder::default()).collect();
            for start in (0..table.row_count()).step_by(BLOCK) {
                for (encoder, &column) in encoders.iter_mut().zip(columns) {
                    for row in start..table.row_count().min(start + BLOCK) {
                        let cell = table.cell(row, column);
                        encoder.push(if self.is_missing(cell) { "" } else { cell });
                    }
                }
            }
            encoders
        };
        let columns_per_thread = columns.len().div_ceil(rayon::current_num_threads()).max(1);
        columns.par_chunks(columns_per_thread).flat_map_iter(group).collect()
    }

    fn numbers(&self, table: &Table, column: usize) -> Result<Vec<Option<f64>>, BoxError> {
        Ok(table.numbers_without(column, |cell| self.is_missing(cell))?)
    }

    fn is_missing(&self, cell: &str) -> bool {
        self.missing.iter().any(|text| text == cell)
    }

    /// Encodes a column with the states of a `variable` that the caller supplied.
    fn known_column(
        &self,
        sheet: &Sheet,
        column: usize,
        encoder: StateEncoder,
        variable: &Variable,
    ) -> Result<Column, ReadError> {
        let variable = variable.clone();
        let labelled = |cell: &String| variable.states.contains(cell);
        if let Some(cuts) = bins::cuts_from_labels(&variable.states)
            && !encoder.known.keys().any(labelled)
        {
            let values = self.numbers(&sheet.table, column).map_err(|cause| sheet.error(cause))?;
            return Ok(Column { codes: bin_codes(&cuts, &values), variable });
        }
        // Codes are in order of first appearance, so sorting by code makes the error name the first
        // bad row.
        let mut cells: Vec<(u16, &String)> =
            encoder.known.iter().map(|(cell, &code)| (code, cell)).collect();
        cells.sort_unstable();
        if cells.len() > MAX_STATES {
            return Err(
                sheet.error(BayesError::TooManyStates { variable: variable.name, max: MAX_STATES })
            );
        }
        let mut new_codes = vec![MISSING; cells.len()];
        let mut fractions = HashSet::new();
        for (code, cell) in cells {
            let first_row = || encoder.codes.iter().position(|&other| other == code).unwrap_or(0);
            let state = variable.state(cell).map_err(|cause| sheet.error_in(first_row(), cause))?;
            // `3` and `3.0` are one number, but `1.1` and `1.10` may be two versions.
            let is_fraction = cell.parse().is_ok_and(|number: f64| number.fract() > 0.0);
            if is_fraction && !fractions.insert(state) {
                let why = "the column also spells that number differently; use one spelling";
                return Err(sheet.error(sheet.table.ambiguous(first_row(), column, why)));
            }
            new_codes[usize::from(code)] = state as u16;
        }
        Ok(Column { codes: translate(&encoder.codes, &new_codes), variable })
    }
}

/// Whether most of a column's distinct values are numbers, and there are too many to be states.
fn mostly_numbers(encoder: &StateEncoder) -> bool {
    let is_number = |cell: &&String| cell.replace(',', ".").parse::<f64>().is_ok();
    let numbers = encoder.known.keys().filter(is_number).count();
    numbers > MAX_NUMERIC_STATES && 2 * numbers > encoder.known.len()
}

/// Whether the values are consecutive numbers, in any order.
fn is_row_number(values: &[Option<f64>]) -> bool {
    let mut sorted: Vec<f64> = values.iter().flatten().copied().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}
