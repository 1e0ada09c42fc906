//! What follows from the facts that have been said so far at a point.
//!
//! It is asked only about facts that are true of the samples, which spares it most arithmetic: a true
//! set that is no larger than a known one is that set.

use foldhash::{HashMap, HashSet};

use super::State;
use super::graph::{Graph, Span};
use super::state::Class;
use crate::equation::Equation;
use crate::fact::{Fact, Property, Relation, Statement};
use crate::form::{COMPARE, LESS, MEMBER, MORE, Orders, SAME, SORTED, Sample, Seen, mirrored};
use crate::frame::Frame;
use crate::literal::Literal;
use crate::term::Term;
use crate::value::{Kind, NAN};

/// The size of the largest set that is reported by default, and that other facts are derived from.
pub(super) const SMALL: usize = 3;

/// A bound on a difference of two nodes.
type Edge = (usize, usize, i64);

pub(super) struct Known<'a> {
    state: &'a State,
    by_term: HashMap<Term<usize>, (usize, usize)>,
    class_of: Vec<usize>,
    /// A node for each class, then for the ends of each list, then for zero.
    graph: Graph,
    ends: Vec<[usize; 2]>,
    zero: usize,
    /// The classes, or with `true` their elements, whose exact set of values is known.
    listed: HashSet<(usize, bool)>,
    properties: HashMap<(usize, bool), Vec<Property>>,
    /// For each term, one that it is known to equal.
    equals: Vec<usize>,
    relations: HashMap<(&'static str, Vec<usize>), Seen>,
    /// By pairs of classes, the lower first.
    lines: HashMap<[usize; 2], Vec<f64>>,
    span: Span,
    /// Equations with a term that sometimes has no value, and such terms' presences.
    partial: Vec<(Vec<f64>, Vec<u64>)>,
    /// Each class's first values, as a column.
    small: Frame,
}

impl<'a> Known<'a> {
    /// Knows what sizes and elements are.
    pub(super) fn new(state: &'a State) -> Self {
        let (by_term, classes) = (state.class_by_term(), &state.classes);
        let complete = |class: &Class| class.summary.samples() == state.samples;
        let mut always: Vec<bool> = classes.iter().map(complete).collect();
        let mut ends = Vec::new();
        for (at, class) in classes.iter().enumerate() {
            let list = state.terms[class.members[0]].list;
            ends.push(if list { [always.len(), always.len() + 1] } else { [at, at] });
            always.extend(
                list.then_some([always[at] && class.summary.empty_lists == 0; 2])
                    .into_iter()
                    .flatten(),
            );
        }
        let zero = always.len();
        always.push(true);

        let mut companions = vec![Vec::new(); always.len()];
        let mut edges: Vec<Edge> = ends.iter().map(|&[low, high]| (low, high, 0)).collect();
        for (at, class) in classes.iter().enumerate() {
            let together =
                |&other: &usize| classes[other].summary.presence == class.summary.presence;
            if !always[at] {
                companions[at] = (0..classes.len()).filter(together).collect();
                for end in ends[at] {
                    companions[end] = companions[at].clone();
                }
            }
            for term in class.members.iter().map(|&member| state.terms[member].term) {
                if term.is_size() {
                    edges.push((zero, at, i64::from(matches!(term, Term::LastIndex(_)))));
                } else if let (true, Some(list)) =
                    (term.is_element(), by_term.get(&Term::Variable(*term.base())))
                {
                    let [low, high] = ends[list.1];
                    edges.extend([(low, at, 0), (at, high, 0)]);
                    companions[at].extend([low, high].into_iter().filter(|&end| !always[end]));
                }
            }
            companions[at].sort_unstable();
            companions[at].dedup();
        }
        let first_values = (0..SMALL).flat_map(|row| {
            classes
                .iter()
                .map(move |class| class.summary.whole.values.get(row).cloned().unwrap_or_default())
        });
        let mut known = Self {
            state,
            by_term,
            class_of: state.class_of(),
            graph: Graph::new(always, companions),
            ends,
            zero,
            listed: HashSet::default(),
            properties: HashMap::default(),
            equals: (0..state.terms.len()).collect(),
            relations: HashMap::default(),
            lines: HashMap::default(),
            span: Span::default(),
            partial: Vec::new(),
            small: Frame::new(&first_values.collect::<Vec<_>>(), SMALL),
        };
        edges.into_iter().for_each(|(from, to, most)| known.graph.add(from, to, most));
        for (last, term) in state.terms.iter().enumerate() {
            if let Term::LastIndex(list) = term.term
                && let Some(&(size, _)) = known.by_term.get(&Term::Size(list))
            {
                let equation = Equation::Exact { factors: vec![1, -1], constant: -1 };
                known.learn(&Fact {
                    statement: Statement::Linear(equation),
                    kind: Kind::Int,
                    terms: vec![size, last],
                });
            }
        }
        known
    }

    pub(super) fn class(&self, term: Term<usize>) -> Option<usize> {
        self.by_term.get(&term).map(|&(_, class)| class)
    }

    fn distinct(&self, class: usize, elements: bool) -> usize {
        let summary = &self.state.classes[class].summary;
        if elements { &summary.elements } else { &summary.whole }.values.len()
    }

    /// Whether a derived term's values follow from the known values of what it is derived from.
    pub(super) fn determines(&self, term: Term<usize>) -> bool {
        let listed = |term: Term<usize>| {
            let class = self.class(term).filter(|&class| self.listed.contains(&(class, false)))?;
            Some(self.distinct(class, false))
        };
        let counts: Option<Vec<usize>> =
            term.variables().map(|&at| listed(Term::Variable(at))).collect();
        let by_size = matches!(term, Term::LastIndex(list) if listed(Term::Size(list)).is_some());
        let by_variables =
            counts.is_some_and(|counts| counts.iter().filter(|&&n| n > 1).count() < 2);
        !matches!(term, Term::Variable(_)) && (by_size || by_variables)
    }

    /// A class whose value is known to be one less.
    pub(super) fn one_less(&self, class: usize) -> Option<usize> {
        let integer = |&other: &usize| {
            self.state.terms[self.state.classes[other].members[0]].kind == Kind::Int
        };
        (0..self.ends.len()).filter(integer).find(|&other| {
            self.graph.implies(other, class, -1) && self.graph.implies(class, other, 1)
        })
    }

    fn root(&self, mut term: usize) -> usize {
        while self.equals[term] != term {
            term = self.equals[term];
        }
        term
    }

    /// Takes in a true fact. False if it was known already.
    pub(super) fn learn(&mut self, fact: &Fact<usize>) -> bool {
        let classes: Vec<usize> = fact.terms.iter().map(|&term| self.class_of[term]).collect();
        match &fact.statement {
            Statement::Value(property) => {
                self.learn_property(property, classes[0], false, fact.kind)
            }
            Statement::Elements(property) => {
                self.learn_property(property, classes[0], true, fact.kind)
            }
            Statement::Relation(relation) if relation.is_equality() && classes[0] == classes[1] => {
                let roots = [self.root(fact.terms[0]), self.root(fact.terms[1])];
                self.equals[roots[0].max(roots[1])] = roots[0].min(roots[1]);
                roots[0] != roots[1]
            }
            Statement::Relation(relation) => self.learn_relation(*relation, classes, fact.kind),
            Statement::Linear(equation) => self.learn_equation(equation, &classes),
        }
    }

    /// Adds edges. False if they all followed already.
    fn learn_edges(&mut self, edges: &[Edge]) -> bool {
        let new = edges.iter().any(|&(from, to, most)| !self.graph.implies(from, to, most));
        edges.iter().for_each(|&(from, to, most)| self.graph.add(from, to, most));
        new
    }

    fn learn_property(
        &mut self,
        property: &Property,
        class: usize,
        elements: bool,
        kind: Kind,
    ) -> bool {
        let ([low, high], zero) = (self.ends[class], self.zero);
        let (at_least, at_most) =
            (|key: i64| (zero, low, key.saturating_neg()), |key| (high, zero, key));
        let leader = self.state.terms[self.state.classes[class].members[0]].term;
        let of_list = self.class(Term::Variable(*leader.base())).filter(|_| leader.is_element());
        let said = [(class, elements)].into_iter().chain(of_list.map(|list| (list, true)));
        let repeated =
            said.filter_map(|of| self.properties.get(&of)).any(|said| said.contains(property));
        let listed =
            self.listed.contains(&(class, false)) || self.listed.contains(&(class, elements));
        let follows = match property {
            Property::OneOf(values) => {
                if values.len() == self.distinct(class, elements) && values.len() <= SMALL {
                    self.listed.insert((class, elements));
                }
                let items = values.iter().flat_map(|value| match value {
                    Literal::List(items) => &items[..],
                    value => std::slice::from_ref(value),
                });
                let keys = items.filter_map(Literal::key);
                let range = keys.clone().min().zip(keys.max());
                let range = range.filter(|&(_, most)| kind != Kind::Float || most != NAN);
                let narrower = range.is_none_or(|(least, most)| {
                    self.learn_edges(&[at_least(least), at_most(most)])
                });
                !narrower && matches!(values[..], [Literal::Key(_)])
            }
            Property::AtLeast(key) => !self.learn_edges(&[at_least(*key)]),
            Property::AtMost(key) => !self.learn_edges(&[at_most(*key)]),
            Property::NonZero => {
                self.graph.implies(zero, low, -1) || self.graph.implies(high, zero, -1)
            }
            Property::Modulo { modulus, .. } => self.lines.iter().any(|(pair, factors)| {
                let Some(own) = pair.iter().position(|&member| member == class) else {
                    return false;
                };
                let other = self.properties.get(&(pair[1 - own], false)).into_iter().flatten();
                let other = other
                    .map(|p| if let Property::Modulo { modulus, .. } = p { *modulus } else { 1 });
                let step = factors[1 - own] * other.max().unwrap_or(1) as f64;
                step % (factors[own] * *modulus as f64) == 0.0
            }),
            Property::Single | Property::SingleList(_) => false,
        };
        self.properties.entry((class, elements)).or_default().push(property.clone());
        !(repeated || listed || follows)
    }

    fn learn_relation(&mut self, relation: Relation, classes: Vec<usize>, kind: Kind) -> bool {
        let Relation { form, claim } = relation;
        let (one, other) = (classes[0], classes[classes.len() - 1]);
        let nodes = |class: usize| {
            if form.orders == Orders::Elements { self.ends[class] } else { [class; 2] }
        };
        let ([low, high], [other_low, other_high]) = (nodes(one), nodes(other));
        let strict = -i64::from(claim.allows & SAME == 0);
        let mut edges = Vec::new();
        if form.orders != Orders::Nothing {
            edges.extend((claim.allows & MORE == 0).then_some((high, other_low, strict)));
            edges.extend((claim.allows & LESS == 0).then_some((other_high, low, strict)));
        }
        let follows = self.follows(relation, &classes, kind);
        if edges.is_empty() {
            self.relations.insert((form.name, classes), claim.allows);
            return !follows;
        }
        // What is dropped only as unimportant must not imply anything.
        !follows && self.learn_edges(&edges)
    }

    /// Whether a relation follows by anything but a chain of orders.
    fn follows(&self, Relation { form, claim }: Relation, classes: &[usize], kind: Kind) -> bool {
        let (one, other) = (classes[0], classes[classes.len() - 1]);
        if classes.iter().all(|&class| self.listed.contains(&(class, false))) {
            let keys = |at: usize| match classes.get(at) {
                Some(&class) => {
                    &self.small.variables[class].keys[..self.distinct(class, false).min(SMALL)]
                }
                None => &[0],
            };
            let mut samples = keys(0).iter().flat_map(|&x| {
                keys(1).iter().flat_map(move |&y| keys(2).iter().map(move |&z| [x, y, z]))
            });
            let lists = &self.small.lists;
            if samples.all(|keys| form.observe(&Sample { keys, lists, kind }) & !claim.allows == 0)
            {
                return true;
            }
        }
        let by_form = form.implied_by.iter().chain([&form]).any(|by| {
            let said = |classes: Vec<usize>| self.relations.get(&(by.name, classes)).copied();
            let mut turned = classes.to_vec();
            turned[classes.len().saturating_sub(2)..].reverse();
            let turned = said(turned).filter(|_| by.symmetric).map(mirrored);
            said(classes.to_vec())
                .into_iter()
                .chain(turned)
                .any(|allows| allows & !claim.allows == 0)
        });
        // Beside a line, any other relation of the two only tells of their range.
        let on_line =
            classes.len() == 2 && self.lines.contains_key(&[one.min(other), one.max(other)]);
        let implies = |from, to, most| self.graph.implies(from, to, most);
        let is_zero = |class| implies(class, self.zero, 0) && implies(self.zero, class, 0);
        let non_zero = |class| {
            self.properties.get(&(class, false)).is_some_and(|p| p.contains(&Property::NonZero))
        };
        let is_element = |&member: &usize| {
            let term = self.state.terms[member].term;
            term.is_element() && self.class(Term::Variable(*term.base())) == Some(other)
        };
        by_form
            || on_line
            || (form == &SORTED && implies(self.ends[one][1], self.ends[one][0], 0))
            || (form == &MEMBER && self.state.classes[one].members.iter().any(is_element))
            || (form == &COMPARE
                && claim.op == "!="
                && (implies(one, other, -1)
                    || implies(other, one, -1)
                    || (is_zero(one) && non_zero(other))
                    || (is_zero(other) && non_zero(one))))
    }

    fn learn_equation(&mut self, equation: &Equation, classes: &[usize]) -> bool {
        let factors = equation.factors();
        if let [x, y] = *classes {
            let ordered = if x < y { factors.clone() } else { vec![factors[1], factors[0]] };
            self.lines.insert([x.min(y), x.max(y)], ordered);
            if let Equation::Exact { factors, constant } = equation
                && let [sign @ (1 | -1), other] = factors[..]
                && other == -sign
            {
                let difference = -i64::from(sign) * constant;
                self.learn_edges(&[(x, y, difference), (y, x, -difference)]);
            }
        }
        let mut row = vec![0.0; self.ends.len()];
        classes.iter().zip(factors).for_each(|(&class, factor)| row[class] += factor);
        let summaries = classes.iter().map(|&class| &self.state.classes[class].summary);
        let gaps = summaries.filter(|summary| summary.samples() < self.state.samples);
        let gaps: Vec<u64> = gaps.map(|summary| summary.presence).collect();
        if gaps.is_empty() {
            return self.span.add(row);
        }
        let general = self.span.count();
        for (usable, _) in
            self.partial.iter().filter(|(_, its)| its.iter().all(|gap| gaps.contains(gap)))
        {
            self.span.add(usable.clone());
        }
        let new = self.span.add(row.clone());
        self.span.truncate(general);
        self.partial.extend(new.then_some((row, gaps)));
        new
    }
}
