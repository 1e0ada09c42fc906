//! Checking a new run against saved invariants.

use faultwise_core::{Monitor, Silent};
use foldhash::HashMap;
use indexmap::IndexSet;

use crate::fact::{Fact, Property, Relation, Statement};
use crate::form::{NEAR, Sample};
use crate::frame::{Column, Frame, RowSet};
use crate::literal::Literal;
use crate::point::{Name, Point, TABLE, Variable};
use crate::term::Term;
use crate::trace::{Batch, Sink};
use crate::value::{Kind, NAN, Value, float_of, widened};
use crate::{Invariant, Invariants, Note, TraceError, Traces};

/// Whether a run kept to the invariants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every invariant was tested, on all of the input, and held.
    Held,
    /// At least one is broken.
    Broken,
    /// None is broken, but an invariant was not tested, or some of the input was not examined.
    Undecided,
}

/// What a run did to one invariant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome<'a> {
    /// The invariant.
    pub invariant: &'a Invariant,
    /// The samples in which all its variables had values. With none, it was not tested.
    pub samples: u64,
    /// The samples in which it was false.
    pub breaks: u64,
    /// Its terms and their values in the first such sample.
    pub values: Vec<(String, String)>,
    /// Its point was reached, but one of its variables is gone from there or has another type.
    pub lacks_variable: bool,
}

/// What a run did to some invariants.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checked<'a> {
    /// One for each invariant, in their order.
    pub outcomes: Vec<Outcome<'a>>,
    /// The points that have invariants, and of which the run has no sample.
    pub unreached: Vec<&'a str>,
    /// What was odd about the traces.
    pub notes: Vec<Note>,
}

impl<'a> Checked<'a> {
    /// The invariants that the run broke.
    pub fn broken(&self) -> impl Iterator<Item = &Outcome<'a>> {
        self.outcomes.iter().filter(|outcome| outcome.breaks > 0)
    }

    /// The verdict, which is never [`Held`](Verdict::Held) for want of evidence.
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
        let mut checker = Checker {
            outcomes: Vec::new(),
            waiting: HashMap::default(),
            plans: HashMap::default(),
            columns: HashMap::default(),
            untested_rows: 0,
        };
        for (at, invariant) in self.all().iter().enumerate() {
            checker.outcomes.push(Outcome {
                invariant,
                samples: 0,
                breaks: 0,
                values: Vec::new(),
                lacks_variable: false,
            });
            if invariant.point() == TABLE {
                for (term, (kind, _)) in invariant.fact.terms.iter().zip(invariant.fact.needs()) {
                    let kind = if matches!(term, Term::Widened(_)) { Kind::Int } else { kind };
                    checker.columns.insert(&term.base().name, kind);
                }
            }
            checker.waiting.entry(invariant.point()).or_default().push(at);
        }
        let (_, mut notes) = traces.read(&mut checker, monitor)?;
        if checker.untested_rows > 0 {
            notes.push(Note::UntestedRows { rows: checker.untested_rows });
        }
        let points: IndexSet<&str> = self.all().iter().map(Invariant::point).collect();
        let unreached =
            points.into_iter().filter(|point| checker.waiting.contains_key(point)).collect();
        Ok(Checked { outcomes: checker.outcomes, unreached, notes })
    }
}

struct Checker<'a> {
    outcomes: Vec<Outcome<'a>>,
    /// The invariants of each point that has not been reached.
    waiting: HashMap<&'a str, Vec<usize>>,
    plans: HashMap<usize, Vec<Plan>>,
    /// The columns that the invariants of tables speak of.
    columns: HashMap<&'a str, Kind>,
    /// The number of rows of tables in which no invariant could be tested.
    untested_rows: u64,
}

/// An invariant, in terms of the new run's variables. One whose variables are gone has no plan.
struct Plan {
    outcome: usize,
    /// Each term with its kind, which may be the other sort of number, and whether it is a list.
    terms: Vec<(Term<usize>, Kind, bool)>,
    /// What a term that should never change began as.
    first: Option<Value>,
}

impl Plan {
    fn new(
        outcome: usize,
        fact: &Fact<Term<Name>>,
        variables: &[Variable],
        find: &dyn Fn(&Name) -> Option<usize>,
    ) -> Option<Self> {
        let resolve = |(term, (kind, list)): (&Term<Name>, (Kind, Option<bool>))| {
            let term = match term.map(find)? {
                Term::Widened(variable) => Term::Variable(variable),
                term => term,
            };
            let (found, is_list) = term.shape(variables)?;
            let numbers = [found, kind].iter().all(|kind| matches!(kind, Kind::Int | Kind::Float));
            let fits =
                (found == kind || (numbers && !is_list)) && list.is_none_or(|list| list == is_list);
            fits.then_some((term, found, is_list))
        };
        let terms = fact.terms.iter().zip(fact.needs()).map(resolve).collect::<Option<_>>()?;
        Some(Self { outcome, terms, first: None })
    }

    /// `None` if the values cannot be judged: one is a fraction where integers were seen.
    fn holds(
        &mut self,
        fact: &Fact<Term<Name>>,
        mut keys: [i64; 3],
        frame: &Frame,
    ) -> Option<bool> {
        for (key, &(_, found, _)) in keys.iter_mut().zip(&self.terms) {
            *key = match (found, fact.kind) {
                (Kind::Int, Kind::Float) => widened(*key),
                (Kind::Float, Kind::Int) => {
                    Some(float_of(*key) as i64).filter(|&n| widened(n) == *key && *key != NAN)?
                }
                _ => *key,
            };
        }
        let (kind, list) = (fact.kind, self.terms[0].2);
        let mut has = |property: &Property, key: i64, list: bool| {
            let value = || frame.value(key, list, kind == Kind::Text);
            let ordered = kind != Kind::Float || key != NAN;
            match property {
                Property::OneOf(values) => {
                    Literal::new(&value()).is_some_and(|v| values.contains(&v))
                }
                Property::AtLeast(bound) => ordered && key >= *bound,
                Property::AtMost(bound) => ordered && key <= *bound,
                Property::NonZero => key != 0,
                Property::Modulo { modulus, remainder } => {
                    i128::from(key).rem_euclid((*modulus).into()) == (*remainder).into()
                }
                Property::Single => *self.first.get_or_insert_with(value) == value(),
                Property::SingleList(length) => {
                    let items = frame.lists.get(key as usize).map_or(&[][..], |items| items.keys());
                    let whole = list && items.len() == *length && !items.contains(&0);
                    whole && *self.first.get_or_insert_with(value) == value()
                }
            }
        };
        Some(match &fact.statement {
            Statement::Value(property) => has(property, keys[0], list),
            Statement::Elements(property) => {
                frame.lists[keys[0] as usize].keys().iter().all(|&key| has(property, key, false))
            }
            Statement::Relation(Relation { form, claim }) => {
                // Floats that are near are too weak to suggest `!=`, but do not break it.
                form.observe(&Sample { keys, lists: &frame.lists, kind }) & !(claim.allows | NEAR)
                    == 0
            }
            Statement::Linear(equation) => equation.holds(&keys),
        })
    }

    /// The same where a number has become a fraction, which only an order or a bound can survive.
    fn holds_of_fractions(
        &mut self,
        fact: &Fact<Term<Name>>,
        keys: [i64; 3],
        frame: &Frame,
    ) -> bool {
        let statement = match &fact.statement {
            Statement::Value(Property::AtLeast(bound)) => {
                Statement::Value(Property::AtLeast(widened(*bound)))
            }
            Statement::Value(Property::AtMost(bound)) => {
                Statement::Value(Property::AtMost(widened(*bound)))
            }
            Statement::Linear(equation) => Statement::Linear(equation.of_floats()),
            same @ Statement::Value(Property::NonZero) => same.clone(),
            same @ Statement::Relation(relation) if relation.form == &crate::form::COMPARE => {
                same.clone()
            }
            _ => return false,
        };
        self.holds(&Fact { statement, kind: Kind::Float, terms: Vec::new() }, keys, frame)
            == Some(true)
    }

    fn test(
        &mut self,
        outcome: &mut Outcome<'_>,
        columns: &[&Column],
        batch: &Batch<'_>,
        frame: &Frame,
        tested_rows: &mut RowSet,
    ) {
        let fact = &outcome.invariant.fact;
        let mut last = None;
        for row in 0..frame.rows {
            let huge = columns.iter().any(|column| column.huge.contains(row));
            if !columns
                .iter()
                .all(|column| column.present.contains(row) || column.huge.contains(row))
            {
                continue;
            }
            let keys = [0, 1, 2].map(|at| columns.get(at).map_or(0, |column| column.keys[row]));
            let holds = match last {
                _ if huge => false,
                Some((same, holds)) if same == keys => holds,
                _ => {
                    let holds = self.holds(fact, keys, frame);
                    let holds = holds.unwrap_or_else(|| self.holds_of_fractions(fact, keys, frame));
                    last.insert((keys, holds)).1
                }
            };
            tested_rows.insert(row);
            outcome.samples += 1;
            outcome.breaks += u64::from(!holds);
            if !holds && outcome.values.is_empty() {
                outcome.values = self.values(batch.point, frame, row);
            }
        }
    }

    /// The terms in one row, and the indices that they use.
    fn values(&self, point: &Point, frame: &Frame, row: usize) -> Vec<(String, String)> {
        let indices = self.terms.iter().filter_map(|(term, ..)| term.index());
        let indices = indices.map(|&index| (Term::Variable(index), Kind::Int, false));
        let terms: IndexSet<_> = self.terms.iter().copied().chain(indices).collect();
        let describe = |(term, kind, list): (Term<usize>, Kind, bool)| {
            let name = term.map(|&at| Some(point.variables[at].name.clone()))?;
            let value =
                frame.column(term).get(row).map(|key| frame.value(key, list, kind == Kind::Text));
            let text = value.as_ref().and_then(Literal::new).map(|literal| literal.text(kind));
            Some((name.to_string(), text.unwrap_or_else(|| "beyond 64 bits".to_owned())))
        };
        terms.into_iter().filter_map(describe).collect()
    }
}

/// A spreadsheet's header may be typed in another case.
fn is_same_header(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}

impl Sink for Checker<'_> {
    fn take(&mut self, batch: Batch<'_>) -> Result<(), TraceError> {
        let plans = self.plans.entry(batch.id).or_insert_with(|| {
            let variables = &batch.point.variables;
            let names: HashMap<_, _> =
                variables.iter().map(|variable| &variable.name).zip(0..).collect();
            let loosely = |name: &Name| {
                variables.iter().position(|Variable { name: new, .. }| {
                    !self.columns.contains_key(&*new.name) && is_same_header(&new.name, &name.name)
                })
            };
            let is_table = batch.point.name == TABLE;
            let find = |name: &Name| {
                names.get(name).copied().or_else(|| is_table.then(|| loosely(name))?)
            };
            let waiting = self.waiting.remove(&batch.point.name[..]).unwrap_or_default();
            let plan = |at: usize| {
                let outcome = &mut self.outcomes[at];
                let plan = Plan::new(at, &outcome.invariant.fact, variables, &find);
                outcome.lacks_variable = plan.is_none();
                plan
            };
            waiting.into_iter().filter_map(plan).collect()
        });
        if plans.is_empty() {
            return Ok(());
        }
        let frame = Frame::new(batch.cells, batch.rows);
        let mut columns = HashMap::default();
        let mut tested_rows = RowSet::default();
        for plan in plans.iter_mut() {
            for &(term, ..) in &plan.terms {
                columns.entry(term).or_insert_with(|| frame.column(term));
            }
            let used: Vec<&Column> = plan.terms.iter().map(|(term, ..)| &columns[term]).collect();
            plan.test(&mut self.outcomes[plan.outcome], &used, &batch, &frame, &mut tested_rows);
        }
        // Such rows are expected only if every invariant was inferred from a column with gaps.
        let has_gaps = |plan: &Plan| self.outcomes[plan.outcome].invariant.has_gaps;
        if batch.point.name == TABLE && !plans.iter().all(has_gaps) {
            self.untested_rows += (batch.rows - tested_rows.count()) as u64;
        }
        Ok(())
    }

    fn wants_lone_return_sites(&self) -> bool {
        true
    }

    fn wants_runs_apart(&self) -> bool {
        true
    }

    /// Addresses differ from run to run.
    fn end_run(&mut self) {
        self.plans.values_mut().flatten().for_each(|plan| plan.first = None);
    }

    fn column_kind(&self, name: &str) -> Option<Kind> {
        let loosely = || {
            let alike = self.columns.iter().filter(|(saved, _)| is_same_header(saved, name));
            alike.min_by_key(|(saved, _)| **saved).map(|(_, kind)| kind)
        };
        self.columns.get(name).or_else(loosely).copied()
    }
}
