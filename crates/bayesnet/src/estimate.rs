//! Learning the tables of a given graph.

mod expectation;

use faultwise_core::{Generator, InvalidSetting, Monitor, Progress, Silent};

use self::expectation::Expectation;
use crate::limits::{MEMORY, check_memory, table_size};
use crate::{BayesError, Dag, Data, Network, Variable};

/// What is believed about a table before any data: a Dirichlet distribution for each row. The default
/// is `Bdeu(1.0)`, which keeps what was never seen from being impossible.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Prior {
    /// Nothing: maximum likelihood. A row that never occurs is uniform.
    None,
    /// This many imagined rows of data, spread evenly over the whole table.
    Bdeu(f64),
    /// This count in each cell. 1 is Laplace's rule.
    PerCell(f64),
}

impl Default for Prior {
    fn default() -> Self {
        Self::Bdeu(1.0)
    }
}

/// Estimates tables by counting, and by expectation maximisation (EM) where cells are empty. EM
/// assumes that whether a cell is empty does not depend on the state that it hides.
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
    /// The natural logarithm of the probability that it gives the observed cells.
    pub ln_likelihood: f64,
    /// The rounds of EM: none if no cell was empty.
    pub iterations: usize,
    /// Whether EM came to rest, rather than reach its limit or be stopped.
    pub converged: bool,
    rows: usize,
}

impl Fitted {
    /// The Bayesian information criterion of the observed cells. Unlike a [`Score`](crate::Score), it
    /// can compare graphs where cells are empty. Higher is better.
    pub fn bic(&self) -> f64 {
        self.ln_likelihood - 0.5 * (self.rows as f64).ln() * self.network.free_parameters() as f64
    }
}

impl Estimator {
    /// The default [`Prior`], and EM for up to 1,000 rounds at a tolerance of 1e-8.
    pub fn new() -> Self {
        Self::default()
    }

    /// The prior. Estimates are the means of the posterior.
    #[must_use]
    pub fn prior(self, prior: Prior) -> Self {
        Self { prior, ..self }
    }

    /// The most rounds of EM.
    #[must_use]
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// EM ends when a round changes the log-likelihood by less than this for each row.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Gives the nodes of `dag` the states of their columns, and tables. Other columns are ignored.
    ///
    /// # Errors
    /// A setting is invalid, a node has no column, there are no rows, or a table or the inference
    /// over one row's empty cells is too large.
    pub fn fit(&self, dag: &Dag, data: &Data) -> Result<Fitted, BayesError> {
        self.fit_with(dag, data, &Silent)
    }

    /// As [`fit`](Self::fit), reporting the rounds of EM to `monitor`, which may end them.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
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
        let size =
            |node| table_size(dag.name(node), dag.family(node).map(|v| variables[v].states.len()));
        let sizes: Vec<usize> = (0..variables.len()).map(size).collect::<Result<_, _>>()?;
        check_memory(8.0 * sizes.iter().sum::<usize>() as f64, MEMORY)?;
        let uniform =
            Network::of(dag.clone(), variables, sizes.iter().map(|&n| vec![1.0; n]).collect())?;
        self.improve(
            uniform,
            &columns.iter().map(|&at| &data.columns[at][..]).collect::<Vec<_>>(),
            monitor,
        )
    }

    /// Estimates the tables of `network` anew, keeping its graph and states. A variable without a
    /// column is hidden, and EM starts from its present table and those of its children, which
    /// therefore must not be uniform.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or the data has a variable or state that the network lacks.
    pub fn refit(
        &self,
        network: &Network,
        data: &Data,
        monitor: &dyn Monitor,
    ) -> Result<Fitted, BayesError> {
        let columns = data.recoded(&network.variables)?;
        self.improve(
            network.clone(),
            &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            monitor,
        )
    }

    fn improve(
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
        let (expectation, rows) = (Expectation::new(&network, columns)?, columns[0].len());
        if expectation.is_complete() {
            self.maximize(&mut network, expectation.counted.clone());
            let ln_likelihood = expectation.ln_likelihood_of_counted(&network);
            return Ok(Fitted { network, ln_likelihood, iterations: 0, converged: true, rows });
        }
        // EM starts from the families that were seen whole, and no cell starts at zero, where it
        // would stay.
        for (node, counts) in expectation.counted.iter().enumerate() {
            let mut table = std::mem::take(&mut network.tables[node]);
            table.iter_mut().zip(counts).for_each(|(cell, count)| *cell += count + 1e-3);
            scale_rows(&mut table, network.size(node));
            network.set_table(node, table);
        }
        let (mut previous, mut iterations) = (f64::NEG_INFINITY, 0);
        loop {
            let (counts, ln_likelihood) = expectation.expect(&network)?;
            let converged = (ln_likelihood - previous).abs() <= self.tolerance * rows as f64;
            let progress =
                Progress::new("rounds of EM", iterations as u64, None).value(ln_likelihood);
            if converged || iterations == self.iterations || monitor.report(&progress).is_break() {
                return Ok(Fitted { network, ln_likelihood, iterations, converged, rows });
            }
            self.maximize(&mut network, counts);
            (previous, iterations) = (ln_likelihood, iterations + 1);
        }
    }

    fn maximize(&self, network: &mut Network, counts: Vec<Vec<f64>>) {
        for (node, mut table) in counts.into_iter().enumerate() {
            let imagined = match self.prior {
                Prior::None => 0.0,
                Prior::Bdeu(rows) => rows / table.len() as f64,
                Prior::PerCell(count) => count,
            };
            table.iter_mut().for_each(|cell| *cell += imagined);
            scale_rows(&mut table, network.size(node));
            network.set_table(node, table);
        }
    }
}

fn scale_rows(table: &mut [f64], width: usize) {
    for row in table.chunks_exact_mut(width) {
        let sum: f64 = row.iter().sum();
        row.iter_mut()
            .for_each(|cell| *cell = if sum > 0.0 { *cell / sum } else { 1.0 / width as f64 });
    }
}

impl Network {
    /// The natural logarithm of the probability of the observed cells of `data`: minus infinity if a
    /// row is impossible. On held-out rows, it judges a learned network.
    ///
    /// # Errors
    /// The data has no rows, or a variable or state that the network lacks, or the inference over
    /// one row's empty cells is too large.
    pub fn ln_likelihood(&self, data: &Data) -> Result<f64, BayesError> {
        let columns = data.recoded(&self.variables)?;
        let columns: Vec<&[u16]> = columns.iter().map(Vec::as_slice).collect();
        Ok(Expectation::new(self, &columns)?.expect(self)?.1)
    }

    /// `data`, which has this network's variables, with each empty cell drawn from its posterior.
    pub(crate) fn complete(&self, data: &Data, rng: &mut Generator) -> Result<Data, BayesError> {
        let columns: Vec<&[u16]> = data.columns.iter().map(Vec::as_slice).collect();
        let mut complete = data.clone();
        Expectation::new(self, &columns)?.draw(self, &mut complete.columns, rng)?;
        Ok(complete)
    }
}
