//! A spectrum as a network's data, with equal columns and equal rows merged.
//!
//! Equal rows become one row with their weight. `g` equal columns become one input of `sqrt(g)`. Its
//! weight `v` stands for a weight of `v / sqrt(g)` on each of them, which gives the same sums, the
//! same L2 penalty and the same steps of gradient descent. A virtual test covers just one of the `g`,
//! so it feeds `1 / sqrt(g)`.

use faultwise_core::Dataset;
use faultwise_core::ndarray::Array2;
use indexmap::{IndexMap, IndexSet};

use crate::spectrum::Coverage;
use crate::{LocateError, Outcome, Ranking, Spectrum};

const MAX_COLUMNS: usize = 50_000;
const MAX_CELLS: usize = 100_000_000;
const VIRTUAL_TESTS_AT_ONCE: usize = 256;

/// Rows of coverage, whether each failed, and weights under which both outcomes count the same.
pub(super) type Table = Dataset<Array2<f32>, Vec<bool>>;

pub(super) struct Merged<'a> {
    rows: IndexSet<(&'a Coverage, Outcome)>,
    row_of_test: Vec<usize>,
    column_of_element: Vec<usize>,
    /// How many elements each column stands for.
    sizes: Vec<usize>,
}

impl<'a> Merged<'a> {
    pub(super) fn new(spectrum: &'a Spectrum) -> Result<Self, LocateError> {
        spectrum.check_rankable()?;
        let mut rows = IndexSet::new();
        let tests = spectrum.tests().iter();
        let row_of_test =
            tests.map(|test| rows.insert_full((&test.coverage, test.outcome)).0).collect();

        let elements = spectrum.elements().len();
        let (column_of_element, sizes) = (vec![0; elements], vec![elements]);
        let mut merged = Self { rows, row_of_test, column_of_element, sizes };
        let most_columns = MAX_COLUMNS.min(MAX_CELLS / merged.rows.len());
        for row in 0..merged.rows.len() {
            merged.split_columns(merged.rows[row].0);
            if merged.sizes.len() > most_columns {
                return Err(LocateError::TooLarge { rows: merged.rows.len(), most_columns });
            }
        }
        Ok(merged)
    }

    /// Splits each column of which `coverage` holds some elements, but not all.
    fn split_columns(&mut self, coverage: &Coverage) {
        let mut covered = vec![0; self.sizes.len()];
        coverage.elements().for_each(|element| covered[self.column_of_element[element]] += 1);
        let move_to = |(column, count): (usize, usize)| {
            if count == 0 || count == self.sizes[column] {
                return column;
            }
            self.sizes[column] -= count;
            self.sizes.push(count);
            self.sizes.len() - 1
        };
        let moves: Vec<usize> = covered.into_iter().enumerate().map(move_to).collect();
        for element in coverage.elements() {
            self.column_of_element[element] = moves[self.column_of_element[element]];
        }
    }

    pub(super) fn tests(&self) -> usize {
        self.row_of_test.len()
    }

    pub(super) fn whole_table(&self) -> Table {
        self.table(0..self.tests(), usize::MAX)
    }

    /// The table of `tests`. Those of each outcome are taken in order, for as long as they make at
    /// most `most_rows` different rows.
    pub(super) fn table(&self, tests: impl IntoIterator<Item = usize>, most_rows: usize) -> Table {
        #[derive(Default)]
        struct Class {
            repeats: IndexMap<usize, usize>,
            tests: usize,
            full: bool,
        }
        let mut classes: [Class; 2] = Default::default();
        for row in tests.into_iter().map(|test| self.row_of_test[test]) {
            let class = &mut classes[self.rows[row].1 as usize];
            class.full |= class.repeats.len() == most_rows && !class.repeats.contains_key(&row);
            if !class.full {
                *class.repeats.entry(row).or_default() += 1;
                class.tests += 1;
            }
        }
        let weighted = classes.iter().flat_map(|class| {
            class.repeats.iter().map(|(&row, &count)| (row, count as f64 / class.tests as f64))
        });
        let (rows, weights): (Vec<usize>, Vec<f64>) = weighted.unzip();

        let mut inputs = Array2::zeros((rows.len(), self.sizes.len()));
        for (mut cells, &row) in inputs.rows_mut().into_iter().zip(&rows) {
            for column in self.rows[row].0.elements().map(|at| self.column_of_element[at]) {
                cells[column] = (self.sizes[column] as f32).sqrt();
            }
        }
        let failed = rows.iter().map(|&row| self.rows[row].1 == Outcome::Failed).collect();
        Dataset::new(inputs, failed).weighted(weights)
    }

    /// Ranks the elements by the one output that `network` gives for each virtual test.
    pub(super) fn rank(
        &self,
        network: impl Fn(Array2<f32>) -> Result<Array2<f32>, faultwise_nn::NnError>,
    ) -> Result<Ranking, LocateError> {
        let mut outputs = Vec::new();
        for sizes in self.sizes.chunks(VIRTUAL_TESTS_AT_ONCE) {
            let mut inputs = Array2::zeros((sizes.len(), self.sizes.len()));
            for (row, &size) in sizes.iter().enumerate() {
                inputs[[row, outputs.len() + row]] = (size as f32).sqrt().recip();
            }
            outputs.extend(network(inputs)?);
        }
        Ranking::new(self.column_of_element.iter().map(|&column| outputs[column].into()).collect())
    }
}
