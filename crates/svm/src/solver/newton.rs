//! An active-set method for problems on which SMO crawls, as it does on unscaled features or at a
//! high C.
//!
//! It moves a small basis of variables at once, to their joint optimum or until one meets its bound and
//! leaves. At an optimum, the worst violator joins. The number of steps does not depend on how the
//! kernel matrix is conditioned, but each costs the basis times the rows.

use faultwise_math::vector::{add_scaled, dot};

use super::select::Extremes;
use super::triangle::Triangle;
use super::{Level, Variable};
use crate::gram::{Engine, Gram, rounding};

/// The most kernel values that the basis holds: 32 MiB.
const MAX_VALUES: usize = 4 << 20;
/// What it costs to look at a variable, in multiplications.
const LOOK: usize = 24;
/// A pivot is at least this many roundings of its diagonal.
const MIN_PIVOT: f64 = 16.0;

/// A variable of the basis, with its row of the kernel matrix.
struct Member {
    at: usize,
    values: Vec<f64>,
}

pub(super) struct Newton<'n, 'l, 'a, E: Engine> {
    level: &'n mut Level<'l, 'a, E>,
    gram: &'n Gram<'a, E>,
    basis: Vec<Member>,
    /// Of the basis's kernel matrix, with `lift` added within each group. That changes no move that
    /// keeps the sums, and makes the matrix regular.
    factor: Triangle,
    lift: f64,
    /// Whether the basis is at its optimum.
    settled: bool,
    /// The multiplications that it may still spend.
    budget: f64,
}

impl<'n, 'l, 'a, E: Engine> Newton<'n, 'l, 'a, E> {
    /// Whether `budget` multiplications pay for renewing the outputs, and for building a basis that fits.
    pub(super) fn is_worth_it(level: &Level<'_, 'a, E>, gram: &Gram<'a, E>, budget: f64) -> bool {
        let free = level.variables.iter().filter(|it| it.is_free()).count();
        let size = free.min(gram.greatest_rank() + 2);
        let set = level.variables.iter().filter(|it| it.value != 0.0);
        let renewed = if gram.profile.linear { 0 } else { set.count() };
        let start =
            (size + renewed) as f64 * row_cost(level, gram) + size as f64 * step_cost(level, size);
        size * level.outputs.len() <= MAX_VALUES && start <= budget
    }

    /// Starts on a whole problem, whose outputs are sums of unrounded values.
    pub(super) fn new(level: &'n mut Level<'l, 'a, E>, gram: &'n Gram<'a, E>, budget: f64) -> Self {
        let (basis, factor) = (Vec::new(), Triangle::default());
        Self { level, gram, basis, factor, lift: 0.0, settled: true, budget }
    }

    /// Takes a step, unless the gap is down to `goal`, or it cannot go on.
    pub(super) fn advance(&mut self, goal: f64) -> Option<()> {
        self.budget -= step_cost(self.level, self.basis.len());
        if self.settled {
            let extremes = Extremes::of(self.level.variables, self.level.outputs)?;
            (extremes.gap() > goal.max(extremes.resolution())).then_some(())?;
            self.admit(extremes.worst_pair())?;
        }
        (self.budget > 0.0).then_some(())?;
        self.step()
    }

    fn variable(&self, member: &Member) -> &Variable {
        &self.level.variables[member.at]
    }

    fn gradient(&self, at: usize) -> f64 {
        self.level.variables[at].gradient(self.level.outputs)
    }

    /// Adds whichever of the pair is farther from the gradient that the basis shares, or both if it has
    /// none of their group. Only then is the next step sure to move it inwards.
    fn admit(&mut self, [riser, faller]: [usize; 2]) -> Option<()> {
        let group = self.level.variables[riser].group;
        let shared = self.basis.iter().find(|member| self.variable(member).group == group);
        let middle = self.gradient(riser).midpoint(self.gradient(faller));
        let joining = match shared.map(|member| self.gradient(member.at)) {
            Some(shared) if shared > middle => &[riser][..],
            Some(_) => &[faller],
            None => &[riser, faller],
        };
        for &at in joining {
            if self.basis.iter().all(|member| member.at != at) {
                (self.basis.len() * self.level.outputs.len() < MAX_VALUES).then_some(())?;
                self.push(at);
            }
        }
        Some(())
    }

    fn push(&mut self, at: usize) {
        let Variable { row, place, group, .. } = self.level.variables[at];
        let values = self.level.unrounded_row(row);
        self.budget -= row_cost(self.level, self.gram);
        if self.basis.is_empty() {
            self.lift = values.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
        }
        let lifted = |other: &Variable| {
            values[other.place as usize] + if other.group == group { self.lift } else { 0.0 }
        };
        let diagonal = values[place as usize] + self.lift;
        let column = self.basis.iter().map(|member| lifted(self.variable(member)));
        let least = MIN_PIVOT * rounding::<E::Float>() * diagonal.abs().max(self.lift);
        self.factor.push(column.chain([diagonal]).collect(), least);
        self.basis.push(Member { at, values });
    }

    /// The gradients of the basis less their group's mean, and the move that would make them all equal.
    fn direction(&self) -> (Vec<f64>, Vec<f64>) {
        let indicator = |group| -> Vec<f64> {
            self.basis
                .iter()
                .map(|member| f64::from(self.variable(member).group == group))
                .collect()
        };
        let groups: Vec<_> =
            [0, 1].map(indicator).into_iter().filter(|it| it.contains(&1.0)).collect();
        let remove = |vector: &mut [f64], along: &[f64]| {
            add_scaled(vector, -dot(vector, along) / dot(along, along), along);
        };
        let mut slopes: Vec<f64> =
            self.basis.iter().map(|member| self.gradient(member.at)).collect();
        groups.iter().for_each(|group| remove(&mut slopes, group));

        let (mut moves, mut kept) =
            (slopes.iter().map(|slope| -slope).collect::<Vec<_>>(), Vec::new());
        self.factor.divide(&mut moves);
        for mut sum in groups.iter().cloned() {
            self.factor.divide(&mut sum);
            kept.iter().for_each(|earlier: &Vec<f64>| remove(&mut sum, earlier));
            remove(&mut moves, &sum);
            kept.push(sum);
        }
        self.factor.divide_transposed(&mut moves);
        // Rounding must not change the sums.
        groups.iter().for_each(|group| remove(&mut moves, group));
        (slopes, moves)
    }

    /// Moves the basis as far as it gains and may, and lets go of those that are then on a bound.
    fn step(&mut self) -> Option<()> {
        let (slopes, moves) = self.direction();
        let gain = -dot(&slopes, &moves);
        if !(gain > 0.0 && gain.is_finite()) {
            // Just after an admission, only rounding leaves nothing to gain.
            return (!std::mem::replace(&mut self.settled, true)).then_some(());
        }
        let mut changes = vec![0.0; self.level.outputs.len()];
        let moving = || self.basis.iter().zip(moves.iter().copied());
        moving().for_each(|(member, by)| add_scaled(&mut changes, by, &member.values));
        let bend =
            |(member, by): (&Member, f64)| by * changes[self.variable(member).place as usize];
        let curvature: f64 = moving().map(bend).sum();
        let room = |(member, by): (&Member, f64)| {
            let Variable { value, low, high, .. } = *self.variable(member);
            if by == 0.0 { f64::INFINITY } else { (if by > 0.0 { high } else { low } - value) / by }
        };
        let rooms: Vec<f64> = moving().map(room).collect();
        let best = if curvature > 0.0 { gain / curvature } else { f64::INFINITY };
        let length = rooms.iter().fold(best, |length, &room| length.min(room));
        (length.is_finite() && curvature.is_finite()).then_some(())?;

        add_scaled(self.level.outputs, length, &changes);
        self.settled = true;
        for index in (0..self.basis.len()).rev() {
            let (variable, by) = (&mut self.level.variables[self.basis[index].at], moves[index]);
            if rooms[index] > length * (1.0 + 1e-12) {
                variable.value = (variable.value + length * by).clamp(variable.low, variable.high);
                continue;
            }
            variable.value = if by > 0.0 { variable.high } else { variable.low };
            self.basis.remove(index);
            self.factor.remove(index);
            self.settled = false;
        }
        Some(())
    }
}

fn row_cost<E: Engine>(level: &Level<'_, '_, E>, gram: &Gram<'_, E>) -> f64 {
    10.0 * gram.profile.nanoseconds * level.outputs.len() as f64
}

fn step_cost<E: Engine>(level: &Level<'_, '_, E>, size: usize) -> f64 {
    (level.outputs.len() * size + LOOK * level.variables.len() + 4 * size * size) as f64
}
