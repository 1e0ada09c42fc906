//! Looking back over a whole run.

use faultwise_core::Monitor;
use serde::Serialize;

use super::Filter;
use super::step::Belief;
use crate::error::go_on;
use crate::infer::run::Fold;
use crate::limits::check_memory;
use crate::{BayesError, Evidence, Marginals};

/// Each variable's distribution at each step of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Track<'a> {
    /// The natural logarithm of the probability of all observations.
    pub ln_likelihood: f64,
    /// Given the observations up to the step.
    pub filtering: Vec<Marginals<'a>>,
    /// Given all observations.
    pub smoothing: Vec<Marginals<'a>>,
}

/// The most probable states of all variables in all steps together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Path {
    /// The natural logarithm of its probability.
    pub ln_joint: f64,
    /// The state of each variable at each step.
    pub steps: Vec<Evidence>,
}

impl<'a> Filter<'a> {
    /// Takes several steps, and also looks back on each of them from the last. Time and memory are
    /// linear in their number. Afterwards the filter can [`predict`](Self::predict).
    ///
    /// # Errors
    /// As for [`step`](Self::step), or the monitor cancelled. The steps before the fault are taken.
    pub fn track(
        &mut self,
        observations: &[Evidence],
        monitor: &dyn Monitor,
    ) -> Result<Track<'a>, BayesError> {
        let (first, count) = (self.steps, observations.len());
        let mut bytes = 2.0 * count as f64 * self.stepper.dynamic.bytes_of_marginals();
        let (mut beliefs, mut filtering) = (vec![self.belief.clone()], Vec::new());
        for (step, evidence) in observations.iter().enumerate() {
            go_on(monitor, "steps", step, Some(2 * count))?;
            check_memory(bytes, self.stepper.memory)?;
            filtering.push(self.advance(self.stepper.encode(evidence)?)?);
            bytes += self.belief.as_ref().map_or(0.0, Belief::bytes);
            beliefs.push(self.belief.clone());
        }
        let mut smoothing = Vec::with_capacity(count);
        for step in (0..count).rev() {
            go_on(monitor, "steps", 2 * count - step, Some(2 * count))?;
            let smoothed = beliefs.pop().flatten().expect("each step left a belief");
            let before = &mut beliefs[step];
            let (layout, _) = self.stepper.collect(
                first + step,
                before.as_ref(),
                &smoothed.observed,
                Fold::Sum,
            )?;
            self.stepper.run.root(&layout.plan).copy_from_slice(&smoothed.table);
            smoothing.push(self.stepper.marginals(&layout));
            before.iter_mut().for_each(|before| self.stepper.look_back(&layout, &mut before.table));
        }
        smoothing.reverse();
        Ok(Track { ln_likelihood: self.ln_likelihood(), filtering, smoothing })
    }

    /// The most probable path through a whole run, by Viterbi's method. It starts at the first step,
    /// wherever the filter is, and does not move it.
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    pub fn most_probable_path(&mut self, observations: &[Evidence]) -> Result<Path, BayesError> {
        let stepper = &mut self.stepper;
        let (dynamic, network) = (stepper.dynamic, &stepper.dynamic.network);
        let (mut beliefs, mut ln_joint, mut bytes) = (Vec::<Belief>::new(), 0.0, 0.0);
        for (step, evidence) in observations.iter().enumerate() {
            let observed = stepper.encode(evidence)?;
            let (layout, ln_scale) = stepper.collect(step, beliefs.last(), &observed, Fold::Max)?;
            beliefs.push(stepper.belief(&layout, observed));
            (ln_joint, bytes) = (ln_joint + ln_scale, bytes + beliefs[step].bytes());
            check_memory(bytes, stepper.memory)?;
        }
        // The cell of the belief that the path goes through.
        let mut cell = beliefs.last().map_or(0, |last| faultwise_core::argmax(&last.table));
        ln_joint += beliefs.last().map_or(0.0, |last| last.table[cell].ln());
        let mut steps = Vec::with_capacity(beliefs.len());
        while let Some(belief) = beliefs.pop() {
            let (layout, _) =
                stepper.collect(beliefs.len(), beliefs.last(), &belief.observed, Fold::Max)?;
            let mut states = stepper.states.clone();
            for &node in layout.kept.iter().rev() {
                (states[node], cell) =
                    ((cell % network.size(node)) as u16, cell / network.size(node));
            }
            stepper.run.decide(&layout.plan, network, &mut states, None);
            cell = layout
                .input
                .iter()
                .fold(0, |cell, &v| cell * network.size(v) + usize::from(states[v]));
            let codes: Vec<u16> =
                dynamic.slices[layout.slice].iter().map(|&node| states[node]).collect();
            steps.push(Evidence::decode(&dynamic.variables, &codes));
        }
        steps.reverse();
        Ok(Path { ln_joint, steps })
    }
}
