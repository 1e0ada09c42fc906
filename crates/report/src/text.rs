//! Helpers for text that people read.

use std::borrow::Cow;

/// Escapes the characters of `text` that would control a terminal, reorder a line or break XML.
///
/// ```
/// assert_eq!(faultwise_report::printable("naïve\x1B[2J\n"), r"naïve\u{1b}[2J\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    // A pass without an early exit can be vectorized, and most text is plain ASCII.
    let plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if plain || !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if needs_escape(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Truncates `text` to `max_chars` characters, and appends `…` if it was longer.
///
/// ```
/// assert_eq!(faultwise_report::shortened("naïve", 3), "naï…");
/// ```
pub fn shortened(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Formats a count with its noun, adding "s" for the plural.
///
/// ```
/// assert_eq!(faultwise_report::counted(1, "failing test"), "1 failing test");
/// assert_eq!(faultwise_report::counted(65, "line"), "65 lines");
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
