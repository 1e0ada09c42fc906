//! A tokenizer that works for any language.

use std::ops::Range;

/// Splits `text` into runs of letters, runs of digits, and single other characters.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let first = text[start..].chars().next()?;
        let continues_token = |next: &u8| {
            (first.is_ascii_alphabetic() && next.is_ascii_alphabetic())
                || (first.is_ascii_digit() && next.is_ascii_digit())
        };
        end += first.len_utf8();
        end += text[end..].bytes().take_while(continues_token).count();
        Some(start..end)
    })
}
