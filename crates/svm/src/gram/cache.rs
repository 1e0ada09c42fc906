//! A least-recently-used cache of rows of the kernel matrix.
//!
//! Time is counted in ticks. A row that was used in the current tick is never evicted, so a caller
//! can rely on several rows being present at once.

use hashbrown::HashMap;
use rayon::prelude::*;

/// Clearing or copying fewer values than this is not worth a thread.
const MIN_VALUES_PER_THREAD: usize = 1 << 15;

/// One cached row, with the tick in which it was last used.
#[derive(Debug)]
struct Entry {
    values: Box<[f32]>,
    last_used: u64,
}

/// Cached rows of the kernel matrix, by the index of their training row.
#[derive(Debug)]
pub(super) struct RowCache {
    rows: HashMap<u32, Entry>,
    /// The buffers of evicted rows. They are reused because fresh memory is slow to touch.
    free_buffers: Vec<Box<[f32]>>,
    row_length: usize,
    capacity: usize,
    /// The current tick.
    now: u64,
}

impl RowCache {
    /// Creates a cache for up to `capacity` rows of `row_length` values.
    pub(super) fn new(row_length: usize, capacity: usize) -> Self {
        Self { rows: HashMap::new(), free_buffers: Vec::new(), row_length, capacity, now: 0 }
    }

    pub(super) fn bytes_in_use(&self) -> usize {
        (self.rows.len() + self.free_buffers.len()) * self.row_length * size_of::<f32>()
    }

    /// Frees rows until at most `max_bytes` are in use. The cache may grow again later.
    pub(super) fn shrink_to(&mut self, max_bytes: usize) {
        let max_rows = max_bytes / (self.row_length.max(1) * size_of::<f32>());
        self.tick();
        self.evict(self.rows.len().saturating_sub(max_rows));
        self.free_buffers.truncate(max_rows - self.rows.len());
    }

    /// Advances the clock, after which the rows used so far may be evicted.
    pub(super) fn tick(&mut self) {
        self.now += 1;
    }

    pub(super) fn get(&self, row: u32) -> Option<&[f32]> {
        self.rows.get(&row).map(|entry| &*entry.values)
    }

    /// Marks `row` as used in this tick, and returns whether it is cached.
    pub(super) fn touch(&mut self, row: u32) -> bool {
        let Some(entry) = self.rows.get_mut(&row) else { return false };
        entry.last_used = self.now;
        true
    }

    /// Returns up to `wanted` buffers, which the caller fills and [inserts](Self::insert).
    pub(super) fn take_buffers(&mut self, wanted: usize) -> Vec<Box<[f32]>> {
        let count = self.make_room(wanted);
        let row_length = self.row_length;
        let mut buffers =
            self.free_buffers.split_off(self.free_buffers.len().saturating_sub(count));
        // This thread allocates the buffers, so that they stay in one heap. All threads zero them.
        let fresh: Vec<_> =
            (buffers.len()..count).map(|_| Vec::with_capacity(row_length)).collect();
        let zeroed =
            fresh.into_par_iter().with_min_len(self.min_rows_per_thread()).map(|mut buffer| {
                buffer.resize(row_length, 0.0);
                buffer.into_boxed_slice()
            });
        buffers.par_extend(zeroed);
        buffers
    }

    /// Returns one buffer, if there is room for another row.
    pub(super) fn take_buffer(&mut self) -> Option<Box<[f32]>> {
        if self.make_room(1) == 0 {
            return None;
        }
        Some(self.free_buffers.pop().unwrap_or_else(|| vec![0.0; self.row_length].into()))
    }

    /// How many rows are worth one thread to clear or copy.
    pub(super) fn min_rows_per_thread(&self) -> usize {
        MIN_VALUES_PER_THREAD / self.row_length.max(1) + 1
    }

    /// Evicts rows to make room for `wanted` more, and returns how many of those fit.
    fn make_room(&mut self, wanted: usize) -> usize {
        let excess = (self.rows.len() + wanted).saturating_sub(self.capacity);
        if excess > 0 {
            // Evicting a few more than needed makes the search for the oldest rows rare.
            self.evict(excess.max(self.capacity / 32));
        }
        wanted.min(self.capacity - self.rows.len())
    }

    /// Evicts up to `count` of the least recently used rows.
    fn evict(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let mut candidates: Vec<(u64, u32)> = self
            .rows
            .iter()
            .filter(|(_, entry)| entry.last_used < self.now)
            .map(|(&row, entry)| (entry.last_used, row))
            .collect();
        if count < candidates.len() {
            candidates.select_nth_unstable(count);
        }
        let evicted = candidates.iter().take(count).filter_map(|(_, row)| self.rows.remove(row));
        self.free_buffers.extend(evicted.map(|entry| entry.values));
    }

    pub(super) fn insert(&mut self, row: u32, values: Box<[f32]>) {
        self.rows.insert(row, Entry { values, last_used: self.now });
    }

    /// Evicts every row for which `keep` returns false.
    pub(super) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        let evicted = self.rows.extract_if(|&row, _| !keep(row));
        self.free_buffers.extend(evicted.map(|(_, entry)| entry.values));
    }
}
