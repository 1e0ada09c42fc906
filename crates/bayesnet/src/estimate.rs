//! Parameter learning: estimates the probability tables for a given graph.
//!
//! With complete data, the [`Estimator`] adds the [`Prior`] to the counts and normalizes them. With
//! missing values it runs expectation maximization (EM), which repeats two steps. The E-step, in
//! [`Expectation`], computes the expected counts under the current tables. The M-step estimates new
//! tables from those counts.

mod expectation;

use faultwise_core::{Generator, InvalidSetting, Monitor, Progress, Silent};

use self::expectation::Expectation;
use crate::limits::{DEFAULT_MEMORY_LIMIT, check_memory, table_size};
use crate::{BayesError, Dag, Data, Network, Variable};

/// A Dirichlet prior for each row of a table. The default is `Bdeu(1.0)`, which gives unseen
/// combinations a nonzero probability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Prior {
    /// No prior, which gives maximum-likelihood estimates. A combination of parent states that
    /// never occurs gets a uniform distribution.
    None,
    /// This equivalent sample size, spread evenly over the whole table.
    Bdeu(f64),
    /// This pseudo-count in each cell. A count of 1 is Laplace smoothing.
    PerCell(f64),
}

impl Default for Prior {
    fn default() -> Self {
        Self::Bdeu(1.0)
    }
}

/// Estimates tables by counting, or by expectation maximization (EM) if values are missing. EM
/// assumes that they are missing at random: whether a value is missing does not depend on that
/// value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimator {
    prior: Prior,
    iterations: usize,
    tolerance: f64,
}

impl Default for Estimator {
    fn default() -> Self {
        Self { prior: Prior::default(), iterations: 1000, tolerance: 1e-8 }
    }
}

/// A network with estimated tables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fitted {
    /// The network.
    pub network: Network,
    /// The log-likelihood of the observed values.
    pub ln_likelihood: f64,
    /// The number of EM iterations, which is 0 if no value was missing.
    pub iterations: usize,
    /// Whether EM converged, rather than reaching its iteration limit or being cancelled.
    pub converged: bool,
    rows: usize,
}

impl Fitted {
    /// Returns the Bayesian information criterion (BIC) of the observed values. Higher is better.
    /// Unlike a [`Score`](crate::Score), it can compare graphs on data with missing values.
    pub fn bic(&self) -> f64 {
        self.ln_likelihood - 0.5 * (self.rows as f64).ln() * self.network.free_parameters() as f64
    }
}

impl Estimator {
    /// Creates an estimator with the default [`Prior`], at most 1,000 EM iterations, and a
    /// tolerance of 1e-8.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the prior. The estimates are posterior means.
    #[must_use]
    pub fn prior(self, prior: Prior) -> Self {
        Self { prior, ..self }
    }

    /// Sets the maximum number of EM iterations.
    #[must_use]
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Sets the tolerance: EM stops when an iteration changes the log-likelihood per row by at most
    /// this.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Estimates a table for each node of `dag` from the column of the same name. Other columns are
    /// ignored.
    ///
    /// # Errors
    /// Fails if a setting is invalid, a node has no column, or there are no rows. It also fails if
    /// a table is too large, or inference over one row's missing values needs too much memory.
    pub fn fit(&self, dag: &Dag, data: &Data) -> Result<Fitted, BayesError> {
        self.fit_with(dag, data, &Silent)
    }

    /// Like [`fit`](Self::fit), but reports each EM iteration to `monitor`, which can stop EM
    /// early.
    ///
    /// # Errors
    /// Fails in the same cases as [`fit`](Self::fit).
    pub fn fit_with(
        &self,
        dag: &Dag,
        data: &Data,
        monitor: &dyn Monitor,
    ) -> Result<Fitted, BayesError> {
        let columns = data.names.find_all(dag.nodes())?;
        let variable = |(name, &column): (&String, &usize)| Variable {
            name: name.clone(),
            states: data.variables[column].states.clone(),
        };
        let variables: Vec<Variable> = dag.nodes().iter().zip(&columns).map(variable).collect();
        let size = |node| {
            table_size(
                dag.name(node),
                dag.family(node).map(|member| variables[member].states.len()),
            )
        };
        let sizes: Vec<usize> = (0..variables.len()).map(size).collect::<Result<_, _>>()?;
        check_memory(
            size_of::<f64>() as f64 * sizes.iter().sum::<usize>() as f64,
            DEFAULT_MEMORY_LIMIT,
        )?;
        let uniform = Network::from_tables(
            dag.clone(),
            variables,
            sizes.iter().map(|&size| vec![1.0; size]).collect(),
        )?;
        self.estimate_tables(
            uniform,
            &columns.iter().map(|&column| &data.columns[column][..]).collect::<Vec<_>>(),
            monitor,
        )
    }

    /// Re-estimates the tables of `network`, keeping its graph and states. A variable without a
    /// column is latent (never observed). EM then starts from that variable's current table and
    /// those of its children. These tables must not be uniform, or EM cannot tell the latent states
    /// apart.
    ///
    /// # Errors
    /// Fails like [`fit`](Self::fit), or if the data has a variable or state that the network
    /// lacks.
    pub fn refit(
        &self,
        network: &Network,
        data: &Data,
        monitor: &dyn Monitor,
    ) -> Result<Fitted, BayesError> {
        let columns = data.recoded(&network.variables)?;
        self.estimate_tables(
            network.clone(),
            &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            monitor,
        )
    }

    /// Estimates the tables of `network` from a column of state codes for each of its variables.
    fn estimate_tables(
        &self,
        mut network: Network,
        columns: &[&[u16]],
        monitor: &dyn Monitor,
    ) -> Result<Fitted, BayesError> {
        if let Prior::Bdeu(weight) | Prior::PerCell(weight) = self.prior {
            InvalidSetting::require(
                "the prior's weight",
                weight,
                (0.0..=1e12).contains(&weight),
                "from 0 to 1e12",
            )?;
        }
        InvalidSetting::non_negative("tolerance", self.tolerance)?;
        InvalidSetting::at_least("iterations", self.iterations, 1)?;
        let expectation = Expectation::new(&network, columns)?;
        let rows = columns[0].len();
        if expectation.is_complete() {
            self.maximize(&mut network, expectation.observed_counts.clone());
            let ln_likelihood = expectation.ln_likelihood_of_observed_counts(&network);
            return Ok(Fitted { network, ln_likelihood, iterations: 0, converged: true, rows });
        }
        // EM starts from the current tables plus the counts of the rows in which a node and all its
        // parents were observed. A small constant keeps every cell above zero, because a zero would
        // never change.
        for (node, counts) in expectation.observed_counts.iter().enumerate() {
            let mut table = std::mem::take(&mut network.tables[node]);
            for (cell, count) in table.iter_mut().zip(counts) {
                *cell += count + 1e-3;
            }
            normalize_rows(&mut table, network.state_count(node));
            network.set_table(node, table);
        }
        let mut previous = f64::NEG_INFINITY;
        let mut iterations = 0;
        loop {
            let (counts, ln_likelihood) = expectation.expected_counts(&network)?;
            let converged = (ln_likelihood - previous).abs() <= self.tolerance * rows as f64;
            let progress =
                Progress::new("rounds of EM", iterations as u64, None).value(ln_likelihood);
            if converged || iterations == self.iterations || monitor.report(&progress).is_break() {
                return Ok(Fitted { network, ln_likelihood, iterations, converged, rows });
            }
            self.maximize(&mut network, counts);
            previous = ln_likelihood;
            iterations += 1;
        }
    }

    /// Sets the tables from `counts` and the prior. This is the M-step of EM.
    fn maximize(&self, network: &mut Network, counts: Vec<Vec<f64>>) {
        for (node, mut table) in counts.into_iter().enumerate() {
            let pseudo_count = match self.prior {
                Prior::None => 0.0,
                Prior::Bdeu(equivalent_sample_size) => equivalent_sample_size / table.len() as f64,
                Prior::PerCell(count) => count,
            };
            for cell in &mut table {
                *cell += pseudo_count;
            }
            normalize_rows(&mut table, network.state_count(node));
            network.set_table(node, table);
        }
    }
}

/// Scales each row of `width` cells to sum to 1. A row of zeros becomes uniform.
fn normalize_rows(table: &mut [f64], width: usize) {
    for row in table.chunks_exact_mut(width) {
        let sum: f64 = row.iter().sum();
        for cell in row.iter_mut() {
            *cell = if sum > 0.0 { *cell / sum } else { 1.0 / width as f64 };
        }
    }
}

impl Network {
    /// Returns the log-likelihood of the observed values in `data`, which is minus infinity if a
    /// row is impossible. Use it on held-out rows to evaluate a learned network.
    ///
    /// # Errors
    /// Fails if the data has no rows, or has a variable or state that the network lacks. It also
    /// fails if inference over one row's missing values needs too much memory.
    pub fn ln_likelihood(&self, data: &Data) -> Result<f64, BayesError> {
        let columns = data.recoded(&self.variables)?;
        let columns: Vec<&[u16]> = columns.iter().map(Vec::as_slice).collect();
        let (_, ln_likelihood) = Expectation::new(self, &columns)?.expected_counts(self)?;
        Ok(ln_likelihood)
    }

    /// Returns `data` with each missing value drawn from its posterior. The data must have this
    /// network's variables.
    pub(crate) fn impute(&self, data: &Data, rng: &mut Generator) -> Result<Data, BayesError> {
        let columns: Vec<&[u16]> = data.columns.iter().map(Vec::as_slice).collect();
        let mut complete = data.clone();
        Expectation::new(self, &columns)?.draw(self, &mut complete.columns, rng)?;
        Ok(complete)
    }
}
