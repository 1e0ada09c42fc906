//! What the values of one term have been.

use num_integer::Integer;

use super::terms::TermInfo;
use crate::frame::{Column, Frame};
use crate::value::{Kind, NAN, Value};

/// Counting stops here. So many values are odd, say, once in 256 times.
pub(crate) const MAX_DISTINCT: usize = 9;
/// More returns to a bound make it no surer.
const ENOUGH_HITS: u64 = 1000;

/// The least or greatest key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub(crate) key: i64,
    /// How often it occurred, and how often it was arrived at from another value.
    pub(super) hits: u64,
    pub(super) visits: u64,
}

impl Bound {
    /// Meets `keys`, whose extreme is `key`. `further` tells whether that lies beyond the bound.
    fn meet(&mut self, key: i64, further: bool, keys: impl Iterator<Item = i64>) {
        if further {
            *self = Self { key, hits: 0, visits: 0 };
        }
        if key == self.key && self.visits < ENOUGH_HITS {
            let mut was_there = false;
            for is_there in keys.map(|other| other == key) {
                self.hits += u64::from(is_there);
                self.visits += u64::from(is_there && !was_there);
                was_there = is_there;
            }
        }
    }
}

/// Of a term's values, or of its elements.
#[derive(Clone, Debug)]
pub(crate) struct Spread {
    /// The first distinct ones.
    pub(crate) values: Vec<Value>,
    pub(crate) low: Bound,
    pub(crate) high: Bound,
    pub(super) count: u64,
    pub(super) has_zero: bool,
}

impl Default for Spread {
    fn default() -> Self {
        let [low, high] = [i64::MAX, i64::MIN].map(|key| Bound { key, hits: 0, visits: 0 });
        Self { values: Vec::new(), low, high, count: 0, has_zero: false }
    }
}

impl Spread {
    fn add(
        &mut self,
        keys: impl Iterator<Item = i64> + Clone,
        [low, high]: [i64; 2],
        value: impl Fn(i64) -> Value,
    ) {
        let mut met = [0; MAX_DISTINCT];
        let mut count = 0;
        for key in keys.clone() {
            if self.values.len() == MAX_DISTINCT {
                break;
            } else if !met[..count].contains(&key) {
                (met[count], count) = (key, count + 1);
                let value = value(key);
                if !self.values.contains(&value) {
                    self.values.push(value);
                }
            }
        }
        self.low.meet(low, low < self.low.key, keys.clone());
        self.high.meet(high, high > self.high.key, keys.clone());
        self.has_zero =
            self.has_zero || ((low..=high).contains(&0) && keys.clone().any(|k| k == 0));
    }

    pub(super) fn has_nan(&self, kind: Kind) -> bool {
        kind == Kind::Float && self.high.key == NAN
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    /// Its bounds mean nothing for a text or a list. Its count is of the samples with a value.
    pub(crate) whole: Spread,
    pub(crate) elements: Spread,
    /// Equal for terms that had values in the same samples.
    pub(super) presence: u64,
    /// How often it differed from the sample before.
    pub(crate) changes: u64,
    /// What all differences between its integers are multiples of.
    pub(super) step: u64,
    /// Of its numbers, or of its lists' least and greatest elements.
    sums: [f64; 2],
    pub(super) empty_lists: u64,
}

impl Summary {
    pub(crate) fn samples(&self) -> u64 {
        self.whole.count
    }

    /// The mean of its values, or of its lists' least and greatest elements.
    pub(crate) fn means(&self) -> [f64; 2] {
        self.sums.map(|sum| sum / (self.samples() - self.empty_lists).max(1) as f64)
    }

    pub(super) fn add(&mut self, term: &TermInfo, column: &Column, frame: &Frame) {
        let hasher = foldhash::quality::FixedState::default();
        self.presence = std::hash::BuildHasher::hash_one(&hasher, (self.presence, column.present));
        let gathered: Vec<i64>;
        let keys = if column.full {
            &column.keys
        } else {
            gathered = column.present.iter().map(|row| column.keys[row]).collect();
            &gathered
        };
        if keys.is_empty() {
            return;
        }
        let (text, range) = (term.kind == Kind::Text, [column.low, column.high]);
        self.whole.count += keys.len() as u64;
        self.whole.add(keys.iter().copied(), range, |key| frame.value(key, term.list, text));
        self.changes += keys.windows(2).filter(|pair| pair[0] != pair[1]).count() as u64;
        if term.list {
            for run in keys.chunk_by(|one, next| one == next) {
                let (items, times) = (&frame.lists[run[0] as usize], run.len() as u64);
                if items.keys().is_empty() {
                    self.empty_lists += times;
                    continue;
                }
                let range = [items.low, items.high];
                self.elements.count += times * items.keys().len() as u64;
                self.elements
                    .add(items.keys().iter().copied(), range, |k| frame.value(k, false, text));
                let bounds = [&mut self.elements.low, &mut self.elements.high];
                for (end, bound) in bounds.into_iter().enumerate() {
                    self.sums[end] += term.kind.number(range[end]) * times as f64;
                    bound.hits += if bound.key == range[end] { times - 1 } else { 0 };
                }
            }
            return;
        }
        let sum: f64 = keys.iter().map(|&key| term.kind.number(key)).sum();
        self.sums = self.sums.map(|earlier| earlier + sum);
        if let (Kind::Int, Value::Key(first)) = (term.kind, &self.whole.values[0]) {
            for key in keys {
                if self.step == 1 {
                    break;
                }
                self.step = self.step.gcd(&key.abs_diff(*first));
            }
        }
    }
}
