//! Choosing which invariants of a point to report: those that held, are unlikely to be chance, and do
//! not follow from others.
//!
//! Facts are offered from the most informative to the least: sets of values, linear equations, bounds,
//! equalities, and other relations. A fact is kept if [`KnownFacts`] cannot derive it from earlier ones.
//!
//! A *class* is a set of terms that were equal in every sample, and its *leader* is the first of
//! them.

use foldhash::{HashMap, HashSet};

use super::implication::{DEFAULT_SET_SIZE, KnownFacts};
use super::linear::MAX_STORED_POINTS;
use super::split_batch::{Candidate, EqualityClass};
use super::state::State;
use super::summary::{Bound, MAX_DISTINCT, Summary, ValueStats};
use super::terms::TermInfo;
use crate::catalogue::{COMPARE, FORMS, INDEX};
use crate::error::TraceError;
use crate::fact::{Fact, Property, Relation, Statement};
use crate::form::{GREATER, LESS, Operand, Orders, mirrored};
use crate::literal::Literal;
use crate::point::{Point, Role};
use crate::term::Term;
use crate::value::{Kind, float_to_key};

/// An invariant must be less likely than this to hold by chance.
const SIGNIFICANCE: f64 = 0.01;
/// This many coin tosses all come up heads with a probability below [`SIGNIFICANCE`].
const MIN_EVIDENCE: u64 = 7;
/// The maximum number of invariants at one point. Each takes about 500 bytes until it is printed.
const MAX_INVARIANTS: usize = 1_000_000;

/// A fact to report. Its terms are indices into those of its point.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) fact: Fact<usize>,
    pub(crate) samples: u64,
}

/// The settings of a `Detector` that affect only what is reported.
#[derive(Clone, Copy)]
pub(super) struct ReportSettings {
    pub max_set_size: usize,
    pub min_samples: u64,
    pub all_ranges: bool,
}

/// Collects the findings of one program point.
struct Reporter<'a> {
    state: &'a State,
    settings: ReportSettings,
    known: KnownFacts<'a>,
    /// For each term, whether facts about it alone belong to the function's entry.
    belongs_to_entry: Vec<bool>,
    /// The terms that a premise states to be constant.
    known_constants: HashSet<usize>,
    findings: Vec<Finding>,
}

/// Chooses the facts to report at `point`, leaving out what follows from the `premises`.
pub(super) fn report(
    point: &Point,
    state: &State,
    premises: &[Fact<usize>],
    settings: ReportSettings,
) -> Result<Vec<Finding>, TraceError> {
    let mut reporter = Reporter {
        state,
        settings,
        known: KnownFacts::new(state),
        belongs_to_entry: vec![false; state.terms.len()],
        known_constants: HashSet::default(),
        findings: Vec::new(),
    };
    for premise in premises {
        reporter.known.add(premise);
        if premise.statement.is_constant() {
            reporter.known_constants.insert(premise.terms[0]);
        }
    }
    if point.role == Role::Exit && point.entry.is_some() {
        for class in &state.classes {
            let is_original = class.members.iter().all(|&member| state.terms[member].is_original);
            for &member in &class.members {
                reporter.belongs_to_entry[member] = is_original;
            }
        }
    }

    let classes: Vec<_> =
        state.classes.iter().filter(|class| class.summary.samples() > 0).collect();
    for class in &classes {
        reporter.offer_sets(class);
    }
    reporter.offer_equations();
    for class in &classes {
        reporter.offer_bounds(class);
    }
    for class in &classes {
        reporter.offer_equalities(class);
    }
    reporter.offer_relations();

    let mut findings = reporter.findings;
    if findings.len() > MAX_INVARIANTS {
        let point = point.name.clone();
        return Err(TraceError::TooWide { point, limit: MAX_INVARIANTS, what: "invariants" });
    }
    findings.sort_by_cached_key(|Finding { fact, .. }| {
        let is_equality =
            matches!(fact.statement, Statement::Relation(relation) if relation.is_equality());
        (!is_equality, fact.terms.len(), fact.terms.clone())
    });
    Ok(findings)
}

impl Reporter<'_> {
    /// Reports a fact, unless it follows from what is already known.
    fn offer(&mut self, statement: Statement, terms: Vec<usize>, samples: u64) {
        self.report_fact(statement, terms, samples, true);
    }

    /// Reports a fact that has enough samples. If `may_omit` is false, it does so even if the fact
    /// follows from what is already known.
    fn report_fact(
        &mut self,
        statement: Statement,
        terms: Vec<usize>,
        samples: u64,
        may_omit: bool,
    ) {
        if samples < self.settings.min_samples
            || self.findings.len() > MAX_INVARIANTS
            || terms.iter().all(|&term| self.belongs_to_entry[term])
        {
            return;
        }
        let fact = Fact { statement, kind: self.state.terms[terms[terms.len() - 1]].kind, terms };
        if self.known.add(&fact) || !may_omit {
            self.findings.push(Finding { fact, samples });
        }
    }

    fn leader_index(&self, class: usize) -> usize {
        self.state.classes[class].members[0]
    }

    fn leader(&self, class: usize) -> &TermInfo {
        &self.state.terms[self.leader_index(class)]
    }

    /// The members of a class, without the constants that follow from other constants.
    fn undetermined_members(&self, class: &EqualityClass) -> Vec<usize> {
        let mut members = class.members.clone();
        if class.summary.values.distinct.len() == 1 {
            members.retain(|&member| !self.known.determines(self.state.terms[member].term));
        }
        members
    }

    /// The property that lists the values in `stats`, if they are few enough.
    fn value_set(&self, stats: &ValueStats, kind: Kind, summary: &Summary) -> Option<Property> {
        let mut values: Vec<Literal> = stats.distinct.iter().filter_map(Literal::new).collect();
        values.sort();
        // Addresses differ from run to run, so of them only the fact that they never change is stated.
        match (kind, &values[..]) {
            (Kind::Id, [Literal::Key(key)]) if *key != 0 => Some(Property::Single),
            (Kind::Id, [Literal::List(items)]) if !items.is_empty() => {
                Some(if summary.elements.has_zero {
                    Property::Single
                } else {
                    Property::SingleList(items.len())
                })
            }
            (Kind::Id, [_, _, ..]) | (_, []) => None,
            _ => (values.len() <= self.settings.max_set_size).then_some(Property::OneOf(values)),
        }
    }

    /// Offers `x == 5` and `x one of { 1, 2 }`, for the values of a class and for its elements.
    fn offer_sets(&mut self, class: &EqualityClass) {
        let summary = &class.summary;
        let undetermined = self.undetermined_members(class);
        let subject = undetermined.first().copied().unwrap_or(class.members[0]);
        let term = self.state.terms[subject];
        let of_values = self.value_set(&summary.values, term.kind, summary);
        let of_elements = match of_values {
            Some(Property::SingleList(1)) => None,
            _ => self.value_set(&summary.elements, term.kind, summary),
        };

        // Equalities with determined members are not printed. So a constant is printed even if it is
        // implied, unless a premise states it of a member that is at least as simple.
        let is_variable =
            |member: usize| matches!(self.state.terms[member].term, Term::Variable(_));
        let is_stated = undetermined.iter().any(|&member| {
            self.known_constants.contains(&member) && is_variable(member) >= is_variable(subject)
        });
        let must_state_constant =
            !is_stated && (!term.term.is_element() || undetermined.len() < class.members.len());

        let statements = [of_values.map(Statement::Value), of_elements.map(Statement::Elements)];
        for statement in statements.into_iter().flatten() {
            let is_any_boolean = term.kind == Kind::Bool
                && matches!(&statement, Statement::Value(Property::OneOf(values)) | Statement::Elements(Property::OneOf(values))
                    if values == &[Literal::Key(0), Literal::Key(1)]);
            if is_any_boolean || self.known.determines(term.term) {
                self.known.add(&Fact { statement, kind: term.kind, terms: vec![subject] });
            } else if !term.is_widened() {
                let may_omit = !(must_state_constant && statement.is_constant());
                self.report_fact(statement, vec![subject], summary.samples(), may_omit);
            }
        }
    }

    /// Offers `x >= 0`, `x != 0`, `p != null` and `x == 3 (mod 4)`.
    fn offer_bounds(&mut self, class: &EqualityClass) {
        let summary = &class.summary;
        let term = self.state.terms[class.members[0]];
        let stats = summary.scalars(&term);
        let mut properties = Vec::new();
        let is_constant_list = term.list && summary.values.distinct.len() == 1;
        if term.kind == Kind::Id
            && !stats.has_zero
            && stats.count >= MIN_EVIDENCE
            && !is_constant_list
        {
            properties.push(Property::NonZero);
        }
        let has_many_values = stats.distinct.len() > DEFAULT_SET_SIZE && !stats.has_nan(term.kind);
        let is_derived = matches!(term.term, Term::Widened(_) | Term::LastIndex(_));
        if matches!(term.kind, Kind::Int | Kind::Float) && has_many_values && !is_derived {
            let ValueStats { low, high, .. } = stats;
            if self.is_justified_bound(low, term.kind) {
                properties.push(Property::AtLeast(low.key));
            }
            if self.is_justified_bound(high, term.kind) {
                properties.push(Property::AtMost(high.key));
            }
            // This is the probability that values drawn uniformly from the range all miss zero.
            let width = term.kind.number(high.key) - term.kind.number(low.key) + 1.0;
            let probability = (1.0 - 1.0 / width.max(2.0)).powf(stats.count as f64);
            if low.key < 0 && high.key > 0 && !stats.has_zero && probability < SIGNIFICANCE {
                properties.push(Property::NonZero);
            }
            if summary.modulus >= 2 && stats.distinct.len() == MAX_DISTINCT {
                let remainder = i128::from(low.key).rem_euclid(summary.modulus.into()) as u64;
                properties.push(Property::Modulo { modulus: summary.modulus, remainder });
            }
        }
        for property in properties {
            self.offer(
                Statement::of_scalars(property, term.list),
                vec![class.members[0]],
                summary.samples(),
            );
        }
    }

    /// Whether the samples reached a minimum or maximum often enough for it to be a real limit.
    fn is_justified_bound(&self, bound: &Bound, kind: Kind) -> bool {
        let number = kind.number(bound.key);
        // Programs use these bounds far more often than any other, so they need less evidence.
        let is_common = [-1.0, 0.0, 1.0, 2.0].contains(&number);
        let is_reached_often = bound.visits >= MIN_EVIDENCE || (is_common && bound.hits >= 3);
        (is_reached_often || self.settings.all_ranges) && number.is_finite()
    }

    /// Offers the linear equations, starting with those that have fewer terms and smaller factors.
    fn offer_equations(&mut self) {
        let mut fits: Vec<_> = self.state.linear.fits.iter().collect();
        fits.sort_by_cached_key(|fit| {
            let size: f64 = fit.equation.factors().iter().map(|factor| factor.abs()).sum();
            let class_sum: usize = fit.classes.iter().map(|&class| usize::from(class)).sum();
            (fit.classes.len(), size as u64, class_sum)
        });
        for fit in fits {
            let leaders: Vec<usize> =
                fit.classes.iter().map(|&class| self.leader_index(class.into())).collect();
            let terms = || leaders.iter().map(|&leader| &self.state.terms[leader]);
            let min_points = match leaders.len() {
                2 => 3,
                // There are many elements, so more of their triples lie in a plane by chance.
                _ if terms().any(|term| term.term.is_element()) => MAX_STORED_POINTS,
                _ => 5,
            };
            if fit.points.len() >= min_points && !terms().all(TermInfo::is_widened) {
                let mut order: Vec<usize> = (0..leaders.len()).collect();
                order.sort_by_key(|&index| leaders[index]);
                let terms = order.iter().map(|&index| leaders[index]).collect();
                self.offer(Statement::Linear(fit.equation.reordered(&order)), terms, fit.samples);
            }
        }
    }

    /// Offers `leader == member` for the members of a class.
    fn offer_equalities(&mut self, class: &EqualityClass) {
        // If `i == j`, then `a[i] == a[j]` is obvious. So each term gets a canonical form, in which its
        // variables are replaced by their classes, and only the first term with each form is kept.
        let known = &self.known;
        let mut predecessors = HashMap::default();
        let mut canonical_forms = HashSet::default();
        let mut members = self.undetermined_members(class);
        members.retain(|&member| {
            let term = self.state.terms[member].term;
            let canonical =
                match (term, term.map(|&variable| known.class(Term::Variable(variable)))) {
                    (Term::Variable(_), _) => Some(term),
                    (Term::LastIndex(list), _) => {
                        known.class(Term::Size(list)).map(Term::LastIndex)
                    }
                    (_, Some(Term::Before(list, index))) => {
                        match *predecessors.entry(index).or_insert_with(|| known.predecessor(index))
                        {
                            Some(predecessor) => Some(Term::At(list, predecessor)),
                            None => Some(Term::Before(list, index)),
                        }
                    }
                    (_, with_classes) => with_classes,
                };
            canonical_forms.insert(canonical)
        });
        let Some((&first, others)) = members.split_first() else { return };
        let term = self.state.terms[first];
        if !term.is_widened() {
            for &other in others {
                let statement = Statement::Relation(Relation::equal(term.list));
                self.offer(statement, vec![first, other], class.summary.samples());
            }
        }
    }

    /// The strongest relation that a candidate shows beyond chance, with its classes in printing order.
    fn justified_relation(&self, candidate: &Candidate) -> Option<(Relation, Vec<usize>)> {
        let Candidate { form, evidence, .. } = *candidate;
        let mut classes: Vec<usize> = candidate.classes().collect();
        let mut seen = evidence.seen;
        if let [.., left, right] = &mut classes[..] {
            if left == right {
                return None;
            }
            if form.symmetric && left > right {
                std::mem::swap(left, right);
                seen = mirrored(seen);
            }
        }
        let claim = form.strongest(seen, self.leader(classes[classes.len() - 1]).kind)?;
        let relation = Relation { form, claim };
        let has_enough_samples = evidence.samples >= form.min_samples || relation.is_equality();
        // A condition that hardly changes, or operands with few values, fit many forms by chance.
        let operands_vary = form.operands.iter().zip(&classes).all(|(operand, &class)| {
            let summary = &self.state.classes[class].summary;
            match (operand, form.operands.len()) {
                (Operand::Condition, _) => summary.changes >= MIN_EVIDENCE,
                (Operand::Plain, 2) => summary.values.distinct.len() > DEFAULT_SET_SIZE,
                _ => true,
            }
        });
        let is_justified = seen != 0
            && has_enough_samples
            && operands_vary
            && evidence.changes >= form.min_changes;
        (is_justified && self.is_meaningful(relation, &classes)).then_some((relation, classes))
    }

    /// Rejects relations of an integer and a float whose ranges do not overlap, and of elements that are
    /// far too large to be indices.
    fn is_meaningful(&self, Relation { form, claim }: Relation, classes: &[usize]) -> bool {
        let first = &self.state.classes[classes[0]].summary;
        if classes.iter().any(|&class| self.leader(class).is_widened()) {
            let left = &first.values;
            let right = &self.state.classes[classes[classes.len() - 1]].summary.values;
            let overlap = left.low.key < right.high.key && right.low.key < left.high.key;
            form == &COMPARE && claim.op != "!=" && overlap
        } else if form == &INDEX {
            let max_plausible_index = (3 * first.elements.count / first.values.count) as i64;
            (-1..=max_plausible_index).contains(&first.elements.high.key)
        } else {
            true
        }
    }

    /// A key for sorting relations. Orderings come first, and among them those between the closest means,
    /// since chains of those imply the others. The remaining forms follow in the order of the catalogue.
    fn priority(&self, Relation { form, claim }: Relation, classes: &[usize]) -> impl Ord + use<> {
        let means = |operand: usize| self.state.classes[classes[operand]].summary.means();
        let is_chainable = match form.orders {
            Orders::Nothing => false,
            Orders::Values => form.operands[0] != Operand::List,
            Orders::Elements => true,
        };
        let gap = match claim.allows & (LESS | GREATER) {
            LESS if is_chainable => Some(means(1)[0] - means(0)[1]),
            GREATER if is_chainable => Some(means(0)[0] - means(1)[1]),
            0 if is_chainable => Some(f64::NEG_INFINITY),
            _ => None,
        };
        let stage = match gap {
            Some(_) => 0,
            None => 1 + FORMS.iter().take_while(|&&other| other != form).count() as u8,
        };
        let class_sum = classes.iter().sum::<usize>() as u32;
        (stage, float_to_key(gap.unwrap_or(0.0)), form.orders != Orders::Elements, class_sum)
    }

    /// Offers the remaining relations, in the order of their [`priority`](Self::priority).
    fn offer_relations(&mut self) {
        // Only references are sorted, because a wide table has millions of candidates.
        let mut candidates: Vec<&Candidate> = self.state.candidates.iter().collect();
        candidates.retain(|candidate| self.justified_relation(candidate).is_some());
        candidates.sort_by_cached_key(|candidate| {
            self.justified_relation(candidate)
                .map(|(relation, classes)| self.priority(relation, &classes))
        });
        for candidate in candidates {
            if let Some((relation, classes)) = self.justified_relation(candidate) {
                let terms = classes.iter().map(|&class| self.leader_index(class)).collect();
                self.offer(Statement::Relation(relation), terms, candidate.evidence.samples);
            }
        }
    }
}
