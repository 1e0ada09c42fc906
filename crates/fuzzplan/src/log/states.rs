//! A log's columns as variables of few states.

use faultwise_bayesnet::{BayesError, Data};

use super::Column;

/// A result with more values than this is cut into bins, or its rarest are pooled.
const MAX_STATES: usize = 16;
const BINS: usize = 4;
const EMPTY: &str = "(empty)";

/// A variable, and its state in each trial.
#[derive(Clone, Debug)]
pub(crate) struct States {
    pub name: String,
    pub labels: Vec<String>,
    pub codes: Vec<u32>,
}

impl States {
    /// Each value is a state.
    pub(crate) fn of(column: &Column) -> Self {
        let label = |value: &String| if value.is_empty() { EMPTY.into() } else { value.clone() };
        let labels = column.values.iter().map(label).collect();
        Self { name: column.name.clone(), labels, codes: column.codes.clone() }
    }

    /// At most 16 states: the values themselves, bins of numbers, or the commonest values.
    pub(crate) fn few(column: &Column) -> Result<Self, BayesError> {
        if column.values.len() <= MAX_STATES {
            return Ok(Self::of(column));
        }
        let labels = match numbers(column) {
            Some(numbers) => bins(column, &numbers)?,
            None => commonest(column),
        };
        let mut grouped = Column::new(&column.name);
        labels.iter().for_each(|label| grouped.push(label));
        grouped.codes = column.codes.iter().map(|&code| grouped.codes[code as usize]).collect();
        Ok(Self::of(&grouped))
    }

    /// The numbers from 0 to `count`, under this name.
    pub(crate) fn numbered(name: &str, count: usize, codes: impl Iterator<Item = usize>) -> Self {
        let labels = (0..count).map(|label| label.to_string()).collect();
        Self { name: name.into(), labels, codes: codes.map(|code| code as u32).collect() }
    }

    pub(crate) fn label(&self, trial: usize) -> &str {
        &self.labels[self.codes[trial] as usize]
    }

    pub(crate) fn column(&self, name: &str) -> Result<faultwise_bayesnet::Column, BayesError> {
        faultwise_bayesnet::Column::new(name, (0..self.codes.len()).map(|trial| self.label(trial)))
    }
}

impl Column {
    /// Whether it names or times the trials rather than grade them: it has many values, which are
    /// numbers that only rise, or texts that come mostly once or never come back.
    pub(crate) fn is_label(&self) -> bool {
        let never_back = self.codes.is_sorted();
        self.values.len() > MAX_STATES
            && match numbers(self) {
                Some(numbers) => never_back && numbers.iter().flatten().is_sorted(),
                None => never_back || 2 * self.values.len() > self.codes.len(),
            }
    }
}

/// Each value as a number, if nearly all of them are one.
fn numbers(column: &Column) -> Option<Vec<Option<f64>>> {
    let number = |code| column.number(code).filter(|number| number.is_finite());
    let numbers: Vec<_> = (0..column.values.len()).map(number).collect();
    (numbers.iter().filter(|number| number.is_none()).count() <= 3).then_some(numbers)
}

/// The bin of each value. One that is no number, such as `timeout`, stays as it is.
fn bins(column: &Column, numbers: &[Option<f64>]) -> Result<Vec<String>, BayesError> {
    let cells: Vec<_> = column.codes.iter().map(|&code| numbers[code as usize]).collect();
    let binned = Data::new([faultwise_bayesnet::Column::binned("", &cells, BINS)?])?;
    let mut labels: Vec<String> = Vec::new();
    for (trial, &code) in column.codes.iter().enumerate() {
        if code as usize == labels.len() {
            labels.push(binned.row(trial).next().flatten().unwrap_or(column.value(trial)).into());
        }
    }
    Ok(labels)
}

fn commonest(column: &Column) -> Vec<String> {
    let mut counts = vec![0_usize; column.values.len()];
    column.codes.iter().for_each(|&code| counts[code as usize] += 1);
    let mut order: Vec<usize> = (0..counts.len()).collect();
    order.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
    let mut labels = vec!["(other)".to_owned(); counts.len()];
    order[..MAX_STATES - 1].iter().for_each(|&code| labels[code].clone_from(&column.values[code]));
    labels
}
