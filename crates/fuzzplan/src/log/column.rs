//! One column of a log, with dictionary encoding.

use foldhash::fast::FixedState;
use indexmap::IndexSet;

/// A choice or a result, with its value in each trial.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column {
    pub name: String,
    /// The distinct values, in order of first appearance. A value's code is its index here.
    pub values: IndexSet<String, FixedState>,
    /// The code of each trial's value.
    pub codes: Vec<u32>,
    /// If the values came from a file with its own number format, their numbers by code, or a message
    /// that says why the format is ambiguous. Values beyond the end of the list use Rust's format.
    pub parsed_numbers: Result<Vec<Option<f64>>, String>,
}

impl Column {
    pub(crate) fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            values: IndexSet::default(),
            codes: Vec::new(),
            parsed_numbers: Ok(Vec::new()),
        }
    }

    /// Appends the value of the next trial.
    pub(crate) fn push(&mut self, value: &str) {
        let code = match self.values.get_index_of(value) {
            Some(code) => code,
            None => self.values.insert_full(value.into()).0,
        };
        self.codes.push(code as u32);
    }

    /// Returns the value with this code as a number, if it is one.
    pub(crate) fn number(&self, code: usize) -> Option<f64> {
        match &self.parsed_numbers {
            Ok(numbers) if code < numbers.len() => numbers[code],
            _ => self.values[code].parse().ok(),
        }
    }

    /// The value in one trial.
    pub(crate) fn value(&self, trial: usize) -> &str {
        &self.values[self.codes[trial] as usize]
    }
}
