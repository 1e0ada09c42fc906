//! `#[serde(with = "any_float")]` stores a float that may be NaN or infinite. JSON has no such
//! numbers, so they become the strings `"nan"`, `"inf"` and `"-inf"`.
//!
//! ```
//! use faultwise_core::any_float;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Values(#[serde(with = "any_float::vec")] Vec<f64>);
//!
//! let text = serde_json::to_string(&Values(vec![0.5, f64::NAN, f64::NEG_INFINITY]))?;
//! assert_eq!(text, r#"[0.5,"nan","-inf"]"#);
//! assert_eq!(serde_json::from_str::<Values>(&text)?.0[2], f64::NEG_INFINITY);
//! # Ok::<(), serde_json::Error>(())
//! ```
#![expect(clippy::missing_errors_doc, reason = "only serde calls these, and they fail as it does")]

use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Serializes one float.
pub fn serialize<S: Serializer>(&value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_finite() || !serializer.is_human_readable() {
        serializer.serialize_f64(value)
    } else {
        serializer.serialize_str(&value.to_string().to_lowercase())
    }
}

/// Deserializes one float.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    if deserializer.is_human_readable() {
        deserializer.deserialize_any(FloatVisitor)
    } else {
        f64::deserialize(deserializer)
    }
}

/// `#[serde(with = "any_float::vec")]` does the same for each element of a `Vec<f64>`.
pub mod vec {
    use super::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Element(#[serde(with = "super")] f64);

    /// Serializes the floats.
    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().copied().map(Element))
    }

    /// Deserializes the floats.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|Element(value)| value).collect())
    }
}

struct FloatVisitor;

impl Visitor<'_> for FloatVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number, "nan", "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<f64, E> {
        name.parse().map_err(|_| E::invalid_value(Unexpected::Str(name), &self))
    }
}
