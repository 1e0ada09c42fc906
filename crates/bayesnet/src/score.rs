//! Decomposable scores: a graph's score is the sum of its families' scores.

use faultwise_core::{InvalidSetting, Scorer};

use crate::count::{BitIndex, Strata, TableCounter};
use crate::limits::table_size;
use crate::special::LnRisingFactorial;
use crate::{BayesError, Dag, Data};

/// The counts of one variable, the child, for each combination of its parents' states. Implement
/// [`Scorer`] for this type to give a structure search your own score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Family<'a> {
    pub(crate) counts: &'a [u32],
    pub(crate) states: usize,
    pub(crate) combinations: f64,
}

impl<'a> Family<'a> {
    /// Wraps a full table, which has one row of `states` counts per combination of the parents.
    ///
    /// # Errors
    /// Fails if `counts` does not consist of whole rows, or its sum is 0 or above `u32::MAX`.
    pub fn new(counts: &'a [u32], states: usize) -> Result<Self, BayesError> {
        let has_whole_rows = states > 0 && counts.len().is_multiple_of(states);
        InvalidSetting::require(
            "states",
            states as f64,
            has_whole_rows,
            "the length of a row of counts",
        )?;
        let total: f64 = counts.iter().map(|&count| f64::from(count)).sum();
        let in_range = (1.0..=u32::MAX.into()).contains(&total);
        InvalidSetting::require("the sum of the counts", total, in_range, "from 1 to 2^32 - 1")?;
        Ok(Self { counts, states, combinations: (counts.len() / states) as f64 })
    }

    /// The number of the child's states.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The number of combinations of the parents' states, whether they occur or not.
    pub fn combinations(&self) -> f64 {
        self.combinations
    }

    /// Iterates over the parent combinations that occur. Each item is the counts of the child's
    /// states, and their sum.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (&'a [u32], u32)> + use<'a> {
        let rows = self.counts.chunks_exact(self.states);
        rows.map(|row| (row, row.iter().sum())).filter(|&(_, sum)| sum > 0)
    }

    /// Returns the log marginal likelihood under a Dirichlet prior with this pseudo-count in each
    /// cell.
    fn ln_marginal_likelihood(&self, pseudo_count: f64) -> f64 {
        let cell = LnRisingFactorial::new(pseudo_count);
        let row_total = LnRisingFactorial::new(pseudo_count * self.states as f64);
        let score_row = |(row, sum): (&[u32], u32)| {
            row.iter().map(|&count| cell.ln(count)).sum::<f64>() - row_total.ln(sum)
        };
        self.rows().map(score_row).sum()
    }

    fn ln_likelihood(&self) -> f64 {
        let score_row = |(row, sum): (&[u32], u32)| {
            let counts = row.iter().filter(|&&count| count > 0).map(|&count| f64::from(count));
            counts.map(|count| count * (count / f64::from(sum)).ln()).sum::<f64>()
        };
        self.rows().map(score_row).sum()
    }
}

/// The standard scores, in natural logarithms. The default is `Bdeu(1.0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Score {
    /// The Bayesian Dirichlet equivalent uniform score, with this equivalent sample size.
    Bdeu(f64),
    /// Cooper and Herskovits' score: a prior count of 1 in each cell.
    K2,
    /// The Bayesian information criterion: the log-likelihood minus `ln(rows) / 2` per free
    /// parameter.
    Bic,
    /// The maximum log-likelihood. Adding an arc never lowers it, so it is unsuitable for a search.
    LogLikelihood,
}

impl Default for Score {
    fn default() -> Self {
        Self::Bdeu(1.0)
    }
}

impl Scorer<Family<'_>> for Score {
    type Error = BayesError;

    fn score(&self, family: &Family<'_>) -> Result<f64, BayesError> {
        Ok(match *self {
            Self::Bdeu(size) => {
                let in_range = (1e-12..=1e12).contains(&size);
                InvalidSetting::require(
                    "the equivalent sample size",
                    size,
                    in_range,
                    "from 1e-12 to 1e12",
                )?;
                family.ln_marginal_likelihood(size / (family.combinations * family.states as f64))
            }
            Self::K2 => family.ln_marginal_likelihood(1.0),
            Self::Bic => {
                let sample_size: u32 = family.rows().map(|(_, sum)| sum).sum();
                let parameters = family.combinations * (family.states - 1) as f64;
                family.ln_likelihood() - 0.5 * f64::from(sample_size).ln() * parameters
            }
            Self::LogLikelihood => family.ln_likelihood(),
        })
    }
}

impl Score {
    /// Returns the score of a graph, which is the sum of [`by_node`](Self::by_node).
    ///
    /// # Errors
    /// Fails in the same cases as [`by_node`](Self::by_node).
    pub fn for_graph(self, dag: &Dag, data: &Data) -> Result<f64, BayesError> {
        Ok(self.by_node(dag, data)?.iter().sum())
    }

    /// Returns the score of each node of a graph. States that never occur are ignored.
    ///
    /// # Errors
    /// Fails if there are no rows, or a node has no column or a column with a missing value.
    pub fn by_node(self, dag: &Dag, data: &Data) -> Result<Vec<f64>, BayesError> {
        let index = BitIndex::for_columns(data, &data.names.find_all(dag.nodes())?)?;
        let mut counter = TableCounter::new(&index, Strata::NonEmpty);
        let score_node = |(child, parents): (usize, &Vec<usize>)| {
            // This rejects a table that is too large to count.
            table_size(dag.name(child), dag.family(child).map(|node| index.states(node)))?;
            let states = index.states(child);
            let combinations = index.combinations(parents);
            self.score(&Family { counts: counter.family(child, parents), states, combinations })
        };
        dag.parents.iter().enumerate().map(score_node).collect()
    }
}
