//! The kernel matrix of a training set, of which only a bounded part is ever held.

use faultwise_math::Float;
use rayon::prelude::*;

use super::blocks::Blocks;
use super::cache::Cache;
use super::loops::add_rows;
use super::tile::Tile;
use super::{Engine, Gram, ROW_READING};

/// Cached rows are padded to a multiple of this, the lanes of the widest vector.
pub(crate) const PADDING: usize = 16;

/// A change of one row's coefficient.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub(crate) row: u32,
    pub(crate) weight: f64,
    /// Whether the row is likely to be needed again.
    pub(crate) recurring: bool,
}

/// Some columns of the kernel matrix, with a cache of rows. Each class is a segment, so that its
/// rows against itself serve every pair that it is in.
pub(crate) struct Segment<'a, E: Engine> {
    gram: &'a Gram<'a, E>,
    blocks: Blocks<'a, E>,
    cache: Cache,
    diagonal: Vec<f32>,
}

/// Room to compute one row, and the row that it is ready for.
pub(crate) struct Scratch<E: Engine> {
    row: Option<u32>,
    batch: E::Batch,
    tile: Tile<E>,
}

impl<E: Engine> Scratch<E> {
    pub(crate) fn new(gram: &Gram<'_, E>) -> Self {
        Self { row: None, batch: E::Batch::default(), tile: Tile::new(1, gram.profile.block_rows) }
    }
}

/// A row to be added to the sums, with its values if they are cached.
type Term<'t> = (Option<&'t [f32]>, f64);

impl<'a, E: Engine> Segment<'a, E> {
    /// The columns of `members`, in at most `bytes` of memory, or in the little that two rows need.
    pub(crate) fn new(gram: &'a Gram<'a, E>, members: Vec<u32>, bytes: usize) -> Self {
        let width = members.len().next_multiple_of(PADDING);
        let blocks =
            Blocks::new(gram, members, if gram.profile.linear { bytes } else { bytes / 3 * 2 });
        let capacity = (bytes - blocks.most_bytes()) / (size_of::<f32>() * width.max(1));
        Self { gram, blocks, cache: Cache::new(width, capacity.max(2)), diagonal: Vec::new() }
    }

    pub(crate) fn members(&self) -> &[u32] {
        &self.blocks.members
    }

    pub(crate) fn bytes_in_use(&self) -> usize {
        self.cache.bytes() + self.blocks.bytes()
    }

    /// Gives memory back for now, until at most `bytes` are in use.
    pub(crate) fn trim(&mut self, bytes: usize) {
        if self.blocks.bytes() > bytes {
            self.blocks.release();
        }
        self.cache.trim(bytes - self.blocks.bytes());
    }

    /// Forgets the rows that are not among the members, which have to be in rising order.
    pub(crate) fn forget_strangers(&mut self) {
        self.cache.retain(|row| self.blocks.members.binary_search(&row).is_ok());
    }

    /// Each member's value against itself, give or take rounding.
    pub(crate) fn diagonal(&mut self) -> &[f32] {
        if self.diagonal.is_empty() {
            let Gram { engine, queries, targets, .. } = *self.gram;
            self.diagonal = engine.diagonal(queries, targets, self.members());
        }
        &self.diagonal
    }

    /// The values of `row` against the members, padded with finite numbers, if it is cached.
    pub(crate) fn cached(&self, row: u32) -> Option<&[f32]> {
        self.cache.get(row)
    }

    /// Starts a new use of the cache, in which `rows` stay. Says whether they are all there.
    pub(crate) fn hold(&mut self, rows: &[u32]) -> bool {
        self.cache.tick();
        rows.iter().fold(true, |all, &row| self.cache.touch(row) & all)
    }

    /// Caches as many of these different `rows` as fit beside those that are held, from the first on.
    pub(crate) fn fetch(&mut self, rows: &[u32], scratch: &mut Scratch<E>) {
        if let &[row] = rows
            && (self.cache.touch(row) || self.fetch_one(row, scratch).is_some())
        {
            return;
        }
        let mut missing: Vec<u32> =
            rows.iter().copied().filter(|&row| !self.cache.touch(row)).collect();
        let buffers = self.cache.buffers(missing.len());
        missing.truncate(buffers.len());
        self.compute(&missing, buffers.into_iter().map(Some).collect(), &[], &mut []);
    }

    /// One cheap row is too little work to plan, to share or to allocate for.
    fn fetch_one(&mut self, row: u32, scratch: &mut Scratch<E>) -> Option<()> {
        let Gram { engine, queries, profile, .. } = *self.gram;
        let blocks = self.blocks.all()?;
        let mut buffer = self.cache.buffer()?;
        if scratch.row.replace(row) != Some(row) {
            engine.load(queries, &[row], &mut scratch.batch);
        }
        for (block, piece) in blocks.zip(buffer.chunks_mut(profile.block_rows)) {
            piece[..block.1]
                .copy_from_slice(scratch.tile.fill(engine, (&scratch.batch, 1), block).row(0));
        }
        self.cache.insert(row, buffer);
        Some(())
    }

    /// Caches the `rows` that `wider` has, whose members at `places` are those of this segment.
    pub(crate) fn adopt(&mut self, wider: &Self, places: &[u32], rows: &[u32]) {
        let known: Vec<_> =
            rows.iter().filter_map(|&row| Some((row, wider.cached(row)?))).collect();
        let mut buffers = self.cache.buffers(known.len());
        let copies = buffers.par_iter_mut().zip(&known).with_min_len(self.cache.least_rows());
        copies.for_each(|(buffer, (_, values))| {
            buffer.iter_mut().zip(places).for_each(|(cell, &place)| *cell = values[place as usize]);
        });
        for (buffer, (row, _)) in buffers.into_iter().zip(known) {
            self.cache.insert(row, buffer);
        }
    }

    /// Adds each change's row of the kernel matrix, times its weight, to the members' `sums`.
    pub(crate) fn add(&mut self, changes: &[Change], sums: &mut [f64]) {
        let gram = self.gram;
        if let Some(batch) = gram.engine.combined(gram.queries, changes) {
            return self.add_query(&batch, sums);
        }
        self.cache.tick();
        let missing: Vec<_> =
            changes.iter().filter(|change| !self.cache.touch(change.row)).collect();
        let worth_keeping = |change: &Change| change.recurring || gram.profile.is_costly();
        let mut spare =
            self.cache.buffers(missing.iter().filter(|change| worth_keeping(change)).count());
        let buffers = missing
            .iter()
            .map(|change| worth_keeping(change).then(|| spare.pop()).flatten())
            .collect();
        self.compute(
            &missing.iter().map(|change| change.row).collect::<Vec<_>>(),
            buffers,
            changes,
            sums,
        );
    }

    /// Adds the values of `row` to the members' `sums`, in the engine's own precision.
    pub(crate) fn add_unrounded(&mut self, row: u32, sums: &mut [f64]) {
        let mut batch = E::Batch::default();
        self.gram.engine.load(self.gram.queries, &[row], &mut batch);
        self.add_query(&batch, sums);
    }

    fn add_query(&mut self, batch: &E::Batch, sums: &mut [f64]) {
        let (engine, parts) = (self.gram.engine, sums.chunks_mut(self.blocks.width).collect());
        self.blocks.each(1, 1, parts, &|tile, block, width, sums: &mut [f64]| {
            let values = tile.fill_unrounded(engine, (batch, 1), (block(), width));
            sums.iter_mut().zip(values.row(0)).for_each(|(sum, value)| *sum += value.widen());
        });
    }

    /// Computes the `missing` rows, and caches those that have a buffer. If there are `changes`, among
    /// which the missing rows come in their order, it also adds them all to `sums`.
    fn compute(
        &mut self,
        missing: &[u32],
        mut buffers: Vec<Option<Box<[f32]>>>,
        changes: &[Change],
        sums: &mut [f64],
    ) {
        let Gram { engine, queries, profile, .. } = *self.gram;
        let height = profile.batch_rows.min(missing.len()).max(1);
        let batches =
            missing.par_chunks(height).with_min_len(self.gram.least_tasks(ROW_READING * height));
        let load = |rows: &[u32]| {
            let mut batch = E::Batch::default();
            engine.load(queries, rows, &mut batch);
            (batch, rows.len())
        };
        let batches: Vec<_> = batches.map(load).collect();
        let terms: Vec<Term<'_>> =
            changes.iter().map(|change| (self.cache.get(change.row), change.weight)).collect();
        let kept: Vec<bool> = buffers.iter().map(Option::is_some).collect();

        let mut sums = sums.chunks_mut(profile.block_rows);
        let part = |index: usize| {
            (
                index * profile.block_rows,
                Vec::with_capacity(missing.len()),
                sums.next().unwrap_or_default(),
            )
        };
        let mut parts: Vec<_> = (0..self.blocks.count()).map(part).collect();
        for buffer in buffers.iter_mut().flatten() {
            parts
                .iter_mut()
                .zip(buffer.chunks_mut(profile.block_rows))
                .for_each(|(part, piece)| part.1.push(piece));
        }
        self.blocks.each(height, missing.len() + changes.len() / 4, parts, &|tile,
                                                                             block,
                                                                             width,
                                                                             (
            first,
            pieces,
            sums,
        )| {
            let (mut pieces, mut kept, mut terms) = (pieces.into_iter(), kept.iter(), &terms[..]);
            for (batch, rows) in &batches {
                let values = tile.fill(engine, (batch, *rows), (block(), width));
                let mut computed = (0..*rows).map(|row| values.row(row));
                for (row, _) in computed.clone().zip(&mut kept).filter(|(_, kept)| **kept) {
                    pieces
                        .next()
                        .into_iter()
                        .for_each(|piece: &mut [f32]| piece[..width].copy_from_slice(row));
                }
                terms = add_terms(terms, first, &mut computed, sums);
            }
            add_terms(terms, first, &mut std::iter::empty(), sums);
        });
        for (&row, buffer) in missing.iter().zip(buffers) {
            buffer.into_iter().for_each(|values| self.cache.insert(row, values));
        }
    }
}

/// Adds `terms` in their order to the `sums` of the members from `first` on, until one is neither
/// cached nor `computed`. Returns the rest.
fn add_terms<'t, 'c>(
    terms: &'t [Term<'t>],
    first: usize,
    computed: &mut dyn Iterator<Item = &'c [f32]>,
    sums: &mut [f64],
) -> &'t [Term<'t>] {
    let values = |&(cached, weight): &Term<'t>| {
        Some((cached.map(|row| &row[first..]).or_else(|| computed.next())?, weight))
    };
    let ready: Vec<(&[f32], f64)> = terms.iter().map_while(values).collect();
    add_rows(&ready, sums);
    &terms[ready.len()..]
}
