//! Sequential minimal optimisation of a small level, with the second-order choice of pairs of Fan,
//! Chen and Lin (2005).
//!
//! It runs in `f32`, on gradients that are centred and divided by the gap. Its rounding is thus small
//! beside the gap, and the next burst, which starts from exact gradients, corrects it.

use faultwise_math::vector::all_finite;

use super::scan::{BARRED, Cells, MIN_CURVATURE, Violation};
use super::select::Extremes;
use super::{Level, Variable};
use crate::SvmError;
use crate::gram::{Engine, Gram, PADDING, Profile, Scratch, Segment};

/// The share by which the diagonal is raised when the exact gradients come from other arithmetic than
/// the cached rows. A step that only their rounding favours is then short.
const DAMPING: f64 = 1e-6;

/// The variables of one row in one group, which are two in an epsilon-SVR.
#[derive(Clone, Copy, Debug, Default)]
struct Owners {
    first: u32,
    count: u32,
    /// The `q` that the cell's gradient includes.
    linear: f64,
}

pub(super) struct Smo<'s, 'a, E: Engine> {
    variables: &'s mut [Variable],
    segments: &'s mut [Segment<'a, E>],
    profile: Profile,
    scratch: Scratch<E>,
    cells: Cells,
    owners: Vec<Owners>,
    /// The unit of the gradients.
    unit: f64,
}

impl<'s, 'a, E: Engine> Smo<'s, 'a, E> {
    pub(super) fn new(
        level: &'s mut Level<'_, 'a, E>,
        extremes: &Extremes,
        gram: &Gram<'_, E>,
    ) -> Result<Self, SvmError> {
        let (unit, mut cells, mut owners) = (extremes.gap(), Cells::default(), Vec::new());
        let (mut first_place, mut first_variable) = (0, 0);
        for (index, segment) in level.segments.iter_mut().enumerate() {
            if !all_finite(segment.diagonal()) {
                return Err(SvmError::Overflow);
            }
            let count = segment.members().len();
            let end =
                level.variables.partition_point(|it| (it.place as usize) < first_place + count);
            for group in 0..2 {
                let mut own = (first_variable..end)
                    .filter(|&at| level.variables[at].group == group)
                    .peekable();
                if own.peek().is_none() {
                    continue;
                }
                let (start, centre) = (owners.len(), extremes.centre(group));
                cells.add_span(index, group, segment.diagonal(), count.next_multiple_of(PADDING));
                owners.resize(cells.gradients.len(), Owners::default());
                for at in own {
                    let variable = &level.variables[at];
                    let cell = start + variable.place as usize - first_place;
                    let gradient = ((variable.gradient(level.outputs) - centre) / unit)
                        .clamp(-1e20, 1e20) as f32;
                    let owner = &mut owners[cell];
                    if owner.count == 0 {
                        owner.first = at as u32;
                    }
                    // Of two, the gradient nearer the centre is kept, since only that needs its digits.
                    if owner.count == 0 || gradient.abs() < cells.gradients[cell].abs() {
                        (cells.gradients[cell], owner.linear) = (gradient, variable.linear);
                    }
                    owner.count += 1;
                }
            }
            (first_place, first_variable) = (first_place + count, end);
        }
        let mut smo = Self {
            variables: level.variables,
            segments: level.segments,
            profile: gram.profile,
            scratch: Scratch::new(gram),
            cells,
            owners,
            unit,
        };
        (0..smo.owners.len()).for_each(|cell| smo.mark(cell));
        Ok(smo)
    }

    /// The variables of a cell that are next to rise and to fall.
    fn movers(&self, cell: usize) -> [Option<usize>; 2] {
        let Owners { first, count, .. } = self.owners[cell];
        // A row's variable above zero comes first, and has the greater `q`.
        let mut own = first as usize..(first + count) as usize;
        [
            own.clone().rfind(|&at| self.variables[at].can_rise()),
            own.find(|&at| self.variables[at].can_fall()),
        ]
    }

    fn mark(&mut self, cell: usize) {
        let offset = |at: usize| {
            ((self.variables[at].linear - self.owners[cell].linear) / self.unit).clamp(-1e20, 1e20)
                as f32
        };
        let [riser, faller] = self.movers(cell);
        self.cells.rising[cell] = riser.map_or(BARRED, offset);
        self.cells.falling[cell] = faller.map_or(-BARRED, offset);
    }

    fn row_of(&self, cell: usize) -> u32 {
        self.variables[self.owners[cell].first as usize].row
    }

    /// Takes up to `most` steps. Returns their number, and whether the gap fell to `aim`.
    pub(super) fn improve(&mut self, aim: f64, most: u64) -> (u64, bool) {
        let aim = (aim / self.unit) as f32;
        let mut worst = self.cells.worst();
        for steps in 0..most {
            if worst.gap <= aim {
                return (steps, true);
            }
            let Some(next) = self.step(worst) else { return (steps, false) };
            worst = next;
        }
        (most, worst.gap <= aim)
    }

    /// Moves weight to the worst riser from its best partner.
    fn step(&mut self, worst: Violation) -> Option<Violation> {
        let riser = worst.riser;
        let up_row = self.row_of(riser);
        self.need(&[up_row], worst);
        let faller = self.cells.partner(worst, rows(self.segments, up_row))?;
        let ([Some(up), _], [_, Some(down)]) = (self.movers(riser), self.movers(faller)) else {
            return None;
        };
        let down_row = self.row_of(faller);
        self.need(&[down_row, up_row], worst);

        let both = [rows(self.segments, up_row), rows(self.segments, down_row)];
        let value = |row: usize, cell: usize| f64::from(self.cells.value(both[row], cell));
        let damping = if self.profile.linear {
            [value(0, riser), value(1, faller)].map(|it| DAMPING * it)
        } else {
            [0.0; 2]
        };
        let curvature = (value(0, riser) - value(1, riser))
            + (value(1, faller) - value(0, faller))
            + damping[0]
            + damping[1];
        let slope = f64::from(self.cells.slope(riser, faller)) * self.unit;
        let (rising, falling) = (self.variables[up], self.variables[down]);
        let (headroom, footroom) = (rising.high - rising.value, falling.value - falling.low);
        let length = (slope / curvature.max(MIN_CURVATURE.into())).min(headroom).min(footroom);
        if !(slope > 0.0 && length > 0.0) {
            return None;
        }
        // A variable that comes within rounding of its bound is put on it exactly.
        let reach = length * (1.0 + 1e-12);
        self.variables[up].value =
            if reach >= headroom { rising.high } else { rising.value + length };
        self.variables[down].value =
            if reach >= footroom { falling.low } else { falling.value - length };
        self.mark(riser);
        self.mark(faller);

        let length = length / self.unit;
        self.cells.gradients[riser] += (length * damping[0]) as f32;
        self.cells.gradients[faller] -= (length * damping[1]) as f32;
        Some(
            self.cells.update(
                [rows(self.segments, up_row), rows(self.segments, down_row)],
                length as f32,
            ),
        )
    }

    /// Has these rows cached in every segment.
    fn need(&mut self, needed: &[u32], worst: Violation) {
        let held = self.segments.iter_mut().fold(true, |all, segment| segment.hold(needed) & all);
        if !held {
            let ahead = (self.profile.least_batch_rows > 1)
                .then(|| self.with_likely_rows(needed[0], worst));
            let wanted = ahead.as_deref().unwrap_or(&needed[..1]);
            self.segments.iter_mut().for_each(|segment| segment.fetch(wanted, &mut self.scratch));
        }
    }

    /// `row`, then rows that are not cached and will likely be needed soon, since a batch costs far
    /// less than its rows one by one.
    fn with_likely_rows(&self, row: u32, worst: Violation) -> Vec<u32> {
        let mut wanted = vec![row];
        let count = self.profile.least_batch_rows;
        let mut violators = self.cells.violators(worst);
        let missing = |row| self.segments.iter().any(|segment| segment.cached(row).is_none());
        violators.retain(|&(_, cell)| missing(self.row_of(cell as usize)));
        if count < violators.len() {
            violators.select_nth_unstable(count);
            violators.truncate(count);
        }
        for row in violators.into_iter().map(|(_, cell)| self.row_of(cell as usize)) {
            if wanted.len() < count && !wanted.contains(&row) {
                wanted.push(row);
            }
        }
        wanted
    }
}

/// The cached values of `row` in each of the one or two segments.
fn rows<'s, E: Engine>(segments: &'s [Segment<'_, E>], row: u32) -> [&'s [f32]; 2] {
    [0, 1].map(|index| {
        segments.get(index).map_or(&[][..], |segment| segment.cached(row).expect("the row is held"))
    })
}
