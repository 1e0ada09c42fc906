//! The one solver behind all five machines. It minimises `½ βᵀKβ + qᵀβ` within bounds on each `β`,
//! and keeps the sum of each of one or two groups as it is.
//!
//! A small problem is solved by SMO. A large one hands down a part of its variables as a problem of
//! their own, and then updates all gradients at once, as a matrix product. That part is a working set
//! of the worst violators or, in shrinking, all variables that can still move. Where that takes very many
//! steps, it takes turns with Newton's method.

mod newton;
mod scan;
mod select;
mod smo;
mod triangle;
mod turns;

use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::{Monitor, Progress, Stop};

use self::select::{Extremes, WorkingSet};
use self::smo::Smo;
use crate::SvmError;
use crate::gram::{Change, Engine, Gram, PADDING, Segment};

/// A level of up to this many rows is solved by SMO, whose steps then stay in the processor's cache.
pub(crate) const SMALL: usize = 4096;
const _: () = assert!(SMALL <= scan::MAX_MEMBERS);
/// A level of up to this many variables is seldom worth shrinking.
const TINY: usize = 200;
/// The most rows that are added to the gradients between two reports to the monitor.
const CHANGES_AT_ONCE: usize = 1024;

/// The most SMO steps before the gradients are made exact again.
const LONGEST_BURST: u64 = 10_000;

/// The share of the gap that a working set leaves. More is wasted, as the rest will move it again.
const WORKING_GAP: f64 = 0.1;
/// The share that the variables left by shrinking leave, before the others are looked at again.
const SHRUNK_GAP: f64 = 0.002;
/// The share that a burst of SMO leaves, which its single precision still resolves.
const BURST_GAP: f64 = 0.004;

/// The share of the goal that is aimed at, or the next check would often just miss it.
const BEYOND_GOAL: f64 = 0.8;

/// One coefficient. A row has two in regression: one above zero and one below.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// Its `q`.
    pub(crate) linear: f64,
    /// Its row in the training set.
    pub(crate) row: u32,
    /// Its row's place among the members of all segments. Variables are in the order of these.
    pub(crate) place: u32,
    pub(crate) group: u8,
}

impl Variable {
    fn can_rise(&self) -> bool {
        self.value < self.high
    }

    fn can_fall(&self) -> bool {
        self.value > self.low
    }

    fn is_free(&self) -> bool {
        self.can_rise() && self.can_fall()
    }

    fn gradient(&self, outputs: &[f64]) -> f64 {
        outputs[self.place as usize] + self.linear
    }
}

/// Counts the iterations of all problems of one fit, and tells its monitor.
pub(crate) struct Watch<'a> {
    monitor: &'a dyn Monitor,
    iterations: AtomicU64,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(monitor: &'a dyn Monitor) -> Self {
        Self { monitor, iterations: AtomicU64::new(0) }
    }

    fn report(&self) -> Result<(), SvmError> {
        let done = self.iterations.load(Ordering::Relaxed);
        Progress::new("iterations", done, None).report_or(self.monitor, SvmError::Cancelled)
    }
}

/// A problem, or the part of it that is left after shrinking.
pub(crate) struct Level<'l, 'a, E: Engine> {
    pub(crate) variables: &'l mut [Variable],
    /// `Kβ` for each member of the segments.
    pub(crate) outputs: &'l mut [f64],
    pub(crate) segments: &'l mut [Segment<'a, E>],
    /// The memory that the segments and the levels below share.
    pub(crate) bytes: usize,
}

impl<E: Engine> Level<'_, '_, E> {
    fn is_small(&self) -> bool {
        self.outputs.len() <= SMALL
    }
}

pub(crate) struct Solver<'a, E> {
    gram: &'a Gram<'a, E>,
    watch: &'a Watch<'a>,
    shrinking: bool,
    most_iterations: u64,
    pub(crate) iterations: u64,
}

impl<'a, E: Engine> Solver<'a, E> {
    pub(crate) fn new(
        gram: &'a Gram<'a, E>,
        watch: &'a Watch<'a>,
        shrinking: bool,
        most_iterations: u64,
    ) -> Self {
        Self { gram, watch, shrinking, most_iterations, iterations: 0 }
    }

    /// Lowers the limit on iterations to `most`.
    pub(crate) fn allow_only(&mut self, most: u64) {
        self.most_iterations = self.most_iterations.min(most);
    }

    fn count(&mut self, steps: u64) {
        self.iterations += steps;
        self.watch.iterations.fetch_add(steps, Ordering::Relaxed);
    }

    /// Only the `top` level has to leave its outputs up to date.
    fn descend(
        &mut self,
        level: &mut Level<'_, 'a, E>,
        goal: f64,
        top: bool,
    ) -> Result<Stop, SvmError> {
        let count = level.variables.len();
        let (mut working, mut may_shrink) = (WorkingSet::default(), false);
        let mut burst = TINY.max(count / 5) as u64;
        loop {
            let extremes =
                Extremes::of(level.variables, level.outputs).ok_or(SvmError::Overflow)?;
            if extremes.gap() <= goal.max(extremes.resolution()) {
                return Ok(Stop::Converged);
            } else if self.iterations >= self.most_iterations {
                return Ok(Stop::Iterations);
            }
            let aim = |share: f64| (extremes.gap() * share).max(BEYOND_GOAL * goal);
            let before: Vec<f64> = level.variables.iter().map(|variable| variable.value).collect();
            let active = may_shrink.then(|| extremes.movable(level.variables, level.outputs));
            let active = active.filter(|active| active.len() <= count / 2);
            may_shrink = self.shrinking && active.is_none() && count > TINY;
            if let Some(active) = active {
                self.solve_part(level, &active, aim(SHRUNK_GAP))?;
            } else if level.is_small() {
                let most = if may_shrink { burst } else { LONGEST_BURST };
                let most = most.min(self.most_iterations - self.iterations);
                let (steps, reached) =
                    Smo::new(level, &extremes, self.gram)?.improve(aim(BURST_GAP), most);
                burst = LONGEST_BURST.min(2 * burst);
                // Even a tiny level is worth shrinking once it proves hard.
                may_shrink |= self.shrinking && !reached && count > PADDING;
                self.count(steps);
                if reached && aim(BURST_GAP) <= goal && !top {
                    return Ok(Stop::Converged);
                }
            } else {
                let chosen = working.renew(level.variables, level.outputs, &extremes);
                let start = self.iterations;
                self.solve_part(level, &chosen, aim(WORKING_GAP))?;
                working.steps = Some(self.iterations - start);
            }
            let changes = changes(level.variables, &before, !self.gram.profile.is_cheap());
            if changes.is_empty() && self.iterations < self.most_iterations {
                return Ok(Stop::Stalled);
            }
            self.apply(level, changes)?;
        }
    }

    /// Brings the outputs up to date with `changes`.
    pub(crate) fn apply(
        &self,
        level: &mut Level<'_, 'a, E>,
        mut changes: Vec<Change>,
    ) -> Result<(), SvmError> {
        if level.is_small() {
            changes.iter_mut().for_each(|change| change.recurring = true);
        }
        for changes in changes.chunks(CHANGES_AT_ONCE) {
            self.watch.report()?;
            let mut rest = &mut *level.outputs;
            for segment in level.segments.iter_mut() {
                let outputs = rest.split_off_mut(..segment.members().len());
                segment.add(changes, outputs.expect("each member has an output"));
            }
        }
        Ok(())
    }

    /// Solves the `chosen` variables, which are in rising order, as a problem of their own.
    fn solve_part(
        &mut self,
        level: &mut Level<'_, 'a, E>,
        chosen: &[u32],
        goal: f64,
    ) -> Result<(), SvmError> {
        let mut variables: Vec<_> = chosen.iter().map(|&at| level.variables[at as usize]).collect();
        let mut free: Vec<u32> =
            variables.iter().filter(|it| it.is_free()).map(|it| it.row).collect();
        free.dedup();
        let mut places = Vec::new();
        for variable in &mut variables {
            if places.last() != Some(&variable.place) {
                places.push(variable.place);
            }
            variable.place = places.len() as u32 - 1;
        }
        let mut outputs: Vec<_> = places.iter().map(|&at| level.outputs[at as usize]).collect();

        let profile = self.gram.profile;
        let wanted = places.len() * (size_of::<f32>() * places.len() + profile.row_bytes);
        // Cheap rows are worth less up here than the part's are down there.
        let left = level.bytes - wanted.min(level.bytes / if profile.is_costly() { 3 } else { 1 });
        for segment in level.segments.iter_mut() {
            segment.trim(left / level.outputs.len() * segment.members().len());
        }
        let bytes = level.bytes - level.segments.iter().map(Segment::bytes_in_use).sum::<usize>();
        let (mut segments, mut first) = (Vec::new(), 0);
        for wider in level.segments.iter() {
            let range = first..first + wider.members().len() as u32;
            let own: Vec<u32> = places
                .iter()
                .filter(|place| range.contains(place))
                .map(|place| place - first)
                .collect();
            let members = own.iter().map(|&place| wider.members()[place as usize]).collect();
            let mut segment = Segment::new(self.gram, members, bytes / places.len() * own.len());
            if !profile.is_cheap() {
                segment.adopt(wider, &own, &free);
            }
            segments.extend((!own.is_empty()).then_some(segment));
            first = range.end;
        }
        let mut part = Level {
            variables: &mut variables,
            outputs: &mut outputs,
            segments: &mut segments,
            bytes,
        };
        self.descend(&mut part, goal, false)?;
        chosen
            .iter()
            .zip(variables)
            .for_each(|(&at, part)| level.variables[at as usize].value = part.value);
        Ok(())
    }
}

/// What has changed for each row since the variables had the values `before`.
fn changes(variables: &[Variable], before: &[f64], keep_free: bool) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for (variable, before) in
        variables.iter().zip(before).filter(|(now, before)| now.value != **before)
    {
        let (row, weight) = (variable.row, variable.value - before);
        match changes.last_mut() {
            Some(last) if last.row == row => last.weight += weight,
            _ => changes.push(Change { row, weight, recurring: keep_free && variable.is_free() }),
        }
    }
    changes
}

/// The gradient that the free variables of `group` share, or the middle of the range that the others
/// leave for it.
pub(crate) fn threshold(variables: &[Variable], outputs: &[f64], group: u8) -> f64 {
    let (mut sum, mut free, mut least, mut most) = (0.0, 0, f64::NEG_INFINITY, f64::INFINITY);
    for variable in variables.iter().filter(|variable| variable.group == group) {
        let gradient = variable.gradient(outputs);
        match (variable.can_rise(), variable.can_fall()) {
            (true, true) => (sum, free) = (sum + gradient, free + 1),
            (true, false) => most = most.min(gradient),
            (false, true) => least = least.max(gradient),
            (false, false) => {}
        }
    }
    match (least.is_finite(), most.is_finite()) {
        _ if free > 0 => sum / f64::from(free),
        (true, true) => least.midpoint(most),
        (true, false) => least,
        (false, true) => most,
        (false, false) => 0.0,
    }
}
