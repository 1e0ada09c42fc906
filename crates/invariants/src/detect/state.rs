//! What still holds at one program point: its equality classes, candidate relations and linear fits.
//!
//! The parent module defines these terms and describes the algorithm.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::linear::LinearFits;
use super::split_batch::{Candidate, EqualityClass, MAX_CANDIDATES, SplitBatch};
use super::summary::Summary;
use super::terms::{self, TermInfo};
use crate::catalogue::{COMPARE, FORMS};
use crate::error::{Note, TraceError};
use crate::form::{GREATER, LESS};
use crate::frame::{Column, Frame, RowSet};
use crate::point::Point;
use crate::term::Term;
use crate::trace::Batch;

/// The maximum number of equality classes at one point. Time and memory grow with its square.
const MAX_CLASSES: usize = 4000;
/// Unrelated columns of a wide table are rarely equal, so beyond this number `!=` is mere chance.
const MAX_INEQUALITIES: usize = 100_000;

/// Everything that is still true of all the samples of one program point.
#[derive(Debug)]
pub(crate) struct State {
    pub(crate) terms: Vec<TermInfo>,
    /// The classes in the order of their leaders. An element whose index was ever out of bounds is in none.
    pub(crate) classes: Vec<EqualityClass>,
    /// The relations that no sample has falsified yet.
    pub(crate) candidates: Vec<Candidate>,
    pub(super) linear: LinearFits,
    pub(crate) samples: u64,
    /// The variables that were dropped because a value did not fit 64 bits.
    huge_variables: Vec<usize>,
    /// Whether there were too many terms such as `a[i]` to derive them all.
    lacks_elements: bool,
    /// Whether the relations `x != y` were dropped because there were too many.
    lacks_inequalities: bool,
}

/// Members of one class that have the same values in the current batch, and so form a new class.
struct Group {
    members: Vec<usize>,
    old_class: usize,
    column: Column,
}

impl State {
    /// Starts with one class for each type of term, since no sample has told any of them apart yet.
    pub(super) fn new(point: &Point, first_elements: bool) -> Self {
        let (terms, lacks_elements) = terms::derive(point, first_elements);
        let mut by_type = IndexMap::<_, Vec<usize>, RandomState>::default();
        for (index, term) in terms.iter().enumerate() {
            let key = (term.kind, term.list, term.comparability, term.index_comparability);
            by_type.entry(key).or_default().push(index);
        }
        let new_class = |members| EqualityClass { members, summary: Summary::default() };
        Self {
            terms,
            classes: by_type.into_values().map(new_class).collect(),
            candidates: Vec::new(),
            linear: LinearFits::default(),
            samples: 0,
            huge_variables: Vec::new(),
            lacks_elements,
            lacks_inequalities: false,
        }
    }

    /// Splits the classes by a batch of samples, and drops the relations and equations that it
    /// falsifies.
    pub(super) fn add(&mut self, batch: Batch<'_>) -> Result<(), TraceError> {
        let too_wide =
            |limit, what| TraceError::TooWide { point: batch.point.name.clone(), limit, what };
        let frame = Frame::new(batch.cells, batch.rows);
        let groups = self.split_classes(&frame);
        let groups = groups
            .ok_or_else(|| too_wide(MAX_CLASSES, "distinct variables, sizes and elements"))?;

        let mut successors = vec![Vec::new(); self.classes.len()];
        let mut classes = Vec::with_capacity(groups.len());
        let mut columns = Vec::with_capacity(groups.len());
        for Group { members, old_class, column } in groups {
            successors[old_class].push(classes.len() as u16);
            classes
                .push(EqualityClass { members, summary: self.classes[old_class].summary.clone() });
            columns.push(column);
        }
        self.classes = classes;

        let split_batch = SplitBatch {
            frame: &frame,
            terms: &self.terms,
            classes: &self.classes,
            columns: &columns,
            successors: &successors,
            earlier_samples: self.samples,
        };
        let mut survivors = Vec::with_capacity(self.candidates.len());
        if self.samples == 0 {
            for form in FORMS {
                split_batch.instantiate(form, &mut survivors);
            }
        }
        for candidate in &self.candidates {
            split_batch.retest(candidate, &mut survivors);
        }
        if survivors.len() == MAX_CANDIDATES {
            return Err(too_wide(MAX_CANDIDATES, "candidate relations"));
        }
        self.candidates = survivors;
        self.linear.add(&split_batch, batch.point);

        for (class, column) in self.classes.iter_mut().zip(&columns) {
            class.summary.add(&self.terms[class.members[0]], column, &frame);
        }
        self.samples += frame.rows as u64;
        Ok(())
    }

    /// Groups the members of each class by their values in `frame`. Returns `None` for too many groups.
    fn split_classes(&mut self, frame: &Frame) -> Option<Vec<Group>> {
        let mut groups = Vec::with_capacity(self.classes.len());
        for (old_class, class) in self.classes.iter().enumerate() {
            // Most classes do not split, so the first group is kept out of the map to save hashing.
            let mut first: Option<(Column, Vec<usize>)> = None;
            let mut others = HashMap::<Column, Vec<usize>>::default();
            for &member in &class.members {
                let term = self.terms[member].term;
                let variables = || term.variables().map(|&index| &frame.variables[index]);
                if variables().any(|variable| variable.huge != RowSet::default()) {
                    if let Term::Variable(variable) = term {
                        self.huge_variables.push(variable);
                    }
                    continue;
                }
                // An element that lacks a value where its variables have one was out of bounds.
                let column = frame.column(term);
                let expected =
                    variables().map(|variable| variable.present).reduce(|a, b| a.and(&b));
                if column.present != expected.unwrap_or_default() {
                    continue;
                }
                match &mut first {
                    None => first = Some((column, vec![member])),
                    Some((same, members)) if *same == column => members.push(member),
                    Some(_) => others.entry(column).or_default().push(member),
                }
                if groups.len() + others.len() >= MAX_CLASSES {
                    return None;
                }
            }
            for (column, members) in first.into_iter().chain(others) {
                groups.push(Group { members, old_class, column });
            }
        }
        groups.sort_unstable_by_key(|group| group.members[0]);
        Some(groups)
    }

    /// Gives up all `x != y` if there are more than [`MAX_INEQUALITIES`].
    pub(super) fn drop_excess_inequalities(&mut self) {
        let is_inequality = |candidate: &Candidate| {
            candidate.form == &COMPARE
                && candidate.evidence.seen & (LESS | GREATER) == LESS | GREATER
        };
        if self.candidates.iter().filter(|candidate| is_inequality(candidate)).count()
            > MAX_INEQUALITIES
        {
            self.candidates.retain(|candidate| !is_inequality(candidate));
            self.candidates.shrink_to_fit();
            self.lacks_inequalities = true;
        }
    }

    /// The class of each term. A term that is in no class has `usize::MAX`, and occurs in no fact.
    pub(crate) fn class_of_each_term(&self) -> Vec<usize> {
        let mut class_of = vec![usize::MAX; self.terms.len()];
        for (index, class) in self.classes.iter().enumerate() {
            for &member in &class.members {
                class_of[member] = index;
            }
        }
        class_of
    }

    /// The index of each term that is in a class.
    pub(super) fn term_indices(&self) -> HashMap<Term<usize>, usize> {
        let members = self.classes.iter().flat_map(|class| &class.members);
        members.map(|&member| (self.terms[member].term, member)).collect()
    }

    /// Notes on the variables and relations that could not be examined.
    pub(super) fn notes(&self, point: &Point) -> Vec<Note> {
        let mut notes = Vec::new();
        // The entry has already noted what concerns `orig(x)`.
        let name_of = |variable: usize| {
            let name = &point.variables[variable].name;
            (!name.orig).then(|| name.to_string())
        };
        for class in &self.classes {
            let leader = &self.terms[class.members[0]];
            if !class.summary.scalars(leader).has_nan(leader.kind) {
                continue;
            }
            for &member in &class.members {
                if let Term::Variable(variable) = self.terms[member].term
                    && let Some(variable) = name_of(variable)
                {
                    notes.push(Note::NotANumber { point: point.name.clone(), variable });
                }
            }
        }
        for variable in self.huge_variables.iter().copied().filter_map(name_of) {
            notes.push(Note::Huge { point: point.name.clone(), variable });
        }
        for (is_incomplete, what) in [
            (self.lacks_elements, "elements"),
            (self.linear.is_partial, "linear relations"),
            (self.lacks_inequalities, "relations of the form x != y"),
        ] {
            if is_incomplete {
                notes.push(Note::Unsearched { point: point.name.clone(), what });
            }
        }
        notes
    }
}
