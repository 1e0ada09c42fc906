//! Smoothing and the most probable path over a whole run.
//!
//! Both first pass forwards through the steps, and store only each step's belief: the joint table
//! over the unobserved variables that affect the next step. They then go backwards, and recompute
//! each step from the belief before it. Smoothing replaces each belief with its posterior given all
//! observations. The path (Viterbi) maximizes instead of summing, and going backwards picks the
//! states that agree with those already chosen for the next step.

use faultwise_core::Monitor;
use serde::Serialize;

use super::Filter;
use super::step::Belief;
use crate::error::report_progress;
use crate::infer::workspace::Reduction;
use crate::limits::check_memory;
use crate::{BayesError, Evidence, Marginals};

/// Each variable's distribution at each step of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Track<'a> {
    /// The log-likelihood of all observations.
    pub ln_likelihood: f64,
    /// The distributions at each step, given the observations up to that step.
    pub filtering: Vec<Marginals<'a>>,
    /// The distributions at each step, given all observations.
    pub smoothing: Vec<Marginals<'a>>,
}

/// The most probable joint assignment of all variables over all steps.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Path {
    /// The natural logarithm of its probability.
    pub ln_joint: f64,
    /// The state of each variable at each step.
    pub steps: Vec<Evidence>,
}

impl<'a> Filter<'a> {
    /// Filters through several steps, and then smooths them with a backward pass. Time and memory
    /// are linear in the number of steps. Afterwards the filter can [`predict`](Self::predict).
    ///
    /// # Errors
    /// Fails like [`step`](Self::step), or if the monitor cancels. The filter keeps the steps
    /// before the failure.
    pub fn track(
        &mut self,
        observations: &[Evidence],
        monitor: &dyn Monitor,
    ) -> Result<Track<'a>, BayesError> {
        let first = self.steps;
        let count = observations.len();
        let mut bytes = 2.0 * count as f64 * self.stepper.dynamic.bytes_of_marginals();
        let mut beliefs = vec![self.belief.clone()];
        let mut filtering = Vec::new();
        for (step, evidence) in observations.iter().enumerate() {
            report_progress(monitor, "steps", step, Some(2 * count))?;
            check_memory(bytes, self.stepper.memory)?;
            filtering.push(self.advance(self.stepper.encode(evidence)?)?);
            bytes += self.belief.as_ref().map_or(0.0, Belief::bytes);
            beliefs.push(self.belief.clone());
        }
        let mut smoothing = Vec::with_capacity(count);
        for step in (0..count).rev() {
            report_progress(monitor, "steps", 2 * count - step, Some(2 * count))?;
            let smoothed = beliefs.pop().flatten().expect("each step left a belief");
            let previous = &mut beliefs[step];
            let (step_plan, _) = self.stepper.collect(
                first + step,
                previous.as_ref(),
                &smoothed.observed,
                Reduction::Sum,
            )?;
            self.stepper.workspace.root(&step_plan.plan).copy_from_slice(&smoothed.table);
            smoothing.push(self.stepper.marginals(&step_plan));
            if let Some(previous) = previous {
                self.stepper.smooth_previous(&step_plan, &mut previous.table);
            }
        }
        smoothing.reverse();
        Ok(Track { ln_likelihood: self.ln_likelihood(), filtering, smoothing })
    }

    /// Returns the most probable path through a whole run, by the Viterbi algorithm. It starts from
    /// the first step regardless of the filter's position, and does not move the filter.
    ///
    /// # Errors
    /// Fails in the same cases as [`step`](Self::step).
    pub fn most_probable_path(&mut self, observations: &[Evidence]) -> Result<Path, BayesError> {
        let stepper = &mut self.stepper;
        let dynamic = stepper.dynamic;
        let network = &stepper.dynamic.network;
        let mut beliefs = Vec::<Belief>::new();
        let mut ln_joint = 0.0;
        let mut bytes = 0.0;
        for (step, evidence) in observations.iter().enumerate() {
            let observed = stepper.encode(evidence)?;
            let (step_plan, ln_scale) =
                stepper.collect(step, beliefs.last(), &observed, Reduction::Max)?;
            beliefs.push(stepper.belief(&step_plan, observed));
            ln_joint += ln_scale;
            bytes += beliefs[step].bytes();
            check_memory(bytes, stepper.memory)?;
        }
        // `cell` is the index, in the current step's belief table, of the states that the path has.
        // The loop below moves it from the last step to the first.
        let mut cell = beliefs.last().map_or(0, |last| faultwise_core::argmax(&last.table));
        ln_joint += beliefs.last().map_or(0.0, |last| last.table[cell].ln());
        let mut steps = Vec::with_capacity(beliefs.len());
        while let Some(belief) = beliefs.pop() {
            let (step_plan, _) =
                stepper.collect(beliefs.len(), beliefs.last(), &belief.observed, Reduction::Max)?;
            let mut states = stepper.states.clone();
            for &node in step_plan.kept.iter().rev() {
                states[node] = (cell % network.state_count(node)) as u16;
                cell /= network.state_count(node);
            }
            stepper.workspace.assign_states(&step_plan.plan, network, &mut states, None);
            cell = step_plan.input.iter().fold(0, |cell, &node| {
                cell * network.state_count(node) + usize::from(states[node])
            });
            let codes: Vec<u16> =
                dynamic.slices[step_plan.slice].iter().map(|&node| states[node]).collect();
            steps.push(Evidence::decode(&dynamic.variables, &codes));
        }
        steps.reverse();
        Ok(Path { ln_joint, steps })
    }
}
