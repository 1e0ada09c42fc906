//! The log of a campaign, stored by column.
//!
//! A *trial* is one execution by the fuzzer. Its *choices*, such as the mutator, are decided
//! beforehand, and its *results* are observed afterwards. A *run* is a series of trials between two
//! resets of the target.

mod categorical;
mod column;
mod network;

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

pub(crate) use self::categorical::Categorical;
pub(crate) use self::column::Column;
use crate::FuzzError;
use crate::limits::{check_choice_count, check_distinct, check_option_count, check_result_count};

/// With fewer trials than this, no effect can be told from chance.
const MIN_TRIALS: usize = 30;

/// The trials of a campaign, in order, each with its options and its results.
///
/// A result is any text: an outcome, a grade, a measurement or the signature of a crash. An empty
/// result is a value like any other.
///
/// ```
/// use faultwise_fuzzplan::Log;
///
/// let mut log = Log::new(["generator", "mutator"], ["outcome", "severity"])?;
/// log.push(["grammar", "splice"], ["crash", "high"])?;
/// log.start_run();
/// log.push(["corpus", "flip"], ["ok", ""])?;
/// assert_eq!((log.trials(), log.runs()), (2, 2));
/// # Ok::<(), faultwise_fuzzplan::FuzzError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    pub(crate) choices: Vec<Column>,
    pub(crate) results: Vec<Column>,
    /// The first trial of each run. The trials of a run are consecutive, and the last run may be empty.
    pub(crate) run_starts: Vec<usize>,
    /// If the runs were interleaved, as those of parallel workers are, the trials in order of time.
    /// Trials beyond the end of this list follow in their own order.
    pub(crate) time_order: Vec<usize>,
}

impl Log {
    /// Creates an empty log with these columns.
    ///
    /// # Errors
    /// There are no choices, more than 64 choices or 200 results, or a name occurs twice.
    pub fn new(
        choices: impl IntoIterator<Item: Into<String>>,
        results: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self, FuzzError> {
        let choices: Vec<_> = choices.into_iter().map(Column::new).collect();
        let results: Vec<_> = results.into_iter().map(Column::new).collect();
        check_choice_count(choices.len())?;
        check_result_count(results.len())?;
        check_distinct(choices.iter().chain(&results).map(|column| column.name.as_str()))?;
        Ok(Self { choices, results, run_starts: vec![0], time_order: Vec::new() })
    }

    /// Adds a trial.
    ///
    /// # Errors
    /// The trial does not have exactly one value for each column. The log is then unchanged.
    pub fn push(
        &mut self,
        options: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>,
        results: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>,
    ) -> Result<(), FuzzError> {
        let options = options.into_iter();
        let results = results.into_iter();
        let check_count = |what, expected: usize, found: usize| {
            if found == expected {
                Ok(())
            } else {
                Err(FuzzError::WrongCount { what, expected, found })
            }
        };
        check_count("choices", self.choices.len(), options.len())?;
        check_count("results", self.results.len(), results.len())?;
        for (column, option) in self.choices.iter_mut().zip(options) {
            column.push(option.as_ref());
        }
        for (column, result) in self.results.iter_mut().zip(results) {
            column.push(result.as_ref());
        }
        Ok(())
    }

    /// Starts a new run. Call this when the target is reset, so that the next trial does not depend on
    /// the last.
    pub fn start_run(&mut self) {
        if self.run_starts.last() != Some(&self.trials()) {
            self.run_starts.push(self.trials());
        }
    }

    /// Returns the number of trials.
    pub fn trials(&self) -> usize {
        self.choices[0].codes.len()
    }

    /// Returns the number of runs.
    pub fn runs(&self) -> usize {
        self.run_ranges().count()
    }

    /// Returns the indices of the trials of each run.
    pub fn run_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.run_starts[1..].iter().copied().chain([self.trials()]);
        self.run_starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| start..end)
            .filter(|run| !run.is_empty())
    }

    /// Returns the names of the choices, followed by those of the results.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns().map(|column| column.name.as_str())
    }

    /// Returns the options of the trial with this index, followed by its results.
    ///
    /// # Panics
    /// There is no such trial.
    pub fn trial(&self, index: usize) -> impl Iterator<Item = &str> {
        self.columns().map(move |column| column.value(index))
    }

    /// Returns each choice's name, with the options that were tried.
    pub fn choices(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
        self.choices
            .iter()
            .map(|choice| (choice.name.as_str(), choice.values.iter().map(String::as_str)))
    }

    /// Returns the indices of all trials, in order of time.
    pub(crate) fn chronological(&self) -> impl Iterator<Item = usize> {
        self.time_order.iter().copied().chain(self.time_order.len()..self.trials())
    }

    pub(crate) fn run_lengths(&self) -> impl Iterator<Item = usize> {
        self.run_ranges().map(|run| run.len())
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.choices.iter().chain(&self.results)
    }

    /// Finds the column called `name`. If none has exactly that name, letter case is ignored.
    fn column_index(&self, name: &str) -> Option<usize> {
        let folded = fold_case(name);
        let exact = self.names().position(|other| other == name);
        exact.or_else(|| self.names().position(|other| fold_case(other) == folded))
    }

    pub(crate) fn choice_index(&self, name: &str) -> Result<usize, FuzzError> {
        match self.column_index(name) {
            Some(index) if index < self.choices.len() => Ok(index),
            _ => {
                let choices = self.choices.iter().map(|column| column.name.clone()).collect();
                Err(FuzzError::UnknownChoice { name: name.into(), choices })
            }
        }
    }

    /// Finds the result column called `name`. It is an error if that is a choice.
    pub(crate) fn result(&self, name: &str) -> Result<&Column, FuzzError> {
        match self.column_index(name) {
            Some(index) if index < self.choices.len() => {
                Err(FuzzError::GoalIsChoice { column: name.into() })
            }
            Some(index) => Ok(&self.results[index - self.choices.len()]),
            None => {
                let columns = self.names().map(String::from).collect();
                Err(FuzzError::UnknownColumn { name: name.into(), columns })
            }
        }
    }

    /// Checks that there are enough trials to learn from: 30, and two for each option of any choice.
    pub(crate) fn check_size(&self) -> Result<(), FuzzError> {
        let found = self.trials();
        let mut needed = MIN_TRIALS;
        if found > 0 {
            for choice in &self.choices {
                check_option_count(&choice.name, choice.values.len())?;
                needed = needed.max(2 * choice.values.len());
            }
        }
        if found < needed { Err(FuzzError::TooFewTrials { found, needed }) } else { Ok(()) }
    }
}

/// Returns the form in which names are compared: lower case, in Unicode normal form C.
pub(crate) fn fold_case(name: &str) -> String {
    name.nfc().collect::<String>().to_lowercase()
}
