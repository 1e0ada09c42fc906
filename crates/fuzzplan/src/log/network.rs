//! Learns a dynamic Bayesian network from a log.

use faultwise_bayesnet::{Constraints, Data, DynamicNetwork, Learn, Sequences};
use faultwise_core::{Learner, Monitor, Silent};

use super::Log;
use super::categorical::Categorical;
use super::column::Column;
use crate::FuzzError;

impl Log {
    /// Returns the choices as variables, followed by the results for which `include` is true.
    pub(crate) fn variables(
        &self,
        include: impl Fn(&Column) -> bool,
    ) -> Result<Vec<Categorical>, FuzzError> {
        let mut variables: Vec<Categorical> =
            self.choices.iter().map(Categorical::from_column).collect();
        for result in self.results.iter().filter(|column| include(column)) {
            variables.push(Categorical::discretize(result)?);
        }
        Ok(variables)
    }

    /// Returns a network of these [`variables`](Self::variables), and the data that it was learned from.
    pub(crate) fn learn_network(
        &self,
        variables: &[Categorical],
        learner: &Learn,
        monitor: &dyn Monitor,
    ) -> Result<(DynamicNetwork, Sequences), FuzzError> {
        let columns = variables.iter().map(|variable| variable.to_column(&variable.name));
        let data = Data::new(columns.collect::<Result<Vec<_>, _>>()?)?;
        let runs = Sequences::new(data, self.run_lengths())?;
        let (choices, results) = variables.split_at(self.choices.len());
        let constraints = Constraints::new()
            .tier(choices.iter().map(|choice| &choice.name))
            .tier(results.iter().map(|result| &result.name));
        let network = learner.clone().constraints(constraints).fit_with(&runs, monitor)?;
        Ok((network, runs))
    }
}

/// Learns how one trial affects the next. The learner's own constraints are replaced by one: no arc
/// leads from a result to a choice of the same trial.
///
/// A result with more than 16 values is cut into four bins if it is numeric, and otherwise has its
/// rarest values pooled. A result that is an id or a timestamp is left out.
impl Learner<Log> for Learn {
    type Model = DynamicNetwork;
    type Error = FuzzError;

    fn fit(&self, log: &Log) -> Result<DynamicNetwork, FuzzError> {
        self.fit_with(log, &Silent)
    }

    fn fit_with(&self, log: &Log, monitor: &dyn Monitor) -> Result<DynamicNetwork, FuzzError> {
        log.check_size()?;
        let variables = log.variables(|column| !column.is_id_or_time())?;
        let (network, _) = log.learn_network(&variables, self, monitor)?;
        Ok(network)
    }
}
