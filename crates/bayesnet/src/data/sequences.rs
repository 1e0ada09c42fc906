//! Data sets whose rows are ordered in time.

use std::ops::Range;

use faultwise_core::{InvalidSetting, Rows};

use crate::{BayesError, Data, Variable};

/// Sequences (runs) of consecutive time steps. The last step of one run and the first step of the
/// next do not form a transition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequences {
    pub(crate) data: Data,
    /// The first row of each run.
    pub(crate) starts: Vec<usize>,
    /// The rows that directly follow the previous row in time.
    pub(crate) successors: Vec<usize>,
}

impl Sequences {
    /// Splits the rows of `data`, in order, into runs of these lengths.
    ///
    /// # Errors
    /// Fails if the lengths do not add up to the number of rows.
    pub fn new(data: Data, lengths: impl IntoIterator<Item = usize>) -> Result<Self, BayesError> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        let mut end = 0_usize;
        for length in lengths.into_iter().filter(|&length| length > 0) {
            runs.push(end..end.saturating_add(length));
            end = end.saturating_add(length);
        }
        let rows = format_args!("the number of rows, {}", data.rows());
        InvalidSetting::require("the sum of the lengths", end as f64, end == data.rows(), rows)?;
        let starts = runs.iter().map(|run| run.start).collect();
        Ok(Self {
            data,
            starts,
            successors: runs.into_iter().flat_map(|run| run.skip(1)).collect(),
        })
    }

    /// All steps of all runs.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// Returns the first step of each run, with each variable `X` renamed to `X_0`.
    pub fn first_steps(&self) -> Data {
        Data::from_encoded(self.columns(&self.starts, "_0").collect())
            .expect("the names stay distinct")
    }

    /// Returns each pair of consecutive steps as one row. The earlier step's variables are named
    /// `X_0`, and the later step's `X_t`.
    pub fn transitions(&self) -> Data {
        let earlier: Vec<usize> = self.successors.iter().map(|row| row - 1).collect();
        let columns = self.columns(&earlier, "_0").chain(self.columns(&self.successors, "_t"));
        Data::from_encoded(columns.collect()).expect("the names stay distinct")
    }

    fn columns(&self, rows: &[usize], suffix: &str) -> impl Iterator<Item = (Variable, Vec<u16>)> {
        let Data { variables, columns, .. } = self.data.select_rows(rows);
        let renamed = move |Variable { name, states }| Variable { name: name + suffix, states };
        variables.into_iter().map(renamed).zip(columns)
    }
}
