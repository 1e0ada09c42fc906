//! Inferring invariants.
//!
//! Each point's terms are kept in classes that have had equal values so far, and only one term of each
//! class is tested. A batch of samples first splits the classes, whose parts inherit all that held of
//! the whole, and then refutes what it can. What is left at the end is reported, less what chance
//! explains or the rest implies. No sample is kept.

mod graph;
mod known;
mod linear;
mod premises;
mod report;
mod state;
mod summary;
mod terms;

use faultwise_core::{InvalidSetting, Learner, Monitor, Silent};

pub(crate) use self::report::Found;
#[cfg(feature = "rank")]
pub(crate) use self::state::Class;
pub(crate) use self::state::State;
pub(crate) use self::summary::MAX_DISTINCT;
use crate::point::{Point, Role, TABLE};
use crate::trace::{Batch, Sink};
use crate::{Invariant, Invariants, Note, TraceError, Traces};

/// Settings for inferring invariants. [`fit`](Learner::fit) reads the [`Traces`] and gives their
/// [`Invariants`].
#[derive(Clone, Debug)]
pub struct Detector {
    largest_set: usize,
    least_samples: u64,
    all_ranges: bool,
    first_elements: bool,
}

impl Default for Detector {
    fn default() -> Self {
        Self {
            largest_set: known::SMALL,
            least_samples: 1,
            all_ranges: false,
            first_elements: false,
        }
    }
}

impl Detector {
    /// The defaults, which report about what Daikon's do.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most values in `x one of { … }`, from 1 to 8. The default is 3.
    #[must_use]
    pub fn largest_set(self, largest_set: usize) -> Self {
        Self { largest_set, ..self }
    }

    /// Reports nothing that rests on fewer samples. By default one sample is enough for a constant, a
    /// small set or an equality, and most other forms need seven.
    #[must_use]
    pub fn least_samples(self, least_samples: u64) -> Self {
        Self { least_samples, ..self }
    }

    /// Whether to report the least and greatest value of every number. By default a bound is reported
    /// only if the samples keep coming back to it.
    #[must_use]
    pub fn all_ranges(self, all_ranges: bool) -> Self {
        Self { all_ranges, ..self }
    }

    /// Whether to derive `a[0]` from each list, beside `a[i]` and `a[i-1]`. The default is no.
    #[must_use]
    pub fn first_elements(self, first_elements: bool) -> Self {
        Self { first_elements, ..self }
    }

    pub(crate) fn conclude(
        &self,
        traces: &Traces,
        monitor: &dyn Monitor,
    ) -> Result<Conclusion, TraceError> {
        InvalidSetting::at_least("largest_set", self.largest_set, 1)?;
        InvalidSetting::at_most("largest_set", self.largest_set, MAX_DISTINCT - 1)?;
        let mut states = States { detector: self, by_point: Vec::new() };
        let (points, notes) = traces.read(&mut states, monitor)?;
        states.conclude(points, notes)
    }
}

impl Learner<Traces> for Detector {
    type Model = Invariants;
    type Error = TraceError;

    fn fit(&self, traces: &Traces) -> Result<Invariants, TraceError> {
        self.fit_with(traces, &Silent)
    }

    fn fit_with(&self, traces: &Traces, monitor: &dyn Monitor) -> Result<Invariants, TraceError> {
        Ok(self.conclude(traces, monitor)?.invariants())
    }
}

/// What the samples so far show at each point.
struct States<'a> {
    detector: &'a Detector,
    by_point: Vec<Option<State>>,
}

impl Sink for States<'_> {
    fn take(&mut self, batch: Batch<'_>) -> Result<(), TraceError> {
        if self.by_point.len() <= batch.id {
            self.by_point.resize_with(batch.id + 1, || None);
        }
        let state = &mut self.by_point[batch.id];
        state.get_or_insert_with(|| State::new(batch.point, self.detector)).add(batch)
    }
}

/// The points, each with what was found there.
pub(crate) struct Conclusion {
    pub(crate) points: Vec<Point>,
    pub(crate) states: Vec<Option<State>>,
    pub(crate) found: Vec<Vec<Found>>,
    notes: Vec<Note>,
}

impl States<'_> {
    fn conclude(mut self, points: Vec<Point>, notes: Vec<Note>) -> Result<Conclusion, TraceError> {
        for state in self.by_point.iter_mut().flatten() {
            state.drop_excess_inequalities();
        }
        self.by_point.resize_with(points.len(), || None);
        let found = vec![Vec::new(); points.len()];
        let mut conclusion = Conclusion { points, states: self.by_point, found, notes };
        // A point does not repeat what its parents and its entry say, so they come first.
        let mut order: Vec<usize> = (0..conclusion.points.len()).collect();
        order.sort_by_key(|&id| {
            let point = &conclusion.points[id];
            let stage =
                [Role::Other, Role::Entry, Role::Exit].iter().position(|&r| r == point.role);
            (stage.unwrap_or(3), point.parents.len())
        });
        for id in order {
            if let Some(state) = &conclusion.states[id] {
                let (point, premises) =
                    (&conclusion.points[id], premises::of(id, state, &conclusion));
                conclusion.found[id] = report::report(point, state, &premises, self.detector)?;
                conclusion.notes.extend(state.notes(point));
            }
        }
        Ok(conclusion)
    }
}

impl Conclusion {
    /// The points that had samples, in the order of their declarations.
    pub(crate) fn reached(&self) -> Vec<(usize, &Point, &State)> {
        let reached = |id: usize| Some((id, &self.points[id], self.states[id].as_ref()?));
        let mut reached: Vec<_> = (0..self.points.len()).filter_map(reached).collect();
        reached.sort_by_key(|(_, point, _)| point.order);
        reached
    }

    pub(crate) fn invariants(&self) -> Invariants {
        let at_point = |(id, point, state): (usize, &Point, &State)| {
            let name = |&variable: &usize| Some(point.variables[variable].name.clone());
            let invariant = |found: &Found| {
                let fact = found.fact.map(|&term| state.terms[term].term.map(name))?;
                let has_gaps = point.name == TABLE && found.samples < state.samples;
                Some(Invariant::new(point.name.clone(), fact, found.samples, has_gaps))
            };
            self.found[id].iter().filter_map(invariant).collect::<Vec<_>>()
        };
        Invariants::new(self.reached().into_iter().flat_map(at_point).collect(), self.notes.clone())
    }
}
