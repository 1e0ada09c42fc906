//! All that still holds at one point.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::linear::Linear;
use super::summary::Summary;
use super::terms::{self, TermInfo};
use crate::form::{COMPARE, Evidence, FORMS, Form, LESS, MORE, Operand};
use crate::frame::{Column, Frame, RowSet};
use crate::point::Point;
use crate::term::Term;
use crate::trace::Batch;
use crate::{Detector, Note, TraceError};

/// Time and memory grow with the square of this.
const MAX_CLASSES: usize = 4000;
/// This is twice the number of pairs of [`MAX_CLASSES`]. A candidate takes 32 bytes.
const MAX_CANDIDATES: usize = 16_000_000;
/// Unrelated columns of a wide table are rarely equal, so beyond this number `!=` is mere chance.
const MAX_INEQUALITIES: usize = 100_000;

/// A form that has a claim left standing on these classes. A class of several terms is also paired
/// with itself, since that is the history of any two parts that it splits into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) form: &'static Form,
    classes: [u16; 3],
    pub(crate) evidence: Evidence,
}

impl Candidate {
    pub(crate) fn classes(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.classes.into_iter().take(self.form.operands.len()).map(usize::from)
    }
}

/// Terms that have had the same values in the same samples.
#[derive(Clone, Debug)]
pub(crate) struct Class {
    /// In rising order. The first speaks for all.
    pub(crate) members: Vec<usize>,
    pub(crate) summary: Summary,
}

#[derive(Debug)]
pub(crate) struct State {
    pub(crate) terms: Vec<TermInfo>,
    /// In the order of their first members. A term that was out of bounds is in none.
    pub(crate) classes: Vec<Class>,
    pub(crate) candidates: Vec<Candidate>,
    pub(super) linear: Linear,
    pub(crate) samples: u64,
    huge: Vec<usize>,
    lacks_elements: bool,
    lacks_inequalities: bool,
}

/// A batch, with the classes as it leaves them but with their summaries from before it.
pub(super) struct Step<'a> {
    pub(super) frame: &'a Frame,
    pub(super) terms: &'a [TermInfo],
    pub(super) classes: &'a [Class],
    pub(super) columns: &'a [Column],
    /// The classes that each earlier class has become.
    pub(super) parts: &'a [Vec<u16>],
    /// How many samples came before.
    pub(super) earlier: u64,
}

impl Step<'_> {
    pub(super) fn leader(&self, class: u16) -> &TermInfo {
        &self.terms[self.classes[usize::from(class)].members[0]]
    }

    /// Tests `candidate` with every choice of classes for its operands, and keeps those that stand.
    fn spread(&self, candidate: &Candidate, choices: [&[u16]; 3], kept: &mut Vec<Candidate>) {
        let (form, arity) = (candidate.form, candidate.form.operands.len());
        let interchangeable = form.symmetric && choices[arity - 2] == choices[arity - 1];
        for_each_choice(&choices[..arity], |classes| {
            let (other, last) = (classes[arity.saturating_sub(2)], classes[arity - 1]);
            let (other_term, last_term) = (self.leader(other), self.leader(last));
            let alone = self.classes[usize::from(last)].members.len() == 1;
            let pointless = (other_term.is_widened() && last_term.is_widened() && other != last)
                || (arity > 1 && other == last && alone)
                || (interchangeable && other > last);
            if pointless || kept.len() == MAX_CANDIDATES || !other_term.relates_to(last_term) {
                return;
            }
            let mut candidate = Candidate { classes, ..*candidate };
            let columns = classes.map(|class| &self.columns[usize::from(class)]);
            if form.scan(&mut candidate.evidence, &columns[..arity], last_term.kind, self.frame) {
                kept.push(candidate);
            }
        });
    }

    fn serving(&self, form: &Form, operand: Operand, among: impl Iterator<Item = u16>) -> Vec<u16> {
        let serves = |&term: &usize| {
            let term = &self.terms[term];
            term.serves_as(operand) && (operand == Operand::Condition || form.takes(term.kind))
        };
        among.filter(|&class| self.classes[usize::from(class)].members.iter().any(serves)).collect()
    }
}

/// Calls `visit` with each way to take one from each of up to three lists.
pub(super) fn for_each_choice(choices: &[&[u16]], mut visit: impl FnMut([u16; 3])) {
    let [first, second, third] = [0, 1, 2].map(|at| choices.get(at).copied().unwrap_or(&[0]));
    for &a in first {
        for &b in second {
            third.iter().for_each(|&c| visit([a, b, c]));
        }
    }
}

impl State {
    pub(super) fn new(point: &Point, detector: &Detector) -> Self {
        let (terms, lacks_elements) = terms::derive(point, detector);
        let mut alike = IndexMap::<_, Vec<usize>, RandomState>::default();
        for (at, term) in terms.iter().enumerate() {
            alike.entry((term.kind, term.list, term.class, term.index_class)).or_default().push(at);
        }
        let class = |members| Class { members, summary: Summary::default() };
        let classes = alike.into_values().map(class).collect();
        let (candidates, linear, huge) = Default::default();
        Self {
            terms,
            classes,
            candidates,
            linear,
            samples: 0,
            huge,
            lacks_elements,
            lacks_inequalities: false,
        }
    }

    pub(super) fn add(&mut self, batch: Batch<'_>) -> Result<(), TraceError> {
        let frame = Frame::new(batch.cells, batch.rows);
        let (columns, parts) = self.split(&frame, batch.point)?;
        let (terms, classes, earlier) = (&self.terms[..], &self.classes[..], self.samples);
        let step =
            Step { frame: &frame, terms, classes, columns: &columns, parts: &parts, earlier };
        let mut kept = Vec::with_capacity(self.candidates.len());
        for form in FORMS.into_iter().filter(|_| earlier == 0) {
            let all = || 0..classes.len() as u16;
            let choices: Vec<_> =
                form.operands.iter().map(|&o| step.serving(form, o, all())).collect();
            let fresh = Candidate { form, classes: [0; 3], evidence: Evidence::default() };
            step.spread(&fresh, [0, 1, 2].map(|at| &*choices[at % choices.len()]), &mut kept);
        }
        for candidate in &self.candidates {
            let (form, choices) =
                (candidate.form, candidate.classes.map(|old| &*parts[usize::from(old)]));
            if choices.iter().all(|parts| parts.len() == 1) {
                step.spread(candidate, choices, &mut kept);
            } else {
                let serving = |(&operand, parts): (_, &[u16])| {
                    step.serving(form, operand, parts.iter().copied())
                };
                let choices: Vec<_> = form.operands.iter().zip(choices).map(serving).collect();
                step.spread(
                    candidate,
                    [0, 1, 2].map(|at| &*choices[at % choices.len()]),
                    &mut kept,
                );
            }
        }
        if kept.len() == MAX_CANDIDATES {
            let point = batch.point.name.clone();
            return Err(TraceError::TooWide {
                point,
                limit: MAX_CANDIDATES,
                what: "candidate relations",
            });
        }
        self.candidates = kept;
        self.linear.add(&step, batch.point);
        for (class, column) in self.classes.iter_mut().zip(&columns) {
            class.summary.add(&self.terms[class.members[0]], column, &frame);
        }
        self.samples += frame.rows as u64;
        Ok(())
    }

    /// Gives up all `x != y` if there are more than [`MAX_INEQUALITIES`].
    pub(super) fn drop_excess_inequalities(&mut self) {
        let is_inequality = |candidate: &Candidate| {
            candidate.form == &COMPARE && candidate.evidence.seen & (LESS | MORE) == LESS | MORE
        };
        if self.candidates.iter().filter(|candidate| is_inequality(candidate)).count()
            > MAX_INEQUALITIES
        {
            self.candidates.retain(|candidate| !is_inequality(candidate));
            self.candidates.shrink_to_fit();
            self.lacks_inequalities = true;
        }
    }

    /// Parts the terms that differ in this batch. Returns the new classes' columns, and the new
    /// classes of each old one.
    fn split(
        &mut self,
        frame: &Frame,
        point: &Point,
    ) -> Result<(Vec<Column>, Vec<Vec<u16>>), TraceError> {
        let mut groups: Vec<(Vec<usize>, usize, Column)> = Vec::with_capacity(self.classes.len());
        for (old, class) in self.classes.iter().enumerate() {
            let mut first: Option<(Column, Vec<usize>)> = None;
            let mut others = HashMap::<Column, Vec<usize>>::default();
            for &member in &class.members {
                let term = self.terms[member].term;
                let column = frame.column(term);
                let bases = term.variables().map(|&at| frame.variables[at].present);
                let expected = bases.reduce(|rows, more| rows.and(&more)).unwrap_or_default();
                if term.variables().any(|&at| frame.variables[at].huge != RowSet::default()) {
                    self.huge.extend(matches!(term, Term::Variable(_)).then_some(*term.base()));
                } else if column.present == expected {
                    // Otherwise an index was out of bounds, and so is no index of this list.
                    match &mut first {
                        None => first = Some((column, vec![member])),
                        Some((same, members)) if *same == column => members.push(member),
                        _ => others.entry(column).or_default().push(member),
                    }
                }
                if groups.len() + others.len() >= MAX_CLASSES {
                    let (point, what) =
                        (point.name.clone(), "variables, sizes and elements that differ");
                    return Err(TraceError::TooWide { point, limit: MAX_CLASSES, what });
                }
            }
            groups.extend(
                first.into_iter().chain(others).map(|(column, members)| (members, old, column)),
            );
        }
        groups.sort_unstable_by_key(|(members, ..)| members[0]);
        let mut parts = vec![Vec::new(); self.classes.len()];
        let (classes, columns) = (groups.into_iter().zip(0..))
            .map(|((members, old, column), new)| {
                parts[old].push(new);
                (Class { members, summary: self.classes[old].summary.clone() }, column)
            })
            .unzip();
        self.classes = classes;
        Ok((columns, parts))
    }

    /// The class of each term, by position. Those in none are never asked about.
    pub(crate) fn class_of(&self) -> Vec<usize> {
        let mut class_of = vec![usize::MAX; self.terms.len()];
        for (class, Class { members, .. }) in self.classes.iter().enumerate() {
            members.iter().for_each(|&member| class_of[member] = class);
        }
        class_of
    }

    /// The position and the class of each term that is in one.
    pub(super) fn class_by_term(&self) -> HashMap<Term<usize>, (usize, usize)> {
        let members = self.classes.iter().enumerate().flat_map(|(class, Class { members, .. })| {
            members.iter().map(move |&member| (self.terms[member].term, (member, class)))
        });
        members.collect()
    }

    pub(super) fn notes(&self, point: &Point) -> Vec<Note> {
        let own = |at: &usize| !point.variables[*at].name.orig;
        let named = |at: usize| (point.name.clone(), point.variables[at].name.to_string());
        let with_nan = self.classes.iter().filter(|class| {
            let (term, summary) = (&self.terms[class.members[0]], &class.summary);
            if term.list { &summary.elements } else { &summary.whole }.has_nan(term.kind)
        });
        let with_nan = with_nan.flat_map(|class| &class.members).filter_map(|&member| {
            if let Term::Variable(at) = self.terms[member].term { Some(at) } else { None }
        });
        let nan = with_nan
            .filter(own)
            .map(named)
            .map(|(point, variable)| Note::NotANumber { point, variable });
        let huge = self.huge.iter().copied().filter(own).map(named);
        let unsearched = [
            self.lacks_elements.then_some("elements"),
            self.linear.is_partial.then_some("linear relations"),
            self.lacks_inequalities.then_some("relations of the form x != y"),
        ];
        let unsearched = unsearched.into_iter().flatten();
        nan.chain(huge.map(|(point, variable)| Note::Huge { point, variable }))
            .chain(unsearched.map(|what| Note::Unsearched { point: point.name.clone(), what }))
            .collect()
    }
}
