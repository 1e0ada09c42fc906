//! The conventional form of an element's name: `FILE:LINE` or `FILE#FUNCTION:LINE`.
//!
//! An *element* is a part of the program that can be ranked, usually a line.

/// Splits a name into the part before `:LINE`, and the line. Returns `None` if it has no line.
pub(crate) fn split_line(name: &str) -> Option<(&str, u32)> {
    let (prefix, line) = name.rsplit_once(':')?;
    Some((prefix, line.parse().ok()?))
}
