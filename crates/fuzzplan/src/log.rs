//! What a campaign did.

#[cfg(feature = "formats")]
mod file;
mod network;
mod states;

use std::ops::Range;

use indexmap::IndexSet;
use unicode_normalization::UnicodeNormalization;

#[cfg(feature = "formats")]
pub use self::file::LogReader;
pub(crate) use self::states::States;
use crate::FuzzError;
use crate::limits::{MAX_RESULTS, at_most, check_choices, check_distinct, check_options};

/// With fewer trials than this, no choice can be told from luck.
const MIN_TRIALS: usize = 30;

/// One thing that is known of each trial.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column {
    pub name: String,
    /// In the order in which they first came.
    pub values: IndexSet<String, foldhash::fast::FixedState>,
    pub codes: Vec<u32>,
    /// If a file spelt numbers in its own way: what its first values mean, or why that is unclear.
    pub spelt: Result<Vec<Option<f64>>, String>,
}

impl Column {
    fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            values: IndexSet::default(),
            codes: Vec::new(),
            spelt: Ok(Vec::new()),
        }
    }

    fn push(&mut self, value: &str) {
        let known = self.values.get_index_of(value);
        self.codes.push(known.unwrap_or_else(|| self.values.insert_full(value.into()).0) as u32);
    }

    /// The value with this code, as a number.
    pub(crate) fn number(&self, code: usize) -> Option<f64> {
        let spelt = self.spelt.as_ref().ok().and_then(|numbers| numbers.get(code).copied());
        spelt.unwrap_or_else(|| self.values[code].parse().ok())
    }

    pub(crate) fn value(&self, trial: usize) -> &str {
        &self.values[self.codes[trial] as usize]
    }
}

/// The trials of a campaign, in order: what was chosen for each, and what came of it.
///
/// A result is any text: an outcome, a grade, a measurement or the signature of a crash. An empty one
/// is a value like any other.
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
    /// The first trial of each run. The last may be yet to come.
    starts: Vec<usize>,
    /// If runs took turns, as those of parallel workers do, the first trials in order of time.
    turns: Vec<usize>,
}

impl Log {
    /// A log without trials, with these columns.
    ///
    /// # Errors
    /// There are no choices, more than 64 choices or 200 results, or a name comes twice.
    pub fn new(
        choices: impl IntoIterator<Item: Into<String>>,
        results: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self, FuzzError> {
        let choices: Vec<_> = choices.into_iter().map(Column::new).collect();
        let results: Vec<_> = results.into_iter().map(Column::new).collect();
        check_choices(choices.len())?;
        at_most("results", results.len(), MAX_RESULTS)?;
        check_distinct(choices.iter().chain(&results).map(|column| &*column.name))?;
        Ok(Self { choices, results, starts: vec![0], turns: Vec::new() })
    }

    /// Adds a trial.
    ///
    /// # Errors
    /// It has not one value for each column. Then nothing is added.
    pub fn push(
        &mut self,
        options: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>,
        results: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>,
    ) -> Result<(), FuzzError> {
        let (options, results) = (options.into_iter(), results.into_iter());
        for (what, expected, found) in [
            ("choices", self.choices.len(), options.len()),
            ("results", self.results.len(), results.len()),
        ] {
            if found != expected {
                return Err(FuzzError::Width { what, expected, found });
            }
        }
        self.choices.iter_mut().zip(options).for_each(|(column, it)| column.push(it.as_ref()));
        self.results.iter_mut().zip(results).for_each(|(column, it)| column.push(it.as_ref()));
        Ok(())
    }

    /// Says that the target starts afresh: the next trial does not follow from the last.
    pub fn start_run(&mut self) {
        if self.starts.last() != Some(&self.trials()) {
            self.starts.push(self.trials());
        }
    }

    /// The number of trials.
    pub fn trials(&self) -> usize {
        self.choices[0].codes.len()
    }

    /// The number of runs.
    pub fn runs(&self) -> usize {
        self.run_lengths().count()
    }

    /// The numbers of the trials of each run.
    pub fn each_run(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.starts[1..].iter().copied().chain([self.trials()]);
        self.starts.iter().zip(ends).map(|(&start, end)| start..end).filter(|run| !run.is_empty())
    }

    /// The names of the choices, and then those of the results.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns().map(|column| &*column.name)
    }

    /// The options of the trial with this number, and then its results.
    ///
    /// # Panics
    /// There is no such trial.
    pub fn trial(&self, number: usize) -> impl Iterator<Item = &str> {
        self.columns().map(move |column| column.value(number))
    }

    /// The numbers of all trials, in order of time.
    pub(crate) fn in_time(&self) -> impl Iterator<Item = usize> {
        self.turns.iter().copied().chain(self.turns.len()..self.trials())
    }

    pub(crate) fn run_lengths(&self) -> impl Iterator<Item = usize> {
        self.each_run().map(|run| run.len())
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &Column> + Clone {
        self.choices.iter().chain(&self.results)
    }

    /// The position of the column called `name`, in any letter case if none is spelt so.
    fn position(&self, name: &str) -> Option<usize> {
        let lower = fold_case(name);
        let exact = self.columns().position(|column| column.name == name);
        exact.or_else(|| self.columns().position(|column| fold_case(&column.name) == lower))
    }

    pub(crate) fn choice(&self, name: &str) -> Result<usize, FuzzError> {
        self.position(name).filter(|&at| at < self.choices.len()).ok_or_else(|| {
            let choices = self.choices.iter().map(|column| column.name.clone()).collect();
            FuzzError::UnknownChoice { name: name.into(), choices }
        })
    }

    /// Each choice, with the options that were tried.
    pub fn choices(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
        self.choices.iter().map(|choice| (&*choice.name, choice.values.iter().map(String::as_str)))
    }

    pub(crate) fn result(&self, name: &str) -> Result<&Column, FuzzError> {
        match self.position(name).map(|at| at.checked_sub(self.choices.len())) {
            Some(Some(at)) => Ok(&self.results[at]),
            Some(None) => Err(FuzzError::GoalIsChoice { column: name.into() }),
            None => {
                let columns = self.names().map(String::from).collect();
                Err(FuzzError::UnknownColumn { name: name.into(), columns })
            }
        }
    }

    /// Requires enough trials to learn from: 30, and two for each option of any choice.
    pub(crate) fn check_size(&self) -> Result<(), FuzzError> {
        let (found, mut needed) = (self.trials(), MIN_TRIALS);
        for Column { name, values, .. } in self.choices.iter().filter(|_| found > 0) {
            check_options(name, values.len())?;
            needed = needed.max(2 * values.len());
        }
        if found < needed { Err(FuzzError::TooFewTrials { found, needed }) } else { Ok(()) }
    }
}

/// The form in which names are compared: lowercase, and with accents composed (Unicode's NFC).
pub(crate) fn fold_case(name: &str) -> String {
    name.nfc().collect::<String>().to_lowercase()
}
