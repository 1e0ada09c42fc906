//! Data from tables as people save them.

use std::collections::HashSet;
use std::path::Path;

use faultwise_core::{BoxError, Rows, quoted_list};
use faultwise_io::table::Table;
use faultwise_io::{Input, ReadError, excerpt, normalize};
use rayon::prelude::*;

use super::{Coder, Column, bin_codes, steps, translate};
use crate::limits::{MAX_STATES, MAX_VARIABLES};
use crate::variable::{MISSING, Names};
use crate::{BayesError, Data, Evidence, Sequences, Variable, bins};

/// A column of numbers with more values than this holds measurements.
const MAX_NUMERIC_STATES: usize = 32;
/// With fewer cells than this, nothing tells ids from states.
const MIN_CELLS_OF_IDS: usize = 20;

/// Columns that should not be learned from as they are: the cause of a [`ReadError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub struct ColumnError {
    /// Columns in which most values come only once, or that count the rows.
    pub ids: Vec<String>,
    /// Columns of many different numbers, which could be cut into bins.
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

/// Reads CSV with any separator and encoding, compressed or not, with a column for each variable.
///
/// An empty cell was not observed. Any other text is a state, `NA` and `None` too. A column of ids or
/// raw measurements is refused with a [`ColumnError`], unless it is dropped, binned or kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CsvReader {
    dropped: Vec<String>,
    kept: Vec<String>,
    missing: Vec<String>,
    bins: Option<usize>,
    known: Option<Vec<Variable>>,
}

/// A file and its table.
pub(super) struct Sheet {
    name: String,
    pub table: Table,
}

impl Sheet {
    fn read(input: Input<'_>) -> Result<Self, ReadError> {
        Ok(Self { name: input.name().to_owned(), table: Table::read(input)? })
    }

    pub(super) fn error(&self, cause: impl Into<BoxError>) -> ReadError {
        ReadError::new(&self.name, cause)
    }

    pub(super) fn error_in(&self, row: usize, cause: impl Into<BoxError>) -> ReadError {
        self.error(cause).at_line(self.table.line(row))
    }

    pub(super) fn column(&self, name: &str) -> Result<usize, ReadError> {
        self.table.column(name).map_err(|cause| self.error(cause))
    }

    fn columns(&self, names: &[String]) -> Result<Vec<usize>, ReadError> {
        names.iter().map(|name| self.column(name)).collect()
    }
}

impl CsvReader {
    /// Reads every column as states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves a column out.
    #[must_use]
    pub fn drop(mut self, column: impl Into<String>) -> Self {
        self.dropped.push(column.into());
        self
    }

    /// Takes a column's values as states, however many they are, up to 4,096.
    #[must_use]
    pub fn keep(mut self, column: impl Into<String>) -> Self {
        self.kept.push(column.into());
        self
    }

    /// Takes cells with this text as not observed.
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

    /// Reads the columns as these variables, such as a network's. Any other column or state is an
    /// error, and a variable whose states are bins takes numbers.
    #[must_use]
    pub fn variables(self, variables: &[Variable]) -> Self {
        Self { known: Some(variables.into()), ..self }
    }

    /// Reads independent rows from a file, or from standard input if that is `-`.
    ///
    /// # Errors
    /// The file cannot be read, has no rows, or has a column that is unknown or unfit.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Data, ReadError> {
        self.read(Input::open(path)?)
    }

    /// Reads independent rows from an open file, whose listener is told of any skipped lines.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn read(&self, input: Input<'_>) -> Result<Data, ReadError> {
        self.data(&Sheet::read(input)?, &[])
    }

    /// Reads runs of steps. The column `sequence` tells the runs apart; without it there is one. The
    /// column `step` numbers the steps of each, and rows with a gap between them are not paired;
    /// without it they follow the order of the file.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or a step is no whole number or comes twice.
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
    /// As for [`open_sequences`](Self::open_sequences).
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
        let steps::Runs { rows, starts, successors } = steps::runs(&sheet, sequence, step)?;
        Ok(Sequences { data: data.select_rows(&rows), starts, successors })
    }

    /// Reads what was observed at each step of one run. A column called `step`, unless that is a
    /// variable or dropped, numbers the rows, and nothing was observed at a number that it skips.
    /// Without it, nothing was observed in a row of empty cells.
    ///
    /// # Errors
    /// As for [`open_sequences`](Self::open_sequences).
    pub fn open_observations(&self, path: impl AsRef<Path>) -> Result<Vec<Evidence>, ReadError> {
        self.read_observations(Input::open(path)?)
    }

    /// Does the same as [`open_observations`](Self::open_observations) for an open file.
    ///
    /// # Errors
    /// As for [`open_sequences`](Self::open_sequences).
    pub fn read_observations(&self, mut input: Input<'_>) -> Result<Vec<Evidence>, ReadError> {
        let text = input.read_text()?;
        let table = Table::parse(&text).map_err(|cause| ReadError::new(input.name(), cause))?;
        for note in table.notes() {
            input.note(note);
        }
        let sheet = Sheet { name: input.name().to_owned(), table };
        let is_variable = self.known.iter().flatten().any(|v| v.name.eq_ignore_ascii_case("step"));
        let dropped = sheet.columns(&self.dropped)?;
        let step =
            sheet.table.column("step").ok().filter(|at| !is_variable && !dropped.contains(at));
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

    fn data(&self, sheet: &Sheet, reserved: &[usize]) -> Result<Data, ReadError> {
        let table = &sheet.table;
        if table.row_count() == 0 {
            return Err(sheet.error("it has no rows below its header"));
        }
        let (dropped, kept) = (sheet.columns(&self.dropped)?, sheet.columns(&self.kept)?);
        let wanted = |column: &usize| !dropped.contains(column) && !reserved.contains(column);
        let wanted: Vec<usize> = (0..table.header().len()).filter(wanted).collect();
        if wanted.len() > MAX_VARIABLES {
            let (found, most) = (wanted.len(), MAX_VARIABLES);
            return Err(sheet.error(BayesError::TooManyVariables { found, most }));
        }
        let names = self.known.as_deref().map(Names::of).transpose().map_err(|e| sheet.error(e))?;

        let (mut columns, mut ids, mut measurements) = (Vec::new(), Vec::new(), Vec::new());
        for (&at, coder) in wanted.iter().zip(self.code(table, &wanted)) {
            let name = table.header()[at].clone();
            let (states, cells) =
                (coder.known.len(), table.row_count() - super::missing_in(&coder.codes));
            if table.is_unnamed(at) {
                // Row names as R and pandas write them, or a separator at the end of each line.
                if states == cells {
                    continue;
                }
                return Err(sheet.error(format!("column {} has no name", at + 1)));
            }
            if let Some((names, known)) = names.as_ref().zip(self.known.as_ref()) {
                let variable = &known[names.find(&name).map_err(|cause| sheet.error(cause))?];
                columns.push(self.known_column(sheet, at, coder, variable)?);
                continue;
            }
            let unique = states > MAX_STATES || (cells >= MIN_CELLS_OF_IDS && 2 * states > cells);
            let suspect = !kept.contains(&at) && (unique || states > MAX_NUMERIC_STATES);
            let values = suspect.then(|| self.numbers(table, at));
            let column = match (values, self.bins) {
                (Some(Ok(values)), _) if counts_rows(&values) => Err(&mut ids),
                (Some(Ok(values)), Some(count)) => Ok(Column::binned(&name, &values, count)),
                (Some(Ok(_)), None) => Err(&mut measurements),
                // A stray `?` or `<5` does not turn measurements into states.
                (Some(Err(cause)), Some(_)) if mostly_numbers(&coder) => {
                    return Err(sheet.error(cause));
                }
                (Some(Err(_)), None) if mostly_numbers(&coder) => Err(&mut measurements),
                (Some(Err(_)), _) if unique => Err(&mut ids),
                _ => Ok(coder.finish(name.clone())),
            };
            match column {
                Ok(column) => columns.push(column.map_err(|cause| sheet.error(cause))?),
                Err(unfit) => unfit.push(excerpt(name)),
            }
        }
        if !(ids.is_empty() && measurements.is_empty()) {
            return Err(sheet.error(ColumnError { ids, measurements }));
        }
        Data::new(columns).map_err(|cause| sheet.error(cause))
    }

    /// Codes the columns in blocks of rows, since the table lies in memory row by row.
    fn code(&self, table: &Table, columns: &[usize]) -> Vec<Coder> {
        const BLOCK: usize = 256;
        let group = |columns: &[usize]| {
            let mut coders: Vec<Coder> = columns.iter().map(|_| Coder::default()).collect();
            for start in (0..table.row_count()).step_by(BLOCK) {
                for (coder, &column) in coders.iter_mut().zip(columns) {
                    for row in start..table.row_count().min(start + BLOCK) {
                        let cell = table.cell(row, column);
                        coder.push(if self.is_missing(cell) { "" } else { cell });
                    }
                }
            }
            coders
        };
        let share = columns.len().div_ceil(rayon::current_num_threads()).max(1);
        columns.par_chunks(share).flat_map_iter(group).collect()
    }

    fn numbers(&self, table: &Table, column: usize) -> Result<Vec<Option<f64>>, BoxError> {
        Ok(table.numbers_without(column, |cell| self.is_missing(cell))?)
    }

    fn is_missing(&self, cell: &str) -> bool {
        self.missing.iter().any(|text| text == cell)
    }

    fn known_column(
        &self,
        sheet: &Sheet,
        column: usize,
        coder: Coder,
        variable: &Variable,
    ) -> Result<Column, ReadError> {
        let variable = variable.clone();
        let labelled = |cell: &String| variable.states.contains(cell);
        if let Some(cuts) = bins::cuts_of(&variable.states)
            && !coder.known.keys().any(labelled)
        {
            let values = self.numbers(&sheet.table, column).map_err(|cause| sheet.error(cause))?;
            return Ok(Column { codes: bin_codes(&cuts, &values), variable });
        }
        // The codes rise with the row in which they first come, so the error names the first.
        let mut cells: Vec<(u16, &String)> =
            coder.known.iter().map(|(cell, &code)| (code, cell)).collect();
        cells.sort_unstable();
        if cells.len() > MAX_STATES {
            return Err(sheet
                .error(BayesError::TooManyStates { variable: variable.name, most: MAX_STATES }));
        }
        let mut new = vec![MISSING; cells.len()];
        let mut fractions = HashSet::new();
        for (code, cell) in cells {
            let first_row = || coder.codes.iter().position(|&other| other == code).unwrap_or(0);
            let state = variable.state(cell).map_err(|cause| sheet.error_in(first_row(), cause))?;
            // `3` and `3.0` are one number, but `1.1` and `1.10` may be two versions.
            let is_fraction = cell.parse().is_ok_and(|number: f64| number.fract() > 0.0);
            if is_fraction && !fractions.insert(state) {
                let why = "the column also spells that number differently; use one spelling";
                return Err(sheet.error(sheet.table.ambiguous(first_row(), column, why)));
            }
            new[usize::from(code)] = state as u16;
        }
        Ok(Column { codes: translate(&coder.codes, &new), variable })
    }
}

/// Whether most of a column's values are numbers, and too many to be states.
fn mostly_numbers(coder: &Coder) -> bool {
    let is_number = |cell: &&String| cell.replace(',', ".").parse::<f64>().is_ok();
    let numbers = coder.known.keys().filter(is_number).count();
    numbers > MAX_NUMERIC_STATES && 2 * numbers > coder.known.len()
}

/// Whether these are whole numbers without a gap or a repeat, in any order.
fn counts_rows(values: &[Option<f64>]) -> bool {
    let mut sorted: Vec<f64> = values.iter().flatten().copied().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}
