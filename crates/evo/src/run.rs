//! The loop that all methods share. It handles budgets, evaluation, and the best point.
//!
//! A [`Run`] combines a method's settings with a [`State`], which holds everything that must be
//! saved to resume. Each generation is proposed by the method, filtered through the cache of known
//! points, and evaluated by the [`Evaluator`] or by the caller through [`AskTell`]. A generation
//! may be evaluated in several batches, so a run can stop and resume in the middle of one.

mod best;
mod cache;
mod evaluator;
mod state;

use std::time::Instant;

use faultwise_core::{AskTell, Minimum, Monitor, Progress, Silent, Space, Stop, TellError};

use self::evaluator::Evaluator;
use self::state::RunState;
pub use self::state::State;
use crate::domain::Domain;
use crate::method::MethodState;
use crate::{EvoError, Method};

/// A run has stalled after this many consecutive generations without a new point to evaluate.
const MAX_IDLE_GENERATIONS: u64 = 100;

/// A search in progress. Step through it with [`AskTell`], or finish it with
/// [`minimize`](Self::minimize).
///
/// ```
/// use faultwise_evo::{AskTell, Ga, Space, Stop};
///
/// let mut run = Ga::new().evaluations(2000).start(&Space::cube(2, -5.0, 5.0)?)?;
/// while let Some(points) = run.ask() {
///     let values: Vec<f64> = points.iter().map(|x| x[0].hypot(x[1])).collect();
///     run.tell(&values)?;
/// }
/// assert_eq!(run.stop(), Some(Stop::Evaluations));
/// assert!(run.minimum()?.value < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Run<M: Method> {
    method: M,
    domain: Domain,
    state: State<M>,
    max_evaluations: Option<u64>,
    deadline: Option<Instant>,
}

impl<M: Method> Run<M> {
    pub(crate) fn start(method: &M, space: &Space) -> Result<Self, EvoError> {
        let domain = Self::checked_domain(method, space)?;
        let state = RunState::new(
            space.clone(),
            method.settings().seed.rng(),
            method.initial_state(&domain),
        );
        Ok(Self::new(method, domain, State(state)))
    }

    pub(crate) fn resume(method: &M, state: State<M>) -> Result<Self, EvoError> {
        let domain = Self::checked_domain(method, &state.0.space)?;
        let saved = state.0.method_state.size();
        let asked = method.size(&domain);
        if saved != asked {
            return Err(EvoError::PopulationMismatch { saved, asked });
        }
        Ok(Self::new(method, domain, state))
    }

    fn checked_domain(method: &M, space: &Space) -> Result<Domain, EvoError> {
        let domain = Domain::new(space);
        method.check(&domain)?;
        method.settings().check(&domain)?;
        Ok(domain)
    }

    fn new(method: &M, domain: Domain, state: State<M>) -> Self {
        let settings = method.settings();
        let max_evaluations = settings.max_evaluations(&domain);
        let deadline = settings.time.and_then(|time| Instant::now().checked_add(time));
        Self { method: method.clone(), domain, state, max_evaluations, deadline }
    }

    /// Evaluates `objective` until the run stops.
    ///
    /// # Errors
    /// Fails if the objective was NaN at every point.
    pub fn minimize(
        &mut self,
        objective: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Result<Minimum<Vec<f64>>, EvoError> {
        self.minimize_with(objective, &Silent)
    }

    /// Like [`minimize`](Self::minimize), but reports to `monitor` after each generation and
    /// between slow evaluations. Progress is counted in generations if their number is limited, and
    /// otherwise in evaluations.
    ///
    /// A run that `monitor` cancelled can be saved, or continued by another call.
    ///
    /// # Errors
    /// Fails if the objective was NaN at every point.
    pub fn minimize_with(
        &mut self,
        objective: impl Fn(&[f64]) -> f64 + Sync,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, EvoError> {
        let mut evaluator = Evaluator::new(!self.method.settings().serial);
        let dimension = self.domain.dimension();
        while let Some(waiting) = self.next_batch_size() {
            let state = &self.state.0;
            let (values, cancelled) = evaluator.evaluate(
                &state.offspring.to_evaluate[state.told..][..waiting],
                |member| objective(state.offspring.members.point(member, dimension)),
                |done| monitor.report(&self.progress(done as u64)),
                self.deadline,
            );
            self.record(values);
            if monitor.report(&self.progress(0)).is_break() || cancelled {
                break;
            }
        }
        self.minimum()
    }

    /// Returns everything needed to resume the run, to pass to
    /// [`model_file::save`](crate::model_file::save).
    pub fn state(&self) -> &State<M> {
        &self.state
    }

    /// The best point so far, and its value.
    pub fn best(&self) -> Option<(&[f64], f64)> {
        self.state.0.best.best()
    }

    /// The number of points evaluated so far.
    pub fn evaluations(&self) -> u64 {
        self.state.0.best.evaluations
    }

    /// The number of generations finished so far.
    pub fn generations(&self) -> u64 {
        self.state.0.generations
    }

    pub(crate) fn method_state(&self) -> (&M::MethodState, &Domain) {
        (&self.state.0.method_state, &self.domain)
    }

    /// Returns the progress, including `unrecorded` evaluations that are not in the state yet.
    fn progress(&self, unrecorded: u64) -> Progress<'static> {
        let progress = match self.method.settings().generations {
            Some(max) => Progress::new("generations", self.generations(), Some(max)),
            None => {
                Progress::new("evaluations", self.evaluations() + unrecorded, self.max_evaluations)
            }
        };
        match self.best() {
            Some((_, value)) => progress.value(value),
            None => progress,
        }
    }

    /// Proposes generations until some candidates need an evaluation. Returns how many of them the
    /// budget allows, or `None` if the run has stopped.
    fn next_batch_size(&mut self) -> Option<usize> {
        while self.stop().is_none() {
            let RunState { method_state, generations, offspring, rng, cache, told, .. } =
                &mut self.state.0;
            if *told < offspring.to_evaluate.len() {
                let waiting = (offspring.to_evaluate.len() - *told) as u64;
                let allowed = self.max_evaluations.unwrap_or(u64::MAX) - self.evaluations();
                return Some(waiting.min(allowed) as usize);
            }
            self.method.propose(method_state, &self.domain, *generations, offspring, rng);
            if self.domain.size.is_some() {
                cache.skip_known(offspring, self.domain.dimension());
            }
            *told = 0;
            if offspring.to_evaluate.is_empty() {
                self.finish_generation();
            }
        }
        None
    }

    /// Records the values of the next candidates that are waiting for one.
    fn record(&mut self, values: &[f64]) {
        let RunState { generations, offspring, best, told, asked, .. } = &mut self.state.0;
        let members = &offspring.to_evaluate[*told..][..values.len()];
        for (&member, &value) in members.iter().zip(values) {
            offspring.members.values[member] = value;
        }
        let point = |index: usize| offspring.members.point(members[index], self.domain.dimension());
        best.add(*generations + 1, values, point);
        *told += values.len();
        *asked = 0;
        if *told == offspring.to_evaluate.len() {
            self.finish_generation();
        }
    }

    fn finish_generation(&mut self) {
        let RunState {
            method_state, generations, offspring, cache, idle_generations, ended, ..
        } = &mut self.state.0;
        if self.domain.size.is_some() {
            cache.share_values(offspring, self.domain.dimension());
        }
        *ended = self.method.update(method_state, &self.domain, offspring);
        *generations += 1;
        *idle_generations =
            if offspring.to_evaluate.is_empty() { *idle_generations + 1 } else { 0 };
        if self.domain.size == Some(cache.len() as u64) {
            *ended = Some(Stop::Converged);
        } else if *idle_generations >= MAX_IDLE_GENERATIONS {
            *ended = Some(Stop::Stalled);
        }
    }
}

impl<M: Method> AskTell for Run<M> {
    type Error = EvoError;

    /// Returns the unevaluated points of the current generation, as many as the budget allows.
    fn ask(&mut self) -> Option<Vec<Vec<f64>>> {
        let waiting = self.next_batch_size()?;
        let RunState { offspring, told, asked, .. } = &mut self.state.0;
        *asked = waiting;
        let point = |&member| offspring.members.point(member, self.domain.dimension()).to_vec();
        Some(offspring.to_evaluate[*told..][..waiting].iter().map(point).collect())
    }

    fn tell(&mut self, values: &[f64]) -> Result<(), TellError> {
        match (self.state.0.asked, values.len()) {
            (0, _) => Err(TellError::NotAsked),
            (asked, told) if asked != told => Err(TellError::WrongCount { asked, told }),
            _ => {
                self.record(values);
                Ok(())
            }
        }
    }

    fn stop(&self) -> Option<Stop> {
        let settings = self.method.settings();
        let state = &self.state.0;
        let target = settings.target.unwrap_or(f64::NEG_INFINITY);
        let reached = |used: u64, max: Option<u64>| max.is_some_and(|max| used >= max);
        let out_of_evaluations = reached(self.evaluations(), self.max_evaluations);
        let out_of_time = self.evaluations() > 0
            && self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        // A generation that reaches the target is still finished, so that the result does not
        // depend on where in the generation the run was interrupted.
        let generation_is_over =
            state.told == state.offspring.to_evaluate.len() || out_of_evaluations || out_of_time;
        if generation_is_over && self.best().is_some_and(|(_, value)| value <= target) {
            Some(Stop::Target)
        } else if state.ended.is_some() {
            state.ended
        } else if out_of_evaluations {
            Some(Stop::Evaluations)
        } else if reached(state.generations, settings.generations) {
            Some(Stop::Iterations)
        } else if out_of_time {
            Some(Stop::Time)
        } else {
            None
        }
    }

    fn minimum(&self) -> Result<Minimum<Vec<f64>>, EvoError> {
        self.state.0.best.minimum(self.stop().unwrap_or(Stop::Cancelled))
    }
}
