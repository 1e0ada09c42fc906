//! Converts the columns of a log to categorical variables with few states.

use std::cmp::Reverse;

use faultwise_bayesnet::{BayesError, Data};

use super::column::Column;

/// A result with more values than this is cut into bins, or has its rarest values pooled.
const MAX_STATES: usize = 16;
/// The number of bins that a numeric result is cut into.
const BIN_COUNT: usize = 4;
/// A column counts as numeric if at most this many of its distinct values are not numbers.
const MAX_NON_NUMERIC_VALUES: usize = 3;
const EMPTY_LABEL: &str = "(empty)";
const POOLED_LABEL: &str = "(other)";

/// A categorical variable, with its state in each trial.
#[derive(Clone, Debug)]
pub(crate) struct Categorical {
    pub name: String,
    /// The name of each state. A state's code is its index here.
    pub labels: Vec<String>,
    /// The code of each trial's state.
    pub codes: Vec<u32>,
}

impl Categorical {
    /// Makes a state of each value of `column`.
    pub(crate) fn from_column(column: &Column) -> Self {
        let label =
            |value: &String| if value.is_empty() { EMPTY_LABEL.into() } else { value.clone() };
        let labels = column.values.iter().map(label).collect();
        Self { name: column.name.clone(), labels, codes: column.codes.clone() }
    }

    /// Makes at most [`MAX_STATES`] states: the values themselves, bins of numbers, or the most
    /// frequent values.
    pub(crate) fn discretize(column: &Column) -> Result<Self, BayesError> {
        if column.values.len() <= MAX_STATES {
            return Ok(Self::from_column(column));
        }
        let label_of_code = match numeric_values(column) {
            Some(numbers) => bin_labels(column, &numbers)?,
            None => pooled_labels(column),
        };
        // Pushing one label for each old code gives the map from old codes to new ones.
        let mut merged = Column::new(&column.name);
        for label in &label_of_code {
            merged.push(label);
        }
        merged.codes = column.codes.iter().map(|&code| merged.codes[code as usize]).collect();
        Ok(Self::from_column(&merged))
    }

    /// Makes a variable whose states are the numbers below `state_count`.
    pub(crate) fn from_codes(
        name: &str,
        state_count: usize,
        codes: impl Iterator<Item = usize>,
    ) -> Self {
        let labels = (0..state_count).map(|state| state.to_string()).collect();
        Self { name: name.into(), labels, codes: codes.map(|code| code as u32).collect() }
    }

    /// The name of the state in one trial.
    pub(crate) fn label(&self, trial: usize) -> &str {
        &self.labels[self.codes[trial] as usize]
    }

    /// Converts the variable to a column of a Bayesian network's data.
    pub(crate) fn to_column(&self, name: &str) -> Result<faultwise_bayesnet::Column, BayesError> {
        faultwise_bayesnet::Column::new(name, (0..self.codes.len()).map(|trial| self.label(trial)))
    }
}

impl Column {
    /// Returns whether the column looks like an id or a timestamp. It then has many values, which are
    /// numbers that only increase, or texts that are mostly unique or never recur after a change.
    pub(crate) fn is_id_or_time(&self) -> bool {
        if self.values.len() <= MAX_STATES {
            return false;
        }
        let never_recurs = self.codes.is_sorted();
        match numeric_values(self) {
            Some(numbers) => never_recurs && numbers.iter().flatten().is_sorted(),
            None => never_recurs || 2 * self.values.len() > self.codes.len(),
        }
    }
}

/// Returns each distinct value as a number, if nearly all of them are numbers.
fn numeric_values(column: &Column) -> Option<Vec<Option<f64>>> {
    let finite_number = |code| column.number(code).filter(|number| number.is_finite());
    let numbers: Vec<_> = (0..column.values.len()).map(finite_number).collect();
    let non_numeric_count = numbers.iter().filter(|number| number.is_none()).count();
    (non_numeric_count <= MAX_NON_NUMERIC_VALUES).then_some(numbers)
}

/// Returns the label of each distinct value's bin. A value such as `timeout` is its own label.
fn bin_labels(column: &Column, numbers: &[Option<f64>]) -> Result<Vec<String>, BayesError> {
    let cells: Vec<_> = column.codes.iter().map(|&code| numbers[code as usize]).collect();
    let binned = Data::new([faultwise_bayesnet::Column::binned("", &cells, BIN_COUNT)?])?;
    let mut labels: Vec<String> = Vec::new();
    for (trial, &code) in column.codes.iter().enumerate() {
        let is_first_occurrence = code as usize == labels.len();
        if is_first_occurrence {
            labels.push(binned.row(trial).next().flatten().unwrap_or(column.value(trial)).into());
        }
    }
    Ok(labels)
}

/// Returns a label for each distinct value. All but the most frequent values share one label.
fn pooled_labels(column: &Column) -> Vec<String> {
    let mut counts = vec![0_usize; column.values.len()];
    for &code in &column.codes {
        counts[code as usize] += 1;
    }
    let mut by_frequency: Vec<usize> = (0..counts.len()).collect();
    by_frequency.sort_by_key(|&code| Reverse(counts[code]));
    let mut labels = vec![POOLED_LABEL.to_owned(); counts.len()];
    for &code in &by_frequency[..MAX_STATES - 1] {
        labels[code].clone_from(&column.values[code]);
    }
    labels
}
