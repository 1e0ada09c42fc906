//! Choosing what to say of a point: what held, is unlikely to be chance, and follows from nothing else.

use foldhash::{HashMap, HashSet};

use super::known::{Known, SMALL};
use super::linear::ENOUGH_POINTS;
use super::state::{Candidate, Class, State};
use super::summary::{Bound, MAX_DISTINCT, Spread, Summary};
use super::terms::TermInfo;
use crate::fact::{Fact, Property, Relation, Statement};
use crate::form::{COMPARE, FORMS, INDEX, LESS, MORE, Operand, Orders, mirrored};
use crate::literal::Literal;
use crate::point::{Point, Role};
use crate::term::Term;
use crate::value::Kind;
use crate::{Detector, TraceError};

/// A chance below this is taken for no chance.
const RISK: f64 = 0.01;
/// As many tosses of a coin agree with less than that chance.
const TOSSES: u64 = 7;
/// An invariant takes about 500 bytes until it is printed.
const MAX_INVARIANTS: usize = 1_000_000;

/// A reported fact, in positions of its point's terms.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) fact: Fact<usize>,
    pub(crate) samples: u64,
}

struct Report<'a> {
    state: &'a State,
    detector: &'a Detector,
    known: Known<'a>,
    /// What rests on the values at entry alone is the entry's to say.
    has_entry: bool,
    /// For each term, whether it and all that equal it are values at entry.
    past: Vec<bool>,
    /// The terms that a premise says are constant.
    given: HashSet<usize>,
    found: Vec<Found>,
}

pub(super) fn report(
    point: &Point,
    state: &State,
    premises: &[Fact<usize>],
    detector: &Detector,
) -> Result<Vec<Found>, TraceError> {
    let mut known = Known::new(state);
    premises.iter().for_each(|premise| _ = known.learn(premise));
    let mut past = vec![false; state.terms.len()];
    for Class { members, .. } in &state.classes {
        let all = members.iter().all(|&member| state.terms[member].original);
        members.iter().for_each(|&member| past[member] = all);
    }
    let has_entry = point.role == Role::Exit && point.entry.is_some();
    let constant = |premise: &&Fact<usize>| matches!(&premise.statement, Statement::Value(Property::OneOf(values)) if values.len() == 1);
    let given = premises.iter().filter(constant).map(|premise| premise.terms[0]).collect();
    let mut report = Report { state, detector, known, has_entry, past, given, found: Vec::new() };
    let classes = || state.classes.iter().filter(|class| class.summary.samples() > 0);
    classes().for_each(|class| report.sets(class));
    report.equations();
    classes().for_each(|class| report.limits(class));
    classes().for_each(|class| report.equalities(class));
    report.relations();
    if report.found.len() > MAX_INVARIANTS {
        let point = point.name.clone();
        return Err(TraceError::TooWide { point, limit: MAX_INVARIANTS, what: "invariants" });
    }
    report.found.sort_by_cached_key(|Found { fact, .. }| {
        let equality =
            matches!(fact.statement, Statement::Relation(relation) if relation.is_equality());
        (!equality, fact.terms.len(), fact.terms.clone())
    });
    Ok(report.found)
}

impl Report<'_> {
    fn offer(&mut self, statement: Statement, terms: Vec<usize>, samples: u64) {
        self.offer_or_insist(statement, terms, samples, false);
    }

    fn offer_or_insist(
        &mut self,
        statement: Statement,
        terms: Vec<usize>,
        samples: u64,
        insist: bool,
    ) {
        let fact = Fact { statement, kind: self.state.terms[terms[terms.len() - 1]].kind, terms };
        let for_the_entry = self.has_entry && fact.terms.iter().all(|&term| self.past[term]);
        if samples >= self.detector.least_samples
            && self.found.len() <= MAX_INVARIANTS
            && !for_the_entry
            && (self.known.learn(&fact) || insist)
        {
            self.found.push(Found { fact, samples });
        }
    }

    fn leader(&self, class: usize) -> (usize, &TermInfo) {
        let leader = self.state.classes[class].members[0];
        (leader, &self.state.terms[leader])
    }

    /// The members of a class, less constants that follow from other constants.
    fn undetermined(&self, class: &Class) -> Vec<usize> {
        let constant = class.summary.whole.values.len() == 1;
        let open =
            |&member: &usize| !(constant && self.known.determines(self.state.terms[member].term));
        class.members.iter().copied().filter(open).collect()
    }

    fn sets(&mut self, class: &Class) {
        let open = self.undetermined(class);
        let speaker = open.first().copied().unwrap_or(class.members[0]);
        let (term, summary) = (self.state.terms[speaker], &class.summary);
        let set = |spread: &Spread| {
            let mut values: Vec<Literal> = spread.values.iter().filter_map(Literal::new).collect();
            values.sort();
            match (term.kind, &values[..]) {
                (Kind::Id, [Literal::Key(key)]) if *key != 0 => Some(Property::Single),
                (Kind::Id, [Literal::List(items)]) if !items.is_empty() => {
                    Some(match summary.elements.has_zero {
                        true => Property::Single,
                        false => Property::SingleList(items.len()),
                    })
                }
                (Kind::Id, [_, _, ..]) => None,
                _ => (1..=self.detector.largest_set)
                    .contains(&values.len())
                    .then_some(Property::OneOf(values)),
            }
        };
        let (whole, elements) = (set(&summary.whole), set(&summary.elements));
        let lone = whole == Some(Property::SingleList(1));
        // The equalities with determined members go unsaid, so this constant must not lean on them.
        let declared = |member: usize| matches!(self.state.terms[member].term, Term::Variable(_));
        let said =
            |&member: &usize| self.given.contains(&member) && declared(member) >= declared(speaker);
        let needed = matches!(&whole, Some(Property::OneOf(values)) if values.len() == 1)
            && (!term.term.is_element() || open.len() < class.members.len())
            && !open.iter().any(said);
        let statements =
            [whole.map(Statement::Value), elements.filter(|_| !lone).map(Statement::Elements)];
        for statement in statements.into_iter().flatten() {
            let either = matches!(&statement,
                Statement::Value(Property::OneOf(values)) | Statement::Elements(Property::OneOf(values))
                if term.kind == Kind::Bool && values == &[Literal::Key(0), Literal::Key(1)]);
            if either || self.known.determines(term.term) {
                self.known.learn(&Fact { statement, kind: term.kind, terms: vec![speaker] });
            } else if !term.is_widened() {
                let needed = needed && matches!(statement, Statement::Value(_));
                self.offer_or_insist(statement, vec![speaker], summary.samples(), needed);
            }
        }
    }

    fn limits(&mut self, class: &Class) {
        let (leader, summary) = (class.members[0], &class.summary);
        let term = self.state.terms[leader];
        let spread = if term.list { &summary.elements } else { &summary.whole };
        let (low, high) = (spread.low, spread.high);
        let mut properties = Vec::new();
        let lone = summary.whole.values.len() == 1 && term.list;
        if term.kind == Kind::Id && !spread.has_zero && spread.count >= TOSSES && !lone {
            properties.push(Property::NonZero);
        }
        let varied = spread.values.len() > SMALL && !spread.has_nan(term.kind);
        let derived = matches!(term.term, Term::Widened(_) | Term::LastIndex(_));
        if matches!(term.kind, Kind::Int | Kind::Float) && varied && !derived {
            // Programs bound their numbers at these far more often than at any other.
            let usual = |key: i64| [-1.0, 0.0, 1.0, 2.0].contains(&term.kind.number(key));
            let firm = |bound: &Bound| {
                let met = bound.visits >= TOSSES || (usual(bound.key) && bound.hits >= 3);
                (met || self.detector.all_ranges) && term.kind.number(bound.key).is_finite()
            };
            properties.extend(firm(&low).then_some(Property::AtLeast(low.key)));
            properties.extend(firm(&high).then_some(Property::AtMost(high.key)));
            let width = term.kind.number(high.key) - term.kind.number(low.key) + 1.0;
            let missed_by_chance = (1.0 - 1.0 / width.max(2.0)).powf(spread.count as f64);
            if low.key < 0 && high.key > 0 && !spread.has_zero && missed_by_chance < RISK {
                properties.push(Property::NonZero);
            }
            if let (modulus @ 2.., MAX_DISTINCT) = (summary.step, spread.values.len()) {
                let remainder = i128::from(low.key).rem_euclid(modulus.into()) as u64;
                properties.push(Property::Modulo { modulus, remainder });
            }
        }
        for property in properties {
            let wrap = if term.list { Statement::Elements } else { Statement::Value };
            self.offer(wrap(property), vec![leader], summary.samples());
        }
    }

    fn equations(&mut self) {
        let mut fits: Vec<_> = self.state.linear.fits.iter().collect();
        fits.sort_by_cached_key(|fit| {
            let size: f64 = fit.equation.factors().iter().map(|factor| factor.abs()).sum();
            (
                fit.classes.len(),
                size as u64,
                fit.classes.iter().map(|&c| usize::from(c)).sum::<usize>(),
            )
        });
        for fit in fits {
            let leaders: Vec<_> =
                fit.classes.iter().map(|&class| self.leader(class.into())).collect();
            // Elements are many, so more of their triples lie in a plane by chance.
            let needed = match leaders.len() {
                2 => 3,
                _ if leaders.iter().any(|(_, term)| term.term.is_element()) => ENOUGH_POINTS,
                _ => 5,
            };
            let mut order: Vec<usize> = (0..leaders.len()).collect();
            order.sort_by_key(|&at| leaders[at].0);
            if fit.points.len() >= needed && !leaders.iter().all(|(_, term)| term.is_widened()) {
                let terms = order.iter().map(|&at| leaders[at].0).collect();
                self.offer(Statement::Linear(fit.equation.reordered(&order)), terms, fit.samples);
            }
        }
    }

    fn equalities(&mut self, class: &Class) {
        let mut one_less = HashMap::default();
        let mut derivations = HashSet::default();
        // Terms that are derived alike from equal variables are equal of themselves.
        let mut members = self.undetermined(class);
        members.retain(|&member| {
            let (term, known) = (self.state.terms[member].term, &self.known);
            derivations.insert(match (term, term.map(|&at| known.class(Term::Variable(at)))) {
                (Term::LastIndex(list), _) => known.class(Term::Size(list)).map(Term::LastIndex),
                (_, Some(Term::Before(list, index))) => {
                    let less = *one_less.entry(index).or_insert_with(|| known.one_less(index));
                    Some(less.map_or(Term::Before(list, index), |less| Term::At(list, less)))
                }
                (Term::Variable(_), _) => Some(term),
                (_, by_classes) => by_classes,
            })
        });
        if let [first, others @ ..] = &members[..]
            && let term = self.state.terms[*first]
            && !term.is_widened()
        {
            for &other in others {
                let statement = Statement::Relation(Relation::equal(term.list));
                self.offer(statement, vec![*first, other], class.summary.samples());
            }
        }
    }

    /// The relation that a candidate shows beyond chance, with its classes as they are printed.
    fn justified(&self, candidate: &Candidate) -> Option<(Relation, Vec<usize>)> {
        let (form, evidence) = (candidate.form, candidate.evidence);
        let (mut classes, mut seen): (Vec<usize>, _) =
            (candidate.classes().collect(), evidence.seen);
        if let [.., one, other] = &mut classes[..] {
            if one == other {
                return None;
            } else if form.symmetric && one > other {
                std::mem::swap(one, other);
                seen = mirrored(seen);
            }
        }
        let claim = form.strongest(seen, self.leader(classes[classes.len() - 1]).1.kind)?;
        let relation = Relation { form, claim };
        let enough = evidence.samples >= form.least_samples || relation.is_equality();
        // A condition that hardly changes, or operands with few values, fit many forms.
        let tried = form.operands.iter().zip(&classes).all(|(operand, &class)| {
            let summary = &self.state.classes[class].summary;
            match (operand, form.operands.len()) {
                (Operand::Condition, _) => summary.changes >= TOSSES,
                (Operand::Plain, 2) => summary.whole.values.len() > SMALL,
                _ => true,
            }
        });
        let beyond_chance = seen != 0 && enough && tried && evidence.changes >= form.least_changes;
        (beyond_chance && self.is_like_with_like(relation, &classes)).then_some((relation, classes))
    }

    /// False for an integer and a float that never come near each other, and for elements that are far
    /// too large to be indices.
    fn is_like_with_like(&self, Relation { form, claim }: Relation, classes: &[usize]) -> bool {
        let summary = |at: usize| &self.state.classes[classes[at]].summary;
        if classes.iter().any(|&class| self.leader(class).1.is_widened()) {
            let (one, other) = (&summary(0).whole, &summary(classes.len() - 1).whole);
            let overlap = one.low.key < other.high.key && other.low.key < one.high.key;
            return form == &COMPARE && claim.op != "!=" && overlap;
        }
        let Summary { whole, elements, .. } = summary(0);
        form != &INDEX
            || (-1..=(3 * elements.count / whole.count) as i64).contains(&elements.high.key)
    }

    fn relations(&mut self) {
        // Only indices are sorted, because a wide table has millions of candidates.
        let candidates = &self.state.candidates;
        let mut order: Vec<usize> = (0..candidates.len())
            .filter(|&index| self.justified(&candidates[index]).is_some())
            .collect();
        // An order between near neighbours comes before the wider ones that chains of them imply.
        order.sort_by_cached_key(|&index| {
            let (Relation { form, claim }, classes) = self.justified(&candidates[index])?;
            let means = |at: usize| self.state.classes[classes[at]].summary.means();
            let position =
                FORMS.iter().position(|&listed| listed == form).map(|position| position as u8);
            let (stage, gap) = match (form.orders, claim.allows & (LESS | MORE)) {
                (Orders::Nothing, _) => (position, 0.0),
                _ if form.operands[0] == Operand::List && form.orders == Orders::Values => {
                    (position, 0.0)
                }
                (_, LESS) => (None, means(1)[0] - means(0)[1]),
                (_, MORE) => (None, means(0)[0] - means(1)[1]),
                (_, 0) => (None, f64::NEG_INFINITY),
                _ => (position, 0.0),
            };
            let of_scalars = form.orders != Orders::Elements;
            Some((
                stage,
                crate::value::key_of(gap),
                of_scalars,
                classes.iter().sum::<usize>() as u32,
            ))
        });
        for candidate in order.into_iter().map(|index| &candidates[index]) {
            let Some((relation, classes)) = self.justified(candidate) else { continue };
            let samples = candidate.evidence.samples;
            let terms = classes.iter().map(|&class| self.leader(class).0).collect();
            self.offer(Statement::Relation(relation), terms, samples);
        }
    }
}
