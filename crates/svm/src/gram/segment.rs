//! Columns of the kernel matrix, in bounded memory.
//!
//! A [`Segment`] covers the columns of some training rows, which are called its *members*. It
//! divides its memory between the members' blocks and a cache of matrix rows. A classifier has a
//! segment for each class, so that the values within a class serve every pair of classes that it is
//! in.

use faultwise_math::Float;
use rayon::prelude::*;

use super::blocks::Blocks;
use super::cache::RowCache;
use super::simd::add_weighted_rows;
use super::tile::Tile;
use super::{CoefficientChange, Gram, KernelEngine, ROW_LOAD_COST};

/// Cached rows are padded to a multiple of this, which is the lane count of the widest SIMD vector.
pub(crate) const PADDING: usize = 16;

/// The kernel values of any training row against this segment's members.
pub(crate) struct Segment<'a, E: KernelEngine> {
    gram: &'a Gram<'a, E>,
    blocks: Blocks<'a, E>,
    cache: RowCache,
    /// The kernel value of each member with itself. It is empty until it is first asked for.
    diagonal: Vec<f32>,
}

/// Reusable buffers for computing a single row of the kernel matrix.
pub(crate) struct RowScratch<E: KernelEngine> {
    /// The training row that `batch` holds.
    loaded_row: Option<u32>,
    batch: E::Batch,
    tile: Tile<E>,
}

impl<E: KernelEngine> RowScratch<E> {
    pub(crate) fn new(gram: &Gram<'_, E>) -> Self {
        let tile = Tile::new(1, gram.profile.block_rows);
        Self { loaded_row: None, batch: E::Batch::default(), tile }
    }
}

/// A row of the kernel matrix that is to be added to some sums.
struct Term<'t> {
    /// Its values, unless they have yet to be computed.
    cached: Option<&'t [f32]>,
    weight: f64,
}

/// Where the results for one block of members go.
struct BlockOutput<'o> {
    first_member: usize,
    /// This block's part of each cache buffer that is being filled.
    cache_parts: Vec<&'o mut [f32]>,
    sums: &'o mut [f64],
}

impl<'a, E: KernelEngine> Segment<'a, E> {
    /// Creates the segment of `members`. It uses at most `max_bytes`, but always has room for two
    /// rows.
    pub(crate) fn new(gram: &'a Gram<'a, E>, members: Vec<u32>, max_bytes: usize) -> Self {
        let row_length = members.len().next_multiple_of(PADDING);
        let block_bytes = if gram.profile.is_linear { max_bytes } else { max_bytes / 3 * 2 };
        let blocks = Blocks::new(gram, members, block_bytes);
        let capacity = (max_bytes - blocks.max_bytes()) / (size_of::<f32>() * row_length.max(1));
        let cache = RowCache::new(row_length, capacity.max(2));
        Self { gram, blocks, cache, diagonal: Vec::new() }
    }

    /// The indices of the training rows whose columns this segment covers.
    pub(crate) fn members(&self) -> &[u32] {
        &self.blocks.members
    }

    pub(crate) fn bytes_in_use(&self) -> usize {
        self.cache.bytes_in_use() + self.blocks.bytes_in_use()
    }

    /// Frees memory until at most `max_bytes` are in use. The segment may grow again later.
    pub(crate) fn shrink_to(&mut self, max_bytes: usize) {
        if self.blocks.bytes_in_use() > max_bytes {
            self.blocks.clear();
        }
        self.cache.shrink_to(max_bytes - self.blocks.bytes_in_use());
    }

    /// Evicts the cached rows that are not members. The members must be in ascending order.
    pub(crate) fn evict_non_members(&mut self) {
        self.cache.retain(|row| self.blocks.members.binary_search(&row).is_ok());
    }

    /// The kernel value of each member with itself, up to rounding.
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

    /// Protects `rows` from eviction until the next call, and returns whether they are all cached.
    pub(crate) fn pin(&mut self, rows: &[u32]) -> bool {
        self.cache.tick();
        let mut all_cached = true;
        for &row in rows {
            all_cached &= self.cache.touch(row);
        }
        all_cached
    }

    /// Caches as many of the distinct `rows` as fit beside the pinned ones, starting with the
    /// first.
    pub(crate) fn fetch(&mut self, rows: &[u32], scratch: &mut RowScratch<E>) {
        if let &[row] = rows
            && (self.cache.touch(row) || self.try_fetch_one(row, scratch))
        {
            return;
        }
        let mut missing: Vec<u32> =
            rows.iter().copied().filter(|&row| !self.cache.touch(row)).collect();
        let buffers = self.cache.take_buffers(missing.len());
        missing.truncate(buffers.len());
        self.compute_rows(&missing, buffers.into_iter().map(Some).collect(), &[], &mut []);
    }

    /// The fast path for a single row, which needs no threads or allocation. Returns false if the
    /// blocks do not all fit in memory, or the cache has no room.
    fn try_fetch_one(&mut self, row: u32, scratch: &mut RowScratch<E>) -> bool {
        let Gram { engine, queries, profile, .. } = *self.gram;
        let Some(blocks) = self.blocks.all() else { return false };
        let Some(mut buffer) = self.cache.take_buffer() else { return false };
        if scratch.loaded_row != Some(row) {
            engine.load_batch(queries, &[row], &mut scratch.batch);
            scratch.loaded_row = Some(row);
        }
        for ((block, targets), part) in blocks.zip(buffer.chunks_mut(profile.block_rows)) {
            let values = scratch.tile.compute(engine, (&scratch.batch, 1), (block, targets));
            part[..targets].copy_from_slice(values.row(0));
        }
        self.cache.insert(row, buffer);
        true
    }

    /// Copies those of `rows` that `parent` has cached. This segment's members are the members of
    /// `parent` at `positions`.
    pub(crate) fn copy_cached_rows(&mut self, parent: &Self, positions: &[u32], rows: &[u32]) {
        let available: Vec<_> =
            rows.iter().filter_map(|&row| Some((row, parent.cached(row)?))).collect();
        let mut buffers = self.cache.take_buffers(available.len());
        buffers
            .par_iter_mut()
            .zip(&available)
            .with_min_len(self.cache.min_rows_per_thread())
            .for_each(|(buffer, (_, values))| {
                for (out, &position) in buffer.iter_mut().zip(positions) {
                    *out = values[position as usize];
                }
            });
        for (buffer, (row, _)) in buffers.into_iter().zip(available) {
            self.cache.insert(row, buffer);
        }
    }

    /// Adds each changed row of the kernel matrix, times its delta, to the members' `sums`.
    pub(crate) fn add_changes(&mut self, changes: &[CoefficientChange], sums: &mut [f64]) {
        let gram = self.gram;
        if let Some(combined) = gram.engine.combine_queries(gram.queries, changes) {
            self.add_query(&combined, sums);
            return;
        }
        self.cache.tick();
        let missing: Vec<_> =
            changes.iter().filter(|change| !self.cache.touch(change.row)).collect();
        let is_worth_caching =
            |change: &CoefficientChange| change.likely_reused || gram.profile.is_expensive();
        let wanted = missing.iter().filter(|change| is_worth_caching(change)).count();
        let mut free_buffers = self.cache.take_buffers(wanted);
        let buffers = missing
            .iter()
            .map(|change| if is_worth_caching(change) { free_buffers.pop() } else { None })
            .collect();
        let missing_rows: Vec<u32> = missing.iter().map(|change| change.row).collect();
        self.compute_rows(&missing_rows, buffers, changes, sums);
    }

    /// Adds the values of `row` to the members' `sums`, without rounding them to `f32`.
    pub(crate) fn add_unrounded_row(&mut self, row: u32, sums: &mut [f64]) {
        let mut batch = E::Batch::default();
        self.gram.engine.load_batch(self.gram.queries, &[row], &mut batch);
        self.add_query(&batch, sums);
    }

    /// Adds the values of the one query in `batch` to the members' `sums`.
    fn add_query(&mut self, batch: &E::Batch, sums: &mut [f64]) {
        let engine = self.gram.engine;
        let parts = sums.chunks_mut(self.blocks.block_rows).collect();
        self.blocks.for_each_block(1, 1, parts, &|tile, block, targets, sums: &mut [f64]| {
            let values = tile.compute_unrounded(engine, (batch, 1), (block(), targets));
            for (sum, value) in sums.iter_mut().zip(values.row(0)) {
                *sum += value.widen();
            }
        });
    }

    /// Computes the `missing` rows, and caches each one that has a buffer in `buffers`.
    ///
    /// In the same pass it adds `changes` to `sums`, as [`add_changes`](Self::add_changes)
    /// describes. The changes that are not cached must be the `missing` rows, in the same order.
    fn compute_rows(
        &mut self,
        missing: &[u32],
        mut buffers: Vec<Option<Box<[f32]>>>,
        changes: &[CoefficientChange],
        sums: &mut [f64],
    ) {
        let Gram { engine, queries, profile, .. } = *self.gram;
        let batch_rows = profile.batch_rows.min(missing.len()).max(1);
        let batches: Vec<(E::Batch, usize)> = missing
            .par_chunks(batch_rows)
            .with_min_len(self.gram.min_tasks_per_thread(ROW_LOAD_COST * batch_rows))
            .map(|rows| {
                let mut batch = E::Batch::default();
                engine.load_batch(queries, rows, &mut batch);
                (batch, rows.len())
            })
            .collect();
        let terms: Vec<Term<'_>> = changes
            .iter()
            .map(|change| Term { cached: self.cache.get(change.row), weight: change.delta })
            .collect();
        let has_buffer: Vec<bool> = buffers.iter().map(Option::is_some).collect();

        let mut sums = sums.chunks_mut(profile.block_rows);
        let mut outputs: Vec<BlockOutput<'_>> = (0..self.blocks.count())
            .map(|block| BlockOutput {
                first_member: block * profile.block_rows,
                cache_parts: Vec::with_capacity(missing.len()),
                sums: sums.next().unwrap_or_default(),
            })
            .collect();
        for buffer in buffers.iter_mut().flatten() {
            for (output, part) in outputs.iter_mut().zip(buffer.chunks_mut(profile.block_rows)) {
                output.cache_parts.push(part);
            }
        }

        let cost_in_rows = missing.len() + changes.len() / 4;
        self.blocks.for_each_block(
            batch_rows,
            cost_in_rows,
            outputs,
            &|tile, block, targets, output| {
                let BlockOutput { first_member, cache_parts, sums } = output;
                let mut cache_parts = cache_parts.into_iter();
                let mut has_buffer = has_buffer.iter();
                let mut terms = &terms[..];
                for (batch, rows) in &batches {
                    let values = tile.compute(engine, (batch, *rows), (block(), targets));
                    let mut computed = (0..*rows).map(|row| values.row(row));
                    for (row, &has_buffer) in computed.clone().zip(&mut has_buffer) {
                        if has_buffer && let Some(part) = cache_parts.next() {
                            part[..targets].copy_from_slice(row);
                        }
                    }
                    terms = add_available_terms(terms, first_member, &mut computed, sums);
                }
                add_available_terms(terms, first_member, &mut std::iter::empty(), sums);
            },
        );

        for (&row, buffer) in missing.iter().zip(buffers) {
            if let Some(values) = buffer {
                self.cache.insert(row, values);
            }
        }
    }
}

/// Adds `terms` in order to the `sums` of the members from `first_member` on. A term that is not
/// cached takes the next `computed` row. When those run out, it returns the remaining terms.
///
/// Keeping the order makes the sums independent of which rows happen to be cached.
fn add_available_terms<'t>(
    terms: &'t [Term<'t>],
    first_member: usize,
    computed: &mut dyn Iterator<Item = &[f32]>,
    sums: &mut [f64],
) -> &'t [Term<'t>] {
    let available: Vec<(&[f32], f64)> = terms
        .iter()
        .map_while(|term| match term.cached {
            Some(row) => Some((&row[first_member..], term.weight)),
            None => Some((computed.next()?, term.weight)),
        })
        .collect();
    add_weighted_rows(&available, sums);
    &terms[available.len()..]
}
