//! A saved invariant whose variable names have been resolved to the variables of a new run, so that
//! it can be tested on that run's samples.
//!
//! A *term* is a variable or a value derived from one, such as a list's size. A *key* is the `i64`
//! that stands for a value (see `value`).

use indexmap::IndexSet;

use crate::catalogue::COMPARE;
use crate::fact::{Fact, Property, Relation, Statement, TermType};
use crate::form::{NEAR, Sample};
use crate::frame::{Column, Frame, RowSet};
use crate::literal::Literal;
use crate::point::{Name, Point, Variable};
use crate::term::Term;
use crate::value::{Kind, NAN, Value, integer_to_float_key, is_unordered, key_to_float};

/// A term with its type in the new run. A number may have turned from an integer into a float, or back.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BoundTerm {
    term: Term<usize>,
    kind: Kind,
    is_list: bool,
}

/// The terms of one saved invariant, resolved to the variables of the new run.
pub(super) struct BoundInvariant {
    terms: Vec<BoundTerm>,
    /// For an invariant that says that an address never changes, the first address in this run.
    first_value: Option<Value>,
}

/// The rows of one batch in which an invariant was tested, and those in which it was false.
#[derive(Default)]
pub(super) struct BatchResult {
    pub tested_rows: RowSet,
    pub broken_rows: RowSet,
}

impl BoundInvariant {
    /// Returns `None` if `find` does not find a variable, or if that has an incompatible type.
    pub(super) fn new(
        fact: &Fact<Term<Name>>,
        variables: &[Variable],
        find: &dyn Fn(&Name) -> Option<usize>,
    ) -> Option<Self> {
        let is_number = |kind| matches!(kind, Kind::Int | Kind::Float);
        let bind = |(term, required): (&Term<Name>, TermType)| {
            let term = match term.map(find)? {
                Term::Widened(variable) => Term::Variable(variable),
                term => term,
            };
            let (kind, is_list) = term.shape(variables)?;
            let kind_fits =
                kind == required.kind || (is_number(kind) && is_number(required.kind) && !is_list);
            let shape_fits = required.is_list.is_none_or(|required| required == is_list);
            (kind_fits && shape_fits).then_some(BoundTerm { term, kind, is_list })
        };
        let terms = fact.terms.iter().zip(fact.term_types()).map(bind).collect::<Option<_>>()?;
        Some(Self { terms, first_value: None })
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = Term<usize>> {
        self.terms.iter().map(|bound| bound.term)
    }

    /// Forgets the first address, since addresses differ from run to run.
    pub(super) fn start_new_run(&mut self) {
        self.first_value = None;
    }

    /// Tests `fact` in each row in which all its terms have values. `columns` holds those values.
    pub(super) fn test(
        &mut self,
        fact: &Fact<Term<Name>>,
        columns: &[&Column],
        frame: &Frame,
    ) -> BatchResult {
        let mut result = BatchResult::default();
        let mut previous = None;
        for row in 0..frame.rows {
            if !columns
                .iter()
                .all(|column| column.present.contains(row) || column.huge.contains(row))
            {
                continue;
            }
            let keys =
                [0, 1, 2].map(|index| columns.get(index).map_or(0, |column| column.keys[row]));
            let holds = match previous {
                _ if columns.iter().any(|column| column.huge.contains(row)) => false,
                Some((previous_keys, holds)) if previous_keys == keys => holds,
                _ => {
                    let holds = match self.convert(keys, fact.kind) {
                        Some(keys) => self.holds(&fact.statement, fact.kind, keys, frame),
                        None => self.holds_for_fractions(&fact.statement, keys, frame),
                    };
                    previous = Some((keys, holds));
                    holds
                }
            };
            result.tested_rows.insert(row);
            if !holds {
                result.broken_rows.insert(row);
            }
        }
        result
    }

    /// Converts the keys of numbers to `kind`. Returns `None` if a fraction would have to be an integer.
    fn convert(&self, mut keys: [i64; 3], kind: Kind) -> Option<[i64; 3]> {
        for (key, term) in keys.iter_mut().zip(&self.terms) {
            if term.kind == Kind::Int && kind == Kind::Float {
                *key = integer_to_float_key(*key);
            } else if term.kind == Kind::Float && kind == Kind::Int {
                let integer = key_to_float(*key) as i64;
                if *key == NAN || integer_to_float_key(integer) != *key {
                    return None;
                }
                *key = integer;
            }
        }
        Some(keys)
    }

    /// Whether `statement` is true in a sample whose terms have these `keys`.
    fn holds(&mut self, statement: &Statement, kind: Kind, keys: [i64; 3], frame: &Frame) -> bool {
        match statement {
            Statement::Value(property) => {
                self.has_property(property, keys[0], kind, self.terms[0].is_list, frame)
            }
            Statement::Elements(property) => {
                let elements = frame.lists[keys[0] as usize].keys();
                elements.iter().all(|&key| self.has_property(property, key, kind, false, frame))
            }
            Statement::Relation(Relation { form, claim }) => {
                // Floats that are nearly equal are too weak to suggest `!=`, but they do not break it.
                form.observe(&Sample { keys, lists: &frame.lists, kind }) & !(claim.allows | NEAR)
                    == 0
            }
            Statement::Linear(equation) => equation.holds(&keys),
        }
    }

    /// Whether the value with this `key` has `property`.
    fn has_property(
        &mut self,
        property: &Property,
        key: i64,
        kind: Kind,
        is_list: bool,
        frame: &Frame,
    ) -> bool {
        let value = || frame.value(key, kind, is_list);
        let is_nan = kind == Kind::Float && is_unordered(key);
        match property {
            Property::OneOf(values) => {
                Literal::new(&value()).is_some_and(|value| values.contains(&value))
            }
            Property::AtLeast(bound) => !is_nan && key >= *bound,
            Property::AtMost(bound) => !is_nan && key <= *bound,
            Property::NonZero => key != 0,
            Property::Modulo { modulus, remainder } => {
                i128::from(key).rem_euclid((*modulus).into()) == (*remainder).into()
            }
            Property::Single => *self.first_value.get_or_insert_with(value) == value(),
            Property::SingleList(length) => {
                let elements = frame.lists.get(key as usize).map_or(&[][..], |list| list.keys());
                is_list
                    && elements.len() == *length
                    && !elements.contains(&0)
                    && *self.first_value.get_or_insert_with(value) == value()
            }
        }
    }

    /// Tests a statement about integers on fractions. Only bounds, comparisons and equations can hold.
    fn holds_for_fractions(
        &mut self,
        statement: &Statement,
        keys: [i64; 3],
        frame: &Frame,
    ) -> bool {
        let statement = match statement {
            Statement::Value(Property::AtLeast(bound)) => {
                Statement::Value(Property::AtLeast(integer_to_float_key(*bound)))
            }
            Statement::Value(Property::AtMost(bound)) => {
                Statement::Value(Property::AtMost(integer_to_float_key(*bound)))
            }
            Statement::Linear(equation) => Statement::Linear(equation.to_floats()),
            Statement::Value(Property::NonZero) => statement.clone(),
            Statement::Relation(relation) if relation.form == &COMPARE => statement.clone(),
            _ => return false,
        };
        self.convert(keys, Kind::Float)
            .is_some_and(|keys| self.holds(&statement, Kind::Float, keys, frame))
    }

    /// The names and values in `row` of the terms, and of the indices that they use.
    pub(super) fn values_in(
        &self,
        row: usize,
        point: &Point,
        frame: &Frame,
    ) -> Vec<(String, String)> {
        let indices = self.terms.iter().filter_map(|bound| bound.term.index());
        let indices = indices.map(|&index| BoundTerm {
            term: Term::Variable(index),
            kind: Kind::Int,
            is_list: false,
        });
        let terms: IndexSet<_> = self.terms.iter().copied().chain(indices).collect();
        let describe = |BoundTerm { term, kind, is_list }| {
            let name = term.map(|&variable| Some(point.variables[variable].name.clone()))?;
            let value = frame.column(term).get(row).map(|key| frame.value(key, kind, is_list));
            let text = value.as_ref().and_then(Literal::new).map(|literal| literal.text(kind));
            Some((name.to_string(), text.unwrap_or_else(|| "beyond 64 bits".to_owned())))
        };
        terms.into_iter().filter_map(describe).collect()
    }
}
