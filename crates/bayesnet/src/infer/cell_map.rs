//! Maps each cell of a bucket to the matching cell of a table over some of its variables.
//!
//! A *bucket* is a multidimensional array with an axis for each of its variables. Its *fastest*
//! axis is the one whose cells are adjacent in memory. The bucket is cut into equal blocks along
//! its fastest axes. The map stores where each block starts in the table, and one pattern of
//! offsets within a block, which all blocks share. That takes far less memory than an offset for
//! every cell.

use std::ops::Range;

/// A scattered block has at least this many cells, if the bucket is large enough.
const MIN_SCATTERED_BLOCK: usize = 64;
/// A repeated or contiguous block must have this many cells to be worth its own loop.
const MIN_CONTIGUOUS_BLOCK: usize = 8;

/// An axis of a bucket.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub size: usize,
    /// The distance between the axis's cells in the table, or 0 if the table lacks this axis.
    pub stride: usize,
}

/// How the cells of a block map to the table.
#[derive(Clone, Debug)]
enum Block {
    /// All cells map to the same table cell.
    Repeated,
    /// Consecutive cells map to consecutive table cells.
    Contiguous,
    /// The cells map through this range of the plan's offsets.
    Scattered(Range<usize>),
}

/// A mapping from the cells of a bucket to the cells of a table.
#[derive(Clone, Debug)]
pub(super) struct CellMap {
    /// The number of cells in a block.
    length: usize,
    block: Block,
    /// The range of the plan's offsets that says where each block starts in the table.
    starts: Range<usize>,
}

/// Appends the offsets of all cells along `axes`, which are fastest first, and returns their range.
fn list_offsets(axes: &[Axis], offsets: &mut Vec<u32>) -> Range<usize> {
    let first = offsets.len();
    offsets.resize(first + axes.iter().map(|axis| axis.size).product::<usize>(), 0);
    let mut length = 1;
    for &Axis { size, stride } in axes {
        let (done, rest) = offsets[first..].split_at_mut(length);
        for (state, copy) in (1..size).zip(rest.chunks_exact_mut(length)) {
            for (new, old) in copy.iter_mut().zip(&*done) {
                *new = old + (state * stride) as u32;
            }
        }
        length *= size;
    }
    first..offsets.len()
}

impl CellMap {
    /// Builds the map, and appends its offsets to `offsets`. `axes` must be fastest first.
    pub(super) fn new(axes: &mut Vec<Axis>, offsets: &mut Vec<u32>) -> Self {
        // Adjacent axes that are also adjacent in the table merge into one.
        axes.dedup_by(|slower, faster| {
            let continues = slower.stride == faster.size * faster.stride;
            if continues {
                faster.size *= slower.size;
            }
            continues
        });
        let Axis { size, stride } = axes.first().copied().unwrap_or(Axis { size: 1, stride: 0 });
        if stride <= 1 && (size >= MIN_CONTIGUOUS_BLOCK || axes.len() <= 1) {
            let block = if stride == 0 { Block::Repeated } else { Block::Contiguous };
            return Self {
                length: size,
                block,
                starts: list_offsets(axes.get(1..).unwrap_or(&[]), offsets),
            };
        }
        let mut inner = 0;
        let mut length = 1;
        while length < MIN_SCATTERED_BLOCK
            && let Some(&Axis { size, stride }) = axes.get(inner)
        {
            // A long axis is split in two, so that the block does not grow far beyond
            // `MIN_SCATTERED_BLOCK` cells.
            let part = (MIN_SCATTERED_BLOCK.div_ceil(length)..=MIN_SCATTERED_BLOCK)
                .find(|&part| part < size && size.is_multiple_of(part));
            if let Some(part) = part {
                axes[inner].size = part;
                axes.insert(inner + 1, Axis { size: size / part, stride: stride * part });
            }
            length *= axes[inner].size;
            inner += 1;
        }
        let block = Block::Scattered(list_offsets(&axes[..inner], offsets));
        Self { length, block, starts: list_offsets(&axes[inner..], offsets) }
    }

    /// Calls `update` for each cell of `bucket`, with the value of its cell in `table`.
    #[inline(always)]
    pub(super) fn combine(
        &self,
        offsets: &[u32],
        bucket: &mut [f64],
        table: &[f64],
        update: impl Fn(&mut f64, f64),
    ) {
        let blocks = bucket.chunks_exact_mut(self.length).zip(&offsets[self.starts.clone()]);
        match &self.block {
            Block::Repeated => {
                for (block, &start) in blocks {
                    let value = table[start as usize];
                    for cell in block.iter_mut() {
                        update(cell, value);
                    }
                }
            }
            Block::Contiguous => {
                for (block, &start) in blocks {
                    for (cell, &value) in block.iter_mut().zip(&table[start as usize..]) {
                        update(cell, value);
                    }
                }
            }
            Block::Scattered(within) => {
                for (block, &start) in blocks {
                    let table = &table[start as usize..];
                    for (cell, &offset) in block.iter_mut().zip(&offsets[within.clone()]) {
                        update(cell, table[offset as usize]);
                    }
                }
            }
        }
    }

    /// Adds each cell of `bucket`, times `weight`, to its cell of `table`.
    #[inline(always)]
    pub(super) fn marginalize_into(
        &self,
        offsets: &[u32],
        bucket: &[f64],
        weight: f64,
        table: &mut [f64],
    ) {
        let blocks = bucket.chunks_exact(self.length).zip(&offsets[self.starts.clone()]);
        match &self.block {
            Block::Repeated => {
                for (block, &start) in blocks {
                    table[start as usize] += weight * sum(block);
                }
            }
            Block::Contiguous => {
                for (block, &start) in blocks {
                    let cells = table[start as usize..].iter_mut().zip(block);
                    for (total, cell) in cells {
                        *total += weight * cell;
                    }
                }
            }
            Block::Scattered(within) => {
                for (block, &start) in blocks {
                    let table = &mut table[start as usize..];
                    for (cell, &offset) in block.iter().zip(&offsets[within.clone()]) {
                        table[offset as usize] += weight * cell;
                    }
                }
            }
        }
    }
}

/// Sums with eight independent accumulators, which hides the latency of the additions.
#[inline(always)]
pub(super) fn sum(cells: &[f64]) -> f64 {
    let (blocks, rest) = cells.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for block in blocks {
        for (lane, cell) in lanes.iter_mut().zip(block) {
            *lane += cell;
        }
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    rest.iter().fold(((a + e) + (b + f)) + ((c + g) + (d + h)), |total, cell| total + cell)
}
