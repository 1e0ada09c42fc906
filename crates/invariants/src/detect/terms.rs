//! The terms of a point. Their order settles which of several equal ones is printed.

use crate::Detector;
use crate::form::Operand;
use crate::point::{Point, Role, Variable, comparable};
use crate::term::Term;
use crate::value::Kind;

const MAX_ELEMENTS: usize = 10_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct TermInfo {
    pub(crate) term: Term<usize>,
    pub(crate) kind: Kind,
    pub(crate) list: bool,
    /// Of comparability.
    pub(super) class: i64,
    pub(super) index_class: i64,
    /// It depends on nothing but the values at entry.
    pub(crate) original: bool,
    /// It may be the condition of an equivalence.
    condition: bool,
}

impl TermInfo {
    pub(super) fn serves_as(&self, operand: Operand) -> bool {
        match operand {
            Operand::List => self.list,
            Operand::Scalar => !self.list,
            Operand::Plain => !self.list && matches!(self.term, Term::Variable(_) | Term::Size(_)),
            Operand::Condition => self.condition,
        }
    }

    pub(super) fn is_widened(&self) -> bool {
        matches!(self.term, Term::Widened(_))
    }

    pub(super) fn relates_to(&self, other: &Self) -> bool {
        self.kind == other.kind && comparable(self.class, other.class)
    }
}

/// The terms, and whether some elements had to be left out.
pub(super) fn derive(point: &Point, detector: &Detector) -> (Vec<TermInfo>, bool) {
    let variables = &point.variables;
    // The caller cannot see what a function assigns to its parameters, and a constant has no past.
    let hidden = |v: &Variable| match v.name.orig {
        true => v.declared.constant.is_some(),
        false => point.entry.is_some() && v.parameter && !v.list,
    };
    let shown: Vec<usize> = (0..variables.len()).filter(|&at| !hidden(&variables[at])).collect();
    let those = |wanted: fn(&Variable) -> bool| -> Vec<usize> {
        shown.iter().copied().filter(|&at| wanted(&variables[at])).collect()
    };
    let (lists, integers) = (those(|v| v.list), those(|v| v.kind == Kind::Int && !v.list));
    let has_floats = !those(|v| v.kind == Kind::Float && !v.list).is_empty();

    // `a[].field` is as long as `a[]`.
    let sized = lists.iter().filter(|&&list| {
        let name = &variables[list].name.name;
        name.ends_with("[]") || !name.contains("[]")
    });
    let sizes = sized.flat_map(|&list| [Term::Size(list), Term::LastIndex(list)]);
    let elements = lists.iter().flat_map(|&list| {
        let fits = move |&&index: &&usize| {
            let index = &variables[index];
            comparable(variables[list].index_class, index.class) && index.source_type != "boolean"
        };
        let indexed = integers.iter().filter(fits);
        let first = detector.first_elements.then_some(Term::First(list));
        first
            .into_iter()
            .chain(indexed.flat_map(move |&at| [Term::At(list, at), Term::Before(list, at)]))
    });
    let mut elements: Vec<_> = elements.take(MAX_ELEMENTS + 1).collect();
    let too_many = elements.len() > MAX_ELEMENTS;
    elements.sort_by_key(|term| term.variables().filter(|&&at| variables[at].name.orig).count());
    let widened = integers.iter().filter(|_| has_floats).map(|&at| Term::Widened(at));

    let describe = |term: Term<usize>| {
        let ((kind, list), base) = (term.shape(variables)?, &variables[*term.base()]);
        let explained = base.is_result() || point.role == Role::Other;
        Some(TermInfo {
            term,
            kind,
            list,
            class: if term.is_size() { base.index_class } else { base.class },
            index_class: if list { base.index_class } else { 0 },
            original: term.variables().all(|&at| variables[at].name.orig),
            condition: kind == Kind::Bool && !list && !term.is_element() && explained,
        })
    };
    let terms =
        shown.iter().map(|&at| Term::Variable(at)).chain(sizes).chain(elements).chain(widened);
    (terms.filter_map(describe).collect(), too_many)
}
