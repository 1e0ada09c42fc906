//! Scores of a variable and its parents.

use faultwise_core::{InvalidSetting, Scorer};

use crate::count::{Counter, Index, Strata};
use crate::limits::table_size;
use crate::special::Rising;
use crate::{BayesError, Dag, Data};

/// The counts of one variable, the child, under each combination of its parents' states. A
/// [`Scorer`] of families is all that a search needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Family<'a> {
    pub(crate) counts: &'a [u32],
    pub(crate) states: usize,
    pub(crate) combinations: f64,
}

impl<'a> Family<'a> {
    /// A whole table: for each combination of the parents, a row of `states` counts.
    ///
    /// # Errors
    /// `counts` is not one or more whole rows, or they are all zero or sum to more than `u32::MAX`.
    pub fn new(counts: &'a [u32], states: usize) -> Result<Self, BayesError> {
        let whole = states > 0 && counts.len().is_multiple_of(states);
        InvalidSetting::require("states", states as f64, whole, "the length of a row of counts")?;
        let total: f64 = counts.iter().map(|&count| f64::from(count)).sum();
        let countable = (1.0..=u32::MAX.into()).contains(&total);
        InvalidSetting::require("the sum of the counts", total, countable, "from 1 to 2^32 - 1")?;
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

    /// For each combination that occurs, the count of each of the child's states, and their sum.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (&'a [u32], u32)> + use<'a> {
        let rows = self.counts.chunks_exact(self.states);
        rows.map(|row| (row, row.iter().sum())).filter(|row| row.1 > 0)
    }

    /// The marginal likelihood under a Dirichlet prior of this weight in each cell.
    fn dirichlet(&self, weight: f64) -> f64 {
        let (cell, whole) = (Rising::new(weight), Rising::new(weight * self.states as f64));
        let row = |(row, sum): (&[u32], u32)| {
            row.iter().map(|&count| cell.ln(count)).sum::<f64>() - whole.ln(sum)
        };
        self.rows().map(row).sum()
    }

    fn ln_likelihood(&self) -> f64 {
        let row = |(row, sum): (&[u32], u32)| {
            let counts = row.iter().filter(|&&count| count > 0).map(|&count| f64::from(count));
            counts.map(|count| count * (count / f64::from(sum)).ln()).sum::<f64>()
        };
        self.rows().map(row).sum()
    }
}

/// The usual scores, in natural logarithms. The default is `Bdeu(1.0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Score {
    /// The Bayesian Dirichlet equivalent uniform score, with this equivalent sample size.
    Bdeu(f64),
    /// Cooper and Herskovits' score: a prior count of 1 in each cell.
    K2,
    /// The log-likelihood, less half of `ln(rows)` for each free parameter.
    Bic,
    /// The log-likelihood at its maximum. Every arc raises it, so it is no guide for a search.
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
                let sound = (1e-12..=1e12).contains(&size);
                InvalidSetting::require(
                    "the equivalent sample size",
                    size,
                    sound,
                    "from 1e-12 to 1e12",
                )?;
                family.dirichlet(size / (family.combinations * family.states as f64))
            }
            Self::K2 => family.dirichlet(1.0),
            Self::Bic => {
                let rows: u32 = family.rows().map(|row| row.1).sum();
                let parameters = family.combinations * (family.states - 1) as f64;
                family.ln_likelihood() - 0.5 * f64::from(rows).ln() * parameters
            }
            Self::LogLikelihood => family.ln_likelihood(),
        })
    }
}

impl Score {
    /// The score of a graph: the sum of [`by_node`](Self::by_node).
    ///
    /// # Errors
    /// As for [`by_node`](Self::by_node).
    pub fn of(self, dag: &Dag, data: &Data) -> Result<f64, BayesError> {
        Ok(self.by_node(dag, data)?.iter().sum())
    }

    /// The score of each node of a graph. Only states that occur count.
    ///
    /// # Errors
    /// A node has no column, or one with an empty cell, or there are no rows.
    pub fn by_node(self, dag: &Dag, data: &Data) -> Result<Vec<f64>, BayesError> {
        let index = Index::of(data, &data.names.find_all(dag.nodes())?)?;
        let mut counter = Counter::new(&index, Strata::Seen);
        let node = |(child, parents): (usize, &Vec<usize>)| {
            table_size(dag.name(child), dag.family(child).map(|node| index.states(node)))?;
            let (states, combinations) = (index.states(child), index.combinations(parents));
            self.score(&Family { counts: counter.family(child, parents), states, combinations })
        };
        dag.parents.iter().enumerate().map(node).collect()
    }
}
