//! What the default ranker knows of an invariant. No feature depends on a name or on a test's verdict.
//!
//! Stored rankers hold a weight for each feature in this order, so a change needs a new version of
//! their file.

use super::parts::{Part, parts};
use crate::detect::{Class, Conclusion, Found, MAX_DISTINCT, State};
use crate::fact::{Fact, Property, Statement};
use crate::form::{COMPARE, MEMBER, Orders, SAME};
use crate::point::{Point, Role, Variable};
use crate::value::Kind;

pub(super) const FEATURES: usize = SORTS.len() + OF_FACT.len() + OF_TERMS.len();

/// What a high value of a feature says, as a reason for a rank.
pub(super) fn reason(feature: usize) -> &'static str {
    let measures = OF_FACT.iter().map(|(reason, _)| reason);
    let mut all = SORTS.iter().chain(measures).chain(OF_TERMS.iter().map(|(reason, _)| reason));
    all.nth(feature).copied().unwrap_or_default()
}

/// Each invariant is of one sort.
const SORTS: [&str; 15] = [
    "a constant",
    "one of two values",
    "one of three values",
    "one of several values",
    "a bound from -1 to 2",
    "a far bound",
    "an equality",
    "an unchanged variable",
    "a strict order",
    "a loose order",
    "an inequality",
    "a linear relation",
    "a membership",
    "a bound on elements",
    "a rare form",
];

type OfFact = fn(&Context<'_>, &Found) -> f64;

const OF_FACT: [(&str, OfFact); 5] = [
    ("at an entry", |context, _| flag(context.point.role == Role::Entry)),
    ("many samples", |_, found| (found.samples as f64).ln()),
    ("some calls never return", |context, _| context.unreturned),
    ("among many invariants", |context, _| (context.found as f64).ln()),
    ("far apart", |context, found| context.gap(&found.fact)),
];

type OfTerm = fn(&Subject<'_>) -> f64;

/// Of several terms, the least value counts.
const OF_TERMS: [(&str, OfTerm); 21] = [
    ("of the result", |s| flag(s.equals.result)),
    ("as at entry", |s| flag(s.equals.original)),
    ("of a parameter", |s| flag(s.part.is_passed)),
    ("of a local variable", |s| {
        flag(
            s.context.point.role != Role::Entry
                && !s.part.has_entry_value
                && !s.variable.is_result(),
        )
    }),
    ("of a global or a field", |s| flag(s.part.has_entry_value && !s.part.is_passed)),
    ("of an element", |s| flag(s.context.state.terms[s.term].term.is_element())),
    ("of a size", |s| flag(s.context.state.terms[s.term].term.is_size())),
    ("as large as a list", |s| flag(s.equals.size)),
    ("of a list", |s| flag(s.context.state.terms[s.term].list)),
    ("of a float", |s| flag(s.kind() == Kind::Float)),
    ("of a string", |s| flag(s.kind() == Kind::Text)),
    ("never varies", |s| flag(s.distinct() == 1.0)),
    ("many values", |s| s.distinct().ln()),
    ("seldom repeats", |s| {
        s.distinct() / s.class.summary.samples().min(MAX_DISTINCT as u64) as f64
    }),
    ("equals other variables", |s| (s.equals.plain_terms.max(1) as f64).ln()),
    ("left unchanged", |s| flag(!s.context.state.terms[s.term].original && s.equals.original)),
    ("declared late", |s| s.part.position),
    ("from -1 to 1", |s| flag(s.range().is_some_and(|[low, high]| low >= -1.0 && high <= 1.0))),
    ("fills its range", |s| match (s.kind(), s.range()) {
        (Kind::Int, Some([low, high])) => s.distinct() / (high - low + 1.0).max(s.distinct()),
        _ => 0.0,
    }),
    ("very large", |s| flag(s.range().is_some_and(|[low, high]| high.max(-low) > 1e4))),
    ("sometimes has no value", |s| {
        1.0 - s.class.summary.samples() as f64 / s.context.state.samples as f64
    }),
];

fn flag(holds: bool) -> f64 {
    u8::from(holds).into()
}

pub(super) struct Context<'a> {
    point: &'a Point,
    state: &'a State,
    class_of: Vec<usize>,
    /// For each class.
    equals: Vec<Equals>,
    /// For each variable.
    pub(super) parts: Vec<Part>,
    found: usize,
    /// At an exit, the share of calls that did not come to it.
    unreturned: f64,
}

/// What a class of equal terms includes.
#[derive(Clone, Copy)]
struct Equals {
    result: bool,
    original: bool,
    size: bool,
    /// How many are no element of a list.
    plain_terms: usize,
}

impl Equals {
    fn of(class: &Class, point: &Point, state: &State) -> Self {
        let terms = || class.members.iter().map(|&member| &state.terms[member]);
        Self {
            result: terms().any(|it| point.variables[*it.term.base()].is_result()),
            original: terms().any(|it| it.original),
            size: terms().any(|it| it.term.is_size()),
            plain_terms: terms().filter(|it| !it.term.is_element()).count(),
        }
    }
}

/// One term of an invariant.
struct Subject<'a> {
    context: &'a Context<'a>,
    term: usize,
    variable: &'a Variable,
    part: Part,
    class: &'a Class,
    equals: Equals,
}

impl<'a> Context<'a> {
    pub(super) fn new(conclusion: &'a Conclusion, id: usize, state: &'a State) -> Self {
        let point = &conclusion.points[id];
        let entry = point.entry.filter(|_| point.role == Role::Exit);
        let entered = entry.and_then(|entry| conclusion.states[entry].as_ref());
        let unreturned =
            entered.map_or(0.0, |entered| 1.0 - state.samples as f64 / entered.samples as f64);
        Self {
            point,
            state,
            class_of: state.class_of(),
            equals: state.classes.iter().map(|class| Equals::of(class, point, state)).collect(),
            parts: parts(point),
            found: conclusion.found[id].len(),
            unreturned,
        }
    }

    fn subject(&self, term: usize) -> Subject<'_> {
        let (base, class) = (*self.state.terms[term].term.base(), self.class_of[term]);
        Subject {
            context: self,
            term,
            variable: &self.point.variables[base],
            part: self.parts[base],
            class: &self.state.classes[class],
            equals: self.equals[class],
        }
    }

    pub(super) fn features(&self, found: &Found) -> Vec<f64> {
        let sort = self.sort(&found.fact);
        let subjects: Vec<_> = found.fact.terms.iter().map(|&term| self.subject(term)).collect();
        let sorts = (0..SORTS.len()).map(|other| flag(other == sort));
        let of_fact = OF_FACT.iter().map(|(_, measure)| measure(self, found));
        let of_terms =
            OF_TERMS.iter().map(|(_, of)| subjects.iter().map(of).fold(f64::INFINITY, f64::min));
        sorts.chain(of_fact).chain(of_terms).map(|x| if x.is_finite() { x } else { 0.0 }).collect()
    }

    /// A position in [`SORTS`].
    fn sort(&self, fact: &Fact<usize>) -> usize {
        let name = |at: usize| &self.subject(fact.terms[at]).variable.name.name;
        match &fact.statement {
            Statement::Value(property) | Statement::Elements(property) => match property {
                Property::OneOf(values) => values.len().min(4) - 1,
                Property::AtLeast(key) | Property::AtMost(key) => {
                    4 + usize::from(fact.kind.number(*key).abs() > 2.0)
                }
                _ => 14,
            },
            Statement::Relation(relation) if relation.is_equality() => {
                6 + usize::from(
                    name(0) == name(1) && !self.state.terms[fact.terms[0]].term.is_element(),
                )
            }
            Statement::Relation(relation) if relation.form == &COMPARE => match relation.claim.op {
                "!=" => 10,
                _ => 8 + usize::from(relation.claim.allows & SAME != 0),
            },
            Statement::Linear(_) => 11,
            Statement::Relation(relation) if relation.form == &MEMBER => 12,
            Statement::Relation(relation) if relation.form.orders == Orders::Elements => 13,
            Statement::Relation(_) => 14,
        }
    }

    /// How far apart two compared numbers are on average, as a share of their joint range.
    fn gap(&self, fact: &Fact<usize>) -> f64 {
        let (Statement::Relation(relation), &[one, other]) = (&fact.statement, &fact.terms[..])
        else {
            return 0.0;
        };
        let [one, other] = [one, other].map(|term| self.subject(term));
        let (Some([a, b]), Some([c, d]), true) =
            (one.range(), other.range(), relation.form == &COMPARE)
        else {
            return 0.0;
        };
        (one.class.summary.means()[0] - other.class.summary.means()[0]).abs()
            / (b.max(d) - a.min(c))
    }
}

impl Subject<'_> {
    fn kind(&self) -> Kind {
        self.context.state.terms[self.term].kind
    }

    fn distinct(&self) -> f64 {
        self.class.summary.whole.values.len() as f64
    }

    /// The least and greatest value of a number.
    fn range(&self) -> Option<[f64; 2]> {
        let number = !matches!(self.kind(), Kind::Text | Kind::Id)
            && !self.context.state.terms[self.term].list;
        let spread = &self.class.summary.whole;
        number.then(|| [spread.low.key, spread.high.key].map(|key| self.kind().number(key)))
    }
}
