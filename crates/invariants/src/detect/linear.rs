//! Finding linear equations in two terms (lines) and in three terms (planes) in a stream of
//! samples.
//!
//! - A *term* is a variable or a value derived from one, such as a list's size.
//! - A *class* is a set of terms that have been equal in every sample so far. Its first term, the
//!   *leader*, is tested on behalf of all. Classes are given by their index.
//! - When a batch of samples splits a class, the parts are its *successors*.
//! - A *key* is the `i64` that stands for a number (see `value`).
//! - A *point* is geometric here: the keys of two or three terms in one sample. The place in the
//!   program is always called the *program point*.
//!
//! An equation can be fitted only once the samples determine it, and it must then also hold for the
//! earlier samples, which are no longer stored. So a new equation is proposed only where a few
//! stored rows span all earlier samples: a line if both terms were constant until now, and a plane
//! if its three terms had so far moved along one line. Later batches then confirm each [`Fit`] or
//! drop it.

use foldhash::HashSet;

use super::split_batch::{SplitBatch, for_each_choice};
use crate::equation::{Equation, F32_TOLERANCE, F64_TOLERANCE, Keys};
use crate::frame::{Column, MAX_ROWS};
use crate::point::Point;
use crate::term::Term;
use crate::value::{Kind, Value};

/// The search for planes is cubic, so it considers only this many of a program point's varying numbers.
const MAX_PLANE_TERMS: usize = 200;
/// Any three points lie in a plane. Such unconfirmed fits are kept only while there are this few.
const MAX_UNCONFIRMED_FITS: usize = 10_000;
/// The maximum number of fits. Each takes about 400 bytes, and each pair of columns may have one.
const MAX_FITS: usize = 200_000;
/// No form of equation needs more distinct points than this as evidence.
pub(super) const MAX_STORED_POINTS: usize = 8;
/// Rows are visited with this stride, since scattered rows falsify a fit sooner than adjacent ones.
const ROW_STRIDE: usize = 317;

/// An equation that has held in every sample so far.
#[derive(Clone, Debug)]
pub(super) struct Fit {
    /// The class of each term of the equation.
    pub(super) classes: Vec<u16>,
    pub(super) equation: Equation,
    /// The number of samples in which it has held.
    pub(super) samples: u64,
    /// The first distinct points that satisfied the equation.
    pub(super) points: Vec<Keys>,
}

/// The equations that still hold at one program point.
#[derive(Debug, Default)]
pub(super) struct LinearFits {
    pub(super) fits: Vec<Fit>,
    /// The keys of all variables and sizes in the first sample, and in each sample in which one of them
    /// first changed.
    stored_rows: Vec<Vec<i64>>,
    /// Whether a limit kept some relations from being searched.
    pub(super) is_partial: bool,
}

/// The first row of a batch in which a class that was constant until then has another value.
struct FirstChange {
    class: u16,
    row: usize,
}

impl SplitBatch<'_> {
    /// The values of a class in this batch.
    fn column(&self, class: u16) -> &Column {
        &self.columns[usize::from(class)]
    }

    /// The distinct values of a class before this batch.
    fn earlier_values(&self, class: u16) -> &[Value] {
        &self.classes[usize::from(class)].summary.values.distinct
    }

    /// The number of samples before this batch in which a class had a value.
    fn earlier_samples_of(&self, class: u16) -> u64 {
        self.classes[usize::from(class)].summary.samples()
    }

    /// Finds where a class stops being constant, if that happens in this batch.
    fn first_change(&self, class: u16) -> Option<FirstChange> {
        let column = self.column(class);
        let constant = match self.earlier_values(class) {
            [] => column.keys[column.present.iter().next()?],
            [Value::Key(key)] => *key,
            _ => return None,
        };
        if column.low == constant && column.high == constant {
            return None;
        }
        let row = column.present.iter().find(|&row| column.keys[row] != constant)?;
        Some(FirstChange { class, row })
    }

    /// Whether a class is a number. `size(a)-1` is left out, as it would repeat the equations of
    /// `size(a)`.
    fn can_be_in_equation(&self, class: u16) -> bool {
        let term = self.leader(class);
        let is_number = matches!(term.kind, Kind::Int | Kind::Float) && !term.list;
        is_number && !matches!(term.term, Term::LastIndex(_))
    }

    /// The keys of `classes` in each of the `rows` in which all of them have a value.
    fn points(&self, classes: &[u16], rows: &[usize]) -> impl Iterator<Item = Keys> + Clone {
        let columns = [0, 1, 2].map(|index| classes.get(index).map(|&class| self.column(class)));
        rows.iter().filter_map(move |&row| {
            let [x, y, z] = columns.map(|column| column.map_or(Some(0), |column| column.get(row)));
            Some([x?, y?, z?])
        })
    }
}

impl Fit {
    /// Records points that are known to satisfy the equation.
    fn add_points(&mut self, points: impl Iterator<Item = Keys>) {
        for keys in points {
            self.samples += 1;
            if self.points.len() < MAX_STORED_POINTS && !self.points.contains(&keys) {
                self.points.push(keys);
            }
        }
    }
}

impl LinearFits {
    /// Drops the fits that `batch` falsifies, and proposes the lines and planes that it determines.
    pub(super) fn add(&mut self, batch: &SplitBatch<'_>, program_point: &Point) {
        let scattered = (0..MAX_ROWS).map(|index| index * ROW_STRIDE % MAX_ROWS);
        let rows: Vec<usize> = scattered.filter(|&row| row < batch.frame.rows).collect();
        let earlier_lines = self.earlier_lines(batch);
        let lost_a_fit = self.retest(batch, &rows);
        let split_a_class = batch.successors.iter().any(|successors| successors.len() > 1);

        let numbers: Vec<u16> = (0..batch.classes.len() as u16)
            .filter(|&class| batch.can_be_in_equation(class))
            .collect();
        let changes: Vec<_> =
            numbers.iter().filter_map(|&class| batch.first_change(class)).collect();
        for (index, x) in changes.iter().enumerate() {
            for y in &changes[index + 1..] {
                let earlier = match (batch.earlier_values(x.class), batch.earlier_values(y.class)) {
                    ([Value::Key(x)], [Value::Key(y)]) => Some([*x, *y, 0]),
                    _ => None,
                };
                self.propose(
                    batch,
                    program_point,
                    &[x.class, y.class],
                    earlier.as_slice(),
                    &rows,
                    &rows,
                );
            }
        }
        if lost_a_fit || split_a_class || !changes.is_empty() {
            let varying = numbers.into_iter().filter(|&class| {
                batch.earlier_values(class).len() > 1
                    || changes.iter().any(|change| change.class == class)
            });
            self.propose_planes(batch, program_point, varying, &earlier_lines, &rows);
        }
        self.store_rows(batch, &changes);
    }

    /// Tests the fits on the successors of their classes, and returns whether any was falsified.
    fn retest(&mut self, batch: &SplitBatch<'_>, rows: &[usize]) -> bool {
        let mut lost_a_fit = false;
        for old in std::mem::take(&mut self.fits) {
            let choices: Vec<&[u16]> =
                old.classes.iter().map(|&class| &*batch.successors[usize::from(class)]).collect();
            for_each_choice(&choices, |classes| {
                let classes = &classes[..choices.len()];
                let points = batch.points(classes, rows);
                if points.clone().all(|keys| old.equation.holds(&keys)) {
                    let mut fit = Fit { classes: classes.to_vec(), ..old.clone() };
                    fit.add_points(points);
                    self.keep(fit);
                } else {
                    lost_a_fit = true;
                }
            });
        }
        lost_a_fit
    }

    /// Stores a fit, or notes that the search is incomplete if there are already too many.
    fn keep(&mut self, fit: Fit) {
        if self.fits.len() < MAX_FITS {
            self.fits.push(fit);
        } else {
            self.is_partial = true;
        }
    }

    /// Stores the rows of this batch that later batches need in order to propose planes.
    fn store_rows(&mut self, batch: &SplitBatch<'_>, changes: &[FirstChange]) {
        let changes = changes.iter().filter(|change| !batch.leader(change.class).term.is_element());
        let mut rows: Vec<usize> = changes.map(|change| change.row).collect();
        if batch.earlier_samples == 0 {
            rows.push(0);
        }
        rows.sort_unstable();
        rows.dedup();
        let width =
            batch.terms.partition_point(|term| !term.term.is_element() && !term.is_widened());
        for row in rows {
            let mut keys = vec![0; width];
            for (class, column) in batch.classes.iter().zip(batch.columns) {
                for &member in class.members.iter().take_while(|&&member| member < width) {
                    keys[member] = column.keys[row];
                }
            }
            self.stored_rows.push(keys);
        }
    }

    /// Gives each class that varied before this batch an id. Classes that lay on one line share their id.
    fn earlier_lines(&self, batch: &SplitBatch<'_>) -> Vec<Option<usize>> {
        let mut line_of_old: Vec<usize> = (0..batch.successors.len()).collect();
        let had_no_gaps = |old: u16| {
            let successor = batch.successors[usize::from(old)].first();
            successor.is_some_and(|&class| batch.earlier_samples_of(class) == batch.earlier_samples)
        };
        for fit in &self.fits {
            if let [x, y] = fit.classes[..]
                && had_no_gaps(x)
                && had_no_gaps(y)
            {
                let later = usize::from(x.max(y));
                line_of_old[later] = line_of_old[later].min(x.min(y).into());
            }
        }
        let mut lines = vec![None; batch.classes.len()];
        for (old, successors) in batch.successors.iter().enumerate() {
            for &class in successors.iter().filter(|&&class| batch.earlier_values(class).len() > 1)
            {
                lines[usize::from(class)] = Some(line_of_old[old]);
            }
        }
        lines
    }

    /// Proposes a plane for each triple of `varying` classes whose earlier samples lay on one line.
    fn propose_planes(
        &mut self,
        batch: &SplitBatch<'_>,
        program_point: &Point,
        varying: impl Iterator<Item = u16>,
        earlier_lines: &[Option<usize>],
        rows: &[usize],
    ) {
        // The stored rows span the earlier samples only for integers that always had a value.
        let is_spanned = |&class: &u16| {
            let term = batch.leader(class);
            let is_exact = term.kind == Kind::Int && !term.term.is_element();
            batch.earlier_samples == 0
                || (is_exact && batch.earlier_samples_of(class) == batch.earlier_samples)
        };
        let mut varying: Vec<u16> = varying.filter(is_spanned).collect();
        self.is_partial |= varying.len() > MAX_PLANE_TERMS;
        varying.truncate(MAX_PLANE_TERMS);

        let mut lines = HashSet::default();
        for fit in &self.fits {
            if let [x, y] = fit.classes[..] {
                lines.extend([[x, y], [y, x]]);
            }
        }
        let may_share_a_plane = |x: u16, y: u16| {
            let earlier = earlier_lines[usize::from(x)].zip(earlier_lines[usize::from(y)]);
            earlier.is_none_or(|(x_line, y_line)| x_line == y_line)
                && !lines.contains(&[x, y])
                && batch.leader(x).is_comparable(batch.leader(y))
        };
        let keys_in =
            |row: usize| Vec::from_iter(varying.iter().map(|&class| batch.column(class).get(row)));
        let mut seen = HashSet::default();
        let mut distinct_rows = Vec::new();
        for &row in rows {
            if seen.insert(keys_in(row)) {
                distinct_rows.push(row);
            }
        }

        let mut earlier = Vec::new();
        for (i, &x) in varying.iter().enumerate() {
            for (j, &y) in varying.iter().enumerate().skip(i + 1) {
                if !may_share_a_plane(x, y) {
                    continue;
                }
                for &z in &varying[j + 1..] {
                    if may_share_a_plane(x, z) && may_share_a_plane(y, z) {
                        let terms =
                            [x, y, z].map(|class| batch.classes[usize::from(class)].members[0]);
                        earlier.clear();
                        earlier.extend(
                            self.stored_rows.iter().map(|keys| terms.map(|term| keys[term])),
                        );
                        self.propose(
                            batch,
                            program_point,
                            &[x, y, z],
                            &earlier,
                            &distinct_rows,
                            rows,
                        );
                    }
                }
            }
        }
    }

    /// Fits an equation in `classes` to the `distinct_rows` of this batch and to the `earlier` points,
    /// which span the earlier samples. All `rows` count as its samples.
    fn propose(
        &mut self,
        batch: &SplitBatch<'_>,
        program_point: &Point,
        classes: &[u16],
        earlier: &[Keys],
        distinct_rows: &[usize],
        rows: &[usize],
    ) {
        let terms = || classes.iter().map(|&class| batch.leader(class));
        let first = batch.leader(classes[0]);
        if terms().any(|term| !term.is_comparable(first)) || terms().all(|term| term.is_widened()) {
            return;
        }
        let points = batch.points(classes, distinct_rows);
        let all_points = points.clone().chain(earlier.iter().copied());
        let equation = if first.kind == Kind::Int {
            Equation::fit_integers(classes.len(), all_points)
        } else {
            let mut types =
                terms().map(|term| &program_point.variables[*term.term.base()].source_type);
            let has_f32 = types.any(|name| matches!(name.trim_end_matches("[]"), "float" | "f32"));
            Equation::fit_floats(
                classes.len(),
                all_points,
                if has_f32 { F32_TOLERANCE } else { F64_TOLERANCE },
            )
        };
        let Some(equation) = equation else { return };
        let mut fit = Fit { classes: classes.to_vec(), equation, samples: 0, points: Vec::new() };
        fit.add_points(earlier.iter().copied());
        fit.add_points(points);
        if fit.points.len() > classes.len() || self.fits.len() < MAX_UNCONFIRMED_FITS {
            let earlier_samples =
                classes.iter().map(|&class| batch.earlier_samples_of(class)).min();
            fit.samples = earlier_samples.unwrap_or(0) + batch.points(classes, rows).count() as u64;
            self.keep(fit);
        }
    }
}
