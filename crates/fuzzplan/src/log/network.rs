//! A campaign as a dynamic Bayesian network.

use faultwise_bayesnet::{Constraints, Data, DynamicNetwork, Learn, Sequences};
use faultwise_core::{Learner, Monitor, Silent};

use super::{Column, Log, States};
use crate::FuzzError;

impl Log {
    /// The choices, and then those results that are `wanted`, as variables.
    pub(crate) fn variables(
        &self,
        wanted: impl Fn(&Column) -> bool,
    ) -> Result<Vec<States>, FuzzError> {
        let results = self.results.iter().filter(|column| wanted(column)).map(States::few);
        Ok(self.choices.iter().map(States::of).map(Ok).chain(results).collect::<Result<_, _>>()?)
    }

    /// The network of these [`variables`](Self::variables), and the runs that it was learned from.
    pub(crate) fn network(
        &self,
        variables: &[States],
        learner: &Learn,
        monitor: &dyn Monitor,
    ) -> Result<(DynamicNetwork, Sequences), FuzzError> {
        let columns = variables.iter().map(|variable| variable.column(&variable.name));
        let data = Data::new(columns.collect::<Result<Vec<_>, _>>()?)?;
        let runs = Sequences::new(data, self.run_lengths())?;
        let (choices, results) = variables.split_at(self.choices.len());
        let tier = |tiers: Constraints, all: &[States]| tiers.tier(all.iter().map(|it| &it.name));
        let tiers = [choices, results].into_iter().fold(Constraints::new(), tier);
        Ok((learner.clone().constraints(tiers).fit_with(&runs, monitor)?, runs))
    }
}

/// Learns how one trial leads to the next. In place of the learner's own constraints, no arc goes from
/// a result to a choice of the same trial.
///
/// A result with more than 16 values is cut into four bins if it holds numbers, and otherwise its
/// rarest values are pooled. One that only names or times the trials is left out.
impl Learner<Log> for Learn {
    type Model = DynamicNetwork;
    type Error = FuzzError;

    fn fit(&self, log: &Log) -> Result<DynamicNetwork, FuzzError> {
        self.fit_with(log, &Silent)
    }

    fn fit_with(&self, log: &Log, monitor: &dyn Monitor) -> Result<DynamicNetwork, FuzzError> {
        log.check_size()?;
        Ok(log.network(&log.variables(|column| !column.is_label())?, self, monitor)?.0)
    }
}
