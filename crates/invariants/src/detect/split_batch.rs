//! Testing candidate relations on one batch of samples, after the equality classes have been split.
//!
//! An equality class that a batch tells apart splits into several, which are called its
//! *successors*. A *form* is a family of relations, such as the comparisons, and a *claim* is one
//! of them (see `form`).

use super::summary::Summary;
use super::terms::TermInfo;
use crate::form::{Evidence, Form, Operand};
use crate::frame::{Column, Frame};

/// The maximum number of candidates at one point: twice the number of pairs of classes that are
/// allowed. A candidate takes 32 bytes.
pub(super) const MAX_CANDIDATES: usize = 16_000_000;

/// Terms that have had the same values in the same samples.
#[derive(Clone, Debug)]
pub(crate) struct EqualityClass {
    /// The indices of the terms, in ascending order. The first is the leader, which is tested for all.
    pub(crate) members: Vec<usize>,
    pub(crate) summary: Summary,
}

/// A form, applied to some classes, with a claim that no sample has falsified yet.
///
/// A class of several terms is also paired with itself. If the class splits, that candidate holds the
/// history of the relation between its parts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) form: &'static Form,
    /// The class of each operand. Unused entries are zero.
    pub(super) classes: [u16; 3],
    pub(crate) evidence: Evidence,
}

impl Candidate {
    pub(crate) fn classes(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.classes.into_iter().take(self.form.operands.len()).map(usize::from)
    }
}

/// One batch of samples. The classes are already split, but their summaries do not include it yet.
pub(super) struct SplitBatch<'a> {
    pub(super) frame: &'a Frame,
    pub(super) terms: &'a [TermInfo],
    pub(super) classes: &'a [EqualityClass],
    /// The values of each class in this batch.
    pub(super) columns: &'a [Column],
    /// For each class before this batch, the classes that it has split into.
    pub(super) successors: &'a [Vec<u16>],
    pub(super) earlier_samples: u64,
}

impl SplitBatch<'_> {
    /// The first term of a class, which is tested on behalf of all its members.
    pub(super) fn leader(&self, class: u16) -> &TermInfo {
        &self.terms[self.classes[usize::from(class)].members[0]]
    }

    /// Tests `form` on every combination of classes, and adds the candidates that hold to `survivors`.
    pub(super) fn instantiate(&self, form: &'static Form, survivors: &mut Vec<Candidate>) {
        let all: Vec<u16> = (0..self.classes.len() as u16).collect();
        let candidate = Candidate { form, classes: [0; 3], evidence: Evidence::default() };
        self.test_eligible(&candidate, [&all; 3], survivors);
    }

    /// Tests a candidate from earlier batches on the successors of its classes.
    pub(super) fn retest(&self, candidate: &Candidate, survivors: &mut Vec<Candidate>) {
        let choices = candidate.classes.map(|class| &*self.successors[usize::from(class)]);
        if choices.iter().all(|successors| successors.len() == 1) {
            self.test(candidate, choices, survivors);
        } else {
            self.test_eligible(candidate, choices, survivors);
        }
    }

    /// Does the same as [`test`](Self::test), with only the classes that suit each operand.
    fn test_eligible(
        &self,
        candidate: &Candidate,
        choices: [&[u16]; 3],
        survivors: &mut Vec<Candidate>,
    ) {
        let form = candidate.form;
        let mut eligible: [Vec<u16>; 3] = Default::default();
        for (index, &operand) in form.operands.iter().enumerate() {
            let suits = |&term: &usize| {
                let term = &self.terms[term];
                term.can_be(operand) && (operand == Operand::Condition || form.takes(term.kind))
            };
            let has_suitable_member =
                |&class: &u16| self.classes[usize::from(class)].members.iter().any(suits);
            eligible[index] = choices[index].iter().copied().filter(has_suitable_member).collect();
        }
        self.test(candidate, eligible.each_ref().map(Vec::as_slice), survivors);
    }

    /// Tests `candidate` with every choice of a class for each operand.
    fn test(&self, candidate: &Candidate, choices: [&[u16]; 3], survivors: &mut Vec<Candidate>) {
        let form = candidate.form;
        let arity = form.operands.len();
        let is_symmetric = form.symmetric && choices[arity - 2] == choices[arity - 1];
        for_each_choice(&choices[..arity], |classes| {
            let left = classes[arity.saturating_sub(2)];
            let right = classes[arity - 1];
            let left_term = self.leader(left);
            let right_term = self.leader(right);
            let is_single_term = self.classes[usize::from(right)].members.len() == 1;
            let is_redundant = (left_term.is_widened() && right_term.is_widened() && left != right)
                || (arity > 1 && left == right && is_single_term)
                || (is_symmetric && left > right);
            if is_redundant
                || survivors.len() == MAX_CANDIDATES
                || !left_term.is_comparable(right_term)
            {
                return;
            }
            let mut candidate = Candidate { classes, ..*candidate };
            let columns = classes.map(|class| &self.columns[usize::from(class)]);
            if form.scan(&mut candidate.evidence, &columns[..arity], right_term.kind, self.frame) {
                survivors.push(candidate);
            }
        });
    }
}

/// Calls `visit` with each element of the Cartesian product of up to three lists, padded with zeros.
pub(super) fn for_each_choice(choices: &[&[u16]], mut visit: impl FnMut([u16; 3])) {
    let [first, second, third] = [0, 1, 2].map(|index| choices.get(index).copied().unwrap_or(&[0]));
    for &a in first {
        for &b in second {
            for &c in third {
                visit([a, b, c]);
            }
        }
    }
}
