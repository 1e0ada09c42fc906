//! The loop that all methods share: budgets, evaluation, the best point and its history.

mod evaluator;
mod record;
mod seen;
mod state;

use std::time::Instant;

use faultwise_core::{AskTell, Minimum, Monitor, Progress, Silent, Space, Stop, TellError};

use self::evaluator::Evaluator;
use self::state::Parts;
pub use self::state::State;
use crate::domain::Domain;
use crate::method::Memory;
use crate::{EvoError, Method};

/// A run has stalled after this many generations in a row without a new point.
const MAX_IDLE_GENERATIONS: u64 = 100;

/// A search under way. Step it with [`AskTell`], or let [`minimize`](Self::minimize) finish it.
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
    most_evaluations: Option<u64>,
    deadline: Option<Instant>,
}

impl<M: Method> Run<M> {
    pub(crate) fn start(method: &M, space: &Space) -> Result<Self, EvoError> {
        let domain = Self::checked_domain(method, space)?;
        let parts = Parts::new(space.clone(), method.settings().seed.rng(), method.begin(&domain));
        Ok(Self::new(method, domain, State(parts)))
    }

    pub(crate) fn resume(method: &M, state: State<M>) -> Result<Self, EvoError> {
        let domain = Self::checked_domain(method, &state.0.space)?;
        let (saved, asked) = (state.0.memory.size(), method.size(&domain));
        if saved != asked {
            return Err(EvoError::OtherPopulation { saved, asked });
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
        let most_evaluations = settings.most_evaluations(&domain);
        let deadline = settings.time.and_then(|time| Instant::now().checked_add(time));
        Self { method: method.clone(), domain, state, most_evaluations, deadline }
    }

    /// Evaluates `objective` until the run stops.
    ///
    /// # Errors
    /// No point had a value.
    pub fn minimize(
        &mut self,
        objective: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Result<Minimum<Vec<f64>>, EvoError> {
        self.minimize_with(objective, &Silent)
    }

    /// [`minimize`](Self::minimize), reporting after each generation and between slow evaluations.
    /// Progress counts generations if they are limited, and otherwise evaluations.
    ///
    /// A run that `monitor` cancelled can be saved, or carried on by another call.
    ///
    /// # Errors
    /// No point had a value.
    pub fn minimize_with(
        &mut self,
        objective: impl Fn(&[f64]) -> f64 + Sync,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, EvoError> {
        let mut evaluator = Evaluator::new(!self.method.settings().serial);
        let dimension = self.domain.dimension();
        while let Some(waiting) = self.prepare() {
            let parts = &self.state.0;
            let (values, cancelled) = evaluator.evaluate(
                &parts.brood.fresh[parts.told..][..waiting],
                |member| objective(parts.brood.members.point(member, dimension)),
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

    /// Everything needed to resume the run, for [`model_file::save`](crate::model_file::save).
    pub fn state(&self) -> &State<M> {
        &self.state
    }

    /// The best point so far, and its value.
    pub fn best(&self) -> Option<(&[f64], f64)> {
        self.state.0.record.best()
    }

    /// The number of points evaluated so far.
    pub fn evaluations(&self) -> u64 {
        self.state.0.record.evaluations
    }

    /// The number of generations finished so far.
    pub fn generations(&self) -> u64 {
        self.state.0.generations
    }

    pub(crate) fn memory(&self) -> (&M::Memory, &Domain) {
        (&self.state.0.memory, &self.domain)
    }

    /// The progress, with `more` evaluations that are not yet recorded.
    fn progress(&self, more: u64) -> Progress<'static> {
        let progress = match self.method.settings().generations {
            Some(most) => Progress::new("generations", self.generations(), Some(most)),
            None => Progress::new("evaluations", self.evaluations() + more, self.most_evaluations),
        };
        self.best().map_or(progress, |(_, value)| progress.value(value))
    }

    /// Breeds until some candidates need a value, and returns how many of them the budget allows.
    fn prepare(&mut self) -> Option<usize> {
        while self.stop().is_none() {
            let Parts { memory, generations, brood, rng, seen, told, .. } = &mut self.state.0;
            if *told < brood.fresh.len() {
                let waiting = (brood.fresh.len() - *told) as u64;
                let allowed = self.most_evaluations.unwrap_or(u64::MAX) - self.evaluations();
                return Some(waiting.min(allowed) as usize);
            }
            self.method.propose(memory, &self.domain, *generations, brood, rng);
            if self.domain.size.is_some() {
                seen.skip_known(brood, self.domain.dimension());
            }
            *told = 0;
            if brood.fresh.is_empty() {
                self.finish_generation();
            }
        }
        None
    }

    /// Takes the values of the next candidates that wait for one.
    fn record(&mut self, values: &[f64]) {
        let Parts { generations, brood, record, told, asked, .. } = &mut self.state.0;
        let members = &brood.fresh[*told..][..values.len()];
        for (&member, &value) in members.iter().zip(values) {
            brood.members.values[member] = value;
        }
        let point = |index: usize| brood.members.point(members[index], self.domain.dimension());
        record.add(*generations + 1, values, point);
        (*told, *asked) = (*told + values.len(), 0);
        if *told == brood.fresh.len() {
            self.finish_generation();
        }
    }

    fn finish_generation(&mut self) {
        let Parts { memory, generations, brood, seen, idle, ended, .. } = &mut self.state.0;
        if self.domain.size.is_some() {
            seen.share_values(brood, self.domain.dimension());
        }
        *ended = self.method.absorb(memory, &self.domain, brood);
        *generations += 1;
        *idle = if brood.fresh.is_empty() { *idle + 1 } else { 0 };
        if self.domain.size == Some(seen.len() as u64) {
            *ended = Some(Stop::Converged);
        } else if *idle >= MAX_IDLE_GENERATIONS {
            *ended = Some(Stop::Stalled);
        }
    }
}

impl<M: Method> AskTell for Run<M> {
    type Error = EvoError;

    /// The points of a generation that have no value yet, as far as the budget allows.
    fn ask(&mut self) -> Option<Vec<Vec<f64>>> {
        let waiting = self.prepare()?;
        let Parts { brood, told, asked, .. } = &mut self.state.0;
        *asked = waiting;
        let point = |&member| brood.members.point(member, self.domain.dimension()).to_vec();
        Some(brood.fresh[*told..][..waiting].iter().map(point).collect())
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
        let (settings, parts) = (self.method.settings(), &self.state.0);
        let target = settings.target.unwrap_or(f64::NEG_INFINITY);
        let used_up = |used: u64, most: Option<u64>| most.is_some_and(|most| used >= most);
        let spent = used_up(self.evaluations(), self.most_evaluations);
        let late = self.evaluations() > 0 && self.deadline.is_some_and(|end| Instant::now() >= end);
        // A generation that reaches the target is finished, so that it does not matter where in it
        // the run was interrupted.
        let settled = parts.told == parts.brood.fresh.len() || spent || late;
        if settled && self.best().is_some_and(|(_, value)| value <= target) {
            Some(Stop::Target)
        } else if parts.ended.is_some() {
            parts.ended
        } else if spent {
            Some(Stop::Evaluations)
        } else if used_up(parts.generations, settings.generations) {
            Some(Stop::Iterations)
        } else {
            late.then_some(Stop::Time)
        }
    }

    fn minimum(&self) -> Result<Minimum<Vec<f64>>, EvoError> {
        self.state.0.record.minimum(self.stop().unwrap_or(Stop::Cancelled))
    }
}
