//! Walking a bucket together with a table over some of its variables.

use std::ops::Range;

/// The fastest axes of a bucket are walked through a list of at least this many offsets.
const BLOCK: usize = 64;
/// A stretch of this many cells is worth a loop of its own.
const STRETCH: usize = 8;

/// How a block of the bucket lies in the table.
#[derive(Clone, Debug)]
enum Block {
    /// All its cells meet the same one.
    Repeated,
    /// Cell for cell.
    Straight,
    /// By a list of offsets.
    Scattered(Range<usize>),
}

/// For each cell of a bucket, a cell of a table.
#[derive(Clone, Debug)]
pub(super) struct Map {
    length: usize,
    block: Block,
    /// Where each block starts in the table.
    starts: Range<usize>,
}

/// Lists the offsets of all cells along `axes`, which are `(size, stride)` from the fastest.
fn enumerate(axes: &[(usize, usize)], offsets: &mut Vec<u32>) -> Range<usize> {
    let first = offsets.len();
    offsets.resize(first + axes.iter().map(|axis| axis.0).product::<usize>(), 0);
    let mut length = 1;
    for &(size, stride) in axes {
        let (done, rest) = offsets[first..].split_at_mut(length);
        for (state, copy) in (1..size).zip(rest.chunks_exact_mut(length)) {
            copy.iter_mut().zip(&*done).for_each(|(new, old)| *new = old + (state * stride) as u32);
        }
        length *= size;
    }
    first..offsets.len()
}

impl Map {
    /// `axes` are the bucket's, from the fastest: each one's size, and its stride in the table or 0.
    /// The lists go into `offsets`.
    pub(super) fn new(axes: &mut Vec<(usize, usize)>, offsets: &mut Vec<u32>) -> Self {
        axes.dedup_by(|slower, faster| {
            let continues = slower.1 == faster.0 * faster.1;
            faster.0 *= if continues { slower.0 } else { 1 };
            continues
        });
        let (size, stride) = axes.first().copied().unwrap_or((1, 0));
        if stride <= 1 && (size >= STRETCH || axes.len() <= 1) {
            let block = if stride == 0 { Block::Repeated } else { Block::Straight };
            return Self {
                length: size,
                block,
                starts: enumerate(axes.get(1..).unwrap_or(&[]), offsets),
            };
        }
        let (mut inner, mut length) = (0, 1);
        while let Some(&(size, stride)) = axes.get(inner).filter(|_| length < BLOCK) {
            // Only part of a long axis is needed.
            let part = (BLOCK.div_ceil(length)..=BLOCK)
                .find(|&part| part < size && size.is_multiple_of(part));
            if let Some(part) = part {
                axes[inner].0 = part;
                axes.insert(inner + 1, (size / part, stride * part));
            }
            length *= axes[inner].0;
            inner += 1;
        }
        let block = Block::Scattered(enumerate(&axes[..inner], offsets));
        Self { length, block, starts: enumerate(&axes[inner..], offsets) }
    }

    /// Updates each cell of `bucket` by its cell of `table`.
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
                    block.iter_mut().for_each(|cell| update(cell, value));
                }
            }
            Block::Straight => {
                for (block, &start) in blocks {
                    block
                        .iter_mut()
                        .zip(&table[start as usize..])
                        .for_each(|(cell, &v)| update(cell, v));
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
    pub(super) fn add_up(&self, offsets: &[u32], bucket: &[f64], weight: f64, table: &mut [f64]) {
        let blocks = bucket.chunks_exact(self.length).zip(&offsets[self.starts.clone()]);
        match &self.block {
            Block::Repeated => {
                for (block, &start) in blocks {
                    table[start as usize] += weight * sum(block);
                }
            }
            Block::Straight => {
                for (block, &start) in blocks {
                    let cells = table[start as usize..].iter_mut().zip(block);
                    cells.for_each(|(total, cell)| *total += weight * cell);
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

/// A sum in several lanes, so that additions need not wait for each other.
#[inline(always)]
pub(super) fn sum(cells: &[f64]) -> f64 {
    let (blocks, rest) = cells.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for block in blocks {
        lanes.iter_mut().zip(block).for_each(|(lane, cell)| *lane += cell);
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    rest.iter().fold(((a + e) + (b + f)) + ((c + g) + (d + h)), |total, cell| total + cell)
}
