//! Deciding whether a fact follows from the facts already stated at a point, so that it can be omitted.
//!
//! [`KnownFacts`] combines three kinds of reasoning: chains of orderings in [`DifferenceBounds`], sums of
//! equations in [`LinearSpan`], and small sets of values, whose combinations it enumerates. It is asked
//! only about facts that are true of the samples, which makes most tests simple. For example, a true set
//! that is no larger than a known one must be that set.
//!
//! A *class* is an equality class of terms, given by its index (see the parent module).

use foldhash::{HashMap, HashSet};

use super::difference_bounds::{Constraint, DifferenceBounds, difference};
use super::linear_span::LinearSpan;
use super::state::State;
use crate::catalogue::{COMPARE, MEMBER, SORTED};
use crate::equation::Equation;
use crate::fact::{Fact, Property, Relation, Statement};
use crate::form::{EQUAL, GREATER, LESS, Observed, Orders, Sample, mirrored};
use crate::frame::Frame;
use crate::literal::Literal;
use crate::term::Term;
use crate::value::{Kind, is_unordered};

/// The size of the largest set that is reported by default, and that other facts are derived from.
pub(super) const DEFAULT_SET_SIZE: usize = 3;

/// What a property is stated of: the values of a class, or the elements of its lists.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Values(usize),
    Elements(usize),
}

/// An equation with a term that sometimes has no value. It holds only where all its terms have one.
struct PartialEquation {
    coefficients: Vec<f64>,
    /// For each such term, a hash of the set of samples in which it has a value.
    presence_hashes: Vec<u64>,
}

/// The facts that have been stated at one program point, in a form that shows what they imply.
pub(super) struct KnownFacts<'a> {
    state: &'a State,
    term_indices: HashMap<Term<usize>, usize>,
    /// The index of each term's class.
    class_of: Vec<usize>,
    /// Its nodes are the classes, then the minimum and maximum of each list, and last the number zero.
    bounds: DifferenceBounds,
    /// For each class, the nodes of its minimum and maximum. Both are the class itself for a scalar.
    extremes: Vec<[usize; 2]>,
    /// The node in `bounds` that stands for the number zero.
    zero: usize,
    /// The subjects whose exact set of values is known.
    enumerated: HashSet<Subject>,
    /// The properties that have been stated of each subject.
    properties: HashMap<Subject, Vec<Property>>,
    /// A union-find forest of the terms that are known to be equal.
    parents: Vec<usize>,
    /// The relations that are no orderings, by their form and their classes.
    relations: HashMap<(&'static str, Vec<usize>), Observed>,
    /// The coefficients of the equations in two classes, with the lower class first.
    lines: HashMap<[usize; 2], Vec<f64>>,
    /// The equations whose terms have a value in every sample.
    span: LinearSpan,
    partial_equations: Vec<PartialEquation>,
    /// The first distinct values of each class, as a column.
    first_values: Frame,
}

impl<'a> KnownFacts<'a> {
    /// Starts with what holds by definition: sizes are not negative, and elements lie within their list.
    pub(super) fn new(state: &'a State) -> Self {
        let classes = &state.classes;
        let term_indices = state.term_indices();
        let class_of = state.class_of_each_term();

        let mut always_present: Vec<bool> =
            classes.iter().map(|class| class.summary.samples() == state.samples).collect();
        let mut extremes = Vec::new();
        for (index, class) in classes.iter().enumerate() {
            if state.terms[class.members[0]].list {
                extremes.push([always_present.len(), always_present.len() + 1]);
                always_present.extend([always_present[index] && class.summary.empty_lists == 0; 2]);
            } else {
                extremes.push([index, index]);
            }
        }
        let zero = always_present.len();
        always_present.push(true);

        let mut present_with = vec![Vec::new(); always_present.len()];
        let mut constraints: Vec<_> =
            extremes.iter().map(|&[low, high]| difference(low, high, 0)).collect();
        for (index, class) in classes.iter().enumerate() {
            if !always_present[index] {
                let has_same_gaps = |&other: &usize| {
                    classes[other].summary.presence_hash == class.summary.presence_hash
                };
                present_with[index] = (0..classes.len()).filter(has_same_gaps).collect();
                for node in extremes[index] {
                    present_with[node] = present_with[index].clone();
                }
            }
            for term in class.members.iter().map(|&member| state.terms[member].term) {
                if term.is_size() {
                    constraints.push(difference(
                        zero,
                        index,
                        i64::from(matches!(term, Term::LastIndex(_))),
                    ));
                } else if term.is_element()
                    && let Some(&list) = term_indices.get(&Term::Variable(*term.base()))
                {
                    let [low, high] = extremes[class_of[list]];
                    constraints.extend([difference(low, index, 0), difference(index, high, 0)]);
                    present_with[index]
                        .extend([low, high].into_iter().filter(|&node| !always_present[node]));
                }
            }
            present_with[index].sort_unstable();
            present_with[index].dedup();
        }

        let mut first_values = Vec::new();
        for row in 0..DEFAULT_SET_SIZE {
            for class in classes {
                first_values
                    .push(class.summary.values.distinct.get(row).cloned().unwrap_or_default());
            }
        }
        let mut known = Self {
            state,
            term_indices,
            class_of,
            bounds: DifferenceBounds::new(always_present, present_with),
            extremes,
            zero,
            enumerated: HashSet::default(),
            properties: HashMap::default(),
            parents: (0..state.terms.len()).collect(),
            relations: HashMap::default(),
            lines: HashMap::default(),
            span: LinearSpan::default(),
            partial_equations: Vec::new(),
            first_values: Frame::new(&first_values, DEFAULT_SET_SIZE),
        };
        for constraint in constraints {
            known.bounds.add(constraint);
        }
        for (last_index, term) in state.terms.iter().enumerate() {
            if let Term::LastIndex(list) = term.term
                && let Some(&size) = known.term_indices.get(&Term::Size(list))
            {
                let statement =
                    Statement::Linear(Equation::Exact { factors: vec![1, -1], constant: -1 });
                known.add(&Fact { statement, kind: Kind::Int, terms: vec![size, last_index] });
            }
        }
        known
    }

    /// The index of the class that contains `term`, if any does.
    pub(super) fn class(&self, term: Term<usize>) -> Option<usize> {
        self.term_indices.get(&term).map(|&index| self.class_of[index])
    }

    fn distinct_count(&self, subject: Subject) -> usize {
        match subject {
            Subject::Values(class) => self.state.classes[class].summary.values.distinct.len(),
            Subject::Elements(class) => self.state.classes[class].summary.elements.distinct.len(),
        }
    }

    fn properties_of(&self, subject: Subject) -> &[Property] {
        self.properties.get(&subject).map_or(&[], Vec::as_slice)
    }

    /// Whether the values of a derived term follow from the known sets of values of its variables.
    pub(super) fn determines(&self, term: Term<usize>) -> bool {
        let set_size = |term: Term<usize>| {
            let subject = Subject::Values(self.class(term)?);
            self.enumerated.contains(&subject).then(|| self.distinct_count(subject))
        };
        match term {
            Term::Variable(_) => false,
            Term::LastIndex(list) if set_size(Term::Size(list)).is_some() => true,
            _ => {
                // If two variables vary, their sets do not tell which combinations occurred.
                let sizes: Option<Vec<usize>> =
                    term.variables().map(|&variable| set_size(Term::Variable(variable))).collect();
                sizes.is_some_and(|sizes| sizes.iter().filter(|&&size| size > 1).count() < 2)
            }
        }
    }

    /// Finds a class that is known to equal `class - 1`.
    pub(super) fn predecessor(&self, class: usize) -> Option<usize> {
        let is_integer = |&other: &usize| {
            self.state.terms[self.state.classes[other].members[0]].kind == Kind::Int
        };
        (0..self.extremes.len()).filter(is_integer).find(|&other| {
            self.bounds.implies(difference(other, class, -1))
                && self.bounds.implies(difference(class, other, 1))
        })
    }

    /// The representative of the terms that are known to equal `term`.
    fn find_root(&self, mut term: usize) -> usize {
        while self.parents[term] != term {
            term = self.parents[term];
        }
        term
    }

    /// Adds a true fact, and returns whether it is new. The other `add_` methods return the same.
    pub(super) fn add(&mut self, fact: &Fact<usize>) -> bool {
        let classes: Vec<usize> = fact.terms.iter().map(|&term| self.class_of[term]).collect();
        match &fact.statement {
            Statement::Value(property) => {
                self.add_property(property, Subject::Values(classes[0]), fact.kind)
            }
            Statement::Elements(property) => {
                self.add_property(property, Subject::Elements(classes[0]), fact.kind)
            }
            Statement::Relation(relation) if relation.is_equality() && classes[0] == classes[1] => {
                let left = self.find_root(fact.terms[0]);
                let right = self.find_root(fact.terms[1]);
                self.parents[left.max(right)] = left.min(right);
                left != right
            }
            Statement::Relation(relation) => self.add_relation(*relation, classes, fact.kind),
            Statement::Linear(equation) => self.add_equation(equation, &classes),
        }
    }

    fn add_constraints(&mut self, constraints: &[Constraint]) -> bool {
        let is_new = !constraints.iter().all(|&constraint| self.bounds.implies(constraint));
        for &constraint in constraints {
            self.bounds.add(constraint);
        }
        is_new
    }

    fn add_property(&mut self, property: &Property, subject: Subject, kind: Kind) -> bool {
        let (Subject::Values(class) | Subject::Elements(class)) = subject;
        let [low, high] = self.extremes[class];
        let zero = self.zero;
        let at_least = |key: i64| difference(zero, low, key.saturating_neg());
        let at_most = |key: i64| difference(high, zero, key);

        // What is stated of all elements of a list is also stated of `a[i]`.
        let leader = self.state.terms[self.state.classes[class].members[0]].term;
        let is_stated_of_list = leader.is_element()
            && self
                .class(Term::Variable(*leader.base()))
                .is_some_and(|list| self.properties_of(Subject::Elements(list)).contains(property));
        let is_repeated = is_stated_of_list || self.properties_of(subject).contains(property);
        let is_enumerated =
            self.enumerated.contains(&Subject::Values(class)) || self.enumerated.contains(&subject);

        let is_implied = match property {
            Property::OneOf(values) => {
                if values.len() == self.distinct_count(subject) && values.len() <= DEFAULT_SET_SIZE
                {
                    self.enumerated.insert(subject);
                }
                match key_range(values, kind) {
                    Some((min, max)) => {
                        let is_narrower = self.add_constraints(&[at_least(min), at_most(max)]);
                        !is_narrower && matches!(values[..], [Literal::Key(_)])
                    }
                    None => false,
                }
            }
            Property::AtLeast(key) => !self.add_constraints(&[at_least(*key)]),
            Property::AtMost(key) => !self.add_constraints(&[at_most(*key)]),
            Property::NonZero => {
                self.bounds.implies(at_least(1)) || self.bounds.implies(at_most(-1))
            }
            Property::Modulo { modulus, .. } => self.line_implies_modulus(class, *modulus),
            Property::Single | Property::SingleList(_) => false,
        };
        self.properties.entry(subject).or_default().push(property.clone());
        !(is_repeated || is_enumerated || is_implied)
    }

    /// Whether an equation such as `y == 2 * x + 1` already fixes the remainder of `class`.
    fn line_implies_modulus(&self, class: usize, modulus: u64) -> bool {
        self.lines.iter().any(|(pair, coefficients)| {
            let Some(own) = pair.iter().position(|&member| member == class) else { return false };
            let mut other_modulus = 1;
            for property in self.properties_of(Subject::Values(pair[1 - own])) {
                if let Property::Modulo { modulus, .. } = property {
                    other_modulus = other_modulus.max(*modulus);
                }
            }
            let step = coefficients[1 - own] * other_modulus as f64;
            step % (coefficients[own] * modulus as f64) == 0.0
        })
    }

    fn add_relation(&mut self, relation: Relation, classes: Vec<usize>, kind: Kind) -> bool {
        let Relation { form, claim } = relation;
        let nodes = |class: usize| {
            if form.orders == Orders::Elements { self.extremes[class] } else { [class; 2] }
        };
        let [left_low, left_high] = nodes(classes[0]);
        let [right_low, right_high] = nodes(classes[classes.len() - 1]);
        let max_difference = if claim.allows & EQUAL == 0 { -1 } else { 0 };
        let mut constraints = Vec::new();
        if form.orders != Orders::Nothing && claim.allows & GREATER == 0 {
            constraints.push(difference(left_high, right_low, max_difference));
        }
        if form.orders != Orders::Nothing && claim.allows & LESS == 0 {
            constraints.push(difference(right_high, left_low, max_difference));
        }
        let is_redundant = self.holds_for_all_known_values(relation, &classes, kind)
            || self.is_implied_by_a_form(relation, &classes)
            || self.is_trivial(relation, &classes);
        if constraints.is_empty() {
            self.relations.insert((form.name, classes), claim.allows);
            return !is_redundant;
        }
        // A redundant ordering is not printed, so it must not be used to imply others.
        !is_redundant && self.add_constraints(&constraints)
    }

    /// Whether all operands have known sets, and the relation holds for every combination of those.
    fn holds_for_all_known_values(
        &self,
        Relation { form, claim }: Relation,
        classes: &[usize],
        kind: Kind,
    ) -> bool {
        if !classes.iter().all(|&class| self.enumerated.contains(&Subject::Values(class))) {
            return false;
        }
        let keys = |operand: usize| match classes.get(operand) {
            Some(&class) => {
                let count = self.distinct_count(Subject::Values(class)).min(DEFAULT_SET_SIZE);
                &self.first_values.variables[class].keys[..count]
            }
            None => &[0],
        };
        let holds = |keys| {
            form.observe(&Sample { keys, lists: &self.first_values.lists, kind }) & !claim.allows
                == 0
        };
        keys(0).iter().all(|&x| keys(1).iter().all(|&y| keys(2).iter().all(|&z| holds([x, y, z]))))
    }

    /// Whether the same or a stronger form is already stated of these operands, in either order.
    fn is_implied_by_a_form(&self, Relation { form, claim }: Relation, classes: &[usize]) -> bool {
        let implies_claim = |allows: Observed| allows & !claim.allows == 0;
        form.implied_by.iter().chain([&form]).any(|stronger| {
            let stated =
                |classes: Vec<usize>| self.relations.get(&(stronger.name, classes)).copied();
            let mut swapped = classes.to_vec();
            swapped[classes.len().saturating_sub(2)..].reverse();
            stated(classes.to_vec()).is_some_and(implies_claim)
                || (stronger.symmetric && stated(swapped).map(mirrored).is_some_and(implies_claim))
        })
    }

    /// Whether the relation says nothing beyond a known equation, bound or definition.
    fn is_trivial(&self, Relation { form, claim }: Relation, classes: &[usize]) -> bool {
        let left = classes[0];
        let right = classes[classes.len() - 1];
        let implies = |from, to, max| self.bounds.implies(difference(from, to, max));
        // Given a linear equation in two terms, any other relation of them only reflects their range.
        if classes.len() == 2 && self.lines.contains_key(&[left.min(right), left.max(right)]) {
            true
        } else if form == &SORTED {
            let [low, high] = self.extremes[left];
            implies(high, low, 0)
        } else if form == &MEMBER {
            let mut terms = self.state.classes[left]
                .members
                .iter()
                .map(|&member| self.state.terms[member].term);
            terms.any(|term| {
                term.is_element() && self.class(Term::Variable(*term.base())) == Some(right)
            })
        } else if form == &COMPARE && claim.op == "!=" {
            let is_zero = |class| implies(class, self.zero, 0) && implies(self.zero, class, 0);
            let is_non_zero =
                |class| self.properties_of(Subject::Values(class)).contains(&Property::NonZero);
            implies(left, right, -1)
                || implies(right, left, -1)
                || (is_zero(left) && is_non_zero(right))
                || (is_zero(right) && is_non_zero(left))
        } else {
            false
        }
    }

    fn add_equation(&mut self, equation: &Equation, classes: &[usize]) -> bool {
        let factors = equation.factors();
        if let [x, y] = *classes {
            let ordered = if x < y { factors.clone() } else { vec![factors[1], factors[0]] };
            self.lines.insert([x.min(y), x.max(y)], ordered);
            if let Equation::Exact { factors, constant } = equation
                && let [1, -1] | [-1, 1] = factors[..]
            {
                let offset = -i64::from(factors[0]) * constant;
                self.add_constraints(&[difference(x, y, offset), difference(y, x, -offset)]);
            }
        }
        let mut coefficients = vec![0.0; self.extremes.len()];
        let mut presence_hashes = Vec::new();
        for (&class, factor) in classes.iter().zip(factors) {
            coefficients[class] += factor;
            let summary = &self.state.classes[class].summary;
            if summary.samples() < self.state.samples {
                presence_hashes.push(summary.presence_hash);
            }
        }
        if presence_hashes.is_empty() {
            return self.span.add(coefficients);
        }

        // The partial equations that hold wherever this one does are added only for this test.
        let rank = self.span.rank();
        for other in &self.partial_equations {
            if other.presence_hashes.iter().all(|hash| presence_hashes.contains(hash)) {
                self.span.add(other.coefficients.clone());
            }
        }
        let is_new = self.span.add(coefficients.clone());
        self.span.truncate(rank);
        if is_new {
            self.partial_equations.push(PartialEquation { coefficients, presence_hashes });
        }
        is_new
    }
}

/// The minimum and maximum of the numbers in `values` or in their lists, unless one is NaN.
fn key_range(values: &[Literal], kind: Kind) -> Option<(i64, i64)> {
    let scalars = values.iter().flat_map(|value| match value {
        Literal::List(items) => &items[..],
        value => std::slice::from_ref(value),
    });
    let keys = scalars.filter_map(Literal::key);
    keys.clone().min().zip(keys.max()).filter(|&(_, max)| kind != Kind::Float || !is_unordered(max))
}
