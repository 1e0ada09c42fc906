//! Escaping the cells of CSV files, so that a spreadsheet does not run them as formulas (CSV injection).

use std::borrow::Cow;

/// A spreadsheet may split a cell at these, whatever the file's own separator.
const SEPARATORS: [char; 2] = [';', '\t'];

/// Whether a spreadsheet would run `piece`, a cell or a part of one, as a formula.
fn is_formula(piece: &str) -> bool {
    let start =
        piece.trim_start_matches(|first: char| first.is_whitespace() || "'\"".contains(first));
    // A signed number is not a formula, and must stay unescaped so that other programs can parse
    // it.
    let is_number = || start.trim_end_matches(SEPARATORS).parse().is_ok_and(f64::is_finite);
    start.starts_with(['=', '+', '-', '@']) && !is_number()
}

/// Escapes `text` for a CSV cell, by putting a `'` before whatever a spreadsheet would run as a formula.
///
/// ```
/// use faultwise_io::{guarded, unguarded};
///
/// assert_eq!(guarded("=1+1;@now;plain"), "'=1+1;'@now;plain");
/// assert_eq!(guarded("-5"), "-5");
/// assert_eq!(unguarded(&guarded("'-x")), "'-x");
/// ```
pub fn guarded(text: &str) -> Cow<'_, str> {
    let is_word = text.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric);
    if memchr::memchr2(b';', b'\t', text.as_bytes()).is_none() && (is_word || !is_formula(text)) {
        return text.into();
    }
    let mut escaped = String::new();
    for piece in text.split_inclusive(SEPARATORS) {
        if is_formula(piece) {
            escaped.push('\'');
        }
        escaped.push_str(piece);
    }
    escaped.into()
}

/// Undoes [`guarded`]. The table reader does this to every cell.
pub fn unguarded(cell: &str) -> Cow<'_, str> {
    if !cell.contains('\'') {
        return cell.into();
    }
    let pieces = cell.split_inclusive(SEPARATORS);
    let pieces = pieces
        .map(|piece| piece.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(piece));
    pieces.collect::<String>().into()
}
