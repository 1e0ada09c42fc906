//! The values of variables. Every number is an `i64` key that sorts as the number does, so that one
//! piece of code compares integers, floats, booleans and addresses exactly.

use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// The key of NaN, above that of infinity.
pub(crate) const NAN: i64 = i64::MAX;

/// What a variable, or each element of a list, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Int = 1,
    Float = 2,
    Text = 4,
    Bool = 8,
    /// An address or hash code, which means nothing in another run. Null is 0.
    Id = 16,
}

impl Kind {
    /// The number that a key stands for.
    pub(crate) fn number(self, key: i64) -> f64 {
        if self == Self::Float { float_of(key) } else { key as f64 }
    }
}

pub(crate) fn key_of(number: f64) -> i64 {
    let size = number.abs().to_bits() as i64;
    match number {
        _ if number.is_nan() => NAN,
        ..0.0 => -size,
        _ => size,
    }
}

pub(crate) fn float_of(key: i64) -> f64 {
    f64::from_bits(key.unsigned_abs()).copysign(key as f64)
}

/// The key of the float that equals `integer`, or of NaN if there is none.
pub(crate) fn widened(integer: i64) -> i64 {
    if integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS { key_of(integer as f64) } else { NAN }
}

/// One variable in one sample.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Value {
    #[default]
    Missing,
    /// An integer that needs more than 64 bits with a sign.
    Huge,
    Key(i64),
    Text(Rc<String>),
    List(Rc<List>),
}

/// A list of keys or of texts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct List {
    hash: u64,
    pub(crate) keys: Vec<i64>,
    pub(crate) texts: Vec<Rc<String>>,
}

impl List {
    pub(crate) fn value(keys: Vec<i64>, texts: Vec<Rc<String>>) -> Value {
        let hash = foldhash::fast::FixedState::default().hash_one((&keys, &texts));
        Value::List(Rc::new(Self { hash, keys, texts }))
    }
}

impl Hash for List {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Value {
    /// Roughly the words of memory that this value alone keeps alive.
    pub(crate) fn weight(&self) -> usize {
        2 + match self {
            Self::Text(text) => text.len() / 8,
            Self::List(list) => {
                list.keys.len() + list.texts.iter().map(|text| 6 + text.len() / 8).sum::<usize>()
            }
            _ => 0,
        }
    }
}
