//! Tracks a hidden state of the target through a run.
//!
//! The network sees the hidden columns only at periodic audits. Between them it must infer their state
//! from the other columns.

use anyhow::Result;
use faultwise_fuzzplan::Silent;
use faultwise_fuzzplan::bayesnet::{DynamicNetwork, Evidence};

/// The number of trials from one audit to the next.
pub(crate) const AUDIT_INTERVAL: usize = 10;
/// The prediction for a trial uses only what was known this many trials before it.
pub(crate) const PREDICTION_HORIZON: usize = 5;
/// The first method is a baseline, which repeats the result of the last audit.
pub(crate) const METHODS: [&str; 4] = ["last audit", "prediction", "filtering", "smoothing"];

/// The probability of the tracked state in one trial, by each of the [`METHODS`], and the truth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Belief {
    pub probabilities: [f64; 4],
    pub truth: bool,
}

/// Returns, for each trial of `run`, the belief that `variable` is in `state`.
pub(crate) fn track(
    network: &DynamicNetwork,
    run: &[Evidence],
    hidden: &[String],
    variable: &str,
    state: &str,
) -> Result<Vec<Belief>> {
    let observations: Vec<Evidence> =
        run.iter().enumerate().map(|(step, trial)| observe(network, trial, step, hidden)).collect();

    let mut filter = network.filter();
    let mut predictions = filter.predict(PREDICTION_HORIZON.min(run.len()))?;
    for observation in &observations[..run.len().saturating_sub(PREDICTION_HORIZON)] {
        filter.step(observation)?;
        predictions.extend(filter.predict(PREDICTION_HORIZON)?.pop());
    }
    let track = network.filter().track(&observations, &Silent)?;

    let mut beliefs = Vec::new();
    let mut last_audit = false;
    for (step, trial) in run.iter().enumerate() {
        let truth = trial.state(variable) == Some(state);
        if is_audit(step) {
            last_audit = truth;
        }
        let probabilities = [
            last_audit.into(),
            predictions[step].probability(variable, state)?,
            track.filtering[step].probability(variable, state)?,
            track.smoothing[step].probability(variable, state)?,
        ];
        beliefs.push(Belief { probabilities, truth });
    }
    Ok(beliefs)
}

fn is_audit(step: usize) -> bool {
    (step + 1).is_multiple_of(AUDIT_INTERVAL)
}

/// Returns the part of a trial that the network may see, without states that it does not know.
fn observe(network: &DynamicNetwork, trial: &Evidence, step: usize, hidden: &[String]) -> Evidence {
    let is_observed = |&(name, state): &(&str, &str)| {
        let is_visible = is_audit(step) || !hidden.iter().any(|column| column == name);
        let mut variables = network.variables().iter();
        is_visible
            && variables.any(|variable| variable.name() == name && variable.state(state).is_ok())
    };
    trial.iter().filter(is_observed).collect()
}

/// Returns each method's Brier score, which is the mean squared error of its probabilities.
pub(crate) fn brier_scores(beliefs: &[Belief]) -> [f64; 4] {
    std::array::from_fn(|method| {
        let squared_error =
            |belief: &Belief| (belief.probabilities[method] - f64::from(belief.truth)).powi(2);
        beliefs.iter().map(squared_error).sum::<f64>() / beliefs.len() as f64
    })
}
