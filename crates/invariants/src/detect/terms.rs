//! Deriving the terms of a point from its variables. Of several equal terms, the earliest is printed, so
//! they are listed from the simplest: variables, sizes, elements, and integers as floats.

use crate::form::Operand;
use crate::point::{Point, Role, Variable, are_comparable};
use crate::term::Term;
use crate::value::Kind;

/// The maximum number of terms such as `a[i]` at one point.
const MAX_ELEMENTS: usize = 10_000;

/// A term with its type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TermInfo {
    pub(crate) term: Term<usize>,
    pub(crate) kind: Kind,
    pub(crate) list: bool,
    /// Only terms with the same comparability number are related. A negative one matches any.
    pub(super) comparability: i64,
    /// For a list, the comparability number of its indices.
    pub(super) index_comparability: i64,
    /// Whether it depends only on `orig` variables, the values at entry.
    pub(crate) is_original: bool,
    /// Whether it may be the left side of an equivalence.
    is_condition: bool,
}

impl TermInfo {
    fn new(term: Term<usize>, point: &Point) -> Option<Self> {
        let (kind, list) = term.shape(&point.variables)?;
        let base = &point.variables[*term.base()];
        let is_outcome = base.is_result() || point.role == Role::Other;
        Some(Self {
            term,
            kind,
            list,
            comparability: if term.is_size() {
                base.index_comparability
            } else {
                base.comparability
            },
            index_comparability: if list { base.index_comparability } else { 0 },
            is_original: term.variables().all(|&index| point.variables[index].name.orig),
            is_condition: kind == Kind::Bool && !list && !term.is_element() && is_outcome,
        })
    }

    /// Whether this term may serve as that kind of operand.
    pub(super) fn can_be(&self, operand: Operand) -> bool {
        match operand {
            Operand::List => self.list,
            Operand::Scalar => !self.list,
            Operand::Plain => !self.list && matches!(self.term, Term::Variable(_) | Term::Size(_)),
            Operand::Condition => self.is_condition,
        }
    }

    /// Whether it is an integer converted to a float.
    pub(super) fn is_widened(&self) -> bool {
        matches!(self.term, Term::Widened(_))
    }

    pub(super) fn is_comparable(&self, other: &Self) -> bool {
        self.kind == other.kind && are_comparable(self.comparability, other.comparability)
    }
}

/// Returns the terms, and whether there were too many elements to derive them all.
pub(super) fn derive(point: &Point, first_elements: bool) -> (Vec<TermInfo>, bool) {
    let variables = &point.variables;
    let is_hidden = |variable: &Variable| {
        if variable.name.orig {
            // The value of a constant at entry says nothing new.
            variable.declared.constant.is_some()
        } else {
            // The caller cannot see what a function assigns to its parameters.
            point.entry.is_some() && variable.parameter && !variable.list
        }
    };
    let select = |is_wanted: fn(&Variable) -> bool| -> Vec<usize> {
        let is_selected = |variable: &Variable| is_wanted(variable) && !is_hidden(variable);
        (0..variables.len()).filter(|&index| is_selected(&variables[index])).collect()
    };
    let lists = select(|variable| variable.list);
    let integers = select(|variable| variable.kind == Kind::Int && !variable.list);
    let floats = select(|variable| variable.kind == Kind::Float && !variable.list);

    let mut terms: Vec<_> = select(|_| true).into_iter().map(Term::Variable).collect();
    for &list in &lists {
        // `a[].field` is as long as `a[]`, so it needs no size of its own.
        let name = &variables[list].name.name;
        if name.ends_with("[]") || !name.contains("[]") {
            terms.extend([Term::Size(list), Term::LastIndex(list)]);
        }
    }

    let elements = lists.iter().flat_map(|&list| {
        let indices = integers.iter().filter(move |&&index| {
            are_comparable(variables[list].index_comparability, variables[index].comparability)
                && variables[index].source_type != "boolean"
        });
        let indexed =
            indices.flat_map(move |&index| [Term::At(list, index), Term::Before(list, index)]);
        first_elements.then_some(Term::First(list)).into_iter().chain(indexed)
    });
    let mut elements: Vec<_> = elements.take(MAX_ELEMENTS + 1).collect();
    let has_too_many = elements.len() > MAX_ELEMENTS;
    elements
        .sort_by_key(|term| term.variables().filter(|&&index| variables[index].name.orig).count());
    terms.extend(elements);

    if !floats.is_empty() {
        terms.extend(integers.into_iter().map(Term::Widened));
    }
    (terms.into_iter().filter_map(|term| TermInfo::new(term, point)).collect(), has_too_many)
}
