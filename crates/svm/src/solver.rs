//! The solver of the dual problem behind all five types of SVM.
//!
//! It minimizes `½ βᵀKβ + qᵀβ`, where `K` is the kernel matrix, subject to bounds on each `β`. The
//! variables form one or two *groups*, and the sum of each group must stay as it was at the start.
//!
//! The gradient of a variable is `(Kβ)ᵢ + qᵢ`, and `Kβ` is called the *outputs*. At the optimum, no
//! variable that can increase has a smaller gradient than one of its group that can decrease. The
//! *gap* is the largest violation of this (KKT) condition, and the solver stops when it is within a
//! tolerance.
//!
//! [`Solver::decompose`] works recursively on a [`Subproblem`]:
//!
//! - A small subproblem is solved by bursts of sequential minimal optimization ([`smo`]).
//! - A large one solves a *working set* of its worst violators as a subproblem of its own, and then
//!   updates all outputs at once, as a matrix product ([`selection`]).
//! - *Shrinking* sets aside the variables that are stuck at a bound, and takes all the others as the
//!   working set.
//!
//! Where that takes very many steps, [`driver`] alternates it with an active-set method
//! ([`newton`]).
//!
//! A variable is *free* if it lies strictly between its bounds. A [`Segment`] holds the columns of
//! the kernel matrix for some training rows, which are called its *members*.

pub(crate) mod cholesky;
mod driver;
mod newton;
mod scan;
mod selection;
mod smo;

use std::sync::atomic::{AtomicU64, Ordering};

use faultwise_core::{Monitor, Progress, Stop};

use self::selection::{GradientRange, WorkingSet};
use self::smo::Smo;
use crate::SvmError;
use crate::gram::{CoefficientChange, Gram, KernelEngine, PADDING, Segment};

/// SMO is used for up to this many rows, since its steps then stay in the processor's cache.
pub(crate) const MAX_SMO_ROWS: usize = 4096;
const _: () = assert!(MAX_SMO_ROWS <= scan::MAX_SPAN_LENGTH);
/// A subproblem with up to this many variables is seldom worth shrinking.
const FEW_VARIABLES: usize = 200;
/// The maximum number of rows that are added to the outputs between two progress reports.
const CHANGES_PER_REPORT: usize = 1024;
/// The maximum number of SMO steps before the gradients are recomputed in double precision.
const MAX_BURST_STEPS: u64 = 10_000;

/// A working set is solved until this fraction of the gap is left. Solving it further is wasted,
/// because the other variables will disturb it again.
const WORKING_SET_GAP_FRACTION: f64 = 0.1;
/// A shrunk problem is solved until this fraction of the gap is left. Then all variables are
/// checked.
const SHRUNK_GAP_FRACTION: f64 = 0.002;
/// A burst of SMO stops at this fraction of the gap, which single precision still resolves.
const BURST_GAP_FRACTION: f64 = 0.004;
/// Inner solvers aim for this fraction of the tolerance, or the next check would often just miss
/// it.
const TOLERANCE_FRACTION: f64 = 0.8;

/// One dual variable `β`. In regression a row has two: one above zero and one below.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub(crate) value: f64,
    pub(crate) lower: f64,
    pub(crate) upper: f64,
    /// Its coefficient `q` in the linear term of the objective.
    pub(crate) linear: f64,
    /// Its row in the training set.
    pub(crate) row: u32,
    /// The index of its row in the subproblem's outputs. Variables are sorted by this.
    pub(crate) position: u32,
    /// Its group, which is 0 or 1.
    pub(crate) group: u8,
}

impl Variable {
    fn can_increase(&self) -> bool {
        self.value < self.upper
    }

    fn can_decrease(&self) -> bool {
        self.value > self.lower
    }

    /// Whether it lies strictly between its bounds.
    fn is_free(&self) -> bool {
        self.can_increase() && self.can_decrease()
    }

    fn gradient(&self, outputs: &[f64]) -> f64 {
        outputs[self.position as usize] + self.linear
    }
}

/// Counts the iterations of all the problems of one fit, and reports them to its monitor.
pub(crate) struct ProgressReporter<'a> {
    monitor: &'a dyn Monitor,
    iterations: AtomicU64,
}

impl<'a> ProgressReporter<'a> {
    pub(crate) fn new(monitor: &'a dyn Monitor) -> Self {
        Self { monitor, iterations: AtomicU64::new(0) }
    }

    fn report(&self) -> Result<(), SvmError> {
        let done = self.iterations.load(Ordering::Relaxed);
        Progress::new("iterations", done, None).report_or(self.monitor, SvmError::Cancelled)
    }
}

/// The whole problem, or a subset of its variables with the others held fixed.
pub(crate) struct Subproblem<'p, 'a, E: KernelEngine> {
    pub(crate) variables: &'p mut [Variable],
    /// `Kβ` for each member of the segments, in order.
    pub(crate) outputs: &'p mut [f64],
    /// The columns of the kernel matrix for the variables' rows. There are one or two.
    pub(crate) segments: &'p mut [Segment<'a, E>],
    /// The memory that the segments share with those of nested subproblems.
    pub(crate) max_bytes: usize,
}

impl<E: KernelEngine> Subproblem<'_, '_, E> {
    /// Whether SMO can solve it directly.
    fn is_small(&self) -> bool {
        self.outputs.len() <= MAX_SMO_ROWS
    }

    /// Returns the kernel values of `row` against all members, without rounding them to `f32`.
    fn unrounded_kernel_row(&mut self, row: u32) -> Vec<f64> {
        let mut values = vec![0.0; self.outputs.len()];
        let mut rest = &mut values[..];
        for segment in self.segments.iter_mut() {
            let part = rest.split_off_mut(..segment.members().len());
            segment.add_unrounded_row(row, part.expect("each member has an output"));
        }
        values
    }
}

/// Solves dual problems on one kernel matrix, and counts the iterations that they take.
pub(crate) struct Solver<'a, E> {
    gram: &'a Gram<'a, E>,
    reporter: &'a ProgressReporter<'a>,
    shrinking: bool,
    max_iterations: u64,
    pub(crate) iterations: u64,
}

impl<'a, E: KernelEngine> Solver<'a, E> {
    pub(crate) fn new(
        gram: &'a Gram<'a, E>,
        reporter: &'a ProgressReporter<'a>,
        shrinking: bool,
        max_iterations: u64,
    ) -> Self {
        Self { gram, reporter, shrinking, max_iterations, iterations: 0 }
    }

    /// Lowers the maximum number of iterations to `limit`.
    pub(crate) fn limit_iterations(&mut self, limit: u64) {
        self.max_iterations = self.max_iterations.min(limit);
    }

    fn count_iterations(&mut self, steps: u64) {
        self.iterations += steps;
        self.reporter.iterations.fetch_add(steps, Ordering::Relaxed);
    }

    /// Reduces the gap of `problem` to `tolerance`, by SMO or through smaller subproblems.
    ///
    /// Only the top-level problem has to leave its outputs up to date. Those of a nested one are
    /// discarded, since its parent recomputes them from the changed variables.
    fn decompose(
        &mut self,
        problem: &mut Subproblem<'_, 'a, E>,
        tolerance: f64,
        is_top_level: bool,
    ) -> Result<Stop, SvmError> {
        let count = problem.variables.len();
        let mut working_set = WorkingSet::default();
        let mut try_shrinking = false;
        let mut burst_steps = FEW_VARIABLES.max(count / 5) as u64;
        loop {
            let range =
                GradientRange::new(problem.variables, problem.outputs).ok_or(SvmError::Overflow)?;
            if range.gap() <= tolerance.max(range.rounding_error()) {
                return Ok(Stop::Converged);
            }
            if self.iterations >= self.max_iterations {
                return Ok(Stop::Iterations);
            }
            let target_gap =
                |fraction: f64| (range.gap() * fraction).max(TOLERANCE_FRACTION * tolerance);
            let old_values: Vec<f64> =
                problem.variables.iter().map(|variable| variable.value).collect();

            // Shrinking pays only if it sets at least half of the variables aside.
            let shrunk = try_shrinking
                .then(|| range.movable_variables(problem.variables, problem.outputs))
                .filter(|movable| movable.len() <= count / 2);
            try_shrinking = self.shrinking && shrunk.is_none() && count > FEW_VARIABLES;
            if let Some(movable) = shrunk {
                self.solve_subset(problem, &movable, target_gap(SHRUNK_GAP_FRACTION))?;
            } else if problem.is_small() {
                let max_steps = if try_shrinking { burst_steps } else { MAX_BURST_STEPS };
                let max_steps = max_steps.min(self.max_iterations - self.iterations);
                let target = target_gap(BURST_GAP_FRACTION);
                let burst = Smo::new(problem, &range, self.gram)?.run(target, max_steps);
                burst_steps = MAX_BURST_STEPS.min(2 * burst_steps);
                // Even a subproblem with few variables is worth shrinking once it proves hard.
                try_shrinking |= self.shrinking && !burst.reached_target && count > PADDING;
                self.count_iterations(burst.steps);
                if burst.reached_target && target <= tolerance && !is_top_level {
                    return Ok(Stop::Converged);
                }
            } else {
                let selected = working_set.select(problem.variables, problem.outputs, &range);
                let iterations_before = self.iterations;
                self.solve_subset(problem, &selected, target_gap(WORKING_SET_GAP_FRACTION))?;
                working_set.last_steps = Some(self.iterations - iterations_before);
            }

            let cache_free_rows = !self.gram.profile.is_cheap();
            let changes = changes_since(problem.variables, &old_values, cache_free_rows);
            if changes.is_empty() && self.iterations < self.max_iterations {
                return Ok(Stop::Stalled);
            }
            self.update_outputs(problem, changes)?;
        }
    }

    /// Brings the outputs up to date with `changes`.
    pub(crate) fn update_outputs(
        &self,
        problem: &mut Subproblem<'_, 'a, E>,
        mut changes: Vec<CoefficientChange>,
    ) -> Result<(), SvmError> {
        if problem.is_small() {
            for change in &mut changes {
                change.likely_reused = true;
            }
        }
        for changes in changes.chunks(CHANGES_PER_REPORT) {
            self.reporter.report()?;
            let mut rest = &mut *problem.outputs;
            for segment in problem.segments.iter_mut() {
                let outputs = rest.split_off_mut(..segment.members().len());
                segment.add_changes(changes, outputs.expect("each member has an output"));
            }
        }
        Ok(())
    }

    /// Optimizes the variables at the ascending indices `selected`, as a subproblem of their own.
    /// This changes their values in `parent`, but not its outputs.
    fn solve_subset(
        &mut self,
        parent: &mut Subproblem<'_, 'a, E>,
        selected: &[u32],
        tolerance: f64,
    ) -> Result<(), SvmError> {
        let mut variables: Vec<Variable> =
            selected.iter().map(|&index| parent.variables[index as usize]).collect();
        let mut free_rows: Vec<u32> = variables
            .iter()
            .filter(|variable| variable.is_free())
            .map(|variable| variable.row)
            .collect();
        free_rows.dedup();

        // Renumber the positions from 0, and remember where each one lies in the parent.
        let mut parent_positions = Vec::new();
        for variable in &mut variables {
            if parent_positions.last() != Some(&variable.position) {
                parent_positions.push(variable.position);
            }
            variable.position = parent_positions.len() as u32 - 1;
        }
        let mut outputs: Vec<f64> =
            parent_positions.iter().map(|&position| parent.outputs[position as usize]).collect();

        let max_bytes = self.free_memory_for_subset(parent, parent_positions.len());
        let mut segments = self.subset_segments(parent, &parent_positions, &free_rows, max_bytes);
        let mut subproblem = Subproblem {
            variables: &mut variables,
            outputs: &mut outputs,
            segments: &mut segments,
            max_bytes,
        };
        self.decompose(&mut subproblem, tolerance, false)?;
        for (&index, solved) in selected.iter().zip(variables) {
            parent.variables[index as usize].value = solved.value;
        }
        Ok(())
    }

    /// Shrinks the parent's caches for a subproblem of `rows` rows, and returns the bytes now free.
    fn free_memory_for_subset(&self, parent: &mut Subproblem<'_, 'a, E>, rows: usize) -> usize {
        let profile = self.gram.profile;
        let wanted = rows * (size_of::<f32>() * rows + profile.bytes_per_block_row);
        // If kernel rows are cheap to recompute, the parent may give up its whole cache.
        let offered = if profile.is_expensive() { parent.max_bytes / 3 } else { parent.max_bytes };
        let kept = parent.max_bytes - wanted.min(offered);
        for segment in parent.segments.iter_mut() {
            segment.shrink_to(kept / parent.outputs.len() * segment.members().len());
        }
        parent.max_bytes - parent.segments.iter().map(Segment::bytes_in_use).sum::<usize>()
    }

    /// Returns the parent's segments, narrowed to the members at `positions`. Unless kernel values
    /// are cheap, they start with the parent's cached values for `free_rows`.
    fn subset_segments(
        &self,
        parent: &Subproblem<'_, 'a, E>,
        positions: &[u32],
        free_rows: &[u32],
        max_bytes: usize,
    ) -> Vec<Segment<'a, E>> {
        let mut segments = Vec::new();
        let mut start = 0;
        for parent_segment in parent.segments.iter() {
            let range = start..start + parent_segment.members().len() as u32;
            let offsets: Vec<u32> = positions
                .iter()
                .filter(|position| range.contains(position))
                .map(|position| position - start)
                .collect();
            start = range.end;
            if offsets.is_empty() {
                continue;
            }
            let members =
                offsets.iter().map(|&offset| parent_segment.members()[offset as usize]).collect();
            let mut segment =
                Segment::new(self.gram, members, max_bytes / positions.len() * offsets.len());
            if !self.gram.profile.is_cheap() {
                segment.copy_cached_rows(parent_segment, &offsets, free_rows);
            }
            segments.push(segment);
        }
        segments
    }
}

/// Returns the net change of each row since its variables had `old_values`. With `cache_free_rows`,
/// the rows of free variables are marked as likely to be reused.
fn changes_since(
    variables: &[Variable],
    old_values: &[f64],
    cache_free_rows: bool,
) -> Vec<CoefficientChange> {
    let mut changes: Vec<CoefficientChange> = Vec::new();
    for (variable, &old_value) in variables.iter().zip(old_values) {
        if variable.value == old_value {
            continue;
        }
        let delta = variable.value - old_value;
        match changes.last_mut() {
            Some(last) if last.row == variable.row => last.delta += delta,
            _ => changes.push(CoefficientChange {
                row: variable.row,
                delta,
                likely_reused: cache_free_rows && variable.is_free(),
            }),
        }
    }
    changes
}

/// Returns the Lagrange multiplier of a group's sum constraint, from which the model's bias
/// follows.
///
/// That is the gradient which the group's free variables share. If none is free, it is the middle
/// of the range that the bounded variables allow.
pub(crate) fn group_multiplier(variables: &[Variable], outputs: &[f64], group: u8) -> f64 {
    let mut free_sum = 0.0;
    let mut free_count = 0;
    let mut lower = f64::NEG_INFINITY;
    let mut upper = f64::INFINITY;
    for variable in variables.iter().filter(|variable| variable.group == group) {
        let gradient = variable.gradient(outputs);
        if variable.is_free() {
            free_sum += gradient;
            free_count += 1;
        } else if variable.can_increase() {
            upper = upper.min(gradient);
        } else if variable.can_decrease() {
            lower = lower.max(gradient);
        }
    }
    if free_count > 0 {
        return free_sum / f64::from(free_count);
    }
    match (lower.is_finite(), upper.is_finite()) {
        (true, true) => lower.midpoint(upper),
        (true, false) => lower,
        (false, true) => upper,
        (false, false) => 0.0,
    }
}
