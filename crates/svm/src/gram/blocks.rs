//! The training rows that the columns of a kernel matrix belong to, copied into *blocks*: a few
//! hundred rows at a time, in the layout that the kernel engine computes with. A block is built
//! when it is first needed, and kept if memory allows.

use std::cell::OnceCell;

use rayon::prelude::*;

use super::tile::Tile;
use super::{Gram, KernelEngine, ROW_LOAD_COST};

/// The blocks of one [`Segment`](super::Segment).
pub(super) struct Blocks<'a, E: KernelEngine> {
    gram: &'a Gram<'a, E>,
    /// The training rows in the blocks, in order.
    pub(super) members: Vec<u32>,
    /// The number of rows in each block but the last.
    pub(super) block_rows: usize,
    /// Each block, if it has been built and kept.
    stored: Vec<Option<E::Block>>,
    /// How many blocks fit in memory. The others are built again each time they are used.
    max_stored: usize,
}

/// Work on one block. It receives a scratch tile, a function that returns the block (building it if
/// necessary), the number of rows in the block, and the block's own part of the caller's data.
type BlockTask<'w, E, Part> = dyn for<'b> Fn(&mut Tile<E>, &dyn Fn() -> &'b <E as KernelEngine>::Block, usize, Part)
    + Sync
    + 'w;

impl<'a, E: KernelEngine> Blocks<'a, E> {
    /// Divides `members` into blocks, of which as many are stored as fit in `max_bytes`.
    pub(super) fn new(gram: &'a Gram<'a, E>, members: Vec<u32>, max_bytes: usize) -> Self {
        let block_rows = gram.profile.block_rows;
        let count = members.len().div_ceil(block_rows);
        let max_rows = max_bytes / gram.profile.bytes_per_block_row;
        let max_stored = if max_rows >= members.len() { count } else { max_rows / block_rows };
        let stored = (0..count).map(|_| None).collect();
        Self { gram, members, block_rows, stored, max_stored }
    }

    pub(super) fn count(&self) -> usize {
        self.stored.len()
    }

    /// The memory that the blocks take when as many as possible are stored.
    pub(super) fn max_bytes(&self) -> usize {
        self.bytes_of(self.max_stored)
    }

    pub(super) fn bytes_in_use(&self) -> usize {
        self.bytes_of(self.stored.iter().flatten().count())
    }

    fn bytes_of(&self, blocks: usize) -> usize {
        self.members.len().min(blocks * self.block_rows) * self.gram.profile.bytes_per_block_row
    }

    /// Frees all stored blocks.
    pub(super) fn clear(&mut self) {
        self.stored.fill_with(|| None);
    }

    /// Returns each block with its number of rows, or `None` if they do not all fit in memory.
    pub(super) fn all(&mut self) -> Option<impl Iterator<Item = (&E::Block, usize)>> {
        if self.max_stored < self.stored.len() {
            return None;
        }
        let gram = self.gram;
        if self.stored.iter().any(Option::is_none) {
            self.stored
                .par_iter_mut()
                .zip(self.members.par_chunks(self.block_rows))
                .with_min_len(gram.min_tasks_per_thread(ROW_LOAD_COST * self.block_rows))
                .for_each(|(block, members)| {
                    block.get_or_insert_with(|| gram.engine.make_block(gram.targets, members));
                });
        }
        let sizes = self.members.chunks(self.block_rows).map(<[u32]>::len);
        Some(self.stored.iter().flatten().zip(sizes))
    }

    /// Runs `task` on each block, with that block's element of `parts`, in parallel if that pays.
    ///
    /// The task gets a tile of `tile_rows` rows. For each block it should cost about as much as
    /// computing `cost_in_rows` rows of a tile.
    pub(super) fn for_each_block<Part: Send>(
        &mut self,
        tile_rows: usize,
        cost_in_rows: usize,
        parts: Vec<Part>,
        task: &BlockTask<'_, E, Part>,
    ) {
        let Self { gram, block_rows, max_stored, .. } = *self;
        let new_tile = || Tile::new(tile_rows, block_rows.min(self.members.len()));
        self.stored
            .par_iter_mut()
            .zip(self.members.par_chunks(block_rows))
            .zip(parts)
            .enumerate()
            .with_min_len(gram.min_tasks_per_thread(cost_in_rows * block_rows))
            .for_each_init(new_tile, |tile, (index, ((stored, members), part))| {
                let block = stored.take().map_or_else(OnceCell::new, OnceCell::from);
                let get_block =
                    || block.get_or_init(|| gram.engine.make_block(gram.targets, members));
                task(tile, &get_block, members.len(), part);
                if index < max_stored {
                    *stored = block.into_inner();
                }
            });
    }
}
