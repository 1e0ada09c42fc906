//! Following a state that the fuzzer cannot see.

use anyhow::Result;
use faultwise_fuzzplan::Silent;
use faultwise_fuzzplan::bayesnet::{DynamicNetwork, Evidence};

/// The hidden columns are looked at after each so many trials.
pub(crate) const AUDIT: usize = 10;
/// How many trials ahead the prediction looks.
pub(crate) const AHEAD: usize = 5;
pub(crate) const METHODS: [&str; 4] = ["last audit", "prediction", "filtering", "smoothing"];

/// The chance of one state at one step of a run, by each of the [`METHODS`], and the truth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Belief {
    pub chances: [f64; 4],
    pub truth: bool,
}

/// What the network believes of `variable` being in `state` at each step, when it sees the `hidden`
/// only at audits.
///
/// The baseline repeats the last audit. The prediction knows what happened up to [`AHEAD`] trials before.
pub(crate) fn follow(
    network: &DynamicNetwork,
    run: &[Evidence],
    hidden: &[String],
    (variable, state): (&str, &str),
) -> Result<Vec<Belief>> {
    let is_known = |(name, state): &(&str, &str)| {
        let mut variables = network.variables().iter();
        variables.any(|it| it.name() == *name && it.state(state).is_ok())
    };
    let seen_at = |(step, trial): (usize, &Evidence)| {
        let is_open =
            |name| (step + 1).is_multiple_of(AUDIT) || !hidden.iter().any(|it| it == name);
        trial.iter().filter(|finding| is_known(finding) && is_open(finding.0)).collect()
    };
    let seen: Vec<Evidence> = run.iter().enumerate().map(seen_at).collect();

    let mut filter = network.filter();
    let mut predicted = filter.predict(AHEAD.min(run.len()))?;
    for trial in &seen[..run.len().saturating_sub(AHEAD)] {
        filter.step(trial)?;
        predicted.extend(filter.predict(AHEAD)?.pop());
    }
    let track = network.filter().track(&seen, &Silent)?;
    let belief = |step: usize| {
        let holds = |step: usize| run[step].state(variable) == Some(state);
        let audited = ((step + 1) / AUDIT * AUDIT).checked_sub(1).is_some_and(holds);
        let methods = [&predicted, &track.filtering, &track.smoothing];
        let [a, b, c] = methods.map(|method| method[step].probability(variable, state));
        Ok(Belief { chances: [audited.into(), a?, b?, c?], truth: holds(step) })
    };
    (0..run.len()).map(belief).collect()
}

/// Each method's mean squared error.
pub(crate) fn brier(beliefs: &[Belief]) -> [f64; 4] {
    let error = |it: &Belief, method: usize| (it.chances[method] - f64::from(it.truth)).powi(2);
    [0, 1, 2, 3]
        .map(|at| beliefs.iter().map(|it| error(it, at)).sum::<f64>() / beliefs.len() as f64)
}
