//! Filtering and prediction, step by step.

use faultwise_core::InvalidSetting;

use super::DynamicNetwork;
use super::step::{Belief, Stepper};
use crate::infer::run::Fold;
use crate::limits::{MAX_AHEAD, check_room};
use crate::variable::MISSING;
use crate::{BayesError, Evidence, Marginals};

/// Follows one run as it happens. Each step takes the same time and memory, however many came
/// before. A clone goes its own way, which serves to ask "what if".
#[derive(Clone, Debug)]
pub struct Filter<'a> {
    pub(super) stepper: Stepper<'a>,
    pub(super) belief: Option<Belief>,
    pub(super) steps: usize,
    ln_likelihood: f64,
}

impl DynamicNetwork {
    /// A filter before its first step.
    pub fn filter(&self) -> Filter<'_> {
        Filter { stepper: Stepper::new(self), belief: None, steps: 0, ln_likelihood: 0.0 }
    }

    /// Roughly what the distributions of one step take.
    pub(super) fn bytes_of_marginals(&self) -> f64 {
        self.variables.iter().map(|variable| 48.0 + 8.0 * variable.states.len() as f64).sum()
    }
}

impl<'a> Filter<'a> {
    /// The most memory that a step, or the answers of one call, may take. The default is 2 GiB.
    #[must_use]
    pub fn memory(mut self, bytes: u64) -> Self {
        self.stepper.memory = bytes;
        self
    }

    /// Takes what was observed in the next step, and gives each variable's distribution in it.
    ///
    /// # Errors
    /// The evidence names an unknown variable or state or is impossible, or the memory does not
    /// suffice. Then the filter stays as it was.
    pub fn step(&mut self, evidence: impl Into<Evidence>) -> Result<Marginals<'a>, BayesError> {
        let observed = self.stepper.encode(&evidence.into())?;
        self.advance(observed)
    }

    /// What [`step`](Self::step) would give, without taking the step.
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    pub fn peek(&mut self, evidence: impl Into<Evidence>) -> Result<Marginals<'a>, BayesError> {
        let observed = self.stepper.encode(&evidence.into())?;
        let (layout, _) =
            self.stepper.collect(self.steps, self.belief.as_ref(), &observed, Fold::Sum)?;
        Ok(self.stepper.marginals(&layout))
    }

    /// The distributions in each of the next steps, if nothing more is observed.
    ///
    /// # Errors
    /// They are more than 100,000, or the memory does not suffice.
    pub fn predict(&mut self, ahead: usize) -> Result<Vec<Marginals<'a>>, BayesError> {
        InvalidSetting::at_most("ahead", ahead, MAX_AHEAD)?;
        let dynamic = self.stepper.dynamic;
        check_room(ahead as f64 * dynamic.bytes_of_marginals(), self.stepper.memory)?;
        let now = (self.belief.clone(), self.steps, self.ln_likelihood);
        let steps =
            (0..ahead).map(|_| self.advance(vec![MISSING; dynamic.variables.len()])).collect();
        (self.belief, self.steps, self.ln_likelihood) = now;
        steps
    }

    /// The natural logarithm of the probability of all that was observed so far.
    pub fn ln_likelihood(&self) -> f64 {
        self.ln_likelihood
    }

    pub(super) fn advance(&mut self, observed: Vec<u16>) -> Result<Marginals<'a>, BayesError> {
        let (layout, ln_p) =
            self.stepper.collect(self.steps, self.belief.as_ref(), &observed, Fold::Sum)?;
        self.belief = Some(self.stepper.belief(&layout, observed));
        self.steps += 1;
        self.ln_likelihood += ln_p.min(0.0);
        Ok(self.stepper.marginals(&layout))
    }
}
