//! Keeping a spreadsheet from running text as a formula.

use std::borrow::Cow;

/// A spreadsheet may cut a cell at these, whatever the file's own separator.
const SEPARATORS: [char; 2] = [';', '\t'];

fn may_run(piece: &str) -> bool {
    let start =
        piece.trim_start_matches(|first: char| first.is_whitespace() || "'\"".contains(first));
    // A signed number is no formula, and other programs must find it as it is.
    let is_number = || start.trim_end_matches(SEPARATORS).parse().is_ok_and(f64::is_finite);
    start.starts_with(['=', '+', '-', '@']) && !is_number()
}

/// `text` for a cell of CSV, with a `'` before whatever a spreadsheet would run as a formula.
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
    if memchr::memchr2(b';', b'\t', text.as_bytes()).is_none() && (is_word || !may_run(text)) {
        return text.into();
    }
    let pieces = text.split_inclusive(SEPARATORS);
    pieces
        .flat_map(|piece| [if may_run(piece) { "'" } else { "" }, piece])
        .collect::<String>()
        .into()
}

/// Undoes [`guarded`]. The cells of a table have been through this.
pub fn unguarded(cell: &str) -> Cow<'_, str> {
    if !cell.contains('\'') {
        return cell.into();
    }
    let pieces = cell.split_inclusive(SEPARATORS);
    let pieces =
        pieces.map(|piece| piece.strip_prefix('\'').filter(|it| may_run(it)).unwrap_or(piece));
    pieces.collect::<String>().into()
}
