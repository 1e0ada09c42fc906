//! Finding linear relations in a stream.
//!
//! A relation can be fitted only once the samples leave just one, and must then hold of the earlier
//! ones too, which are gone. So it is fitted only where a few kept rows span all the earlier ones:
//! a line where both terms were constant, and a plane where the three had moved along one line.

use foldhash::HashSet;

use super::state::{Step, for_each_choice};
use crate::equation::{Equation, Keys, TOLERANCES};
use crate::frame::{Column, MAX_ROWS};
use crate::point::Point;
use crate::term::Term;
use crate::value::{Kind, Value};

/// Of a point's varying numbers, so many are searched for relations of three.
const MAX_IN_PLANES: usize = 200;
/// Any three points lie in a plane. So many such planes may wait for a fourth.
const MAX_UNTESTED: usize = 10_000;
/// A fit takes about 400 bytes, and each pair of columns may have one.
const MAX_FITS: usize = 200_000;
pub(super) const ENOUGH_POINTS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub(super) classes: Vec<u16>,
    pub(super) equation: Equation,
    pub(super) samples: u64,
    /// The first distinct ones.
    pub(super) points: Vec<Keys>,
}

#[derive(Debug, Default)]
pub(super) struct Linear {
    pub(super) fits: Vec<Fit>,
    /// Keys by term, but for elements: in the first sample, and in each where a term first moved.
    witnesses: Vec<Vec<i64>>,
    pub(super) is_partial: bool,
}

impl Step<'_> {
    fn column(&self, class: u16) -> &Column {
        &self.columns[usize::from(class)]
    }

    /// Its distinct values before this batch.
    fn past(&self, class: u16) -> &[Value] {
        &self.classes[usize::from(class)].summary.whole.values
    }

    fn past_samples(&self, class: u16) -> u64 {
        self.classes[usize::from(class)].summary.samples()
    }

    /// The first row that shows a class to vary, if it had not before.
    fn first_move(&self, class: u16) -> Option<usize> {
        let column = self.column(class);
        let first = match self.past(class) {
            [] => column.keys[column.present.iter().next()?],
            [Value::Key(key)] => *key,
            _ => return None,
        };
        let moves = column.low != first || column.high != first;
        moves.then(|| column.present.iter().find(|&row| column.keys[row] != first))?
    }

    fn is_linear(&self, class: u16) -> bool {
        let term = self.leader(class);
        let number = matches!(term.kind, Kind::Int | Kind::Float) && !term.list;
        number && !matches!(term.term, Term::LastIndex(_))
    }

    /// The rows that `classes` share, in a scattered order, which refutes sooner than a sorted one.
    fn points(&self, classes: &[u16], rows: &[usize]) -> impl Iterator<Item = Keys> + Clone {
        let columns = [0, 1, 2].map(|at| classes.get(at).map(|&class| self.column(class)));
        rows.iter().filter_map(move |&row| {
            let [x, y, z] = columns.map(|column| column.map_or(Some(0), |column| column.get(row)));
            Some([x?, y?, z?])
        })
    }
}

impl Fit {
    /// Counts a batch that is known to fit.
    fn count(&mut self, points: impl Iterator<Item = Keys>) {
        for keys in points {
            self.samples += 1;
            if self.points.len() < ENOUGH_POINTS && !self.points.contains(&keys) {
                self.points.push(keys);
            }
        }
    }
}

impl Linear {
    pub(super) fn add(&mut self, step: &Step<'_>, point: &Point) {
        let scattered = (0..MAX_ROWS).map(|at| at * 317 % MAX_ROWS);
        let rows: Vec<usize> = scattered.filter(|&row| row < step.frame.rows).collect();
        let lines_before = self.lines_before(step);
        let mut changed = step.parts.iter().any(|parts| parts.len() > 1);
        for old in std::mem::take(&mut self.fits) {
            let choices: Vec<&[u16]> =
                old.classes.iter().map(|&c| &*step.parts[usize::from(c)]).collect();
            for_each_choice(&choices, |classes| {
                let classes = &classes[..choices.len()];
                let points = step.points(classes, &rows);
                if points.clone().all(|keys| old.equation.holds(&keys)) {
                    let mut fit = Fit { classes: classes.to_vec(), ..old.clone() };
                    fit.count(points);
                    self.keep(fit);
                } else {
                    changed = true;
                }
            });
        }

        let numbers: Vec<u16> =
            (0..step.classes.len() as u16).filter(|&c| step.is_linear(c)).collect();
        let moves: Vec<_> =
            numbers.iter().filter_map(|&c| Some((c, step.first_move(c)?))).collect();
        for (at, &(x, _)) in moves.iter().enumerate() {
            for &(y, _) in &moves[at + 1..] {
                let past = match (step.past(x), step.past(y)) {
                    ([Value::Key(x)], [Value::Key(y)]) => Some([*x, *y, 0]),
                    _ => None,
                };
                self.propose(step, point, &[x, y], past.as_slice(), [&rows; 2]);
            }
        }
        if changed || !moves.is_empty() {
            let moved = |class: &u16| moves.iter().any(|(moved, _)| moved == class);
            let varying = numbers.into_iter().filter(|c| step.past(*c).len() > 1 || moved(c));
            self.propose_planes(step, point, varying, &lines_before, &rows);
        }

        let plain = moves.iter().filter(|(class, _)| !step.leader(*class).term.is_element());
        let first = (step.earlier == 0).then_some(0);
        let mut telling: Vec<usize> = first.into_iter().chain(plain.map(|(_, row)| *row)).collect();
        telling.sort_unstable();
        telling.dedup();
        self.witnesses.extend(telling.into_iter().map(|row| {
            let mut keys =
                vec![0; step.terms.partition_point(|t| !t.term.is_element() && !t.is_widened())];
            for (class, column) in step.classes.iter().zip(step.columns) {
                let members = class.members.iter().map_while(|&m| (m < keys.len()).then_some(m));
                members.collect::<Vec<_>>().into_iter().for_each(|m| keys[m] = column.keys[row]);
            }
            keys
        }));
    }

    fn keep(&mut self, fit: Fit) {
        if self.fits.len() < MAX_FITS {
            self.fits.push(fit);
        } else {
            self.is_partial = true;
        }
    }

    /// For each class that varied before this batch, a number that it shares with all that it had
    /// been on one line with.
    fn lines_before(&self, step: &Step<'_>) -> Vec<Option<usize>> {
        let mut line: Vec<usize> = (0..step.parts.len()).collect();
        let complete = |old: u16| {
            step.parts[usize::from(old)]
                .first()
                .is_some_and(|&c| step.past_samples(c) == step.earlier)
        };
        for fit in &self.fits {
            if let [x, y] = fit.classes[..]
                && complete(x)
                && complete(y)
            {
                let later = usize::from(x.max(y));
                line[later] = line[later].min(x.min(y).into());
            }
        }
        let mut lines = vec![None; step.classes.len()];
        for (old, parts) in step.parts.iter().enumerate() {
            for &class in parts.iter().filter(|&&class| step.past(class).len() > 1) {
                lines[usize::from(class)] = Some(line[old]);
            }
        }
        lines
    }

    fn propose_planes(
        &mut self,
        step: &Step<'_>,
        point: &Point,
        varying: impl Iterator<Item = u16>,
        lines_before: &[Option<usize>],
        rows: &[usize],
    ) {
        let witnessed = |&class: &u16| {
            let term = step.leader(class);
            let exact = term.kind == Kind::Int && !term.term.is_element();
            step.earlier == 0 || (exact && step.past_samples(class) == step.earlier)
        };
        let mut varying: Vec<u16> = varying.filter(witnessed).collect();
        self.is_partial |= varying.len() > MAX_IN_PLANES;
        varying.truncate(MAX_IN_PLANES);
        let in_line =
            self.fits.iter().filter_map(|fit| <[u16; 2]>::try_from(&fit.classes[..]).ok());
        let in_line: HashSet<[u16; 2]> = in_line.flat_map(|[x, y]| [[x, y], [y, x]]).collect();
        let mut met = HashSet::default();
        let in_row = |row: usize| Vec::from_iter(varying.iter().map(|&c| step.column(c).get(row)));
        let distinct: Vec<usize> =
            rows.iter().copied().filter(|&row| met.insert(in_row(row))).collect();
        let apart = |x: u16, y: u16| {
            let lines = lines_before[usize::from(x)].zip(lines_before[usize::from(y)]);
            lines.is_some_and(|(x, y)| x != y)
                || in_line.contains(&[x, y])
                || !step.leader(x).relates_to(step.leader(y))
        };
        let mut past = Vec::new();
        for (i, &x) in varying.iter().enumerate() {
            for (j, &y) in varying.iter().enumerate().skip(i + 1).filter(|(_, y)| !apart(x, **y)) {
                for &z in varying[j + 1..].iter().filter(|&&z| !apart(x, z) && !apart(y, z)) {
                    let terms = [x, y, z].map(|class| step.classes[usize::from(class)].members[0]);
                    past.clear();
                    past.extend(self.witnesses.iter().map(|keys| terms.map(|term| keys[term])));
                    self.propose(step, point, &[x, y, z], &past, [&distinct, rows]);
                }
            }
        }
    }

    /// Fits `classes` to the `distinct` ones of this batch's `rows` and to `past`,
    /// which spans their earlier samples.
    fn propose(
        &mut self,
        step: &Step<'_>,
        point: &Point,
        classes: &[u16],
        past: &[Keys],
        [distinct, rows]: [&[usize]; 2],
    ) {
        let terms = classes.iter().map(|&class| step.leader(class));
        let first = step.leader(classes[0]);
        if terms.clone().any(|term| !term.relates_to(first))
            || terms.clone().all(|t| t.is_widened())
        {
            return;
        }
        let points = step.points(classes, distinct);
        let all = points.clone().chain(past.iter().copied());
        let equation = if first.kind == Kind::Int {
            Equation::exact(classes.len(), all)
        } else {
            let mut types = terms.map(|term| &point.variables[*term.term.base()].source_type);
            let single = types.any(|name| matches!(name.trim_end_matches("[]"), "float" | "f32"));
            Equation::near(classes.len(), all, TOLERANCES[usize::from(single)])
        };
        if let Some(equation) = equation {
            let mut fit =
                Fit { classes: classes.to_vec(), equation, samples: 0, points: Vec::new() };
            fit.count(past.iter().copied());
            fit.count(points);
            if fit.points.len() > classes.len() || self.fits.len() < MAX_UNTESTED {
                let before = classes.iter().map(|&class| step.past_samples(class)).min();
                fit.samples = before.unwrap_or(0) + step.points(classes, rows).count() as u64;
                self.keep(fit);
            }
        }
    }
}
