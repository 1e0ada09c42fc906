//! Data sets of discrete observations.
//!
//! [`Data`] stores each [`Column`] as `u16` state codes, with a reserved code for missing values.
//! [`Sequences`] adds an order in time, and `CsvReader` reads either from a file.

#[cfg(feature = "files")]
mod read;
mod sequences;
#[cfg(feature = "files")]
mod sheet;
#[cfg(feature = "files")]
mod steps;

use faultwise_core::{InvalidSetting, Rows, Seed};
use foldhash::HashMap;
use rayon::prelude::*;

#[cfg(feature = "files")]
pub use self::read::{ColumnError, CsvReader};
pub use self::sequences::Sequences;
use crate::limits::MAX_STATES;
use crate::variable::{MISSING, Names};
use crate::{BayesError, Variable, bins};

/// One variable, and its state in each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    variable: Variable,
    codes: Vec<u16>,
}

impl Column {
    /// Creates a column from its cells. An empty cell is a missing value, and any other text is a
    /// state, even `NA`. The states are sorted: numbers by value first, and then the rest
    /// alphabetically.
    ///
    /// # Errors
    /// Fails if all cells are empty, or there are more than 4,096 states.
    pub fn new(
        name: impl Into<String>,
        cells: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, BayesError> {
        let name = name.into();
        let mut encoder = StateEncoder::default();
        for cell in cells {
            encoder.push(cell.as_ref());
        }
        encoder.finish(name)
    }

    /// Creates a column by cutting measurements at round numbers into at most `count` bins that
    /// hold nearly equal numbers of values. The states have names such as `<5`, `5..7.5` and
    /// `>=7.5`. `None` is a missing value.
    ///
    /// # Errors
    /// Fails if `count` is not between 2 and 4,096, there are no values, or a value is not finite.
    pub fn binned(
        name: impl Into<String>,
        values: &[Option<f64>],
        count: usize,
    ) -> Result<Self, BayesError> {
        InvalidSetting::at_least("bins", count, 2)?;
        InvalidSetting::at_most("bins", count, MAX_STATES)?;
        let mut sorted: Vec<f64> = values.iter().flatten().copied().collect();
        if let Some(&value) = sorted.iter().find(|value| !value.is_finite()) {
            return Err(BayesError::NotFinite { column: name.into(), value });
        }
        if sorted.is_empty() {
            return Err(BayesError::NoStates { variable: name.into() });
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let cuts = bins::cuts(&sorted, count);
        let variable = Variable::new(name, bins::labels(&cuts))?;
        Ok(Self { variable, codes: bin_codes(&cuts, values) })
    }
}

fn bin_codes(cuts: &[f64], values: &[Option<f64>]) -> Vec<u16> {
    values
        .iter()
        .map(|value| value.map_or(MISSING, |number| bins::bin(cuts, number) as u16))
        .collect()
}

/// Assigns codes to a column's states in order of first appearance. It stops at one state over the
/// limit, which `finish` then rejects.
#[derive(Default)]
struct StateEncoder {
    known: HashMap<String, u16>,
    codes: Vec<u16>,
}

impl StateEncoder {
    fn push(&mut self, cell: &str) {
        let code = match self.known.get(cell) {
            Some(&code) => code,
            None if cell.is_empty() || self.known.len() > MAX_STATES => MISSING,
            None => {
                let code = self.known.len() as u16;
                self.known.insert(cell.into(), code);
                code
            }
        };
        self.codes.push(code);
    }

    fn finish(self, name: String) -> Result<Column, BayesError> {
        // Numbers sort by value, and before all other states.
        let sort_value = |state: &str| match state.parse::<f64>() {
            Ok(number) if !number.is_nan() => number,
            _ => f64::INFINITY,
        };
        let mut states: Vec<(f64, String, u16)> =
            self.known.into_iter().map(|(state, code)| (sort_value(&state), state, code)).collect();
        states.sort_unstable_by(|(value_a, state_a, _), (value_b, state_b, _)| {
            value_a.total_cmp(value_b).then_with(|| state_a.cmp(state_b))
        });
        let mut ranks = vec![0; states.len()];
        for (&(_, _, code), rank) in states.iter().zip(0..) {
            ranks[usize::from(code)] = rank;
        }
        let variable = Variable::new(name, states.into_iter().map(|(_, state, _)| state))?;
        Ok(Column { variable, codes: translate(&self.codes, &ranks) })
    }
}

/// Maps each code through `new_codes`. Missing values stay missing.
fn translate(codes: &[u16], new_codes: &[u16]) -> Vec<u16> {
    let new_code =
        |&code: &u16| if code == MISSING { MISSING } else { new_codes[usize::from(code)] };
    codes.iter().map(new_code).collect()
}

/// A table of discrete observations. Its variables are sorted by name, so that no result depends on
/// the order of the columns.
///
/// ```
/// use faultwise_bayesnet::{Column, Data};
///
/// let mut data = Data::new([
///     Column::new("outcome", ["ok", "crash", ""])?,
///     Column::binned("size", &[Some(3.0), Some(900.0), Some(1200.0)], 2)?,
/// ])?;
/// data.push([("outcome", "ok"), ("size", "17")])?;
/// assert_eq!(data.row(3).collect::<Vec<_>>(), [Some("ok"), Some("<500")]);
/// assert_eq!(data.missing_cells(), 1);
/// # Ok::<(), faultwise_bayesnet::BayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub(crate) names: Names,
    pub(crate) variables: Vec<Variable>,
    pub(crate) columns: Vec<Vec<u16>>,
}

impl Data {
    /// Creates a data set from its columns.
    ///
    /// # Errors
    /// Fails if there are no columns, a name is repeated, or the columns differ in length.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self, BayesError> {
        Self::from_encoded(
            columns.into_iter().map(|column| (column.variable, column.codes)).collect(),
        )
    }

    /// Creates a data set without rows, to [`push`](Self::push) onto. A network learned from it has
    /// all these states, even those that no row has.
    ///
    /// # Errors
    /// Fails if there are no variables, or a name is repeated.
    pub fn empty(variables: impl IntoIterator<Item = Variable>) -> Result<Self, BayesError> {
        Self::from_encoded(variables.into_iter().map(|variable| (variable, Vec::new())).collect())
    }

    pub(crate) fn from_encoded(mut columns: Vec<(Variable, Vec<u16>)>) -> Result<Self, BayesError> {
        let (_, first_codes) = columns.first().ok_or(BayesError::NoVariables)?;
        let expected = first_codes.len();
        if let Some((variable, codes)) = columns.iter().find(|(_, codes)| codes.len() != expected) {
            let column = variable.name.clone();
            let found = codes.len();
            return Err(BayesError::ColumnLength { column, expected, found });
        }
        columns.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        let (variables, columns): (Vec<_>, _) = columns.into_iter().unzip();
        Ok(Self { names: Names::from_variables(&variables)?, variables, columns })
    }

    /// Adds a row of `(variable, state)` pairs. Variables that it leaves out are missing in that
    /// row.
    ///
    /// # Errors
    /// Fails if a variable or state is unknown, or a variable has two states. Nothing is added
    /// then.
    pub fn push<S: AsRef<str>>(
        &mut self,
        row: impl IntoIterator<Item = (S, S)>,
    ) -> Result<(), BayesError> {
        let codes = crate::evidence::encode(&self.names, &self.variables, row)?;
        for (column, code) in self.columns.iter_mut().zip(codes) {
            column.push(code);
        }
        Ok(())
    }

    /// The variables, sorted by name.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    /// Returns the state of each variable in a row, or `None` where it is missing.
    ///
    /// # Panics
    /// Panics if `row` is out of range.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.variables.iter().zip(&self.columns).map(move |(variable, column)| match column[row] {
            MISSING => None,
            code => Some(variable.states[usize::from(code)].as_str()),
        })
    }

    /// The number of missing values.
    pub fn missing_cells(&self) -> usize {
        self.columns.iter().map(|column| count_missing(column)).sum()
    }

    /// Returns one column per entry of `variables`, using their state codes. A variable that the
    /// data lacks is missing in every row.
    pub(crate) fn recoded(&self, variables: &[Variable]) -> Result<Vec<Vec<u16>>, BayesError> {
        let names = Names::from_variables(variables)?;
        let mut columns = vec![None; variables.len()];
        for (data_variable, codes) in self.variables.iter().zip(&self.columns) {
            let node = names.find(&data_variable.name)?;
            let mut new_codes = vec![MISSING; data_variable.states.len()];
            // Only the states that occur are looked up, so an unused state need not be known.
            for &code in codes {
                let index = usize::from(code);
                if code != MISSING && new_codes[index] == MISSING {
                    new_codes[index] = variables[node].state(&data_variable.states[index])? as u16;
                }
            }
            if columns[node].is_some() {
                return Err(BayesError::RepeatedVariable { name: variables[node].name.clone() });
            }
            columns[node] = Some(translate(codes, &new_codes));
        }
        Ok(columns
            .into_iter()
            .map(|column| column.unwrap_or_else(|| vec![MISSING; self.rows()]))
            .collect())
    }

    /// Returns a pseudo-random sample of `count` rows, which must not exceed the number of rows.
    /// Rows are chosen by a hash of their content, so their order does not matter.
    pub(crate) fn subsample(&self, count: usize) -> Self {
        let mut rows: Vec<(u64, usize)> = (0..self.rows()).map(|row| (0, row)).collect();
        for column in &self.columns {
            for ((hash, _), &code) in rows.iter_mut().zip(column) {
                *hash = Seed(*hash).derive(code.into()).0;
            }
        }
        rows.par_sort_unstable();
        let evenly_spaced = (0..count).map(|index| {
            let (_, row) = rows[(index as u64 * rows.len() as u64 / count as u64) as usize];
            row
        });
        self.select_rows(&evenly_spaced.collect::<Vec<_>>())
    }

    /// Returns the rows sorted by their content.
    pub(crate) fn sorted(&self) -> Self {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        let cells = |row: usize| self.columns.iter().map(move |column| column[row]);
        rows.sort_unstable_by(|&a, &b| cells(a).cmp(cells(b)));
        self.select_rows(&rows)
    }
}

pub(crate) fn count_missing(codes: &[u16]) -> usize {
    // Summing in `u16` vectorizes well, and the blocks are small enough not to overflow.
    let in_block =
        |block: &[u16]| block.iter().map(|&code| u16::from(code == MISSING)).sum::<u16>();
    codes.chunks(1 << 15).map(|block| usize::from(in_block(block))).sum()
}

impl Rows for Data {
    type Owned = Self;

    fn row_count(&self) -> usize {
        self.rows()
    }

    fn select_rows(&self, rows: &[usize]) -> Self {
        let select = |column: &Vec<u16>| rows.iter().map(|&row| column[row]).collect();
        let columns = self.columns.iter().map(select).collect();
        Self { names: self.names.clone(), variables: self.variables.clone(), columns }
    }
}
