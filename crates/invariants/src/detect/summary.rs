//! Running statistics of the values of one equality class, which is a set of terms that have always
//! been equal. Invariants of a single term, such as `x >= 0`, are derived from them. Values are
//! given as keys: `i64`s that sort as the values do.

use std::hash::BuildHasher;

use num_integer::Integer;

use super::terms::TermInfo;
use crate::frame::{Column, Frame};
use crate::value::{Kind, Value, is_unordered};

/// Distinct values are counted up to this number. Nine random integers are all even or all odd only
/// once in 256 times, so that many are evidence for a modulus.
pub(crate) const MAX_DISTINCT: usize = 9;
/// Counting stops here, because further visits to a bound would not make it more certain.
const MAX_VISITS: u64 = 1000;

/// The minimum or the maximum so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub(crate) key: i64,
    /// The number of samples on the bound.
    pub(super) hits: u64,
    /// The number of runs of consecutive samples on the bound.
    pub(super) visits: u64,
}

impl Bound {
    fn new(key: i64) -> Self {
        Self { key, hits: 0, visits: 0 }
    }

    /// Counts the hits and visits among `keys`, whose minimum or maximum is `extreme`.
    fn count(&mut self, extreme: i64, keys: impl Iterator<Item = i64>) {
        if extreme == self.key && self.visits < MAX_VISITS {
            let mut was_on_bound = false;
            for is_on_bound in keys.map(|key| key == extreme) {
                self.hits += u64::from(is_on_bound);
                self.visits += u64::from(is_on_bound && !was_on_bound);
                was_on_bound = is_on_bound;
            }
        }
    }
}

/// Statistics of a term's values, or of the elements of its lists.
#[derive(Clone, Debug)]
pub(crate) struct ValueStats {
    /// The first [`MAX_DISTINCT`] distinct values.
    pub(crate) distinct: Vec<Value>,
    pub(crate) low: Bound,
    pub(crate) high: Bound,
    pub(super) count: u64,
    pub(super) has_zero: bool,
}

impl Default for ValueStats {
    fn default() -> Self {
        Self {
            distinct: Vec::new(),
            low: Bound::new(i64::MAX),
            high: Bound::new(i64::MIN),
            count: 0,
            has_zero: false,
        }
    }
}

impl ValueStats {
    /// Adds `keys`, which range from `low` to `high`. `value_of` converts a key back to its value.
    fn add(&mut self, keys: &[i64], [low, high]: [i64; 2], value_of: impl Fn(i64) -> Value) {
        let mut seen_keys = [0; MAX_DISTINCT];
        let mut seen_count = 0;
        for &key in keys {
            if self.distinct.len() == MAX_DISTINCT {
                break;
            }
            if !seen_keys[..seen_count].contains(&key) {
                seen_keys[seen_count] = key;
                seen_count += 1;
                let value = value_of(key);
                if !self.distinct.contains(&value) {
                    self.distinct.push(value);
                }
            }
        }
        if low < self.low.key {
            self.low = Bound::new(low);
        }
        if high > self.high.key {
            self.high = Bound::new(high);
        }
        self.low.count(low, keys.iter().copied());
        self.high.count(high, keys.iter().copied());
        self.has_zero = self.has_zero || ((low..=high).contains(&0) && keys.contains(&0));
    }

    pub(super) fn has_nan(&self, kind: Kind) -> bool {
        kind == Kind::Float && is_unordered(self.high.key)
    }
}

/// The statistics of one equality class, over all samples so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    /// Statistics of the values themselves. The bounds are meaningless for strings and lists.
    pub(crate) values: ValueStats,
    /// Statistics of the elements, if the values are lists.
    pub(crate) elements: ValueStats,
    /// A hash of which samples had a value. It is equal for terms that are missing together.
    pub(super) presence_hash: u64,
    /// The number of samples that differed from the one before.
    pub(crate) changes: u64,
    /// The greatest common divisor of the differences between its integers.
    pub(super) modulus: u64,
    /// The sums of its lists' minima and of their maxima. A number is its own minimum and maximum.
    sums: [f64; 2],
    pub(super) empty_lists: u64,
}

impl Summary {
    /// The number of samples that had a value.
    pub(crate) fn samples(&self) -> u64 {
        self.values.count
    }

    /// The statistics of the elements if `term` is a list, and otherwise of its values.
    pub(super) fn scalars(&self, term: &TermInfo) -> &ValueStats {
        if term.list { &self.elements } else { &self.values }
    }

    /// The means of its lists' minima and of their maxima. For a number, both are its mean.
    pub(crate) fn means(&self) -> [f64; 2] {
        self.sums.map(|sum| sum / (self.samples() - self.empty_lists).max(1) as f64)
    }

    /// Adds one batch. `column` holds the values of `term`, which is the first term of the class.
    pub(super) fn add(&mut self, term: &TermInfo, column: &Column, frame: &Frame) {
        let hasher = foldhash::quality::FixedState::default();
        self.presence_hash = hasher.hash_one((self.presence_hash, column.present));
        let present_keys: Vec<i64>;
        let keys = if column.full {
            &column.keys
        } else {
            present_keys = column.present.iter().map(|row| column.keys[row]).collect();
            &present_keys
        };
        if keys.is_empty() {
            return;
        }
        self.values.count += keys.len() as u64;
        self.values
            .add(keys, [column.low, column.high], |key| frame.value(key, term.kind, term.list));
        self.changes += keys.windows(2).filter(|pair| pair[0] != pair[1]).count() as u64;
        if term.list {
            self.add_lists(term.kind, keys, frame);
        } else {
            self.add_numbers(term.kind, keys);
        }
    }

    fn add_lists(&mut self, kind: Kind, keys: &[i64], frame: &Frame) {
        // A list that stays the same in consecutive samples is scanned only once.
        for run in keys.chunk_by(|a, b| a == b) {
            let list = &frame.lists[run[0] as usize];
            let repeats = run.len() as u64;
            if list.keys().is_empty() {
                self.empty_lists += repeats;
                continue;
            }
            let range = [list.low, list.high];
            self.elements.count += repeats * list.keys().len() as u64;
            self.elements.add(list.keys(), range, |key| frame.value(key, kind, false));
            for (end, bound) in
                [&mut self.elements.low, &mut self.elements.high].into_iter().enumerate()
            {
                self.sums[end] += kind.number(range[end]) * repeats as f64;
                if bound.key == range[end] {
                    bound.hits += repeats - 1;
                }
            }
        }
    }

    fn add_numbers(&mut self, kind: Kind, keys: &[i64]) {
        let sum: f64 = keys.iter().map(|&key| kind.number(key)).sum();
        self.sums = self.sums.map(|earlier| earlier + sum);
        if let (Kind::Int, Value::Key(first)) = (kind, &self.values.distinct[0]) {
            for key in keys {
                if self.modulus == 1 {
                    break;
                }
                self.modulus = self.modulus.gcd(&key.abs_diff(*first));
            }
        }
    }
}
