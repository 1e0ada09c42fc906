//! Text for people to read.

use std::borrow::Cow;

/// `text` with the characters that would steer a terminal, reorder a line or break XML spelt out.
///
/// ```
/// assert_eq!(faultwise_report::printable("naïve\x1B[2J\n"), r"naïve\u{1b}[2J\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    // A fold without an early exit is vectorised, and most text is plain ASCII.
    let plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if plain || !text.contains(steers) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.chars() {
        if steers(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

/// The first `most` characters of `text`, with `…` if it has more.
///
/// ```
/// assert_eq!(faultwise_report::shortened("naïve", 3), "naï…");
/// ```
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    let end = text.char_indices().nth(most);
    end.map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// A count with its noun, which takes a plain "s" in the plural.
///
/// ```
/// assert_eq!(faultwise_report::counted(1, "failing test"), "1 failing test");
/// assert_eq!(faultwise_report::counted(65, "line"), "65 lines");
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
