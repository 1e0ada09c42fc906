//! Checking a new run against saved invariants, and deciding the verdict of a gate.
//!
//! A *point* is a place in the program where samples of its variables are taken. When a point is
//! first reached, each of its saved invariants is *bound* to it: the variable names in the
//! invariant are resolved to the point's variables. Every batch of samples is then tested against
//! the bound invariants.

mod bound;

use faultwise_core::{Monitor, Silent};
use foldhash::HashMap;
use indexmap::IndexSet;

use self::bound::BoundInvariant;
use crate::error::{Note, TraceError};
use crate::frame::{Column, Frame, RowSet};
use crate::invariants::{Invariant, Invariants};
use crate::point::{Name, Point, TABLE};
use crate::term::Term;
use crate::trace::{Batch, Sink, Traces};
use crate::value::Kind;

/// Whether a run satisfied the invariants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every invariant was tested, on all of the input, and held.
    Held,
    /// At least one is broken.
    Broken,
    /// None is broken, but an invariant was not tested, or some of the input was not examined.
    Undecided,
}

/// The result of checking one invariant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome<'a> {
    /// The invariant.
    pub invariant: &'a Invariant,
    /// The number of samples in which all its variables had values. If zero, it was not tested.
    pub samples: u64,
    /// The number of samples in which it was false.
    pub breaks: u64,
    /// Its terms and their values in the first such sample.
    pub values: Vec<(String, String)>,
    /// Whether its point was reached, but one of its variables is missing there or has another type or unit.
    pub lacks_variable: bool,
}

/// The result of checking a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checked<'a> {
    /// The outcome of each invariant, in their order.
    pub outcomes: Vec<Outcome<'a>>,
    /// The points that have invariants, and of which the run has no sample.
    pub unreached: Vec<&'a str>,
    /// Notes on anything unusual in the traces.
    pub notes: Vec<Note>,
}

impl<'a> Checked<'a> {
    /// The invariants that the run broke.
    pub fn broken(&self) -> impl Iterator<Item = &Outcome<'a>> {
        self.outcomes.iter().filter(|outcome| outcome.breaks > 0)
    }

    /// The verdict, which is [`Held`](Verdict::Held) only if everything was examined.
    pub fn verdict(&self) -> Verdict {
        let is_complete = !self.outcomes.is_empty()
            && self.outcomes.iter().all(|outcome| outcome.samples > 0)
            && !self.notes.iter().any(Note::is_unexamined_input);
        if self.broken().next().is_some() {
            Verdict::Broken
        } else if !is_complete {
            Verdict::Undecided
        } else {
            Verdict::Held
        }
    }
}

impl Invariants {
    /// Tests each invariant on every sample of `traces`. Points and variables are matched by name.
    ///
    /// # Errors
    /// A trace cannot be read.
    pub fn check(&self, traces: &Traces) -> Result<Checked<'_>, TraceError> {
        self.check_with(traces, &Silent)
    }

    /// Checks while reporting to `monitor`.
    ///
    /// # Errors
    /// A trace cannot be read, or the monitor cancelled.
    pub fn check_with(
        &self,
        traces: &Traces,
        monitor: &dyn Monitor,
    ) -> Result<Checked<'_>, TraceError> {
        let mut checker = Checker::new(self);
        let (_, mut notes) = traces.read(&mut checker, monitor)?;
        if checker.untested_rows > 0 {
            notes.push(Note::UntestedRows { rows: checker.untested_rows });
        }
        let points: IndexSet<&str> = self.all().iter().map(Invariant::point).collect();
        let unreached =
            points.into_iter().filter(|point| checker.unreached.contains_key(point)).collect();
        Ok(Checked { outcomes: checker.outcomes, unreached, notes })
    }
}

/// Receives the batches of a run, and tests the invariants of their points.
struct Checker<'a> {
    outcomes: Vec<Outcome<'a>>,
    /// The indices of the invariants of each point that has not been reached yet.
    unreached: HashMap<&'a str, Vec<usize>>,
    /// For each point that has been reached, its invariants by index, bound to its variables.
    bound: HashMap<usize, Vec<(usize, BoundInvariant)>>,
    /// The columns that the invariants of tables refer to, with their kinds.
    columns: HashMap<&'a str, Kind>,
    /// The number of rows of tables in which no invariant could be tested.
    untested_rows: u64,
}

impl<'a> Checker<'a> {
    fn new(invariants: &'a Invariants) -> Self {
        let mut checker = Self {
            outcomes: Vec::new(),
            unreached: HashMap::default(),
            bound: HashMap::default(),
            columns: HashMap::default(),
            untested_rows: 0,
        };
        for (index, invariant) in invariants.all().iter().enumerate() {
            checker.outcomes.push(Outcome {
                invariant,
                samples: 0,
                breaks: 0,
                values: Vec::new(),
                lacks_variable: false,
            });
            checker.unreached.entry(invariant.point()).or_default().push(index);
            if invariant.point() == TABLE {
                for (term, required) in invariant.fact.terms.iter().zip(invariant.fact.term_types())
                {
                    let kind =
                        if matches!(term, Term::Widened(_)) { Kind::Int } else { required.kind };
                    checker.columns.insert(&term.base().name, kind);
                }
            }
        }
        checker
    }

    /// Binds the invariants of a point that is reached for the first time.
    fn bind(&mut self, point: &Point) -> Vec<(usize, BoundInvariant)> {
        let indices: HashMap<_, _> =
            point.variables.iter().map(|variable| &variable.name).zip(0..).collect();
        let find = |name: &Name| match indices.get(name) {
            Some(&index) => Some(index),
            None if point.name == TABLE => point.variables.iter().position(|variable| {
                let column = &*variable.name.name;
                !self.columns.contains_key(column) && eq_ignore_case(column, &name.name)
            }),
            None => None,
        };
        let mut bound = Vec::new();
        for index in self.unreached.remove(&*point.name).unwrap_or_default() {
            let outcome = &mut self.outcomes[index];
            // A column in another unit is another variable, but one without a unit is taken as the same.
            let find_with_unit = |name: &Name| {
                let variable = find(name)?;
                let unit = &point.variables[variable].unit;
                match outcome.invariant.units.get(&name.name) {
                    Some(saved) if !unit.is_empty() && unit != saved => None,
                    _ => Some(variable),
                }
            };
            match BoundInvariant::new(&outcome.invariant.fact, &point.variables, &find_with_unit) {
                Some(invariant) => bound.push((index, invariant)),
                None => outcome.lacks_variable = true,
            }
        }
        bound
    }
}

/// Compares two column names. A table's header may be in another letter case than in the saved run.
fn eq_ignore_case(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

impl Sink for Checker<'_> {
    fn take(&mut self, batch: Batch<'_>) -> Result<(), TraceError> {
        if !self.bound.contains_key(&batch.id) {
            let bound = self.bind(batch.point);
            self.bound.insert(batch.id, bound);
        }
        let Some(bound) = self.bound.get_mut(&batch.id).filter(|bound| !bound.is_empty()) else {
            return Ok(());
        };
        let frame = Frame::new(batch.cells, batch.rows);
        let mut columns = HashMap::default();
        let mut tested_rows = RowSet::default();
        for (index, invariant) in bound.iter_mut() {
            for term in invariant.terms() {
                columns.entry(term).or_insert_with(|| frame.column(term));
            }
            let used: Vec<&Column> = invariant.terms().map(|term| &columns[&term]).collect();
            let outcome = &mut self.outcomes[*index];
            let result = invariant.test(&outcome.invariant.fact, &used, &frame);
            tested_rows = tested_rows.or(&result.tested_rows);
            outcome.samples += result.tested_rows.count() as u64;
            outcome.breaks += result.broken_rows.count() as u64;
            if outcome.values.is_empty()
                && let Some(row) = result.broken_rows.iter().next()
            {
                outcome.values = invariant.values_in(row, batch.point, &frame);
            }
        }
        // Untested rows are expected only if every invariant was inferred from a column with gaps.
        let all_have_gaps = bound.iter().all(|(index, _)| self.outcomes[*index].invariant.has_gaps);
        if batch.point.name == TABLE && !all_have_gaps {
            self.untested_rows += (batch.rows - tested_rows.count()) as u64;
        }
        Ok(())
    }

    fn wants_lone_return_sites(&self) -> bool {
        true
    }

    fn wants_separate_runs(&self) -> bool {
        true
    }

    fn end_run(&mut self) {
        for (_, invariant) in self.bound.values_mut().flatten() {
            invariant.start_new_run();
        }
    }

    fn column_kind(&self, name: &str) -> Option<Kind> {
        if let Some(&kind) = self.columns.get(name) {
            return Some(kind);
        }
        let similar = self.columns.iter().filter(|(saved, _)| eq_ignore_case(saved, name));
        similar.min_by_key(|(saved, _)| **saved).map(|(_, &kind)| kind)
    }
}
