//! Decoding bytes into text, and normalizing that text.

use std::borrow::Cow;
use std::collections::BTreeSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::ReadError;

/// The message for a file that holds a NUL byte.
pub(crate) const BINARY: &str = "it is binary data, not text (or UTF-16 without a byte order mark)";

/// Detecting an encoding is slow, so it uses only this many of the words that are not ASCII.
const MAX_DETECTOR_WORDS: usize = 100_000;
/// The detector takes a country's domain as a hint. A Western European one makes it prefer
/// Windows-1252 where a few accents fit several encodings.
const WESTERN_DOMAIN: &[u8] = b"fr";

/// Returns `text` in Unicode normal form C. Names are compared in this form, because macOS and some
/// editors write an accented letter as two characters where other programs write one.
///
/// ```
/// assert_eq!(faultwise_io::normalize("cafe\u{301}"), "café");
/// ```
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// Decodes `bytes`, which start in line `first_line` of `file`, and returns the encoding too.
pub(crate) fn decode(
    bytes: Vec<u8>,
    file: &str,
    first_line: u64,
) -> Result<(String, &'static Encoding), ReadError> {
    let bytes = match String::from_utf8(bytes) {
        Ok(text) => return Ok((text, UTF_8)),
        Err(error) => error.into_bytes(),
    };
    if bytes.contains(&0) {
        return Err(ReadError::new(file, BINARY));
    }
    // The detector sees each word once, since a unit such as "µs" in every row would outweigh the hint.
    let words = bytes.split(|&byte| byte < b'@').filter(|word| !word.is_ascii());
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for word in words.take(MAX_DETECTOR_WORDS).collect::<BTreeSet<_>>() {
        detector.feed(&[word, b" "].concat(), false);
    }
    let encoding = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Deny);

    // Decoding would garble the lines that are UTF-8, and so turn one name into two.
    let first_line_where = |is_utf8: bool| {
        let mut lines = bytes.split(|&byte| byte == b'\n').zip(first_line..);
        lines.find(|(line, _)| !line.is_ascii() && str::from_utf8(line).is_ok() == is_utf8)
    };
    if encoding.is_single_byte()
        && let Some(((_, utf8), (_, other))) = first_line_where(true).zip(first_line_where(false))
    {
        let cause = format!("this line is not UTF-8, but line {utf8} is; use one encoding");
        return Err(ReadError::new(file, cause).at_line(other));
    }
    Ok((encoding.decode_without_bom_handling(&bytes).0.into_owned(), encoding))
}

/// Counts the line endings in `text`, where LF, CRLF and CR are one each.
#[cfg(any(feature = "junit", feature = "table"))]
pub(crate) fn count_line_endings(text: &[u8]) -> u64 {
    let ends_a_line = |&index: &usize| text[index] == b'\n' || text.get(index + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', text).filter(ends_a_line).count() as u64
}
