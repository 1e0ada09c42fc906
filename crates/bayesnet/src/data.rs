//! Rows of discrete observations.

#[cfg(feature = "files")]
mod read;
mod sequences;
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

/// One variable and its state in each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    variable: Variable,
    codes: Vec<u16>,
}

impl Column {
    /// A column of states. An empty cell was not observed; any other text, `NA` too, is a state.
    /// The states are sorted: numbers by value, then the rest by their spelling.
    ///
    /// # Errors
    /// All cells are empty, or there are more than 4,096 states.
    pub fn new(
        name: impl Into<String>,
        cells: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, BayesError> {
        let (name, mut coder) = (name.into(), Coder::default());
        cells.into_iter().for_each(|cell| coder.push(cell.as_ref()));
        coder.finish(name)
    }

    /// A column of measurements, cut at round numbers into at most `count` bins of nearly equal
    /// size. Its states are called `<5`, `5..7.5` and `>=7.5`. `None` was not observed.
    ///
    /// # Errors
    /// `count` is below 2 or above 4,096, there is no value, or one is not finite.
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
    values.iter().map(|value| value.map_or(MISSING, |v| bins::bin(cuts, v) as u16)).collect()
}

/// Numbers the states of a column as they come, up to one more than the limit.
#[derive(Default)]
struct Coder {
    known: HashMap<String, u16>,
    codes: Vec<u16>,
}

impl Coder {
    fn push(&mut self, cell: &str) {
        let code = match self.known.get(cell) {
            Some(&code) => code,
            None if cell.is_empty() || self.known.len() > MAX_STATES => MISSING,
            None => {
                let code = self.known.len() as u16;
                *self.known.entry(cell.into()).or_insert(code)
            }
        };
        self.codes.push(code);
    }

    fn finish(self, name: String) -> Result<Column, BayesError> {
        let value = |state: &str| state.parse().ok().filter(|v: &f64| !v.is_nan());
        let mut states: Vec<(f64, String, u16)> = (self.known.into_iter())
            .map(|(state, code)| (value(&state).unwrap_or(f64::INFINITY), state, code))
            .collect();
        states.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut ranks = vec![0; states.len()];
        states.iter().zip(0..).for_each(|(state, rank)| ranks[usize::from(state.2)] = rank);
        let variable = Variable::new(name, states.into_iter().map(|state| state.1))?;
        Ok(Column { variable, codes: translate(&self.codes, &ranks) })
    }
}

fn translate(codes: &[u16], new: &[u16]) -> Vec<u16> {
    codes.iter().map(|&code| new.get(usize::from(code)).copied().unwrap_or(MISSING)).collect()
}

/// Rows of observations. Its variables are kept sorted by name, so that nothing depends on the
/// order in which they came.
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
    /// The data of these columns.
    ///
    /// # Errors
    /// There are none, a name comes twice, or they differ in length.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self, BayesError> {
        Self::of(columns.into_iter().map(|column| (column.variable, column.codes)).collect())
    }

    /// Data without rows, to [`push`](Self::push) onto. A learned network has all these states, even
    /// those that no row shows.
    ///
    /// # Errors
    /// There are no variables, or a name comes twice.
    pub fn empty(variables: impl IntoIterator<Item = Variable>) -> Result<Self, BayesError> {
        Self::of(variables.into_iter().map(|variable| (variable, Vec::new())).collect())
    }

    pub(crate) fn of(mut columns: Vec<(Variable, Vec<u16>)>) -> Result<Self, BayesError> {
        let expected = columns.first().ok_or(BayesError::NoVariables)?.1.len();
        if let Some((variable, codes)) = columns.iter().find(|column| column.1.len() != expected) {
            let (column, found) = (variable.name.clone(), codes.len());
            return Err(BayesError::ColumnLength { column, expected, found });
        }
        columns.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        let (variables, columns): (Vec<_>, _) = columns.into_iter().unzip();
        Ok(Self { names: Names::of(&variables)?, variables, columns })
    }

    /// Adds a row of `(variable, state)`. The variables that it leaves out were not observed.
    ///
    /// # Errors
    /// A variable or state is unknown, or a variable has two states. Then nothing is added.
    pub fn push<S: AsRef<str>>(
        &mut self,
        row: impl IntoIterator<Item = (S, S)>,
    ) -> Result<(), BayesError> {
        let codes = crate::evidence::encode(&self.names, &self.variables, row)?;
        self.columns.iter_mut().zip(codes).for_each(|(column, code)| column.push(code));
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

    /// The state of each variable in a row, or `None` where it was not observed.
    ///
    /// # Panics
    /// There is no such row.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.variables.iter().zip(&self.columns).map(move |(variable, column)| {
            variable.states.get(usize::from(column[row])).map(String::as_str)
        })
    }

    /// The number of cells that were not observed.
    pub fn missing_cells(&self) -> usize {
        self.columns.iter().map(|column| missing_in(column)).sum()
    }

    /// A column for each of `variables`, coded by their states. One that the data lacks was never
    /// observed.
    pub(crate) fn recoded(&self, variables: &[Variable]) -> Result<Vec<Vec<u16>>, BayesError> {
        let names = Names::of(variables)?;
        let mut columns = vec![None; variables.len()];
        for (own, codes) in self.variables.iter().zip(&self.columns) {
            let node = names.find(&own.name)?;
            let mut new = vec![MISSING; own.states.len()];
            for &code in codes {
                if let Some(slot @ &mut MISSING) = new.get_mut(usize::from(code)) {
                    *slot = variables[node].state(&own.states[usize::from(code)])? as u16;
                }
            }
            if columns[node].replace(translate(codes, &new)).is_some() {
                return Err(BayesError::RepeatedVariable { name: variables[node].name.clone() });
            }
        }
        Ok(columns.into_iter().map(|c| c.unwrap_or_else(|| vec![MISSING; self.rows()])).collect())
    }

    /// This many of the rows, which has to be at most all. Which they are depends only on their content.
    pub(crate) fn thinned(&self, count: usize) -> Self {
        let mut rows: Vec<(u64, usize)> = (0..self.rows()).map(|row| (0, row)).collect();
        for column in &self.columns {
            for ((hash, _), &code) in rows.iter_mut().zip(column) {
                *hash = Seed(*hash).derive(code.into()).0;
            }
        }
        rows.par_sort_unstable();
        self.select_rows(
            &(0..count)
                .map(|at| rows[(at as u64 * rows.len() as u64 / count as u64) as usize].1)
                .collect::<Vec<_>>(),
        )
    }

    /// The same rows in an order that depends only on their content.
    pub(crate) fn sorted(&self) -> Self {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        let cells = |row: usize| self.columns.iter().map(move |column| column[row]);
        rows.sort_unstable_by(|&a, &b| cells(a).cmp(cells(b)));
        self.select_rows(&rows)
    }
}

pub(crate) fn missing_in(codes: &[u16]) -> usize {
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
