//! Inferring likely invariants, with the incremental algorithm of Daikon (Perkins and Ernst, 2004).
//!
//! A *program point* is a place where samples are taken. Its *terms* are its variables and the values
//! derived from them, such as `size(a)` and `a[i]`.
//!
//! Each program point has a [`State`], which holds all that is still true there. Its terms are grouped
//! into equality classes: terms that have been equal in every sample so far. Only the leader of each
//! class is tested. A batch of samples first splits the classes whose members now differ, and then
//! falsifies candidate relations. No sample is kept.
//!
//! At the end, `report` chooses what to print. It drops what chance explains, and what `implication`
//! derives from the facts printed earlier, or from the `premises` that other points state.

mod difference_bounds;
mod implication;
mod linear;
mod linear_span;
mod premises;
mod report;
mod split_batch;
mod state;
mod summary;
mod terms;

use faultwise_core::{InvalidSetting, Learner, Monitor, Silent};

use self::implication::DEFAULT_SET_SIZE;
pub(crate) use self::report::Finding;
use self::report::ReportSettings;
#[cfg(feature = "rank")]
pub(crate) use self::split_batch::EqualityClass;
pub(crate) use self::state::State;
pub(crate) use self::summary::MAX_DISTINCT;
use crate::error::{Note, TraceError};
use crate::fact::Statement;
use crate::invariants::{Invariant, Invariants};
use crate::point::{Point, Role, TABLE, Variable};
use crate::trace::{Batch, Sink, Traces};

/// Settings for inferring invariants. [`fit`](Learner::fit) reads the [`Traces`] and returns their
/// [`Invariants`].
#[derive(Clone, Debug)]
pub struct Detector {
    max_set_size: usize,
    min_samples: u64,
    all_ranges: bool,
    first_elements: bool,
}

impl Default for Detector {
    fn default() -> Self {
        Self {
            max_set_size: DEFAULT_SET_SIZE,
            min_samples: 1,
            all_ranges: false,
            first_elements: false,
        }
    }
}

impl Detector {
    /// Creates the default detector, which reports about what Daikon's defaults do.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the maximum number of values in `x one of { … }`, from 1 to 8. The default is 3.
    #[must_use]
    pub fn max_set_size(self, max_set_size: usize) -> Self {
        Self { max_set_size, ..self }
    }

    /// Sets the minimum number of samples for any invariant. By default one sample is enough for a
    /// constant, a small set or an equality, and most other forms need seven.
    #[must_use]
    pub fn min_samples(self, min_samples: u64) -> Self {
        Self { min_samples, ..self }
    }

    /// Sets whether to report the minimum and maximum of every number. By default a bound is reported
    /// only if the samples reach it repeatedly.
    #[must_use]
    pub fn all_ranges(self, all_ranges: bool) -> Self {
        Self { all_ranges, ..self }
    }

    /// Sets whether to derive `a[0]` from each list, besides `a[i]` and `a[i-1]`. The default is false.
    #[must_use]
    pub fn first_elements(self, first_elements: bool) -> Self {
        Self { first_elements, ..self }
    }

    /// Reads all samples, and then chooses the facts to report at each program point.
    pub(crate) fn infer(
        &self,
        traces: &Traces,
        monitor: &dyn Monitor,
    ) -> Result<Inference, TraceError> {
        InvalidSetting::at_least("max_set_size", self.max_set_size, 1)?;
        InvalidSetting::at_most("max_set_size", self.max_set_size, MAX_DISTINCT - 1)?;
        let mut sink = StateSink { first_elements: self.first_elements, states: Vec::new() };
        let (points, mut notes) = traces.read(&mut sink, monitor)?;
        let mut states = sink.states;
        states.resize_with(points.len(), || None);
        for state in states.iter_mut().flatten() {
            state.drop_excess_inequalities();
        }

        let settings = ReportSettings {
            max_set_size: self.max_set_size,
            min_samples: self.min_samples,
            all_ranges: self.all_ranges,
        };
        let mut findings = vec![Vec::new(); points.len()];
        for id in reporting_order(&points) {
            if let Some(state) = &states[id] {
                let premises = premises::collect(id, state, &points, &states, &findings);
                findings[id] = report::report(&points[id], state, &premises, settings)?;
                findings[id].retain(|finding| !orders_unordered_text(finding, &points[id], state));
                notes.extend(state.notes(&points[id]));
            }
        }
        Ok(Inference { points, states, findings, notes })
    }
}

/// Whether a finding says which of two strings comes first, although one of them has no useful order.
fn orders_unordered_text(finding: &Finding, point: &Point, state: &State) -> bool {
    let Statement::Relation(relation) = finding.fact.statement else { return false };
    let mut variables = finding.fact.terms.iter().map(|&term| *state.terms[term].term.base());
    relation.claim.op.starts_with(['<', '>'])
        && variables.any(|variable| point.variables[variable].is_unordered)
}

/// Orders the points so that each comes after its parents and its entry, whose facts it must not repeat.
fn reporting_order(points: &[Point]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by_key(|&id| {
        let stage = match points[id].role {
            Role::Other => 0,
            Role::Entry => 1,
            Role::Exit => 2,
            Role::ReturnSite => 3,
        };
        (stage, points[id].parents.len())
    });
    order
}

impl Learner<Traces> for Detector {
    type Model = Invariants;
    type Error = TraceError;

    fn fit(&self, traces: &Traces) -> Result<Invariants, TraceError> {
        self.fit_with(traces, &Silent)
    }

    fn fit_with(&self, traces: &Traces, monitor: &dyn Monitor) -> Result<Invariants, TraceError> {
        Ok(self.infer(traces, monitor)?.invariants())
    }
}

/// Adds each batch of samples to the state of its point.
struct StateSink {
    first_elements: bool,
    states: Vec<Option<State>>,
}

impl Sink for StateSink {
    fn take(&mut self, batch: Batch<'_>) -> Result<(), TraceError> {
        if self.states.len() <= batch.id {
            self.states.resize_with(batch.id + 1, || None);
        }
        let state = &mut self.states[batch.id];
        state.get_or_insert_with(|| State::new(batch.point, self.first_elements)).add(batch)
    }
}

/// The result of inference. The three vectors have an entry for each point.
pub(crate) struct Inference {
    pub(crate) points: Vec<Point>,
    /// A point without samples has no state.
    pub(crate) states: Vec<Option<State>>,
    pub(crate) findings: Vec<Vec<Finding>>,
    notes: Vec<Note>,
}

impl Inference {
    /// The ids and states of the points that had samples, in the order of their declarations.
    pub(crate) fn reached(&self) -> Vec<(usize, &State)> {
        let states = self.states.iter().enumerate();
        let mut reached: Vec<_> =
            states.filter_map(|(id, state)| Some((id, state.as_ref()?))).collect();
        reached.sort_by_key(|&(id, _)| self.points[id].order);
        reached
    }

    /// Turns the findings into invariants, which refer to variables by name.
    pub(crate) fn invariants(&self) -> Invariants {
        let mut invariants = Vec::new();
        for (id, state) in self.reached() {
            let point = &self.points[id];
            let name = |&variable: &usize| Some(point.variables[variable].name.clone());
            for finding in &self.findings[id] {
                if let Some(fact) = finding.fact.map(|&term| state.terms[term].term.map(name)) {
                    let mut invariant = Invariant::new(point.name.clone(), fact, finding.samples);
                    invariant.has_gaps = point.name == TABLE && finding.samples < state.samples;
                    for &term in &finding.fact.terms {
                        let Variable { name, unit, .. } =
                            &point.variables[*state.terms[term].term.base()];
                        if !unit.is_empty() {
                            invariant.units.insert(name.name.clone(), unit.clone());
                        }
                    }
                    invariants.push(invariant);
                }
            }
        }
        Invariants::new(invariants, self.notes.clone())
    }
}
