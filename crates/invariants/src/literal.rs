//! Constants in invariants, spelt as Daikon spells them.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::value::{Kind, Value, key_to_float};

/// A [`Value`] that can be saved, and sent between threads. Floats are saved as keys, which is exact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Literal {
    Key(i64),
    Text(String),
    List(Vec<Literal>),
}

impl Literal {
    /// Converts a value. Returns `None` if it is missing or too large.
    pub(crate) fn new(value: &Value) -> Option<Self> {
        match value {
            Value::Missing | Value::Huge => None,
            Value::Key(key) => Some(Self::Key(*key)),
            Value::Text(text) => Some(Self::Text(text.to_string())),
            Value::List(list) => {
                let texts = list.texts.iter().map(|text| Self::Text(text.to_string()));
                Some(Self::List(list.keys.iter().copied().map(Self::Key).chain(texts).collect()))
            }
        }
    }

    pub(crate) fn key(&self) -> Option<i64> {
        if let Self::Key(key) = self { Some(*key) } else { None }
    }

    /// Formats the literal as a value of this kind.
    pub(crate) fn text(&self, kind: Kind) -> String {
        match (self, kind) {
            (&Self::Key(key), Kind::Float) => float_text(key_to_float(key)),
            (Self::Key(key), Kind::Bool) => (*key != 0).to_string(),
            (Self::Key(0), Kind::Id) => "null".to_owned(),
            (Self::Key(key), _) => key.to_string(),
            (Self::Text(text), _) => quoted(text),
            (Self::List(items), _) => {
                let item = |item: &Self| match item {
                    Self::Text(text) => text.clone(),
                    _ => item.text(if kind == Kind::Bool { Kind::Int } else { kind }),
                };
                format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// The shortest digits that read back as `number`, formatted as Java does.
pub(crate) fn float_text(number: f64) -> String {
    if number.is_nan() {
        return "Double.NaN".to_owned();
    }
    if number.is_infinite() {
        return if number < 0.0 { "-Infinity" } else { "Infinity" }.to_owned();
    }
    let with_point =
        |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    let needs_exponent = number != 0.0 && !(1e-3..1e7).contains(&number.abs());
    match format!("{number:E}").split_once('E') {
        Some((digits, exponent)) if needs_exponent => format!("{}E{exponent}", with_point(digits)),
        _ => with_point(&number.to_string()),
    }
}

/// A string literal that Java and JSON both read.
pub(crate) fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            '\r' => quoted += "\\r",
            '\t' => quoted += "\\t",
            _ if c.is_control() => _ = write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
