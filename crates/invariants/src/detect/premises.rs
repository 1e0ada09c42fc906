//! What is already said of a point elsewhere: by its parents, by its entry, and by its declaration.

use super::summary::{Spread, Summary};
use super::{Conclusion, State};
use crate::fact::{Fact, Property, Statement};
use crate::literal::Literal;
use crate::point::{Declared, Point, Role};
use crate::term::Term;
use crate::value::Kind;

/// The premises of the point `id`, in its own terms.
pub(super) fn of(id: usize, state: &State, conclusion: &Conclusion) -> Vec<Fact<usize>> {
    let (point, here) = (&conclusion.points[id], state.class_by_term());
    let said_at = |there: usize, source: &dyn Fn(usize) -> Option<usize>| {
        let terms = conclusion.states[there].as_ref().map_or(&[][..], |state| &state.terms);
        let own = |&term: &usize| here.get(&terms[term].term.map(|&at| source(at))?).copied();
        conclusion.found[there].iter().filter_map(|found| found.fact.map(own)).collect::<Vec<_>>()
    };
    let parents = point.parents.iter();
    let mut said: Vec<_> =
        parents.flat_map(|link| said_at(link.point, &|at| link.sources[at])).collect();
    if let Some(entry) = point.entry {
        let shift = point.variables.len() - conclusion.points[entry].variables.len();
        let inherited = conclusion.points[entry].parents.iter();
        let inherited =
            inherited.flat_map(|link| said_at(link.point, &|at| Some(link.sources[at]? + shift)));
        // What an exit says of the present state stands on its own, even if nothing changed.
        let of_the_past = |fact: &Fact<(usize, usize)>| {
            let leader =
                |&(_, class): &(usize, usize)| &state.terms[state.classes[class].members[0]];
            point.role == Role::ReturnSite || fact.terms.iter().all(|term| leader(term).original)
        };
        said.extend(
            said_at(entry, &|at| Some(at + shift)).into_iter().chain(inherited).filter(of_the_past),
        );
    }
    let mut premises: Vec<_> =
        said.iter().filter_map(|fact| fact.map(|&(term, _)| Some(term))).collect();
    premises.extend(declared(point, state));
    premises
}

/// What the declarations say, as far as the samples agree.
fn declared(point: &Point, state: &State) -> Vec<Fact<usize>> {
    let mut facts = Vec::new();
    for class in &state.classes {
        for &member in &class.members {
            let (term, summary) = (&state.terms[member], &class.summary);
            let declared = &point.variables[*term.term.base()].declared;
            let properties = match term.term {
                Term::Size(_) => bounds(declared.length, &summary.whole, Kind::Int),
                Term::Variable(_) => {
                    let spread = if term.list { &summary.elements } else { &summary.whole };
                    let mut properties = bounds(declared.range, spread, term.kind);
                    let non_null = declared.non_null && term.kind == Kind::Id && !term.list;
                    properties.extend(non_null.then_some(Property::NonZero));
                    if let Some(Literal::List(valid)) =
                        declared.values.as_ref().and_then(Literal::new)
                        && spread.values.iter().filter_map(Literal::new).all(|v| valid.contains(&v))
                    {
                        properties.push(Property::OneOf(valid));
                    }
                    properties
                }
                _ => continue,
            };
            let wrap = if term.list { Statement::Elements } else { Statement::Value };
            let constant = only_value(declared, summary).filter(|_| !term.term.is_size());
            let constant = constant.map(|value| Property::OneOf(vec![value]));
            let statements = properties.into_iter().map(wrap).chain(constant.map(Statement::Value));
            facts.extend(statements.map(|statement| Fact {
                statement,
                kind: term.kind,
                terms: vec![member],
            }));
        }
    }
    facts
}

/// The value of a constant, or of a list that is declared with one length and one possible element.
fn only_value(declared: &Declared, summary: &Summary) -> Option<Literal> {
    let [value] = &summary.whole.values[..] else { return None };
    let value = Literal::new(value)?;
    let filled = match (&value, declared.values.as_ref().and_then(Literal::new)) {
        (Literal::List(items), Some(Literal::List(valid))) => {
            declared.length == [Some(items.len() as i64); 2]
                && items.iter().all(|item| valid == std::slice::from_ref(item))
        }
        _ => false,
    };
    (filled || declared.constant.is_some()).then_some(value)
}

fn bounds([low, high]: [Option<i64>; 2], spread: &Spread, kind: Kind) -> Vec<Property> {
    let low = low.filter(|&low| low <= spread.low.key && kind != Kind::Text);
    let high = high.filter(|&high| high >= spread.high.key && kind != Kind::Text);
    match (low, high) {
        (Some(low), Some(high)) if low == high => vec![Property::OneOf(vec![Literal::Key(low)])],
        _ => low.map(Property::AtLeast).into_iter().chain(high.map(Property::AtMost)).collect(),
    }
}
