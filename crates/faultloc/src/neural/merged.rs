//! A spectrum as a network's training data, with equal columns and equal rows merged.
//!
//! Equal rows become one row with their weight. `g` equal columns become one input of `sqrt(g)`.
//! Its weight `v` stands for a weight of `v / sqrt(g)` on each of them, which gives the same sums,
//! the same L2 penalty and the same steps of gradient descent. A virtual test covers just one of
//! the `g`, so its input is `1 / sqrt(g)`.
//!
//! A *virtual test* is an input that covers a single element. The network's output for it is that
//! element's score.

use faultwise_core::Dataset;
use faultwise_core::ndarray::Array2;
use indexmap::{IndexMap, IndexSet};

use crate::spectrum::Coverage;
use crate::{LocateError, Outcome, Ranking, Spectrum};

/// The limits on the size of the merged matrix, which is stored densely.
const MAX_COLUMNS: usize = 50_000;
const MAX_CELLS: usize = 100_000_000;
/// The number of virtual tests that are passed to the network at once.
const VIRTUAL_TEST_BATCH: usize = 256;

/// Rows of coverage, whether each one failed, and weights that give both outcomes the same total.
pub(super) type TrainingData = Dataset<Array2<f32>, Vec<bool>>;

/// What the network sees of a test. Tests with equal rows are merged.
#[derive(PartialEq, Eq, Hash)]
struct Row<'a> {
    coverage: &'a Coverage,
    outcome: Outcome,
}

/// A spectrum's distinct rows and columns, with the row of each test and the column of each
/// element.
pub(super) struct MergedSpectrum<'a> {
    rows: IndexSet<Row<'a>>,
    row_of_test: Vec<usize>,
    column_of_element: Vec<usize>,
    /// How many elements each column stands for.
    column_sizes: Vec<usize>,
}

impl<'a> MergedSpectrum<'a> {
    pub(super) fn new(spectrum: &'a Spectrum) -> Result<Self, LocateError> {
        spectrum.check_rankable()?;
        let mut rows = IndexSet::new();
        let mut row_of_test = Vec::new();
        for test in spectrum.tests() {
            let (row, _) =
                rows.insert_full(Row { coverage: &test.coverage, outcome: test.outcome });
            row_of_test.push(row);
        }

        // This is partition refinement: all elements start in one column, and each row splits
        // columns.
        let elements = spectrum.elements().len();
        let mut merged = Self {
            rows,
            row_of_test,
            column_of_element: vec![0; elements],
            column_sizes: vec![elements],
        };
        let max_columns = MAX_COLUMNS.min(MAX_CELLS / merged.rows.len());
        for row in 0..merged.rows.len() {
            merged.split_columns(merged.rows[row].coverage);
            if merged.column_sizes.len() > max_columns {
                return Err(LocateError::TooLarge { rows: merged.rows.len(), max_columns });
            }
        }
        Ok(merged)
    }

    /// Splits each column of which `coverage` has some elements, but not all. The covered ones move
    /// to a new column.
    fn split_columns(&mut self, coverage: &Coverage) {
        let mut covered_counts = vec![0; self.column_sizes.len()];
        // This iterator is a chain, on which `for_each` is faster than a `for` loop.
        coverage
            .elements()
            .for_each(|element| covered_counts[self.column_of_element[element]] += 1);
        let mut destinations = Vec::with_capacity(covered_counts.len());
        for (column, covered) in covered_counts.into_iter().enumerate() {
            if covered == 0 || covered == self.column_sizes[column] {
                destinations.push(column);
            } else {
                destinations.push(self.column_sizes.len());
                self.column_sizes[column] -= covered;
                self.column_sizes.push(covered);
            }
        }
        for element in coverage.elements() {
            self.column_of_element[element] = destinations[self.column_of_element[element]];
        }
    }

    pub(super) fn test_count(&self) -> usize {
        self.row_of_test.len()
    }

    pub(super) fn all_training_data(&self) -> TrainingData {
        self.training_data(0..self.test_count(), usize::MAX)
    }

    /// Returns the training data of `tests`. The tests of each outcome are taken in order, until
    /// one would make more than `max_rows` distinct rows.
    pub(super) fn training_data(
        &self,
        tests: impl IntoIterator<Item = usize>,
        max_rows: usize,
    ) -> TrainingData {
        /// The tests that have been taken so far with one outcome.
        #[derive(Default)]
        struct Class {
            tests_by_row: IndexMap<usize, usize>,
            tests: usize,
            is_full: bool,
        }
        let mut classes: [Class; 2] = Default::default();
        for test in tests {
            let row = self.row_of_test[test];
            let class = &mut classes[usize::from(self.rows[row].outcome == Outcome::Failed)];
            class.is_full |=
                class.tests_by_row.len() == max_rows && !class.tests_by_row.contains_key(&row);
            if !class.is_full {
                *class.tests_by_row.entry(row).or_default() += 1;
                class.tests += 1;
            }
        }
        let mut rows = Vec::new();
        let mut weights = Vec::new();
        for class in &classes {
            for (&row, &count) in &class.tests_by_row {
                rows.push(&self.rows[row]);
                weights.push(count as f64 / class.tests as f64);
            }
        }

        let mut inputs = Array2::zeros((rows.len(), self.column_sizes.len()));
        for (mut input, row) in inputs.rows_mut().into_iter().zip(&rows) {
            for element in row.coverage.elements() {
                let column = self.column_of_element[element];
                input[column] = (self.column_sizes[column] as f32).sqrt();
            }
        }
        let failed = rows.iter().map(|row| row.outcome == Outcome::Failed).collect();
        Dataset::new(inputs, failed).weighted(weights)
    }

    /// Ranks the elements by the one output that `network` gives for each virtual test.
    pub(super) fn rank(
        &self,
        network: impl Fn(Array2<f32>) -> Result<Array2<f32>, LocateError>,
    ) -> Result<Ranking, LocateError> {
        let mut outputs = Vec::new();
        for sizes in self.column_sizes.chunks(VIRTUAL_TEST_BATCH) {
            let mut inputs = Array2::zeros((sizes.len(), self.column_sizes.len()));
            for (row, &size) in sizes.iter().enumerate() {
                inputs[[row, outputs.len() + row]] = (size as f32).sqrt().recip();
            }
            outputs.extend(network(inputs)?);
        }
        Ranking::new(self.column_of_element.iter().map(|&column| outputs[column].into()).collect())
    }
}
