//! The values of variables. Every number is an `i64` key that sorts as the number does, so that one
//! piece of code compares integers, floats, booleans and addresses exactly.

use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// The key of NaN, which is greater than that of infinity.
pub(crate) const NAN: i64 = i64::MAX;
/// The float key of an integer that no float holds exactly. Like NaN it has no order, but it differs from NaN.
const INEXACT: i64 = NAN - 1;

/// Whether a float with this key is neither less nor greater than any other.
pub(crate) fn is_unordered(key: i64) -> bool {
    key >= INEXACT
}

/// What a variable, or each element of a list, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Int = 1,
    Float = 2,
    Text = 4,
    Bool = 8,
    /// An address or hash code, which is meaningless in another run. Null is 0.
    Id = 16,
}

impl Kind {
    /// The number that a key stands for.
    pub(crate) fn number(self, key: i64) -> f64 {
        if self == Self::Float { key_to_float(key) } else { key as f64 }
    }
}

/// The bits of a non-negative float sort as the float does, so the key is those bits with the float's sign.
pub(crate) fn float_to_key(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    if number.is_nan() {
        NAN
    } else if number < 0.0 {
        -magnitude
    } else {
        magnitude
    }
}

pub(crate) fn key_to_float(key: i64) -> f64 {
    f64::from_bits(key.unsigned_abs()).copysign(key as f64)
}

/// The key of the float that equals `integer`, or [`INEXACT`] if there is none.
pub(crate) fn integer_to_float_key(integer: i64) -> i64 {
    if integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        float_to_key(integer as f64)
    } else {
        INEXACT
    }
}

/// One variable in one sample.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Value {
    #[default]
    Missing,
    /// An integer that does not fit `i64`.
    Huge,
    Key(i64),
    Text(Rc<String>),
    List(Rc<List>),
}

/// A list of numbers or of strings. One of the two vectors is empty.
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
    /// Estimates the memory that this value keeps alive, in words of 8 bytes.
    pub(crate) fn size_in_words(&self) -> usize {
        2 + match self {
            Self::Text(text) => text.len() / 8,
            Self::List(list) => {
                list.keys.len() + list.texts.iter().map(|text| 6 + text.len() / 8).sum::<usize>()
            }
            _ => 0,
        }
    }
}
