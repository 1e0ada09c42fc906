//! Training the ranker, by minimizing the softmax cross-entropy of the known faults with L-BFGS.
//!
//! A *version* is a buggy program with its tests. A *suspect* is a line that a failing test ran,
//! and a *signal* is a feature of the suspects.

use faultwise_core::{FromStart, InvalidSetting, Learner, Monitor, Optimizer, Silent, Stop};
use faultwise_math::Lbfgs;
use faultwise_math::vector::{add_scaled, dot};

use super::context::{Context, SourceKnowledge};
use super::signals::Signals;
use super::{Ranker, Weights, failing_tests};
use crate::{LocateError, Project, Version};

/// Logits are raised to at least this far below the largest, so that no probability underflows to
/// 0.
const MIN_RELATIVE_LOGIT: f64 = -600.0;

/// One training example: the signals of a version whose faults are known.
#[derive(Clone, Debug)]
pub struct KnownFault {
    /// The name of each signal, and its value for each suspect.
    signals: Vec<(&'static str, Vec<f64>)>,
    /// Whether each suspect is faulty.
    is_faulty: Vec<bool>,
    knowledge: SourceKnowledge,
}

impl KnownFault {
    /// Computes the signals of `version`, including those of its `project` if there is one.
    ///
    /// # Errors
    /// As for [`Ranker::rank`].
    pub fn new(version: &Version, project: Option<&Project>) -> Result<Self, LocateError> {
        let context = Context::new(&version.spectrum, project)?;
        let failing = failing_tests(&version.spectrum);
        let source = Signals::new(&context, &failing);
        let mut signals = Vec::new();
        source.emit_all(&mut |name, values| signals.push((name, values.to_vec())));
        let is_faulty =
            source.suspects.iter().map(|element| version.faults.contains(element)).collect();
        Ok(Self { signals, is_faulty, knowledge: context.knowledge })
    }

    /// Returns the negative log of the total probability that `weights` give to the faulty
    /// suspects, and adds its gradient to `gradient`.
    fn loss(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        let mut logits = vec![0.0; self.is_faulty.len()];
        for ((_, values), &weight) in self.signals.iter().zip(weights) {
            add_scaled(&mut logits, weight, values);
        }
        let max_logit = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let odds: Vec<f64> = logits
            .into_iter()
            .map(|logit| (logit - max_logit).max(MIN_RELATIVE_LOGIT).exp())
            .collect();
        let total_odds: f64 = odds.iter().sum();
        let fault_odds: f64 = odds
            .iter()
            .zip(&self.is_faulty)
            .filter(|(_, faulty)| **faulty)
            .map(|(odds, _)| odds)
            .sum();

        let logit_gradient: Vec<f64> = odds
            .into_iter()
            .zip(&self.is_faulty)
            .map(|(odds, &faulty)| odds * (1.0 / total_odds - f64::from(faulty) / fault_odds))
            .collect();
        for (slope, (_, values)) in gradient.iter_mut().zip(&self.signals) {
            *slope += dot(&logit_gradient, values);
        }
        (total_odds / fault_odds).ln()
    }
}

/// Fits a [`Ranker`] that gives the known faults the highest probability.
///
/// It fits three sets of weights in turn: for versions whose element names include the function
/// (`FILE#FUNCTION:LINE`), for those whose names include only the file, and for those with a
/// project. Each set is regularized towards the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankerTraining {
    l2: f64,
}

impl Default for RankerTraining {
    fn default() -> Self {
        Self { l2: 0.02 }
    }
}

impl RankerTraining {
    /// The settings that the pretrained ranker was trained with.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `l2` / 2 times the sum of the squared weights to the mean loss. The default is 0.02.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2 }
    }

    /// Fits weights to the examples with this `knowledge`. If there are none, it returns the
    /// `prior`.
    fn fit_weights(
        &self,
        examples: &[&KnownFault],
        knowledge: SourceKnowledge,
        prior: &Weights,
        monitor: &dyn Monitor,
    ) -> Result<Weights, LocateError> {
        let examples: Vec<_> = examples
            .iter()
            .filter(|example| example.knowledge == knowledge && example.is_faulty.contains(&true))
            .collect();
        let Some(first) = examples.first() else { return Ok(prior.clone()) };
        let names = || first.signals.iter().map(|&(name, _)| name);
        let prior: Vec<f64> = names().map(|name| prior.get(name).copied().unwrap_or(0.0)).collect();

        let strength = self.l2 * examples.len() as f64;
        let loss = |weights: &[f64], gradient: &mut [f64]| {
            for ((slope, weight), prior) in gradient.iter_mut().zip(weights).zip(&prior) {
                *slope = strength * (weight - prior);
            }
            let penalty = dot(gradient, gradient) / strength / 2.0;
            penalty + examples.iter().map(|example| example.loss(weights, gradient)).sum::<f64>()
        };
        let minimum = Lbfgs::new()
            .minimize_with(&FromStart::new(prior.clone(), loss), monitor)
            .map_err(|cause| LocateError::Training { cause: cause.into() })?;
        if minimum.stop == Stop::Cancelled {
            return Err(LocateError::Cancelled);
        }
        // The weights are rounded because further digits would differ between processors.
        let weights = minimum.point.iter().map(|weight| (weight * 1e4).round() / 1e4);
        Ok(names().map(Into::into).zip(weights).collect())
    }
}

impl<'a> Learner<[&'a KnownFault]> for RankerTraining {
    type Model = Ranker;
    type Error = LocateError;

    fn fit(&self, examples: &[&'a KnownFault]) -> Result<Ranker, LocateError> {
        self.fit_with(examples, &Silent)
    }

    /// Reports the iterations for each set of weights.
    fn fit_with(
        &self,
        examples: &[&'a KnownFault],
        monitor: &dyn Monitor,
    ) -> Result<Ranker, LocateError> {
        InvalidSetting::positive("l2", self.l2)?;
        let mut with_function_names =
            self.fit_weights(examples, SourceKnowledge::FunctionNames, &Weights::new(), monitor)?;
        let mut with_file_names =
            self.fit_weights(examples, SourceKnowledge::FileNames, &with_function_names, monitor)?;
        let with_project =
            self.fit_weights(examples, SourceKnowledge::Project, &with_file_names, monitor)?;
        if with_project.is_empty() {
            return Err(LocateError::NoUsableVersion);
        }
        // A set that had no examples and no prior uses the last set, which is better than all
        // zeros.
        for weights in [&mut with_function_names, &mut with_file_names] {
            if weights.is_empty() {
                weights.clone_from(&with_project);
            }
        }
        Ok(Ranker { with_function_names, with_file_names, with_project })
    }
}
