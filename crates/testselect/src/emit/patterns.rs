//! Fits patterns that match tests into one command-line argument.

use std::collections::BTreeMap;

/// Linux refuses an argument that is longer than 128 KiB.
pub(super) const MAX_ARGUMENT_BYTES: usize = 120_000;
/// An upper bound for the separator and brackets that a runner's syntax adds to each pattern.
const SEPARATOR_BYTES: usize = 4;

/// A pattern that matches some tests of one class or test binary.
pub(super) struct Pattern<'a> {
    pub class: &'a str,
    pub text: String,
    pub test_count: usize,
    pub seconds: f64,
}

/// The patterns that fit in the argument, by class.
#[derive(Default)]
pub(super) struct GroupedPatterns<'a> {
    pub by_class: BTreeMap<&'a str, Vec<String>>,
    /// The number of tests that the patterns match.
    pub test_count: usize,
}

/// Takes the slowest patterns that fit in `max_bytes`, and groups them by class. `class_bytes` gives
/// the length that naming a class adds.
pub(super) fn group_slowest<'a>(
    mut patterns: Vec<Pattern<'a>>,
    max_bytes: usize,
    class_bytes: impl Fn(&str) -> usize,
) -> GroupedPatterns<'a> {
    patterns.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let mut grouped = GroupedPatterns::default();
    let mut bytes = 0;
    for pattern in patterns {
        bytes += pattern.text.len() + SEPARATOR_BYTES;
        if !grouped.by_class.contains_key(pattern.class) {
            bytes += class_bytes(pattern.class);
        }
        if bytes > max_bytes {
            break;
        }
        grouped.test_count += pattern.test_count;
        grouped.by_class.entry(pattern.class).or_default().push(pattern.text);
    }
    grouped
}

/// Escapes all characters except ASCII letters, digits, `_` and those in `allowed`. With `x` as the
/// `escape_letter`, a `$` becomes `\x{24}`.
pub(super) fn escape(text: &str, allowed: &str, escape_letter: char) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_alphanumeric() || character == '_' || allowed.contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("\\{escape_letter}{{{:x}}}", u32::from(character));
        }
    }
    escaped
}
