//! The premises of a program point: facts that are already stated elsewhere, and that it therefore
//! need not repeat. They come from its parents (such as the object of a method), from its
//! function's entry, and from the declarations in the trace.

use super::report::Finding;
use super::state::State;
use super::summary::{Summary, ValueStats};
use crate::fact::{Fact, Property, Statement};
use crate::literal::Literal;
use crate::point::{Declared, Point, Role};
use crate::term::Term;
use crate::value::Kind;

/// Collects the premises of the point `id`, which has `state`. The slices have an entry for each point.
pub(super) fn collect(
    id: usize,
    state: &State,
    points: &[Point],
    states: &[Option<State>],
    findings: &[Vec<Finding>],
) -> Vec<Fact<usize>> {
    let point = &points[id];
    let term_indices = state.term_indices();
    // Restates the findings of another point, given the variable here for each variable there.
    let translate = |other: usize, variable_here: &dyn Fn(usize) -> Option<usize>| {
        let Some(other_state) = &states[other] else { return Vec::new() };
        let term_here = |&term: &usize| {
            let term = other_state.terms[term].term.map(|&variable| variable_here(variable))?;
            term_indices.get(&term).copied()
        };
        findings[other].iter().filter_map(|finding| finding.fact.map(term_here)).collect()
    };

    let mut premises = Vec::new();
    for link in &point.parents {
        premises.extend(translate(link.point, &|variable| link.sources[variable]));
    }
    if let Some(entry) = point.entry {
        // The entry's variables follow the exit's own, as `orig(x)`.
        let offset = point.variables.len() - points[entry].variables.len();
        let mut at_entry = translate(entry, &|variable| Some(variable + offset));
        for link in &points[entry].parents {
            at_entry
                .extend(translate(link.point, &|variable| Some(link.sources[variable]? + offset)));
        }
        // An exit states what holds of the current values, even if they are unchanged since the entry.
        if point.role != Role::ReturnSite {
            let class_of = state.class_of_each_term();
            let is_original =
                |&term: &usize| state.terms[state.classes[class_of[term]].members[0]].is_original;
            at_entry.retain(|fact| fact.terms.iter().all(is_original));
        }
        premises.extend(at_entry);
    }
    premises.extend(declared_facts(point, state));
    premises
}

/// The facts in the declarations that the samples confirm.
fn declared_facts(point: &Point, state: &State) -> Vec<Fact<usize>> {
    let mut facts = Vec::new();
    for class in &state.classes {
        for &member in &class.members {
            let term = &state.terms[member];
            let declared = &point.variables[*term.term.base()].declared;
            let stats = class.summary.scalars(term);
            let mut state_fact =
                |statement| facts.push(Fact { statement, kind: term.kind, terms: vec![member] });
            match term.term {
                Term::Size(_) => {
                    for property in confirmed_bounds(declared.length, stats, Kind::Int) {
                        state_fact(Statement::Value(property));
                    }
                }
                Term::Variable(_) => {
                    let mut properties = confirmed_bounds(declared.range, stats, term.kind);
                    if declared.non_null && term.kind == Kind::Id && !term.list {
                        properties.push(Property::NonZero);
                    }
                    if let Some(Literal::List(valid)) =
                        declared.values.as_ref().and_then(Literal::new)
                        && stats
                            .distinct
                            .iter()
                            .filter_map(Literal::new)
                            .all(|value| valid.contains(&value))
                    {
                        properties.push(Property::OneOf(valid));
                    }
                    for property in properties {
                        state_fact(Statement::of_scalars(property, term.list));
                    }
                    if let Some(value) = only_value(declared, &class.summary) {
                        state_fact(Statement::Value(Property::OneOf(vec![value])));
                    }
                }
                _ => {}
            }
        }
    }
    facts
}

/// The value of a constant, or of a list that is declared with one length and one possible element.
fn only_value(declared: &Declared, summary: &Summary) -> Option<Literal> {
    let [value] = &summary.values.distinct[..] else { return None };
    let value = Literal::new(value)?;
    let is_fixed_list = match (&value, declared.values.as_ref().and_then(Literal::new)) {
        (Literal::List(items), Some(Literal::List(valid))) => {
            declared.length == [Some(items.len() as i64); 2]
                && items.iter().all(|item| valid == std::slice::from_ref(item))
        }
        _ => false,
    };
    (is_fixed_list || declared.constant.is_some()).then_some(value)
}

/// Turns a declared minimum and maximum into properties, except one that the samples contradict.
fn confirmed_bounds(
    [low, high]: [Option<i64>; 2],
    stats: &ValueStats,
    kind: Kind,
) -> Vec<Property> {
    let low = low.filter(|&low| low <= stats.low.key && kind != Kind::Text);
    let high = high.filter(|&high| high >= stats.high.key && kind != Kind::Text);
    match (low, high) {
        (Some(low), Some(high)) if low == high => vec![Property::OneOf(vec![Literal::Key(low)])],
        _ => {
            [low.map(Property::AtLeast), high.map(Property::AtMost)].into_iter().flatten().collect()
        }
    }
}
