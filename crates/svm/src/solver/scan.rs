//! The two SIMD passes of a step of sequential minimal optimization (SMO). The first updates the
//! gradients and finds the variable that violates the optimality conditions most. The second finds
//! its best partner, by the second-order rule of Fan, Chen and Lin (2005).
//!
//! - A *group* is a set of dual variables whose sum must stay constant. There are one or two.
//! - A *segment* holds the columns of the kernel matrix for some training rows, which are called
//!   its *members*. There are one or two, such as one for each class.
//! - A *cell* is the slot for the gradient of one member in one group. In epsilon-SVR two variables
//!   share a cell, because their gradients differ only by a constant.
//! - A *span* is the consecutive cells of one group for all members of one segment. It lines up
//!   with the segment's cached kernel rows, so that both can be read with the same index.
//! - *Up* refers to a variable that can increase, and *down* to one that can decrease.
//!
//! Both passes need the position of a minimum or maximum. To find it without a second pass, they
//! overwrite the low bits of each value with the index of its SIMD vector (see [`IndexTagger`]).

use std::ops::Range;

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{load, store};
use faultwise_math::vectorized;

/// The offset that excludes a cell from a search, because its variable is at its bound.
pub(super) const EXCLUDED: f32 = 1e30;
/// This replaces a curvature that is not positive.
pub(super) const MIN_CURVATURE: f32 = 1e-12;
/// The bits of a value that hold the index of its SIMD vector during a search.
const INDEX_MASK: u32 = 0x7FF;
/// The longest span whose vectors can be indexed, even with only four lanes in a vector.
pub(super) const MAX_SPAN_LENGTH: usize = 4 * (INDEX_MASK as usize + 1);

/// One row of the kernel matrix, as a slice for each segment.
pub(super) type KernelRow<'a> = [&'a [f32]; 2];

/// The cells of one group for all members of one segment, including padding.
#[derive(Clone, Debug)]
struct Span {
    cells: Range<usize>,
    segment: usize,
    group: usize,
}

/// The single-precision gradients that SMO works on. Each vector has one entry per cell.
#[derive(Debug, Default)]
pub(super) struct Cells {
    spans: Vec<Span>,
    pub(super) gradients: Vec<f32>,
    /// Added to a cell's gradient, this gives the gradient of its variable that would increase
    /// next. It is [`EXCLUDED`] if none can increase.
    pub(super) up_offsets: Vec<f32>,
    /// Added to a cell's gradient, this gives the gradient of its variable that would decrease
    /// next. It is `-EXCLUDED` if none can decrease.
    pub(super) down_offsets: Vec<f32>,
    /// The kernel value of each cell's training row with itself.
    diagonal: Vec<f32>,
}

/// The largest violation of the optimality conditions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Violation {
    group: usize,
    /// The cell with the smallest gradient among those that can increase.
    pub(super) up_cell: usize,
    /// The largest gradient that can decrease, minus the smallest that can increase. It is at most
    /// 0 at the optimum.
    pub(super) gap: f32,
}

/// The extreme gradients of a span or a group.
#[derive(Clone, Copy)]
struct Extremes {
    /// The smallest gradient among the cells that can increase, and its cell.
    min_up: f32,
    up_cell: usize,
    /// The largest gradient among the cells that can decrease.
    max_down: f32,
}

impl Extremes {
    /// How far the optimality conditions are violated. See [`Violation::gap`].
    fn gap(self) -> f32 {
        self.max_down - self.min_up
    }
}

impl Cells {
    /// Appends a span of `length` zeroed cells, whose members have this kernel `diagonal`.
    pub(super) fn add_span(&mut self, segment: usize, group: u8, diagonal: &[f32], length: usize) {
        assert!(length <= MAX_SPAN_LENGTH, "SMO is only for small subproblems");
        let cells = self.gradients.len()..self.gradients.len() + length;
        self.diagonal.extend(diagonal);
        self.diagonal.resize(cells.end, 0.0);
        self.gradients.resize(cells.end, 0.0);
        self.up_offsets.resize(cells.end, 0.0);
        self.down_offsets.resize(cells.end, 0.0);
        self.spans.push(Span { cells, segment, group: group.into() });
    }

    /// The entry of a kernel `row` that belongs to `cell`.
    pub(super) fn kernel_value(&self, row: KernelRow<'_>, cell: usize) -> f32 {
        let span = self.spans.iter().find(|span| cell < span.cells.end).expect("the cell exists");
        row[span.segment][cell - span.cells.start]
    }

    /// The rate at which the objective falls when `up_cell` increases and `down_cell` decreases.
    pub(super) fn slope(&self, up_cell: usize, down_cell: usize) -> f32 {
        (self.gradients[down_cell] + self.down_offsets[down_cell])
            - (self.gradients[up_cell] + self.up_offsets[up_cell])
    }

    /// Returns `(key, cell)` for each cell whose gradient lies in the outer thirds of the `worst`
    /// violation. The cells that lie farthest out have the smallest keys.
    pub(super) fn violators(&self, worst: Violation) -> Vec<(u32, u32)> {
        let middle =
            self.gradients[worst.up_cell] + self.up_offsets[worst.up_cell] + worst.gap / 2.0;
        let mut found = vec![(0, 0); self.gradients.len() + 1];
        let mut count = 0;
        for span in self.spans.iter().filter(|span| span.group == worst.group) {
            for cell in span.cells.clone() {
                let centred = self.gradients[cell] - middle;
                let distance =
                    (centred + self.down_offsets[cell]).max(-(centred + self.up_offsets[cell]));
                // The cell is always written and only sometimes counted, which avoids a branch.
                found[count] = (!distance.to_bits(), cell as u32);
                count += usize::from(distance > worst.gap / 6.0);
            }
        }
        found.truncate(count);
        found
    }

    /// Finds the worst violation, without changing the gradients.
    pub(super) fn worst_violation(&mut self) -> Violation {
        let zeros = vec![0.0; self.gradients.len()];
        let zero_row = [&zeros[..]; 2];
        self.update([zero_row, zero_row], 0.0)
    }

    /// Adds `step_size` times the difference of two kernel rows to the gradients, and finds the
    /// worst violation in the same pass.
    pub(super) fn update(&mut self, rows: [KernelRow<'_>; 2], step_size: f32) -> Violation {
        let mut groups = [Extremes { min_up: EXCLUDED, up_cell: 0, max_down: -EXCLUDED }; 2];
        vectorized!(simd => for span in 0..self.spans.len() {
            let found = self.update_span(simd, span, rows, step_size);
            let group = &mut groups[self.spans[span].group];
            if found.min_up < group.min_up {
                group.min_up = found.min_up;
                group.up_cell = found.up_cell;
            }
            group.max_down = group.max_down.max(found.max_down);
        });
        let group = usize::from(groups[1].gap() > groups[0].gap());
        Violation { group, up_cell: groups[group].up_cell, gap: groups[group].gap() }
    }

    /// Updates the gradients of one span, and returns their extremes.
    #[inline(always)]
    fn update_span<S: Simd>(
        &mut self,
        simd: S,
        span: usize,
        [up_row, down_row]: [KernelRow<'_>; 2],
        step_size: f32,
    ) -> Extremes {
        let Span { cells, segment, .. } = &self.spans[span];
        let width = S::f32s::LEN;
        let mut tagger = IndexTagger::new(simd);
        let mut min_up = S::f32s::splat(simd, EXCLUDED);
        let mut max_down = -min_up;
        let rows = up_row[*segment][..cells.len()]
            .chunks_exact(width)
            .zip(down_row[*segment][..cells.len()].chunks_exact(width));
        let offsets = self.up_offsets[cells.clone()]
            .chunks_exact(width)
            .zip(self.down_offsets[cells.clone()].chunks_exact(width));
        let gradients = self.gradients[cells.clone()].chunks_exact_mut(width);
        for ((gradients, (up, down)), (up_offsets, down_offsets)) in
            gradients.zip(rows).zip(offsets)
        {
            let gradient =
                (load(simd, up) - load(simd, down)).mul_add(step_size, load(simd, gradients));
            store::<f32, S>(gradient, gradients);
            min_up = min_up.min(tagger.tag(gradient + load(simd, up_offsets)));
            max_down = max_down.max(gradient + load(simd, down_offsets));
        }
        let min = min_up.reduce_min();
        Extremes {
            min_up: min,
            up_cell: tagged_cell::<S>(min_up, min, cells),
            max_down: max_down.reduce_max(),
        }
    }

    /// Returns the cell whose decrease, paired with the increase of the worst violator, would lower
    /// the objective most. `up_row` is the violator's kernel row.
    pub(super) fn best_partner(&self, worst: Violation, up_row: KernelRow<'_>) -> Option<usize> {
        let mut best_gain = 0.0;
        let mut best_cell = None;
        vectorized!(simd => for span in &self.spans {
            if span.group == worst.group {
                let (gain, cell) = self.best_partner_in(simd, span, worst.up_cell, up_row);
                if gain > best_gain {
                    best_gain = gain;
                    best_cell = Some(cell);
                }
            }
        });
        best_cell
    }

    /// Returns the largest gain in one span, which is the squared slope over the curvature, and its
    /// cell.
    #[inline(always)]
    fn best_partner_in<S: Simd>(
        &self,
        simd: S,
        Span { cells, segment, .. }: &Span,
        up_cell: usize,
        up_row: KernelRow<'_>,
    ) -> (f32, usize) {
        let up_gradient = self.gradients[up_cell] + self.up_offsets[up_cell];
        let up_diagonal = self.diagonal[up_cell];
        let width = S::f32s::LEN;
        let mut tagger = IndexTagger::new(simd);
        let mut max_gain = S::f32s::splat(simd, 0.0);
        let gradients = self.gradients[cells.clone()]
            .chunks_exact(width)
            .zip(self.down_offsets[cells.clone()].chunks_exact(width));
        let kernel_values = self.diagonal[cells.clone()]
            .chunks_exact(width)
            .zip(up_row[*segment][..cells.len()].chunks_exact(width));
        for ((gradient, offset), (diagonal, kernel_value)) in gradients.zip(kernel_values) {
            let slope = (load(simd, gradient) + load(simd, offset) - up_gradient).max(0.0);
            let curvature =
                load(simd, kernel_value).mul_add(-2.0, load(simd, diagonal) + up_diagonal);
            max_gain = max_gain.max(tagger.tag(slope * slope / curvature.max(MIN_CURVATURE)));
        }
        let gain = max_gain.reduce_max();
        (gain, tagged_cell::<S>(max_gain, gain, cells))
    }
}

/// Writes 0, 1, 2 and so on into the low bits of successive SIMD vectors.
struct IndexTagger<S: Simd> {
    next_index: S::u32s,
}

impl<S: Simd> IndexTagger<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { next_index: S::u32s::splat(simd, 0) }
    }

    /// Replaces the low bits of each lane with the next index.
    #[inline(always)]
    fn tag(&mut self, values: S::f32s) -> S::f32s {
        let tagged = S::f32s::from_bits(values.to_bits() & !INDEX_MASK | self.next_index);
        self.next_index += 1;
        tagged
    }
}

/// Returns the cell that a tagged `value`, which is one of `lanes`, came from.
#[inline(always)]
fn tagged_cell<S: Simd>(lanes: S::f32s, value: f32, cells: &Range<usize>) -> usize {
    let lane = lanes.simd_eq(value).to_bitmask().trailing_zeros() as usize;
    let vector = (value.to_bits() & INDEX_MASK) as usize;
    (cells.start + vector * S::f32s::LEN + lane).min(cells.end - 1)
}
