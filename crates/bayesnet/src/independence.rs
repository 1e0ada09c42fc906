//! Tests of conditional independence.

use serde::Serialize;

use crate::count::{Counter, Index, Strata};
use crate::limits::{MAX_CELLS, check_memory};
use crate::special::ln_chi_square_tail;
use crate::{BayesError, Data};

/// A test of whether two variables are independent, given some others.
///
/// Plain degrees of freedom count every cell of the table, which hides real dependence in sparse
/// ones. Adjusted ones count, in each stratum, only the rows and columns that have observations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Test {
    /// Pearson's chi-square test.
    Pearson,
    /// Pearson's test with adjusted degrees of freedom.
    #[default]
    PearsonAdjusted,
    /// The G test, of the likelihood ratio.
    G,
    /// The G test with adjusted degrees of freedom.
    GAdjusted,
}

/// The result of a [`Test`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tested {
    /// Pearson's sum, or G.
    pub statistic: f64,
    /// The degrees of freedom.
    pub df: f64,
    /// The natural logarithm of the p-value. It tells apart p-values that would round to 0.
    pub ln_p: f64,
}

impl Test {
    /// Tests `x` against `y`, within each combination of the states of `given`. Only states that
    /// occur count.
    ///
    /// # Errors
    /// A name is unknown or comes twice, there are no rows, or one of these columns has an empty cell.
    pub fn run(self, data: &Data, x: &str, y: &str, given: &[&str]) -> Result<Tested, BayesError> {
        let columns = data.names.find_all(&[&[x, y], given].concat())?;
        if let Some(&column) = crate::variable::repeated(&columns) {
            return Err(BayesError::RepeatedVariable { name: data.names.list[column].clone() });
        }
        let index = Index::of(data, &columns)?;
        let mut tester = Tester::new(self, &index);
        tester.select(&(2..columns.len()).collect::<Vec<_>>(), 0);
        check_memory(4.0 * tester.counter.crossed_size(1) as f64, 4 * MAX_CELLS as u64)?;
        Ok(tester.run(1))
    }
}

/// Runs many tests of one target given the same variables.
pub(crate) struct Tester<'a> {
    test: Test,
    counter: Counter<'a>,
    strata: f64,
    /// The target's counts within one stratum.
    totals: Vec<f64>,
}

impl<'a> Tester<'a> {
    pub(crate) fn new(test: Test, index: &'a Index) -> Self {
        Self { test, counter: Counter::new(index, Strata::Mixed), strata: 1.0, totals: Vec::new() }
    }

    pub(crate) fn select(&mut self, given: &[usize], target: usize) {
        self.counter.select(given, target);
        self.strata = self.counter.index.combinations(given);
        self.totals.resize(self.counter.index.states(target), 0.0);
    }

    /// The `ln p` of the target and `other`. Where p is plainly above a quarter, this may be 0.
    pub(crate) fn ln_p_if_small(&mut self, other: usize) -> f64 {
        match self.statistic(other) {
            // A chi-square variable exceeds its mean more than 31% of the time.
            (statistic, df) if statistic <= df => 0.0,
            (statistic, df) => ln_chi_square_tail(statistic, df),
        }
    }

    pub(crate) fn run(&mut self, other: usize) -> Tested {
        let (statistic, df) = self.statistic(other);
        Tested { statistic, df, ln_p: ln_chi_square_tail(statistic, df) }
    }

    /// The statistic and its degrees of freedom. A table too large to hold can show no dependence.
    fn statistic(&mut self, other: usize) -> (f64, f64) {
        if self.counter.crossed_size(other) > MAX_CELLS {
            return (0.0, 0.0);
        }
        let (height, width) = (self.counter.index.states(other), self.totals.len());
        let (mut statistic, mut adjusted) = (0.0, 0);
        for stratum in self.counter.cross(other).chunks_exact(height * width) {
            self.totals.fill(0.0);
            for row in stratum.chunks_exact(width) {
                self.totals.iter_mut().zip(row).for_each(|(total, &n)| *total += f64::from(n));
            }
            let columns = self.totals.iter().filter(|&&total| total > 0.0).count();
            if columns < 2 {
                continue;
            }
            let (all, mut rows) = (self.totals.iter().sum::<f64>(), 0);
            for row in stratum.chunks_exact(width) {
                let sum: u32 = row.iter().sum();
                if sum == 0 {
                    continue;
                }
                rows += 1;
                let share = f64::from(sum) / all;
                for (&count, &total) in row.iter().zip(&self.totals).filter(|cell| *cell.1 > 0.0) {
                    let (count, expected) = (f64::from(count), share * total);
                    statistic += match self.test {
                        Test::Pearson | Test::PearsonAdjusted => {
                            (count - expected).powi(2) / expected
                        }
                        _ if count > 0.0 => 2.0 * count * (count / expected).ln(),
                        _ => 0.0,
                    };
                }
            }
            adjusted += (rows - 1) * (columns - 1);
        }
        let df = match self.test {
            Test::PearsonAdjusted | Test::GAdjusted => adjusted as f64,
            Test::Pearson | Test::G => self.strata * ((height - 1) * (width - 1)) as f64,
        };
        (statistic.max(0.0), df)
    }
}
