//! The target rows of a segment, made ready a block at a time.

use std::cell::OnceCell;

use rayon::prelude::*;

use super::tile::Tile;
use super::{Engine, Gram, ROW_READING};

pub(super) struct Blocks<'a, E: Engine> {
    gram: &'a Gram<'a, E>,
    pub(super) members: Vec<u32>,
    /// The members in each block but the last.
    pub(super) width: usize,
    ready: Vec<Option<E::Block>>,
    /// How many blocks are kept. The others are made anew each time.
    kept: usize,
}

/// Takes a tile, a function that gives the block, the block's width, and its part of the job.
type Work<'w, E, Part> =
    dyn for<'b> Fn(&mut Tile<E>, &dyn Fn() -> &'b <E as Engine>::Block, usize, Part) + Sync + 'w;

impl<'a, E: Engine> Blocks<'a, E> {
    /// The blocks of `members`, of which it keeps as many as `bytes` hold.
    pub(super) fn new(gram: &'a Gram<'a, E>, members: Vec<u32>, bytes: usize) -> Self {
        let width = gram.profile.block_rows;
        let count = members.len().div_ceil(width);
        let rows = bytes / gram.profile.row_bytes;
        let kept = if rows >= members.len() { count } else { rows / width };
        Self { gram, members, width, ready: (0..count).map(|_| None).collect(), kept }
    }

    pub(super) fn count(&self) -> usize {
        self.ready.len()
    }

    pub(super) fn most_bytes(&self) -> usize {
        self.bytes_of(self.kept)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes_of(self.ready.iter().flatten().count())
    }

    fn bytes_of(&self, blocks: usize) -> usize {
        self.members.len().min(blocks * self.width) * self.gram.profile.row_bytes
    }

    pub(super) fn release(&mut self) {
        self.ready.fill_with(|| None);
    }

    /// Each block with its width, if they are all kept.
    pub(super) fn all(&mut self) -> Option<impl Iterator<Item = (&E::Block, usize)>> {
        if self.kept < self.ready.len() {
            return None;
        }
        let gram = self.gram;
        if self.ready.iter().any(Option::is_none) {
            let blocks = self.ready.par_iter_mut().zip(self.members.par_chunks(self.width));
            blocks.with_min_len(gram.least_tasks(ROW_READING * self.width)).for_each(
                |(block, members)| {
                    block.get_or_insert_with(|| gram.engine.block(gram.targets, members));
                },
            );
        }
        Some(self.ready.iter().flatten().zip(self.members.chunks(self.width).map(<[u32]>::len)))
    }

    /// Runs `work` on each block, in parallel if that pays. It needs tiles of `height` rows, and costs
    /// about as much as `rows` of them.
    pub(super) fn each<Part: Send>(
        &mut self,
        height: usize,
        rows: usize,
        parts: Vec<Part>,
        work: &Work<'_, E, Part>,
    ) {
        let Self { gram, width, kept, .. } = *self;
        let tile = || Tile::new(height, width.min(self.members.len()));
        let tasks =
            self.ready.par_iter_mut().zip(self.members.par_chunks(width)).zip(parts).enumerate();
        tasks.with_min_len(gram.least_tasks(rows * width)).for_each_init(
            tile,
            |tile, (index, ((ready, members), part))| {
                let block = ready.take().map_or_else(OnceCell::new, OnceCell::from);
                work(
                    tile,
                    &|| block.get_or_init(|| gram.engine.block(gram.targets, members)),
                    members.len(),
                    part,
                );
                *ready = block.into_inner().filter(|_| index < kept);
            },
        );
    }
}
