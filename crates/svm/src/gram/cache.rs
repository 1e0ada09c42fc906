//! The rows of the kernel matrix that are kept. Those unused for longest go first.

use hashbrown::HashMap;
use rayon::prelude::*;

/// The fewest values that are worth a thread to clear or to copy.
const VALUES_PER_THREAD: usize = 1 << 15;

#[derive(Debug)]
struct Entry {
    values: Box<[f32]>,
    used: u64,
}

#[derive(Debug)]
pub(super) struct Cache {
    rows: HashMap<u32, Entry>,
    /// The buffers of rows that were dropped. Fresh memory is slow to touch.
    spare: Vec<Box<[f32]>>,
    width: usize,
    capacity: usize,
    now: u64,
}

impl Cache {
    /// Room for `capacity` rows of `width` values.
    pub(super) fn new(width: usize, capacity: usize) -> Self {
        Self { rows: HashMap::new(), spare: Vec::new(), width, capacity, now: 0 }
    }

    pub(super) fn bytes(&self) -> usize {
        (self.rows.len() + self.spare.len()) * self.width * size_of::<f32>()
    }

    /// Frees rows until at most `bytes` are in use. The cache may grow again later.
    pub(super) fn trim(&mut self, bytes: usize) {
        let most = bytes / (self.width.max(1) * size_of::<f32>());
        self.tick();
        self.drop_oldest(self.rows.len().saturating_sub(most));
        self.spare.truncate(most - self.rows.len());
    }

    /// Starts a new use. The rows that it touches or inserts are safe until the next one starts.
    pub(super) fn tick(&mut self) {
        self.now += 1;
    }

    pub(super) fn get(&self, row: u32) -> Option<&[f32]> {
        self.rows.get(&row).map(|entry| &*entry.values)
    }

    /// Marks `row` as used, and says whether it is there.
    pub(super) fn touch(&mut self, row: u32) -> bool {
        self.rows.get_mut(&row).map(|entry| entry.used = self.now).is_some()
    }

    /// Up to `wanted` buffers, to be filled and [inserted](Self::insert).
    pub(super) fn buffers(&mut self, wanted: usize) -> Vec<Box<[f32]>> {
        let (count, width) = (self.make_room(wanted), self.width);
        let mut buffers = self.spare.split_off(self.spare.len().saturating_sub(count));
        // Allocated here, to stay in one heap, but first touched by all threads.
        let fresh: Vec<_> = (buffers.len()..count).map(|_| Vec::with_capacity(width)).collect();
        let clear = |mut buffer: Vec<f32>| {
            buffer.resize(width, 0.0);
            buffer.into_boxed_slice()
        };
        buffers.par_extend(fresh.into_par_iter().with_min_len(self.least_rows()).map(clear));
        buffers
    }

    /// The fewest rows that are worth a thread to clear or to copy.
    pub(super) fn least_rows(&self) -> usize {
        VALUES_PER_THREAD / self.width.max(1) + 1
    }

    pub(super) fn buffer(&mut self) -> Option<Box<[f32]>> {
        (self.make_room(1) > 0)
            .then(|| self.spare.pop().unwrap_or_else(|| vec![0.0; self.width].into()))
    }

    /// Drops rows until `wanted` more fit, as far as it can, and says how many do.
    fn make_room(&mut self, wanted: usize) -> usize {
        let excess = (self.rows.len() + wanted).saturating_sub(self.capacity);
        // A few more than needed, so that the search for them is rare.
        self.drop_oldest(if excess > 0 { excess.max(self.capacity / 32) } else { 0 });
        wanted.min(self.capacity - self.rows.len())
    }

    fn drop_oldest(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let ages = self.rows.iter().map(|(&row, entry)| (entry.used, row));
        let mut ages: Vec<_> = ages.filter(|&(used, _)| used < self.now).collect();
        if count < ages.len() {
            ages.select_nth_unstable(count);
        }
        let dropped = ages.iter().take(count).filter_map(|(_, row)| self.rows.remove(row));
        self.spare.extend(dropped.map(|entry| entry.values));
    }

    pub(super) fn insert(&mut self, row: u32, values: Box<[f32]>) {
        self.rows.insert(row, Entry { values, used: self.now });
    }

    /// Drops all other rows.
    pub(super) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        let dropped = self.rows.extract_if(|&row, _| !keep(row));
        self.spare.extend(dropped.map(|(_, entry)| entry.values));
    }
}
