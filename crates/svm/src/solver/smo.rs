//! Sequential minimal optimization (SMO) of a small subproblem, with the second-order selection of
//! pairs of Fan, Chen and Lin (2005).
//!
//! Each step increases one variable and decreases another of its group by the same amount. An
//! [`Smo`] runs one *burst* of such steps, on the gradients in [`Cells`]. Those are in `f32`,
//! centred and divided by the starting gap, so their rounding is small beside the gap. The next
//! burst starts from exact gradients, which corrects it.
//!
//! The parent module defines *group* and *gap*, and `scan` defines *cell*.

use faultwise_math::vector::all_finite;

use super::scan::{Cells, EXCLUDED, KernelRow, MIN_CURVATURE, Violation};
use super::selection::GradientRange;
use super::{Subproblem, Variable};
use crate::SvmError;
use crate::gram::{EngineProfile, Gram, KernelEngine, PADDING, RowScratch, Segment};

/// With a linear kernel, the diagonal is raised by this fraction. The exact gradients are then
/// computed differently from the cached rows, and damping shortens the steps that only rounding
/// favours.
const DAMPING: f64 = 1e-6;
/// Scaled gradients are clamped to this magnitude, which stays far below [`EXCLUDED`].
const MAX_SCALED_GRADIENT: f64 = 1e20;

/// The consecutive variables that share one cell. An epsilon-SVR has two in each, and the others
/// one.
#[derive(Clone, Copy, Debug, Default)]
struct CellVariables {
    first: u32,
    count: u32,
    /// The linear coefficient `q` that the cell's gradient includes.
    linear: f64,
}

/// How a burst of steps ended.
pub(super) struct Burst {
    pub(super) steps: u64,
    pub(super) reached_target: bool,
}

/// The state of one burst of SMO steps on a subproblem.
pub(super) struct Smo<'s, 'a, E: KernelEngine> {
    variables: &'s mut [Variable],
    segments: &'s mut [Segment<'a, E>],
    profile: EngineProfile,
    scratch: RowScratch<E>,
    cells: Cells,
    /// The variables of each cell.
    cell_variables: Vec<CellVariables>,
    /// The cells' gradients are the true ones divided by this.
    scale: f64,
}

impl<'s, 'a, E: KernelEngine> Smo<'s, 'a, E> {
    /// Lays out the subproblem's gradients in cells, centred on `range` and scaled by its gap.
    pub(super) fn new(
        problem: &'s mut Subproblem<'_, 'a, E>,
        range: &GradientRange,
        gram: &Gram<'_, E>,
    ) -> Result<Self, SvmError> {
        let scale = range.gap();
        let mut cells = Cells::default();
        let mut cell_variables = Vec::new();
        let mut first_position = 0;
        let mut first_variable = 0;
        for (segment_index, segment) in problem.segments.iter_mut().enumerate() {
            if !all_finite(segment.diagonal()) {
                return Err(SvmError::Overflow);
            }
            let members = segment.members().len();
            let end_variable = problem.variables.partition_point(|variable| {
                (variable.position as usize) < first_position + members
            });
            for group in 0..2 {
                let mut indices = (first_variable..end_variable)
                    .filter(|&index| problem.variables[index].group == group)
                    .peekable();
                if indices.peek().is_none() {
                    continue;
                }
                let first_cell = cell_variables.len();
                let centre = range.centre(group);
                let length = members.next_multiple_of(PADDING);
                cells.add_span(segment_index, group, segment.diagonal(), length);
                cell_variables.resize(cells.gradients.len(), CellVariables::default());
                for index in indices {
                    let variable = &problem.variables[index];
                    let cell = first_cell + variable.position as usize - first_position;
                    let gradient = scaled(variable.gradient(problem.outputs) - centre, scale);
                    let shared = &mut cell_variables[cell];
                    if shared.count == 0 {
                        shared.first = index as u32;
                    }
                    // Of two gradients, store the one nearer the centre, which needs the precision.
                    if shared.count == 0 || gradient.abs() < cells.gradients[cell].abs() {
                        cells.gradients[cell] = gradient;
                        shared.linear = variable.linear;
                    }
                    shared.count += 1;
                }
            }
            first_position += members;
            first_variable = end_variable;
        }
        let mut smo = Self {
            variables: problem.variables,
            segments: problem.segments,
            profile: gram.profile,
            scratch: RowScratch::new(gram),
            cells,
            cell_variables,
            scale,
        };
        for cell in 0..smo.cell_variables.len() {
            smo.update_offsets(cell);
        }
        Ok(smo)
    }

    /// Takes steps until the gap is at most `target_gap`, but no more than `max_steps`.
    pub(super) fn run(&mut self, target_gap: f64, max_steps: u64) -> Burst {
        let target_gap = (target_gap / self.scale) as f32;
        let mut worst = self.cells.worst_violation();
        for steps in 0..max_steps {
            if worst.gap <= target_gap {
                return Burst { steps, reached_target: true };
            }
            match self.step(worst) {
                Some(next) => worst = next,
                None => return Burst { steps, reached_target: false },
            }
        }
        Burst { steps: max_steps, reached_target: worst.gap <= target_gap }
    }

    /// The indices of a cell's variables. The one above zero comes first, and has the larger `q`.
    fn variables_of(&self, cell: usize) -> std::ops::Range<usize> {
        let CellVariables { first, count, .. } = self.cell_variables[cell];
        first as usize..(first + count) as usize
    }

    /// The variable of a cell that moves if the cell's coefficient increases, unless all are at
    /// their bounds.
    fn next_to_increase(&self, cell: usize) -> Option<usize> {
        self.variables_of(cell).rfind(|&index| self.variables[index].can_increase())
    }

    /// The variable of a cell that moves if the cell's coefficient decreases, unless all are at
    /// their bounds.
    fn next_to_decrease(&self, cell: usize) -> Option<usize> {
        self.variables_of(cell).find(|&index| self.variables[index].can_decrease())
    }

    /// Sets a cell's offsets, which depend on which of its variables are at their bounds.
    fn update_offsets(&mut self, cell: usize) {
        let offset = |index: usize| {
            scaled(self.variables[index].linear - self.cell_variables[cell].linear, self.scale)
        };
        let up_offset = self.next_to_increase(cell).map_or(EXCLUDED, offset);
        let down_offset = self.next_to_decrease(cell).map_or(-EXCLUDED, offset);
        self.cells.up_offsets[cell] = up_offset;
        self.cells.down_offsets[cell] = down_offset;
    }

    fn training_row(&self, cell: usize) -> u32 {
        self.variables[self.cell_variables[cell].first as usize].row
    }

    /// Increases the worst violator and decreases its best partner. Returns the next worst
    /// violation, or `None` if no step is possible.
    fn step(&mut self, worst: Violation) -> Option<Violation> {
        let up_cell = worst.up_cell;
        let up_row = self.training_row(up_cell);
        self.ensure_cached(&[up_row], worst);
        let down_cell = self.cells.best_partner(worst, cached_row(self.segments, up_row))?;
        let up_index = self.next_to_increase(up_cell)?;
        let down_index = self.next_to_decrease(down_cell)?;
        let down_row = self.training_row(down_cell);
        self.ensure_cached(&[down_row, up_row], worst);

        let up_values = cached_row(self.segments, up_row);
        let down_values = cached_row(self.segments, down_row);
        let kernel = |row, cell| f64::from(self.cells.kernel_value(row, cell));
        let up_diagonal = kernel(up_values, up_cell);
        let down_diagonal = kernel(down_values, down_cell);
        let up_damping = if self.profile.is_linear { DAMPING * up_diagonal } else { 0.0 };
        let down_damping = if self.profile.is_linear { DAMPING * down_diagonal } else { 0.0 };
        let curvature = (up_diagonal - kernel(down_values, up_cell))
            + (down_diagonal - kernel(up_values, down_cell))
            + up_damping
            + down_damping;
        let slope = f64::from(self.cells.slope(up_cell, down_cell)) * self.scale;

        let up = self.variables[up_index];
        let down = self.variables[down_index];
        let max_increase = up.upper - up.value;
        let max_decrease = down.value - down.lower;
        let length =
            (slope / curvature.max(MIN_CURVATURE.into())).min(max_increase).min(max_decrease);
        if !(slope > 0.0 && length > 0.0) {
            return None;
        }
        // A variable that comes within rounding error of its bound is set to the bound exactly.
        let length_rounded_up = length * (1.0 + 1e-12);
        self.variables[up_index].value =
            if length_rounded_up >= max_increase { up.upper } else { up.value + length };
        self.variables[down_index].value =
            if length_rounded_up >= max_decrease { down.lower } else { down.value - length };
        self.update_offsets(up_cell);
        self.update_offsets(down_cell);

        let scaled_length = length / self.scale;
        self.cells.gradients[up_cell] += (scaled_length * up_damping) as f32;
        self.cells.gradients[down_cell] -= (scaled_length * down_damping) as f32;
        let rows = [cached_row(self.segments, up_row), cached_row(self.segments, down_row)];
        Some(self.cells.update(rows, scaled_length as f32))
    }

    /// Makes sure that `rows` are cached in every segment. Only the first may be missing.
    fn ensure_cached(&mut self, rows: &[u32], worst: Violation) {
        let mut all_cached = true;
        for segment in self.segments.iter_mut() {
            all_cached &= segment.pin(rows);
        }
        if all_cached {
            return;
        }
        let with_prefetch =
            (self.profile.min_batch_rows > 1).then(|| self.rows_to_prefetch(rows[0], worst));
        let wanted = with_prefetch.as_deref().unwrap_or(&rows[..1]);
        for segment in self.segments.iter_mut() {
            segment.fetch(wanted, &mut self.scratch);
        }
    }

    /// Returns `needed`, followed by uncached rows that will probably be needed soon. Computing
    /// them in one batch costs far less than computing them one by one.
    fn rows_to_prefetch(&self, needed: u32, worst: Violation) -> Vec<u32> {
        let batch_rows = self.profile.min_batch_rows;
        let is_missing = |row| self.segments.iter().any(|segment| segment.cached(row).is_none());
        let mut violators = self.cells.violators(worst);
        violators.retain(|&(_, cell)| is_missing(self.training_row(cell as usize)));
        if batch_rows < violators.len() {
            violators.select_nth_unstable(batch_rows);
            violators.truncate(batch_rows);
        }
        let mut rows = vec![needed];
        for (_, cell) in violators {
            let row = self.training_row(cell as usize);
            if rows.len() < batch_rows && !rows.contains(&row) {
                rows.push(row);
            }
        }
        rows
    }
}

/// Divides a gradient by `scale`, and converts it to single precision.
fn scaled(gradient: f64, scale: f64) -> f32 {
    (gradient / scale).clamp(-MAX_SCALED_GRADIENT, MAX_SCALED_GRADIENT) as f32
}

/// Returns the cached values of `row` in each segment. If there is one segment, the second is
/// empty.
fn cached_row<'s, E: KernelEngine>(segments: &'s [Segment<'_, E>], row: u32) -> KernelRow<'s> {
    [0, 1].map(|index| match segments.get(index) {
        Some(segment) => segment.cached(row).expect("the row is pinned"),
        None => &[],
    })
}
