//! The features of the default ranker. No feature depends on a name or on a test's verdict.
//!
//! Stored rankers hold a weight for each feature in this order, so a change needs a new version of
//! their file.
//!
//! A *term* is a variable or a value derived from one, and an *equality class* is a set of terms
//! that were equal in every sample. Each feature has a short phrase, which is shown as a reason for
//! a high rank.

use super::variable_roles::{VariableRole, variable_roles};
use crate::catalogue::{COMPARE, MEMBER};
use crate::detect::{EqualityClass, Finding, Inference, MAX_DISTINCT, State};
use crate::fact::{Fact, Property, Statement};
use crate::form::{EQUAL, Orders};
use crate::point::{Point, Role, Variable};
use crate::value::Kind;

/// The number of features.
pub(super) const FEATURES: usize = CATEGORIES.len() + FACT_FEATURES.len() + TERM_FEATURES.len();

/// Describes what a high value of a feature means, to explain a rank.
pub(super) fn reason(feature: usize) -> &'static str {
    let categories = CATEGORIES.iter().map(|(reason, _)| *reason);
    let of_facts = FACT_FEATURES.iter().map(|(reason, _)| *reason);
    let of_terms = TERM_FEATURES.iter().map(|(reason, _)| *reason);
    categories.chain(of_facts).chain(of_terms).nth(feature).unwrap_or_default()
}

/// The form of an invariant, which is one-hot encoded.
#[derive(Clone, Copy, PartialEq)]
enum Category {
    Constant,
    TwoValues,
    ThreeValues,
    SeveralValues,
    SmallBound,
    LargeBound,
    Equality,
    Unchanged,
    StrictOrder,
    WeakOrder,
    Inequality,
    Linear,
    Membership,
    ElementBound,
    Rare,
}

const CATEGORIES: [(&str, Category); 15] = [
    ("a constant", Category::Constant),
    ("one of two values", Category::TwoValues),
    ("one of three values", Category::ThreeValues),
    ("one of several values", Category::SeveralValues),
    ("a bound from -1 to 2", Category::SmallBound),
    ("a far bound", Category::LargeBound),
    ("an equality", Category::Equality),
    ("an unchanged variable", Category::Unchanged),
    ("a strict order", Category::StrictOrder),
    ("a loose order", Category::WeakOrder),
    ("an inequality", Category::Inequality),
    ("a linear relation", Category::Linear),
    ("a membership", Category::Membership),
    ("a bound on elements", Category::ElementBound),
    ("a rare form", Category::Rare),
];

type FactFeature = fn(&PointContext<'_>, &Finding) -> f64;

/// The features of an invariant as a whole.
const FACT_FEATURES: [(&str, FactFeature); 5] = [
    ("at an entry", |context, _| flag(context.point.role == Role::Entry)),
    ("many samples", |_, finding| (finding.samples as f64).ln()),
    ("some calls never return", |context, _| context.unreturned_share),
    ("among many invariants", |context, _| (context.finding_count as f64).ln()),
    ("far apart", |context, finding| context.relative_gap(&finding.fact)),
];

type TermFeature = fn(&TermContext<'_>) -> f64;

/// The features of a term. An invariant with several terms gets the minimum over them.
const TERM_FEATURES: [(&str, TermFeature); 21] = [
    ("of the result", |term| flag(term.contents.has_result)),
    ("as at entry", |term| flag(term.contents.has_value_at_entry)),
    ("of a parameter", |term| flag(term.role.is_passed)),
    ("of a local variable", |term| {
        flag(
            term.context.point.role != Role::Entry
                && !term.role.has_entry_value
                && !term.variable.is_result(),
        )
    }),
    ("of a global or a field", |term| flag(term.role.has_entry_value && !term.role.is_passed)),
    ("of an element", |term| flag(term.context.state.terms[term.term].term.is_element())),
    ("of a size", |term| flag(term.context.state.terms[term.term].term.is_size())),
    ("as large as a list", |term| flag(term.contents.has_size)),
    ("of a list", |term| flag(term.context.state.terms[term.term].list)),
    ("of a float", |term| flag(term.kind() == Kind::Float)),
    ("of a string", |term| flag(term.kind() == Kind::Text)),
    ("never varies", |term| flag(term.distinct_count() == 1.0)),
    ("many values", |term| term.distinct_count().ln()),
    ("seldom repeats", |term| {
        term.distinct_count() / term.class.summary.samples().min(MAX_DISTINCT as u64) as f64
    }),
    ("equals other variables", |term| (term.contents.plain_terms.max(1) as f64).ln()),
    ("left unchanged", |term| {
        flag(!term.context.state.terms[term.term].is_original && term.contents.has_value_at_entry)
    }),
    ("declared late", |term| term.role.position),
    ("from -1 to 1", |term| {
        flag(term.range().is_some_and(|[low, high]| low >= -1.0 && high <= 1.0))
    }),
    ("fills its range", |term| match (term.kind(), term.range()) {
        (Kind::Int, Some([low, high])) => {
            term.distinct_count() / (high - low + 1.0).max(term.distinct_count())
        }
        _ => 0.0,
    }),
    ("very large", |term| flag(term.range().is_some_and(|[low, high]| high.max(-low) > 1e4))),
    ("sometimes has no value", |term| {
        1.0 - term.class.summary.samples() as f64 / term.context.state.samples as f64
    }),
];

/// Converts a boolean to 0 or 1.
fn flag(holds: bool) -> f64 {
    u8::from(holds).into()
}

/// What the features of all invariants at one point are computed from.
pub(super) struct PointContext<'a> {
    point: &'a Point,
    state: &'a State,
    class_of: Vec<usize>,
    /// The contents of each equality class.
    contents: Vec<ClassContents>,
    /// The role of each variable.
    pub(super) roles: Vec<VariableRole>,
    finding_count: usize,
    /// At an exit, the share of calls that did not reach it.
    unreturned_share: f64,
}

/// Which kinds of term an equality class contains.
#[derive(Clone, Copy)]
struct ClassContents {
    has_result: bool,
    has_value_at_entry: bool,
    has_size: bool,
    /// The number of its terms that are not elements of lists.
    plain_terms: usize,
}

impl ClassContents {
    fn new(class: &EqualityClass, point: &Point, state: &State) -> Self {
        let terms = || class.members.iter().map(|&member| &state.terms[member]);
        Self {
            has_result: terms().any(|info| point.variables[*info.term.base()].is_result()),
            has_value_at_entry: terms().any(|info| info.is_original),
            has_size: terms().any(|info| info.term.is_size()),
            plain_terms: terms().filter(|info| !info.term.is_element()).count(),
        }
    }
}

/// One term of an invariant.
struct TermContext<'a> {
    context: &'a PointContext<'a>,
    term: usize,
    variable: &'a Variable,
    role: VariableRole,
    class: &'a EqualityClass,
    contents: ClassContents,
}

impl<'a> PointContext<'a> {
    pub(super) fn new(inference: &'a Inference, id: usize, state: &'a State) -> Self {
        let point = &inference.points[id];
        let entry = if point.role == Role::Exit { point.entry } else { None };
        let entered = entry.and_then(|entry| inference.states[entry].as_ref());
        let unreturned_share =
            entered.map_or(0.0, |entered| 1.0 - state.samples as f64 / entered.samples as f64);
        Self {
            point,
            state,
            class_of: state.class_of_each_term(),
            contents: state
                .classes
                .iter()
                .map(|class| ClassContents::new(class, point, state))
                .collect(),
            roles: variable_roles(point),
            finding_count: inference.findings[id].len(),
            unreturned_share,
        }
    }

    fn term_context(&self, term: usize) -> TermContext<'_> {
        let base = *self.state.terms[term].term.base();
        let class = self.class_of[term];
        TermContext {
            context: self,
            term,
            variable: &self.point.variables[base],
            role: self.roles[base],
            class: &self.state.classes[class],
            contents: self.contents[class],
        }
    }

    /// Computes all features of one invariant.
    pub(super) fn features(&self, finding: &Finding) -> Vec<f64> {
        let category = self.category(&finding.fact);
        let terms: Vec<_> =
            finding.fact.terms.iter().map(|&term| self.term_context(term)).collect();
        let categories = CATEGORIES.iter().map(|(_, other)| flag(*other == category));
        let of_fact = FACT_FEATURES.iter().map(|(_, measure)| measure(self, finding));
        let of_terms = TERM_FEATURES
            .iter()
            .map(|(_, measure)| terms.iter().map(measure).fold(f64::INFINITY, f64::min));
        categories
            .chain(of_fact)
            .chain(of_terms)
            .map(|x| if x.is_finite() { x } else { 0.0 })
            .collect()
    }

    fn category(&self, fact: &Fact<usize>) -> Category {
        let name = |operand: usize| &self.term_context(fact.terms[operand]).variable.name.name;
        match &fact.statement {
            Statement::Value(property) | Statement::Elements(property) => match property {
                Property::OneOf(values) => match values.len() {
                    1 => Category::Constant,
                    2 => Category::TwoValues,
                    3 => Category::ThreeValues,
                    _ => Category::SeveralValues,
                },
                Property::AtLeast(key) | Property::AtMost(key) => {
                    if fact.kind.number(*key).abs() > 2.0 {
                        Category::LargeBound
                    } else {
                        Category::SmallBound
                    }
                }
                _ => Category::Rare,
            },
            Statement::Relation(relation) if relation.is_equality() => {
                let is_element = self.state.terms[fact.terms[0]].term.is_element();
                if name(0) == name(1) && !is_element {
                    Category::Unchanged
                } else {
                    Category::Equality
                }
            }
            Statement::Relation(relation) if relation.form == &COMPARE => match relation.claim.op {
                "!=" => Category::Inequality,
                _ if relation.claim.allows & EQUAL == 0 => Category::StrictOrder,
                _ => Category::WeakOrder,
            },
            Statement::Linear(_) => Category::Linear,
            Statement::Relation(relation) if relation.form == &MEMBER => Category::Membership,
            Statement::Relation(relation) if relation.form.orders == Orders::Elements => {
                Category::ElementBound
            }
            Statement::Relation(_) => Category::Rare,
        }
    }

    /// For a comparison of two numbers, the distance between their means as a share of their joint range.
    fn relative_gap(&self, fact: &Fact<usize>) -> f64 {
        if !matches!(fact.statement, Statement::Relation(relation) if relation.form == &COMPARE) {
            return 0.0;
        }
        let left = self.term_context(fact.terms[0]);
        let right = self.term_context(fact.terms[1]);
        let Some(([left_low, left_high], [right_low, right_high])) =
            left.range().zip(right.range())
        else {
            return 0.0;
        };
        let distance = (left.class.summary.means()[0] - right.class.summary.means()[0]).abs();
        distance / (left_high.max(right_high) - left_low.min(right_low))
    }
}

impl TermContext<'_> {
    fn kind(&self) -> Kind {
        self.context.state.terms[self.term].kind
    }

    /// The number of distinct values of the term, counted up to [`MAX_DISTINCT`].
    fn distinct_count(&self) -> f64 {
        self.class.summary.values.distinct.len() as f64
    }

    /// The minimum and maximum, if the term is a number.
    fn range(&self) -> Option<[f64; 2]> {
        let is_number = !matches!(self.kind(), Kind::Text | Kind::Id)
            && !self.context.state.terms[self.term].list;
        let stats = &self.class.summary.values;
        is_number.then(|| [stats.low.key, stats.high.key].map(|key| self.kind().number(key)))
    }
}
