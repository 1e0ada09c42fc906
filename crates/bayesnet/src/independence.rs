//! Tests of conditional independence.

use serde::Serialize;

use crate::count::{BitIndex, Strata, TableCounter};
use crate::limits::{MAX_CELLS, check_memory};
use crate::special::ln_chi_square_tail;
use crate::{BayesError, Data};

/// A test of whether two variables are independent, given some others.
///
/// Unadjusted degrees of freedom count every cell of the table, which hides real dependence in
/// sparse tables. Adjusted degrees of freedom count, in each stratum, only the rows and columns
/// that have observations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Test {
    /// Pearson's chi-square test.
    Pearson,
    /// Pearson's test with adjusted degrees of freedom.
    #[default]
    PearsonAdjusted,
    /// The G test, which is a likelihood-ratio test.
    G,
    /// The G test with adjusted degrees of freedom.
    GAdjusted,
}

/// The result of a [`Test`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The chi-square or G statistic.
    pub statistic: f64,
    /// The degrees of freedom.
    pub df: f64,
    /// The natural logarithm of the p-value. It distinguishes p-values that would round to 0.
    pub ln_p: f64,
}

impl Test {
    /// Tests whether `x` and `y` are independent given the variables `given`. States that never
    /// occur are ignored.
    ///
    /// # Errors
    /// Fails if a name is unknown or repeated, there are no rows, or one of these columns has a
    /// missing value.
    pub fn run(
        self,
        data: &Data,
        x: &str,
        y: &str,
        given: &[&str],
    ) -> Result<TestResult, BayesError> {
        let columns = data.names.find_all(&[&[x, y], given].concat())?;
        if let Some(&column) = crate::variable::repeated(&columns) {
            return Err(BayesError::RepeatedVariable { name: data.names.list[column].clone() });
        }
        let index = BitIndex::for_columns(data, &columns)?;
        let mut tester = Tester::new(self, &index);
        tester.select(&(2..columns.len()).collect::<Vec<_>>(), 0);
        check_memory(4.0 * tester.counter.crossed_size(1) as f64, 4 * MAX_CELLS as u64)?;
        Ok(tester.run(1))
    }
}

/// Tests one target against many variables, with the same conditioning set.
pub(crate) struct Tester<'a> {
    test: Test,
    counter: TableCounter<'a>,
    /// The number of combinations of the conditioning variables' states.
    strata: f64,
    /// The target's counts within one stratum.
    totals: Vec<f64>,
}

impl<'a> Tester<'a> {
    pub(crate) fn new(test: Test, index: &'a BitIndex) -> Self {
        Self {
            test,
            counter: TableCounter::new(index, Strata::VaryingTarget),
            strata: 1.0,
            totals: Vec::new(),
        }
    }

    /// Sets the `target`, and the conditioning variables that the following tests are `given`.
    pub(crate) fn select(&mut self, given: &[usize], target: usize) {
        self.counter.select(given, target);
        self.strata = self.counter.index.combinations(given);
        self.totals.resize(self.counter.index.states(target), 0.0);
    }

    /// Returns `ln p` for the target and `other`. To save time it may return 0 if p is clearly
    /// above 0.25.
    pub(crate) fn ln_p_if_small(&mut self, other: usize) -> f64 {
        match self.statistic(other) {
            // A chi-square variable exceeds its mean more than 31% of the time.
            (statistic, df) if statistic <= df => 0.0,
            (statistic, df) => ln_chi_square_tail(statistic, df),
        }
    }

    /// Tests the target against `other`.
    pub(crate) fn run(&mut self, other: usize) -> TestResult {
        let (statistic, df) = self.statistic(other);
        TestResult { statistic, df, ln_p: ln_chi_square_tail(statistic, df) }
    }

    /// Returns the statistic and its degrees of freedom. A table that is too large to hold counts
    /// as showing no dependence.
    fn statistic(&mut self, other: usize) -> (f64, f64) {
        if self.counter.crossed_size(other) > MAX_CELLS {
            return (0.0, 0.0);
        }
        let height = self.counter.index.states(other);
        let width = self.totals.len();
        let mut statistic = 0.0;
        let mut adjusted_df = 0;
        for stratum in self.counter.cross(other).chunks_exact(height * width) {
            self.totals.fill(0.0);
            for row in stratum.chunks_exact(width) {
                for (total, &count) in self.totals.iter_mut().zip(row) {
                    *total += f64::from(count);
                }
            }
            let columns = self.totals.iter().filter(|&&total| total > 0.0).count();
            if columns < 2 {
                continue;
            }
            let stratum_total = self.totals.iter().sum::<f64>();
            let mut rows = 0;
            for row in stratum.chunks_exact(width) {
                let sum: u32 = row.iter().sum();
                if sum == 0 {
                    continue;
                }
                rows += 1;
                let row_fraction = f64::from(sum) / stratum_total;
                for (&count, &total) in
                    row.iter().zip(&self.totals).filter(|&(_, &total)| total > 0.0)
                {
                    let count = f64::from(count);
                    let expected = row_fraction * total;
                    statistic += match self.test {
                        Test::Pearson | Test::PearsonAdjusted => {
                            (count - expected).powi(2) / expected
                        }
                        _ if count > 0.0 => 2.0 * count * (count / expected).ln(),
                        _ => 0.0,
                    };
                }
            }
            adjusted_df += (rows - 1) * (columns - 1);
        }
        let df = match self.test {
            Test::PearsonAdjusted | Test::GAdjusted => adjusted_df as f64,
            Test::Pearson | Test::G => self.strata * ((height - 1) * (width - 1)) as f64,
        };
        (statistic.max(0.0), df)
    }
}
