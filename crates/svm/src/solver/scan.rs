//! The passes of an SMO step over all gradients, in vectors.

use std::ops::Range;

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{load, store};
use faultwise_math::vectorized;

/// Added to the gradient of a cell that cannot move one way, to take it out of a search.
pub(super) const BARRED: f32 = 1e30;
/// Stands in for a curvature that is not positive.
pub(super) const MIN_CURVATURE: f32 = 1e-12;
/// A search keeps the number of each vector in these bits of the values that it compares.
const STAMP_BITS: u32 = 0x7FF;
/// The most members of a segment whose vectors can be numbered so, however narrow they are.
pub(super) const MAX_MEMBERS: usize = 4 * (STAMP_BITS as usize + 1);

/// One row of the kernel matrix, by segment.
pub(super) type KernelRow<'a> = [&'a [f32]; 2];

/// The cells of one group for all members of one segment, and padding.
#[derive(Clone, Debug)]
struct Span {
    cells: Range<usize>,
    segment: usize,
    group: usize,
}

/// A cell for each row in each group that the row's segment has.
#[derive(Debug, Default)]
pub(super) struct Cells {
    spans: Vec<Span>,
    pub(super) gradients: Vec<f32>,
    /// What is added to a gradient to give the slope of rising, and of falling.
    pub(super) rising: Vec<f32>,
    pub(super) falling: Vec<f32>,
    diagonal: Vec<f32>,
}

/// The worst violation, which lies within one group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Violation {
    group: usize,
    /// The cell that should rise most.
    pub(super) riser: usize,
    pub(super) gap: f32,
}

impl Cells {
    pub(super) fn add_span(&mut self, segment: usize, group: u8, diagonal: &[f32], length: usize) {
        assert!(length <= MAX_MEMBERS, "SMO is for small levels");
        let cells = self.gradients.len()..self.gradients.len() + length;
        self.diagonal.extend(diagonal);
        for buffer in [&mut self.gradients, &mut self.rising, &mut self.falling, &mut self.diagonal]
        {
            buffer.resize(cells.end, 0.0);
        }
        self.spans.push(Span { cells, segment, group: group.into() });
    }

    pub(super) fn value(&self, row: KernelRow<'_>, cell: usize) -> f32 {
        let span = self.spans.iter().find(|span| cell < span.cells.end).expect("the cell exists");
        row[span.segment][cell - span.cells.start]
    }

    /// What is gained at first by moving weight from `faller` to `riser`.
    pub(super) fn slope(&self, riser: usize, faller: usize) -> f32 {
        (self.gradients[faller] + self.falling[faller])
            - (self.gradients[riser] + self.rising[riser])
    }

    /// The cells in the outer thirds of the worst violation, each behind a key that is least for the
    /// farthest out.
    pub(super) fn violators(&self, worst: Violation) -> Vec<(u32, u32)> {
        let middle = self.gradients[worst.riser] + self.rising[worst.riser] + worst.gap / 2.0;
        let (mut found, mut count) = (vec![(0, 0); self.gradients.len() + 1], 0);
        for cell in self
            .spans
            .iter()
            .filter(|span| span.group == worst.group)
            .flat_map(|span| span.cells.clone())
        {
            let offset = self.gradients[cell] - middle;
            let distance = (offset + self.falling[cell]).max(-(offset + self.rising[cell]));
            found[count] = (!distance.to_bits(), cell as u32);
            count += usize::from(distance > worst.gap / 6.0);
        }
        found.truncate(count);
        found
    }

    pub(super) fn worst(&mut self) -> Violation {
        let zeros = vec![0.0; self.gradients.len()];
        self.update([[&zeros; 2].map(|row| &row[..]); 2], 0.0)
    }

    /// Adds `length` times the first row less the second to the gradients, and finds the worst
    /// violation in the same pass.
    pub(super) fn update(&mut self, rows: [KernelRow<'_>; 2], length: f32) -> Violation {
        let (mut lowest, mut highest) = ([(BARRED, 0); 2], [-BARRED; 2]);
        vectorized!(simd => for index in 0..self.spans.len() {
            let (low, high) = self.update_span(simd, index, rows, length);
            let group = self.spans[index].group;
            lowest[group] = if low.0 < lowest[group].0 { low } else { lowest[group] };
            highest[group] = highest[group].max(high);
        });
        let group = usize::from(highest[1] - lowest[1].0 > highest[0] - lowest[0].0);
        Violation { group, riser: lowest[group].1, gap: highest[group] - lowest[group].0 }
    }

    #[inline(always)]
    fn update_span<S: Simd>(
        &mut self,
        simd: S,
        span: usize,
        [up, down]: [KernelRow<'_>; 2],
        length: f32,
    ) -> ((f32, usize), f32) {
        let (Span { cells, segment, .. }, width) = (&self.spans[span], S::f32s::LEN);
        let (mut lowest, mut stamps) = (S::f32s::splat(simd, BARRED), Stamps::new(simd));
        let mut highest = -lowest;
        let rows = up[*segment][..cells.len()]
            .chunks_exact(width)
            .zip(down[*segment][..cells.len()].chunks_exact(width));
        let offsets = self.rising[cells.clone()]
            .chunks_exact(width)
            .zip(self.falling[cells.clone()].chunks_exact(width));
        let gradients = self.gradients[cells.clone()].chunks_exact_mut(width);
        for ((gradients, (up, down)), (rising, falling)) in gradients.zip(rows).zip(offsets) {
            let gradient =
                (load(simd, up) - load(simd, down)).mul_add(length, load(simd, gradients));
            store::<f32, S>(gradient, gradients);
            lowest = lowest.min(stamps.stamp(gradient + load(simd, rising)));
            highest = highest.max(gradient + load(simd, falling));
        }
        let least = lowest.reduce_min();
        ((least, locate::<S>(lowest, least, cells)), highest.reduce_max())
    }

    /// The cell whose fall gains most together with the rise of the worst, which has the `row`.
    pub(super) fn partner(&self, worst: Violation, row: KernelRow<'_>) -> Option<usize> {
        let mut best = (0.0, None);
        vectorized!(simd => for span in &self.spans {
            if span.group == worst.group {
                let (gain, cell) = self.partner_in(simd, span, worst.riser, row);
                best = if gain > best.0 { (gain, Some(cell)) } else { best };
            }
        });
        best.1
    }

    #[inline(always)]
    fn partner_in<S: Simd>(
        &self,
        simd: S,
        Span { cells, segment, .. }: &Span,
        riser: usize,
        row: KernelRow<'_>,
    ) -> (f32, usize) {
        let (lowest, own, width) =
            (self.gradients[riser] + self.rising[riser], self.diagonal[riser], S::f32s::LEN);
        let (mut best, mut stamps) = (S::f32s::splat(simd, 0.0), Stamps::new(simd));
        let slopes = self.gradients[cells.clone()]
            .chunks_exact(width)
            .zip(self.falling[cells.clone()].chunks_exact(width));
        let values = self.diagonal[cells.clone()]
            .chunks_exact(width)
            .zip(row[*segment][..cells.len()].chunks_exact(width));
        for ((gradient, falling), (diagonal, shared)) in slopes.zip(values) {
            let slope = (load(simd, gradient) + load(simd, falling) - lowest).max(0.0);
            let curvature = load(simd, shared).mul_add(-2.0, load(simd, diagonal) + own);
            best = best.max(stamps.stamp(slope * slope / curvature.max(MIN_CURVATURE)));
        }
        let gain = best.reduce_max();
        (gain, locate::<S>(best, gain, cells))
    }
}

/// Numbers one vector after another.
struct Stamps<S: Simd>(S::u32s);

impl<S: Simd> Stamps<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self(S::u32s::splat(simd, 0))
    }

    #[inline(always)]
    fn stamp(&mut self, values: S::f32s) -> S::f32s {
        let stamped = S::f32s::from_bits(values.to_bits() & !STAMP_BITS | self.0);
        self.0 += 1;
        stamped
    }
}

/// The cell that the stamped `value`, which is one of the `lanes`, came from.
#[inline(always)]
fn locate<S: Simd>(lanes: S::f32s, value: f32, cells: &Range<usize>) -> usize {
    let lane = lanes.simd_eq(value).to_bitmask().trailing_zeros() as usize;
    let vector = (value.to_bits() & STAMP_BITS) as usize;
    (cells.start + vector * S::f32s::LEN + lane).min(cells.end - 1)
}
