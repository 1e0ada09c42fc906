//! Filtering and prediction, step by step.
//!
//! *Filtering* computes the distribution of the current step from all observations so far. It
//! carries a `Belief` from each step to the next. *Prediction* takes further steps in which nothing
//! is observed.

use faultwise_core::InvalidSetting;

use super::DynamicNetwork;
use super::step::{Belief, Stepper};
use crate::infer::workspace::Reduction;
use crate::limits::{MAX_AHEAD, check_allocation};
use crate::variable::MISSING;
use crate::{BayesError, Evidence, Marginals};

/// Follows one run as its observations arrive. Each step takes the same time and memory, however
/// many came before. Clone the filter to explore a what-if scenario.
#[derive(Clone, Debug)]
pub struct Filter<'a> {
    pub(super) stepper: Stepper<'a>,
    pub(super) belief: Option<Belief>,
    pub(super) steps: usize,
    ln_likelihood: f64,
}

impl DynamicNetwork {
    /// Creates a filter that has not taken any step.
    pub fn filter(&self) -> Filter<'_> {
        Filter { stepper: Stepper::new(self), belief: None, steps: 0, ln_likelihood: 0.0 }
    }

    /// Estimates the memory that the marginals of one step take: 8 bytes for each probability, and
    /// about 48 for each variable's vector and its allocation.
    pub(super) fn bytes_of_marginals(&self) -> f64 {
        self.variables.iter().map(|variable| 48.0 + 8.0 * variable.states.len() as f64).sum()
    }
}

impl<'a> Filter<'a> {
    /// Sets the memory limit for one step, and for the answers of one call. The default is 2 GiB.
    #[must_use]
    pub fn memory(mut self, bytes: u64) -> Self {
        self.stepper.memory = bytes;
        self
    }

    /// Advances by one step with this evidence, and returns each variable's posterior in that step.
    ///
    /// # Errors
    /// Fails if the evidence names an unknown variable or state, is impossible, or needs too much
    /// memory. The filter is then unchanged.
    pub fn step(&mut self, evidence: impl Into<Evidence>) -> Result<Marginals<'a>, BayesError> {
        let observed = self.stepper.encode(&evidence.into())?;
        self.advance(observed)
    }

    /// Returns what [`step`](Self::step) would, without advancing.
    ///
    /// # Errors
    /// Fails in the same cases as [`step`](Self::step).
    pub fn peek(&mut self, evidence: impl Into<Evidence>) -> Result<Marginals<'a>, BayesError> {
        let observed = self.stepper.encode(&evidence.into())?;
        let (step_plan, _) =
            self.stepper.collect(self.steps, self.belief.as_ref(), &observed, Reduction::Sum)?;
        Ok(self.stepper.marginals(&step_plan))
    }

    /// Predicts the distributions in each of the next `ahead` steps, without further observations.
    ///
    /// # Errors
    /// Fails if `ahead` is above 100,000, or the answers need too much memory.
    pub fn predict(&mut self, ahead: usize) -> Result<Vec<Marginals<'a>>, BayesError> {
        InvalidSetting::at_most("ahead", ahead, MAX_AHEAD)?;
        let dynamic = self.stepper.dynamic;
        check_allocation(ahead as f64 * dynamic.bytes_of_marginals(), self.stepper.memory)?;
        let saved = (self.belief.clone(), self.steps, self.ln_likelihood);
        let steps =
            (0..ahead).map(|_| self.advance(vec![MISSING; dynamic.variables.len()])).collect();
        (self.belief, self.steps, self.ln_likelihood) = saved;
        steps
    }

    /// The log-likelihood of all observations so far.
    pub fn ln_likelihood(&self) -> f64 {
        self.ln_likelihood
    }

    /// Takes one step with these observed state codes, and returns its marginals.
    pub(super) fn advance(&mut self, observed: Vec<u16>) -> Result<Marginals<'a>, BayesError> {
        let (step_plan, ln_p) =
            self.stepper.collect(self.steps, self.belief.as_ref(), &observed, Reduction::Sum)?;
        self.belief = Some(self.stepper.belief(&step_plan, observed));
        self.steps += 1;
        self.ln_likelihood += ln_p.min(0.0);
        Ok(self.stepper.marginals(&step_plan))
    }
}
