//! Unicode normalization of names.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Returns `text` in Unicode normal form C. Names are compared in this form, because macOS and some
/// editors write an accented letter as two characters where other programs write one.
///
/// ```
/// assert_eq!(faultwise_io::normalize("cafe\u{301}"), "café");
/// ```
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}
